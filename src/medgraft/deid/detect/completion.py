"""Finishing what the other detectors found in part: the rest of an address, a name or a number."""

import re

from medgraft.deid.detect.page import Page, Word, between
from medgraft.deid.detect.patterns import MEASUREMENT
from medgraft.deid.detect.phrases import PEOPLE, REGIONS, continues_phrase, is_joined
from medgraft.deid.lexicon import words
from medgraft.deid.spans import Label, Span

_ID_CUES = words("id_cues", "weak_id_cues", "phone_cues", "extension_cues")
_NOUNS = (Label.NAME, Label.ORGANIZATION, Label.PLACE)
_REGION_CODES = words("region_codes")
_AFTER_PLACE = words("function_words", "institutions") - words("number_words") | {"pub", "shop", "ward"}
_PUBLIC_BODIES = {"NHS", "HSE", "VA", "NSW"}
_HOUSE_NUMBER = re.compile(r"\d{1,5}[a-z]?")
_LONGEST_PART = 7


def complete(page: Page) -> None:
    for word in reversed(page.words):
        if word.label in (Label.ADDRESS, Label.PLACE) and word.gap.strip(" .") in (",", "\n", ",\n"):
            _complete_address(page, word)
        if word.label in _NOUNS and _leads_up(word.prior):
            page.mark(word.before, word, word.label)
    for word in page.words:
        if word.label in _NOUNS:
            _complete_noun(page, word, word.label)
        elif word.label in (Label.ID, Label.PHONE):
            _complete_number(page, word, word.label)


def _complete_noun(page: Page, word: Word, label: Label) -> None:
    after = word.after
    if word.possessive and (
        word.ends_phrase or word.next.key in _AFTER_PLACE
    ):  # a shop or a ward: "at Nando's."
        page.add([Span(word.start, word.end + word.possessive, label)])
    if label == Label.NAME and after.gap in (", ", " (") and _is_old_age(after, page.text):
        page.mark(after, after, Label.AGE)
    elif label == Label.PLACE and _is_postcode(word.next, page.text):
        page.mark(after, after, Label.ADDRESS)
    elif label == Label.NAME:
        firm = after.gap == " & " or (after.gap == " " and not word.possessive and not after.term.harmless)
        if firm and after.term.titled and not after.label and continues_phrase(after):
            page.mark(word, after, label)
    elif _carries_on(after):
        page.mark(word, after, label)
    elif label == Label.ORGANIZATION and word.next.key == "in" and _is_location(word.next.next):
        page.mark(word.next, word.next.next, Label.PLACE)  # "Mercy Hospital in Dayton" is replaced as one


def _is_location(word: Word) -> bool:
    state = word.term.text in _REGION_CODES - {"MS", "ID", "OR", "CT"} or (
        word.term.titled and word.key in REGIONS
    )
    return word.label == Label.PLACE or (state and not word.label)


def _complete_address(page: Page, anchor: Word) -> None:
    """The capitalised part before a street or town: a house's name, or a street of no known kind."""
    first = last = anchor.before
    for _ in range(_LONGEST_PART):
        if not (is_joined(first) or first.gap == "/") or not _may_be_address(first.before):
            break
        first = first.before
    part = between(first, last)
    if all(word.label for word in part) or not all(map(_may_be_address, part)) or not last.term.capital:
        return
    if _HOUSE_NUMBER.fullmatch(first.key):
        page.mark(first, last, Label.ADDRESS)
    elif any(word.label == Label.NAME for word in part):
        return
    elif anchor.label == Label.ADDRESS and first.gap != " " and any(not w.term.harmless for w in part):
        page.mark(first, last, Label.ORGANIZATION if len(part) > 2 else Label.PLACE)


def _may_be_address(word: Word) -> bool:
    if word.label not in (None, *_NOUNS):
        return False
    return bool(_HOUSE_NUMBER.fullmatch(word.key)) or (word.term.capital and word.key not in PEOPLE)


def _leads_up(word: Word) -> bool:
    """A word right before a name that is strange, or has its capital in mid-sentence: `through Day Lewis`."""
    if word.term.text in _PUBLIC_BODIES:
        return not word.label
    if word.label or word.possessive or not word.term.titled:
        return False
    fits = word.key in ("an", "the") or (continues_phrase(word) and not word.term.technical)
    return word.term.strange or (fits and word.prior.term.text.islower())


def _carries_on(word: Word) -> bool:
    """A capitalised word that touches a place or institution and is nothing else."""
    if word.label or not is_joined(word):
        return False
    if not continues_phrase(word):
        return word.term.text in ("UK", "USA") and word.before.label == Label.ORGANIZATION
    term = word.term
    closes = term.titled and not term.technical and not word.next.term.capital
    return word.gap in (" & ", "-") or closes or term.strange or (term.titled and not term.harmless)


def _is_old_age(word: Word, text: str) -> bool:
    return (
        bool(re.fullmatch(r"9\d|10\d", word.key))
        and word.ends_phrase
        and not re.match(r"[/.]\d|%", text[word.end : word.end + 2])
    )


def _is_postcode(word: Word, text: str) -> bool:
    """Australia's four digits, written without the state."""
    number = re.fullmatch(r"(?!19|20[0-3])\d{4}", word.key)
    return bool(number) and not word.label and word.ends_phrase and not MEASUREMENT.match(text, word.end)


def _complete_number(page: Page, word: Word, label: Label) -> None:
    """A prefix of capitals, and further groups of digits on either side."""
    before, after = word.prior, word.next
    prefix = before.term.upper and len(before.key) <= 4 and before.key not in _ID_CUES and before.cased
    if (
        not before.label
        and label == Label.ID
        and (_is_group(before) or (prefix and not before.term.harmless))
    ):
        page.mark(before, word, label)
    last = after.ends_phrase and after.after.gap[:1] not in ("/", ":", "-", "%") and after.after.gap != "."
    if not after.label and _is_group(after) and last and not MEASUREMENT.match(page.text, after.end):
        page.mark(word, after, label)


def _is_group(word: Word) -> bool:
    return word.key.isdigit() and len(word.key) <= 4 and word.gap not in ("/", ".", ":")
