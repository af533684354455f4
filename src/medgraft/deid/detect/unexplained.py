"""The last net. In running prose a capital needs a clinical reason, or its word is removed."""

import re

from medgraft.deid.detect.eponyms import is_eponym, is_medicine
from medgraft.deid.detect.names import PERSON_VERBS, VERBS
from medgraft.deid.detect.page import Page, Word, between
from medgraft.deid.detect.phrases import (
    CLINICAL_NOUNS,
    DISTRICTS,
    PEOPLE,
    continues_phrase,
    is_clinical,
    is_joined,
    is_led,
    preposition,
    region_end,
    run_on,
)
from medgraft.deid.lexicon import ABBREVIATIONS, FINDINGS, Term, words
from medgraft.deid.spans import Label

_AGENCY = words("agency")
_LEADS = _AGENCY | words("place_prepositions") | {"for", "of", "with"}
_CLIPPED = ABBREVIATIONS | words("shorthand")
_NOT_NAMES = words("harmless", "eponyms", "credentials")
_FIELD_NAMES = words("id_cues", "weak_id_cues", "name_labels", "roles", "region_codes")
_DEPARTMENTS = {"clinic", "clinics", "centre", "center", "hospital", "pharmacy", "surgery", "unit", "ward"}
_OF_MEDICINES = words("giving", "drug_forms") | {"daily", "dose", "increased", "reduced", "twice"}
_LINKS = {"at", "by", "for", "in", "of", "on"}
_EMPLOYED = {"employed", "graduated", "graduates", "job", "work", "worked", "working", "works"}
_SERVICES = words("services")
_SETTINGS = words("settings", "roles")
_KINDS_OF_CARE = words("eponym_heads") | {"department", "medicine", "team", "therapy"}
_PASSAGE, _DENSE = 10, 3
_AMBIGUOUS_DAYS = {"sun", "sat", "mon"}
_BRANDED = re.compile(r"[A-Z][a-z]{3,}(?:[A-Z]+|\d?[A-Z][a-z]{2,})|[A-Z]{2}[a-z]{3,}")  # EquipU, UCare


def find_unexplained(page: Page) -> None:
    for word in page.words:
        if word.label or not word.cased or word.term.text.islower():
            continue
        if word.term.upper:
            if _is_placed_acronym(word):
                page.mark(word, word.after if word.after.gap == "&" else word, Label.ORGANIZATION)
            elif _is_unknown_acronym(word):
                page.mark(word, word, Label.NAME if len(word.key) == 2 else Label.ORGANIZATION)
        elif _BRANDED.fullmatch(word.term.text) and not word.is_heading:
            if not (word.term.technical or is_eponym(word) or is_medicine(word)):
                page.mark(word, word, Label.ORGANIZATION)
        elif word.term.titled and not word.is_heading:
            _mark_titled(page, word)


def _mark_titled(page: Page, word: Word) -> None:
    if _is_lone_name(word):
        page.mark(word, word, Label.NAME)
    elif word.opens_sentence:
        run = between(word, run_on(word))
        if _opens_with_firm(run, page.lower_case) and not is_clinical(run):
            page.mark(word, run[-1], Label.ORGANIZATION)
    elif _starts_run(word) and _is_in_sentence(word):
        run = between(word, _linked_end(word))
        if (
            _is_employer(run)
            or _is_provider(run)
            or (_names_something(run, page.lower_case) and not is_clinical(run))
        ):
            page.mark(word, run[-1], Label.ORGANIZATION if len(run) > 1 else _lone_label(word))


def _linked_end(first: Word) -> Word:
    """The end of a capitalised phrase that may hold one small word: `Bank of Ireland`."""
    last = run_on(first)
    link, word = last.next, last.next.next
    linked = link.term.text in _LINKS and word.term.titled and word.label != Label.DATE
    if not linked or (link.key not in ("of", "for") and word.label) or not continues_phrase(word):
        return last
    return run_on(word)


