"""`verify` with the default model on four pairs of releases, and an audit with wrong links planted in it.

python benchmarks/placement_verify.py DATA [--pairs hpo cl]
"""

import argparse
import time
from pathlib import Path

import numpy as np
from placement_accuracy import PAIRS, line

from medgraft import Placer, Terminology, evaluate_verification, read_terminology
from medgraft.placement.arrays import Entries, lookup
from medgraft.placement.paper.negatives import parents_siblings
from medgraft.placement.paper.protocol import draw_pairs
from medgraft.placement.trial import between_releases

PLANTED = 20


def kinds_of_pair(placer, new):
    """For each kind of pair, the shares that are called IS-A and direct; then the pairs a second."""
    hierarchy, random = new.hierarchy, np.random.default_rng(0)
    true, draws = draw_pairs(between_releases(placer.terminology, new, 0), 0)
    above, beside = Entries(hierarchy.parents, true[:, 1]), Entries(hierarchy.children, true[:, 1])
    grandparents, siblings = (
        np.column_stack([kin.spread(true[:, 0]), kin.column]) for kin in (above, beside)
    )
    kinds = [
        true,
        grandparents[lookup(hierarchy.parents, *grandparents.T) == 0],
        draws[0],
        parents_siblings(hierarchy, true, random),
        random.permutation(siblings[lookup(hierarchy.lineage, *siblings.T) == 0])[: len(true)],
        true[:, ::-1],
    ]
    ids, names = (new.table[column].to_list() for column in ("id", "name"))
    given = [id if id in placer.terminology else name for id, name in zip(ids, names, strict=True)]
    start = time.perf_counter()
    verdicts = placer.verify([(given[parent], names[child]) for child, parent in np.vstack(kinds)])
    rate = len(verdicts) / (time.perf_counter() - start)
    flags = np.array([(bool(each.is_a), bool(each.direct)) for each in verdicts])
    parts = np.split(flags, np.cumsum([len(kind) for kind in kinds[:-1]]))
    return ["{:.0%} / {:.0%}".format(*part.mean(axis=0)) for part in parts], rate


def audit(placer):
    """Give some concepts a random parent, and see how high in the audit those links come."""
    old, random = placer.terminology, np.random.default_rng(0)
    edges = old.hierarchy.edges
    moved = random.choice(len(edges), PLANTED, replace=False)
    edges[moved, 1] = random.choice(edges[:, 1], PLANTED)
    planted = {tuple(old.ids(edge)) for edge in edges[moved]}
    spoilt = placer.update(Terminology(old.release, old.table, edges, old.retired))
    start = time.perf_counter()
    found = [(each.child_id, each.parent_id) in planted for each in spoilt.audit()]
    seconds = time.perf_counter() - start
    print(
        f"{sum(found[:100])} of {PLANTED} planted links in the first 100 of {len(found):,}; {seconds:.0f} s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--pairs", nargs="+", choices=PAIRS, default=list(PAIRS))
    arguments = parser.parse_args()
    print("Pair, precision, recall, F1, then IS-A / direct for: parent, grandparent, another's parent,")
    print("parent's sibling, sibling, reversed; pairs a second")
    for pair in arguments.pairs:
        old, new = (
            read_terminology(arguments.data / "terminologies" / f"{pair}-{day}.obo.gz") for day in PAIRS[pair]
        )
        placer = Placer.fit(old)
        figures = evaluate_verification(placer, new).summary["average"].is_a
        shares, rate = kinds_of_pair(placer, new)
        print(line(pair, figures.precision, figures.recall, figures.f1, *shares, round(rate)), flush=True)
        if pair == "cl":
            audit(placer)


if __name__ == "__main__":
    main()
