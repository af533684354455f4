"""Scores as a registry: one row per patient visit, as a table, for REDCap or for OMOP."""

from medgraft.severity.export.omop import export_omop
from medgraft.severity.export.redcap import export_redcap
from medgraft.severity.export.saved_scores import holds_scores, read_scores
from medgraft.severity.export.visits import Visit, Visits, group_visits

__all__ = ["Visit", "Visits", "export_omop", "export_redcap", "group_visits", "holds_scores", "read_scores"]
