-- `list` reads a page at a time, in this order.
CREATE INDEX memories_by_importance ON memories (importance, created_at);
