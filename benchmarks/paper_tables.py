"""The concept-insertion paper's ten tests on HPO, for both of its strategies and for the default model.

python benchmarks/paper_tables.py DATA [RUN...]
"""

import argparse
import time
from dataclasses import astuple
from pathlib import Path

import medgraft

BERT, NERVOUS_SYSTEM = "google-bert/bert-base-uncased", "HP:0000707"
RUNS = {
    "bert-1": (NERVOUS_SYSTEM, {"recipe": "paper", "encoder": BERT}),
    "bert-2": (NERVOUS_SYSTEM, {"recipe": "paper", "encoder": BERT, "strategy": 2, "pretrain_steps": 250}),
    "minilm-1": (None, {"recipe": "paper"}),
    "minilm-2": (None, {"recipe": "paper", "strategy": 2, "pretrain_steps": 800}),
    "quick-nervous": (NERVOUS_SYSTEM, {}),
    "quick": (None, {}),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds terminologies/")
    parser.add_argument("runs", nargs="*", default=list(RUNS), help=", ".join(RUNS))
    arguments = parser.parse_args()
    old, new = sorted((arguments.data / "terminologies").glob("hpo-*"))
    for name in arguments.runs:
        root, options = RUNS[name]
        releases = [medgraft.read_terminology(path, root=root) for path in (old, new)]
        start, processor = time.perf_counter(), time.process_time()
        result = medgraft.evaluate_verification(*releases, **options)
        wall, processor = (time.perf_counter() - start) / 60, (time.process_time() - processor) / 60
        print(f"{name}: {len(releases[0]):,} concepts, {result.concepts} new, {result.positives} links")
        print(f"{wall:.1f} minutes; {processor:.1f} processor minutes")
        print(*result.history, sep="\n")
        for label, test in result.summary.items():
            cells = (f"{value:.3f}" for figures in astuple(test) for value in figures)
            print(f"| {name} | {label} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
