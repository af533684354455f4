"""Time and memory of `medgraft notes score`, as a ratio to the published rule on the same notes.

    python benchmarks/edss_speed.py DATA [--notes 75000]

DATA holds letters/notes.jsonl, whose letters are repeated. Nothing is cached between notes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

PEER = """
import sys
from medgraft.base.table_writer import write_rows
from medgraft.notes import read_notes
from medgraft.severity.published_rule import published_rule
rows = ({"id": note.id, "edss": published_rule(note.text)} for note in read_notes(sys.argv[1]))
write_rows(sys.argv[2], rows, ["id", "edss"])
"""


def measure(command: list[str | Path]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds with the workers', and the largest process's peak in MB (Linux)."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed.")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--notes", type=int, default=75_000)
    arguments = parser.parse_args()
    with (arguments.data / "letters" / "notes.jsonl").open(encoding="utf-8") as file:
        letters = [json.loads(line) for line in file]
    with tempfile.TemporaryDirectory() as folder:
        notes, output = Path(folder, "notes.jsonl"), Path(folder, "scores.jsonl")
        for size in (len(letters), arguments.notes // 10, arguments.notes):
            with notes.open("w", encoding="utf-8") as file:
                for number, letter in enumerate(islice(cycle(letters), size)):
                    print(
                        json.dumps({"id": number, "date": letter["date"], "text": letter["text"]}), file=file
                    )
            ours = measure(
                [Path(sys.executable).with_name("medgraft"), "notes", "score", notes, "-o", output]
            )
            peer = measure([sys.executable, "-c", PEER, notes, output])
            print(
                f"{size:>7,} notes: {ours[0]:6.1f} s ({ours[0] / peer[0]:.1f}x the published rule), "
                f"{ours[1]:6.1f} CPU s, {ours[2]:.0f} MB ({ours[2] / peer[2]:.1f}x)"
            )


if __name__ == "__main__":
    main()
