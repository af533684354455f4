"""The `--report` option of the commands that evaluate."""

from pathlib import Path
from typing import Annotated

import typer

from medgraft.base.errors import MedgraftError

Report = Annotated[
    Path | None,
    typer.Option("--report", metavar="FILE.html", help="Also write the tables and plots as one web page."),
]


def check_report(path: Path | None, *inputs: Path | None) -> None:
    """Refuse, before long work starts, a report that could not be written."""
    from medgraft.base.outputs import check_output

    if path is None:
        return
    if path.suffix.lower() not in (".html", ".htm") or path.is_dir():
        raise MedgraftError(f"{path} does not name a web page; end the report's name in .html.")
    check_output(path, *inputs)
