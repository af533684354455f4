"""The reviewed scores as files for `notes train`."""

from collections import defaultdict
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.base.table_writer import write_rows
from medgraft.review.notes.scores import ScoresFlow

# Training takes a blank cell to mean that the note's own label stands.
_CLEARED = "n/a"


def write_labels(flow: ScoresFlow, path: Path) -> int:
    """A row for each reviewed id, for `--labels`. Gives the number of notes that are left out.

    Training gives a row's labels to every note with its id, so an id must stand for one text and one set
    of labels.
    """
    rows, targets = _rows(flow)
    by_id = defaultdict(list)
    for row in rows:
        by_id[row["id"]].append(row)
    kept = [
        copies
        for id, copies in by_id.items()
        if id not in flow.shared_ids and len({tuple(map(row.get, targets)) for row in copies}) == 1
    ]
    if not kept:
        raise MedgraftError(
            "Every reviewed note shares its id with another, which its labels would reach too; "
            "download labelled.jsonl and train on that."
        )
    write_rows(path, (copies[0] for copies in kept), [*dict.fromkeys(["id", *targets, "review"])])
    return len(rows) - sum(map(len, kept))


def write_labelled(flow: ScoresFlow, path: Path) -> None:
    """The reviewed notes themselves with their labels, which need no id to be joined."""
    rows, targets = _rows(flow)
    write_rows(path, rows, [*dict.fromkeys(["id", "patient_id", "date", "text", *targets, "review"])])


def _rows(flow: ScoresFlow) -> tuple[list[dict[str, Any]], list[str]]:
    """Each reviewed note, and every target that was reviewed, under this scorer or an earlier one."""
    rows, targets = [], dict.fromkeys(flow.targets)
    for entry, decision in flow.queue.reviewed():
        values = decision["values"] | dict.fromkeys(decision.get("cleared", ()), _CLEARED)
        note = {name: entry.body[name] for name in ("id", "patient_id", "date")} | {"text": entry.text}
        rows.append({"review": decision["status"]} | values | note)
        targets |= dict.fromkeys(values)
    if not rows:
        raise MedgraftError("No note has been reviewed yet; confirm or correct one first.")
    return rows, list(targets)
