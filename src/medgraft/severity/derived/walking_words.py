"""The words of walking.toml in a sentence, and whether they are denied."""

from functools import cache

from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import NAME
from medgraft.severity.text.vocabulary import Mark, Vocabulary, rules

AIDS = ("one_aid", "two_aids")
DEVICES = (*AIDS, "wheelchair", "powered", "scooter")
_NEGATION_REACH = 8


@cache
def _vocabulary() -> Vocabulary[str]:
    vocabulary = Vocabulary([*rules("walking")["words"].items(), ("join", "and, with, :"), ("or", "or")])
    vocabulary.add_marks({",": "comma"})
    return vocabulary


def walking_words(sentence: Sentence, text: str) -> list[Mark[str]]:
    marks = _vocabulary().find(sentence.keys)
    return [mark for mark in marks if not (mark.meaning in AIDS and _is_name(mark, marks, sentence, text))]


def _is_name(mark: Mark[str], marks: list[Mark[str]], sentence: Sentence, text: str) -> bool:
    """The Walker of "Anne Walker", "WALKER, ANNE" or "Walker Street"."""
    token = sentence.tokens[mark.stop - 1]
    if not text[token.start].isupper() or text[sentence.start : sentence.end].isupper():
        return False
    known = {i for other in marks if other.meaning != "comma" for i in range(other.first, other.stop)}
    after = mark.stop + (sentence.keys[mark.stop : mark.stop + 1] == [","])
    beside = [
        sentence.tokens[i] for i in (mark.first - 1, after) if 0 <= i < len(sentence.keys) and i not in known
    ]
    return any(other.key == NAME or text[other.start].isupper() for other in beside)


def is_denied(sentence: Sentence, marks: list[Mark[str]], index: int) -> bool:
    """ "No cane or walker" denies both; "cannot walk without a cane" denies neither."""
    mark = marks[index]
    after = sentence.keys[mark.stop : mark.stop + 2]
    if after[:1] in ([":"], ["is"], ["was"], ["not"]) and not {"not", "no", "none"}.isdisjoint(after):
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
