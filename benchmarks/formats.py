"""Check the readers on files from other projects.

    python benchmarks/formats.py DATA

DATA/formats/expected.json gives each file's counts as independent readers see them.
Each release in DATA/terminologies is also written as RF2, and must come back with the same hierarchy.
"""

import argparse
import json
import logging
import sys
import tempfile
import time
from pathlib import Path

from medgraft import Terminology, read_terminology
from medgraft.terminology.rf2.generate import write_as_rf2


def check_counts(folder: Path) -> list[bool]:
    results = []
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        terminology = read_terminology(folder / name)
        found, wanted = (len(terminology), terminology.is_a), (expected["concepts"], expected["is_a"])
        results.append(found == wanted)
        verdict = "ok" if found == wanted else f"EXPECTED {wanted}"
        print(f"{name:45} {found[0]:6} concepts {found[1]:6} IS-A  {verdict}")
    return results


def shape(terminology: Terminology) -> dict[str, tuple[str, set[str]]]:
    rows = terminology.to_frame().select("id", "name", "parents").iter_rows()
    return {id: (name, set(parents)) for id, name, parents in rows}


def check_as_rf2(release: Path) -> bool:
    start = time.perf_counter()
    original = read_terminology(release)
    seconds = time.perf_counter() - start
    with tempfile.TemporaryDirectory() as folder:
        sctids = write_as_rf2(original, Path(folder, "release.zip"))
        copy = read_terminology(Path(folder, "release.zip"))
    same = shape(copy) == {
        sctids[id]: (name, {sctids[parent] for parent in parents})
        for id, (name, parents) in shape(original).items()
    }
    verdict = "same" if same else "DIFFERENT"
    print(f"{release.name:45} {len(copy):6} concepts, read in {seconds:.2f} s; {verdict} as RF2")
    return same


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    logging.disable(logging.WARNING)
    counts = check_counts(data / "formats")
    copies = [check_as_rf2(release) for release in sorted((data / "terminologies").iterdir())]
    print(f"{sum(counts)} of {len(counts)} files give the expected counts.")
    print(f"{sum(copies)} of {len(copies)} releases keep their names and hierarchy as RF2.")
    sys.exit(0 if all(counts + copies) else 1)


if __name__ == "__main__":
    main()
