import json
import subprocess
import sys
from pathlib import Path

import pytest

from medgraft import Deidentifier, MedgraftError, read_notes
from medgraft.deid import passes
from medgraft.deid.key import key_path

NOTES = "id,patient_id,date,text,clinician,edss\nn-551,pt-882,2020-03-14,Mrs Okafor walks 100 m.,Dr Lee,5.5\n"


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes.csv").write_text(NOTES)
    return tmp_path / "notes.csv"


def test_the_whole_output_is_safe(run, notes, tmp_path):
    out, spans = tmp_path / "out" / "o.jsonl", tmp_path / "spans.jsonl"
    outcome = run("notes", "deid", notes, "-o", out, "--spans", spans, "--keep", "edss")
    assert (outcome.status, outcome.out) == (0, "")
    assert "1 note in, 1 out, 0 rejected." in outcome.err
    (row,) = lines(out)
    assert list(row) == ["id", "patient_id", "date", "visit", "text", "edss"]
    assert (row["date"], row["visit"], row["edss"]) == ("2020", 1, "5.5")
    shared = "".join(path.read_text() for path in out.parent.iterdir()) + outcome.err
    assert not any(secret in shared for secret in ("n-551", "pt-882", "03-14", "Okafor", "Dr Lee"))
    (audit,) = lines(spans)
    assert (audit["id"], audit["pseudonym"]) == ("n-551", row["id"])
    assert audit["spans"] == [{"start": 4, "end": 10, "label": "NAME"}]
    assert key_path(None).stat().st_mode & 0o777 == 0o600
    assert [note.text for note in read_notes(out)] == [row["text"]]


def test_file_names_reach_neither_the_output_nor_the_reasons(run, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "okafor_1.txt").write_text("Walks well.")
    (tmp_path / "in" / "okafor_2.pdf").write_text("%PDF cut")
    outcome = run("notes", "deid", tmp_path / "in", "-o", tmp_path / "out" / "o.csv")
    assert "2 notes in, 1 out, 1 rejected." in outcome.err
    assert "file 2,the document is damaged" in (tmp_path / "out" / "o.rejected.csv").read_text()
    assert "okafor" not in outcome.err + "".join(path.read_text() for path in (tmp_path / "out").iterdir())
    assert "inside the folder" in run("notes", "deid", tmp_path / "in", "-o", tmp_path / "in" / "o.csv").err


def test_nothing_of_a_note_that_fails_is_written(run, notes, tmp_path, monkeypatch):
    def fail(page):
        raise ValueError(page.text)

    monkeypatch.setattr(passes, "apply_rules", fail)
    outcome = run("notes", "deid", notes, "-o", tmp_path / "o.jsonl")
    assert "1 note in, 0 out, 1 rejected." in outcome.err
    assert lines(tmp_path / "o.jsonl") == []
    assert "walks" not in outcome.err + (tmp_path / "o.rejected.csv").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-o", "notes.csv"], "would overwrite the input"),
        (["-o", "o.csv", "--spans", "o.csv"], "would overwrite"),
        (["-o", "o.csv", "--keep", "date"], "its own 'date' column"),
        (["-o", "o.csv", "--keep", "ward"], "no 'ward' column"),
        (["-o", "o.csv", "--key", "notes.csv"], "not a medgraft key"),
        (["-o", "o.csv", "--key", "new.key"], "newer medgraft"),
        (["-o", "o.csv", "--roster", "ids.csv"], "names no patients"),
        (["--spans", "s.jsonl"], "add -o"),
    ],
)
def test_mistakes_are_one_sentence(run, notes, monkeypatch, arguments, message):
    monkeypatch.chdir(notes.parent)
    Path("new.key").write_text('{"format": 2}')
    Path("ids.csv").write_text("patient_id,ward\n1,2\n")
    outcome = run("notes", "deid", notes, *arguments)
    assert outcome.status == 2
    assert message in outcome.err
    assert not Path("o.csv").exists()


def test_without_an_output_the_notes_are_printed(run, notes):
    assert "Mrs [NAME] walks 100 m." in run("notes", "deid", notes, "--style", "tags").out


def test_workers_change_nothing():
    notes = list(read_notes(Path(__file__).with_name("letters.jsonl"))) * 3
    assert Deidentifier(workers=2).deidentify(notes) == Deidentifier(workers=1).deidentify(notes)


def test_a_string_is_neither_a_path_nor_a_note():
    with pytest.raises(MedgraftError, match="deidentify_text") as raised:
        Deidentifier().deidentify("Mrs Okafor")
    assert "Okafor" not in str(raised.value)


def test_rules_import_no_torch():
    script = (
        "import sys, medgraft; medgraft.Deidentifier().deidentify_text('x'); print('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\n"


def test_evaluation_against_a_marked_sample(run, tmp_path):
    def marks(*spans):
        return [dict(zip(("start", "end", "label"), span, strict=True)) for span in spans]

    sample = [
        {"text": "Dr Ann Lee rang on 3 May.", "spans": marks((0, 10, "DOCTOR"))},
        {"text": "The pebble rang Mr Okafor.", "spans": marks((4, 10, "PATIENT"), (19, 25, "PATIENT"))},
    ]
    (tmp_path / "m.jsonl").write_text("\n".join(map(json.dumps, sample)))
    result = json.loads(run("notes", "deid-evaluate", tmp_path / "m.jsonl", "--json").out)
    assert (result["recall"], result["precision"], result["leak_free"]) == (2 / 3, 3 / 5, 1 / 2)
    assert [(row["kind"], row["recall"]) for row in result["by_kind"]] == [("DOCTOR", 1), ("PATIENT", 0.5)]
    assert result["missed"] == [{"note": 2, "start": 4, "end": 10}]
    assert "0.667" in run("notes", "deid-evaluate", tmp_path / "m.jsonl").out
    assert not key_path(None).exists()
    (tmp_path / "m.jsonl").write_text(json.dumps({"text": "x", "spans": marks((0, 9, "ID"))}))
    assert "Note 1 of the marked sample" in run("notes", "deid-evaluate", tmp_path / "m.jsonl").err


def test_notes_that_change_between_the_passes_stop_the_run(run, notes, tmp_path, monkeypatch):
    monkeypatch.setattr(
        passes, "apply_rules", lambda page: notes.write_text(NOTES.replace("Mrs", "Today Mrs"))
    )
    assert "changed while" in run("notes", "deid", notes, "-o", tmp_path / "o.csv").err
    assert not (tmp_path / "o.csv").exists()
