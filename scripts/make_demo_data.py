"""Write the demo's excerpts of Mondo: python scripts/make_demo_data.py MONDO_2024.obo MONDO_2025.obo"""

import gzip
import sys
from pathlib import Path

from medgraft import read_terminology

NERVOUS_SYSTEM_DISORDER = "MONDO:0005071"
FOLDER = Path(__file__).parents[1] / "src" / "medgraft" / "demo_data"
CREDIT = "An excerpt of the Mondo Disease Ontology, by the Monarch Initiative, under CC BY 4.0."


def escaped(text: str) -> str:
    return "".join(f"\\{letter}" if letter in '\\"!{}' else letter for letter in text)


def write_excerpt(path: str) -> None:
    release = read_terminology(path, root=NERVOUS_SYSTEM_DISORDER)
    version = str(release.release.version)
    lines = ["format-version: 1.4", f"data-version: {version}", f"remark: {CREDIT}"]
    for concept in release:
        lines += ["", "[Term]", f"id: {concept.id}", f"name: {escaped(concept.name)}"]
        lines += [f'synonym: "{escaped(synonym)}" EXACT []' for synonym in concept.synonyms]
        lines += [f"is_a: {parent}" for parent in concept.parents]
    content = gzip.compress("\n".join([*lines, ""]).encode(), mtime=0)
    (FOLDER / f"mondo-nervous-system-{version[:4]}.obo.gz").write_bytes(content)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        write_excerpt(argument)
