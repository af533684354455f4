"""Reviewing the scores and the de-identification of notes."""
