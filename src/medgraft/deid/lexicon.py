"""What is known of a word before its context is looked at.

`lexicon.tsv.gz` gives each folded word or place name its flags: `c`, `w` and `r` for common, ordinary
and rare dictionary words; `a` for proper adjectives; `f`, `m` and `g` for female, male and other given
names; `s` for surnames; `p` for towns; `n` for countries. A capital marks a frequent name or a large town.
`spelling.tsv.gz` weighs groups of letters, to tell whether an unlisted word is spelt like a name.
"""

import gzip
import re
import sys
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

from medgraft.deid.folding import fold, letter_groups

_DATA = files("medgraft.deid") / "data"
_LISTS = {
    name: frozenset(entry.replace("_", " ") for entry in entries.split())
    for file in ("clinical.toml", "cues.toml")
    for name, entries in tomllib.loads((_DATA / file).read_text(encoding="utf-8")).items()
}


def words(*lists: str) -> frozenset[str]:
    """The union of the named lists of `clinical.toml` and `cues.toml`."""
    return frozenset().union(*(_LISTS[name] for name in lists))


def any_of(*lists: str) -> str:
    """A pattern for any word of the named lists."""
    return "(?:" + "|".join(sorted(words(*lists), key=lambda word: (-len(word), word))) + ")"


def _with_plurals(singulars: frozenset[str]) -> frozenset[str]:
    return singulars | {f"{word}s" for word in singulars}


FINDINGS = _with_plurals(words("findings"))
ABBREVIATIONS = words("abbreviations", "credentials")
_FUNCTION_WORDS = words("function_words")
_GENERIC = FINDINGS | _with_plurals(words("general", "roles", "relatives")) | words("titles", "shorthand")
_PRODUCTS = words("products")
_TERMS = words("harmless") | _with_plurals(words("eponyms"))
_NAMES_FIRST = words("names_first")
_DRUG = re.compile(rf".{{2,}}{any_of('stems')}")
_MEDICAL = re.compile(rf"{any_of('beginnings')}.{{4,}}|.{{3,}}{any_of('endings')}")
_TITLED = re.compile(r"(?:a'|A'?)?Aa+(?:'?Aa+|'a+)*|Aa{1,2}A{3,}|A'a+|a{3,}Aa+")
# A stage, type or clotting factor. The case tells IVa from Iva.
_NUMERAL = re.compile(r"(?:I{1,3}|I[VX]|[VX]I{1,3})[a-c]|Xa")
_LONGEST_WORD = 60
# Scores of spelling, in tenths of a log-odd that a word is a name.
_PLAINLY_A_WORD, _WORDLIKE, _NAMELIKE = -35, -15, 15


@cache
def _table(name: str) -> dict[str, str]:
    lines = gzip.decompress((_DATA / name).read_bytes()).decode().splitlines()
    return {key: sys.intern(value) for key, _, value in (line.partition("\t") for line in lines)}


def flags() -> dict[str, str]:
    return _table("lexicon.tsv.gz")


@dataclass(frozen=True, slots=True)
class Term:
    """A word as written, and what the lists say of it."""

    text: str
    key: str
    flags: str
    alphabetic: bool
    titled: bool
    """Written as a name is: `Walker`, `McLeod`, `d'Arcy`."""
    upper: bool
    capital: bool
    function: bool
    generic: bool
    """An everyday word of the clinic."""
    technical: bool
    """An abbreviation, product, eponym or other word that has a reason of its own for a capital."""
    drug: bool
    harmless: bool
    """A function word, generic or technical."""
    ordinary: bool
    """In the dictionary, or spelt as its words are."""
    strange: bool
    """Neither ordinary nor harmless, as most names are."""
    coined: bool
    """Strange, or at least in no dictionary and not plainly spelt as a word: `Waitrose`."""
    unlisted: bool
    """In no dictionary or clinical list, and built like no medical term, however it is spelt."""
    medical: bool
    """Built like a medical term, whether or not the dictionary has it."""
    namelike: bool
    """Strange, and listed or spelt as a name or place."""
    given: bool
    common_given: bool
    surname: bool
    listed: bool
    frequent: bool


@lru_cache(maxsize=1 << 16)
def look_up(text: str) -> Term:
    key, upper = fold(text), text.isupper()
    numeral = bool(_NUMERAL.fullmatch(text))
    marks = "" if numeral else flags().get(key, "")

    def has(wanted: str) -> bool:
        return any(flag in marks for flag in wanted)

    alphabetic, listed, frequent = key.isalpha() and not numeral, has("FfMmgSs"), has("FMS")
    titled = alphabetic and not upper and bool(_TITLED.fullmatch(_shape(text[:_LONGEST_WORD])))
    nameless = alphabetic and not listed and not has("Pp") and key.isascii()
    spelling = _spelling(key) if nameless else _NAMELIKE
    function, generic = key in _FUNCTION_WORDS, key in _GENERIC
    drug = key in _PRODUCTS or (nameless and bool(_DRUG.fullmatch(key[-_LONGEST_WORD:])))
    technical = (
        key in _TERMS
        or (key in ABBREVIATIONS and not (titled and frequent))  # Ed and Li, but not ED and LI
        or (has("n") and not has("FM"))
        or (has("a") and nameless)
        or drug
        or numeral
    )
    harmless = function or generic or technical
    in_dictionary = key not in _NAMES_FIRST and (has("cw") or (has("r") and not listed and len(key) > 4))
    medical = nameless and spelling < _NAMELIKE and bool(_MEDICAL.fullmatch(key[:_LONGEST_WORD]))
    ordinary = in_dictionary or function or generic or medical or spelling < _WORDLIKE or key in ABBREVIATIONS
    strange = alphabetic and not ordinary and not harmless
    return Term(
        text=text,
        key=key,
        flags=marks,
        alphabetic=alphabetic,
        titled=titled,
        upper=alphabetic and upper,
        capital=titled or (alphabetic and upper),
        function=function,
        generic=generic,
        technical=technical,
        drug=drug,
        harmless=harmless,
        ordinary=ordinary,
        strange=strange,
        coined=strange or (alphabetic and not (in_dictionary or harmless) and spelling > _PLAINLY_A_WORD),
        unlisted=alphabetic and not (harmless or medical or has("cwr")),
        medical=medical,
        namelike=strange and spelling >= _NAMELIKE and (frequent or (len(key) > 4 and not has("r"))),
        given=has("FfMmg"),
        common_given=has("FM"),
        surname=has("Ss"),
        listed=listed,
        frequent=frequent,
    )


def _spelling(key: str) -> int:
    weights = _table("spelling.tsv.gz")
    return sum(int(weights.get(group, 0)) for group in letter_groups(key[:_LONGEST_WORD]))


def _shape(text: str) -> str:
    return "".join("A" if c.isupper() else "a" if c.isalpha() else "'" if c == "'" else "" for c in text)
