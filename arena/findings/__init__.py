"""What a check or an audit tells its user: each consequence once, with its place and its fix."""
