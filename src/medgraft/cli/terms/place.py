"""`terms train` and `terms place`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from medgraft.base.errors import MedgraftError, count
from medgraft.cli.display import print_table
from medgraft.cli.terms.inspect import ReleasePath
from medgraft.cli.terms.model_options import (
    Device,
    EncoderName,
    ModelOrRelease,
    Recipe,
    Seed,
    given,
    load_model,
    open_placer,
)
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
    from medgraft.placement import Placement

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def train(
    release: ReleasePath,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The folder to write.")],
    earlier: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="MODEL", help="A model of an earlier release: embed only what changed."
        ),
    ] = None,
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
) -> None:
    """Train a model that places new concepts in this release."""
    from medgraft.base.model_folder import check_model_output
    from medgraft.placement.placer import KIND, Placer
    from medgraft.terminology import read_terminology
    from medgraft.training import one_run

    check_model_output(output, release, *(add or ()), kind=KIND)
    terminology = read_terminology(
        release, root=root, add=add, as_of=as_of, language=language, dialect=dialect
    )
    settings = given(recipe=recipe, encoder=encoder, seed=seed)
    settings |= given(strategy=strategy, pretrain_steps=pretrain_steps, epochs=epochs, batch_size=batch_size)
    settings |= given(learning_rate=learning_rate, max_tokens=max_tokens)
    with one_run():
        if earlier:
            placer = load_model(earlier, device, None, settings).update(terminology)
        else:
            placer = Placer.fit(terminology, device=device, **settings)
        placer.save(output)
    log.info("Trained on %s and wrote %s.", count(len(placer.terminology), "concept"), output)


@app.command()
def place(
    model: ModelOrRelease,
    requests: Annotated[
        Path | None,
        typer.Argument(help="A sheet with a name column; id, definition, synonyms and parent are optional."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write the results: .csv .tsv .xlsx .parquet .jsonl."),
    ] = None,
    name: Annotated[
        list[str] | None, typer.Option(help="A name to place, instead of a sheet. Can be repeated.")
    ] = None,
    definition: Annotated[str | None, typer.Option(help="The definition of the one --name.")] = None,
    synonym: Annotated[
        list[str] | None, typer.Option(help="A synonym of the one --name. Can be repeated.")
    ] = None,
    parent: Annotated[
        str | None, typer.Option(metavar="ID|NAME", help="Your own parent for it, to be scored.")
    ] = None,
    top: Annotated[
        int | None, typer.Option(metavar="K", help="Suggestions a request. Default: 10, or 5 on screen.")
    ] = None,
    name_column: Annotated[
        str | None, typer.Option(metavar="HEADING", help="The sheet's column of names.")
    ] = None,
    encoder: EncoderName = None,
    device: Device = None,
    root: Root = None,
    add: Add = None,
    as_of: AsOf = None,
    language: Language = None,
    dialect: Dialect = None,
) -> None:
    """Suggest parents for new concepts, and find those that may exist already."""
    from medgraft.base.table_writer import check_table_output
    from medgraft.placement.requests import Request, check_top
    from medgraft.placement.sheets import read_requests

    if bool(requests) == bool(name):
        raise MedgraftError("Give either a sheet of requests or --name.")
    if (definition or synonym or parent) and len(name or ()) != 1:
        raise MedgraftError(
            "--definition, --synonym and --parent describe one --name; for several, give a sheet."
        )
    top = check_top((10 if output else 5) if top is None else top)
    if output:
        check_table_output(output, model, requests, *(add or ()))
    if requests:
        batch = read_requests(requests, name_column=name_column)
    else:
        batch = [Request(each, None, definition, synonym or (), parent or ()) for each in name or ()]

    reading = given(add=add, as_of=as_of, language=language, dialect=dialect)
    placements = open_placer(model, encoder, device, root, reading).place_all(batch, top=top)
    if not output:
        for placement in placements:
            print_placement(placement)
        return
    placements.save(output)
    log.info("Wrote %s to %s.", count(len(placements), "request"), output)
    if troubled := [(row, each.problem) for row, each in enumerate(placements, 1) if each.problem]:
        log.warning(
            "See the problem column for %s, such as request %d: %s",
            count(len(troubled), "request"),
            *troubled[0],
        )


def print_placement(placement: "Placement") -> None:
    from medgraft.placement.results import POSSIBLE

    title = f"{placement.id}  {placement.name}" if placement.id else placement.name
    if placement.parents:
        rows = (
            (f"{each.probability:.2f}", each.id, each.name, "; ".join(each.similar_children))
            for each in placement.parents
        )
        print_table(["Probability", "Id", "Parent", "Its most similar children"], rows, title=title)
    proposal = placement.proposal
    linked = {
        "Proposed parent": proposal.parents,
        "Move under it": proposal.children,
        "Requested parent": placement.requested_parents,
    }
    notes = [
        (label, f"{'(in this batch)' if link.new else link.id} {link.name} ({link.probability:.2f})")
        for label, links in linked.items()
        for link in links
    ]
    notes += [
        ("May already be", f"{each.id} {each.name} ({each.probability:.2f}; {each.reason})")
        for each in placement.duplicates
        if each.probability >= POSSIBLE
    ]
    extras = {
        "Duplicate of": placement.duplicate_of,
        "Semantic tag": proposal.semantic_tag,
        "Proximal primitives": " ".join(proposal.primitive_ancestors),
        "Problem": placement.problem,
    }
    notes += [(label, text) for label, text in extras.items() if text]
    print_table(["", ""], notes, title=None if placement.parents else title or "(no name)")
