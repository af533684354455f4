"""Which of a sentence's time words belong to which value."""

from medgraft.severity.stated.terms import BREAKS, TIMES, VERBS, Terms
from medgraft.severity.text.context import time_cues

_COMPARES = {"reference", "origin", "same", "change", "to"}
_ENDS_TRAIL = _COMPARES | {"turn", "negation", "cause", "other", "system", "scale", "close", "end"}
_NOUNS = ("word", "other", "unit", "counted")
_BESIDE_A_TIME = TIMES | {"link", "past_tense", "difference"}


def find_time_words(
    terms: Terms, value: int, free: int, following: int | None
) -> tuple[int | None, int | None]:
    """The positions of the time before the value, from `free` on, and of the one that dates it."""
    leading, trailing = _leading(terms, value, free), _trailing(terms, value, following)
    if trailing is None:
        return leading, leading
    if leading is not None and following is not None:
        # In "2019 3.0 2020 3.5" each time belongs to the value after it.
        parted = terms.roles(trailing + 1, following) & {"to", "pause", "turn", "open"}
        if not parted or terms.key(trailing + 1) == ":":
            return leading, leading
    return leading, trailing


def end_of_time_words(terms: Terms, cue: int) -> int:
    """Past the "in March" of "last visit in March"."""
    while terms.role(cue) in TIMES or (terms.role(cue) == "link" and terms.role(cue + 1) == "date"):
        cue += 1
    return cue


def _leading(terms: Terms, value: int, free: int) -> int | None:
    """The nearest time before the value that is not about something else."""
    dating = {cue.first for cue in time_cues(terms.sentence)}
    passed: set[str] = set()
    parted = False
    for j in range(value - 1, free - 1, -1):
        role = terms.role(j)
        if role == "turn":
            break
        if role == "date" and terms.role(j - 1) == "open" and "close" not in passed:
            return j  # "since her last visit (March 2020, EDSS 2.0)"
        if role == "date" and terms.role(j + 1) == "close" and "scale" in terms.roles(terms.opening(j), j):
            continue  # a citation: "(Kurtzke, 1983)"
        compared = free > 0 and "reference" in terms.roles(j - 2, j) and "scale" not in passed
        if role in TIMES and (compared or terms.marks[j].first in dating):
            if role == "today":
                reaches = "not_done" not in passed | terms.roles(j - 1, j)
            elif "present_tense" in passed:
                reaches = not passed & {"word", "pause"}  # "her last EDSS is"
            else:
                reaches = not (parted and passed & {"word", "scale"}) or bool(passed & VERBS)
            if reaches or (role != "today" and "present_tense" not in passed and _opens_sentence(terms, j)):
                return j
        # "She was ill in 2016, with an EDSS of 7" is all one telling.
        told = terms.key(j + 1) == "with" and terms.roles(0, j) & VERBS == {"past_tense"}
        parted = parted or (role == "pause" and not (told or terms.is_one_of(j, "binders")))
        passed.add("link" if terms.is_predicate(j) else role)
    return None


def _opens_sentence(terms: Terms, cue: int) -> bool:
    """As in "At diagnosis in 2010, EDSS 2.0", and unlike "Diagnosed in 2010, EDSS 2.0"."""
    opens = terms.is_one_of(0, "prepositions") or (terms.role(0) in TIMES and terms.role(1) not in _NOUNS)
    return (
        opens
        and all(terms.key(j) != "," for j in range(cue))
        and (terms.key(cue + 1) == "," or "word" not in terms.roles(cue + 1, cue + 3))
    )


def _trailing(terms: Terms, value: int, following: int | None) -> int | None:
    """A time in the value's own phrase, or alone in the bracket or clause after it."""
    present = "present_tense" in terms.roles(value - 3, value)
    j, foreign = value + 1, False
    while terms.role(j) == "scale" or (terms.role(j) == "link" and terms.key(j) in ("on", "the")):
        j += 1
    j += terms.role(j) == "origin" and terms.role(j + 1) in TIMES and following is None  # "3.0 from 2019"
    while j != following and (role := terms.role(j)) not in _ENDS_TRAIL:
        if role == "past" and terms.key(j + 2) == "today" and terms.role(j + 1) == "word":
            return j + 2  # "pre-infusion today"
        if role in TIMES:
            return None if foreign and present and role != "today" else j
        if terms.sentence.keys[terms.marks[j].stop - 1] in ("|", "than"):
            return None
        if role in BREAKS and terms.key(j) != "as":
            stop = _clause_stop(terms, j)
            cues = [k for k in range(j + 1, stop) if terms.role(k) in TIMES]
            beside = (k for k in range(j + 1, stop) if not (role == "open" and terms.is_predicate(k)))
            alone = {terms.role(k) for k in beside} - {"pause"} <= _BESIDE_A_TIME
            if cues and alone and terms.key(j) != "and" and not (terms.key(stop) == ":" and following):
                return cues[0]
            if role != "open" or (following is not None and following < stop):
                return None
            j = stop
        foreign = foreign or role == "word"
        j += 1
    return None


def _clause_stop(terms: Terms, start: int) -> int:
    if terms.role(start) == "open":
        return terms.closing(start)
    return next((j for j in range(start + 1, len(terms)) if terms.role(j) in BREAKS), len(terms))
