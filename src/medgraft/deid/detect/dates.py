"""Dates finer than a year, and times of day."""

import re
from collections.abc import Iterator

from medgraft.deid.detect.page import Page, Word
from medgraft.deid.detect.patterns import MEASUREMENT, UNIT, matches, preceded
from medgraft.deid.lexicon import any_of, words
from medgraft.deid.spans import Label, Span
from medgraft.notes.dates import MONTHS

_FRENCH = "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre"
MONTH_NUMBERS = {
    name: number
    for number, (english, french) in enumerate(zip(MONTHS, _FRENCH.split(), strict=True), 1)
    for name in (english.lower(), english[:3].lower(), french)
} | {"sept": 9, "febuary": 2}
# Alone, these may be a verb, a scan (OCT), a drug chart (MAR) or "decreased"; and those a person.
_ALSO_WORDS = {"may", "march", "mar", "mars", "oct", "dec", "sep", "aug"}
_ALSO_NAMES = {"april", "may", "june", "august", "jan", "jun", "mai", "avril"}
_MONTH_CUES = words("month_cues")
_FEASTS = words("feasts")
_WEEKDAYS = words("weekdays")

_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th|er)?"
_DAYS = rf"(?:{_DAY}(?: ?(?:-|/|&|and|to) ?{_DAY})?|(?:(?:twenty|thirty)[- ])?{any_of('ordinals')})"
_YEAR = r"(?:19|20)\d\d"
_SPOKEN_YEAR = rf"(?:nineteen|twenty|two thousand(?: and)?)(?:[ -]{any_of('number_words')}\b){{1,2}}"
_GAP = r" {0,2}\n? {0,2}"
_ENDS = rf"(?![\w/]|[.,:]\d|{UNIT}|-(?:year|month|week|day))"
_DAY_BEFORE = re.compile(
    rf"(?<![\w/])(?<!\d[.,:])(?:the )?{_DAYS}(?:(?: day)? of{_GAP}|[-/.]?{_GAP})\Z", re.I
)
_YEAR_BEFORE = re.compile(rf"\b{_YEAR}[-/ ]\Z")
_DAY_AFTER = re.compile(rf"(?:[-/]| the |\.? {{0,2}}|{_GAP}){_DAYS}(?:{_ENDS}|(?=[,/]\d\d))", re.I)
_YEAR_AFTER = re.compile(
    rf"\.?(?:,?{_GAP}|[-/]| of )(?:{_YEAR}(?!\d|{UNIT})|{_SPOKEN_YEAR})|\.?,? ?'\d\d\b|[-/]\d\d\b", re.I
)
_SHORT_YEAR_AFTER = re.compile(rf",? \d\d{_ENDS}", re.I)
_PART_BEFORE = re.compile(r"\b(?:early|mid|late)[ -]\Z", re.I)
_WEEKDAY_BEFORE = re.compile(rf"\b{any_of('weekdays')}\.?,? (?:the )?\Z", re.I)
_MONTH = f"(?:{'|'.join(MONTH_NUMBERS)})"
_COMPACT = re.compile(rf"\d\d?{_MONTH}(?:{_YEAR}|\d\d)?|{_MONTH}(?:{_YEAR}|\d\d)")

_NUMERIC = re.compile(
    rf"""(?=\d) (?<![\d/]) (?<!\d\.)
    (?: (?P<iso> {_YEAR} (?P<a>[-/.]) [01]?\d (?P=a) [0-3]?\d (?: T\d\d:[\d:.]+ (?: Z | [+-]\d\d:?\d\d )? )? )
      | (?P<first>[0-3]?\d) (?: -[0-3]?\d(?=/) )? (?P<b> \ ?[-/.]\ ? | \  )
        (?P<second>[0-3]?\d) (?P=b) (?P<year> {_YEAR} | \d\d )
      | (?P<month> (?: 0?[1-9] | 1[0-2] ) [/-]{_YEAR} | (?: 0[1-9] | 1[0-2] ) \.{_YEAR}
                 | {_YEAR}[-/] (?: 0[1-9] | 1[0-2] ) )
      | (?P<roman> [0-3]?\d \. (?i: [ivx]{{1,4}} ) \. (?: {_YEAR} | \d\d ) )
      | (?P<short> [0-3]?\d/\d\d? ) ) (?! [\d/] | \.\d )
    """,
    re.VERBOSE,
)
_SURE_CUE = re.compile(rf"\b{any_of('day_cues', 'weekdays')}[:,]? \(?\Z", re.I)
_DATE_AFTER = re.compile(r" ?- ?(\d\d?)/(?:1[1-9]|[23]\d)\b")
_TIME_CUE = re.compile(r"\b(?:after|before|by|effective|starting|through|thru) \Z", re.I)
_SCORED = re.compile(rf"\b{any_of('scored')}\b[^.\n]{{0,30}}\Z", re.I)
_SITE = r"(?:at|in|on) (?:the )?(?:toes?|ankles?|knees?|thumbs?|left|right)"
_SCORE_AFTER = re.compile(rf"[+-](?!\d)| (?:{_SITE}|{any_of('scored', 'score_followers')})\b(?!:)", re.I)
_DATE_BEFORE = re.compile(
    r"(?:\d/(?:1[3-9]|[23]\d|[189]|11)|(?:1[3-9]|[23]\d)/\d\d?) ?(?:-|\+|&|and|to|,) ?\Z"
)
# In a log whose last entry began with a date, so does the next.
_LOG_ENTRY = re.compile(r"\n(?:(?:1[3-9]|[23]\d)/\d|\d\d?/(?:1[3-9]|[23]\d)\b(?<!/[23]0)|\d\d?/\d\d?/\d\d)")
_LOG_REACH = 600
# Muscle grades, reflexes, murmurs, recall, pain, and the British 3/7 and 3/12 for days and months.
_SCALES = {2, 3, 4, 5, 6, 7, 10, 12}
_LARGE_SCALES = {36, 38, 40, 48, 50, 52, 56, 60, 63, 80, 84}

