"""Scores that the note states in so many words."""
