"""Results on standard output: readable tables, or JSON."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=str))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]], *, title: str | None = None) -> None:
    """Print cells as plain text: neither markup nor terminal codes in them take effect."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    def plain(cell: Any) -> str:
        return "" if cell is None else _CONTROL.sub(" ", str(cell))

    columns = (Column(plain(heading), overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_header=any(headings), show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(plain, row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 200  # in a file or pipe, whole lines are easier to search
    if title:
        console.print(plain(title), style="bold")
    console.print(table)
    console.print()
