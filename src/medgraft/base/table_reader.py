"""The one reader for every table that users bring: CSV, TSV, workbooks, Parquet and JSON."""

import csv
import json
import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike, existing, extension, open_text, read_bytes
from medgraft.base.table_header import Column, fit, resolve
from medgraft.base.table_writer import unshield

log = logging.getLogger(__name__)

HEADER_SEARCH_ROWS = 50
MAX_CELL_CHARACTERS = 64 << 20
MAX_WORKBOOK_BYTES = 2 << 30

# A row of cells with its line or row number in the file.
_Line = tuple[int, Sequence[Any]]


@dataclass(frozen=True, slots=True)
class Row:
    """One row's wanted cells as the file holds them, under the reader's own column names."""

    number: int
    cells: Mapping[str, Any]

    def text(self, column: str) -> str:
        """The cell without surrounding space; empty if it is blank or the table lacks the column."""
        cell = self.cells.get(column)
        return "" if cell is None else str(cell).strip()

    def every(self, column: str) -> list[Any]:
        """The cells of a column that may come many times."""
        return [cell for name, cell in self.cells.items() if name.partition("#")[0] == column]


def read_rows(path: PathLike, columns: Sequence[Column]) -> Iterator[Row]:
    """Stream the rows under a table's header, leaving out titles above it and blank rows."""
    file = existing(path)
    match extension(file):
        case ".jsonl" | ".ndjson" | ".json":
            return rows_from_records(_json_records(file), columns, str(file))
        case ".xlsx" | ".xlsm" | ".xls" | ".ods":
            return _under_header(_workbook_lines(file, columns), columns, file)
        case ".parquet":
            return rows_from_records(enumerate(_parquet_records(file), 1), columns, str(file))
        case _:
            return _under_header(_delimited_lines(file, columns), columns, file)


def read_headings(path: PathLike, columns: Sequence[Column]) -> list[str]:
    """All the headings of the table that has these columns, for a reader that cannot know its own."""
    file = existing(path)
    match extension(file):
        case ".jsonl" | ".ndjson" | ".json":
            return next((list(record) for _, record in _json_records(file)), [])
        case ".parquet":
            return list(next(_parquet_records(file), ()))
        case ".xlsx" | ".xlsm" | ".xls" | ".ods":
            lines = _workbook_lines(file, columns)
        case _:
            lines = _delimited_lines(file, columns)
    return [heading.strip() for heading in _header_of(lines, columns)[1][1]]


def rows_from_records(
    records: Iterable[tuple[int, Mapping[str, Any]]], columns: Sequence[Column], source: str
) -> Iterator[Row]:
    """Rows from numbered mappings. The first must have the needed keys; later ones may leave them out."""
    optional = [Column(column.name, column.headings, many=column.many) for column in columns]

    @lru_cache(maxsize=256)
    def layout(keys: tuple[str, ...], first: bool) -> dict[str, str]:
        positions = resolve(keys, columns if first else optional, source)
        return {name: keys[position] for name, position in positions.items()}

    for index, (number, record) in enumerate(pair for pair in records if not _blank(pair[1].values())):
        yield Row(number, {name: record[key] for name, key in layout(tuple(record), index == 0).items()})


def _blank(cells: Iterable[Any]) -> bool:
    return all(cell is None or (isinstance(cell, str) and not cell.strip()) for cell in cells)


def _header_of(lines: Iterable[_Line], columns: Sequence[Column]) -> tuple[tuple[int, int], _Line]:
    """The first of the top rows that looks most like the header, and how well it fits."""
    fits = ((fit(line[1], columns), line) for line in islice(lines, HEADER_SEARCH_ROWS))
    return max(fits, key=lambda pair: pair[0], default=((0, 0), (0, ())))


def _under_header(lines: Iterator[_Line], columns: Sequence[Column], path: Path) -> Iterator[Row]:
    top = list(islice(lines, HEADER_SEARCH_ROWS))
    _, (start, header) = _header_of(top, columns)
    positions = resolve(header, columns, str(path))
    for number, cells in chain(top, lines):
        if number <= start or _blank(cells) or (len(header) > 1 and cells == header):
            continue
        if not _blank(cells[len(header) :]):
            raise MedgraftError(
                f"{path}, line {number}: there are more cells than headings; "
                "put quotes around text that holds the separator."
            )
        yield Row(number, {name: cells[i] if i < len(cells) else "" for name, i in positions.items()})


