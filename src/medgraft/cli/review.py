"""`medgraft review`."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from medgraft.cli.notes import options
from medgraft.cli.terms.model_options import Device, given

app = typer.Typer()
log = logging.getLogger(__name__)


def _option(panel: str, metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel=panel, show_default=False)


@app.command()
def review(
    place: Annotated[
        Path | None,
        typer.Argument(
            metavar="[REVIEW]",
            help="The folder or .sqlite file of the decisions. Default: review.sqlite beside the results.",
        ),
    ] = None,
    model: Annotated[
        Path | None, _option("Concepts", "MODEL", "A placement model, or a release to train on once.")
    ] = None,
    requests: Annotated[
        Path | None, _option("Concepts", "SHEET", "What `terms place` wrote, or requests to place now.")
    ] = None,
    name_column: Annotated[str | None, _option("Concepts", "HEADING", "The sheet's column of names.")] = None,
    ledger: Annotated[
        Path | None, _option("Concepts", "FILE", "Record issued ids here, not in your user data folder.")
    ] = None,
    notes: Annotated[
        Path | None,
        _option("Notes", "NOTES", "The notes. With no results, they are scored and de-identified now."),
    ] = None,
    scores: Annotated[Path | None, _option("Notes", "TABLE", "What `notes score` wrote.")] = None,
    scorer: Annotated[
        Path | None, _option("Notes", "MODEL", "A model from `notes train`, in place of the rules.")
    ] = None,
    deidentified: Annotated[Path | None, _option("Notes", "TABLE", "What `notes deid` wrote.")] = None,
    spans: Annotated[Path | None, _option("Notes", "TABLE", "What `notes deid --spans` wrote.")] = None,
    roster: Annotated[Path | None, _option("Notes", "TABLE", "The roster, for de-identifying here.")] = None,
    key: Annotated[Path | None, _option("Notes", "FILE", "The secret key, for de-identifying here.")] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="Default: a free one.", show_default=False)] = 0,
    browser: Annotated[bool, typer.Option("--open/--no-open", help="Open the page in your browser.")] = True,
    device: Device = None,
    id_column: options.IdColumn = None,
    text_column: options.TextColumn = None,
    patient_column: options.PatientColumn = None,
    date_column: options.DateColumn = None,
    date_order: options.DateOrder = None,
    line_separator: options.LineSeparator = None,
) -> None:
    """Review placed concepts, scores and de-identification in a local page, which also serves a JSON API."""
    from medgraft.review.inputs import Inputs
    from medgraft.review.review import open_review
    from medgraft.review.web.server import Server, listen

    reading = given(
        id_column=id_column,
        text_column=text_column,
        patient_column=patient_column,
        date_column=date_column,
        date_order=date_order,
        line_separator=line_separator,
    )
    inputs = Inputs(
        model, requests, name_column, ledger, notes, scores, scorer, deidentified, spans, roster, key, reading
    )
    with listen(port) as listener, open_review(place, inputs, device=device) as opened:
        server = Server(opened, listener)
        if opened.store.path:
            log.info(
                "Decisions are saved in %s as you make them. Ctrl-C stops the server.", opened.store.path
            )
        else:
            log.info("There is nothing to review, so only the API is served. Ctrl-C stops the server.")
        print(server.address, flush=True)
        server.run(browser=browser)
