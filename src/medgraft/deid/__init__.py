"""De-identifying clinical notes: detectors, the roster, replacement and audit."""

from medgraft.deid.deidentifier import Deidentifier
from medgraft.deid.evaluation import DeidEvaluation
from medgraft.deid.results import DeidentifiedNote, DeidentifiedNotes
from medgraft.deid.spans import Label, Span

__all__ = ["DeidEvaluation", "DeidentifiedNote", "DeidentifiedNotes", "Deidentifier", "Label", "Span"]
