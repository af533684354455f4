"""A REDCap import file for a repeating instrument, and the instrument's data dictionary."""

import datetime
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.table_writer import write_rows
from medgraft.severity.export.visits import Visits, group_visits
from medgraft.severity.results import ScoredNote

INSTRUMENT = "edss_visit"

# Field names are unique within a REDCap project, where "date" or "flags" may well be taken.
_RENAMED = {
    "patient_id": "record_id",
    "date": "edss_date",
    "note_ids": "edss_note_ids",
    "flags": "edss_flags",
}
_DICTIONARY_COLUMNS = (
    *("Variable / Field Name", "Form Name", "Section Header", "Field Type", "Field Label"),
    *("Choices, Calculations, OR Slider Labels", "Field Note", "Text Validation Type OR Show Slider Number"),
    *("Text Validation Min", "Text Validation Max", "Identifier?", "Branching Logic (Show field only if...)"),
    *("Required Field?", "Custom Alignment", "Question Number (surveys only)", "Matrix Group Name"),
    *("Matrix Ranking?", "Field Annotation"),
)


def dictionary_path(path: PathLike) -> Path:
    return Path(path).with_suffix(".dictionary.csv")


def export_redcap(scores: Iterable[ScoredNote], path: PathLike, *, event: str | None = None) -> Visits:
    """Write the import, with `NAME.dictionary.csv` beside it. A longitudinal project needs `event`."""
    if Path(path).suffix.lower() != ".csv":
        raise MedgraftError(f"{path} is not a CSV file, which REDCap imports; end it in .csv.")
    visits = group_visits(identified(scores, "REDCap"))
    fields = [_RENAMED.get(name, name) for name in next(visits.records(), {"patient_id": None})]
    repeats = ["redcap_event_name"] * bool(event) + ["redcap_repeat_instrument", "redcap_repeat_instance"]
    write_rows(path, _rows(visits, event), [fields[0], *repeats, *fields[1:]])
    write_rows(dictionary_path(path), map(_definition, fields), _DICTIONARY_COLUMNS)
    return visits


def identified(scores: Iterable[ScoredNote], system: str, *, dated: bool = False) -> Iterator[ScoredNote]:
    """The notes that a registry can file. Any other is refused if it has a score to lose."""
    for number, note in enumerate(scores, 1):
        lacks = "patient id" if not note.patient_id else "date" if dated and not note.date else None
        if lacks is None:
            yield note
        elif any(score.value is not None for score in note.scores.values()):
            remedy = "fill it in" + ", or de-identify with --dates shift" * (lacks == "date")
            raise MedgraftError(f"Note {number} has a score but no {lacks}, which {system} needs; {remedy}.")


def _rows(visits: Visits, event: str | None) -> Iterator[dict[str, Any]]:
    instances: Counter[str | None] = Counter()
    for visit in sorted(visits, key=lambda visit: (visit.patient_id or "", visit.date or datetime.date.max)):
        instances[visit.patient_id] += 1
        cells = visit.record().items()
        yield {
            _RENAMED.get(name, name): int(cell) if isinstance(cell, bool) else cell for name, cell in cells
        } | {
            "redcap_event_name": event,
            "redcap_repeat_instrument": INSTRUMENT,
            "redcap_repeat_instance": instances[visit.patient_id],
        }


def _definition(name: str) -> dict[str, str]:
    is_text = name.endswith(("_source", "_convention", "_id", "_ids", "_flags", "_lower_bound"))
    return {
        "Variable / Field Name": name,
        # The record id stands on a form that does not repeat.
        "Form Name": "patient" if name == "record_id" else INSTRUMENT,
        "Field Type": {"edss_lower_bound": "yesno", "edss_flags": "notes"}.get(name, "text"),
        "Field Label": name.replace("_", " ").capitalize().replace("Edss", "EDSS"),
        "Text Validation Type OR Show Slider Number": "date_ymd"
        if name == "edss_date"
        else ""
        if is_text
        else "number",
    }
