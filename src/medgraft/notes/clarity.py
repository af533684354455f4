"""Epic Clarity's note text: several versions of a note, each cut over several rows."""

import datetime
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from medgraft.base.table_header import Column
from medgraft.base.table_reader import Row
from medgraft.notes.note import Rejection

COLUMNS = (
    Column("line", ("line_number", "line_num", "note_line")),
    Column("note_csn_id"),
    Column("contact_date_real"),
)
_EPOCH = datetime.date(1840, 12, 31)

_Version = tuple[float, float]


@dataclass(slots=True)
class _Note:
    version: _Version = (-1, -1)
    expected: int = 0
    """How many rows the latest version has."""
    first_contact: float = float("inf")
    rows: list[Row] = field(default_factory=list)


def is_clarity(row: Row) -> bool:
    return "id" in row.cells and "line" in row.cells


def joined_rows(read: Callable[[], Iterable[Row]], separator: str | None) -> Iterator[Row | Rejection]:
    """One row per note, in order of first appearance. Two passes, so only unfinished notes are held."""
    notes, shown_separator = _survey(read())
    waiting = deque(notes.values())
    for row in read():
        note = notes[row.text("id")]
        if _version(row) == note.version:
            note.rows.append(row)
        while waiting and len(waiting[0].rows) == waiting[0].expected:
            yield _join(waiting[0], shown_separator if separator is None else separator)
            waiting.popleft().rows.clear()


def _number(row: Row, column: str) -> float:
    try:
        return float(row.text(column).replace(",", "."))
    except ValueError:
        return 0


def _version(row: Row) -> _Version:
    return _number(row, "contact_date_real"), _number(row, "note_csn_id")


def _text(row: Row) -> str:
    return str(row.cells["text"] or "")


def _survey(rows: Iterable[Row]) -> tuple[dict[str, _Note], str]:
    """Each note's latest version, and what the site took out where it cut the text."""
    notes: dict[str, _Note] = {}
    widths: Counter[int] = Counter()
    cuts = spaced = 0
    for row in rows:
        note, version, text = notes.setdefault(row.text("id"), _Note()), _version(row), _text(row)
        if version > note.version:
            note.version, note.expected = version, 0
        note.expected += version == note.version
        note.first_contact = min(note.first_contact, version[0])
        widths[len(text)] += 1
        cuts += _number(row, "line") > 1
        spaced += text[-1:].isspace() or (_number(row, "line") > 1 and text[:1].isspace())
    width = max(widths)
    # Text cut at a fixed width, even inside words, or with its spaces left in, lost nothing.
    fixed = widths[width] >= max(cuts, 1 if width % 50 == 0 else 2)
    return notes, "" if fixed or spaced * 2 >= cuts else " "


def _join(note: _Note, separator: str) -> Row | Rejection:
    first = note.rows[0]
    lines = {(_number(row, "line"), _text(row)) for row in note.rows}  # a joined query repeats rows
    numbers = sorted(number for number, _ in lines)
    start = 0 if numbers[0] == 0 else 1
    if not first.text("id") or numbers != list(range(start, start + len(numbers))):
        reason = "the note's id is blank, or its lines are missing or clash; export all of its rows"
        return Rejection(first.text("id"), f"row {first.number}", reason)
    cells = {**first.cells, "text": separator.join(text for _, text in sorted(lines))}
    if "date" not in cells and 0 < note.first_contact < 1e6:
        cells["date"] = _EPOCH + datetime.timedelta(int(note.first_contact))
    return Row(first.number, cells)
