"""Telling Bell's palsy and the Glasgow Coma Scale from Mrs Bell of Glasgow, and drugs from people."""

import re

from medgraft.deid.detect.page import Word
from medgraft.deid.lexicon import FINDINGS, words

_HEADS = words("eponym_heads")
_NAMESAKES = words("namesakes", "eponyms")
_PAIRS = words("eponym_pairs")
_EPONYMS = words("eponyms")
_DRUG_HEADINGS = {"medication", "medications", "meds", "drugs", "allergies", "supplements"}
_LONGEST_LIST = 30
_RESULTS = {"positive", "negative", "neg", "absent", "intact", "normal", "equivocal", "bilaterally"}
# "Priya's test" is Priya's, but "Tolosa's syndrome" is nobody's.
_SURE_HEADS = {"syndrome", "sign", "phenomenon", "maneuver", "manoeuvre", "criteria", "classification"}
# "Mr Wilson's balance" is his own, although Wilson has a disease.
_OWNED = {
    "balance",
    "depression",
    "score",
    "scores",
    "risk",
    "response",
    "assessment",
    "reflexes",
    "exercises",
}
_MODIFIERS = {"and", "de", "von", "of", "diagnostic", "verbal", "skin"}
_ANATOMY = {"circle", "tetralogy", "pouch", "loop", "sphincter", "foramen", "ampulla", "islets"}
_DOSE = re.compile(r"\d+(?:mg|mcg|iu)|mg|mcg|iu|units|bid|tid|qid|qhs|bd|tds|prn|nocte|mane")
_FORMS = words("drug_forms")
_GIVING = words("giving")


def is_eponym(word: Word) -> bool:
    """Whether the word is part of the name of a disease, sign, scale or device."""
    if word.prior.key == "of" and word.before.prior.key in _ANATOMY:
        return True
    if not _PAIRS.isdisjoint((f"{word.key} {word.after.key}", f"{word.before.key} {word.key}")):
        return True
    if _is_namesake(word):
        return is_listed_eponym(word)
    if word.term.common_given or (word.prior.term.titled and word.prior.term.common_given):
        return False
    if not word.term.listed and _has_result(word):
        return True
    for after in word.following(3):
        if after.key in _HEADS:
            owned = after.before.possessive and not after.term.titled
            return after.key in _SURE_HEADS or not (
                owned or (word.term.given and word.gap != "-" and after is word.after)
            )
        if not after.term.titled:
            break
    return False


def is_listed_eponym(word: Word) -> bool:
    """The stricter test, for a word that is known to be someone's name."""
    return _is_namesake(word) and (_has_head(word) or _is_paired(word) or _has_result(word))


def _has_result(word: Word) -> bool:
    """`Beevor's negative`, `Berg 38/56`, `Iliopsoas 4-/5`."""
    after = word.after.next if word.after.gap == "-" else word.next
    graded = after.key.isdigit() and after.after.gap in ("/", "+/", "-/") and after.after.after.gap != "/"
    return after.key in _RESULTS or (graded and after.after.key in ("4", "5", "8", "10", "56"))


def _is_namesake(word: Word) -> bool:
    return word.key in _NAMESAKES or word.key.removesuffix("s") in _NAMESAKES


def _has_head(word: Word) -> bool:
    for after in word.following(4):
        if after.key in _HEADS:
            return not (word.possessive and after.key in _OWNED)
        joined = after.term.titled or after.gap == "-" or _is_namesake(after) or after.key in _MODIFIERS
        site = (
            after is word.after
            and after.key in FINDINGS
            and after.next.key in ("rule", "rules", "score", "scale")
        )
        if not (joined or site) and (word.possessive or after.term.alphabetic):
            break
    return False


def _is_paired(word: Word) -> bool:
    """Half of a double eponym such as Epstein-Barr, or the diagnostic criteria with their year."""
    pairs = ((word.before, word.gap), (word.after, word.after.gap))
    double = any(
        gap == "-" and _is_namesake(other) and not _are_surnames(word, other) for other, gap in pairs
    )
    dated = word.key == "mcdonald" and any(re.fullmatch(r"20\d\d", other.key) for other, _ in pairs)
    return double or dated


def _are_surnames(one: Word, other: Word) -> bool:
    return all(word.term.frequent and word.key not in _EPONYMS for word in (one, other))


def is_medicine(word: Word) -> bool:
    """An unfamiliar word with a dose, in a list of drugs, or as something that a patient is given."""
    if word.term.frequent and word.next.key not in _FORMS:
        return False
    after = word.next
    dosed = _DOSE.fullmatch(after.key) or (after.key[:1].isdigit() and _DOSE.fullmatch(after.next.key))
    return bool(dosed) or after.key in _FORMS or word.prior.key in _GIVING or _is_in_drug_list(word)


def _is_in_drug_list(word: Word) -> bool:
    if word.gap not in (", ", ": ") or word.term.given:
        return False
    for _ in range(_LONGEST_LIST):
        word = word.before
        if word.key in _DRUG_HEADINGS or (word.term.drug and word.after.gap == ", "):
            return True
        if (word.term.function and word.key != "and") or (word.opens_sentence and word.gap != ": "):
            return False
    return False
