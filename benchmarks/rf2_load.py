"""Time loading a synthetic RF2 snapshot of International size, against pandas reading the same files.

    python benchmarks/rf2_load.py [--folder KEEP] [--scale 1] [--runs 3]

medgraft's time covers everything up to a `Terminology`. That of pandas covers only `read_csv`, with its
default parser and types, on the files that medgraft reads. Each run is a fresh process,
and imports are not timed.
"""

import argparse
import csv
import multiprocessing
import resource
import statistics
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path


def load_with_medgraft(release: Path) -> float:
    from medgraft import read_terminology

    start = time.perf_counter()
    read_terminology(release)
    return time.perf_counter() - start


def load_with_pandas(release: Path) -> float:
    import pandas as pd

    start = time.perf_counter()
    folders, tables = [release if release.is_dir() else zipfile.Path(release)], []
    while folders:
        for entry in folders.pop().iterdir():
            if entry.is_dir():
                folders.append(entry)
            elif "OWLExpression" not in entry.name:  # medgraft needs no axioms in a classified release
                with entry.open("rb") as file:
                    tables.append(pd.read_csv(file, sep="\t", quoting=csv.QUOTE_NONE, na_filter=False))
    return time.perf_counter() - start


def generate(folder: Path, scale: float) -> None:
    from medgraft.terminology.rf2.generate import write_synthetic

    write_synthetic(folder / "release.zip", scale)
    with zipfile.ZipFile(folder / "release.zip") as archive:
        archive.extractall(folder / "release")


def measure(load: Callable[[Path], float], release: Path) -> tuple[float, float]:
    """Seconds, and the peak of resident memory in GB."""
    seconds = load(release)
    unit = 1 if sys.platform == "darwin" else 1024
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def in_fresh_process(function: Callable, *arguments: object):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--folder", type=Path, help="keep the generated release here, and use it again")
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.folder or Path(scratch)) / f"scale-{options.scale:g}"
        if not (folder / "release").exists():
            folder.mkdir(parents=True, exist_ok=True)
            in_fresh_process(generate, folder, options.scale)
        size = sum(file.stat().st_size for file in folder.rglob("*.txt"))
        print(f"Synthetic release: {size / 1e6:,.0f} MB unzipped; medians of {options.runs} runs")
        for form, release in (("folder", folder / "release"), ("zip", folder / "release.zip")):
            runs = [
                in_fresh_process(measure, load_with_medgraft, release)
                + in_fresh_process(measure, load_with_pandas, release)
                for _ in range(options.runs)
            ]
            ours, our_memory, theirs, their_memory = map(statistics.median, zip(*runs, strict=True))
            print(
                f"{form:7} medgraft {ours:.2f} s, {our_memory:.2f} GB; pandas {theirs:.2f} s, "
                f"{their_memory:.2f} GB; {theirs / ours:.1f} times as fast, "
                f"in {our_memory / their_memory:.2f} times the memory"
            )


if __name__ == "__main__":
    main()
