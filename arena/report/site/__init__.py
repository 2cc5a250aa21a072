"""The static site: a run of the matrix, by schema feature, by fault and by framework."""
