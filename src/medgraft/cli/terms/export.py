"""`terms export`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from medgraft.base.errors import MedgraftError, count
from medgraft.cli.terms.options import Add, AsOf, Dialect, Language, Root

app = typer.Typer()
log = logging.getLogger(__name__)


@app.command()
def export(
    release: Annotated[
        Path, typer.Argument(metavar="RELEASE_OR_MODEL", help="What the requests were placed in.")
    ],
    placed: Annotated[Path, typer.Argument(help="The output of `terms place`, edited or not.")],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", help=".tsv for a ROBOT template, .obo, .kgcl, or .zip for an RF2 delta."
        ),
    ],
    format: Annotated[
        str | None, typer.Option(help="robot, obo, kgcl, kgcl-java or rf2, if the extension does not say.")
    ] = None,
    ids: Annotated[
        str | None,
        typer.Option(metavar="FIRST-LAST", help="Your range of ids, such as HP:9000001-HP:9000999."),
    ] = None,
    namespace: Annotated[str | None, typer.Option(help="SNOMED CT: your 7-digit namespace.")] = None,
    module: Annotated[str | None, typer.Option(metavar="SCTID", help="RF2: your module.")] = None,
    after: Annotated[
        list[Path] | None, typer.Option(metavar="EXPORT", help="An export from elsewhere whose ids to avoid.")
    ] = None,
    ledger: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Record issued ids here, not in your user data folder."),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="Write each request's new id, or why it has none.")
    ] = None,
    root: Root = None,
    add: Add = None,
    as_of: AsOf = None,
    language: Language = None,
    dialect: Dialect = None,
) -> None:
    """Write the proposed concepts as a file that imports into the terminology."""
    from medgraft.base.model_folder import is_model
    from medgraft.base.outputs import check_output
    from medgraft.base.table_writer import check_table_output, write_rows
    from medgraft.terminology import export_concepts, read_terminology

    inputs = [release, placed, *(add or ()), *(after or ())]
    check_output(output, *inputs)
    if report:
        check_table_output(report, output, *inputs)
    chosen = any([root, add, as_of, language, dialect])
    if chosen and is_model(release):
        raise MedgraftError(
            f"{release} is a model, whose release is already read; give the release to read it otherwise."
        )
    result = export_concepts(
        read_terminology(release, root=root, add=add, as_of=as_of, language=language, dialect=dialect)
        if chosen
        else release,
        placed,
        output,
        format=format,
        ids=ids,
        namespace=namespace,
        module=module,
        after=after or (),
        ledger=ledger,
    )
    if report:
        frame = result.to_frame()
        write_rows(report, frame.iter_rows(named=True), frame.columns)
    log.info(
        "Wrote %s and %s to %s.",
        count(result.exported, "new concept"),
        count(len(result.moves), "move"),
        output,
    )
