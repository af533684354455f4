"""Decisions last: through a kill, a rerun, a move and a race."""

import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from medgraft import MedgraftError
from medgraft.review.inputs import Inputs
from medgraft.review.store import FORMAT, Store


def test_a_confirmed_decision_survives_a_kill(note_files, client, serve, tmp_path):
    options = [part for name, path in note_files.items() for part in (f"--{name}", path)]
    command = [sys.executable, "-c", "from medgraft.cli import main; main()", "review", "--no-open", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert client(process.stdout.readline().strip()).label(2, edss=6.5).status_code == 200
        finally:
            process.kill()
    decision = serve(tmp_path).item("notes", 2)["decision"]
    assert (decision["status"], decision["values"]["edss"]) == ("corrected", 6.5)


def test_of_racing_decisions_one_is_saved_even_across_servers(serve, note_files):
    servers = [serve(**note_files), serve(**note_files)]
    values = dict.fromkeys(servers[0].item("notes", 1)["scores"])

    def decide(step):
        return (
            servers[step % 2].decide("notes", 1, {"values": values | {"edss": step}}, version=0).status_code
        )

    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(decide, range(1, 7)))
    assert sorted(statuses) == [200] + [409] * 5
    assert servers[1].item("notes", 1)["decision"]["values"]["edss"] == statuses.index(200) + 1
    # Opening it again does not bring back the version that a stale tab holds.
    assert servers[0].decide("notes", 1, None).status_code == 200 and decide(1) == 409


def test_a_rerun_keeps_corrections_and_a_changed_note_is_reviewed_again(serving, note_files, run, tmp_path):
    with serving(**note_files) as served:
        served.label(1, edss=4.0)
        served.label(2, edss=6.5)
    notes = note_files["notes"]
    lines = notes.read_text().replace("EDSS is 3.5", "EDSS is 5.0").splitlines(keepends=True)
    notes.write_text("".join(reversed(lines)))
    run("notes", "score", notes, "-o", tmp_path / "again.csv")
    with serving(notes=notes, scores=tmp_path / "again.csv") as served:
        kept, changed = served.item("notes", 3), served.item("notes", 4)
        assert (kept["id"], kept["decision"]["values"]["edss"]) == ("n2", 6.5)
        assert changed["decision"] is None and changed["earlier"]["values"]["edss"] == 4.0


def test_the_store_is_private_holds_no_note_and_moves_with_its_folder(serving, note_files, tmp_path_factory):
    with serving(**note_files) as served:
        served.label(3)
        served.decide("deid", 3, {"spans": [{"start": 3, "end": 18, "label": "NAME"}]})
    moved = shutil.move(note_files["notes"].parent, tmp_path_factory.mktemp("elsewhere") / "results")
    store = moved / "review.sqlite"
    assert store.stat().st_mode & 0o077 == 0
    assert not any(word in store.read_bytes() for word in (b"Nakamura", b"EDSS", b"2022-01-10", b"P2"))
    with serving(moved) as served:
        assert served.item("notes", 3)["decision"] and served.item("deid", 3)["decision"]


def test_a_store_has_a_format_and_other_files_are_left_alone(tmp_path):
    Store(path := tmp_path / "review.sqlite").close()
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (FORMAT,)
        database.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with closing(sqlite3.connect(tmp_path / "other.sqlite")) as database:
        database.execute("CREATE TABLE mine (x)")
    (tmp_path / "text.sqlite").write_text("not a database, though long enough to be read as one" * 9)
    for name, expected in (
        ("review", "newer medgraft"),
        ("other", "not a medgraft"),
        ("text", "cannot be used"),
    ):
        before = (file := tmp_path / f"{name}.sqlite").read_bytes()
        with pytest.raises(MedgraftError, match=expected):
            Store(file)
        assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (".", "holds no review"),
        ("scores.jsonl", "--notes NOTES --scores FILE"),
        ("model", "give it as --model"),
        ("--scores scores.jsonl", "--scores goes with --notes"),
        ("--notes missing.csv", "does not exist"),
        ("--notes notes.jsonl --scores spans.jsonl", "holds no scores"),
        ("--notes deidentified.jsonl --scores scores.jsonl", "has none of the ids"),
        ("--notes edited.jsonl --scores scores.jsonl", "row 1: the evidence does not fit"),
        ("--notes notes.jsonl --spans scores.jsonl", "has no spans column"),
        ("--notes notes.jsonl --spans spans.jsonl --deidentified notes.jsonl", "of one run"),
    ],
)
def test_wrong_inputs_are_named_and_leave_no_store(
    run, note_files, tmp_path, monkeypatch, arguments, expected
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edited.jsonl").write_text(note_files["notes"].read_text().replace("Mrs ", ""))
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "medgraft.json").write_text("{}")
    outcome = run("review", "--no-open", *arguments.split())
    assert outcome.status == 2 and expected in outcome.err
    assert not (tmp_path / "review.sqlite").exists()


def test_a_new_input_outdates_only_what_went_with_the_old_one():
    old, new = Path("old"), Path("new")
    earlier = Inputs(model=old, requests=old, name_column="Term", ledger=old, notes=old, scores=old)
    assert Inputs(requests=new).over(earlier).name_column is None
    assert Inputs(scorer=new).over(earlier).scores is None
    assert Inputs(model=new).over(earlier).ledger == old  # or ids that it records would be issued again
    assert Inputs(model=old, requests=old, notes=old).over(earlier) == earlier
