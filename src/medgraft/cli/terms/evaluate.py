"""`terms evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from medgraft.base.errors import MedgraftError
from medgraft.cli.display import print_json, print_table
from medgraft.cli.report import Report, check_report
from medgraft.cli.terms.inspect import AsJson
from medgraft.cli.terms.model_options import Device, EncoderName, Recipe, Seed, given, load_model
from medgraft.cli.terms.options import Add, AsOf, Dialect, Language, Root
from medgraft.cli.terms.paper_options import (
    BatchSize,
    Epochs,
    LearningRate,
    MaxTokens,
    PretrainSteps,
    Strategy,
)

if TYPE_CHECKING:
    from medgraft.placement import PairEvaluation
    from medgraft.placement.curation_metrics import Curation, Overlap
    from medgraft.placement.evaluation import Evaluation

app = typer.Typer()


@app.command()
def evaluate(
    old: Annotated[Path, typer.Argument(help="The release to train on, or a model of it.")],
    new: Annotated[
        Path | None, typer.Argument(help="A later release. Without it, concepts are held out of OLD.")
    ] = None,
    protocol: Annotated[
        Literal["ranking", "paper"],
        typer.Option(help="ranking: Hits@k in the whole hierarchy. paper: F1 on true and false pairs."),
    ] = "ranking",
    retrain: Annotated[
        bool, typer.Option("--retrain", help="--protocol paper: train a model for each of the ten tests.")
    ] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Submit definitions and synonyms too, not names only.")
    ] = False,
    as_json: AsJson = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write each new concept's suggestions and real parents."),
    ] = None,
    report: Report = None,
    recipe: Recipe = None,
    encoder: EncoderName = None,
    seed: Seed = None,
    strategy: Strategy = None,
    pretrain_steps: PretrainSteps = None,
    epochs: Epochs = None,
    batch_size: BatchSize = None,
    learning_rate: LearningRate = None,
    max_tokens: MaxTokens = None,
    device: Device = None,
    root: Root = None,
    add: Add = None,
    as_of: AsOf = None,
    language: Language = None,
    dialect: Dialect = None,
    new_add: Annotated[
        list[Path] | None, typer.Option(metavar="PACKAGE", help="RF2: a package to apply to NEW alone.")
    ] = None,
    new_as_of: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="RF2: the date for NEW; --as-of is for OLD.")
    ] = None,
) -> None:
    """Place concepts whose real parents are known, and score the result beside two plain searches."""
    from medgraft.base.model_folder import is_model
    from medgraft.base.table_writer import check_table_output
    from medgraft.placement import PairEvaluation, evaluate_placement, evaluate_verification
    from medgraft.terminology import read_terminology
    from medgraft.training import is_main_process

    both, later = add or [], new_add or []
    if (later or new_as_of) and not new:
        raise MedgraftError("--new-add and --new-as-of describe NEW; give that release too.")
    if details if protocol == "paper" else retrain:
        raise MedgraftError("--retrain is for --protocol paper, and --details for ranking; leave one out.")
    if output:
        check_table_output(output, old, new, *both, *later)
    check_report(report, old, new, *both, *later)
    naming, settings = given(language=language, dialect=dialect), given(recipe=recipe, encoder=encoder)
    settings |= given(strategy=strategy, pretrain_steps=pretrain_steps, epochs=epochs, batch_size=batch_size)
    settings |= given(learning_rate=learning_rate, max_tokens=max_tokens)
    model = load_model(old, device, root, settings | given(as_of=as_of)) if is_model(old) else None
    before = model.terminology if model else read_terminology(old, root=root, add=both, as_of=as_of, **naming)
    after = read_terminology(new, add=both + later, as_of=new_as_of, **naming) if new else None
    settings |= given(seed=seed, device=device)
    result = (
        evaluate_verification(model or before, after, retrain=retrain, **settings)
        if protocol == "paper"
        else evaluate_placement(model or before, after, details=details, **settings)
    )
    if not is_main_process():
        return
    if output:
        result.save(output)
    if report:
        from medgraft.review.reports.placement import pair_report, ranking_report

        page = pair_report(result) if isinstance(result, PairEvaluation) else ranking_report(result)
        page.save(report)
    if as_json:
        print_json(result.to_dict())
    elif isinstance(result, PairEvaluation):
        _print_tests(result)
    else:
        print_rankings(result)
        _print_curation(result.curation)


def print_rankings(result: "Evaluation") -> None:
    rows = (
        (each.method, each.hits_at_1, each.hits_at_5, each.hits_at_10, each.mrr) for each in result.rankings
    )
    title = f"{result.scored:,} of {result.submitted:,} new concepts have a parent in the older release"
    print_table(["Method", "Hits@1", "Hits@5", "Hits@10", "MRR"], rows, title=title)
    print(
        f"Intervals are 95%. First suggestions have mean probability {result.mean_probability:.2f} "
        f"and calibration error {result.calibration_error:.2f}.\n"
    )


def _print_tests(result: "PairEvaluation") -> None:
    rows = (
        (test.capitalize(), *(f"{value:.3f}" for value in values))
        for test, *values in result.to_frame().rows()
    )
    headings = [f"{kind} {name}" for kind in ("IS-A", "Non-IS-A") for name in ("precision", "recall", "F1")]
    title = f"{result.method}: {result.positives:,} real and as many false links of the new concepts"
    print_table(["Test", *headings], rows, title=title)


def _print_curation(curation: "Curation") -> None:
    def share(value: float | None) -> str:
        return "–" if value is None else f"{value:.2f}"

    def links(label: str, overlap: "Overlap") -> list[object]:
        return [
            label,
            overlap.proposed,
            overlap.real,
            *map(share, (overlap.precision, overlap.recall, overlap.f1)),
        ]

    print_table(
        ["Links", "Proposed", "Real", "Precision", "Recall", "F1"],
        [links("Parents", curation.proposal), links("Moved children", curation.moved_children)],
        title="Proposals, over all new concepts",
    )
    synonyms = f"{curation.synonyms_tried:,} held-out synonyms"
    figures = {
        "Share that can be accepted at 90% precision": curation.acceptable_share,
        "  from a confidence of": curation.acceptable_confidence,
        f"Duplicates: {synonyms} with their concept in the top 3": curation.synonyms_in_top_3,
        "  and with a flag raised": curation.synonyms_flagged,
        "New concepts flagged as duplicates": curation.new_concepts_flagged,
    }
    print_table(["", ""], ((label, share(value)) for label, value in figures.items()))
