import datetime
import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medgraft import MedgraftError, Scorer, read_notes
from medgraft.cli.demo_notes import run_notes_demo
from medgraft.notes import Note
from medgraft.severity.calculator import HIGHEST, STEPS
from medgraft.severity.published_rule import published_rule
from medgraft.severity.text.spelling import known_words

EXAM = "MS review. On examination power is 4/5 in both legs. No ataxia. Pinprick is intact."
SIGNS = "EDSS EDSS EDSS 3.5 6 0 4/5 6/12 20/40 2019 12/03/2021 [DATE] 200 m , , . : ; ( ) | - -> / % ½ \n"
JUMBLES = st.lists(
    st.sampled_from(SIGNS.split(" ")) | st.sampled_from(sorted(known_words())), max_size=40
).map(" ".join)


def score(text, date=None):
    return Scorer().score(Note("1", text, date=date and datetime.date.fromisoformat(date)))[0]


@settings(max_examples=400)
@given(JUMBLES | st.text())
def test_any_text_gives_legal_values_with_true_offsets(text):
    for target, result in score(text).scores.items():
        assert (result.value is None) == (result.source is None) == (not result.evidence)
        assert result.value in (None, *(STEPS if target == "edss" else range(HIGHEST[target] + 1)))
        assert all(text[passage.start : passage.end] == passage.text for passage in result.evidence)


@given(
    st.sampled_from(STEPS), st.sampled_from(STEPS), st.sampled_from(["\n", "\r\n", " ", "  "]), st.booleans()
)
def test_an_old_score_never_displaces_todays(old, new, gap, old_first):
    sentences = [f"Her EDSS was {old} in March 2019.", f"Today it is EDSS {new}."]
    scored = score(gap.join(sentences if old_first else sentences[::-1]))
    assert scored["edss"].value == new
    assert [(past.edss, past.date) for past in scored.past] == [(old, "2019-03")]


def test_past_values_keep_dates_as_precise_as_written():
    scored = score("EDSS 1.0 (2016), 2.0 (14/03/2018), 2.5 (03/04/2019), 3.0 at last visit.", "2022-01-10")
    assert [(past.edss, past.date) for past in scored.past] == [
        (1.0, "2016"),
        (2.0, "2018-03-14"),
        (2.5, "2019"),  # March or April
        (3.0, None),
    ]
    assert scored.past[-1].when == "last visit"


@pytest.mark.parametrize(
    ("written", "date", "expected"),
    [
        ("14/03/2021", "2021-03-14", (2.0, "stated")),
        ("March 14, 2021", "2021-03-14", (2.0, "stated")),
        ("[VISIT_DATE]", None, (2.0, "stated")),
        ("[VISIT_DATE 2021]", None, (2.0, "stated")),
        ("14/03/2021", "2021-09-01", (3.0, "derived")),
        ("[DATE]", None, (None, None)),
        ("2021", None, (None, None)),
    ],
)
def test_a_score_that_hangs_on_its_date(written, date, expected):
    edss = score(f"{EXAM} EDSS on {written}: 2.0.", date)["edss"]
    assert (edss.value, edss.source) == expected


def test_a_tagged_visit_makes_every_other_date_past():
    edss = score(f"Seen [VISIT_DATE 2021]. {EXAM} EDSS on 2021: 2.0.")["edss"]
    assert (edss.value, edss.source) == (3.0, "derived")


def test_a_partial_examination_is_a_lower_bound_and_walking_is_not():
    partial, walking = score(EXAM), score("MS. She walks 100 m with a cane.")
    assert (partial["edss"].value, partial["edss"].lower_bound, partial["visual"].value) == (3.0, True, None)
    assert [passage.reading for passage in partial["edss"].evidence] == ["pyramidal 3: muscle power"]
    assert (walking["edss"].value, walking["edss"].lower_bound) == (6.0, False)


@pytest.mark.parametrize(
    ("text", "flag"),
    [
        ("EDSS 2.0 (pyramidal 3, sensory 2).", "stated subscores give 3.5"),
        ("EDSS 3.5: V0 B0 P1 C0 S1 BB0 M0.", "stated subscores give 1.5"),
        ("EDSS 3.5 (pyramidal 2).", None),
        ("EDSS 6.0: V0 B0 P3 C0 S1 BB0 M0.", None),
        ("EDSS 3.0. EDSS 4.0.", "more than one EDSS"),
        ("EDSS 2.0. She walks with a rollator.", "walking described gives 6.5"),
    ],
)
def test_contradictions_are_flagged(text, flag):
    flags = score(text).flags
    assert flag in flags[0] if flag else not flags


