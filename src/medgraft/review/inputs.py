"""The files that a review is of, which its store remembers."""

import json
import os
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import existing
from medgraft.base.model_folder import is_model
from medgraft.review.store import Store

STORE_NAME = "review.sqlite"

# What is forgotten when another file takes an input's place.
_OUTDATES = {
    "model": ("requests", "name_column"),
    "requests": ("name_column",),
    "notes": ("scores", "scorer", "deidentified", "spans", "roster", "key", "reading"),
    "scorer": ("scores",),
}
_SETTINGS = ("name_column", "reading")


@dataclass(frozen=True)
class Inputs:
    model: Path | None = None
    requests: Path | None = None
    name_column: str | None = None
    ledger: Path | None = None
    notes: Path | None = None
    scores: Path | None = None
    scorer: Path | None = None
    deidentified: Path | None = None
    spans: Path | None = None
    roster: Path | None = None
    key: Path | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    """The options of `read_notes` for `notes`."""

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    def check(self) -> None:
        needs = {"requests": "model", "scores": "notes", "spans": "notes", "deidentified": "spans"}
        for name, needed in needs.items():
            if getattr(self, name) and not getattr(self, needed):
                raise MedgraftError(f"--{name} goes with --{needed}; give that too.")
        for name in self.given().keys() - {*_SETTINGS, "key", "ledger"}:
            existing(getattr(self, name))

    def store_path(self, place: Path | None) -> Path | None:
        """`place` is a store or its folder. Without one, the store lies beside the results."""
        results = self.scores or self.deidentified or self.spans or self.requests or self.notes or self.model
        if place is None and results:
            return existing(results).resolve().parent / STORE_NAME
        if place is None:
            return Path(STORE_NAME) if Path(STORE_NAME).exists() and not self.given() else None
        place = place.expanduser()
        path = place if place.suffix == ".sqlite" else place / STORE_NAME
        if place != path and place.is_file():
            raise MedgraftError(
                f"{place} is not a folder or a .sqlite file, in which decisions are kept; give results as "
                "--model MODEL --requests FILE, --notes NOTES --scores FILE or --notes NOTES --spans FILE."
            )
        if is_model(place):
            raise MedgraftError(f"{place} is a model, not a review; give it as --model or --scorer.")
        if not (results or path.exists()):
            raise MedgraftError(
                f"{place} holds no review; start one with --model and --requests, or with --notes."
            )
        return path

    def over(self, earlier: Self) -> Self:
        """These inputs, and the earlier ones that they leave standing."""
        replaced: set[str] = set()
        for name, outdated in _OUTDATES.items():
            now, before = getattr(self, name), getattr(earlier, name)
            # Saved scores are shown in place of a scorer's, so even a first scorer outdates them.
            if now and (now.expanduser().resolve() != before.resolve() if before else name == "scorer"):
                replaced.update(outdated)
        kept = {name: value for name, value in earlier.given().items() if name not in replaced}
        return type(self)(**kept | self.given())

    @classmethod
    def recall(cls, store: Store) -> Self:
        known, saved = {each.name for each in fields(cls)}, {}
        for name, text in store.query("SELECT name, value FROM inputs"):
            if name in known and store.path:
                value = json.loads(text)
                saved[name] = value if name in _SETTINGS else store.path.parent / value
        return cls(**saved)

    def remember(self, store: Store) -> None:
        """Paths are kept from the store's folder, so that it can move with the results."""
        if store.path is None:
            return
        with store.transaction():
            saved = self.over(self.recall(store)).given()
            store.query("DELETE FROM inputs")
            for name, value in saved.items():
                kept = value if name in _SETTINGS else _from_folder(value, store.path.parent)
                store.query("INSERT INTO inputs VALUES (?, ?)", name, json.dumps(kept))


def _from_folder(path: Path, folder: Path) -> str:
    path, folder = path.expanduser().resolve(), folder.resolve()
    return os.fspath(path.relative_to(folder) if path.is_relative_to(folder) else path)
