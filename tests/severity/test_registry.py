"""`notes evaluate` and `notes export`."""

import csv
import json

import pytest

from medgraft import read_notes
from medgraft.severity.evaluation import evaluate

NOTES = """id;patient_id;date;edss;text
11;1;2021-05-04;6,0;MS. She walks with a cane.
12;1;2021-05-04;6,5;EDSS 6.5 (pyramidal 3, sensory 2), was 6.0 in June 2020.
13;1;2020-06-01;6;MS. She walks with a cane.
21;2;2021-05-04;;Prescription renewed.
22;2;2022-01-01;3,5;MS. Exam: power 4/5 in both legs, no ataxia, pinprick intact.
"""


@pytest.fixture
def notes(tmp_path):
    path = tmp_path / "notes.csv"
    path.write_text(NOTES)
    return path


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_evaluation_parts_stated_from_unstated_notes(notes):
    result = evaluate(read_notes(notes, fields=["edss"]), baseline=True)
    figures = {(row["method"], row["notes"]): (row["size"], row["accuracy"]) for row in result.records()}
    assert figures["medgraft", "all"] == (4, 0.75)
    assert figures["medgraft", "stated"] == (1, 1.0)
    assert figures["medgraft", "unstated"] == (3, pytest.approx(2 / 3))
    assert figures["published rule", "unstated"] == (3, 0.0)
    assert result.unlabelled == {"edss": 1}
    assert result.to_frame()["within_half"][0] == 1.0


def test_the_users_own_stated_column_decides(tmp_path, run):
    path = tmp_path / "notes.csv"
    path.write_text("id,text,edss,edss_stated\n1,Nothing to read.,3,yes\n2,EDSS 2.0,2,yes\n")
    report = json.loads(run("notes", "evaluate", path, "--json").out)
    assert [(row["notes"], row["size"], row["coverage"]) for row in report] == [
        ("all", 2, 0.5),
        ("stated", 2, 0.5),
        ("unstated", 0, None),
    ]
    assert "Quadratic kappa" in run("notes", "evaluate", path).out


@pytest.mark.parametrize(
    ("label", "message"),
    [("0.5", "note 1: edss must be"), ("high", "note 1: edss must be"), ("", "no edss labels")],
)
def test_bad_labels_are_refused(tmp_path, run, label, message):
    path = tmp_path / "notes.csv"
    path.write_text(f"id,text,edss\n1,EDSS 2,{label}\n")
    outcome = run("notes", "evaluate", path)
    assert outcome.status == 2
    assert message in outcome.err


@pytest.mark.parametrize("through", [None, "s.jsonl", "s.csv", "s.xlsx", "s.parquet"])
def test_table_has_a_row_for_each_visit(notes, tmp_path, run, through):
    if through:
        run("notes", "score", notes, "-o", tmp_path / through)
    assert (
        run("notes", "export", tmp_path / through if through else notes, "-o", tmp_path / "v.csv").status == 0
    )
    columns = ("patient_id", "date", "edss", "edss_source", "edss_lower_bound", "ambulation", "note_ids")
    assert [[row[name] for name in columns] for row in rows(tmp_path / "v.csv")] == [
        ["1", "2021-05-04", "6.5", "stated", "False", "6", "11; 12"],
        ["1", "2020-06-01", "6.0", "derived", "False", "6", "13"],
        ["2", "2021-05-04", "", "", "", "", "21"],
        ["2", "2022-01-01", "3.0", "derived", "True", "", "22"],
    ]


def test_notes_of_one_visit_that_disagree_are_flagged(tmp_path, run):
    path = tmp_path / "notes.csv"
    path.write_text("id,patient_id,date,text\n1,7,2021-01-01,EDSS 3\n2,7,2021-01-01,EDSS 4\n")
    run("notes", "export", path, "-o", tmp_path / "v.csv")
    (visit,) = rows(tmp_path / "v.csv")
    assert (visit["edss"], visit["flags"]) == ("4.0", "The visit's notes state edss as 3 and 4.")


def test_redcap_numbers_each_patients_visits_by_date(notes, tmp_path, run):
    run("notes", "export", notes, "--format", "redcap", "--event", "clinic_arm_1", "-o", tmp_path / "r.csv")
    visits = rows(tmp_path / "r.csv")
    assert [list(visit.values())[:5] for visit in visits[:2]] == [
        ["1", "clinic_arm_1", "edss_visit", "1", "2020-06-01"],
        ["1", "clinic_arm_1", "edss_visit", "2", "2021-05-04"],
    ]
    defined = [row["Variable / Field Name"] for row in rows(tmp_path / "r.dictionary.csv")]
    assert defined == [name for name in visits[0] if not name.startswith("redcap_")]


def test_omop(notes, tmp_path, run):
    options = ("--format", "omop", "--concept", "edss=123", "--first-id", 500)
    assert run("notes", "export", notes, *options, "-o", tmp_path / "omop").status == 0
    measured = rows(tmp_path / "omop" / "MEASUREMENT.csv")
    columns = (
        "person_id",
        "measurement_date",
        "value_as_number",
        "operator_concept_id",
        "measurement_event_id",
    )
    assert [
        [row[name] for name in columns] for row in measured if row["measurement_concept_id"] == "123"
    ] == [
        ["1", "2021-05-04", "6.5", "4172703", "12"],
        ["1", "2020-06-01", "6.0", "4172703", "13"],
        ["2", "2022-01-01", "3.0", "4171755", "22"],
    ]
    passages = rows(tmp_path / "omop" / "NOTE_NLP.csv")
    assert [int(row["note_nlp_id"]) for row in passages] == list(range(500, 500 + len(passages)))
    assert all(row["note_id"] and row["lexical_variant"] and row["nlp_date"] for row in passages)
    (past,) = (row for row in passages if row["term_temporal"] == "past")
    assert past["term_modifiers"] == "target=edss;value=6.0;source=stated;date=2020-06"


@pytest.mark.parametrize(
    ("kind", "output", "lacks"), [("redcap", "r.csv", "patient id"), ("omop", "o", "patient id")]
)
def test_a_score_that_a_registry_cannot_file_is_refused(tmp_path, run, kind, output, lacks):
    path = tmp_path / "notes.csv"
    path.write_text("id,text\n1,EDSS 3\n")
    outcome = run("notes", "export", path, "--format", kind, "-o", tmp_path / output)
    assert outcome.status == 2
    assert f"Note 1 has a score but no {lacks}" in outcome.err
    assert not list(tmp_path.rglob("[rNM]*.csv"))