def test_an_undated_score_that_the_walking_rules_out_is_taken_as_old():
    scored = score(f"Problems: MS, EDSS 3.0.\nShe walks 100 m with a cane.\n{EXAM}")
    assert (scored["edss"].value, scored["edss"].source, scored.past[0].edss) == (6.0, "derived", 3.0)
    assert "taken as old" in scored.flags[0]


def test_written_subscores_share_the_time_of_their_edss():
    scored = score("Last year EDSS 2.0 (pyramidal 2, visual 1). Today EDSS 3.0 (pyramidal 3, sensory 1).")
    assert [scored[name].value for name in ("pyramidal", "sensory", "visual")] == [3, 1, None]
    assert scored["pyramidal"].source == "stated"


def test_postcodes_and_vertebrae_are_no_subscores():
    scored = score("Toronto M5B 0A7. MS with lesions at C2, C5 and S1.")
    assert all(result.value is None for result in scored.scores.values())


def test_nothing_is_derived_from_a_full_note_about_something_else():
    scored = score("Ms. Oh walks with a cane. " + "The knee is less swollen than it was. " * 25)
    assert scored["edss"].value is scored["ambulation"].value is None
    assert "does not mention MS" in scored.flags[0]


def test_workers_change_nothing():
    notes = [Note(str(number), f"EDSS {STEPS[number % 20]}. {EXAM}") for number in range(150)]
    assert list(Scorer().score(notes, workers=2)) == list(Scorer().score(notes, workers=1))


def test_results_keep_note_text_out_of_reprs():
    scores = Scorer().score(Note("Okoro", "Mrs Okoro has an EDSS of 3.0, and 2.0 in May 2020."))
    assert "Okoro" not in repr(scores) + repr(scores[0])
    assert scores.to_frame()["edss"].to_list() == [3.0]


@pytest.mark.parametrize("wrong", [[{"text": "EDSS 3"}], 3])
def test_what_is_not_notes_is_refused(wrong):
    with pytest.raises(MedgraftError, match="read_notes"):
        Scorer().score(wrong)


def test_command_keeps_every_row_in_order(tmp_path, run):
    notes, output = tmp_path / "notes.csv", tmp_path / "scores.jsonl"
    notes.write_text(
        'id,date,text\nb,2021-01-02,"EDSS 6,5"\na,2021-01-02,\nc,someday,EDSS 2\nb,2021-01-02,EDSS 3\n'
    )
    assert run("notes", "score", notes, "-o", output).status == 0
    rows = [json.loads(line) for line in output.read_text().splitlines()]
    assert [(row["id"], row["edss"], row["edss_source"]) for row in rows] == [
        ("b", 6.5, "stated"),
        ("a", None, None),
        ("c", None, None),
        ("b", 3.0, "stated"),
    ]
    assert "date cannot be read" in rows[2]["flags"][0]
    assert rows[0]["edss_evidence"] == [{"start": 0, "end": 8, "text": "EDSS 6,5", "reading": "edss 6.5"}]
    assert "6.5" in run("notes", "score", notes).out


def test_scoring_imports_no_torch():
    code = "import sys, medgraft; medgraft.Scorer().score('EDSS 3'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("text", "step"),
    [("In 2019 the EDSS was 2.0, now 4.0.", 2.0), ("EDSS is low. EDSS six.", 6.0), ("EDSS in 2019.", None)],
)
def test_published_rule(text, step):
    assert published_rule(text) == step


def test_demo(tmp_path, capsys):
    run_notes_demo(tmp_path)
    safe = read_notes(tmp_path / "notes-deidentified.jsonl")
    assert not any("Marchetti" in note.text or "Nakamura" in note.text for note in safe)
    assert [json.loads(line)["edss"] for line in (tmp_path / "scores.jsonl").open()] == [3.5, 6.0, 2.5, None]
    assert "2.5 or more" in capsys.readouterr().out
