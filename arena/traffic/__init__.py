"""Pure. What requests and replies mean, in any dialect. Nothing here needs a trial."""
