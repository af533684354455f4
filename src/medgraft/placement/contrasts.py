"""The small words that make two nearly equal names mean different things."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

Words = Sequence[str]

FILLERS = ["of", "the", "an", "in"]
_NEGATIONS = {"non", "not", "no", "without"}
_SIDES = {"left", "right", "bilateral", "unilateral"}
# In the spelling that `split_words` gives.
_OPPOSITES = [
    _SIDES,
    {"upper", "middle", "lower"},
    {"superior", "inferior", "anterior", "posterior", "medial", "lateral"},
    {"proximal", "distal"},
    {"dorsal", "ventral"},
    {"internal", "external"},
    {"acute", "subacute", "chronic"},
    {"primary", "secondary"},
    {"benign", "malignant"},
    {"mild", "moderate", "severe"},
    {"dominant", "recessive"},
    {"male", "female"},
    {"early", "late"},
    {"positive", "negative"},
    {"alpha", "beta", "gamma", "delta", "epsilon", "kappa", "lambda"},
    {"<", ">", "≤", "≥"},
]
_KINDS = {word: f"opposite {number}" for number, words in enumerate(_OPPOSITES) for word in words}
_MORE = re.compile(r"increased?$|elevated$|high$|raised$|hyper")
_LESS = re.compile(r"decreased?$|reduced$|low$|diminished$|hypo")
_BINDS_NEXT = _NEGATIONS | {
    "to",
    "from",
    "than",
    "by",
    "into",
    "after",
    "before",
    "following",
    "during",
    "causing",
}
_BINDS_PREVIOUS = {"induced", "related", "associated", "derived", "dependent"}


def _kind(word: str) -> str | None:
    """The set of mutually exclusive words that this one belongs to."""
    if word[0].isdigit() or (len(word) == 1 and word.isalpha()):
        return "number"
    return _KINDS.get(word) or ("code" if any(map(str.isdigit, word)) else None)


def _polarity(word: str) -> str | None:
    if word in ("positive", "negative"):
        return None  # these follow their word
    return "amount" if _MORE.match(word) or _LESS.match(word) else _KINDS.get(word)


def _arrangement(words: Words) -> tuple[object, ...]:
    """What reordering must keep: "A to B" is not "B to A", nor "CD4+ CD8-" "CD4- CD8+"."""
    kept = [word for word in words if word not in FILLERS]
    bound = {(a, b) for a, b in pairwise(kept) if a in _BINDS_NEXT or b in _BINDS_PREVIOUS}
    signs = [(a, b) for a, b in pairwise(kept) if b in ("positive", "negative")]
    # One qualifier may go anywhere; two that are opposites each belong to a word.
    qualifiers = [(_polarity(a), a, b) for a, b in pairwise([*kept, ""]) if _polarity(a)]
    opposed = Counter(kind for kind, _, _ in qualifiers)
    bound |= {(a, b) for kind, a, b in qualifiers if opposed[kind] > 1} | set(signs if len(signs) > 1 else ())
    return sorted(kept), bound, [word for word in kept if _kind(word) == "number"]


def same_meaning(first: Words, second: Words) -> bool:
    """Whether two names have the same words, in an order that makes no difference."""
    return _arrangement(first) == _arrangement(second)


def contrast(first: Words, second: Words) -> bool:
    """Whether two names differ in a side, a number, a direction or a negation."""
    only = [
        set(own) - set(other) - {*FILLERS, "type", "with"}
        for own, other in ((first, second), (second, first))
    ]
    if not any(only):
        return _arrangement(first)[1:] != _arrangement(second)[1:]
    kinds = [{_kind(word) for word in words} - {None} for words in only]
    differing = only[0] | only[1]
    more, less = ([any(map(pattern.match, words)) for words in only] for pattern in (_MORE, _LESS))
    return bool(
        kinds[0] & kinds[1]
        or differing & _SIDES
        or (more[0] and less[1])
        or (less[0] and more[1])
        # One name is the other with nothing added but a qualifier.
        or (not all(only) and all(_kind(word) or word in _NEGATIONS for word in differing))
    )
