"""What every recipe trains."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from medgraft.severity.learning.arrays import Floats
from medgraft.severity.learning.reading import Reading
from medgraft.training import History


@dataclass(frozen=True)
class Guess:
    """For one target of one note."""

    probabilities: Floats
    explain: Callable[[int], Floats]
    """How much each word of the reading speaks for a label."""


class Predictor(Protocol):
    def guess(self, reading: Reading) -> list[Guess]: ...
    def save(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class Fitted:
    predictor: Predictor
    checks: list[Floats]
    """For each target, notes × labels: the probabilities for notes that were held out, and NaN for others."""
    history: History


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value), encoding="utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
