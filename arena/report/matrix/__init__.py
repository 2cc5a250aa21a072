"""The feature matrix. `measure` turns a run into plain data, which `pages` and `headline` show."""
