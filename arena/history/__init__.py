"""What past releases of a framework did: the cells that are followed, their file, their changes."""
