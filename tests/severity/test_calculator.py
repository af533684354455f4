import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medgraft import MedgraftError, calculate_edss
from medgraft.severity import calculate_table
from medgraft.severity.calculator import HIGHEST, STEPS, SUBSCORES

GRADES = st.fixed_dictionaries({name: st.integers(0, highest) for name, highest in HIGHEST.items()})
HEADER = ",".join(SUBSCORES)


@pytest.mark.parametrize(
    ("grades", "step"),
    [
        ("0000000", 0.0),
        ("0010000", 1.0),
        ("1010000", 1.5),
        ("3000000", 2.0),  # visual 3 counts as 2
        ("0022000", 2.5),
        ("0222200", 3.0),
        ("0222220", 3.5),
        ("2222220", 4.0),
        ("0000040", 3.0),  # bowel/bladder 4 counts as 3
        ("0032200", 3.5),
        ("0232200", 4.0),
        ("0033000", 3.5),
        ("0033200", 4.0),
        ("0333300", 4.0),
        ("0333330", 4.5),
        ("4333330", 5.0),
        ("6110000", 4.0),
        ("0042000", 4.5),
        ("0343300", 5.0),
        ("0044000", 5.0),
        ("0000060", 5.0),
    ],
)
def test_step_from_the_systems(grades, step):
    assert calculate_edss(**dict(zip(SUBSCORES, map(int, grades + "0"), strict=True))).edss == step


def test_step_from_ambulation():
    steps = [calculate_edss(ambulation=score).edss for score in range(17)]
    assert steps == [0, 2, 4.5, 5, 5.5, 6, 6, 6, 6.5, 6.5, 7, 7.5, 8, 8.5, 9, 9.5, 10]


@given(GRADES, st.sampled_from(SUBSCORES))
def test_a_worse_grade_never_lowers_the_step(grades, name):
    worse = grades | {name: min(grades[name] + 1, HIGHEST[name])}
    assert STEPS.index(calculate_edss(**worse).edss) >= STEPS.index(calculate_edss(**grades).edss)


@given(GRADES, st.sampled_from(SUBSCORES))
def test_a_missing_grade_gives_a_lower_bound_or_the_same_step(grades, name):
    partial, whole = calculate_edss(**grades | {name: None}), calculate_edss(**grades)
    assert partial.edss <= whole.edss
    assert partial.lower_bound or partial.edss == whole.edss
    assert not whole.lower_bound


@pytest.mark.parametrize("grade", [6, -1, 2.5, "2", True, float("nan")])
def test_a_grade_off_the_scale_is_refused(grade):
    with pytest.raises(MedgraftError, match="brainstem must be a whole number from 0 to 5"):
        calculate_edss(brainstem=grade)


def test_inconsistent_grades_are_flagged():
    assert "both under 2" in calculate_edss(pyramidal=1, cerebellar=0, ambulation=6).flags[0]
    assert "pyramidal is 6" in calculate_edss(pyramidal=6, ambulation=0).flags[0]
    assert not calculate_edss(pyramidal=3, cerebellar=0, ambulation=6).flags


def test_table_as_a_european_spreadsheet_saves_it(tmp_path):
    path = tmp_path / "visits.csv"
    path.write_text(
        "Visits 2024\n\nPatient;Visual FS;Brain stem;Pyramidal (0-6);Cerebellar;Sensory;Bowel & Bladder;"
        "Mental;Ambulation score\nA;0;0;3,0;0;2;0;0;1\nB;n/a;;;;;;;6\nC;;;;;;;;\n"
    )
    frame = calculate_table(path).to_frame()
    assert frame["patient_id"].to_list() == ["A", "B", "C"]
    assert frame["edss"].to_list() == [3.5, 6.0, None]


def test_command_writes_a_row_for_each_row(tmp_path, run):
    table, output = tmp_path / "grades.csv", tmp_path / "steps.jsonl"
    table.write_text(f"{HEADER}\n0,0,3,0,2,0,0,0\n0,0,0,0,0,0,0,6\n0,0,3,0,2,0,0,0\n")
    assert run("edss", table, "-o", output).status == 0
    rows = [json.loads(line) for line in output.read_text().splitlines()]
    assert [(row["edss"], bool(row["flags"])) for row in rows] == [(3.5, False), (6.0, True), (3.5, False)]


def test_command_names_the_row_of_a_bad_grade(tmp_path, run):
    table, output = tmp_path / "grades.csv", tmp_path / "steps.csv"
    table.write_text(f"{HEADER}\n0,0,0,0,0,0,0,0\n0,0,7,0,0,0,0,0\n")
    outcome = run("edss", table, "-o", output)
    assert outcome.status == 2
    assert "row 3: pyramidal must be" in outcome.err
    assert not output.exists()


def test_a_total_row_is_refused(tmp_path):
    (tmp_path / "grades.csv").write_text(f"id,{HEADER}\na,0,0,1e0,0,0,0,0,0\nTotal,0,0,1,0,0,0,0,0\n")
    with pytest.raises(MedgraftError, match="row 3: this is a summary"):
        calculate_table(tmp_path / "grades.csv")


def test_command_for_one_patient(run):
    assert "3.5 or more" in run("edss", "--pyramidal", 3, "--sensory", 2).out
    assert json.loads(run("edss", "--ambulation", 9, "--json").out)["edss"] == 6.5
    assert run("edss").status == 2