def _is_employer(run: list[Word]) -> bool:
    """Whatever has a capital after `works for` is one, although it also makes a vaccine."""
    first = run[0]
    if first.prior.key not in ("at", "by", "for", "from") or region_end(first) is run[-1]:
        return False
    trade = first.prior.prior  # "a buyer for"
    return any(word.key in _EMPLOYED for word in first.preceding(3)) or (
        trade.prior.key in ("a", "an")
        and trade.key.endswith(("er", "ist", "ian"))
        and not trade.term.harmless
    )


def _is_provider(run: list[Word]) -> bool:
    """`from Helping Hands`, `by Total Care`: clinical words in a name that is not clinical throughout."""
    first = run[0]
    if len(run) < 2 or first.prior.key not in _AGENCY - {"to", "under"} or first.key in CLINICAL_NOUNS:
        return False
    technical = any(w.term.technical or w.term.medical or w.key in PEOPLE or is_eponym(w) for w in run)
    return (
        not technical and run[-1].key not in _DEPARTMENTS | _KINDS_OF_CARE and not run[-1].next.key.isdigit()
    )


def _is_in_sentence(word: Word) -> bool:
    led = word.prior.term.text in _LEADS and not word.term.harmless
    return led or word.in_prose or (word.gap == " (" and word.term.unlisted)


def _opens_with_firm(run: list[Word], lower_case: set[str]) -> bool:
    """`Anglicare sends a cleaner`, `Canada Life has asked`."""
    first, verb = run[0], run[-1].next
    if (
        first.term.function
        or "'" in first.term.text
        or first.key in lower_case
        or not verb.term.text.islower()
    ):
        return False
    if len(run) > 1:
        acts = verb.key in VERBS | {"have"} and verb.key != "and"
        return acts and not any(_is_service(word) or word.key in PEOPLE for word in run)
    unknown = first.term.unlisted and len(first.key) > 2 and not region_end(first)
    return unknown and not _is_among_findings(first) and verb.key not in _OF_MEDICINES


def _is_service(word: Word) -> bool:
    clinical = word.key in CLINICAL_NOUNS and (word.term.harmless or word.key in _DEPARTMENTS)
    return clinical or word.term.medical or word.term.drug


def _lone_label(word: Word) -> Label:
    return Label.ORGANIZATION if preposition(word) in _LEADS - {"with"} else Label.NAME


def _is_lone_name(word: Word) -> bool:
    """A name that is also a word or abbreviation: `I saw Pip`, `Norm walks`, `Ally has had`."""
    term = word.term
    if term.function or term.drug or term.medical or word.key in PEOPLE or word.key in CLINICAL_NOUNS:
        return False
    if is_eponym(word) or is_medicine(word) or region_end(word) or word.key in _NOT_NAMES:
        return False
    if "'" in term.text:
        return False
    short = (
        word.key in _CLIPPED and len(word.key) < 5 and (term.given or "c" in term.flags or "w" in term.flags)
    )
    if not word.opens_sentence:
        alone = not (word.next.term.capital or word.next.key[:1].isdigit() or word.after.gap in ("/", "-"))
        return short and alone and word.prior.term.text.islower()
    if (term.harmless and not short) or (word.key.endswith(("ing", "ed", "ly")) and not term.given):
        return False
    promises = word.next.key == "will" and word.next.next.key not in ("be", "need", "not")
    if (word.next.key in PERSON_VERBS and word.next.key.endswith("s")) or (promises and term.listed):
        return True
    return word.next.key in VERBS and word.next.key != "and" and _may_be_subject(term)


def _may_be_subject(term: Term) -> bool:
    return term.given or (term.unlisted and term.strange) or (term.listed and "c" not in term.flags)


def _starts_run(word: Word) -> bool:
    if word.key in VERBS or not (continues_phrase(word) or word.key in _AMBIGUOUS_DAYS):
        return False
    before = word.before
    verb = before.opens_sentence and (before.term.function or before.key.endswith(("s", "ed")))
    return not (is_joined(word) and before.term.titled) or verb or before.key in PEOPLE


