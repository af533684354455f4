"""The rules against the invented cases in the `cases` folder."""

import datetime
import re
from pathlib import Path

import pytest

from medgraft import Deidentifier, Scorer, read_notes
from medgraft.notes import Note

CASES = Path(__file__).with_name("cases")
# These letters tie their score to the visit by a date alone.
DATED_ONLY = ("2021-11-18", "2022-06-02", "2021-10-19")
KNOWN_MISS = pytest.mark.xfail(strict=True, reason="the rules do not read this wording")


def lines(pattern):
    rows = (line for path in sorted(CASES.glob(pattern)) for line in path.read_text("utf-8").splitlines())
    cases = (row.replace(r"\n", "\n").replace(r"\t", "\t").split(" | ", 1) for row in rows)
    return [
        pytest.param(label.lstrip("!"), text, marks=[KNOWN_MISS] * label.startswith("!"))
        for label, text in cases
    ]


def letters():
    text = "".join(path.read_text("utf-8") for path in sorted(CASES.glob("letters-*.txt")))
    parts = re.split(r"^=== (\S+) (\S+)\n", text, flags=re.M)[1:]
    return [
        (label, Note(date, letter, date, None if date == "-" else datetime.date.fromisoformat(date)))
        for label, date, letter in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]


def value(label):
    return None if label == "-" else float(label.lstrip("~"))


@pytest.mark.parametrize(("label", "text"), lines("stated-*.txt"))
def test_stated(label, text):
    edss = Scorer().score(text)[0]["edss"]
    assert (edss.value if edss.source == "stated" else None) == value(label)


@pytest.mark.parametrize(("labels", "text"), lines("derived-*.txt"))
def test_derived(labels, text):
    expected = {target: value(label) for target, label in (pair.split("=") for pair in labels.split())}
    scored = Scorer().score(text)[0]
    assert {target: scored[target].value for target in expected} == expected


@pytest.mark.parametrize(("label", "note"), letters(), ids=[note.id for _, note in letters()])
def test_letter(label, note):
    allowed = 1.0 if label.startswith("~") else 0.5
    assert Scorer().score(note)[0]["edss"].value == pytest.approx(value(label), abs=allowed)


@pytest.mark.parametrize(
    ("style", "dates"), [("surrogates", "year"), ("tags", "remove"), ("surrogates", "shift")]
)
def test_deidentifying_changes_no_step(tmp_path, style, dates):
    notes = [note for _, note in letters()]
    Deidentifier(key=tmp_path / "key", style=style, dates=dates).write(notes, tmp_path / "safe.jsonl")
    after = Scorer().score(read_notes(tmp_path / "safe.jsonl"))
    pairs = zip(Scorer().score(notes), after, strict=True)
    changed = {old.id: new["edss"].value for old, new in pairs if old["edss"].value != new["edss"].value}
    assert changed.items() <= {(date, None) for date in DATED_ONLY}
