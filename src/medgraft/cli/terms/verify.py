"""`terms verify`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from medgraft.base.errors import MedgraftError, count
from medgraft.cli.display import print_table
from medgraft.cli.terms.model_options import Device, EncoderName, ModelOrRelease, given, open_placer
from medgraft.cli.terms.options import Add, AsOf, Dialect, Language, Root

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def verify(
    model: ModelOrRelease,
    pairs: Annotated[
        Path | None, typer.Argument(help="A sheet with the columns parent (an id or a name) and child.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write the results: .csv .tsv .xlsx .parquet .jsonl."),
    ] = None,
    parent: Annotated[
        str | None, typer.Option(metavar="ID|NAME", help="One pair's parent, instead of a sheet.")
    ] = None,
    child: Annotated[str | None, typer.Option(metavar="NAME", help="That pair's child.")] = None,
    audit: Annotated[
        bool,
        typer.Option("--audit", help="Judge the release's own links, and list the least plausible first."),
    ] = False,
    top: Annotated[
        int | None,
        typer.Option(metavar="K", min=1, help="Links to list in an audit. Default: all, or 20 on screen."),
    ] = None,
    encoder: EncoderName = None,
    device: Device = None,
    root: Root = None,
    add: Add = None,
    as_of: AsOf = None,
    language: Language = None,
    dialect: Dialect = None,
) -> None:
    """Say whether each child is a kind of its parent, and whether it is a direct child."""
    from medgraft.base.table_writer import check_table_output
    from medgraft.placement.verdicts import as_pairs

    if sum(map(bool, (pairs, parent or child, audit))) != 1 or bool(parent) != bool(child):
        raise MedgraftError("Give either a sheet of pairs, or --parent and --child, or --audit.")
    if top and not audit:
        raise MedgraftError("--top shortens an audit; leave it out, or add --audit.")
    if output:
        check_table_output(output, model, pairs, *(add or ()))
    batch = [] if audit else as_pairs(pairs or [(parent, child)])
    reading = given(add=add, as_of=as_of, language=language, dialect=dialect)
    placer = open_placer(model, encoder, device, root, reading)
    verdicts = placer.audit()[: top or (None if output else 20)] if audit else placer.verify(batch)

    if not pairs and not audit and verdicts[0].problem:
        raise MedgraftError(verdicts[0].problem)
    if output:
        verdicts.save(output)
        log.info("Wrote %s to %s.", count(len(verdicts), "pair"), output)
    else:
        answers = {True: "yes", False: "no", None: ""}
        rows = (
            (
                "" if each.probability is None else f"{each.probability:.2f}",
                *(answers[each.is_a], answers[each.direct]),
                f"{each.child_id or ''} {each.child}".strip(),
                each.problem or f"{each.parent_id or '(new)'} {each.parent_name or each.parent}",
            )
            for each in verdicts
        )
        print_table(["Probability", "IS-A", "Direct", "Child", "Parent"], rows)
    if unknown := [each.parent for each in verdicts if not (each.parent_id or each.problem)]:
        log.warning(
            "The parent of %s, such as '%s', is not in the terminology and was taken for a new concept.",
            *(count(len(unknown), "pair"), unknown[0]),
        )
    if troubled := [(row, each.problem) for row, each in enumerate(verdicts, 1) if each.problem]:
        log.warning("No answer for %s, such as pair %d: %s", count(len(troubled), "pair"), *troubled[0])
