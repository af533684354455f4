"""Placing new concepts in a terminology."""

from medgraft.placement.evaluation import Evaluation, evaluate_placement
from medgraft.placement.placer import Placer
from medgraft.placement.requests import Request
from medgraft.placement.results import Placement, Placements
from medgraft.placement.sheets import read_requests

__all__ = [
    "Evaluation",
    "Placement",
    "Placements",
    "Placer",
    "Request",
    "evaluate_placement",
    "read_requests",
]
