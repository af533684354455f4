"""Which numbers of a sentence are values of the EDSS, and not limits, differences or other measures."""

from medgraft.severity.calculator import STEPS
from medgraft.severity.stated.terms import BREAKS, TIMES, VERBS, Terms

_LINKS = frozenset(("link", "to", "change", "origin", "same", "reference", "none", "patient", "correction"))
_PASSABLE = _LINKS | TIMES | VERBS | BREAKS | {"not_done", "error", "resolved", "imagined"}
# What makes a number after "EDSS 3.0, …" another value of the same scale.
_RESUMES = TIMES | VERBS | {"to", "origin", "reference", "same", "correction", "change"}
_OWNERS = ("scale", "other", "system", "subscores")
# With one of these, a sentence can have said all that it has to say of the scale without a number.
_SAYS_ENOUGH = {"same", "not_done", "change", "difference", "imagined", "limit", "reference", "negation"}


def find_values(terms: Terms, *, continued: bool) -> list[int]:
    """Their positions. `continued` says that the sentence before was about the EDSS."""
    values: list[int] = []
    for i in range(len(terms)):
        if terms.step(i) is None or _is_measure(terms, i) or _is_bound(terms, i) or _in_range(terms, i):
            continue
        if _scale_follows(terms, i) or _belongs_to_scale(terms, i, values, continued):
            values.append(i)
    return values


def _is_measure(terms: Terms, i: int) -> bool:
    token, after = terms.token(i), terms.role(i + 1)
    if terms.key(i + 1) == "of" and terms.role(i + 2) == "number" and terms.token(i + 2).number != 10:
        return True  # "2 of 3 infusions"
    if after == "counted":
        return not (terms.is_decimal(i) or terms.role(i - 1) == "scale")
    if after == "unit":  # but "EDSS 3.5 points" is a score
        return not (terms.key(i + 1) in ("points", "pts") and terms.role(i - 1) in ("scale", "link", "pause"))
    if terms.key(i + 1) == "=" and terms.key(i - 1) in ("(", ","):
        return True  # a legend: "(0 = normal, 10 = death)"
    if terms.key(i - 1) == "[" and not terms.is_decimal(i):
        return True  # a citation
    if i and terms.token(i - 1).end == token.start and terms.key(i - 1).isalpha():
        return terms.role(i - 1) not in VERBS | {"scale"} and terms.key(i - 1) != "of"
    if terms.key(i - 1) == "-" and terms.role(i - 2) == "word" and terms.token(i - 2).end + 1 == token.start:
        return not terms.is_decimal(i)  # part of a name: NEDA-3
    if terms.key(i + 1) in (":", "/") and terms.role(i + 2) == "number":
        return terms.token(i + 1).end == terms.token(i + 2).start
    return token.text.isalpha() and (after == "word" or terms.key(i + 1) == "of")


def _is_bound(terms: Terms, i: int) -> bool:
    after = i + 1 + (terms.key(i + 1) == "at" and terms.role(i + 1) == "link")
    if terms.role(i + 1) == "limit_after" or (
        terms.role(after) == "limit" and terms.role(after + 1) == "end"
    ):
        return True
    if terms.key(i + 1) == "+" and terms.token(i + 1).start == terms.token(i).end:
        return True
    j = i - 1
    while (terms.role(j) in ("link", "scale", "origin", "total") or terms.key(j) in (":", "-")) and terms.key(
        j
    ) != "at":
        j -= 1
    if terms.key(j) == ">" and terms.step(j - 1) is not None:
        return False  # "2.0 > 3.0" is an arrow
    if terms.key(j) == "up" and terms.role(j) == "limit":  # "crept up to 4.5", "up to 4.5 from 4.0"
        return not (terms.role(j - 1) in ("change", "today") or terms.role(i + 1) == "origin")
    if terms.role(j) == "change":  # "up 0.5", "improved 1.0"
        return j == i - 1 and terms.role(i + 1) != "to" and terms.key(j) not in ("worse", "better")
    if "scale" in terms.roles(j, i) and (
        terms.key(j) in ("by", "+") or terms.is_one_of(j + 1, "possessives")
    ):
        return False  # the word is about something else: "no change in her EDSS of 3.5"
    if terms.role(j) == "difference" and "origin" in terms.roles(j, i):
        return False
    return terms.role(j) in ("limit", "difference", "negation")


