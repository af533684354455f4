"""`medgraft notes train`."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from medgraft.base.errors import MedgraftError, count
from medgraft.cli.display import print_json, print_table
from medgraft.cli.notes import options
from medgraft.cli.terms.model_options import Device, Seed, given
from medgraft.encoder import DEFAULT_ENCODER

app = typer.Typer()
log = logging.getLogger(__name__)


def _option(panel: str, name: str, metavar: str | None, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel=panel)


_LABELS, _RECIPE, _WEAK = "Labels", "Recipe", "Weak supervision"


@app.command()
def train(
    notes: options.NotesPath,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="MODEL", help="The folder to write.")],
    more: options.MoreTargets = None,
    target: Annotated[
        list[str] | None, _option(_LABELS, "--target", "COLUMN...", "The columns of labels. Default: edss.")
    ] = None,
    labels: Annotated[
        Path | None, _option(_LABELS, "--labels", "FILE", "A table of note ids and labels, which come first.")
    ] = None,
    order: Annotated[
        list[str] | None, _option(_LABELS, "--order", "TARGET=A,B,C", "Words that are steps, lowest first.")
    ] = None,
    categorical: Annotated[
        list[str] | None, _option(_LABELS, "--categorical", "TARGET", "A target whose numbers have no order.")
    ] = None,
    recipe: Annotated[str, _option(_RECIPE, "--recipe", "NAME", "Or ms-bert, or word2vec-cnn.")] = "default",
    encoder: Annotated[
        str | None,
        _option(
            _RECIPE,
            "--encoder",
            "NAME|FOLDER",
            f"The default recipe takes one only if named; ms-bert takes {DEFAULT_ENCODER}.",
        ),
    ] = None,
    over: Annotated[
        str | None,
        _option(_RECIPE, "--over", "tokens|chunks", "ms-bert: what the CNN reads. Default: tokens."),
    ] = None,
    fine_tune: Annotated[
        bool, _option(_RECIPE, "--fine-tune", None, "ms-bert: train the encoder too.")
    ] = False,
    epochs: Annotated[int | None, _option(_RECIPE, "--epochs", "N", "The most epochs for a network.")] = None,
    disk_budget: Annotated[
        float | None,
        _option(_RECIPE, "--disk-budget", "GB", "ms-bert: room for frozen vectors. Default: 20."),
    ] = None,
    deid: Annotated[bool, typer.Option(help="De-identify notes before the model reads them.")] = True,
    weak: Annotated[
        str | None, _option(_WEAK, "--weak", "label-model|majority", "Let voters label the unlabelled notes.")
    ] = None,
    rules: Annotated[Path | None, _option(_WEAK, "--rules", "FILE", "A table of your own patterns.")] = None,
    voter: Annotated[
        list[str] | None,
        _option(_WEAK, "--voter", "RECIPE|none", "A model that votes. Default: word2vec-cnn and ms-bert."),
    ] = None,
    train_on: Annotated[
        str | None, _option(_WEAK, "--train-on", "silver|silver+gold", "Default: silver+gold.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    seed: Seed = None,
    device: Device = None,
    workers: options.Workers = None,
    id_column: options.IdColumn = None,
    text_column: options.TextColumn = None,
    patient_column: options.PatientColumn = None,
    date_column: options.DateColumn = None,
    date_order: options.DateOrder = None,
    line_separator: options.LineSeparator = None,
) -> None:
    """Learn one or more columns of labels, ordinal or categorical, from the notes' text."""
    from medgraft.base.model_folder import check_model_output
    from medgraft.notes import read_notes
    from medgraft.severity import Scorer
    from medgraft.training import is_main_process

    if voter and not weak:
        raise MedgraftError("Voters go with weak supervision; add --weak.")
    check_model_output(output, notes, labels, rules, kind="severity")
    source = read_notes(
        notes,
        id_column=id_column,
        text_column=text_column,
        patient_column=patient_column,
        date_column=date_column,
        date_order=date_order,
        line_separator=line_separator,
    )
    settings = given(
        encoder=encoder, over=over, epochs=epochs, disk_budget=disk_budget, seed=seed, device=device
    )
    settings |= given(
        weak=weak, train_on=train_on, voters=voter and [name for name in voter if name != "none"]
    )
    scorer = Scorer.fit(
        source,
        options.targets(target, more) or ["edss"],
        recipe=recipe,
        labels=labels,
        rules=rules,
        order=dict(map(_order, order or ())),
        categorical=categorical or (),
        workers=workers,
        fine_tune=fine_tune,
        deidentify=deid,
        **settings,
    )
    if not is_main_process():
        return
    scorer.save(output)
    training = scorer.training
    if as_json:
        print_json(training)
    else:
        _print_training(training)
    learnt = f"{count(training['notes'], 'note')} of {count(training['patients'], 'patient')}"
    log.info("Learnt from %s in %.0f s, and wrote %s.", learnt, training["seconds"], output)


def _order(setting: str) -> tuple[str, list[str]]:
    target, equals, steps = setting.partition("=")
    if not equals:
        raise MedgraftError("--order takes a target and its steps, such as severity=mild,moderate,severe.")
    return target.strip(), steps.split(",")


def _print_training(training: Mapping[str, Any]) -> None:
    def cells(record: Mapping[str, Any]) -> list[Any]:
        return [f"{value:.3f}" if isinstance(value, float) else value for value in record.values()]

    if voters := training["voters"]:
        print_table(list(voters[0]), map(cells, voters), title="Voters")
    rows = ([target, *cells(figures)] for target, figures in training["validation"].items())
    print_table(["target", "notes", "accuracy", "macro F1"], rows, title="On held-out patients")
