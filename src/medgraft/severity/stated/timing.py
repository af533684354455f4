"""How strongly the note ties each written value to this visit."""

from dataclasses import dataclass, replace
from enum import IntEnum

from medgraft.severity.stated.ownership import is_patients_own
from medgraft.severity.stated.terms import TIMES, VERBS, Terms
from medgraft.severity.stated.time_words import end_of_time_words, find_time_words
from medgraft.severity.text.context import time_cues
from medgraft.severity.text.dates import WrittenDate, parse_date
from medgraft.severity.text.document import Document
from medgraft.severity.text.earlier import is_copied
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import DATE


class Claim(IntEnum):
    """How strongly the note says that a value is this visit's."""

    NOT_THEIRS = 0
    PAST = 1
    DATE_UNKNOWN = 2
    BACKGROUND = 3
    PLAIN = 4
    TODAY = 5
    CORRECTED = 6


@dataclass(frozen=True, repr=False)
class Timing:
    claim: Claim
    date: WrittenDate | None = None
    words: tuple[int, int] | None = None
    """The span of the words that date the value."""


def time_values(terms: Terms, values: list[int], document: Document) -> list[Timing]:
    """The timing of each value of a sentence."""
    timings: list[Timing] = []
    free = 0  # cues before this position date an earlier value
    opening: Timing | None = None
    for number, i in enumerate(values):
        following = values[number + 1] if number + 1 < len(values) else None
        leading, cue = find_time_words(terms, i, free, following)
        timing = None if cue is None else _timing_at(terms, cue, i, document)
        if (
            timing
            and timing.claim == Claim.DATE_UNKNOWN
            and leading is not None
            and terms.role(leading) == "past"
        ):
            timing = replace(timing, claim=Claim.PAST)  # "Prior EDSS 4.5 (2019)"
        if number == 0 and leading is not None and "origin" not in terms.roles(0, leading):
            opening = _timing_at(terms, leading, i, document)
        if not is_patients_own(terms, i, today=timing is not None and timing.claim == Claim.TODAY):
            timing = Timing(Claim.NOT_THEIRS)
        elif _is_superseded(terms, i, following, free):
            timing = timing if timing and timing.claim == Claim.PAST else Timing(Claim.PAST)
        elif "correction" in terms.roles(free, i) and (timing is None or timing.claim > Claim.DATE_UNKNOWN):
            timing = Timing(Claim.CORRECTED)
        elif timing is None and number and timings[-1].claim > Claim.NOT_THEIRS:
            examined = any(terms.key(j) in ("exam", "examination") for j in range(values[number - 1], i))
            between = terms.roles(values[number - 1], i)
            timing = None if examined else _timing_in_series(between, timings[-1], opening)
        timings.append(timing or _timing_by_place(terms, i, document))
        if number == 0 and cue is None and timings[0].claim == Claim.PAST and _names_occasion(terms, i, -1):
            opening = timings[0]
        free = end_of_time_words(terms, cue) if cue is not None and cue > i else i + 1
    return _with_unchanged(terms, values, timings)


def dated(sentence: Sentence, first: int, stop: int, document: Document) -> Timing:
    """The timing that the time words at these tokens give, with a date that stands beside them."""
    words = (sentence.tokens[first].start, sentence.tokens[stop - 1].end)
    near = [token for token in sentence.tokens[first : stop + 3] if token.key == DATE]
    if not near:
        return Timing(Claim.PAST, None, words)
    date = parse_date(near[0].text)
    if sentence.keys[first] != DATE:
        return Timing(Claim.PAST, date, (words[0], near[0].end))
    before = sentence.keys[max(first - 3, 0) : first]
    if any(cue.meaning == "past" and 0 <= first - cue.stop <= 3 for cue in sentence.cues):
        return Timing(Claim.PAST, date, words)
    match document.is_visit_day(date):
        case True:
            return Timing(Claim.TODAY, date, words)
        case None if before[-1:] != ["in"]:  # "in" takes a month or a year, not the day of a visit
            return Timing(Claim.DATE_UNKNOWN, date, words)
    return Timing(Claim.PAST, date, words)


def _timing_at(terms: Terms, cue: int, value: int, document: Document) -> Timing:
    if terms.role(cue) == "today" or (terms.role(cue) == "date" and "today" in terms.roles(cue - 2, cue)):
        # A copied block says "today" of its own day.
        return _timing_by_place(terms, value, document) if terms.sentence.earlier else Timing(Claim.TODAY)
    timing = dated(terms.sentence, terms.marks[cue].first, terms.marks[cue].stop, document)
    # A history that says "was", with a date, tells of another day whatever the date.
    told = terms.sentence.section not in ("exam", "plan") and terms.roles() & {"past_tense", "narrative"}
    # With no letterhead to compare it with, a year in brackets is most likely just that.
    aside = (
        terms.key(cue - 1) == "(" and terms.sentence.section == "history" and not document.letterhead_dates
    )
    recalled = told or aside or terms.sentence.section == "past" or is_copied(terms.sentence)
    return replace(timing, claim=Claim.PAST) if recalled and timing.claim == Claim.DATE_UNKNOWN else timing


