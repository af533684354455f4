"""Date cells. Day and month are told apart by the whole column or by the user, never by a guess."""

import datetime
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Literal

from medgraft.base.errors import MedgraftError

DateOrder = Literal["dmy", "mdy"]

MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
_NO_DAY = re.compile(r"|null|none|nan|nat|n/?a|#n/a|unknown|\\n|[-.?]+|\d{4}(\.0|-\d\d)?|\[date\]|2010s")
_TIME = re.compile(r"(?:(?<=\d)t|[\s,:]+(?:at )?)\d{1,2}:\d\d.*")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_PART = re.compile(r"(\d+)(?:st|nd|rd|th)?|(?!of\b)\b([a-z]+)|(?<=\d)([a-z]+)")
_SPREADSHEET_EPOCH = datetime.date(1899, 12, 30)


def month_number(word: str) -> int | None:
    """1 to 12 for an English month's name, or three or more of its first letters."""
    starts = (n for n, month in enumerate(MONTHS, 1) if month.lower().startswith(word.lower()))
    return next(starts, None) if len(word) >= 3 else None


def full_year(digits: str, latest: int | None = None) -> int:
    """A two-digit year is taken as the last such year up to `latest`, by default next year."""
    latest = latest or datetime.date.today().year + 1
    return int(digits) if len(digits) > 2 else latest - (latest - int(digits)) % 100


def readings(cell: str) -> dict[DateOrder, datetime.date]:
    """The date under each order in which the cell is one. Both agree where the order does not matter."""
    text = _WEEKDAY.sub("", _TIME.sub("", cell[:80].strip().lower()))
    if re.fullmatch(r"\d{5}(\.\d+)?", text):
        day = _SPREADSHEET_EPOCH + datetime.timedelta(int(text[:5]))
        return {"dmy": day, "mdy": day}
    if compact := re.fullmatch(r"((?:19|20)\d\d)([01]\d)(\d\d)(?:\d{4}|\d{6}|\.0)?", text):
        text = "-".join(compact.groups())
    found = _PART.findall(text)
    numbers = [number for number, *_ in found if number]
    months = [month_number(word or joined) for number, word, joined in found if not number]
    orders: dict[DateOrder, tuple[str, str, str]] = {}
    match numbers, months:
        case [year, month, day_digits], [] if len(year) == 4:
            orders["dmy"] = orders["mdy"] = (year, month, day_digits)
        case [first, second, year], []:
            orders = {"dmy": (year, second, first), "mdy": (year, first, second)}
        case [first, second], [int(named)]:
            year, day_digits = (first, second) if len(first) == 4 else (second, first)
            orders["dmy"] = orders["mdy"] = (year, str(named), day_digits)
    dates = {}
    for order, (year, month, day_digits) in orders.items():
        with suppress(ValueError, OverflowError):
            if len(year) in (2, 4):
                dates[order] = datetime.date(full_year(year), int(month), int(day_digits))
    return dates


class DateColumn:
    """Parses the cells of one column. `cells` gives them all again, should one be ambiguous."""

    def __init__(self, source: str, cells: Callable[[], Iterable[str]], order: DateOrder | None = None):
        if order not in (None, "dmy", "mdy"):
            raise MedgraftError(f"'{order}' is not a date order; give dmy or mdy.")
        self._source, self._cells, self._order = source, cells, order

    def parse(self, cell: str, place: str) -> datetime.date | None:
        """The date; None if the cell is blank or names no day; a ValueError if it is no date."""
        if _NO_DAY.fullmatch(cell.strip().lower()):
            return None
        dates = readings(cell)
        if not dates:
            raise ValueError("the date cannot be read; write it as YYYY-MM-DD")
        if self._order is None and len(set(dates.values())) == 1:
            return next(iter(dates.values()))
        self._order = self._order or self._order_of_column(place)
        if self._order not in dates:
            raise ValueError(f"the date is not in the order {self._order}; write it as YYYY-MM-DD")
        return dates[self._order]

    def _order_of_column(self, place: str) -> DateOrder:
        shown = {next(iter(dates)) for dates in map(readings, self._cells()) if len(dates) == 1}
        if len(shown) == 1:
            return shown.pop()
        cause = "the column mixes both orders" if shown else "no other date settles it"
        raise MedgraftError(
            f"{self._source}, {place}: the date could be day-first or month-first, and {cause}; "
            "give --date-order dmy or mdy, or write dates as YYYY-MM-DD."
        )
