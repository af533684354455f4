"""A note as sentences that know their section, their cues and whether they come from an earlier visit."""

import datetime
from dataclasses import dataclass
from itertools import groupby

from medgraft.severity.text.context import context_vocabulary
from medgraft.severity.text.dates import WrittenDate, parse_date
from medgraft.severity.text.earlier import mark_earlier_text, mark_past_stories
from medgraft.severity.text.sections import mark_sections
from medgraft.severity.text.sentences import Sentence, split_sentences
from medgraft.severity.text.tokens import DATE
from medgraft.severity.text.vocabulary import vocabulary

_LETTERHEAD_SENTENCES = 15


@dataclass(frozen=True, repr=False)
class Document:
    text: str
    sentences: list[Sentence]
    visit_days: frozenset[datetime.date]
    visit_is_marked: bool
    """Whether a de-identifier marked the visit's date, so that its other placeholders are other days."""

    def is_visit_day(self, date: WrittenDate) -> bool | None:
        """None if the date was removed, and so could be any day."""
        if date.removed:
            return False if self.visit_is_marked else None
        return date.is_visit or any(map(date.falls_on, self.visit_days))


def read_document(text: str, date: datetime.date | None) -> Document:
    sentences = split_sentences(text)
    for sentence in sentences:
        sentence.cues = context_vocabulary().find(sentence.keys)
    lines = [list(line) for _, line in groupby(sentences, lambda sentence: sentence.line)]
    mark_sections(lines)
    mark_earlier_text(sentences)
    mark_past_stories(sentences)
    marked = "visit_date" in text.lower()
    return Document(text, sentences, _visit_days(sentences, date), marked)


def _visit_days(sentences: list[Sentence], date: datetime.date | None) -> frozenset[datetime.date]:
    """The note's date, and the date that its letterhead gives: a letter may be filed days later."""
    days = {date} if date else set()
    for sentence in sentences[:_LETTERHEAD_SENTENCES]:
        if DATE not in sentence.keys or any(cue.meaning == "past" for cue in sentence.cues):
            continue
        labelled = {mark.stop for mark in vocabulary("sections", "visit").find(sentence.keys)}
        for i, token in enumerate(sentence.tokens):
            if token.key == DATE and (
                len(sentence.keys) == 1 or i - (sentence.keys[i - 1] == ":") in labelled
            ):
                written = parse_date(token.text).days
                days.update(day for day in written if date is None or 0 <= (date - day).days <= 14)
    return frozenset(days)
