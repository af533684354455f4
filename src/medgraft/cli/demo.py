"""`medgraft demo`."""

import sys
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import typer

from medgraft.cli.display import print_table
from medgraft.cli.terms.evaluate import print_rankings
from medgraft.cli.terms.model_options import Device, EncoderName, given

app = typer.Typer()

_SHOWN = 6


@app.command()
def demo(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to keep the results.")
    ] = Path("medgraft-demo"),
    encoder: EncoderName = None,
    device: Device = None,
) -> None:
    """See both jobs run on packaged data."""
    from medgraft.cli.demo_notes import run_notes_demo

    _place_concepts(output, given(encoder=encoder, device=device))
    run_notes_demo(output)
    _prepare_review(output)
    command, folder, model = _quoted(sys.argv[0]), _quoted(output), _quoted(output / "model")
    print(f'Try a name of your own: {command} terms place {model} --name "pontine abscess"')
    print(f"Review these results in your browser: {command} review {folder}")


def _quoted(path: str | Path) -> str:
    """Double quotes are the ones that every shell takes."""
    return f'"{path}"' if " " in str(path) else str(path)


def _prepare_review(folder: Path) -> None:
    """Tell the folder's store what it is a review of. Decisions from an earlier run stay."""
    from contextlib import closing

    from medgraft.review.inputs import STORE_NAME, Inputs
    from medgraft.review.store import Store

    inputs = Inputs(
        model=folder / "model",
        requests=folder / "placed.xlsx",
        ledger=folder / "issued-ids.sqlite",
        notes=folder / "notes.jsonl",
        scores=folder / "scores.jsonl",
        deidentified=folder / "notes-deidentified.jsonl",
        spans=folder / "spans.jsonl",
        key=folder / "demo.key",
    )
    with closing(Store(folder / STORE_NAME)) as store:
        inputs.remember(store)


def _place_concepts(folder: Path, settings: dict[str, Any]) -> None:
    from medgraft.base.model_folder import check_model_output
    from medgraft.base.table_writer import write_rows
    from medgraft.placement import Placer
    from medgraft.placement.evaluation import evaluate_placement
    from medgraft.terminology import read_terminology

    check_model_output(folder / "model")
    old, new = (
        read_terminology(str(files("medgraft") / "demo_data" / f"mondo-nervous-system-{year}.obo.gz"))
        for year in (2024, 2025)
    )
    print(
        f"Training on {len(old):,} nervous system disorders of Mondo, January 2024,\n"
        "then placing those added by February 2025, from their names alone.\n"
        "Mondo is by the Monarch Initiative, under CC BY 4.0.\n",
        flush=True,
    )
    placer = Placer.fit(old, **settings)
    placer.save(folder / "model")
    result = evaluate_placement(placer, new)
    write_rows(folder / "requests.csv", ({"name": each.name} for each in result.placements), ["name"])
    result.save(folder / "placed.xlsx")

    # The batch is shuffled, so its first rows are a fair sample, misses included.
    rows = [
        (
            placement.name,
            f"{placement.parents[0].name} ({placement.parents[0].probability:.2f})",
            "\n".join(each.name for each in real),
            rank,
        )
        for placement, real, rank in zip(result.placements, result.real_parents, result.ranks, strict=True)
        if any(parent.id in old for parent in real)
    ]
    shown = ((*cells, rank or "missed") for *cells, rank in rows[:_SHOWN])
    print_table(
        ["New concept", "First suggestion", "Curators' choice", "Its rank"], shown, title="A random sample"
    )
    print_rankings(result)
