"""Placing new concepts in a terminology."""

from medgraft.placement.evaluation import Evaluation, evaluate_placement
from medgraft.placement.paper.protocol import PairEvaluation, evaluate_verification
from medgraft.placement.placer import Placer
from medgraft.placement.requests import Request
from medgraft.placement.results import Placement, Placements
from medgraft.placement.sheets import read_requests

__all__ = [
    "Evaluation",
    "PairEvaluation",
    "Placement",
    "Placements",
    "Placer",
    "Request",
    "evaluate_placement",
    "evaluate_verification",
    "read_requests",
]