def _is_superseded(terms: Terms, value: int, following: int | None, free: int) -> bool:
    """The start of a change, a point of comparison, or a value that was not taken again."""
    j = value - 1
    while terms.role(j) in TIMES | {"link", "scale", "pronoun"} and terms.key(j) != "at":
        j -= 1
    if terms.role(j) == "origin" or (terms.role(j) == "reference" and terms.key(j) != "since"):
        return not ("scale" in terms.roles(j, value) and not free and terms.key(j) != "from")
    if following is not None:
        arrow = terms.role(following - 1) == "to" or terms.key(following - 1) == ">"
        if arrow and not terms.roles(value + 1, following) & {"turn", "imagined"}:
            return "today" not in terms.roles(free, following)
    return "not_done" in terms.roles(0, value) and not terms.roles(free, value) & {"turn", "none"}


def _timing_in_series(between: set[str], previous: Timing, opening: Timing | None) -> Timing | None:
    """For a later value with no time words; None if it stands on its own."""
    was_past = previous.claim == Claim.PAST
    if "present_tense" in between:
        return None
    if was_past and between & {"to", "limit"}:
        return opening  # "In 2018 it rose from 2 to 4"
    if ("turn" in between or (was_past and "scale" in between)) and "past_tense" not in between:
        return None  # "They scored it 2.0, but I get 3.5"
    return None if "scale" in between and previous.claim >= Claim.BACKGROUND else Timing(Claim.PAST)


def _timing_by_place(terms: Terms, value: int, document: Document) -> Timing:
    """With no time words of its own, a value has the time of its section, its story and its verb."""
    sentence = terms.sentence
    if source := sentence.earlier:
        cue = next((cue for cue in time_cues(source) if cue.meaning == "date"), None)
        timing = dated(source, cue.first, cue.stop, document) if cue else Timing(Claim.PAST)
        return replace(timing, claim=Claim.PAST) if is_copied(sentence) else timing
    verb = max((j for j in range(value) if terms.role(j) in VERBS), default=-1)
    if terms.role(verb) == "present_tense":
        return Timing(Claim.PLAIN)
    if sentence.section == "past" or _is_narrated(terms, value, verb):
        return Timing(Claim.PAST)
    return Timing(Claim.PLAIN if sentence.section in ("exam", "plan") else Claim.BACKGROUND)


def _is_narrated(terms: Terms, value: int, verb: int) -> bool:
    if terms.role(verb) == "narrative" and not terms.is_one_of(verb, "events"):
        return all(terms.key(j) not in (",", ";", "(") for j in range(verb, value))
    if terms.sentence.in_past_story and (verb >= 0 or terms.roles(0, value) & {"change", "cause"}):
        return True
    if _names_occasion(terms, value, verb):
        return True
    if (
        verb >= 0
        and terms.sentence.section != "exam"
        and "after" in (terms.key(value + 1), terms.key(value + 2))
    ):
        return True
    # "was 4.0 when he stopped work", but not "when he was examined"
    when = next((j for j in range(value + 1, value + 5) if terms.key(j) == "when"), None)
    if when is None or "present_tense" in terms.roles(when, when + 6):
        return False
    return not any(terms.is_one_of(j, "examining") for j in range(when, when + 6))


def _names_occasion(terms: Terms, value: int, verb: int) -> bool:
    """An occasion that the rules do not know, as in "EDSS at relocation", is not this visit."""
    if terms.sentence.section == "exam":
        return False
    scale = max((j for j in range(value) if terms.role(j) == "scale"), default=value)
    places = [scale + 1, value + 1] + [0] * (verb > scale)
    for j in places:
        if terms.is_one_of(j, "occasions") or (j == 0 and terms.is_one_of(j, "sources")):
            noun = next(k for k in range(j + 1, len(terms) + 1) if terms.role(k) not in ("link", "to"))
            if terms.role(noun) == "word" and not terms.is_one_of(noun, "timeless"):
                return True
    return False


def _with_unchanged(terms: Terms, values: list[int], timings: list[Timing]) -> list[Timing]:
    """ "It was 3.0 in May and is unchanged today" gives today's value too."""
    if len(values) != 1 or timings[0].claim not in (Claim.PAST, Claim.DATE_UNKNOWN) or terms.sentence.earlier:
        return timings
    for j in range(len(terms)):
        if terms.role(j) == "same" or terms.key(j) in ("unchanged", "same", "stable", "identical"):
            near = terms.roles(j - 3, j + 3)
            leads = j < values[0] and not terms.roles(0, j) & {"past", "date", "past_tense", "not_done"}
            about_scale = "word" not in terms.roles(j - 2, j) and "other" not in terms.roles(j - 3, j)
            if about_scale and "negation" not in near and (leads or near & {"today", "present_tense"}):
                return [replace(timings[0], claim=Claim.PLAIN)]
    return timings
