"""Finding each note's row in a file of results."""

import json
import logging
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError, count
from medgraft.base.progress import progress
from medgraft.base.table_reader import Row
from medgraft.notes import Note, Notes, Rejection

log = logging.getLogger(__name__)


class WatchedNotes:
    """Notes that learn, as they are read, which ids are `shared` by different texts."""

    def __init__(self, notes: Notes) -> None:
        self.notes, self.name = notes, notes.name
        self.shared: set[str] = set()

    def entries(self) -> Iterator[Note | Rejection]:
        texts: dict[str, int] = {}
        for entry in self.notes.entries():
            text = hash(entry.text) if isinstance(entry, Note) else 0
            if texts.setdefault(entry.id, text) != text:
                self.shared.add(entry.id)
            yield entry


class RowsById:
    """Hands out each row once. It streams while the rows are asked for in their own order."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._rows = iter(rows)
        self._passed: defaultdict[str, deque[str]] = defaultdict(deque)

    def take(self, id: str) -> Row | None:
        if self._passed.get(id):
            return Row(*json.loads(self._passed[id].popleft()))
        for row in self._rows:
            if row.text("id") == id:
                return row
            # As text, a row takes a fraction of the memory.
            self._passed[row.text("id")].append(json.dumps([row.number, row.cells], default=str))
        return None

    def left(self) -> list[str]:
        """The id of each row that was not taken."""
        passed = [id for id, rows in self._passed.items() for _ in rows]
        return passed + [row.text("id") for row in self._rows]


def paired(notes: WatchedNotes, rows: Iterable[Row], path: Path) -> Iterator[tuple[Note, Row]]:
    """Each readable note that has a row, with it. Notes of one id take that id's rows in turn."""
    by_id, found, missing = RowsById(rows), set[str](), 0
    in_step, last = True, 0
    for entry in progress(f"Reading {path.name}", notes.entries(), unit="notes"):
        row = by_id.take(entry.id.strip())
        in_step, last = bool(in_step and row and row.number > last), row.number if row else last
        if row and isinstance(entry, Note):
            found.add(entry.id)
            yield entry, row
        else:
            missing += 1
    if not found:
        raise MedgraftError(
            f"{path} has none of the ids in {notes.name}; give the notes that it was made from."
        )
    left = by_id.left()
    if found.intersection(left) or (found & notes.shared and (left or not in_step)):
        raise MedgraftError(
            f"Several notes share an id, and {path} does not follow {notes.name} row for row, so their "
            "results cannot be told apart; give both files unsorted and unfiltered."
        )
    if missing:
        log.warning("Left out %s that cannot be read, or that %s lacks.", count(missing, "note"), path)
    if left:
        log.warning("Left out %s of %s that %s lacks.", count(len(left), "row"), path, notes.name)


def listed(cells: Mapping[str, Any], column: str) -> list[Any]:
    """A list, which a flat table holds as JSON."""
    cell = cells.get(column) or []
    return list(json.loads(cell) if isinstance(cell, str) else cell)


def visit_line(body: Mapping[str, Any]) -> str:
    """When a note is from and whose it is, for its row in a queue."""
    when = body.get("date") or (body.get("visit") and f"visit {body['visit']}")
    return " · ".join(filter(None, [when, body["patient_id"] != body["id"] and body["patient_id"]]))
