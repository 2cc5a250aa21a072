"""The feature matrix. `analysis.matrix` turns a run into plain data, which these modules show."""
