"""Places smaller than a state: by the gazetteer, or by where they stand in an address."""

from medgraft.deid.detect import names
from medgraft.deid.detect.eponyms import is_eponym, is_medicine
from medgraft.deid.detect.page import Page, Word, between
from medgraft.deid.detect.phrases import (
    DISTRICTS,
    PREPOSITIONS,
    REGIONS,
    phrases,
    preposition,
    region_end,
    run_on,
    with_region,
)
from medgraft.deid.lexicon import flags, words
from medgraft.deid.spans import Label

_SETTLING = words("settling")
_CITIES_TOO = {"new york", "washington", "victoria", "quebec"}
_CITY_CODES = {"NYC", "LA", "SF", "GTA", "OKC", "SLC", "ATL"}
_LOCATED = (Label.ADDRESS, Label.ORGANIZATION, Label.PLACE)


def find_places(page: Page) -> None:
    for word in page.words:
        term = word.term
        if word.label or not term.alphabetic or (term.function and not term.titled):
            continue
        if term.ordinary and not term.capital and word.cased:
            continue
        if last := _town(word) or _district(word) or _region_of_institution(word):
            page.mark(word, with_region(last), Label.PLACE)


def is_settled(word: Word) -> bool:
    """Whether someone lives in, comes from or travels to this word."""
    return preposition(word) in PREPOSITIONS and any(other.key in _SETTLING for other in word.preceding(4))


def _is_addressed(first: Word, last: Word) -> bool:
    """Whether the words stand after a street or institution, or before a state or postcode."""
    after = last.after
    house_number = after.key.isdigit() and after.next.term.alphabetic
    coded = after.label == Label.ADDRESS and not after.gap.strip(" ,\n") and not house_number
    regional = with_region(last) is not last or (after.term.upper and after.after.label == Label.ADDRESS)
    if coded or (regional and after.gap in (", ", " ") and after.term.text not in ("MD", "PA", "MS")):
        return True
    led = first.before.label in _LOCATED and first.gap.strip(" .") in (",", "\n", ",\n", "")
    return (
        led and not last.is_heading and (last.ends_phrase or (first.gap == ", " and not first.term.harmless))
    )


def _town(word: Word) -> Word | None:
    gazetteer = flags()
    if (
        word.term.text in _CITY_CODES
        and preposition(word) in ("in", "from", "to")
        and not word.next.term.generic
    ):
        return word if word.key != "la" or is_settled(word) else None
    for text, last in phrases(word):
        marks = gazetteer.get(text, "")
        if text not in _CITIES_TOO:
            if text in REGIONS or "n" in marks:
                return None
            if "p" not in marks.lower():
                continue
        if last.term.capital == word.term.capital and _is_used_as_town(word, last):
            return None if is_eponym(word) or is_eponym(last) or is_medicine(word) else last
    return None


def _is_used_as_town(word: Word, last: Word) -> bool:
    term = word.term
    placed, addressed = preposition(word) in PREPOSITIONS, _is_addressed(word, last)
    if last is not word:
        run = between(word, last)
        person = term.common_given and last.term.frequent and not (placed or addressed)
        return not person and (term.titled or placed or addressed or any(part.term.strange for part in run))
    if term.harmless:  # Reading, Mobile, Normal
        coded = addressed and (not term.generic or with_region(word) is not word or bool(word.after.label))
        return term.capital and not term.function and (coded or (term.titled and is_settled(word)))
    if not (term.titled or term.strange):
        large = "P" in term.flags and (
            is_settled(word) or (placed and not word.cased and "c" not in term.flags)
        )
        return addressed or large
    after_given = (
        word.prior.term.given and word.prior.term.strange and word.prior.term.capital and not word.prior.label
    )
    full_name = after_given or (term.listed and names.extend(word) is not word)
    if addressed and not (full_name and term.common_given):
        return True
    if full_name or (term.listed and word.possessive):
        return False
    if term.common_given and preposition(word) in ("to", "from"):
        return is_settled(word)
    if placed:
        return term.titled or len(word.key) > 3
    return (
        term.strange
        and (not term.frequent or "P" in term.flags)
        and not term.given
        and (term.titled or len(word.key) > 4)
    )


def _district(word: Word) -> Word | None:
    """`County Mayo`, `Co. Clare`, `Cook County`, or an unlisted place in an address or as a home."""
    term, after = word.term, word.after
    if word.key in ("co", "county") and after.gap in (" ", ". ", ".") and term.capital == after.term.capital:
        return after if after.term.titled or after.term.namelike else None
    if not term.capital:
        return word if term.namelike and not word.cased and is_settled(word) else None
    if term.harmless or region_end(word):
        return None
    last = run_on(word)
    if last is not word and last.key in DISTRICTS:
        return last
    if is_settled(word) and (term.titled or term.namelike):
        return last
    person = term.common_given and last is not word
    in_address = Label.ADDRESS in (word.before.label, last.after.label) or with_region(last) is not last
    return last if in_address and not person and _is_addressed(word, last) else None


def _region_of_institution(word: Word) -> Word | None:
    """The state in `Mercy Hospital, Ohio`, which says which one."""
    led = word.before.label == Label.ORGANIZATION and word.gap == ", "
    end = with_region(word.before) if led else word.before
    return None if end is word.before else end
