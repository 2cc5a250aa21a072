"""Finds the schemas in a file, in whatever form it holds them."""