_LONE_DAY = re.compile(r"\d\d?(?:st|nd|rd|th)")
_HOLIDAY = re.compile(
    rf"""(?: {any_of("feasts")} | good\ friday | new\ year | bonfire\ night ) (?: 's )?
        (?: \ (?: day|eve|sunday|monday|weekend ) )? (?: ,?\ {_YEAR} )? \b (?! \ (?: disease|factor|tree ) )
    | (?: st\.?\  )? {any_of("named_days")} (?: '?s )? \ day (?: ,?\ {_YEAR} )?
        \b (?! \ (?-i:[A-Z][a-z]) | \ \d )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_HOLIDAY_STARTS = words("feasts", "named_days") | {"good", "new", "bonfire", "st"}
_TIME = re.compile(
    r"(?<![\d:.])(?:(?:[01]?\d|2[0-3])(?::[0-5]\d){1,2}(?: ?[ap]m)?|1?\d(?:\.[0-5]\d)? ?[ap]m)\b", re.I
)


def find_dates(page: Page) -> Iterator[Span]:
    text = page.text
    for span in (*_named(page), *_numeric(text), *_lone_days(page)):
        lead = preceded(_WEEKDAY_BEFORE, text, span.start, 16) or preceded(_PART_BEFORE, text, span.start, 8)
        yield Span(lead.start(), span.end, Label.DATE) if lead else span
    for word in page.words:
        if _is_named_day(word):
            yield Span(word.start, word.next.end, Label.DATE)
        if word.key.removesuffix("s") in _HOLIDAY_STARTS or word.key in _HOLIDAY_STARTS:
            found = _HOLIDAY.match(text, word.start)
            if found and (word.term.capital or not word.cased or word.key in _FEASTS):
                yield Span(*found.span(), Label.DATE)


def _is_named_day(word: Word) -> bool:
    """A holiday that no list holds: `Paddy's Day`, `on Mothering Sunday`."""
    day = word.next
    if not (word.term.titled and day.term.titled) or day.next.term.capital or day.next.key[:1].isdigit():
        return False
    if word.possessive:
        return day.key in ("day", "night", "eve")
    return word.prior.term.text in ("on", "since") and (day.key == "day" or day.key in _WEEKDAYS)


def find_times(text: str) -> Iterator[Span]:
    return matches(_TIME, text, Label.TIME)


def _named(page: Page) -> Iterator[Span]:
    """Dates around the name of a month."""
    for word in page.words:
        if word.key in MONTH_NUMBERS:
            start, end = _around(word, page.text)
            if (start, end) != (word.start, word.end) or _is_month_alone(word):
                yield Span(start, end, Label.DATE)
        elif word.term.titled and word.term.strange and _is_foreign_month(word):
            yield Span(word.before.start, word.after.end, Label.DATE)
        elif not word.term.alphabetic and _COMPACT.fullmatch(word.key):
            yield Span(word.start, word.end, Label.DATE)


def _is_foreign_month(word: Word) -> bool:
    return bool(re.fullmatch(_DAY, word.prior.key) and re.fullmatch(_YEAR, word.next.key))


def _around(month: Word, text: str) -> tuple[int, int]:
    """The month with its day and year."""
    before = preceded(_DAY_BEFORE, text, month.start, 30)
    after = _DAY_AFTER.match(text, month.end)
    if after and after[0].startswith(".") and len(month.key) > 4:
        after = None  # the stop after a month in full ends the sentence
    end = after.end() if after else month.end
    year = _YEAR_AFTER.match(text, end)
    if not year and bool(before) != bool(after):
        year = _SHORT_YEAR_AFTER.match(text, end)
    if after:  # the number before is not a second day: "visit 2 March 4, 2020"
        before = None if year else preceded(_YEAR_BEFORE, text, month.start) or before
    verb = month.key == "may" and not month.term.titled and month.next.term.alphabetic and not (year or after)
    if verb and before and before[0].strip().isdigit():  # "grade 2 may improve"
        before = None
    return before.start() if before else month.start, year.end() if year else end


def _is_month_alone(word: Word) -> bool:
    if word.possessive and word.key in _ALSO_NAMES:
        return False
    if word.key not in _ALSO_WORDS and word.key not in _ALSO_NAMES:
        return True
    term, cued = word.term, word.before.key in _MONTH_CUES and word.gap in (" ", "-")
    if term.titled:
        surname_follows = word.next.term.titled and word.next.term.listed
        plain_month = word.key not in _ALSO_NAMES and not word.opens_sentence
        return not surname_follows and (cued or plain_month or "/" in (word.gap, word.after.gap))
    if word.gap == " (" and word.ends_phrase and not word.cased and len(word.key) > 3:
        return True
    if word.key in _ALSO_WORDS:
        sure = word.before.key in ("in", "since", "until", "last", "next", "early", "mid", "late")
        return cued and sure and not (word.cased and (term.upper or word.key in ("dec", "sep")))
    return cued


def _lone_days(page: Page) -> Iterator[Span]:
    """`on the 9th` and `Sunday 23rd`, but not `in the 4th and 5th fingers`."""
    for word in page.words:
        if word.term.alphabetic or not _LONE_DAY.fullmatch(word.key):
            continue
        first = word.prior if word.prior.key == "the" else word
        cued = first.before.key in _WEEKDAYS or (
            first is not word and first.prior.key in _MONTH_CUES - {"in", "of"}
        )
        cued = cued or (first is not word and first.prior.key == "on")
        counts = any(
            _LONE_DAY.fullmatch(w.key) and w.next.term.generic for w in (word.after, word.after.after)
        )
        ends = (word.ends_phrase and word.after.gap != "-") or word.next.term.function
        if cued and ends and not counts:
            yield Span(first.start, word.end, Label.DATE)


def _numeric(text: str) -> Iterator[Span]:
    return (Span(*found.span(), Label.DATE) for found in _NUMERIC.finditer(text) if _is_date(found))


def _is_date(found: re.Match[str]) -> bool:
    measured = MEASUREMENT.match(found.string, found.end())
    if not found["year"]:
        return bool(found["iso"] or found["roman"]) or (
            not measured and (bool(found["month"]) or _is_short_date(found))
        )
    low, high = sorted((int(found["first"]), int(found["second"])))
    if not (1 <= low <= 12 and high <= 31):
        return False
    if len(found["year"]) == 4:
        return found["b"] != " " or len(found["first"] + found["second"]) == 4
    return " " not in found["b"] and not measured


def _is_short_date(found: re.Match[str]) -> bool:
    """Whether `3/14` is a date, and not a grade, an acuity, a level of the spine or a score."""
    text, (start, end) = found.string, found.span()
    first, second = map(int, found[0].split("/"))
    if not first or not second or min(first, second) > 12 or text[start - 1 : start].isalpha():
        return False
    if found[0].startswith("0") or "/0" in found[0]:
        return True
    if _SCORE_AFTER.match(text, end):
        return False
    scored = preceded(_SCORED, text, start)
    acuity = first == 6 and second in (6, 9, 12, 15, 18, 24)
    scale = (first <= second and second in _SCALES) or max(first, second) <= 5 or first == second or acuity
    if text[start - 1 : start] == "\n" and _LOG_ENTRY.search(text, max(0, start - _LOG_REACH), start - 1):
        return True
    if preceded(_SURE_CUE, text, start):
        return not (scale and scored) and second not in _LARGE_SCALES
    if not scale:
        return not scored and second not in _LARGE_SCALES
    timed = max(first, second) > 5 and second not in (7, 10, 12) and preceded(_TIME_CUE, text, start)
    until = None if acuity else _DATE_AFTER.match(text, end)
    ranged = preceded(_DATE_BEFORE, text, start) or (until and int(until[1]) == first)
    return bool(timed or ranged) and not scored
