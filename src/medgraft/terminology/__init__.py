"""Terminology releases: their readers, their IS-A graph, and the files that add to them."""

from medgraft.terminology.diff import Diff, diff_terminologies
from medgraft.terminology.model import Concept, Release, Terminology
from medgraft.terminology.opener import read_terminology
from medgraft.terminology.summary import Summary, summarize_terminology

__all__ = [
    "Concept",
    "Diff",
    "Release",
    "Summary",
    "Terminology",
    "diff_terminologies",
    "read_terminology",
    "summarize_terminology",
]
