"""Placement on four pairs of real releases, as the Markdown tables of docs/benchmarks.md.

python benchmarks/placement_accuracy.py DATA_FOLDER [--pairs hpo cl] [--seed N]
"""

import argparse
from pathlib import Path

import numpy as np

from medgraft import Placer, Terminology, evaluate_placement, read_terminology
from medgraft.placement import Evaluation
from medgraft.placement.trial import without

PAIRS = {
    "hpo": ("2023-04-05", "2024-03-06"),
    "mondo": ("2024-01-03", "2025-02-04"),
    "obi": ("2021-04-06", "2023-03-29"),
    "cl": ("2024-01-04", "2025-02-13"),
}
FAMILIES = 200


def before_refinement(release: Terminology, seed: int) -> Terminology:
    """The release without the children of some concepts that have a few children, all of them leaves."""
    children = release.hierarchy.children
    counts = np.diff(children.indptr)
    twigs = np.flatnonzero((counts > 0) & (counts < 8) & ~(children @ (counts > 0)))
    chosen = np.random.default_rng(seed).permutation(twigs)[: min(FAMILIES, len(twigs) // 3)]
    return without(release, np.isin(np.arange(len(release)), children[chosen].indices), seed).old


def line(*cells: object) -> str:
    return "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |"


def hits(result: Evaluation) -> list[str]:
    return [f"{each.hits_at_1.value:.3f} / {each.hits_at_10.value:.3f}" for each in result.rankings]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pairs", nargs="+", choices=PAIRS, default=list(PAIRS))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    headings = {
        "ranking": "Pair, Scored, TF-IDF, Cosine, medgraft, With details, Hits@1 interval, MRR, "
        "Mean probability, Calibration error",
        "leaves": "Release, Scored, TF-IDF, Cosine, medgraft",
        "proposals": "Pair, Precision, Recall, F1, F1 with details, Moves: precision, "
        "Moves: recall, Acceptable at 90%",
        "duplicates": "Release, Synonyms, In top 3, Flagged, New concepts flagged",
    }
    tables: dict[str, list[str]] = {name: [] for name in headings}
    for pair in arguments.pairs:
        old, new = (
            read_terminology(arguments.data / "terminologies" / f"{pair}-{day}.obo.gz") for day in PAIRS[pair]
        )
        placer = Placer.fit(old, seed=arguments.seed)
        plain, detailed = (evaluate_placement(placer, new, details=details) for details in (False, True))
        ours, *baselines = hits(plain)
        best, links = plain.rankings[0], plain.curation
        interval = f"{best.hits_at_1.low:.2f}–{best.hits_at_1.high:.2f}"
        tables["ranking"].append(
            line(
                pair,
                plain.scored,
                *baselines,
                ours,
                hits(detailed)[0],
                interval,
                best.mrr.value,
                plain.mean_probability,
                plain.calibration_error,
            )
        )
        parents, moves = links.proposal, links.moved_children
        tables["proposals"].append(
            line(
                pair,
                parents.precision,
                parents.recall,
                parents.f1,
                detailed.curation.proposal.f1,
                moves.precision,
                moves.recall,
                links.acceptable_share,
            )
        )
        tables["duplicates"].append(
            line(
                pair,
                links.synonyms_tried,
                links.synonyms_in_top_3,
                links.synonyms_flagged,
                links.new_concepts_flagged,
            )
        )
        refined = evaluate_placement(placer.update(before_refinement(old, arguments.seed)), old)
        ours, *baselines = hits(refined)
        tables["leaves"].append(line(pair, refined.scored, *baselines, ours))
    for name, rows in tables.items():
        columns = headings[name].split(", ")
        print("", line(*columns), line(*["---"] * len(columns)), *rows, sep="\n")


if __name__ == "__main__":
    main()
