"""What recurs and what conflicts: pure decisions about statements that are close in meaning."""
