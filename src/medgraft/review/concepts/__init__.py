"""Reviewing placed requests."""
