"""The options that say how to read a release. Each defaults to None, and goes to `read_terminology` as is."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(flag: str, metavar: str, help: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=help, rich_help_panel="Reading the release")


Root = Annotated[str | None, _option("--root", "ID|NAME", "Keep only this concept and its descendants.")]
Add = Annotated[
    list[Path] | None, _option("--add", "PACKAGE", "RF2: an extension or delta to apply. Can be repeated.")
]
AsOf = Annotated[
    str | None,
    _option("--as-of", "YYYY-MM-DD", "RF2: the release as it stood on this date, from Full files."),
]
Language = Annotated[
    str | None, _option("--language", "CODE", "The language of the names, such as en or sv.")
]
Dialect = Annotated[
    str | None, _option("--dialect", "NAME|ID", "RF2: whose preferred terms: US, GB or a language refset id.")
]
