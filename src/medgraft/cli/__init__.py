"""The command line: parse, call, print. Commands import their work as they run, so `--help` is quick."""

import io
import logging
import sys
from typing import Annotated

import typer

from medgraft.base.errors import MedgraftError
from medgraft.cli import demo, edss, notes, pretrain, review, terms

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(terms.app, name="terms")
app.add_typer(notes.app, name="notes")
app.add_typer(pretrain.app)
app.add_typer(edss.app)
app.add_typer(review.app)
app.add_typer(demo.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"medgraft {version('medgraft')}")
        raise typer.Exit


@app.callback()
def _medgraft(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Place new concepts in a terminology; de-identify and score clinical notes."""


def main() -> None:
    """Run a command. A user's mistake is one sentence on standard error, with exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack a name's letters
    log = logging.getLogger("medgraft")
    log.addHandler(handler := logging.StreamHandler(sys.stderr))
    log.setLevel(logging.INFO)
    try:
        app(prog_name="medgraft")
    except MedgraftError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        log.removeHandler(handler)
