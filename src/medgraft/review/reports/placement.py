"""The reports of `terms evaluate`, for each protocol."""

from dataclasses import astuple
from typing import Any

from medgraft.metrics.classification import calibration
from medgraft.placement import Evaluation, PairEvaluation
from medgraft.review.reports import plots
from medgraft.review.reports.page import Plot, Report, Section, Table


def ranking_report(result: Evaluation) -> Report:
    ours = result.rankings[0]
    return Report(
        "Placing new concepts",
        f"{result.scored:,} of {result.submitted:,} new concepts have a parent in the older release, and are "
        "scored. Small figures are 95% bootstrap intervals.",
        {"Hits@1": ours.hits_at_1, "Hits@10": ours.hits_at_10, "Mean reciprocal rank": ours.mrr},
        [_ranking(result), _curation(result), plots.training(result.history)],
    )


def _ranking(result: Evaluation) -> Section:
    rankings = result.rankings
    rows = [[each.method, each.hits_at_1, each.hits_at_5, each.hits_at_10, each.mrr] for each in rankings]
    hits = {
        each.method: {1: each.hits_at_1.value, 5: each.hits_at_5.value, 10: each.hits_at_10.value}
        for each in rankings
    }
    hits[rankings[0].method] = {
        k: sum(rank is not None and rank <= k for rank in result.ranks) / result.scored for k in range(1, 11)
    }
    firsts = [
        (max((each.probability for each in placed.parents), default=0.0), rank == 1)
        for placed, rank in _scored(result)
    ]
    curve = calibration([stated for stated, _ in firsts], [right for _, right in firsts])
    drawn = [Plot("Hits at k", plots.lines(hits, "Suggestions, k", "Share with a real parent", shares=True))]
    if curve:
        caption = (
            f"First suggestions have mean probability {result.mean_probability:.2f} and calibration error "
            f"{result.calibration_error:.2f}. A larger dot holds more of them."
        )
        drawn.append(Plot("Calibration", plots.calibration(curve), caption))
    about = "How often a direct parent is among the first k suggestions."
    return Section("Ranking", about, [Table(["Method", "Hits@1", "Hits@5", "Hits@10", "MRR"], rows)], drawn)


def _scored(result: Evaluation) -> list[tuple[Any, int | None]]:
    """The placements of the concepts with a parent that is not itself new."""
    new = {each.name for each in result.placements}
    return [
        (placed, rank)
        for placed, rank, real in zip(result.placements, result.ranks, result.real_parents, strict=True)
        if rank or any(" ".join(parent.name.split()) not in new for parent in real)
    ]


def _curation(result: Evaluation) -> Section:
    curation = result.curation
    links = [["Parents", *astuple(curation.proposal)], ["Moved children", *astuple(curation.moved_children)]]
    figures = {
        "Share that can be accepted at 90% precision": curation.acceptable_share,
        "The confidence from which they are": curation.acceptable_confidence,
        "Held-out synonyms that were submitted": curation.synonyms_tried,
        "Share with their concept among the first 3 duplicates": curation.synonyms_in_top_3,
        "Share with a flag raised": curation.synonyms_flagged,
        "Share of new concepts flagged as duplicates": curation.new_concepts_flagged,
    }
    tables = [
        Table(["Links", "Proposed", "Real", "Precision", "Recall", "F1"], links),
        Table(["Accepting, and duplicates", ""], list(figures.items())),
    ]
    return Section("Proposals and duplicates", "Over all new concepts.", tables)


def pair_report(result: PairEvaluation) -> Report:
    average, size = result.summary["average"], result.positives
    headings = [f"{kind} {name}" for kind in ("IS-A", "Non-IS-A") for name in ("precision", "recall", "F1")]
    rows = [[test.capitalize(), *values] for test, *values in result.to_frame().rows()]
    scores = {
        "IS-A": {number: test.is_a.f1 for number, test in enumerate(result.tests, 1)},
        "Non-IS-A": {number: test.non_is_a.f1 for number, test in enumerate(result.tests, 1)},
    }
    pairs = size * len(result.tests)
    kept, refused = (round(each.recall * pairs) for each in (average.is_a, average.non_is_a))
    matrix = plots.confusion(["IS-A", "Non-IS-A"], [[kept, pairs - kept], [pairs - refused, refused]])
    return Report(
        "Verifying IS-A links",
        f"{result.method}: {size:,} real links of {result.concepts:,} new concepts, as many false ones.",
        {"IS-A F1": average.is_a.f1, "Non-IS-A F1": average.non_is_a.f1},
        [
            Section(
                "Tests",
                "The tests differ in their false pairs.",
                [Table(["Test", *headings], rows)],
                [
                    Plot("F1 by test", plots.lines(scores, "Test", "F1", shares=True)),
                    Plot("Confusion matrix", matrix, "The pairs of all tests together."),
                ],
            ),
            plots.training(result.history),
        ],
    )
