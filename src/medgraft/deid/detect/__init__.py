"""Finding identifiers. Each module finds one kind; `rules` runs them in order."""
