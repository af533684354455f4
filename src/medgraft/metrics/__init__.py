"""Numbers that describe results."""
