"""Values derived from a schema: valid ones, and ones that break a single constraint."""
