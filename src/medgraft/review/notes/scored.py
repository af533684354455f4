"""Reading what `notes score` wrote, by rule or with a model, for any targets."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.base.table_header import Column
from medgraft.base.table_reader import Row, read_headings, read_rows
from medgraft.notes import Note, Notes, read_notes
from medgraft.review.inputs import Inputs
from medgraft.review.notes.pairing import WatchedNotes, listed, paired

_ID = Column("id", required=True)
_PARTS = ("source", "evidence", "lower_bound", "past", "probability", "probabilities")


def scored_notes(inputs: Inputs) -> Notes:
    """The notes that the scores are of: the de-identified ones, if the scores have their ids."""
    assert inputs.notes
    if inputs.deidentified and inputs.scores:
        first = next(read_rows(inputs.scores, [_ID]), None)
        ids = (row.text("id") for row in read_rows(inputs.deidentified, [_ID]))
        if first and first.text("id") in ids:
            return read_notes(inputs.deidentified, optional_fields=["visit"])
    return read_notes(inputs.notes, optional_fields=["visit"], **inputs.reading)


def targets_of(path: Path) -> list[str]:
    """The fields `T` for which there is a `T_source`."""
    names = read_headings(path, [_ID])
    targets = [name for name in names if f"{name}_source" in names]
    if not targets:
        raise MedgraftError(f"{path} holds no scores; give the output of `notes score`.")
    return targets


def saved_scores(
    notes: WatchedNotes, path: Path, targets: list[str]
) -> Iterator[tuple[Note, dict[str, Any]]]:
    names = ["flags", *targets, *(f"{target}_{part}" for target in targets for part in _PARTS)]
    present = set(read_headings(path, [_ID]))
    columns = [_ID, *(Column(name, heading=name) for name in names if name in present)]
    for note, row in paired(notes, read_rows(path, columns), path):
        try:
            yield note, body_of(note, row.cells, targets)
        except (ValueError, TypeError, KeyError):
            raise MedgraftError(
                f"{path}, row {row.number}: the evidence does not fit that note in {notes.name}; "
                "give the notes that were scored, or score again."
            ) from None


def body_of(note: Note, record: Mapping[str, Any], targets: list[str]) -> dict[str, Any]:
    """A note's scores, with passages as offsets only."""

    def passage(cells: Mapping[str, Any]) -> list[Any]:
        start, end = int(cells["start"]), int(cells["end"])
        if note.text[start:end] != cells["text"]:
            raise ValueError
        return [start, end, str(cells["reading"])]

    row, scores = Row(0, record), {}
    for target in targets:
        probability = row.text(f"{target}_probability").replace(",", ".")
        scores[target] = {
            "value": row.text(target) or None,
            "source": row.text(f"{target}_source").casefold() or None,
            "evidence": [passage(each) for each in listed(record, f"{target}_evidence")],
            "lower_bound": row.text(f"{target}_lower_bound").casefold() in ("true", "1"),
            "probability": float(probability) if probability else None,
            "probabilities": [
                [each["label"], float(each["probability"])]
                for each in listed(record, f"{target}_probabilities")
            ],
        }
    visit = note.fields.get("visit", "").strip()
    return {
        "id": note.id,
        "patient_id": note.patient_id,
        "date": note.date and note.date.isoformat(),
        "visit": int(visit) if re.fullmatch(r"[0-9]{1,6}", visit) else None,
        "scores": scores,
        "past": [
            {"value": each["edss"], "date": each["date"], "evidence": passage(each["evidence"])}
            for each in listed(record, "edss_past")
        ],
        "flags": list(map(str, listed(record, "flags"))),
    }
