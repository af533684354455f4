"""Institutions whose name is built around a word such as Hospital."""

from medgraft.deid.detect.eponyms import is_eponym
from medgraft.deid.detect.page import Page, Word, between
from medgraft.deid.detect.phrases import (
    CLINICAL_NOUNS,
    HEADS,
    INSTITUTION_WORDS,
    INSTITUTIONS,
    PEOPLE,
    SAINTS,
    continues_phrase,
    is_joined,
    is_proper,
    preposition,
    run_on,
)
from medgraft.deid.lexicon import FINDINGS, words
from medgraft.deid.spans import Label

_LINKS = {"of", "for", "and", "de", "du", "des", "upon", "the", "la", "en", "medicale", "medical"}
_REGION_CODES = words("region_codes")
# "our Leeds office" names a place; "Leeds therapy" may be anything.
_PREMISES = INSTITUTIONS | {"office", "facility", "campus", "branch", "ward", "practice", "surgery", "home"}
# "the community hospital" is a kind of hospital, unless capitals make it a name.
_KINDS = {"community", "base", "state", "general", "children", "womens", "women", "regional", "university"}
_VERBS = words("person_verbs", "authoring") | {
    "call",
    "contact",
    "location",
    "see",
    "admit",
    "refer",
    "attend",
}
_FIRMS = HEADS - words("services") - {"therapy", "unit", "ward"}
_LEADS = {"at", "from", "to"}
_LONGEST = 10


def find_institutions(page: Page) -> None:
    for word in page.words:
        if word.key in HEADS and not word.label:
            first, last = _reach_back(word), _reach_on(word)
            if (
                first is word
                and word.term.titled
                and word.key in INSTITUTIONS
                and word.prior.label == Label.NAME
            ):
                first = word.prior  # named after someone with a title: "Sir Charles Gairdner Hospital"
            if first is not last and _is_distinctive(between(first, last), word):
                page.mark(_with_article(first), _with_legal_form(last), Label.ORGANIZATION)
    for word in page.words:
        if word.key in SAINTS and not word.label and _is_dedication(word):
            last = run_on(word.after)
            titled = last.next.key == "of" and last.next.next.term.titled  # St John of God
            page.mark(word, last.next.next if titled else last, Label.ORGANIZATION)
        elif word.key == "our" and word.term.capital and word.next.key == "lady" and not word.label:
            last = word.next.next.after if word.next.next.key == "of" else word.next
            page.mark(word, last.after if last.key == "the" else last, Label.ORGANIZATION)


def _is_dedication(saint: Word) -> bool:
    """`St Mary's` or `Mount Sinai`, with the word Hospital left out."""
    name = saint.after
    if not is_joined(name) or name.label or is_eponym(name) or not name.term.alphabetic:
        return False
    if saint.term.titled:
        return name.term.titled and not name.term.harmless
    return (
        saint.key != "ft"
        and (name.term.common_given or name.term.strange)
        and name.term.upper == saint.term.upper
    )


def _is_caseless(head: Word) -> bool:
    return not head.cased or (head.term.upper and head.prior.term.upper)


def _belongs(word: Word, head: Word) -> bool:
    """Whether the word can be part of the same name as `head`."""
    term = word.term
    if word.label == Label.NAME:  # "Dr Thomlinson Middle School", but not "Dr Lee's clinic"
        return head.term.titled and head.key in INSTITUTIONS and not word.possessive and word.next is not head
    if (
        word.label not in (None, Label.ORGANIZATION, Label.ADDRESS)
        or not term.alphabetic
        or word.key in PEOPLE
    ):
        return False
    if word.label == Label.ADDRESS and not term.capital:
        return False
    if term.function:
        return term.titled and word.key in ("our", "all") and word.next.key in ("lady", "saints")
    if word.opens_sentence and word.key in _VERBS:
        return False
    verb = word.key in _VERBS or (term.ordinary and not is_proper(term) and word.key.endswith(("ed", "ing")))
    if _is_caseless(head):
        if term.upper != head.term.upper or (verb and word.key not in HEADS):
            return False
        clinical = word.key in FINDINGS or (word.key.endswith("s") and word.key != "ms")
        return is_proper(term) or word.key in HEADS or not clinical
    return term.text[0].isupper() and not (verb and word.opens_sentence)


