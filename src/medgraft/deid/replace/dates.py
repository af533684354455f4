"""Cutting a written date down to its year, or moving it and writing it as it was written."""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass

from medgraft.deid.detect.ages import is_long_ago
from medgraft.deid.detect.dates import MONTH_NUMBERS
from medgraft.deid.folding import fold
from medgraft.notes.dates import MONTHS, DateOrder, full_year, readings

_PART = re.compile(r"(?P<digits>\d{1,4})(?P<suffix>st|nd|rd|th|er)?|[^\W\d_]+", re.I)
_OLDEST_LIFE = 110


@dataclass(frozen=True)
class WrittenDate:
    text: str
    year: re.Match[str] | None
    month: re.Match[str] | None
    day: re.Match[str] | None
    regular: bool
    """Whether every part has a role, and day and month are told apart."""

    @classmethod
    def parse(cls, text: str, order: DateOrder | None) -> "WrittenDate":
        text = re.sub(r"(?<=\d)T\d\d:.*", "", text)
        parts = [part for part in _PART.finditer(text) if part[0].lower() not in ("of", "the")]
        month = next((part for part in parts if fold(part[0]) in MONTH_NUMBERS), None)
        numbers = [part for part in parts if part["digits"]]
        year = next((part for part in numbers if re.fullmatch(r"(18|19|20)\d\d", part[0])), None)
        if not year and numbers and _ends_in_short_year(text, numbers, month):
            year = numbers[-1]
        rest = [part for part in numbers if part is not year]
        sure = True
        if not month and len(rest) == 2:
            year_first = year is numbers[0]
            first, second = (int(part["digits"]) for part in rest)
            sure = year_first or max(first, second) > 12 or first == second or order is not None
            day_first = not year_first and (first > 12 or (second <= 12 and order == "dmy"))
            month = rest.pop(1 if day_first else 0)
        elif not month and year and len(rest) == 1:
            month = rest.pop()
        day = rest[0] if rest else None
        regular = sure and month is not None and len(parts) == sum(map(bool, (year, month, day)))
        return cls(text, year, month, day, regular)

    def safe_year(self, *, birth: bool) -> int | None:
        """The year, unless it could show that someone is over 89."""
        if not self.year:
            return None
        digits, now = self.year["digits"], datetime.date.today().year
        year = full_year(digits, now if birth else now + 2)
        could_be_older = birth and len(digits) == 2 and now - (year - 100) <= _OLDEST_LIFE
        return None if is_long_ago(year) or could_be_older else year

    def falls_on(self, day: datetime.date) -> bool:
        """Whether this can be read as that day. A date with no year is taken to be in that day's year."""
        if not (self.month and self.day):
            return False
        written = (self._month_number(self.month), int(self.day["digits"]))
        # An order that the note does not settle allows both.
        either = not self.regular and self.month["digits"] and written[::-1] == (day.month, day.day)
        same_year = not self.year or str(day.year).endswith(self.year["digits"])
        return same_year and (written == (day.month, day.day) or bool(either))

    @staticmethod
    def _month_number(month: re.Match[str]) -> int:
        return int(month["digits"] or MONTH_NUMBERS[fold(month[0])])

    def shifted(self, shift: datetime.timedelta, year: int) -> str | None:
        """None if the date is not clear enough to move. A month without a day moves as its middle does."""
        if not self.regular or not self.month:
            return None
        month = self._month_number(self.month)
        try:
            moved = datetime.date(year, month, int(self.day["digits"]) if self.day else 15) + shift
        except ValueError:
            return None
        written = {
            self.month: _like(self.month, moved.month)
            if self.month["digits"]
            else _month_like(self.month[0], moved.month)
        }
        if self.day:
            written[self.day] = _like(self.day, moved.day, padded=bool(self.month["digits"]))
        if self.year:
            written[self.year] = str(moved.year)[-len(self.year[0]) :]
        text = self.text
        for part in sorted(written, key=lambda part: -part.start()):
            text = text[: part.start()] + written[part] + text[part.end() :]
        return text


def shown_order(dates: Iterable[str]) -> DateOrder | None:
    """The one order of day and month that these dates show, if they show one."""
    shown = {next(iter(found)) for found in map(readings, dates) if len(found) == 1}
    return shown.pop() if len(shown) == 1 else None


def _ends_in_short_year(text: str, numbers: list[re.Match[str]], month: re.Match[str] | None) -> bool:
    last = numbers[-1]
    if len(last[0]) != 2:
        return False
    if not month:
        return len(numbers) >= 3
    gap = text[numbers[-2].end() : last.start()] if len(numbers) > 1 else ""
    day_range = numbers[0].start() > month.start() and gap.strip() not in ("", ",")
    return last.start() > month.start() and (
        text[last.start() - 1] == "'" or (len(numbers) > 1 and not day_range)
    )


def _like(part: re.Match[str], number: int, *, padded: bool = True) -> str:
    if part["suffix"]:
        return f"{number}{'th' if 4 <= number <= 20 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"
    return str(number).zfill(len(part[0]) if padded or part[0][0] == "0" else 1)


def _month_like(written: str, number: int) -> str:
    name = MONTHS[number - 1] if len(written) > 4 or written.title() in MONTHS else MONTHS[number - 1][:3]
    return name.upper() if written.isupper() else name.lower() if written.islower() else name
