"""The report of `notes deid-evaluate`."""

from medgraft.base.errors import count
from medgraft.deid import DeidEvaluation
from medgraft.review.reports import plots
from medgraft.review.reports.page import Plot, Report, Section, Table


def deid_report(result: DeidEvaluation) -> Report:
    kinds, found = result.by_kind(), sum(result.found.values())
    recalls = {kind: result.found.get(kind, 0) / marked for kind, marked in sorted(result.marked.items())}
    outcomes = [
        ["Identifiers", found, len(result.missed)],
        ["Removed words", result.right_words, len(result.wrong_words)],
    ]
    return Report(
        "De-identification",
        f"Measured on {count(result.notes, 'marked note')}. This page holds no note text.",
        {"Recall": result.recall, "Precision": result.precision, "Notes with no leak": result.leak_free},
        [
            Section(
                "By kind of identifier",
                "An identifier is found if every letter and digit of it is covered, titles such as Dr aside.",
                [Table(["Kind", "Marked", "Found", "Recall"], [list(kind.values()) for kind in kinds])],
                [Plot("Recall by kind", plots.bars(recalls, "Recall"))] if recalls else [],
            ),
            Section(
                "Mistakes",
                "Precision is the share of removed words that belong to an identifier, leaving out titles "
                "and the other words of boilerplate.",
                [Table(["", "Right", "Missed, or wrongly removed"], outcomes)],
            ),
        ],
    )
