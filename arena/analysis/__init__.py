"""Rows in, typed summaries out. Nothing here lays a report out."""
