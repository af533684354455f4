"""Terminology releases: their readers, their IS-A graph, and the files that add to them."""

from medgraft.terminology.diff import Diff, diff_terminologies
from medgraft.terminology.export import Export, export_concepts
from medgraft.terminology.model import Concept, Release, Terminology
from medgraft.terminology.opener import read_terminology
from medgraft.terminology.summary import Summary, summarize_terminology

__all__ = [
    "Concept",
    "Diff",
    "Export",
    "Release",
    "Summary",
    "Terminology",
    "diff_terminologies",
    "export_concepts",
    "read_terminology",
    "summarize_terminology",
]
