"""Names that stand out although nothing introduces them."""

from medgraft.deid.detect import names
from medgraft.deid.detect.eponyms import is_eponym, is_medicine
from medgraft.deid.detect.names import MODAL_NAMES, PERSON_VERBS, VERBS, WORDS_FIRST, is_initial, may_be_name
from medgraft.deid.detect.page import Page, Word
from medgraft.deid.detect.phrases import REGIONS, run_on
from medgraft.deid.lexicon import FINDINGS
from medgraft.deid.spans import Label

_MONTH_NAMES = {"april", "may", "june", "jan", "august", "avril"}


def find_people(page: Page) -> None:
    """Names by the lists, or by what they do in the sentence."""
    for word in page.words:
        term = word.term
        if not word.label and (term.listed or term.strange) and is_person(word):
            last = names.extend(word)
            # A surname that other capitals follow starts a firm's name: "Murphy Brothers Haulage".
            if (
                term.given
                or last.possessive
                or not (term.titled and run_on(last).term.titled and run_on(last) is not last)
            ):
                page.mark(names.reach_back(word), last, Label.NAME)


def is_person(word: Word) -> bool:
    term = word.term
    if is_initial(word):
        return term.upper and _is_surname_after_initial(word.after)
    if len(word.key) < 2 or ((word.key in REGIONS or "n" in term.flags) and not term.common_given):
        return False
    likely = _starts_full_name(word) or (_is_titled_name(word) if term.titled else _is_caseless_name(word))
    return likely and not is_eponym(word) and not is_medicine(word)


def _is_surname_after_initial(word: Word) -> bool:
    """`J. Walker`, where the surname is also a word."""
    term = word.term
    initial = word.before
    capital = term.titled or (term.upper and not term.harmless and initial.prior.key != "")
    if word.gap not in (". ", ".") or not (capital and term.frequent and may_be_name(word)):
        return False
    unit = initial.before.key.isdigit() and "\n" not in initial.gap and "," not in initial.gap
    return not unit and not is_eponym(word) and not term.function and (not term.harmless or word.ends_phrase)


def _is_titled_name(word: Word) -> bool:
    term, acts = word.term, names.acts_as_person(word)
    if term.strange:
        return term.frequent or (len(word.key) > 2 and (term.given or acts or bool(word.possessive)))
    in_prose = word.prior.term.text.islower() and not word.next.term.capital and not word.next.key.isdigit()
    if term.generic or (term.technical and word.key not in _MONTH_NAMES):
        return term.given and not term.technical and word.key not in FINDINGS and in_prose and acts
    if not term.common_given:
        return acts and not term.function and (term.frequent or term.given)
    if term.function:
        return word.next.key in PERSON_VERBS or (word.key in MODAL_NAMES and (in_prose or word.gap == ' "'))
    if acts or word.possessive or (is_initial(word.next) and word.next.after.gap.startswith(".")):
        return True
    if term.technical or word.key in WORDS_FIRST:
        return word.next.key in VERBS or (not word.opens_sentence and not word.next.term.capital)
    return not word.is_heading


def _is_caseless_name(word: Word) -> bool:
    """In lower case or capitals, only spelling and verbs can tell."""
    term = word.term
    if not term.strange:
        return term.common_given and not term.harmless and not word.cased and word.next.key in PERSON_VERBS
    if term.frequent:
        return len(word.key) > 2
    if is_initial(word.before) and word.gap == ". " and (term.namelike or "\n" in word.before.gap):
        return True
    unmarked = term.upper or not word.cased
    return (
        unmarked and len(word.key) > 3 and ((term.namelike and term.listed) or word.next.key in PERSON_VERBS)
    )


def _starts_full_name(word: Word) -> bool:
    """A given name and a surname, even if both are words: `Grace Hand`."""
    term, after = word.term, word.next
    other = after.term
    if word.possessive or not may_be_name(after):
        return False
    if term.titled:
        if not (term.given and other.capital) or (term.harmless and not term.common_given):
            return False
        if other.strange:
            return other.titled or other.namelike
        likely_surname = other.surname and (other.frequent or not other.harmless)
        return term.common_given and likely_surname and not term.generic
    if term.upper != other.upper or term.harmless:
        return False
    if word.key in WORDS_FIRST:
        return other.namelike and other.surname
    if term.common_given:
        return (
            (other.surname and not other.generic)
            or other.strange
            or (other.frequent and after.next.key in VERBS)
        )
    if (
        term.strange
        and (term.given or word.opens_sentence)
        and other.frequent
        and not other.harmless
        and "c" not in other.flags
    ):
        return not word.cased
    return (
        term.strange and other.strange and (term.given or term.namelike) and (other.surname or other.namelike)
    )
