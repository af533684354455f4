"""Terminology releases: their readers and their IS-A graph."""

from medgraft.terminology.model import Concept, Terminology
from medgraft.terminology.opener import read_terminology

__all__ = ["Concept", "Terminology", "read_terminology"]
