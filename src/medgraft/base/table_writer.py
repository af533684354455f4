"""Writing rows in the format that an output's extension names."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.outputs import atomic, check_output

Record = Mapping[str, Any]

_PARQUET_PART_ROWS = 2000
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_to_json = partial(json.dumps, ensure_ascii=False, default=str)


def shield(cell: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unshield(cell: str) -> str:
    """Undo `shield`, so that a table written here reads back unchanged."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def is_nested(path: PathLike) -> bool:
    """Whether the output's format has lists and objects, rather than flat cells."""
    return Path(path).suffix.lower() in (".jsonl", ".parquet")


def check_table_output(path: PathLike, *inputs: PathLike | None) -> None:
    """Refuse, before long work starts, a table that could not be written."""
    if Path(path).suffix.lower() not in _WRITERS:
        raise MedgraftError(f"{path} does not name a table format; end it in {', '.join(_WRITERS)}.")
    if Path(path).is_dir():
        raise MedgraftError(f"{path} is a folder; name a file.")
    check_output(path, *inputs)


def write_rows(path: PathLike, records: Iterable[Record], columns: Sequence[str]) -> None:
    """Write the given columns of each record, atomically. Flat formats hold a list or object as JSON."""
    check_table_output(path)
    rows = ([record.get(column) for column in columns] for record in records)
    if Path(path).suffix.lower() != ".jsonl":
        rows = (_encodable(row) for row in rows)
    with atomic(path) as draft:
        _WRITERS[Path(path).suffix.lower()](draft, rows, columns)


def _encodable(cell: Any) -> Any:
    """Only JSON can hold half an emoji, which an export that cuts its text short leaves behind."""
    if isinstance(cell, str):
        return cell if cell.isascii() else cell.encode(errors="replace").decode()
    if isinstance(cell, dict):
        return {key: _encodable(value) for key, value in cell.items()}
    return [_encodable(item) for item in cell] if isinstance(cell, list | tuple) else cell


def _flat(cell: Any) -> Any:
    if cell is None or isinstance(cell, str | int | float):
        return cell
    return _to_json(cell) if isinstance(cell, list | tuple | dict) else str(cell)


def _write_delimited(path: Path, rows: Iterable[list[Any]], columns: Sequence[str], separator: str) -> None:
    # Excel needs the byte-order mark to show accented letters in a CSV file.
    with path.open("w", encoding="utf-8-sig" if separator == "," else "utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(map(shield, columns))
        writer.writerows(
            [shield(cell) if isinstance(cell, str) else _flat(cell) for cell in row] for row in rows
        )


def _write_jsonl(path: Path, rows: Iterable[list[Any]], columns: Sequence[str]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(_to_json(dict(zip(columns, row, strict=True))) + "\n" for row in rows)


def _write_parquet(path: Path, rows: Iterable[list[Any]], columns: Sequence[str]) -> None:
    import polars as pl

    # Written in parts to keep memory flat, then joined, since a column's type may show only in a late row.
    parts: list[Path] = []
    remaining = iter(rows)
    while (batch := list(islice(remaining, _PARQUET_PART_ROWS))) or not parts:
        parts.append(path.with_suffix(f".{len(parts)}"))
        pl.DataFrame(batch, schema=list(columns), orient="row", infer_schema_length=None).write_parquet(
            parts[-1]
        )
    pl.concat([pl.scan_parquet(part, glob=False) for part in parts], how="vertical_relaxed").sink_parquet(
        path
    )


def _write_workbook(path: Path, rows: Iterable[list[Any]], columns: Sequence[str]) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "tmpdir": path.parent, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(path, options) as book:
        sheet = book.add_worksheet()
        # Left to itself, xlsxwriter turns some text into formulas and links.
        sheet.add_write_handler(str, lambda sheet, *arguments: sheet.write_string(*arguments))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(columns) - 1, 22)
        sheet.write_row(0, 0, columns, book.add_format({"bold": True}))
        for number, row in enumerate(rows, 1):
            if sheet.write_row(number, 0, [_flat(cell) for cell in row]):
                raise MedgraftError(
                    f"{path.name}, row {number}: a workbook holds 32,767 characters a cell and "
                    "1,048,576 rows; write .csv or .jsonl instead."
                )


_WRITERS: dict[str, Callable[[Path, Iterable[list[Any]], Sequence[str]], None]] = {
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
    ".jsonl": _write_jsonl,
}