def _in_range(terms: Terms, i: int) -> bool:
    """Either end of "3.0–3.5" or "3 or 3.5", but not of "from 3.0 to 3.5"."""
    start = max((j for j in range(i) if terms.role(j) in ("number", "scale")), default=-1)
    if terms.key(i - 1) == "to" and terms.role(start) == "number" and terms.role(start - 1) == "limit":
        return True  # "from 0 (normal) to 10"
    for low in (i, i - 2):
        if terms.key(low + 1) not in ("-", "to", "or", "and", "/") or terms.role(low) != "number":
            continue
        own = terms.role(low + 3) in ("unit", "counted") and (
            terms.is_decimal(i) or terms.role(i - 1) == "scale"
        )
        if terms.role(low + 2) != "number" or (own and low == i):  # "EDSS 3.0 - 2 years on"
            continue
        if (terms.token(low).number, terms.token(low + 2).number) == (STEPS[0], STEPS[-1]):
            return True  # the whole scale
        before = terms.roles(low - 5, low)
        if terms.key(low + 1) == "to" and [terms.key(low - 3), terms.key(low - 1)] == ["an", "from"]:
            return True  # "an EDSS from 3.0 to 6.5"
        if (
            terms.key(low + 1) == "to"
            and before & {"origin", "change", "reference", "difference"}
            and "limit" not in before
        ):
            continue
        if terms.key(low + 1) == "and" and "limit" not in before:
            continue
        if terms.token(low + 2).number <= 10:
            return True
    return False


def _scale_follows(terms: Terms, i: int) -> bool:
    """ "4.0 on the EDSS", or "6.5 EDSS" with no other value after it."""
    if terms.role(i - 1) in ("other", "system"):
        return False
    j = i + 1
    while terms.role(j) in ("link", "today") or terms.key(j) in ("by", "per", "using", "points", "is"):
        j += 1
    if terms.key(j) == "," and terms.key(i - 1) == "at" and i == 1:
        j += 1 + terms.is_one_of(j + 1, "possessives")  # "At 7.5, his EDSS…"
    if terms.key(j) == "(" and terms.role(j + 2) == "close":
        if terms.role(j + 1) == "scale" and j == i + 1:
            return True  # "2.0 (EDSS)"
        j += 1
    if terms.role(j) != "scale":
        return False
    return terms.key(i + 1) in ("on", "points") or (
        terms.is_decimal(i) and "number" not in terms.roles(j, j + 4)
    )