def _names_something(run: list[Word], lower_case: set[str]) -> bool:
    first, last = run[0], run[-1]
    if region_end(first) is last or last.next.is_heading or last.next.key[:1].isdigit():
        return False
    if len(run) > 1 and last.key in DISTRICTS:
        return True
    if first.prior.key == "the" and preposition(first) == "at" and _is_short_for_hospital(last):
        return True
    telling = [
        word.term
        for word in run
        if word.term.titled and not (word.term.technical or word.term.medical or word.key in CLINICAL_NOUNS)
    ]
    if len(run) == 1:
        listing = first.gap != " " and not (first.term.given or first.term.unlisted)
        return bool(telling) and not (first.term.harmless or first.key in lower_case or listing)
    if len(run) > 2 and not run[-2].term.capital and is_led(first) and first.key not in _SERVICES:
        return not first.term.technical
    if any(not term.harmless for term in telling):
        return first.gap == " " or not any(word.key in CLINICAL_NOUNS for word in run)
    # Everyday words alone, as in `through Sun Life`, unless one of them makes it a service or a test.
    service = any(map(_is_service, run)) and not region_end(last)
    placed = preposition(first) in _LEADS or (first.gap in (" ", " (") and not _is_among_findings(first))
    return bool(telling) and not service and placed


def _is_short_for_hospital(last: Word) -> bool:
    """`at the Women's`, `at the Eye and Ear`; but `at the Eye Clinic` is any."""
    closes = last.ends_phrase or last.next.term.function
    return closes and last.key not in _DEPARTMENTS | _SERVICES and not last.term.technical


def _is_among_findings(word: Word) -> bool:
    """Whether the passage reads as an examination, where capitals abbreviate findings."""
    before = after = word
    findings = 0
    for _ in range(_PASSAGE):
        before, after = before.before, after.after
        findings += sum(other.key in FINDINGS or other.term.medical for other in (before, after))
    return findings >= _DENSE


def _is_placed_acronym(word: Word) -> bool:
    """A hospital's initials that also abbreviate a diagnosis: `seen at PAH`, `Dr Lee, RVH`, `the N&N`."""
    if word.after.gap == "&":
        return (preposition(word) == "at" or _is_employer([word])) and f"{word.key}&{word.after.key}" not in (
            "a&e",
            "e&a",
        )
    placed = preposition(word) == "at" or (word.before.label == Label.NAME and word.gap == ", ")
    closes = (word.ends_phrase and not word.is_heading) or word.next.term.function
    if not closes or not 2 <= len(word.key) < 5 or word.key in _NOT_NAMES | _SETTINGS or word.term.function:
        return False
    if placed and word.key.endswith("h"):
        return True
    return (_is_employer([word]) or word.prior.key == "at") and word.in_prose and not _is_among_findings(word)


def _is_unknown_acronym(word: Word) -> bool:
    """Capitals that no list holds, and that have no value or finding beside them: a firm, or initials."""
    term, after = word.term, word.after
    known = term.harmless or term.medical or (len(word.key) > 2 and not set(term.flags).isdisjoint("cw"))
    if known or not 2 <= len(word.key) <= 7 or is_eponym(word) or is_medicine(word):
        return False
    valued = after.key[:1].isdigit() and not after.label and after.gap in (" ", "-", ": ", "=")
    if valued or word.is_heading or word.next.key in FINDINGS or "-" in (word.gap, after.gap):
        return False
    if word.key in _FIELD_NAMES or (after.label == Label.ID and after.gap == " "):
        return False
    if word.next.key in PERSON_VERBS | {"have", "will"} or preposition(word) in _AGENCY:
        return True
    if _is_among_findings(word):
        return word.gap == " (" and after.label == Label.DATE  # where a test was done
    return word.in_prose or any(other.label for other in (word.before, after, after.after))
