"""Grades that follow from the history and the examination."""
