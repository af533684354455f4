"""A note as sentences that know their section, their cues and whether they come from an earlier visit."""

import datetime
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from medgraft.severity.text.context import context_vocabulary
from medgraft.severity.text.dates import WrittenDate, parse_date
from medgraft.severity.text.earlier import mark_earlier_text, mark_past_stories
from medgraft.severity.text.sections import mark_sections
from medgraft.severity.text.sentences import Sentence, split_sentences
from medgraft.severity.text.tokens import DATE
from medgraft.severity.text.vocabulary import vocabulary, words

_LETTERHEAD_SENTENCES = 15
_FILING_DAYS = 14
_WIDEST_PAGE = 160


@dataclass(frozen=True, repr=False)
class Document:
    text: str
    sentences: list[Sentence]
    date: datetime.date | None

    def is_visit_day(self, date: WrittenDate) -> bool | None:
        """None if the note does not show, as when de-identification has cut its dates down to years."""
        if date.is_visit or any(map(date.falls_on, self._visit_days)):
            return True
        if self._marks_visit:
            return False
        if date.removed:
            return None
        return None if not self._visit_days and date.year in (0, self._visit_year) else False

    @cached_property
    def _marks_visit(self) -> bool:
        """Whether a de-identifier tagged the visit's day, so that every other date is another day."""
        # A letter that was filed later has the day of its typing tagged, and not its letterhead's.
        own = self.letterhead_dates
        return "[VISIT_DATE" in self.text and (not own or any(date.is_visit for date in own))

    @cached_property
    def letterhead_dates(self) -> list[WrittenDate]:
        return [date for sentence in self.sentences[:_LETTERHEAD_SENTENCES] for date in _own_dates(sentence)]

    @cached_property
    def _visit_days(self) -> set[datetime.date]:
        """The note's date, and the date that its letterhead gives: a letter may be filed days later."""
        written = {day for date in self.letterhead_dates for day in date.days}
        if (filed := self.date) is None:
            return written
        return {filed} | {day for day in written if 0 <= (filed - day).days <= _FILING_DAYS}

    @cached_property
    def _visit_year(self) -> int:
        """The letterhead's year, or else the latest that the note names before its plans."""
        told = (
            sentence for sentence in self.sentences if sentence.section != "plan" or "edss" in sentence.keys
        )
        dates = (
            parse_date(token.text) for sentence in told for token in sentence.tokens if token.key == DATE
        )
        return max((date.year for date in self.letterhead_dates or dates), default=0)


def read_document(text: str, date: datetime.date | None) -> Document:
    sentences = split_sentences(text)
    for sentence in sentences:
        sentence.cues = context_vocabulary().find(sentence.keys)
    wrapped = max(map(len, text.splitlines()), default=0) <= _WIDEST_PAGE
    mark_sections([list(line) for _, line in groupby(sentences, lambda sentence: sentence.line)], wrapped)
    mark_earlier_text(sentences, text)
    mark_past_stories(sentences)
    return Document(text, sentences, date)


def _own_dates(sentence: Sentence) -> Iterator[WrittenDate]:
    """A date on a line of its own, or after such words as "Clinic date"."""
    if DATE not in sentence.keys or any(cue.meaning == "past" for cue in sentence.cues):
        return
    tokens = [token for token in sentence.tokens if token.key not in words("sections", "around_date") | {","}]
    labelled = {mark.stop for mark in vocabulary("sections", "visit").find([token.key for token in tokens])}
    for i, token in enumerate(tokens):
        if token.key == DATE and (len(tokens) == 1 or i in labelled):
            yield parse_date(token.text)
