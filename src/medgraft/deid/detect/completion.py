"""Finishing what the other detectors found in part: the rest of an address, a name or a number."""

import re

from medgraft.deid.detect.names import VERBS
from medgraft.deid.detect.page import Page, Word, between
from medgraft.deid.detect.patterns import MEASUREMENT
from medgraft.deid.detect.phrases import (
    CLINICAL_NOUNS,
    HEADS,
    INSTITUTION_WORDS,
    PEOPLE,
    REGIONS,
    continues_phrase,
    is_clinical,
    is_joined,
    is_led,
    region_end,
)
from medgraft.deid.lexicon import FINDINGS, words
from medgraft.deid.spans import Label, Span

_ID_CUES = words("id_cues", "weak_id_cues", "phone_cues", "extension_cues")
_NOUNS = (Label.NAME, Label.ORGANIZATION, Label.PLACE)
_REGION_CODES = words("region_codes")
_AFTER_PLACE = words("function_words", "institutions") - words("number_words") | {"pub", "shop", "ward"}
_CREDENTIALS = words("credentials")
_NAME_LABELS = words("name_labels") | {"cc", "client", "patient", "pt"}
_UNITS = words("units")
_PUBLIC_BODIES = {"NHS", "HSE", "VA", "NSW"}
_HOUSE_NUMBER = re.compile(r"\d{1,5}[a-z]?")
_LOCATED = (Label.ADDRESS, Label.ORGANIZATION, Label.PLACE)
_SMALL_WORDS = {"of", "the", "de", "du", "des", "la", "na", "y"}
_EXTENSION = re.compile(r"(?!19|20[0-3])\d{4,5}\)")
_LONGEST_PART = 7
_LONGEST_LINE = 14


def complete(page: Page) -> None:
    for word in reversed(page.words):
        if word.label in (Label.ADDRESS, Label.PLACE) and word.gap.strip(" .") in (",", "\n", ",\n"):
            _complete_address(page, word)
        if word.label == Label.ORGANIZATION and word.prior.key == "and" and _is_first_half(word.prior.prior):
            page.mark(word.prior.prior, word, word.label)
        if word.label in _NOUNS and word.term.titled and len(word.key) > 3 and _is_house_at(word.prior):
            page.mark(word.prior, word, Label.ADDRESS)
        if word.label in _NOUNS and _leads_up(word.prior):
            page.mark(word.before, word, word.label)
    for word in page.words:
        if word.label in _NOUNS:
            _complete_noun(page, word, word.label)
        elif word.label in (Label.ID, Label.PHONE):
            _complete_number(page, word, word.label)
    for line in page.lines:
        _complete_line(page, line)


def _complete_line(page: Page, line: list[Word]) -> None:
    """In a letterhead or address, what is capitalised beside a known part is another part."""
    if len(line) > _LONGEST_LINE or not any(
        w.label in _LOCATED for w in (line[0].before, *line, line[-1].after)
    ):
        return
    short = len(line) <= _LONGEST_PART
    for part in _parts(line):
        first, last, labels = part[0], part[-1], {word.label for word in part}
        if (
            None not in labels
            or not (short or first.cased or first.before.label in _LOCATED)
            or not _is_title(part)
        ):
            continue
        if Label.ORGANIZATION in labels and not (first.label or first.term.function):
            page.mark(first, next(w for w in part if w.label == Label.ORGANIZATION), Label.ORGANIZATION)
        elif is_clinical(part):
            continue
        elif labels == {None, Label.PLACE} and short and first.cased:
            page.mark(first, last, Label.PLACE)
        elif labels == {None} and _is_address_part(part):
            page.mark(first, last, Label.ORGANIZATION if len(part) > 1 else Label.PLACE)


def _is_address_part(part: list[Word]) -> bool:
    neighbours = (part[0].before.label in _LOCATED) + (part[-1].after.label in _LOCATED)
    unusual = any(not (word.term.harmless or word.term.medical or region_end(word)) for word in part)
    return bool(neighbours) and (unusual or (neighbours == 2 and part[0].before.label == Label.ADDRESS))


