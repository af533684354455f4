"""Writing a note again without its identifiers."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from medgraft.deid.detect.ages import BIRTH_CUE, OLDEST_AGE, is_long_ago
from medgraft.deid.detect.known import Known
from medgraft.deid.detect.patterns import preceded
from medgraft.deid.folding import plain
from medgraft.deid.key import Key
from medgraft.deid.replace.dates import WrittenDate, shown_order
from medgraft.deid.replace.placeholders import placeholder
from medgraft.deid.replace.surrogates import Surrogates
from medgraft.deid.spans import Label, Span
from medgraft.notes import DateOrder, Note

StandIn = Callable[[Label, str], str]
Style = Literal["surrogates", "tags", "placeholders"]
DatePolicy = Literal["year", "shift", "remove"]

# At least a month and less than a year, so that no day or month stays as it was.
_SHIFTS = range(31, 335)


@dataclass(frozen=True)
class Rewriter:
    key: Key
    style: Style
    dates: DatePolicy
    date_order: DateOrder | None = None
    placeholders: Mapping[str, str] = field(default_factory=dict)

    def text(self, note: Note, spans: Sequence[Span], patient: str, stand_in: StandIn) -> str:
        source = note.text
        dates = (source[span.start : span.end] for span in spans if span.label == Label.DATE)
        order = shown_order(dates) or self.date_order
        pieces, position = [], 0
        for span in spans:
            written = plain(source[span.start : span.end])
            if span.label == Label.BOILERPLATE:
                new = ""
            elif span.label == Label.AGE:
                new = f"{OLDEST_AGE + 1}+"
            elif span.label == Label.DATE:
                birth = bool(preceded(BIRTH_CUE, note.text, span.start))
                new = self._date(WrittenDate.parse(written, order), note, patient, birth=birth)
            else:
                new = stand_in(span.label, written)
            pieces += [note.text[position : span.start], new]
            position = span.end
        text = "".join([*pieces, note.text[position:]])
        return text.rstrip() if spans and spans[-1].label == Label.BOILERPLATE else text

    def note_date(self, date: datetime.date | None, patient: str) -> str | None:
        if date is None or self.dates == "remove" or is_long_ago(date.year):
            return None
        return (date + self._shift(patient)).isoformat() if self.dates == "shift" else str(date.year)

    def stand_ins(self, patient: str, known: Known, sex: str | None) -> StandIn:
        if self.style == "surrogates":
            return Surrogates(self.key, patient, known)
        if self.style == "placeholders":
            return partial(placeholder, self.placeholders, known, sex)
        return lambda label, _: f"[{label}]"

    def _shift(self, patient: str) -> datetime.timedelta:
        return -datetime.timedelta(_SHIFTS[self.key.number("shift", patient) % len(_SHIFTS)])

    def _date(self, date: WrittenDate, note: Note, patient: str, *, birth: bool) -> str:
        removed = self.placeholders.get("dates", f"[{Label.DATE}]")
        year = date.safe_year(birth=birth)
        if self.dates == "remove" or (date.year and not year):
            return removed
        if self.dates == "shift":
            # Its true year beside shifted dates would narrow down the shift, so an unclear date goes whole.
            return (
                date.shifted(self._shift(patient), year or (note.date.year if note.date else 2000)) or removed
            )
        if note.date and not birth and self.style != "placeholders" and date.falls_on(note.date):
            # It says no more than the date column's year, and tells today's findings from earlier ones.
            return f"[VISIT_DATE {year}]" if year else "[VISIT_DATE]"
        return str(year) if year else removed
