"""What is known to identify one patient, from the roster or any of their notes, and where it occurs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from rapidfuzz.distance import OSA

from medgraft.deid.detect import names
from medgraft.deid.detect.eponyms import is_listed_eponym
from medgraft.deid.detect.initials import signs_off
from medgraft.deid.detect.names import PARTICLES, PERSON_VERBS, TITLES, VERBS, WORDS_FIRST
from medgraft.deid.detect.page import WORD, Page, Word
from medgraft.deid.detect.patterns import MEASUREMENT
from medgraft.deid.folding import fold, plain
from medgraft.deid.lexicon import look_up
from medgraft.deid.spans import Label

Role = Literal["given", "family"]

# After one of these, a word that is also the patient's name is a thing.
_DETERMINERS = {
    "a",
    "an",
    "the",
    "her",
    "his",
    "their",
    "my",
    "your",
    "left",
    "right",
    "wheeled",
    "rolling",
    "no",
}
_LONGEST_PHRASE = 10
_SPINAL_LEVEL = re.compile(r"[bclst]\d\d?|cd\d+")


def name_keys(written: str) -> list[str]:
    """The folded words of a name, without its titles."""
    keys = (fold(found[1]) for found in WORD.finditer(plain(written)))
    return [key for key in keys if key.isalpha() and key not in ("dr", "mr", "mrs", "ms", "prof")]


def number_keys(written: str) -> set[str]:
    """The forms in which a number is worth looking for: whole, or only its digits, if that is long enough."""
    whole, digits = fold(written), re.sub(r"\D", "", written)
    lettered = len(whole) >= 3 and digits and not whole.isdigit() and not _SPINAL_LEVEL.fullmatch(whole)
    return {key for key in (digits, digits.lstrip("0")) if len(key) >= 5} | ({whole} if lettered else set())


@dataclass(frozen=True, slots=True)
class Name:
    canonical: str
    """The roster's form, of which this may be a nickname."""
    role: Role | None = None
    sex: str | None = None


