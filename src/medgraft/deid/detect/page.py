"""A text as a chain of words, on which the detectors mark what they find."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property

from medgraft.deid.folding import plain
from medgraft.deid.lexicon import Term, look_up
from medgraft.deid.spans import Label, Span

WORD = re.compile(r"([^\W_]+(?:'(?![sS]\b|ll\b|d\b)[^\W\d_]+)*)('[sS]\b|(?<=[sS])'(?= ))?")
_SENTENCE_BREAK = re.compile(r"[\n.!?:;•*|\t>\[]|- |  ")
# A long note is read in blocks, to bound memory. They overlap by more than any identifier's length.
_BLOCK = 50_000
_OVERLAP = 500


class Word:
    """One word in its place. Where there is no neighbour, `EDGE`, an empty word, stands in."""

    __slots__ = ("after", "before", "cased", "end", "gap", "key", "label", "possessive", "start", "term")
    before: "Word"
    after: "Word"

    def __init__(self, term: Term, start: int, end: int, gap: str, possessive: int) -> None:
        self.term, self.key, self.start, self.end = term, term.key, start, end
        self.gap = gap
        """The space and punctuation before the word."""
        self.possessive = possessive
        """The length of a closing `'s`, which lies past `end`."""
        self.cased = False
        """Whether the line has capitalised words, so that a lack of capitals means something."""
        self.label: Label | None = None

    @property
    def next(self) -> "Word":
        """The word after, if only a space lies between."""
        return self.after if self.after.gap == " " else EDGE

    @property
    def prior(self) -> "Word":
        """The word before, if only a space lies between."""
        return self.before if self.gap == " " else EDGE

    @property
    def opens_sentence(self) -> bool:
        if self.gap == " ":  # an entry in a log: "13/06 10:15 Call from"
            return "c" in self.term.flags and self.before.gap in (":", "/") and self.before.key.isdigit()
        return bool(_SENTENCE_BREAK.search(self.gap)) or (")" in self.gap and len(self.before.key) < 3)

    @property
    def in_prose(self) -> bool:
        """Whether the sentence around has a word in lower case that a heading would capitalise."""
        near = (*self.preceding(8), *self.following(4))
        return any(word.term.text.islower() and not word.term.function for word in near)

    @property
    def ends_phrase(self) -> bool:
        return self.after.gap != " "

    @property
    def ends_line(self) -> bool:
        return "\n" in self.after.gap

    @property
    def is_heading(self) -> bool:
        """Whether a colon follows, as in `Spouse name:`."""
        return self.after.gap.lstrip("*").startswith(":")

    def following(self, limit: int) -> Iterator["Word"]:
        """The next words, up to the first punctuation other than a hyphen."""
        word = self.after
        for _ in range(limit):
            if word.gap not in (" ", "-"):
                return
            yield word
            word = word.after

    def preceding(self, limit: int) -> Iterator["Word"]:
        """The words before, nearest first, back to the start of the sentence."""
        word = self
        for _ in range(limit):
            if word.opens_sentence:
                return
            yield (word := word.before)


EDGE = Word(look_up(""), 0, 0, "\n", 0)
EDGE.before = EDGE.after = EDGE


class Page:
    def __init__(self, text: str) -> None:
        self.text = text
        self.words: list[Word] = []
        self.spans: list[Span] = []
        previous, position = EDGE, 0
        for found in WORD.finditer(text):
            start, end = found.span(1)
            gap = text[position:start] if position else "\n" + text[:start]
            position = found.end()
            word = Word(look_up(found[1]), start, end, gap, position - end)
            word.before, word.after = previous, EDGE
            if previous is not EDGE:
                previous.after = word
            self.words.append(previous := word)
        self._ends = [word.end for word in self.words]
        self._note_case()

    def _note_case(self) -> None:
        starts = [i for i, word in enumerate(self.words) if "\n" in word.gap]
        self.lines = [
            self.words[first:last] for first, last in zip(starts, [*starts[1:], None], strict=False)
        ]
        for line in self.lines:
            # A long line typed in lower case stays so, although a stray word has its capital.
            if sum(word.term.titled for word in line) * 40 > len(line):
                for word in line:
                    word.cased = True

    @cached_property
    def lower_case(self) -> set[str]:
        """Words that the note also writes without a capital, and so are no proper nouns."""
        return {word.key for word in self.words if word.term.text.islower() and word.cased and not word.label}

    def add(self, spans: Iterable[Span]) -> None:
        for span in spans:
            self.spans.append(span)
            for word in self.within(span):
                word.label = word.label or span.label

    def mark(self, first: Word, last: Word, label: Label) -> None:
        # The possessive is part of an institution's name, but not of a person's.
        end = last.end + (last.possessive if label == Label.ORGANIZATION else 0)
        self.add([Span(first.start, end, label)])

    def within(self, span: Span) -> list[Word]:
        first = last = bisect_right(self._ends, span.start)
        while last < len(self.words) and self.words[last].start < span.end:
            last += 1
        return self.words[first:last]


def pages(text: str) -> Iterator[tuple[int, Page, range]]:
    """Each block's offset, its page with some text from either side, and the page's own part."""
    text = plain(text)
    for start in range(0, len(text), _BLOCK):
        offset = max(0, start - _OVERLAP)
        yield (
            offset,
            Page(text[offset : start + _BLOCK + _OVERLAP]),
            range(start - offset, start - offset + _BLOCK),
        )


def between(first: Word, last: Word) -> list[Word]:
    run = [first]
    while run[-1] is not last:
        run.append(run[-1].after)
    return run