def _reach_back(head: Word) -> Word:
    first = head
    for _ in range(_LONGEST):
        word = first.before
        if not is_joined(first):
            break
        if word.key in _LINKS and not word.term.capital and first is not head:
            outer = word.prior.prior if word.prior.key == "of" else word.prior
            # "Brigham and Women's Hospital" is one name; "Department of Neurology" is not part of the next.
            named = (
                _belongs(outer, head)
                and is_proper(outer.term)
                and not (outer.term.common_given or outer.prior.term.given)
            )
            named = named or (word.key == "and" and outer.term.titled and outer.key in HEADS - INSTITUTIONS)
            if not named or (word.key in ("the", "for") and outer is word.before):
                break
            word = outer
        elif not _belongs(word, head) and not _describes(word, first):
            break
        first = word
    if _is_caseless(head) and preposition(first) not in _LEADS and not first.opens_sentence:
        # Nothing shows where the name starts, so it starts at its first proper word.
        first = next((word for word in between(first, head) if is_proper(word.term)), head)
    return first


def _describes(word: Word, following: Word) -> bool:
    """The lower-case middle of `the Leeds infusion unit`."""
    return not following.term.capital and (word.key in HEADS or word.key in INSTITUTION_WORDS)


def _reach_on(head: Word) -> Word:
    last = head
    for _ in range(_LONGEST):
        word = last.after
        if not is_joined(word) or word.is_heading:
            break
        if word.key in _LINKS and not word.term.titled:
            word = _past_links(word, head, last)
            if word is last:
                break
        elif word.term.titled:
            # "University Hospital Galway" goes on; a heading that follows with no break does not.
            if not continues_phrase(word) or (
                word.term.harmless and word.key not in HEADS and last.key in HEADS
            ):
                break
        elif word.key != "nhs" and (head.term.titled or word.key not in HEADS | {"service"}):
            break
        last = word
    return last


def _past_links(link: Word, head: Word, last: Word) -> Word:
    """The word after `of the` that carries the name on, or else `last`."""
    word = link
    for _ in range(3):
        if word.key in _LINKS and not word.term.titled:
            word = word.next
    if not _belongs(word, head) or word.label or link.key == "the" or (head.cased and not head.term.capital):
        return last
    if link.key in ("for", "and"):
        someone = word.term.common_given or word.term.strange or word.term.technical
        carries_on = word.term.titled and not someone and (link.key == "for" or last is not head)
    else:
        carries_on = word.term.titled or is_proper(word.term)
    return word if carries_on else last


def _is_distinctive(run: list[Word], head: Word) -> bool:
    """Whether the phrase names one institution rather than a kind of service."""
    others = [word for word in run if word is not head and not word.term.function]
    proper = [word for word in others if is_proper(word.term)]
    unusual = [word for word in others if not word.term.harmless and word.key not in HEADS]
    strong = head.key in INSTITUTIONS
    if not strong and any(map(is_eponym, proper)):
        return False
    if _is_caseless(head):
        letterhead = run[0].opens_sentence and run[-1].ends_phrase
        led = preposition(run[0]) in _LEADS
        if (letterhead or run[0].prior.key == "at") and (strong or head.key in INSTITUTION_WORDS):
            return bool(proper or unusual)
        named_so = strong or letterhead or led or head.key in INSTITUTION_WORDS
        return any(word.key not in _KINDS and (named_so or word.term.namelike) for word in proper)
    if not head.term.capital:  # "our Leeds office", but not "Anna's office"
        capitals = any(w.term.capital and not (w.opens_sentence and w.term.ordinary) for w in proper)
        return capitals and head.key in _PREMISES and not (run[0].possessive and run[0].term.given)
    if strong or preposition(run[0]) == "at":
        coded = run[0].term.text in _REGION_CODES - {"MS", "CT", "ID", "OR", "MI"}
        firm = not strong and head.key in _FIRMS and any(word.key not in CLINICAL_NOUNS for word in others)
        return bool(proper or unusual) or coded or firm or head.key in INSTITUTION_WORDS
    rare = (word for word in unusual if word.term.coined or not (head.is_heading or word.term.medical))
    named = [*proper, *(w for w in rare if not (w.opens_sentence and "c" in w.term.flags))]
    return any(word.key not in _KINDS | HEADS and not word.term.generic for word in named)


def _with_article(first: Word) -> Word:
    article = first.prior
    return (
        article
        if article.term.text == "The" or (article.term.text == "THE" and "\n" in article.gap)
        else first
    )


def _with_legal_form(last: Word) -> Word:
    """Take in `, Inc.` or `, P.C.`."""
    form = last.after
    if form.gap == ", " and form.term.capital and form.key in ("inc", "llc", "llp", "ltd", "pc", "pllc"):
        return form
    dotted = form.gap == ", " and form.term.text == "P" and form.after.gap == "." and len(form.after.key) == 1
    return form.after if dotted else last
