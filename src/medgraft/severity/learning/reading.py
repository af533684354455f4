"""A note as a model reads it: de-identified and split into words, with the way back to the original."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np

from medgraft.deid.key import Key
from medgraft.deid.passes import Finish, Job, Survey
from medgraft.deid.replace.rewriter import Rewriter
from medgraft.deid.roster import Roster
from medgraft.deid.spans import Label
from medgraft.notes import Note, Rejection
from medgraft.severity.learning.arrays import Ints
from medgraft.severity.results import ScoredNote
from medgraft.severity.rule_scorer import score_note

# Digits and changes of case part words, so that "ypT3a" and "T 3" share their "t" and "3".
# Scripts that leave no spaces go by the character.
_SPACELESS = "\u3040-\u30ff\u3400-\u9fff"
_OTHER = rf"[^\W\d_A-Z{_SPACELESS}]"
_NUMERAL = r"\b(?i:(?:I{1,3}|IV)(?=[A-D](?![A-Z])))"  # before a substage, as in "IIIb"
WORD = re.compile(rf"\d+(?:[.,]\d+)?|{_NUMERAL}|[A-Z]+(?!{_OTHER})|[A-Z]?{_OTHER}+|[{_SPACELESS}/+<>=%:]")
_INVISIBLE = re.compile("[\x00\xad\u200b-\u200d\ufeff\ud800-\udfff]+")


@dataclass(frozen=True, slots=True, repr=False)
class Reading:
    text: str
    joined_words: str
    starts: Ints
    """Where each word begins in `text`."""
    origins: Ints
    """Where each word begins in the original note."""
    ruled: ScoredNote | None = None
    """What the EDSS rules made of the original."""

    @property
    def words(self) -> list[str]:
        return self.joined_words.split()

    def word_at(self, offsets: Ints) -> Ints:
        """The words that hold, or come last before, these characters of `text`."""
        return np.maximum(np.searchsorted(self.starts, offsets, side="right") - 1, 0)


def read(note: Note, *, deidentify: bool, rules: bool) -> Reading | Rejection:
    """Each note is read on its own, so that no result depends on which others came with it."""
    edits = [(*match.span(), "") for match in _INVISIBLE.finditer(note.text)]
    text, origins = _edited(note.text, np.arange(len(note.text)), edits)
    if deidentify:
        found = _identifiers(Note("", text, note.patient_id, note.date))
        if isinstance(found, Rejection):
            return Rejection(note.id, found.place, found.reason)
        text, origins = _edited(text, origins, found)
    matches = list(WORD.finditer(text))
    starts = np.array([match.start() for match in matches], dtype=np.int32)
    words = " ".join(match[0] for match in matches).lower()
    return Reading(text, words, starts, origins[starts].astype(np.int32), score_note(note) if rules else None)


def blank(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The text with spaces over these stretches, so that all else keeps its offsets."""
    pieces, position = [], 0
    for start, end in sorted(spans):
        start, end = max(start, position), max(end, position)
        pieces += [text[position:start], " " * (end - start)]
        position = end
    return "".join([*pieces, text[position:]])


@cache
def _no_roster() -> Roster:
    return Roster(None)


def _identifiers(note: Note) -> list[tuple[int, int, str]] | Rejection:
    findings = Survey(_no_roster(), times=False)((note, []))
    if isinstance(findings, Rejection):
        return findings
    # Tags need no secret, so the user's key is neither read nor made.
    finish = Finish(_no_roster(), Rewriter(Key(b""), "tags", "year"))
    done = finish(Job(note, findings.spans, "\n".join(sorted(findings.identifiers)), visit=1))
    if isinstance(done, Rejection):
        return done
    return [(s.start, s.end, " " if s.label == Label.BOILERPLATE else f"[{s.label}]") for s in done.spans]


def _edited(text: str, origins: Ints, edits: list[tuple[int, int, str]]) -> tuple[str, Ints]:
    """The text with each stretch replaced, and where each of its characters came from."""
    pieces, sources, position = [], [], 0
    for start, end, new in edits:
        pieces += [text[position:start], new]
        sources += [origins[position:start], np.full(len(new), origins[start])]
        position = end
    return "".join([*pieces, text[position:]]), np.concatenate([*sources, origins[position:]])
