"""Realistic stand-ins that are stable for a patient under a key, distinct, and never the original."""

import re
import string
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count

from medgraft.deid.detect.known import Known, Name
from medgraft.deid.detect.page import WORD
from medgraft.deid.folding import fold
from medgraft.deid.key import Key
from medgraft.deid.lexicon import any_of, flags, look_up, words
from medgraft.deid.spans import Label

_TOWNS = sorted((start + end).title() for start in words("town_starts") for end in words("town_ends"))
_INSTITUTIONS = words("institutions")
_PARTICLES = re.compile(rf"\b{any_of('particles')} (?=\w)")
_PATIENCE = 100


@cache
def _pool(flag: str) -> list[str]:
    """Frequent names of one kind that mean nothing else, so that no clinical reading changes."""
    names = [
        key
        for key, marks in flags().items()
        if flag in marks and len(key) > 3 and set(marks) <= set(f"{flag}{flag.lower()}gs")
    ]
    reserved = words("namesakes", "regions")
    return [
        key.title()
        for key in names
        if look_up(key).strange and key not in reserved and not key.startswith("mc")
    ]


def describe(key: str, known: Known) -> Name:
    """A name's role and sex, by the roster or else the lexicon, and so the same in every note."""
    name = known.name(key) or Name(key)
    marks = look_up(name.canonical).flags
    female, male = (
        ("F" in marks, "M" in marks) if "F" in marks or "M" in marks else ("f" in marks, "m" in marks)
    )
    given = "F" in marks or "M" in marks or ((female or male or "g" in marks) and "s" not in marks.lower())
    sex = name.sex or ("F" if female and not male else "M" if male and not female else None)
    return Name(name.canonical, name.role or ("given" if given else "family"), sex)


def cased_like(original: str, text: str) -> str:
    return text.upper() if original.isupper() else text.lower() if original.islower() else text


class Surrogates:
    """One patient's stand-ins."""

    def __init__(self, key: Key, patient: str, known: Known) -> None:
        self._key, self._patient, self._known = key, patient, known
        self._names: dict[str, str] = {}
        self._taken = set(known.names)
        # In a fixed order, the roster's first, so that a clash is settled alike in every note.
        for name in sorted(known.names.values(), key=lambda name: (name.role is None, name.canonical)):
            self._name(name.canonical)

    def __call__(self, label: Label, text: str) -> str:
        match label:
            case Label.NAME:
                return WORD.sub(self._name_word, _PARTICLES.sub("", text))
            case Label.PLACE:
                return cased_like(text, self._town(text))
            case Label.ORGANIZATION:
                kinds = [word for word in re.findall(r"\w+", text) if fold(word) in _INSTITUTIONS]
                return cased_like(text, f"{self._town(text)} {kinds[0].title() if kinds else 'Center'}")
            case Label.ADDRESS if re.search(r"\b[^\W\d]{3,}\b", text):
                return self._other(text, lambda n: f"{n % 899 + 101} {_pick(_TOWNS, n >> 16)} Street")
            case Label.EMAIL:
                return self._other(text, lambda n: f"{_pick(_pool('S'), n).lower()}@example.org")
            case Label.URL:
                return self._other(text, lambda n: f"https://example.org/{n % 10**6}")
            case _:
                return self._other(text, lambda n: _same_shape(text, n, phone=label == Label.PHONE))

    def _other(self, original: str, make: Callable[[int], str]) -> str:
        """The first keyed draw that differs from the original."""
        key = fold(original)
        draws = (make(self._key.number("surrogate", self._patient, key, str(n))) for n in range(_PATIENCE))
        return next((draw for draw in draws if fold(draw) not in key), "")

    def _town(self, original: str) -> str:
        return self._other(original, lambda n: _pick(_TOWNS, n))

    def _name_word(self, word: re.Match[str]) -> str:
        return cased_like(word[1], self._name(fold(word[1]))) + (word[2] or "")

    def _name(self, key: str) -> str:
        if len(key) == 1 or (len(key) <= 3 and not look_up(key).listed):  # initials
            return "".join(self._other(letter, lambda n: _pick(string.ascii_uppercase, n)) for letter in key)
        name = describe(key, self._known)
        if name.canonical not in self._names:
            for attempt in count():
                number = self._key.number("name", self._patient, name.canonical, str(attempt))
                pool = _pool("S" if name.role == "family" else name.sex or "FM"[number >> 255])
                choice = _pick(pool, number)
                spent = attempt >= _PATIENCE  # a patient with more names than the pool has
                if choice.lower() != name.canonical and (choice.lower() not in self._taken or spent):
                    break
            self._taken.add(choice.lower())
            self._names[name.canonical] = choice
        return self._names[name.canonical]


def _pick(options: Sequence[str], number: int) -> str:
    return options[number % len(options)]


def _same_shape(text: str, number: int, *, phone: bool) -> str:
    """Other digits for digits and letters for letters. A phone number gets the fictional exchange 555."""
    characters, left = [], sum(map(str.isdigit, text))
    for character in text:
        if character.isalnum():
            alphabet = string.digits if character.isdigit() else string.ascii_uppercase
            number, index = divmod(number, len(alphabet))
            left -= character.isdigit()
            character = (
                "5"
                if phone and character.isdigit() and 4 <= left <= 6
                else cased_like(character, alphabet[index])
            )
        characters.append(character)
    return "".join(characters)
