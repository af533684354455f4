"""How strongly the note ties each written value to this visit."""

from bisect import bisect_left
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
from medgraft.severity.text.vocabulary import words

_BEFORE_A_NOUN = ("link", "to", "pause")


class Claim(IntEnum):
    """How strongly the note says that a value is this visit's."""

    NOT_THEIRS = 0
    PAST = 1
    DATE_UNKNOWN = 2
    BACKGROUND = 3
    PLAIN = 4
    TODAY = 5
    CORRECTED = 6


NOT_TODAY = (Claim.PAST, Claim.DATE_UNKNOWN)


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
            and (terms.role(0) == "past" or (leading is not None and terms.role(leading) == "past"))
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
            # In "EDSS (last year 2.5): 3.0" the first value is an aside.
            aside = "close" in between and "open" not in between and number == 1
            timing = None if examined or aside else _timing_in_series(between, timings[-1], opening)
        timings.append(timing or _timing_by_place(terms, i, document))
        if number == 0 and cue is None and timings[0].claim == Claim.PAST and _names_occasion(terms, i, -1):
            opening = timings[0]
        free = end_of_time_words(terms, cue) if cue is not None and cue > i else i + 1
    return _with_unchanged(terms, values, timings)


def dated(sentence: Sentence, first: int, stop: int, document: Document) -> Timing:
    """The timing that the time words at these tokens give, with a date that stands beside them."""
    span = (sentence.tokens[first].start, sentence.tokens[stop - 1].end)
    near = [token for token in sentence.tokens[first : stop + 3] if token.key == DATE]
    if not near:
        return Timing(Claim.PAST, None, span)
    date = parse_date(near[0].text)
    if sentence.keys[first] != DATE:
        return Timing(Claim.PAST, date, (span[0], near[0].end))
    before = sentence.keys[max(first - 3, 0) : first]
    if any(cue.meaning == "past" and 0 <= first - cue.stop <= 3 for cue in sentence.cues):
        return Timing(Claim.PAST, date, span)
    match document.is_visit_day(date):
        case True:
            return Timing(Claim.TODAY, date, span)
        case None if before[-1:] != ["in"]:  # "in" takes a month or a year, not the day of a visit
            return Timing(Claim.DATE_UNKNOWN, date, span)
    return Timing(Claim.PAST, date, span)


def _timing_at(terms: Terms, cue: int, value: int, document: Document) -> Timing:
    if terms.role(cue) == "today" or (terms.role(cue) == "date" and "today" in terms.roles(cue - 2, cue)):
        # A copied block says "today" of its own day.
        return _timing_by_place(terms, value, document) if terms.sentence.earlier else Timing(Claim.TODAY)
    timing = dated(terms.sentence, terms.marks[cue].first, terms.marks[cue].stop, document)
    # A date with "was", or with an event, tells of another day whatever the date.
    told = terms.roles() & {"past_tense", "narrative"} or "counted" in terms.roles(cue, value)
    # A lone score with a date in brackets is nearly always an old one; a series may well end with today's.
    lone = not document.letterhead_dates or terms.sentence.keys.count(DATE) == 1
    aside = terms.key(cue - 1) == "(" and terms.sentence.section == "history" and lone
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
    if sentence.section in ("exam", "plan"):
        return Timing(Claim.PLAIN)
    return _timing_of_entry(sentence, document) or Timing(Claim.BACKGROUND)


def _timing_of_entry(sentence: Sentence, document: Document) -> Timing | None:
    """The date of a line that opens as "Interval history 4/6/2021:" does."""
    first = document.sentences[bisect_left(document.sentences, sentence.line, key=lambda one: one.line)]
    if first.keys[2:4] == [DATE, ":"] and first.keys[1] in words("sections", "entries"):
        return dated(first, 2, 3, document)
    return None


