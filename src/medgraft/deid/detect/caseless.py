"""Firms, places and people in text typed all in capitals or all in lower case, where only position tells."""

from medgraft.deid.detect import names
from medgraft.deid.detect.eponyms import is_eponym, is_medicine
from medgraft.deid.detect.page import Page, Word, between
from medgraft.deid.detect.phrases import (
    CLINICAL_NOUNS,
    HEADS,
    INSTITUTIONS,
    PEOPLE,
    PREPOSITIONS,
    REGIONS,
    WORKING,
    is_clinical,
    is_joined,
    is_led,
    is_proper,
    preposition,
    region_end,
    run_on,
)
from medgraft.deid.lexicon import FINDINGS, words
from medgraft.deid.spans import Label

_ADDRESSING = words("addressing")
_POSTS = words("roles", "degrees")
_AGENCY = words("agency")
_LONGEST = 4


def find_caseless(page: Page) -> None:
    for word in page.words:
        term = word.term
        if word.cased or word.label or not term.alphabetic or term.function or word.key in REGIONS:
            continue
        if last := _firm_end(word):
            page.mark(word, last, Label.ORGANIZATION)
        elif _is_person(word):
            page.mark(word, names.extend(word), Label.NAME)
        elif _is_place(word):
            page.mark(word, run_on(word), Label.ORGANIZATION if is_led(word) else Label.PLACE)


def _is_person(word: Word) -> bool:
    """A given name, even one that is a word, that someone is called, rings, or holds a post under."""
    term, last = word.term, names.extend(word)
    if not (term.given or term.strange) or word.key in PEOPLE | CLINICAL_NOUNS or is_eponym(word):
        return False
    if term.harmless and not term.common_given:
        return False
    if term.strange and len(word.key) > 2 and not is_medicine(word):
        expected = word.next.key in names.PERSON_VERBS | {"will"} or (
            word.opens_sentence and word.next.key == "to"
        )
        unplaced = term.namelike and preposition(word) not in PREPOSITIONS and word.prior.key not in FINDINGS
        if term.given or expected or (unplaced and not word.prior.term.medical):
            return True
    if term.common_given and word.next.key == "will" and word.opens_sentence and not term.generic:
        return True
    before = word.before
    if before.key == "is" and before.prior.key in PEOPLE and term.strange and len(word.key) < 8:
        return word.ends_phrase or word.next.term.function
    addressed = word.gap.strip(' ,:"') == "" and not _ADDRESSING.isdisjoint(
        (before.key, f"{before.before.key} {before.key}")
    )
    if addressed and (term.given or len(word.key) > 2) and not term.technical:
        return True
    posted = last.after.key in _POSTS and last.after.gap in (" ", ", ") and term.common_given
    return posted and (last is not word or not term.harmless) and word.key not in names.WORDS_FIRST


def _firm_end(first: Word) -> Word | None:
    """The end of a noun phrase that is where someone works or is seen, or that ends as a firm's name does."""
    if (first.term.technical and not region_end(first)) or first.key in PEOPLE or first.key in FINDINGS:
        return None
    last = first
    for _ in range(_LONGEST):
        word = last.after
        closing = word.term.function or word.key in names.VERBS or word.key in PEOPLE or word.is_heading
        if not is_joined(word) or word.label or not word.term.alphabetic or closing:
            break
        if last.key in HEADS and word.key not in HEADS:
            break
        if (word.term.technical or word.key in FINDINGS) and word.key not in HEADS and word.gap != " & ":
            break
        last = word
    run = between(first, last)
    unlisted = first.term.unlisted and len(first.key) > 2
    if last is not first and last.key in HEADS:
        named = is_led(first) or preposition(first) in PREPOSITIONS or first.gap != " "
        sure = named or last.key in INSTITUTIONS or len(run) > 2
        plain = first.prior.key in ("at", "from") and not (
            first.term.harmless or first.term.medical or "c" in first.term.flags
        )
        proper = unlisted or ((plain or is_proper(first.term)) and first.key not in HEADS and named)
        return last if proper and sure and not is_eponym(first) else None
    if region_end(first):  # "canada post"
        return last if region_end(first) is not last and len(run) == 2 and is_led(first) else None
    agent = first.prior.key in _AGENCY and first.term.unlisted and len(first.key) > 4
    if not (is_led(first) or agent) or is_clinical(run):
        return None
    employer = any(word.key in WORKING for word in first.preceding(4))
    unusual = [word for word in run if not word.term.harmless and not word.key.endswith(("ed", "ing", "ly"))]
    sent = first.prior.key == "to"
    if (sent or (employer and len(run) > 1)) and unusual and first.prior.key != "the":
        return last
    if unlisted or (first.term.strange and len(first.key) > 2):
        return last if last.ends_phrase or last.next.term.function else run_on(first)
    return last if any(word.term.strange or word.term.frequent for word in unusual) and len(run) > 1 else None


def _is_place(word: Word) -> bool:
    """`lives near tallaght`."""
    term = word.term
    if term.harmless or len(word.key) < 3:
        return False
    led = is_led(word) and word.prior.key != "the"
    if term.strange:
        working = any(other.key in WORKING for other in word.preceding(4))
        before = preposition(word)
        placed = before in PREPOSITIONS and (term.namelike or working or before in ("near", "outside"))
        return len(word.key) > 3 and (placed or led) and not is_clinical([word])
    return led and is_proper(term) and is_joined(word.after) and is_proper(word.after.term)
