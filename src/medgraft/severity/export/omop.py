"""OMOP CDM 5.4 rows: NOTE_NLP for each passage, and MEASUREMENT for each visit's scores."""

import datetime
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.table_writer import write_rows
from medgraft.severity.export.redcap import identified
from medgraft.severity.export.visits import Visits, group_visits
from medgraft.severity.results import Passage, ScoredNote

log = logging.getLogger(__name__)

TABLES = ("NOTE_NLP.csv", "MEASUREMENT.csv")
_NOTE_NLP = (
    *("note_nlp_id", "note_id", "section_concept_id", "snippet", "offset", "lexical_variant"),
    *("note_nlp_concept_id", "note_nlp_source_concept_id", "nlp_system", "nlp_date", "nlp_datetime"),
    *("term_exists", "term_temporal", "term_modifiers"),
)
_MEASUREMENT = (
    *("measurement_id", "person_id", "measurement_concept_id", "measurement_date", "measurement_datetime"),
    *("measurement_time", "measurement_type_concept_id", "operator_concept_id", "value_as_number"),
    *("value_as_concept_id", "unit_concept_id", "range_low", "range_high", "provider_id"),
    *("visit_occurrence_id", "visit_detail_id", "measurement_source_value", "measurement_source_concept_id"),
    *("unit_source_value", "unit_source_concept_id", "value_source_value", "measurement_event_id"),
    "meas_event_field_concept_id",
)
_TYPE_NLP, _EQUALS, _AT_LEAST = 32858, 4172703, 4171755
_SNIPPET_CHARACTERS = 250


def export_omop(
    scores: Iterable[ScoredNote],
    folder: PathLike,
    *,
    concepts: Mapping[str, int] | None = None,
    first_id: int = 1,
) -> Visits:
    """Write both tables into `folder`. `concepts` gives targets their concept ids; 0 means unmapped."""
    if Path(folder).is_file():
        raise MedgraftError(f"{folder} is a file, and OMOP has two tables; name a folder.")
    concepts = concepts or {}
    notes: list[ScoredNote] = []
    common = {
        "nlp_system": f"medgraft {version('medgraft')}",
        "nlp_date": datetime.date.today(),
        "term_exists": "Y",
    }

    def passages() -> Iterator[dict[str, Any]]:
        for note in identified(scores, "OMOP", dated=True):
            bare = {target: replace(score, evidence=()) for target, score in note.scores.items()}
            notes.append(replace(note, scores=bare, past=()))
            yield from ({**common, "note_id": note.id, **row} for row in _note_rows(note, concepts))

    write_rows(Path(folder, TABLES[0]), _numbered(passages(), "note_nlp_id", first_id), _NOTE_NLP)
    visits = group_visits(notes)
    write_rows(
        Path(folder, TABLES[1]),
        _numbered(_measurements(visits, concepts), "measurement_id", first_id),
        _MEASUREMENT,
    )
    if not all(f"{note.id}{note.patient_id}".isdigit() for note in notes):
        log.warning("Some note or patient ids are not whole numbers; map them to OMOP's own before loading.")
    return visits


def _numbered(rows: Iterable[dict[str, Any]], column: str, first: int) -> Iterator[dict[str, Any]]:
    return (row | {column: number} for number, row in enumerate(rows, first))


def _note_rows(note: ScoredNote, concepts: Mapping[str, int]) -> Iterator[dict[str, Any]]:
    def row(passage: Passage, target: str, when: str, modifiers: str) -> dict[str, Any]:
        text = " ".join(passage.text.split())[:_SNIPPET_CHARACTERS]
        located = {"snippet": text, "lexical_variant": text, "offset": passage.start}
        concept = {"note_nlp_concept_id": concepts.get(target, 0)}
        return located | concept | {"term_temporal": when, "term_modifiers": f"target={target};{modifiers}"}

    for target, score in note.scores.items():
        modifiers = f"value={score.value};source={score.source}" + ";lower_bound=true" * score.lower_bound
        yield from (row(passage, target, "present", modifiers) for passage in score.evidence)
    for past in note.past:
        modifiers = f"value={past.edss};source=stated" + (f";date={past.date}" if past.date else "")
        yield row(past.evidence, "edss", "past", modifiers)


def _measurements(visits: Visits, concepts: Mapping[str, int]) -> Iterator[dict[str, Any]]:
    for visit in visits:
        for target, note_id in visit.scored_in.items():
            score = visit.scores[target]
            yield {
                "person_id": visit.patient_id,
                "measurement_concept_id": concepts.get(target, 0),
                "measurement_date": visit.date,
                "measurement_type_concept_id": _TYPE_NLP,
                "operator_concept_id": _AT_LEAST if score.lower_bound else _EQUALS,
                "value_as_number": score.value,
                "measurement_source_value": target,
                "value_source_value": f"{score.value} ({score.source})",
                "measurement_event_id": note_id,
            }
