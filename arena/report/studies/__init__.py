"""Reports on the studies of `kind = "tool_call"`, from the counts of `analysis.studies`."""
