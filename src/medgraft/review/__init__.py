"""Reviewing results in a local web page, and reports of evaluations."""
