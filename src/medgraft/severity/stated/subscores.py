"""Functional-system grades that a note writes out: "pyramidal 3, sensory 2" or "P3 S2 BB1"."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby

from medgraft.severity.calculator import HIGHEST
from medgraft.severity.stated.edss import Mention
from medgraft.severity.stated.terms import names_scale
from medgraft.severity.stated.timing import Claim
from medgraft.severity.text.document import Document
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.standing import Standing, standings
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
    systems = [grade.system for grade in found]
    # Initials alone are as likely to be vertebrae, C5 and S1, so they count only in a row with P.
    in_a_row = len(set(systems)) >= _INITIALS_IN_A_ROW and "pyramidal" in systems
    if not (in_a_row or (len(found) == 2 and names_scale(sentence))):
        return [grade for grade in found if not grade.is_initial]
    # C stands for both cerebellar and cerebral, which are listed in that order.
    return [
        replace(grade, system="cerebral")
        if grade.is_initial and systems[: i + 1].count("cerebellar") == 2 and grade.system == "cerebellar"
        else grade
        for i, grade in enumerate(found)
    ]


def _grade_after(sentence: Sentence, name: Mark[tuple[str, bool]]) -> Iterator[WrittenGrade]:
    (system, is_initial), keys, i = name.meaning, sentence.keys, name.stop
    links = frozenset(":=") if is_initial else words("stated", "links")
    while i < min(len(keys) - 1, name.stop + _MAX_LINKS) and keys[i] in links:
        i += 1
    if keys[i : i + 3] == [NUMBER, ARROW, NUMBER] or keys[i - 1 : i + 3] == ["from", NUMBER, "to", NUMBER]:
        i += 2
    if keys[i : i + 1] != [NUMBER] or _is_measure(keys[i + 1 : i + 3]):
        return
    if is_initial and not (sentence.tokens[i].text.isdigit() and _stands_apart(sentence, name.first, i)):
        return
    value = sentence.tokens[i].number
    if value.is_integer() and value <= HIGHEST[system]:
        start, end = sentence.tokens[name.first].start, sentence.tokens[i].end
        yield WrittenGrade(system, int(value), sentence, start, end, is_initial)


def _is_measure(after: list[str]) -> bool:
    """Whether a unit or the other end of a range follows. In "BB1 M0" the M is no metre."""
    if after[1:] == [NUMBER] and after[0] in ("-", "to", "m"):
        return after[0] != "m"
    return not words("stated", "measures").isdisjoint(after[:1])


def _stands_apart(sentence: Sentence, first: int, last: int) -> bool:
    """Not part of a postcode or an order number, such as M5B 0A7. A run such as P2C1S0 is a list."""
    tokens = sentence.tokens

    def joined(i: int) -> bool:
        return (
            0 < i < len(tokens)
            and tokens[i - 1].end == tokens[i].start
            and (tokens[i - 1].text + tokens[i].text).isalnum()
        )

    while joined(first):
        first -= 1
    while joined(last + 1):
        last += 1
    return tokens[first].key != NUMBER and tokens[last].key == NUMBER


def _is_announced(grade: WrittenGrade) -> bool:
    """Whether a grade that stands alone is marked as one."""
    keys = grade.sentence.keys
    return (
        grade.system in keys
        or not words("stated", "announce").isdisjoint(keys)
        or names_scale(grade.sentence)
    )


def _is_of_this_visit(grade: WrittenGrade, mentions: list[Mention]) -> bool:
    """A grade shares the time of the EDSS that it explains: the one before it in its sentence or line."""
    sentence = grade.sentence
    at = bisect_left(mentions, grade.start, key=lambda mention: mention.position)
    before = mentions[at - 1] if at else None
    beside = [mention for mention in mentions[max(at - 2, 0) : at + 1] if mention.sentence is sentence]
    index = next(i for i, token in enumerate(sentence.tokens) if token.start == grade.start)
    is_now = standings(sentence)[index] is Standing.NOW
    if not beside:
        today = any(cue.meaning == "today" for cue in sentence.cues) or sentence.section == "exam"
        recalled = before and before.sentence.line == sentence.line and before.timing.claim < Claim.BACKGROUND
        return is_now and (today or not recalled)
    if is_now and ")" in sentence.keys[:index]:  # "EDSS 3.0 (was 2.0): pyramidal 3"
        return any(mention.timing.claim >= Claim.BACKGROUND for mention in beside)
    return (before if before and before.sentence is sentence else beside[0]).timing.claim >= Claim.BACKGROUND