def _parts(line: list[Word]) -> list[list[Word]]:
    """The line, cut at its punctuation."""
    parts = [[line[0]]]
    for word in line[1:]:
        if is_joined(word):
            parts[-1].append(word)
        else:
            parts.append([word])
    return parts


def _is_title(part: list[Word]) -> bool:
    """Capitalised throughout, and no sentence, form field or job."""
    first, last = part[0], part[-1]
    sentence = first.gap.strip(" ,|/-(") == "." or (last.after.gap.startswith(".") and not last.label)
    if sentence or ":" in first.gap or any(word.is_heading or word.key in PEOPLE for word in part):
        return False
    return all(word.label or word.term.capital or word.key in _SMALL_WORDS for word in part)


def _complete_noun(page: Page, word: Word, label: Label) -> None:
    after = word.after
    # A shop or a ward: "at Nando's".
    if word.possessive and (word.ends_phrase or word.next.key in _AFTER_PLACE or is_led(_run_start(word))):
        page.add([Span(word.start, word.end + word.possessive, label)])
    age = after.next if after.key in ("at", "now") else after
    if after.key in _SMALL_WORDS - {"of", "the"} and word.next is after and after.next.label in _NOUNS:
        page.mark(word, after.next, label)
    elif label == Label.NAME and after.gap in (", ", " (") and _is_old_age(age, page.text):
        page.mark(age, age, Label.AGE)
    elif label == Label.NAME and after.gap == " (" and _EXTENSION.match(page.text, after.start):
        page.mark(after, after, Label.PHONE)
    elif label == Label.PLACE and _is_postcode(word.next, page.text):
        page.mark(after, after, Label.ADDRESS)
    elif label == Label.NAME:
        if not after.label and _carries_name_on(after):
            page.mark(word, after, label)
    elif after.key == "and" and after.gap == " " and _carries_on(after.next) and word.term.generic:
        page.mark(word, after.next, label)
    elif _carries_on(after):
        page.mark(word, after, label)
    elif label == Label.ORGANIZATION and word.next.key == "in" and _is_location(word.next.next):
        page.mark(word.next, word.next.next, Label.PLACE)  # "Mercy Hospital in Dayton" is replaced as one


def _carries_name_on(word: Word) -> bool:
    """The rest of a name that is made of words, or of a firm that is named after someone."""
    term, before = word.term, word.before
    if word.gap not in (" ", " & ") or word.key in _CREDENTIALS - {"ii", "iii"} or word.key in VERBS:
        return False
    if before.possessive:  # "Hussain's Mini Market", but not "Anna's Botox"
        shop = term.titled and word.next.term.titled and word.in_prose
        return shop and not is_clinical([word, word.next]) and not term.technical
    unfinished = before.term.common_given or len(before.key) == 1
    if unfinished and term.titled and term.surname and word.ends_phrase and not word.is_heading:
        return True
    if len(word.key) == 1:
        return word.next.label == Label.NAME and term.upper == before.term.upper
    if term.titled:
        closes = word.ends_phrase or word.next.term.text.islower() or word.after.gap == " & "
        return continues_phrase(word) and (
            word.gap == " & " or not term.harmless or (closes and word.in_prose)
        )
    if word.cased and not before.term.upper:
        return term.upper and _closes_run(word) and is_led(_run_start(before))
    if term.upper == before.term.upper and word.key in INSTITUTION_WORDS and is_led(_run_start(before)):
        return True
    if term.upper != before.term.upper or word.key in PEOPLE or not before.term.given:
        return False
    return (term.common_given and word.ends_phrase) or (
        term.listed and not term.harmless and "c" not in term.flags
    )


def _run_start(word: Word) -> Word:
    for _ in range(_LONGEST_PART):
        if not word.prior.label:
            break
        word = word.prior
    return word


def _closes_run(word: Word) -> bool:
    return not word.is_heading and word.key not in PEOPLE and (word.ends_phrase or word.next.term.function)


def _is_location(word: Word) -> bool:
    state = word.term.text in _REGION_CODES - {"MS", "ID", "OR", "CT"} or (
        word.term.titled and word.key in REGIONS
    )
    return word.label == Label.PLACE or (state and not word.label)


