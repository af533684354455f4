"""`medgraft terms`."""

import typer

from medgraft.cli.terms import evaluate, export, inspect, place, verify

app = typer.Typer(no_args_is_help=True, help="Read a terminology and place new concepts in it.")
app.add_typer(inspect.app)
app.add_typer(place.app)
app.add_typer(verify.app)
app.add_typer(evaluate.app)
app.add_typer(export.app)
