"""Severity scores from notes: the EDSS and its subscores."""

from medgraft.severity.calculator import Calculation, calculate_edss
from medgraft.severity.grade_table import GradedTable, calculate_table
from medgraft.severity.results import Passage, PastScore, Score, ScoredNote, Scores
from medgraft.severity.scorer import Scorer

__all__ = [
    "Calculation",
    "GradedTable",
    "Passage",
    "PastScore",
    "Score",
    "ScoredNote",
    "Scorer",
    "Scores",
    "calculate_edss",
    "calculate_table",
]