def _is_narrated(terms: Terms, value: int, verb: int) -> bool:
    if terms.role(verb) == "narrative" and not terms.is_one_of(verb, "events"):
        return all(terms.key(j) not in (",", ";", "(", "so") for j in range(verb, value))
    if terms.sentence.in_past_story and (verb >= 0 or terms.roles(0, value) & {"change", "cause"}):
        return True
    if _tells_event(terms, value, verb) or _names_occasion(terms, value, verb) or _is_hearsay(terms, value):
        return True
    if (
        verb >= 0
        and terms.sentence.section != "exam"
        and "after" in (terms.key(value + 1), terms.key(value + 2))
    ):
        return True
    # "was 4.0 when he stopped work", but not "when he was examined"
    places = [*range(value + 1, value + 5), *range(value if verb >= 0 else 0)]
    when = next((j for j in places if terms.key(j) == "when"), None)
    if when is None or "present_tense" in terms.roles(when, when + 6):
        return False
    return not any(terms.is_one_of(j, "examining") for j in range(when, when + 6))


def _tells_event(terms: Terms, value: int, verb: int) -> bool:
    """The past tense with a word that no scoring needs: "her entry EDSS was", "it was stopped at EDSS 7"."""
    if terms.role(verb) != "past_tense" or terms.sentence.section == "exam":
        return False
    scale = max((j for j in range(value) if terms.role(j) == "scale"), default=0)
    if scale > verb:
        return terms.is_predicate(verb + 1) and terms.key(verb + 2) == "at" and scale <= verb + 4
    named = terms.is_one_of(scale - 2, "possessives") and terms.role(scale - 1) == "word"
    return named and not (terms.is_one_of(scale - 1, "timeless") or terms.is_predicate(scale - 1))


def _is_hearsay(terms: Terms, value: int) -> bool:
    """A value that is quoted from somewhere, and was not found at this visit."""
    first = max((j for j in range(value) if terms.role(j) in ("turn", "number")), default=0)
    near = (*range(first, value), value + 1, value + 2)
    return any(terms.is_one_of(j, "hearsay") for j in near)


def _names_occasion(terms: Terms, value: int, verb: int) -> bool:
    """An occasion that the rules do not know, as in "EDSS at relocation", is not this visit."""
    if terms.sentence.section == "exam":
        return False
    scale = max((j for j in range(value) if terms.role(j) == "scale"), default=value)
    if terms.is_one_of(scale - 1, "extremes"):
        return True
    scale += terms.role(scale + 1) == "pronoun"  # "EDSS score"
    told = terms.role(verb) == "past_tense"
    # A phrase that opens the sentence reaches the value only if no other verb has used it up.
    opens = (told and not terms.roles(0, verb) & VERBS) or terms.key(0) == "per"
    for j in [scale + 1, value + 1] + [0] * opens:
        sourced = j == scale + 1 and terms.role(j) == "origin"  # "EDSS from the other hospital"
        if sourced or terms.is_one_of(j, "occasions") or (told and terms.is_one_of(j, "past_occasions")):
            noun = next(k for k in range(j + 1, len(terms) + 1) if terms.role(k) not in _BEFORE_A_NOUN)
            if terms.role(noun) == "word" and not terms.is_one_of(noun, "timeless"):
                return True
    return False


def _with_unchanged(terms: Terms, values: list[int], timings: list[Timing]) -> list[Timing]:
    """ "It was 3.0 in May and is unchanged today" gives today's value too."""
    if len(values) != 1 or timings[0].claim not in NOT_TODAY or terms.sentence.earlier:
        return timings
    return [replace(timings[0], claim=Claim.PLAIN)] if says_unchanged(terms, values[0]) else timings


def says_unchanged(terms: Terms, value: int = 0) -> bool:
    """Whether the sentence says that the score is the same now, or opens so before the value."""
    for j in range(len(terms)):
        if terms.role(j) == "same" or terms.is_one_of(j, "sames"):
            near = terms.roles(j - 3, j + 3)
            leads = j < value and not terms.roles(0, j) & {
                "past",
                "date",
                "past_tense",
                "narrative",
                "not_done",
            }
            of_other = "word" in terms.roles(j - 2, j) or "other" in terms.roles(j - 3, j)
            about_scale = terms.role(j - 1) == "pronoun" or not of_other
            now = near & {"today", "present_tense"} or terms.key(j) in ("remains", "still", "is")
            if about_scale and "negation" not in near and (leads or now):
                return True
    return False