def _split(lines: Iterable[str], separator: str, *, strict: bool) -> Any:
    # A separator given with a space after it stands for a file typed as `a, b, c`.
    return csv.reader(lines, delimiter=separator[0], skipinitialspace=len(separator) > 1, strict=strict)


def _separator(top: list[str], columns: Sequence[Column]) -> str:
    """The separator under which the header reads best."""
    best: tuple[tuple[int, int], int] = ((0, 0), 1)
    # With a single heading nothing separates cells, and a comma is part of the text.
    chosen = "\x1f"
    for separator in ("\x1f", ",", "\t", ";", "|"):
        with suppress(csv.Error):
            quality, (_, header) = _header_of(enumerate(_split(top, separator, strict=False)), columns)
            if (quality, len(header)) > best:
                best = (quality, len(header))
                spaced = len(header) > 1 and header[1].startswith(" ")
                chosen = separator + " " * spaced
    return chosen


def _delimited_lines(path: Path, columns: Sequence[Column]) -> Iterator[_Line]:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    with open_text(path) as file:
        top = list(islice(file, HEADER_SEARCH_ROWS))
        reader = _split(chain(top, file), _separator(top, columns), strict=True)
        number = 1
        try:
            for cells in reader:
                yield number, [unshield(cell) for cell in cells]
                number = reader.line_num + 1
        except csv.Error:
            raise MedgraftError(
                f"{path}, line {number}: a quoted cell does not end where it should; "
                'close it, and write a quote inside it as "".'
            ) from None


def _workbook_lines(path: Path, columns: Sequence[Column]) -> Iterator[_Line]:
    """The rows of the one visible sheet that has the wanted columns."""
    import fastexcel

    def lines(sheet: Any) -> Iterator[_Line]:
        return enumerate(sheet.to_polars().fill_null("").iter_rows(), 1)

    try:
        book = fastexcel.read_excel(read_bytes(path, MAX_WORKBOOK_BYTES))
        sheets = [
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names
        ]
        fits = [
            (_header_of(lines(sheet), columns)[0], sheet) for sheet in sheets if sheet.visible == "visible"
        ]
    except fastexcel.FastExcelError:
        raise MedgraftError(f"{path} is damaged, locked or not a workbook; save it again.") from None
    best = max((quality for quality, _ in fits), default=(0, 0))
    # One wanted heading alone, beside a sheet with more, is likelier a page of instructions than a table.
    rivals = [sheet for quality, sheet in fits if quality[0] == best[0] and quality[1] >= min(2, best[1])]
    if best[0] and len(rivals) == 1:
        for quality, sheet in fits:
            if quality[0] == best[0] and sheet is not rivals[0]:
                log.warning("%s: read sheet '%s', and not sheet '%s'.", path, rivals[0].name, sheet.name)
    if len(rivals) > 1 and best > (0, 0):
        raise MedgraftError(
            f"{path} has such a table on both sheets '{rivals[0].name}' and '{rivals[1].name}'; "
            "put the rows on one sheet, or hide the other."
        )
    for sheet in rivals[:1]:
        yield from lines(sheet)


def _parquet_records(path: Path) -> Iterator[Mapping[str, Any]]:
    import polars as pl

    try:
        source = read_bytes(path, MAX_WORKBOOK_BYTES) if path.suffix.lower() == ".gz" else path
        for batch in pl.scan_parquet(source, glob=False).collect_batches(chunk_size=1024):
            yield from batch.iter_rows(named=True)
    except (pl.exceptions.PolarsError, OSError):
        raise MedgraftError(f"{path} is cut short or is not a Parquet file; export it again.") from None


def _json_records(path: Path) -> Iterator[tuple[int, Mapping[str, Any]]]:
    """The objects of a JSON Lines file, or of one JSON array."""

    def parse(text: str, number: int) -> Any:
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            line = number + getattr(error, "lineno", 1) - 1
            raise MedgraftError(f"{path}, line {line}: this is not complete JSON; export it again.") from None

    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            whole = line.lstrip().startswith("[")
            records = (
                enumerate(parse(line + file.read(), number), 1)
                if whole
                else [(number, parse(line.rstrip(), number))]
            )
            for place, record in records:
                if not isinstance(record, dict):
                    raise MedgraftError(
                        f"{path}, record {place}: this is not a JSON object; write one per row."
                    )
                yield place, record
