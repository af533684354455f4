"""Tables of visits, with the EDSS in a column or in a row."""

import re
from bisect import bisect_right

from medgraft.severity.stated.terms import Terms, step_of
from medgraft.severity.stated.timing import Claim, Timing, dated
from medgraft.severity.text.context import time_cues
from medgraft.severity.text.document import Document
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import Token

_CELL_BREAK = re.compile(r" *[|\t] *| {2,}")


def cells(sentence: Sentence, text: str) -> list[list[Token]]:
    """The tokens of each cell of a line; prose is one cell."""
    first = next((token.start for token in sentence.tokens if token.key != "|"), sentence.start)
    breaks = [match.end() for match in _CELL_BREAK.finditer(text, first, sentence.end)]
    found: list[list[Token]] = [[] for _ in range(len(breaks) + 1)]
    for token in sentence.tokens:
        if token.key != "|":
            found[bisect_right(breaks, token.start)].append(token)
    return found[:-1] if len(found) > 1 and not found[-1] else found


def scale_column(terms: Terms, text: str) -> int | None:
    """The column that the scale heads, if this line is a table's header."""
    row = cells(terms.sentence, text)
    names = [terms.token(i) for i in range(len(terms)) if terms.role(i) == "scale"]
    if len(row) < 2 or not names or any(_step(cell) is not None for cell in row):
        return None
    return next(column for column, cell in enumerate(row) if names[0] in cell)


def value_in_column(sentence: Sentence, column: int, document: Document) -> list[tuple[float, Timing]]:
    """The value in one row under such a header."""
    row = cells(sentence, document.text)
    step = _step(row[column]) if column < len(row) else None
    if step is None:
        return []
    return [(step, _timing(sentence, sentence.tokens, document) or Timing(Claim.BACKGROUND))]


def header_over(
    row: Sentence, before: Sentence | None, header: Sentence | None, text: str
) -> Sentence | None:
    """The line of times that heads this row, given the one that headed the line before."""
    if before is None or row.line == before.line or not _CELL_BREAK.search(text, row.start, row.end):
        return None
    return before if time_cues(before) else header


def values_in_row(terms: Terms, header: Sentence, document: Document) -> list[tuple[float, Timing]]:
    """The values of a line such as "EDSS | 2.0 | 2.5", under a header of dates."""
    row, headings = cells(terms.sentence, document.text), cells(header, document.text)
    steps = [_step(cell) for cell in row[1:]]
    if len(row) < 3 or len(headings) < len(steps):
        return []
    timings = [_timing(header, cell, document) for cell in headings[-len(steps) :]]
    return [
        (step, timing) for step, timing in zip(steps, timings, strict=True) if step is not None and timing
    ]


def _step(cell: list[Token]) -> float | None:
    return step_of(cell[0]) if cell and (len(cell) == 1 or cell[1].key == "(") else None


def _timing(sentence: Sentence, among: list[Token], document: Document) -> Timing | None:
    cues = [cue for cue in time_cues(sentence) if sentence.tokens[cue.first] in among]
    if any(cue.meaning == "today" for cue in cues):
        return Timing(Claim.TODAY)
    dates = [cue for cue in cues if cue.meaning == "date"] or cues
    return dated(sentence, dates[0].first, dates[0].stop, document) if dates else None
