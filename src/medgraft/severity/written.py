"""Where a note writes a score outright, so that an evaluation can set such notes apart, or hide it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from medgraft.notes import Note
from medgraft.severity.learning.reading import Reading, blank, read
from medgraft.severity.patterns import apply_patterns
from medgraft.severity.results import TARGETS
from medgraft.severity.scorer import Scorer

_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+(?:[.,]\d+)?")
_MOST_ROUNDS = 50


def written_spans(scorer: Scorer, note: Note, targets: Sequence[str]) -> dict[str, list[tuple[int, int]]]:
    """By the built-in rules, the user's patterns, and the cues that a model learnt."""
    scales = scorer.scales
    built_in = [name for name in targets if (scales[name].is_built_in if scales else name in TARGETS)]
    reading = read(note, deidentify=False, rules=bool(built_in))
    assert isinstance(reading, Reading)
    spans = {}
    for name in targets:
        scores = [apply_patterns(scorer.patterns, name, note.text, scales.get(name))]
        scores += [reading.ruled[name]] if reading.ruled and name in built_in else []
        spans[name] = [
            (p.start, p.end) for score in scores if score.source == "stated" for p in score.evidence
        ]
        if name not in built_in:
            spans[name] += _after_cues(scorer, name, note.text, reading)
    return spans


def _after_cues(scorer: Scorer, target: str, text: str, reading: Reading) -> Iterator[tuple[int, int]]:
    """The whole of "pT3a", as its letter too says something of the label."""
    for mentions in scorer.model.mentions if scorer.model else ():
        for written in mentions.find(reading.words) if mentions.scale.name == target else ():
            first, last = int(reading.origins[written.first]), int(reading.origins[written.last])
            before, after = (
                _LETTERS_AND_DIGITS.match(x) for x in (text[:first][:-40:-1], text[last : last + 40])
            )
            yield first - (before.end() if before else 0), last + (after.end() if after else 1)


def hidden(scorer: Scorer, note: Note, targets: Sequence[str]) -> Note:
    """The note with spaces where it wrote the targets' values. Hiding one mention can bring out another."""
    patterns = (pattern.expression for pattern in scorer.patterns if pattern.target in targets)
    note = replace(
        note, text=blank(note.text, (m.span() for one in patterns for m in one.finditer(note.text)))
    )
    for _ in range(_MOST_ROUNDS):
        spans = [span for own in written_spans(scorer, note, targets).values() for span in own]
        if not spans:
            break
        note = replace(note, text=blank(note.text, spans))
    return note
