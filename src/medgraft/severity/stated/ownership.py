"""Whether a written value is a fact about this patient."""

from medgraft.severity.stated.terms import TIMES, Terms
from medgraft.severity.text.context import is_subject

_WOULD_BE_A = ["would", "be", "a"]


def is_patients_own(terms: Terms, value: int, *, today: bool) -> bool:
    """Not another person's value, a group's, one that is only imagined, or one owned up to as a mistake."""
    if terms.sentence.section == "family" and not today and "patient" not in terms.roles():
        return False
    if "error" in terms.roles(value - 4, value + 4) and not terms.roles(value - 2, value) & {
        "correction",
        "pronoun",
    }:
        return False
    scale = max((j for j in range(value) if terms.role(j) == "scale"), default=value)
    owned = today or terms.is_one_of(scale - 1, "possessives")
    if not owned and _is_general(terms, value):
        return False
    # "Her EDSS would be 5.0 today" and "He would be a 6.5" are modest, and not imagined.
    modest = (today and terms.key(value - 2) == "would") or [*map(terms.key, range(1, value))] == _WOULD_BE_A
    modest = modest and "condition" not in terms.roles()
    return not ((_is_imagined(terms, value) and not modest) or _is_another_persons(terms, value, today))


def _is_general(terms: Terms, value: int) -> bool:
    """A fact about a cohort, or about the scale: "EDSS 6.0 means…"."""
    after = value + 1
    while terms.role(after) in ("close", "scale") or terms.key(after) in ("on", "the", "or", "so"):
        after += 1
    defined = terms.role(after) in ("defines", "teaching", "imagined") and terms.key(after) != "will"
    # "An EDSS of 6.5 rules her out"
    indefinite = terms.key(value - 3) == "an" and terms.role(value - 2) == "scale"
    says_what = terms.role(after + (terms.key(after) == "is")) == "word" and terms.key(after).endswith("s")
    defined = defined or (indefinite and says_what)
    listed = (
        terms.key(after) == "="
        and terms.sentence.keys.count("=") > 1
        and "scale" not in terms.roles(after + 1, after + 2)
    )
    # "At an EDSS of 7.0 we would stop"
    defined = defined or (terms.is_one_of(after, "subjects") and terms.key(after + 1) == "would")
    # "Most patients get there, but she has an EDSS of 4.0"
    scale = max((j for j in range(value) if terms.role(j) == "scale"), default=value)
    start = max((j for j in range(scale) if terms.role(j) in ("turn", "cohort")), default=-1)
    personal = any(terms.key(j) in ("she", "he") for j in range(start + 1, value))
    # "EDSS 3.0; we went over how patients fare" has left the value behind.
    stop = next((j for j in range(value, len(terms)) if terms.is_one_of(j, "subjects")), len(terms))
    stop = stop if terms.roles(value, stop) & {"pause", "turn"} else len(terms)
    return defined or listed or ("cohort" in terms.roles(0, stop) and not personal)


def _is_imagined(terms: Terms, value: int) -> bool:
    if terms.key(value + 1) in ("if", "unless"):
        return True
    factual = False  # "I advised that her EDSS is 3.0" reports a fact
    for j in range(value - 1, -1, -1):
        role, key = terms.role(j), terms.key(j)
        if role == "condition" or (role == "imagined" and (not factual or terms.is_one_of(j, "wishes"))):
            return True
        if role == "negation" and terms.is_one_of(j + 1, "reaching"):
            return True
        if key == ",":
            return terms.role(0) == "condition" and not factual  # "If she needs a stick, EDSS 6.0"
        if role == "turn" or terms.is_one_of(j, "reasons") or (key == "and" and factual):
            return False
        says = terms.is_one_of(j, "facts") or terms.is_one_of(j, "writers")
        factual = factual or role in TIMES or role == "same" or says
    return False


def _is_another_persons(terms: Terms, value: int, today: bool) -> bool:
    resumed = False  # a comma, and then "she" or "her": the aside on a relative is over
    for j in range(value - 1, -1, -1):
        mark = terms.marks[j]
        if mark.meaning == "patient" or terms.key(j) in (";", "whereas", "hers"):
            return False
        if terms.sentence.keys[mark.stop - 1] == "own":
            return False
        if mark.meaning == "person" and is_subject(terms.sentence, mark):
            aside = resumed and (j > 1 or "scale" in terms.roles(j, value - 4))
            between = terms.roles(j, value)
            contrast = "turn" in between and (today or "number" in between)
            return not (aside or contrast or _in_closed_bracket(terms, j, value))
        resumed = resumed or (
            terms.key(j - 1) in (",", "but") and terms.key(j) in ("she", "he", "her", "his")
        )
    return terms.key(value + 1) in ("in", "for") and "person" in terms.roles(value + 1, value + 4)


def _in_closed_bracket(terms: Terms, position: int, value: int) -> bool:
    return any(terms.role(j) == "close" and terms.opening(j) < position for j in range(position, value))
