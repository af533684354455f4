"""Place new concepts in a terminology; de-identify and score clinical notes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from medgraft.adaptation import pretrain as pretrain
    from medgraft.base.errors import MedgraftError as MedgraftError
    from medgraft.deid import Deidentifier as Deidentifier
    from medgraft.notes import Note as Note
    from medgraft.notes import read_notes as read_notes
    from medgraft.placement import Placer as Placer
    from medgraft.placement import Request as Request
    from medgraft.placement import evaluate_placement as evaluate_placement
    from medgraft.placement import evaluate_verification as evaluate_verification
    from medgraft.placement import read_requests as read_requests
    from medgraft.severity import Scorer as Scorer
    from medgraft.severity import calculate_edss as calculate_edss
    from medgraft.terminology import Terminology as Terminology
    from medgraft.terminology import diff_terminologies as diff_terminologies
    from medgraft.terminology import export_concepts as export_concepts
    from medgraft.terminology import read_terminology as read_terminology
    from medgraft.terminology import summarize_terminology as summarize_terminology

# Names load on first use, so that `import medgraft` and `--help` cost nothing.
_EXPORTS = {
    "adaptation": ["pretrain"],
    "base.errors": ["MedgraftError"],
    "deid": ["Deidentifier"],
    "notes": ["Note", "read_notes"],
    "placement": ["Placer", "Request", "evaluate_placement", "evaluate_verification", "read_requests"],
    "severity": ["Scorer", "calculate_edss"],
    "terminology": [
        "Terminology",
        "diff_terminologies",
        "export_concepts",
        "read_terminology",
        "summarize_terminology",
    ],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'medgraft' has no attribute {name!r}")
    return getattr(import_module(f"medgraft.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
