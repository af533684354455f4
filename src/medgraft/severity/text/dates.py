"""Dates as notes write them, kept as precise and as ambiguous as they were written."""

import datetime
import re
from contextlib import suppress
from dataclasses import dataclass

from medgraft.notes.dates import full_year, month_number, readings

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
_YEAR = r"(?:19|20)\d\d(?!\d)"
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?(?!\d|[.,·]\d(?!\d))"
_SHORT_YEAR = r"\d\d(?!\d|[.,]\d)"
_UNIT = r" ?(?:m|metres?|meters?|yards?|ft|feet|steps|iu|units?|mg|ml)\b"

# Patterns over lower-case text, apart by their first character so that the tokeniser tries few.
STARTS_WITH_DIGIT = "|".join(
    (
        rf"{_YEAR}[-/.]\d\d?[-/.]\d\d?(?!\d)",
        rf"{_YEAR}[-/ ]{MONTH}[-/ ]{_DAY}",
        rf"\d\d?/\d\d?/(?:{_YEAR}|\d\d(?![\d/]))",
        rf"\d\d?-\d\d?-(?:{_YEAR}|{_SHORT_YEAR})",
        rf"\d\d?\.\d\d?\.(?:{_YEAR}|{_SHORT_YEAR})",
        rf"{_DAY}(?: of |[-/ ]?){MONTH}(?:\.?,?[-/ ]?{_YEAR}|[-/ ]'?{_SHORT_YEAR})?",
        rf"\d\d?[-/]{_YEAR}",
        rf"{_YEAR}-(?:0\d|1[012])(?!\d)",
        rf"{_YEAR}s?(?!{_UNIT})",
    )
)
STARTS_WITH_MONTH = (
    rf"{MONTH}\.?(?:[-/ ]{_DAY}(?:,? ?{_YEAR}|[-/](?:{_YEAR}|\d\d))?"
    rf"|(?:,? |[-/]| of )?{_YEAR}|(?: '|[-/ ])\d\d\b)"
)
PLACEHOLDER = r"[\[<{]\**(?:visit[_ ])?(?:date|year|month)[\w -]{0,20}\**[\]>}]"


@dataclass(frozen=True, slots=True)
class WrittenDate:
    """The (year, month, day) readings of a date; 03/04/2021 has two. A part that is not written is 0."""

    readings: tuple[tuple[int, int, int], ...] = ()
    is_visit: bool = False
    """A de-identifier's placeholder for the day of the visit."""

    @property
    def removed(self) -> bool:
        return not self.readings and not self.is_visit

    @property
    def year(self) -> int:
        return max((reading[0] for reading in self.readings), default=0)

    @property
    def days(self) -> list[datetime.date]:
        """The whole, real dates among the readings."""
        found = []
        for reading in self.readings:
            with suppress(ValueError):
                found.append(datetime.date(*reading))
        return found

    def falls_on(self, day: datetime.date) -> bool:
        """Whether it names that day, with or without the year, or that month of that year."""
        wanted = ((day.year, day.month, day.day), (0, day.month, day.day), (day.year, day.month, 0))
        return any(reading in wanted for reading in self.readings)

    def iso(self) -> str | None:
        """2021, 2021-03 or 2021-03-04: as much as all the readings agree on."""
        parts = []
        for values in zip(*self.readings, strict=True):
            if len(set(values)) > 1 or not values[0]:
                break
            parts.append(f"{values[0]:02}")
        return "-".join(parts) or None


def is_short_date(ratio: str, before: str) -> bool:
    """Whether a ratio is a date, as in "on 11/22" and "(03/21)", rather than power, acuity or a score."""
    if not (parts := re.fullmatch(r"(\d\d?)/(\d\d?)", ratio)) or int(parts[1]) > 31:
        return False
    if before in ("on", "since", "dated") or re.match(r"0[1-9]/", ratio):
        return parts[2] != "5"
    return before in ("in", "(") and int(parts[1]) <= 12 < int(parts[2]) < 30 and parts[1] != "6"


def parse_date(text: str) -> WrittenDate:
    """Read lower-case text that one of this module's patterns matched."""
    if text[0] in "[<{" or re.fullmatch(r"\d{4}s", text):
        years = re.findall(_YEAR, text) if "visit" in text else []  # "[VISIT_DATE 2021]"
        return WrittenDate(tuple((int(year), 0, 0) for year in years), is_visit="visit" in text)
    if days := sorted(set(readings(text).values())):
        return WrittenDate(tuple((day.year, day.month, day.day) for day in days))
    named = re.search(MONTH, text)
    month = (named and month_number(named[0])) or 0
    match re.findall(r"\d+", text):
        case [number] if int(number) > 31 or "'" in text:
            reading = (full_year(number), month, 0)
        case [day]:
            reading = (0, month, int(day))
        case [first, second] if not month and len(text) <= 5 and not first.startswith("0"):
            # 3/21 is a day in March, or the March of 2021.
            return WrittenDate(((0, int(first), int(second)), (0, int(second), int(first))))
        case [first, second] if not month:
            year, number = (first, second) if len(first) == 4 else (second, first)
            reading = (full_year(year), int(number) if int(number) <= 12 else 0, 0)
        case _:
            reading = (0, month, 0)
    return WrittenDate((reading,))
