"""The account that ends every run over notes."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from medgraft.base.errors import count
from medgraft.base.inputs import PathLike
from medgraft.base.table_writer import write_rows
from medgraft.notes.note import Rejection


@dataclass(frozen=True)
class Tally:
    """How many notes came out, and which were rejected."""

    written: int
    rejected: Sequence[Rejection] = ()

    def __str__(self) -> str:
        total = self.written + len(self.rejected)
        return f"{count(total, 'note')} in, {self.written:,} out, {len(self.rejected):,} rejected."

    def write_reasons(self, output: PathLike) -> Path:
        """Write the reasons beside `output`, as `NAME.rejected.csv`, replacing those of an earlier run."""
        path = Path(output).expanduser().with_suffix(".rejected.csv")
        write_rows(path, map(asdict, self.rejected), ["id", "place", "reason"])
        return path
