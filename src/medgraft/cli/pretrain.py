"""`medgraft pretrain`."""

import logging
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from medgraft.base.errors import MedgraftError, count
from medgraft.cli.display import print_json, print_table
from medgraft.cli.notes.options import (
    DateColumn,
    DateOrder,
    IdColumn,
    LineSeparator,
    PatientColumn,
    TextColumn,
)
from medgraft.cli.terms.inspect import AsJson
from medgraft.cli.terms.model_options import Device, EncoderName, Seed, given
from medgraft.cli.terms.options import Add, AsOf, Dialect, Language, Root

app = typer.Typer()
log = logging.getLogger(__name__)


def _training(help: str) -> Any:
    return typer.Option(metavar="N", help=help, rich_help_panel="Training")


@app.command()
def pretrain(
    source: Annotated[Path, typer.Argument(metavar="RELEASE_OR_NOTES", help="A terminology, or notes.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="The encoder to write.")],
    kind: Annotated[
        Literal["terms", "notes"] | None, typer.Option(help="What the source is. Default: what it reads as.")
    ] = None,
    encoder: EncoderName = None,
    new_words: Annotated[
        int | None, typer.Option(metavar="N", help="Add up to this many frequent words to the vocabulary.")
    ] = None,
    deid: Annotated[bool, typer.Option(help="De-identify notes first.")] = True,
    roster: Annotated[Path | None, typer.Option(help="A table of patients, for de-identification.")] = None,
    tokens: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Keep the tokenised text here, not in the cache.")
    ] = None,
    epochs: Annotated[
        int | None, _training("Passes over the text. Default: 3, unless --steps is given.")
    ] = None,
    steps: Annotated[int | None, _training("Stop after this many batches.")] = None,
    batch_size: Annotated[int | None, _training("Default: 64 for a terminology, 8 for notes.")] = None,
    max_tokens: Annotated[int | None, _training("Default: 128 for a terminology, 512 for notes.")] = None,
    learning_rate: Annotated[float | None, _training("Default: 5e-5.")] = None,
    patience: Annotated[int | None, _training("Stop after this many epochs with no held-out gain.")] = None,
    as_json: AsJson = False,
    seed: Seed = None,
    device: Device = None,
    root: Root = None,
    add: Add = None,
    as_of: AsOf = None,
    language: Language = None,
    dialect: Dialect = None,
    id_column: IdColumn = None,
    text_column: TextColumn = None,
    patient_column: PatientColumn = None,
    date_column: DateColumn = None,
    date_order: DateOrder = None,
    line_separator: LineSeparator = None,
) -> None:
    """Adapt an encoder to a terminology or to notes. Run it again to resume after an interruption."""
    from medgraft import adaptation
    from medgraft.adaptation.sources import open_source
    from medgraft.base.inputs import existing
    from medgraft.base.model_folder import check_model_output
    from medgraft.notes import Notes, read_notes
    from medgraft.terminology import read_terminology
    from medgraft.training import is_main_process

    check_model_output(output, source, *(add or ()))
    for_release = given(root=root, add=add or None, as_of=as_of, language=language, dialect=dialect)
    for_notes = given(id_column=id_column, text_column=text_column, patient_column=patient_column)
    for_notes |= given(date_column=date_column, date_order=date_order, line_separator=line_separator)
    is_release, is_notes = for_release or kind == "terms", for_notes or kind == "notes"
    if is_release and is_notes:
        raise MedgraftError("Some options are for a terminology and some for notes; give one kind.")
    opened: Any = (
        read_terminology(source, **for_release)
        if is_release
        else read_notes(source, **for_notes)
        if is_notes
        else open_source(existing(source))
    )
    options = given(encoder=encoder, epochs=epochs, steps=steps, batch_size=batch_size, max_tokens=max_tokens)
    options |= given(learning_rate=learning_rate, patience=patience, new_words=new_words, seed=seed)
    result = adaptation.pretrain(
        opened, output, deidentify=deid, roster=roster, tokens=tokens, device=device, **options
    )
    if not is_main_process():
        return
    if as_json:
        print_json(result.to_dict())
    else:
        names = {"masked_loss": "Masked words", "next_sentence_loss": "Next sentence"}
        rows = (
            (names[name], f"{loss:.3f}", f"{result.after[name]:.3f}") for name, loss in result.before.items()
        )
        print_table(["Held-out loss", "Before", "After"], rows)
    trained = f"{count(int(result.history[-1]['step']), 'step')} on {count(result.tokens, 'token')}"
    trained += " of notes" if isinstance(opened, Notes) else " of a terminology"
    log.info("Took %s, added %s and wrote %s.", trained, count(len(result.new_words), "word"), output)
