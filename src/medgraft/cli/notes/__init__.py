"""`medgraft notes`."""

import typer

from medgraft.cli.notes import deid, evaluate, score, train

app = typer.Typer(no_args_is_help=True, help="De-identify clinical notes and score their severity.")
app.add_typer(deid.app)
app.add_typer(train.app)
app.add_typer(score.app)
app.add_typer(evaluate.app)