def _belongs_to_scale(terms: Terms, i: int, values: list[int], continued: bool) -> bool:
    """Walk back over linking words to whatever the number is said of."""
    if terms.role(i - 1) == "word" and not terms.is_decimal(i):
        return False  # a whole number numbers the word before it: "time 0"
    j, passed = i - 1, set[str]()
    while _is_passable(terms, j) or _is_arrow(terms, j, values):
        if terms.is_one_of(j, "subjects") and passed & VERBS and _has_step_form(terms, i):
            return _owner(terms, j, continued) == "scale"  # "…and I am sorry to say that he is 5.5"
        passed.add("to" if _is_arrow(terms, j, values) else terms.role(j))
        j = terms.before(j)
    role = terms.role(j)
    if role == "scale":
        if terms.key(j - 2) in ("on", "of") and terms.roles(j - 4, j - 2) & {"system", "subscores"}:
            return False  # "the pyramidal score on the EDSS is 3"
        parted = any(terms.key(k) in (",", ";", "and", "with", "in") for k in range(j, i))
        return terms.is_decimal(i) or terms.role(i + 1) != "word" or not parted
    # Further from the name, a whole number before a noun is a count of something.
    if not terms.is_decimal(i) and terms.role(i + 1) in ("word", "other", "system"):
        return False
    owner = _owner(terms, j, continued)
    named = continued or "scale" in terms.roles(0, i)
    dated = bool(passed & _RESUMES or terms.roles(i + 1, i + 5) & TIMES)
    # "…but I get 3.5"
    dated = dated or (terms.is_decimal(i) and any(terms.is_one_of(k, "subjects") for k in range(j + 1, i)))
    if terms.key(i - 1) == "at" and terms.key(i + 1) in ("she", "he") and terms.is_decimal(i):
        return owner == "scale"  # "…and at 1.5 she qualifies"
    if values and "correction" in terms.roles(values[-1], i) and terms.is_decimal(i):
        return "correction" in passed or (owner == "scale" and terms.role(i + 1) == "end")
    if role == "total" and terms.key(i + 1) == ":":
        return False  # "Step 2: timed walk"
    if role == "total" or ("patient" in passed and terms.is_decimal(i) and role not in _OWNERS):
        return named
    if role == "pronoun":
        return owner == "scale" or (named and terms.is_decimal(i) and owner == "system")
    if role == "end":
        return continued and (dated or (terms.is_decimal(i) and terms.role(i + 1) == "end"))
    if j in values:
        return dated or ("turn" in passed and terms.is_decimal(i))
    if terms.role(j - 1) == "negation" and "turn" in passed and terms.step(j) is not None:
        return owner == "scale"  # "not 3.0 but 2.0"
    if role == "word" and named and terms.role(j - 1) == "turn" and "person" in terms.roles(0, j):
        return terms.is_decimal(i)  # "Her mother was EDSS 7.5, whereas Kate is 2.0"
    if owner != "scale" or role in _OWNERS:
        return False
    if _is_awaited(terms, i, values):
        return True
    opens_clause = terms.role(j + 1) in BREAKS and not terms.is_one_of(j + 1, "binders")
    if opens_clause:  # "EDSS 3.0 after steroids, down from 4.5"
        return dated
    return _is_one_phrase(terms, j, values, passed) if terms.is_decimal(i) or passed & VERBS else False


def _is_passable(terms: Terms, position: int) -> bool:
    by_a_time = terms.key(position) == "by" and terms.role(position + 1) in TIMES
    return terms.role(position) in _PASSABLE or terms.is_predicate(position) or by_a_time


def _is_arrow(terms: Terms, position: int, values: list[int]) -> bool:
    """A limit's sign or words, where a value has already been given or a change is being told."""
    if terms.key(position) == ">":
        return position - 1 in values
    return terms.key(position) == "up" and terms.role(position) == "limit"


def _has_step_form(terms: Terms, i: int) -> bool:
    """Written as only a step would be: "5.5", or "a 6". A bare "she is 6" may be an age."""
    return terms.is_decimal(i) or (terms.key(i - 1) in ("a", "an") and terms.role(i + 1) != "word")


def _is_awaited(terms: Terms, i: int, values: list[int]) -> bool:
    """A sentence that names the scale and has said nothing of it yet is about to, in whatever words."""
    scale = max((j for j in range(i) if terms.role(j) == "scale"), default=None)
    if scale is None or values or not terms.is_decimal(i) or terms.role(i - 1) == "word":
        return False
    return not terms.roles(scale - 2, i) & _SAYS_ENOUGH


def _owner(terms: Terms, position: int, continued: bool) -> str | None:
    """The measure that was named last, outside closed brackets."""
    j = position
    # In "visual fields" the system's name is only an adjective.
    while j >= 0 and (
        terms.role(j) not in _OWNERS or (terms.role(j), terms.role(j + 1)) == ("system", "word")
    ):
        j = terms.before(j)
    return terms.role(j) if j >= 0 else "scale" if continued else None


def _is_one_phrase(terms: Terms, position: int, values: list[int], passed: set[str]) -> bool:
    """ "EDSS taken off baclofen was 4.0", and not "EDSS stable, calcium is 2.5"."""
    j = position
    while j >= 0 and terms.role(j) != "scale" and j not in values:
        if terms.role(j) in BREAKS and terms.key(j) not in (":", "-", "as"):
            break
        j -= 1
    if terms.role(j) == "scale":
        return True
    # "…, and after the relapse in 2019 was 4.0": the clause has no subject of its own.
    starts = terms.role(j + 1)
    prepositional = starts in ("cause", "change", "origin", "reference") or terms.is_one_of(
        j + 1, "prepositions"
    )
    return (prepositional or starts in TIMES | VERBS or j in values) and bool(
        passed & {"to", "origin"} or (j not in values and passed & VERBS and prepositional)
    )
