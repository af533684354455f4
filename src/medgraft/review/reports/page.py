"""A report: figures, tables and plots in one HTML file that loads nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from importlib.metadata import version
from typing import Any

import jinja2

from medgraft.base.inputs import PathLike
from medgraft.base.outputs import atomic


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    rows: Iterable[Sequence[Any]]
    """A cell is text, a count, a figure, an `Estimate` or None."""


@dataclass(frozen=True)
class Plot:
    title: str
    svg: str
    caption: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    about: str = ""
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()


@dataclass(frozen=True)
class Report:
    title: str
    about: str
    headline: Mapping[str, Any] = field(default_factory=dict)
    sections: Sequence[Section] = ()

    def save(self, path: PathLike) -> None:
        templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
        page = templates.get_template("report.html").render(
            report=self, version=version("medgraft"), day=date.today()
        )
        with atomic(path) as draft:
            draft.write_text(page, encoding="utf-8", errors="replace")
