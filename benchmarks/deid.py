"""De-identification: recall and precision, speed beside its peers, and time and memory at scale.

    python benchmarks/deid.py DATA accuracy [--model dslim/bert-base-NER]
    python benchmarks/deid.py DATA speed --peers OTHER_VENV/bin/python
    python benchmarks/deid.py DATA scale [--letters 15000]

DATA holds letters/{notes.jsonl,roster.csv} and deid/{asq-phi,aci-notes,aci-exams}.jsonl.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from medgraft import Deidentifier, read_notes

HERE = Path(__file__).parent
LETTERS, ROSTER = "letters/notes.jsonl", "letters/roster.csv"


def accuracy(data: Path, model: str | None) -> None:
    sets = [
        ("MS letters, roster", data / LETTERS, data / ROSTER, str),
        ("MS letters", data / LETTERS, None, str),
        ("MS letters in capitals", data / LETTERS, None, str.upper),
        ("MS letters in lower case", data / LETTERS, None, str.lower),
        ("ASQ-PHI", data / "deid/asq-phi.jsonl", None, str),
        ("ACI notes (only patients marked)", data / "deid/aci-notes.jsonl", None, str),
        ("ACI exams (nothing to find)", data / "deid/aci-exams.jsonl", None, str),
        ("Hard letters", HERE.parent / "tests/deid/letters.jsonl", None, str),
    ]
    for name, path, roster, case in sets:
        notes = read_notes(path, optional_fields=["spans"])
        marked = [replace(note, text=case(note.text), fields={"spans": "", **note.fields}) for note in notes]
        result = Deidentifier(roster, model=model).evaluate(marked)
        print(
            f"{name:34} {sum(result.marked.values()):5} identifiers, recall {result.recall or 0:.3f}, "
            f"precision {result.precision or 0:.3f}, no leak {result.leak_free:.2f}, "
            f"altered {result.notes_altered}/{result.notes}"
        )


def speed(data: Path, peers: str, scratch: Path) -> None:
    """Characters per CPU second on text that is new to each tool, after it has loaded."""
    notes = list(read_notes(data / LETTERS))
    characters = sum(len(note.text) for note in notes)
    deidentifier = Deidentifier(key=scratch / "key", workers=1)
    deidentifier.deidentify_text("Dr Bill Lee met Mary Lee.")
    start = time.process_time()
    deidentifier.deidentify(notes)
    own = time.process_time() - start
    print(f"medgraft  {characters / own:9,.0f} characters per CPU second")
    for peer in ("presidio", "philter"):
        seconds = float(subprocess.check_output([peers, HERE / "deid_peers.py", peer, data / LETTERS]))
        print(f"{peer:9} {characters / seconds:9,.0f}; medgraft is {seconds / own:.0f} times as fast")


def scale(data: Path, largest: int, scratch: Path) -> None:
    notes = list(read_notes(data / LETTERS))
    for size in (len(notes), largest // 10, largest):
        rows = (
            {"id": str(i), "patient_id": f"{note.patient_id}-{i // len(notes)}", "text": note.text}
            for i, note in enumerate(islice(cycle(notes), size))
        )
        run_command(f"{size:,} letters", rows, scratch)
    questions = list(read_notes(data / "deid/asq-phi.jsonl"))
    for size in (7_500, 75_000):
        rows = ({"patient_id": f"p{i}", "text": n.text} for i, n in enumerate(islice(cycle(questions), size)))
        run_command(f"{size:,} questions", rows, scratch)
    text = "\n".join(note.text for note in notes)
    for megabytes in (1, 5):
        run_command(f"one note of {megabytes} MB", [{"text": (text * 100)[: megabytes * 10**6]}], scratch)


def run_command(name: str, rows, scratch: Path) -> None:
    with (scratch / "in.jsonl").open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    command = [Path(sys.executable).with_name("medgraft"), "notes", "deid", "in.jsonl", "-o", "out.jsonl"]
    start = time.perf_counter()
    process = subprocess.Popen([*command, "--key", "key"], cwd=scratch, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name}: the command failed")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(
        f"{name:18} {wall:6.1f} s, {cpu:6.1f} CPU s, largest process {usage.ru_maxrss >> 10} MB", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=["accuracy", "speed", "scale"])
    parser.add_argument("--model")
    parser.add_argument("--peers", default=sys.executable, help="a Python that has Presidio and philter-lite")
    parser.add_argument("--letters", type=int, default=15_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.part == "accuracy":
            accuracy(arguments.data, arguments.model)
        elif arguments.part == "speed":
            speed(arguments.data, arguments.peers, Path(scratch))
        else:
            scale(arguments.data, arguments.letters, Path(scratch))


if __name__ == "__main__":
    main()