class Known:
    def __init__(self) -> None:
        self.names: dict[str, Name] = {}
        self._official: list[Name] = []
        self._initials: set[str] = set()
        self._phrases: dict[str, Label] = {}
        self._prefixes: set[str] = set()

    def add_name(
        self, key: str, role: Role | None = None, *, sex: str | None = None, variants: Iterable[str] = ()
    ) -> None:
        if len(key) > 1 and (role or key not in self.names):
            # Mark may be Mary's husband, but Mayr is Mary misspelt.
            misspelt = None if role or look_up(key).frequent else self.name(key)
            self.names[key] = misspelt or Name(key, role, sex)
            self._official += [self.names[key]] if role else []
        for variant in variants:
            self.names.setdefault(variant, Name(key, role, sex))

    def add_initials(self, given: Sequence[str], family: Sequence[str]) -> None:
        for first in (given[:1], given[:2]):
            for last in (family[:1], family[-1:], family[:2]):
                if first and last:
                    self._initials.add("".join(name[0] for name in (*first, *last)))

    def add_phrase(self, key: str, label: Label) -> None:
        """Something to find whatever its case, spacing and punctuation."""
        if len(key) > 2:
            self._phrases[key] = label
            self._prefixes.update(key[:length] for length in range(1, len(key) + 1))

    def add_number(self, written: str, label: Label) -> None:
        for key in number_keys(written):
            self.add_phrase(key, label)

    def add_finding(self, label: Label, keys: Sequence[str]) -> None:
        """Learn from an identifier that was found in one of the patient's notes."""
        if label == Label.NAME:
            for key in keys:
                if key not in PARTICLES or len(keys) == 1:
                    self.add_name(key)
            self.add_initials(keys[:-1], keys[-1:])
        elif label in (Label.ID, Label.PHONE):
            self.add_number("".join(keys), label)
        else:
            self.add_phrase("".join(keys), label)
            for key in keys:  # "Marymount" for Marymount Nursing Home
                if len(key) > 3 and look_up(key).strange:
                    self.add_phrase(key, label)

    def name(self, key: str) -> Name | None:
        """The known name that this word is, or the roster's name that it shortens or misspells."""
        if key in self.names or len(key) < 3:
            return self.names.get(key)
        for name in self._official:
            full = name.canonical
            slips = 2 if len(full) >= 9 else 1 if min(len(full), len(key)) >= 4 else 0
            shortened = name.role == "given" and full.startswith(key)
            if shortened or OSA.distance(key, full, score_cutoff=slips) <= slips:
                return name
        return None

    def mark(self, page: Page) -> None:
        for word in page.words:
            if word.label or (word.key in self._prefixes and self._mark_phrase(page, word)):
                continue
            if self._is_name(word):
                page.mark(names.reach_back(word), names.extend(word), Label.NAME)
            elif word.term.upper and (last := self._initials_end(word)):
                page.mark(word, last, Label.NAME)

    def _mark_phrase(self, page: Page, first: Word) -> bool:
        key, word, found = "", first, None
        for _ in range(_LONGEST_PHRASE):
            key += word.key + "s" * (word.possessive == 2 and key + word.key not in self._phrases)
            if key in self._phrases:
                found = word, self._phrases[key]
            word = word.after
            if key not in self._prefixes or len(word.gap) > 2 or not word.key:
                break
        if found and _is_used_as_phrase(first, found[0], page.text):
            page.mark(first, *found)
        return first.label is not None

    def _initials_end(self, word: Word) -> Word | None:
        """The last letter of known initials, unless they are undotted and also an abbreviation."""
        key, last = word.key, word
        if len(key) > 1:
            wordlike = word.term.harmless or (word.term.ordinary and not word.cased)
            personal = key != "ms" and (word.next.key in PERSON_VERBS or signs_off(word))
            return word if key in self._initials and (personal or not wordlike) else None
        while len(key) < 4 and last.after.gap in (".", ". ", ".-", "-") and len(last.after.key) == 1:
            last = last.after
            key += last.key
        return last if key in self._initials else None

    def _is_name(self, word: Word) -> bool:
        """Whether the word is a known name here: Mr Walker, but not his walker."""
        term = word.term
        if word.key not in self.names and not (term.strange and self.name(word.key)):
            return False
        if is_listed_eponym(word):
            return False
        titled = word.before.key in TITLES - {"ms"} and word.gap in (" ", ". ") and not term.function
        if term.strange or titled or self._is_half(word.before, word) or self._is_half(word, word.after):
            return True
        if word.before.key in _DETERMINERS and word.gap in (" ", "-"):
            return False
        return _is_capitalised_name(word, self.names[word.key]) if term.titled else _is_caseless_name(word)

    def _is_half(self, first: Word, second: Word) -> bool:
        """Whether two neighbours are both known names, and written alike."""
        known = first.key != second.key and first.key in self.names and second.key in self.names
        modal = second.term.function and not second.term.titled
        alike = first.term.capital == second.term.capital and second.gap in (" ", ", ", ",", "-", "_")
        return known and alike and not first.possessive and not modal


def _is_used_as_phrase(first: Word, last: Word, text: str) -> bool:
    term = first.term
    if first is last and term.ordinary:  # a town that is also a word
        return term.titled and not first.opens_sentence and not term.harmless
    if first.key.isdigit():
        return not MEASUREMENT.match(text, last.end)
    return not is_listed_eponym(first) and not (term.ordinary and first.cased and not term.capital)


def _is_capitalised_name(word: Word, name: Name) -> bool:
    term, verb = word.term, word.next.key
    if verb in PERSON_VERBS:
        return True
    if word.possessive:
        return not (term.technical and word.ends_phrase)  # "history of Parkinson's."
    if not word.opens_sentence:
        # "Left Hand" and "Hand Therapy" have their capitals from a heading.
        return not any(w.term.titled and w.term.generic for w in (word.prior, word.next))
    if term.harmless or word.key in WORDS_FIRST:
        addressed = word.after.gap[:1] in (",", "\n") and not term.generic
        return (term.given or name.role == "given") and (verb in VERBS or addressed)
    return True


def _is_caseless_name(word: Word) -> bool:
    term = word.term
    acts = word.next.key in PERSON_VERBS - {"feels", "felt", "works"}
    if term.harmless or word.key in WORDS_FIRST:
        return acts and not term.technical and (term.upper or not word.cased)
    return (
        acts or (term.upper and word.cased) or (term.common_given and not (word.cased and "c" in term.flags))
    )
