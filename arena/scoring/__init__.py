"""Whether a value fits a schema, and whether two values are the same."""
