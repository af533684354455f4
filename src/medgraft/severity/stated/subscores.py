"""Functional-system grades that a note writes out: "pyramidal 3, sensory 2" or "P3 S2 BB1"."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby

from medgraft.severity.calculator import HIGHEST
from medgraft.severity.stated.edss import Mention
from medgraft.severity.stated.terms import scale_words
from medgraft.severity.stated.timing import Claim
from medgraft.severity.text.context import Standing, standings
from medgraft.severity.text.document import Document
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import ARROW, NUMBER
from medgraft.severity.text.vocabulary import Mark, Vocabulary, rules, words

_INITIALS_IN_A_ROW = 3
_MAX_LINKS = 5


@dataclass(frozen=True, repr=False)
class WrittenGrade:
    system: str
    grade: int
    sentence: Sentence
    start: int
    end: int
    is_initial: bool


@cache
def _names() -> Vocabulary[tuple[str, bool]]:
    stated = rules("stated")
    return Vocabulary(
        ((system, table == "initials"), listing)
        for table in ("systems", "initials")
        for system, listing in stated[table].items()
    )


def find_subscores(document: Document, mentions: list[Mention]) -> dict[str, WrittenGrade]:
    """This visit's written grades; of two for one system, the later."""
    grades: dict[str, WrittenGrade] = {}
    for _, paragraph in groupby(document.sentences, lambda sentence: sentence.paragraph):
        found = [grade for sentence in paragraph if NUMBER in sentence.keys for grade in _grades(sentence)]
        listed = len({grade.system for grade in found}) > 1
        for grade in found:
            if (listed or _is_announced(grade)) and _is_of_this_visit(grade, mentions):
                grades[grade.system] = grade
    return grades


def _grades(sentence: Sentence) -> list[WrittenGrade]:
    found = [grade for name in _names().find(sentence.keys) for grade in _grade_after(sentence, name)]
    if len({grade.system for grade in found}) < _INITIALS_IN_A_ROW and scale_words().isdisjoint(
        sentence.keys
    ):
        return [grade for grade in found if not grade.is_initial]
    if (
        any(grade.is_initial for grade in found)
        and len(found) >= _INITIALS_IN_A_ROW
        and not any(grade.system == "pyramidal" for grade in found)
    ):
        return [grade for grade in found if not grade.is_initial]  # vertebrae: C5, S1
    if len(found) == 1 and found[0].is_initial:
        return []
    # C stands for both cerebellar and cerebral, which are listed in that order.
    cerebellar = [i for i, grade in enumerate(found) if grade.system == "cerebellar"]
    if len(cerebellar) == 2 and found[cerebellar[1]].is_initial:
        second = found[cerebellar[1]]
        found[cerebellar[1]] = WrittenGrade(
            "cerebral", second.grade, sentence, second.start, second.end, True
        )
    return found


def _grade_after(sentence: Sentence, name: Mark[tuple[str, bool]]) -> Iterator[WrittenGrade]:
    (system, is_initial), keys, i = name.meaning, sentence.keys, name.stop
    links = frozenset(":=") if is_initial else words("stated", "links")
    while i < min(len(keys) - 1, name.stop + _MAX_LINKS) and keys[i] in links:
        i += 1
    if keys[i : i + 3] in ([NUMBER, ARROW, NUMBER], [NUMBER, "to", NUMBER]):
        if keys[i + 1] == "to" and keys[i - 1] != "from":
            return
        i += 2
    if keys[i : i + 1] != [NUMBER] or not words("stated", "measures").isdisjoint(keys[i + 1 : i + 2]):
        return
    if keys[i + 1 : i + 3] == ["-", NUMBER] or (is_initial and not sentence.tokens[i].text.isdigit()):
        return
    if is_initial and not _stands_apart(sentence, name.first, i):
        return
    value = sentence.tokens[i].number
    if value.is_integer() and value <= HIGHEST[system]:
        start, end = sentence.tokens[name.first].start, sentence.tokens[i].end
        yield WrittenGrade(system, int(value), sentence, start, end, is_initial)


def _stands_apart(sentence: Sentence, first: int, last: int) -> bool:
    """Not part of a postcode or an order number, such as M5B 0A7. A run such as P2C1S0 is a list."""
    tokens, keys = sentence.tokens, sentence.keys
    start, stop = first, last + 1
    while (
        start
        and tokens[start - 1].end == tokens[start].start
        and (keys[start - 1] == NUMBER or keys[start - 1].isalpha())
    ):
        start -= 1
    while (
        stop < len(keys)
        and tokens[stop - 1].end == tokens[stop].start
        and (keys[stop] == NUMBER or keys[stop].isalpha())
    ):
        stop += 1
    return keys[start] != NUMBER and keys[stop - 1] == NUMBER


def _is_announced(grade: WrittenGrade) -> bool:
    """Whether a grade that stands alone is marked as one."""
    keys = grade.sentence.keys
    return grade.system in keys or not (words("stated", "announce") | scale_words()).isdisjoint(keys)


def _is_of_this_visit(grade: WrittenGrade, mentions: list[Mention]) -> bool:
    """A grade shares the time of the EDSS that it explains."""
    sentence = grade.sentence
    beside = [mention for mention in mentions if mention.sentence is sentence]
    index = next(i for i, token in enumerate(sentence.tokens) if token.start == grade.start)
    standing = standings(sentence)[index]
    if not beside:
        before = [m for m in mentions if m.position < grade.start and m.sentence.line == sentence.line]
        today = any(cue.meaning == "today" for cue in sentence.cues) or sentence.section == "exam"
        return standing is Standing.NOW and (
            today or not before or before[-1].timing.claim >= Claim.BACKGROUND
        )
    before = [mention for mention in beside if mention.position < grade.start]
    claim = (before[-1] if before else beside[0]).timing.claim
    in_aside = (
        sentence.keys[:index].count("(") > 0 and ")" in sentence.keys[:index] and standing is Standing.NOW
    )
    return claim >= Claim.BACKGROUND or (in_aside and any(m.timing.claim >= Claim.BACKGROUND for m in beside))
