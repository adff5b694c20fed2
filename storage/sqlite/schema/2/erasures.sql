-- Which of the erasures in the home's `forgotten/` folder this database has been through.
CREATE TABLE erasures (id TEXT PRIMARY KEY) WITHOUT ROWID;