def _complete_address(page: Page, anchor: Word) -> None:
    """The capitalised part before a street or town: a house's name, or a street of no known kind."""
    first = last = anchor.before
    if not last.cased and (house := _house_number(last)):
        page.mark(house, last, Label.ADDRESS)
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
    elif anchor.label == Label.ADDRESS and first.gap != " " and _is_premises(part):
        page.mark(first, last, Label.ORGANIZATION if len(part) > 2 else Label.PLACE)


def _is_premises(part: list[Word]) -> bool:
    practice = (
        len(part) > 1 and part[-1].key in HEADS and part[0].key not in CLINICAL_NOUNS | {"ms", "department"}
    )
    return practice or any(not word.term.harmless for word in part)


def _house_number(last: Word) -> Word | None:
    """The start of `27 larch croft`, where no capitals show the street's name."""
    for word in (last, last.prior, last.prior.prior):
        if not word.term.alphabetic or word.term.function or word.key in FINDINGS or word.key in _UNITS:
            break
        if word is not last and _HOUSE_NUMBER.fullmatch(word.prior.key) and not word.prior.label:
            return word.prior
    return None


def _may_be_address(word: Word) -> bool:
    if word.label not in (None, *_NOUNS):
        return False
    link = word.key in _SMALL_WORDS and word.prior.term.titled and word.next.term.titled
    return link or bool(_HOUSE_NUMBER.fullmatch(word.key)) or (word.term.capital and word.key not in PEOPLE)


def _is_house_at(word: Word) -> bool:
    return not word.label and word.prior.key in ("at", "to") and word.key.isdigit() and len(word.key) < 4


def _is_first_half(word: Word) -> bool:
    """`Seafield and Cullen Medical Centre`."""
    return not word.label and word.term.titled and word.term.unlisted


def _leads_up(word: Word) -> bool:
    """A word right before a name that is strange, or has its capital in mid-sentence: `through Day Lewis`."""
    if word.term.text in _PUBLIC_BODIES:
        return not word.label
    if word.term.upper and word.cased and word.next.term.titled and word.prior.key in ("the", "at"):
        return not word.label and word.key not in PEOPLE and word.key not in ("ms", "mri")
    if word.label or word.possessive or not word.term.titled:
        return False
    if word.next.label == Label.NAME and word.key not in PEOPLE and not word.term.function:
        introduced = word.prior.key == "by" or (":" in word.gap and word.before.key in _NAME_LABELS)
        opens = (
            word.opens_sentence and word.next.ends_phrase and (word.term.given or "c" not in word.term.flags)
        )
        if (introduced or opens) and not (word.term.harmless and not word.term.given):
            return True
    fits = word.key in ("an", "the") or (continues_phrase(word) and not word.term.technical)
    return (
        word.term.strange
        or (word.term.unlisted and not word.next.is_heading)
        or (fits and word.prior.term.text.islower())
    )


def _carries_on(word: Word) -> bool:
    """A capitalised word that touches a place or institution and is nothing else."""
    if word.label or not is_joined(word):
        return False
    if word.term.function and word.term.titled and word.gap == " " and word.ends_phrase:
        return not word.is_heading  # "Cotton On"
    if not continues_phrase(word):
        acronym = word.term.upper and word.cased and (word.before.term.titled or word.gap == "+")
        return acronym and _closes_run(word) and word.key not in _CREDENTIALS - {"uk"}
    term = word.term
    closes = (
        term.titled and not term.technical and not word.next.term.capital
    ) or word.key in INSTITUTION_WORDS
    return word.gap in (" & ", "-") or closes or term.strange or (term.titled and not term.harmless)


def _is_old_age(word: Word, text: str) -> bool:
    return (
        bool(re.fullmatch(r"9\d|10\d", word.key))
        and word.ends_phrase
        and not re.match(r"[/.]\d|%", text[word.end : word.end + 2])
    )


def _is_postcode(word: Word, text: str) -> bool:
    """Australia's four digits, written without the state, or the first half of a British code."""
    number = re.fullmatch(r"(?!19|20[0-3])\d{4}|[A-Z]{1,2}\d\d?", word.term.text)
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
