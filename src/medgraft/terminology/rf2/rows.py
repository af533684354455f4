"""Parsing RF2 files, and finding the current row of each id."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NoReturn

import numpy as np
import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.terminology.rf2.packages import File
from medgraft.terminology.rf2.sctid import is_sctid
from medgraft.terminology.rf2.spec import Kind

# Files are parsed a block at a time, so memory holds only the columns that are kept.
BLOCK_BYTES = 8 << 20
UNRELEASED = 99999999
"""The `time` of a row with a blank effectiveTime, which is newer than all others."""

_TEXT = ("languageCode", "term", "owlExpression")
_DATES = ("effectiveTime", "sourceEffectiveTime", "targetEffectiveTime")


def read_versions(
    kind: Kind, file: File | None, columns: Sequence[pl.Expr], advance: Callable[[int], object]
) -> pl.DataFrame:
    """Every row of the file, if there is one, as `id`, `time`, `active` and the given columns."""
    schema = _schema(kind)
    wanted = [
        # A UUID is only ever compared with others, and its hash does that in a fraction of the space.
        pl.col("id").hash() if kind.is_refset else pl.col("id"),
        pl.col("effectiveTime").fill_null(UNRELEASED).alias("time"),
        pl.col("active") == 1,
        *columns,
    ]
    # A row with too few or too many cells shows in the last column, so that is parsed even if unused.
    used = {kind.columns[-1], *(name for column in wanted for name in column.meta.root_names())}
    gaps = [pl.col(name).is_null() for name in used - {"term", *_DATES}]
    broken = pl.any_horizontal(gaps) & ~pl.all_horizontal(gaps)
    frames = [pl.DataFrame(schema=schema).select(wanted)]
    if file:
        for block in _blocks(file):
            cells = pl.scan_csv(block, has_header=False, separator="\t", quote_char=None, schema=schema)
            try:
                frame = cells.select(*wanted, broken=broken).collect(engine="in-memory")
            except pl.exceptions.PolarsError:
                _refuse(file)
            if frame.drop_in_place("broken").any():
                _refuse(file)
            frames.append(frame.drop_nulls("active") if frame["active"].has_nulls() else frame)  # blank lines
            advance(len(block))
    return pl.concat(frames)


def current(versions: pl.DataFrame, as_of: int | None) -> pl.DataFrame:
    """The latest row of each id, active or not. Of two with the same date, the later package's wins."""
    if as_of is not None:
        versions = versions.filter(pl.col("time") <= as_of)
    # In a snapshot few ids repeat, or none, and sorting bare numbers finds them faster than grouping does.
    ids = versions["id"].to_numpy(writable=True)  # a copy, so it can be sorted in place
    ids.sort()
    repeated = ids[1:][ids[1:] == ids[:-1]]
    if not len(repeated):
        return versions
    rivals = (
        versions.select("id", "time")
        .with_row_index()
        .filter(pl.col("id").is_in(pl.Series(repeated).implode()))
    )
    # The row's number goes in the low bits, so that the greatest value is the latest row.
    stamp = pl.col("time").cast(pl.Int64) * (1 << 32) + pl.col("index")
    keep = np.ones(len(versions), dtype=bool)
    keep[rivals["index"]] = False
    keep[rivals.select("id", stamp).group_by("id").max()["time"] % (1 << 32)] = True
    return versions.filter(keep)


def _schema(kind: Kind) -> pl.Schema:
    text = (*_TEXT, "id") if kind.is_refset else _TEXT
    types = {"active": pl.Int8, **dict.fromkeys(_DATES, pl.Int32), **dict.fromkeys(text, pl.String)}
    return pl.Schema((name, types.get(name, pl.Int64)) for name in kind.columns)


def _blocks(file: File) -> Iterator[bytes]:
    """The lines under the header, in blocks."""
    with file.open() as stream:
        header = stream.readline(BLOCK_BYTES)
        if b"\0" in header or b"\r" in header.rstrip():
            raise MedgraftError(f"{file} is not saved as UTF-8 with CRLF line ends; use the original file.")
        # Small reads stay in the processor's cache while they are unzipped.
        pieces = iter(partial(stream.read, BLOCK_BYTES // 32), b"")
        while block := b"".join([*islice(pieces, 32), stream.readline(BLOCK_BYTES)]):
            if not block.endswith(b"\n") and not _is_finished(block.rpartition(b"\n")[2], file.kind):
                raise MedgraftError(f"{file} is cut short; download or unzip it again.")
            if block := block.lstrip(b"\r\n"):
                yield block


def _is_finished(line: bytes, kind: Kind) -> bool:
    """Whether a last line with no line end is a whole row."""
    cells = line.decode(errors="replace").strip("\r").split("\t")
    if len(cells) < len(kind.columns):
        return cells == [""]
    if kind is Kind.AXIOM:
        return cells[-1].count("(") == cells[-1].count(")") > 0
    return kind in (Kind.ASSOCIATION, Kind.DEPENDENCY) or is_sctid(cells[-1])


def _refuse(file: File) -> NoReturn:
    """Go through a file that did not parse again, slowly, to say where and why."""
    with file.open() as stream:
        stream.readline()
        for number, line in enumerate(stream, 2):
            if line.strip() and (fault := _fault(line, file.kind)):
                raise MedgraftError(f"{file}, line {number}: {fault}; correct it, or use the original file.")
    raise MedgraftError(f"{file} is not valid RF2; download or unzip it again.")


def _fault(line: bytes, kind: Kind) -> str | None:
    try:
        cells = line.decode().rstrip("\r\n").split("\t")
    except UnicodeError:
        return "the text is not UTF-8"
    if len(cells) != len(kind.columns):
        return f"there are {len(cells)} cells under {len(kind.columns)} headings"
    for name, cell in zip(kind.columns, cells, strict=True):
        if name in _DATES:
            if not re.fullmatch(r"([0-9]{8})?", cell):
                return f"{name} is {cell[:30]!r}, not a date as YYYYMMDD"
        elif name in _TEXT or (name == "id" and kind.is_refset):
            if not cell and name != "term":
                return f"{name} is blank"
        elif not re.fullmatch(r"[0-9]{1,18}", cell):
            return f"{name} is {cell[:30]!r}, not a whole number"
    return None
