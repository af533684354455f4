"""The words of walking.toml in a sentence, and whether they are denied."""

from functools import cache

from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.vocabulary import Mark, Vocabulary, rules

AIDS = ("one_aid", "two_aids")
DEVICES = (*AIDS, "wheelchair", "powered", "scooter")
_NEGATION_REACH = 8
_WITH_IT = {"with_it": "join", "without_it": "negation"}


@cache
def walking_vocabulary() -> Vocabulary[str]:
    return Vocabulary(rules("walking")["words"].items(), {",": "comma"})


def with_aids_named(marks: list[Mark[str]], last: str | None) -> list[Mark[str]]:
    """The marks with the "it" of "without it" read as the aid that was named last."""
    named = []
    for mark in marks:
        last = mark.meaning if mark.meaning in AIDS else last
        if mark.meaning not in _WITH_IT:
            named.append(mark)
        elif last:
            it = mark.stop - 1
            named += [Mark(_WITH_IT[mark.meaning], mark.first, it), Mark(last, it, mark.stop)]
    return named


def is_denied(sentence: Sentence, marks: list[Mark[str]], index: int) -> bool:
    """ "No cane or walker" denies both; "cannot walk without a cane" denies neither."""
    mark = marks[index]
    after = sentence.keys[mark.stop : mark.stop + 2]
    if after[:1] in ([":"], ["is"], ["was"], ["not"]) and not {"not", "no", "none"}.isdisjoint(after):
        return True
    if after[:1] == ["away"]:  # "has put the cane away"
        return True
    listed = any(other.meaning == "or" for other in marks[max(index - 1, 0) : index + 4])
    edge = mark.first
    for i in range(index - 1, -1, -1):
        before = marks[i]
        if edge - before.stop > _NEGATION_REACH:
            break
        if before.meaning == "negation" or (before.meaning == "unaided" and listed):
            return not (sentence.keys[before.first] == "without" and _follows_negation(marks, i))
        parts = before.meaning == "join" and not (i and marks[i - 1].meaning == "walk")
        if parts or (before.meaning == "comma" and not listed):
            break
        edge = before.first if before.meaning in DEVICES else edge
    return False


def _follows_negation(marks: list[Mark[str]], index: int) -> bool:
    for before in reversed(marks[max(index - 4, 0) : index]):
        if before.meaning in ("comma", "join", "stop"):
            break
        if before.meaning in ("unable", "negation"):
            return True
    return False
