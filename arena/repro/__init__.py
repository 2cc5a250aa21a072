"""Code that runs without arena: the script of one trial, and an entry's set-up to paste."""
