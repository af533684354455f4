"""Ages over 89, and years of birth that give one away."""

import datetime
import re
from collections.abc import Iterator

from medgraft.deid.detect.page import Page, Word
from medgraft.deid.detect.patterns import MEASUREMENT, preceded
from medgraft.deid.lexicon import words
from medgraft.deid.spans import Label, Span

OLDEST_AGE = 89
BIRTH_CUE = re.compile(r"\b(?:born|birth\w*|d\.?o\.?b|yob|b(?=\.)|née? le)\W[^\n\d]{0,25}\Z", re.IGNORECASE)

_OLD = re.compile(
    r"""(?: 9\d | 1[01]\d ) (?: \.\d )? (?: st|nd|rd|th|s )? (?! [\d/] | [.,]\d )
    | ninet (?: ies | ieth | y (?: [- ] (?: one|two|three|four|five|six|seven|eight|nine ) \b )? )
    | (?: (?: one|a ) \  )? hundred (?: \ and\ \w+ )?
    """,
    re.VERBOSE | re.IGNORECASE,
)
_AGE_AFTER = re.compile(
    r"""[- ]? (?: (?: years?|yrs?|y ) [-. ]{0,2} (?: old | of\ age | o\b ) | y/?o[mf]?\b | y/[mf]\b | ans\b )
    | \ ? (?: years?|yrs?|y ) \b (?!\ ago) | \ (?: (?:fe)?male | (?:wo)?man | birthday ) \b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SEX_AFTER = re.compile(r" ?[MF]\b")
_AGE_CUES = words("age_cues")
_PEOPLE = words("relatives") | {"he", "she", "who", "patient", "pt"}
_DYING = {"death", "died", "passed"}
_LINKS = words("age_links")
_MEASURES = {"t", "temp", "temperature", "tmax", "fever", "febrile", "afebrile", "walks", "walked", "walk"}


def is_long_ago(year: int) -> bool:
    """Whether someone born in this year may be over 89."""
    return datetime.date.today().year - year > OLDEST_AGE


def find_ages(page: Page) -> Iterator[Span]:
    text = page.text
    for word in page.words:
        key = word.key
        if not key.startswith(("9", "1", "ninet", "hundred")) and word.after.key != "hundred":
            continue
        if len(key) == 4 and key.isdecimal():
            if not word.label and is_long_ago(int(key)) and preceded(BIRTH_CUE, text, word.start):
                yield Span(word.start, word.end, Label.DATE)
        elif not word.label and (found := _OLD.match(text, word.start)) and _is_age(word, found):
            yield Span(*found.span(), Label.AGE)


def _is_age(word: Word, found: re.Match[str]) -> bool:
    text, end = found.string, found.end()
    if word.gap in ("/", ".", ",") and word.before.key.isdigit():
        return False
    if _AGE_AFTER.match(text, end):
        return True
    if _SEX_AFTER.match(text, end):  # 92F is a woman, unless it is a temperature
        return (
            found[0].isdigit()
            and found[0][0] == "9"
            and not any(w.key in _MEASURES for w in word.preceding(4))
        )
    if MEASUREMENT.match(text, end) or text[end : end + 1].isalpha():
        return False
    if found[0].lower().endswith("s"):
        return (
            word.prior.key in ("her", "his", "their", "early", "mid", "late")
            and word.prior.prior.key != "the"
        )
    subject = word.prior.prior.term
    ends = word.ends_phrase or word.next.term.function
    if (
        word.prior.key == "is"
        and ends
        and subject.alphabetic
        and not subject.harmless
        and (subject.given or subject.strange)
    ):
        return True
    if word.prior.key == "at" and ends and any(other.key in _DYING for other in word.preceding(8)):
        return True
    # Back over "is now" or "died of a stroke at" to a person, or to a word such as "aged".
    for _ in range(6):
        word = word.before
        if word.key in _AGE_CUES or word.key in _PEOPLE or (word.term.given and word.term.strange):
            return True
        if word.key not in _LINKS and not (word.after.key == "at" or word.before.key in ("of", "from", "a")):
            return False
    return False
