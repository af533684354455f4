"""`medgraft notes deid` and `notes deid-evaluate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from medgraft.base.errors import MedgraftError
from medgraft.cli.display import print_json, print_table
from medgraft.cli.notes import options
from medgraft.cli.report import Report, check_report
from medgraft.encoder import DEFAULT_ENCODER

app = typer.Typer()

Roster = Annotated[Path | None, typer.Option(help="A table of the patients' names and numbers.")]
Model = Annotated[
    str | None,
    typer.Option(help="A Hugging Face token classifier to add to the rules, such as dslim/bert-base-NER."),
]
Device = Annotated[
    str | None, typer.Option(help="Where the model runs: cpu, cuda or mps. Default: the best.")
]


@app.command()
def deid(
    notes: options.NotesPath,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The table to write.")] = None,
    roster: Roster = None,
    spans: Annotated[
        Path | None,
        typer.Option(
            help="An audit file of what was found where. It holds the input's ids: keep it private."
        ),
    ] = None,
    style: Annotated[
        Literal["surrogates", "tags", "placeholders"], typer.Option(help="What takes an identifier's place.")
    ] = "surrogates",
    dates: Annotated[
        Literal["year", "shift", "remove"] | None,
        typer.Option(help="What becomes of dates. Default: year, or remove with placeholders."),
    ] = None,
    keep: Annotated[
        list[str] | None,
        typer.Option(metavar="HEADING", help="A further column to copy unchanged. Repeat for more."),
    ] = None,
    key: Annotated[
        Path | None,
        typer.Option(help="The secret key's file, made on first use. Default: in your user data folder."),
    ] = None,
    model: Model = None,
    encoder: Annotated[
        str, typer.Option(help="The model whose vocabulary the placeholders must be in.")
    ] = DEFAULT_ENCODER,
    device: Device = None,
    workers: options.Workers = None,
    id_column: options.IdColumn = None,
    text_column: options.TextColumn = None,
    patient_column: options.PatientColumn = None,
    date_column: options.DateColumn = None,
    date_order: options.DateOrder = None,
    line_separator: options.LineSeparator = None,
) -> None:
    """Remove identifiers, signature blocks and footers from notes."""
    from medgraft.deid import Deidentifier
    from medgraft.notes import Tally, read_notes

    if spans and not output:
        raise MedgraftError("--spans goes with an output file; add -o.")
    source = read_notes(
        notes,
        fields=keep or (),
        id_column=id_column,
        text_column=text_column,
        patient_column=patient_column,
        date_column=date_column,
        date_order=date_order,
        line_separator=line_separator,
    )
    deidentifier = Deidentifier(
        roster,
        style=style,
        dates=dates,
        date_order=date_order,
        key=key,
        model=model,
        encoder=encoder,
        device=device,
        workers=workers,
    )
    if output:
        tally = deidentifier.write(source, output, spans=spans)
    else:
        result = deidentifier.deidentify(source)
        frame = result.to_frame()
        print_table(frame.columns, frame.iter_rows())
        tally = Tally(len(result), result.rejected)
    options.report(tally, output)


@app.command()
def deid_evaluate(
    marked: Annotated[
        Path, typer.Argument(help="Notes with a `spans` column: a list of start, end and label.")
    ],
    roster: Roster = None,
    model: Model = None,
    device: Device = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with the offsets of each mistake.")
    ] = False,
    report: Report = None,
    workers: options.Workers = None,
    id_column: options.IdColumn = None,
    text_column: options.TextColumn = None,
    patient_column: options.PatientColumn = None,
    date_column: options.DateColumn = None,
    date_order: options.DateOrder = None,
) -> None:
    """Measure de-identification on a sample in which your site has marked the identifiers."""
    from dataclasses import asdict

    from medgraft.deid import Deidentifier
    from medgraft.notes import Tally, read_notes

    check_report(report, marked, roster)
    source = read_notes(
        marked,
        fields=["spans"],
        id_column=id_column,
        text_column=text_column,
        patient_column=patient_column,
        date_column=date_column,
        date_order=date_order,
    )
    result = Deidentifier(roster, model=model, device=device, workers=workers).evaluate(source)
    if report:
        from medgraft.review.reports.deid import deid_report

        deid_report(result).save(report)
    shares = {"recall": result.recall, "precision": result.precision, "leak_free": result.leak_free}
    if as_json:
        print_json(shares | asdict(result) | {"by_kind": result.by_kind()})
    else:
        rows = (
            [row["kind"], row["marked"], row["found"], f"{row['recall']:.3f}"] for row in result.by_kind()
        )
        print_table(["Kind", "Marked", "Found", "Recall"], rows)
        figures = ("-" if share is None else f"{share:.3f}" for share in shares.values())
        print_table(["", ""], zip(["Recall", "Precision", "Notes with no leak"], figures, strict=True))
    options.report(Tally(result.notes, source.rejected), None)
