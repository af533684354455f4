"""Accuracy of the calculator and the rules, beside the published rule, and the effect of de-identifying.

python benchmarks/edss_accuracy.py DATA

DATA holds edss/calculator-cases.csv, edss/no-score.jsonl, letters/ and deid/aci-notes.jsonl.
"""

import argparse
import csv
import tempfile
from pathlib import Path

from medgraft.deid import Deidentifier
from medgraft.notes import read_notes
from medgraft.severity import Scorer, calculate_table
from medgraft.severity.calculator import SUBSCORES
from medgraft.severity.published_rule import published_rule


def labelled(path: Path, target: str = "edss") -> list[float | None]:
    cells = (note.fields.get(target) for note in read_notes(path, optional_fields=[target]))
    return [float(cell) if cell else None for cell in cells]


def calculator(path: Path) -> None:
    with path.open(encoding="utf-8") as file:
        expected = [float(row["edss"]) for row in csv.DictReader(file)]
    steps = [record["edss"] for record in calculate_table(path).records()]
    print(f"calculator: {sum(a == b for a, b in zip(steps, expected, strict=True))} of {len(expected)}")


def notes(path: Path) -> None:
    truth = labelled(path)
    answers = {
        "medgraft": [note["edss"].value for note in Scorer().score(read_notes(path))],
        "published rule": [published_rule(note.text) for note in read_notes(path)],
    }
    for method, values in answers.items():
        pairs = list(zip(truth, values, strict=True))
        gaps = [abs(label - value) for label, value in pairs if label is not None and value is not None]
        unfounded = sum(label is None and value is not None for label, value in pairs)
        print(
            f"{path.name}, {method}: {sum(label == value for label, value in pairs)} of {len(pairs)} right; "
            f"{sum(gap <= 0.5 for gap in gaps)} of {len(truth) - truth.count(None)} within 0.5; "
            f"{sum(gap > 1 for gap in gaps)} off by more than 1.0; {unfounded} scored with no basis"
        )


def subscores(path: Path) -> None:
    scored = Scorer().score(read_notes(path))
    pairs = [
        (label, note[name].value)
        for name in SUBSCORES
        for label, note in zip(labelled(path, name), scored, strict=True)
        if label is not None
    ]
    print(f"subscores: {sum(label == value for label, value in pairs)} of {len(pairs)} right")


def deidentified(path: Path) -> None:
    before = Scorer().score(read_notes(path))
    for dates in ("year", "remove", "shift"):
        with tempfile.TemporaryDirectory() as folder:
            safe = Path(folder, "safe.jsonl")
            Deidentifier(key=Path(folder, "key"), dates=dates).write(read_notes(path), safe)
            pairs = list(zip(before, Scorer().score(read_notes(safe)), strict=True))
        steps = sum(old["edss"].value != new["edss"].value for old, new in pairs)
        grades = sum(old[name].value != new[name].value for old, new in pairs for name in SUBSCORES)
        print(f"de-identified, --dates {dates}: {steps} steps and {grades} subscores change")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    calculator(data / "edss" / "calculator-cases.csv")
    for name in ("edss/no-score", "deid/aci-notes", "letters/mentions", "letters/notes"):
        notes(data / f"{name}.jsonl")
    subscores(data / "letters" / "notes.jsonl")
    deidentified(data / "letters" / "notes.jsonl")


if __name__ == "__main__":
    main()
