"""Place new concepts in a terminology; de-identify and score clinical notes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from medgraft.base.errors import MedgraftError as MedgraftError
    from medgraft.terminology import Terminology as Terminology
    from medgraft.terminology import read_terminology as read_terminology

# Names load on first use, so that `import medgraft` and `--help` cost nothing.
_EXPORTS = {
    "base.errors": ["MedgraftError"],
    "terminology": ["Terminology", "read_terminology"],
    "placement": ["Placer"],
    "notes": ["read_notes"],
    "deid": ["Deidentifier"],
    "severity": ["Scorer", "calculate_edss"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'medgraft' has no attribute {name!r}")
    return getattr(import_module(f"medgraft.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
