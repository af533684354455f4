"""Whether each token of a sentence speaks of this patient now, in the manner of the ConText algorithm."""

from collections.abc import Iterator
from enum import Enum
from functools import cache

from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import DATE, NUMBER, RATIO
from medgraft.severity.text.vocabulary import Mark, Vocabulary, rules, words

_REFERENCE_REACH = 7
_PERSON_REACH = 4
_SPANS = ("than", "since", "over", "for", "during", "within", "in")


class Standing(Enum):
    NOW = "now"
    PAST = "past"
    IMAGINED = "imagined"
    OTHERS = "others"


def cue_listings() -> list[tuple[str, str]]:
    return [*rules("context")["cues"].items(), ("date", DATE)]


@cache
def context_vocabulary() -> Vocabulary[str]:
    vocabulary = Vocabulary(cue_listings())
    vocabulary.add_marks({",": "pause", "(": "open", "[": "open", ")": "close", "]": "close"})
    return vocabulary


def time_cues(sentence: Sentence) -> list[Mark[str]]:
    """The cues that date a statement: not the 2019 of "stable since 2019"."""
    cues, reach = [], -1
    for cue in sentence.cues:
        if cue.meaning == "reference":
            reach = cue.stop + _REFERENCE_REACH
        elif cue.meaning in ("turn", "close", "present_tense") or sentence.keys[cue.first] in (
            ",",
            ":",
            "and",
        ):
            reach = -1
        elif cue.meaning == "today" or (cue.meaning in ("past", "date") and cue.first > reach):
            cues.append(cue)
        elif cue.meaning in ("past", "date"):
            reach = cue.stop + 2  # "since her last visit in March"
    return cues


def is_subject(sentence: Sentence, person: Mark[str]) -> bool:
    """Whether what follows is said of this other person, rather than by them or in their company."""
    after = sentence.keys[person.stop : person.stop + _PERSON_REACH]
    if not words("context", "informs").isdisjoint(after) or after[:2] == ["has", "to"]:
        return False
    if {"who", "whose"} & set(after) or after[:1] == ["edss"] or after[:2] == ["(", "edss"]:
        return True
    before = sentence.keys[max(person.first - 3, 0) : person.first]
    return words("context", "objects").isdisjoint(before) or after[:1] in (
        ["has"],
        ["with"],
        ["uses"],
        ["had"],
    )


def standings(sentence: Sentence) -> list[Standing]:
    """The standing of each token. A cue reaches forward to the end of its statement or bracket."""
    size = len(sentence.keys)
    if sentence.section == "family" or any(cue.meaning == "cohort" for cue in sentence.cues):
        return [Standing.OTHERS] * size
    if sentence.earlier:
        return [Standing.PAST] * size
    examined = sentence.section == "exam"
    dating = time_cues(sentence)
    storytelling = ("narrative", "past_tense") if sentence.in_past_story else ("narrative",)
    state = usual = Standing.PAST if sentence.section == "past" else Standing.NOW
    result = [state] * size
    outside: list[Standing] = []
    statement = clause = 0
    present = conditional = False  # a present verb in this statement; an "if" that still holds

    for cue in sentence.cues:
        meaning, before, start = cue.meaning, state, cue.first
        if meaning == "turn":
            keeps = state is Standing.OTHERS and sentence.keys[start] != ";"
            state, statement, clause = state if keeps else usual, start, start
            present = conditional = False
        elif meaning == "pause":
            clause = start
            if (
                examined
                and state is Standing.PAST
                and result[0] is Standing.NOW
                and sentence.keys[start] == ","
            ):
                state = Standing.NOW
        elif meaning == "open":
            outside.append(state)
        elif meaning == "close":
            state = outside.pop() if outside else state
        elif meaning == "person":
            state = Standing.OTHERS if is_subject(sentence, cue) else state
        elif state is Standing.OTHERS:
            state = usual if meaning == "patient" else state
        elif meaning in ("condition", "teaching", "imagined"):
            state, conditional = Standing.IMAGINED, conditional or meaning != "imagined"
        elif meaning in ("today", "present_tense"):
            new_clause = result[max(clause - 1, 0)] is state and clause > statement
            if state is Standing.PAST or (not conditional and new_clause and meaning == "present_tense"):
                state, start = Standing.NOW, clause if clause > statement else start
            present = True
        elif state is Standing.IMAGINED:
            continue
        elif meaning == "unrelated":
            state, start = Standing.OTHERS, _clause_start(sentence, statement, start)
        elif meaning == "resolved":
            result[statement:start] = [Standing.PAST] * (start - statement)
            state = Standing.PAST if start - clause <= 1 or sentence.keys[start] == "transient" else state
        elif cue in dating and not (examined and meaning == "date"):
            state = Standing.PAST
            if not (present or examined or (outside and meaning == "past")):
                start = _clause_start(sentence, statement, start)
        elif meaning in storytelling and not (examined or present):
            state, start = Standing.PAST, clause
        if state is not before:
            result[start:] = [state] * (size - start)
    for position in _points_of_comparison(sentence):
        result[position] = Standing.PAST
    return result


def _points_of_comparison(sentence: Sentence) -> Iterator[int]:
    """The old number in "4/5, compared with 3/5" and in "from 6/60 to 6/12"."""
    keys = sentence.keys
    compared = {
        cue.stop for cue in sentence.cues if cue.meaning == "reference" and keys[cue.first] not in _SPANS
    }
    for i, key in enumerate(keys):
        if key in (NUMBER, RATIO) and (
            i in compared or (keys[i - 1] == "from" and "to" in keys[i + 1 : i + 4])
        ):
            yield i


def _clause_start(sentence: Sentence, statement: int, position: int) -> int:
    """A closing date reaches back over "weakness and numbness in 2018", but not over a comma."""
    commas = (i for i in range(position - 2, statement, -1) if sentence.keys[i] == ",")
    return next(commas, statement)
