"""Grading muscle power that is given as MRC numbers."""

from collections.abc import Iterator
from dataclasses import dataclass

from medgraft.severity.derived.clauses import Clause, muscle_groups
from medgraft.severity.derived.lexicon import Word
from medgraft.severity.derived.observation import Observation
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import NUMBER, RATIO
from medgraft.severity.text.vocabulary import Mark, words

FULL_POWER = 5
_GROUPS_IN_A_LIMB = 2
_PAIR = ("right", "left")


@dataclass(frozen=True, repr=False)
class Power:
    """The MRC grade of one muscle group, or of a whole limb."""

    grade: float
    limb: tuple[str, str]
    whole_limb: bool
    sentence: Sentence


def is_about_power(sentence: Sentence, was: bool) -> bool:
    """In an examination, the lines under "Motor" are about power until reflexes or tone come up."""
    if not words("findings", "power").isdisjoint(sentence.keys):
        return True
    return was and sentence.section == "exam" and words("findings", "not_muscle").isdisjoint(sentence.keys)


def read_power(sentence: Sentence, clauses: list[Clause], about_power: bool) -> Iterator[Power]:
    graded = [
        [mark for mark in clause.numbers if _grades(sentence, clause, mark, about_power)]
        for clause in clauses
    ]
    if not any(graded) or not words("findings", "not_power").isdisjoint(sentence.keys):
        return
    if sentence.section != "exam" and not any(clause.places or clause.findings for clause in clauses):
        return
    places: list[Mark[Word]] = []
    for index, marks in enumerate(graded):
        listed = _places(clauses, graded, index) if marks else []
        for mark in marks:
            places = _completed(_own_places(listed, marks, mark), places)
            grades = _grades(sentence, clauses[index], mark, about_power)
            sides = _PAIR if any(place.meaning.value == "both" for place in places) else ("one",)
            groups = muscle_groups(places) or [(side, "leg", "unnamed") for side in sides]
            if len(grades) == 2:
                powers = [(grade, (side, *groups[0][1:])) for grade, side in zip(grades, _PAIR, strict=True)]
            else:
                powers = [(grades[0], group) for group in groups]
            yield from (
                Power(grade, (side, limb), not muscle, sentence) for grade, (side, limb, muscle) in powers
            )


def _grades(sentence: Sentence, clause: Clause, mark: Mark[Word], about_power: bool) -> tuple[float, ...]:
    """The grade that a number gives, if any: two for right/left in "hip flexion 4/3". 5- is nearly full."""
    token, keys = sentence.tokens[mark.first], sentence.keys
    of_muscle = about_power and any(place.meaning.value.endswith("muscle") for place in clause.places)
    of_muscle = of_muscle and words("findings", "not_muscle").isdisjoint(keys[: mark.first])
    if token.key == RATIO:
        grade, out_of = token.ratio
        if grade <= FULL_POWER == out_of:
            return (grade - 0.5 * token.text.startswith("5-"),)
        return token.ratio if of_muscle and max(token.ratio) <= FULL_POWER else ()
    labelled = about_power and keys[mark.first - 1] in words("findings", "power") | {"grade"}
    if token.key == NUMBER and (labelled or of_muscle) and token.text in tuple("012345"):
        return (token.number,)
    return ()


def _completed(own: list[Mark[Word]], earlier: list[Mark[Word]]) -> list[Mark[Word]]:
    """A number with no muscle or no side of its own has those of the number before."""
    kinds = {place.meaning.kind for place in own}
    sites = [] if "site" in kinds else [place for place in earlier if place.meaning.kind == "site"]
    sides = [] if "side" in kinds else [place for place in earlier if place.meaning.kind == "side"]
    return [side._replace(first=-1) for side in sides[-1:]] + own + sites


def _places(clauses: list[Clause], graded: list[list[Mark[Word]]], index: int) -> list[Mark[Word]]:
    """The muscles of a list belong to the number before it, or else to the number after it."""
    clause, places = clauses[index], list(clauses[index].places)
    sites = [place for place in places if place.meaning.kind == "site"]
    if sites and sites[0].first > graded[index][0].first:
        for later in clauses[index + 1 :]:
            if not (later.is_listed and later.is_place_only):
                break
            places += later.places
        return places
    for i in range(index - 1, -1, -1):
        if graded[i] or not clauses[i].places or not (clause.is_listed or not sites):
            break
        if any(mark.meaning.finding and not mark.meaning.finding.general for mark in clauses[i].findings):
            break
        clause, places = clauses[i], clauses[i].places + places
    return places


def _own_places(places: list[Mark[Word]], marks: list[Mark[Word]], mark: Mark[Word]) -> list[Mark[Word]]:
    """With several numbers in a clause, each has the places on its own side of it."""
    if len(marks) == 1:
        return places
    leading = bool(places) and places[0].first < marks[0].first
    edges = [-1, *(other.first for other in marks), 10**9]
    at = edges.index(mark.first)
    low, high = (edges[at - 1], edges[at]) if leading else (edges[at], edges[at + 1])
    return [place for place in places if low < place.first < high]


def grade_power(powers: list[Power]) -> Iterator[Observation]:
    """The pyramidal grade for all the muscle groups of an examination."""

    def limbs(at_most: int, groups: int = 1) -> int:
        weak = [power for power in powers if power.grade <= at_most]
        return sum(size(weak, limb) >= groups for limb in {power.limb for power in weak})

    def size(some: list[Power], limb: tuple[str, str] | None = None) -> int:
        return sum(
            _GROUPS_IN_A_LIMB if power.whole_limb else 1 for power in some if limb in (None, power.limb)
        )

    weak = [power for power in powers if power.grade < FULL_POWER]
    paralysed = limbs(1, _GROUPS_IN_A_LIMB)
    conditions = (
        bool(weak),
        limbs(4) > 0,
        limbs(3) > 0 or size([power for power in weak if power.grade <= 4]) > 2,
        paralysed > 0 or limbs(2) >= 2 or limbs(3) >= 3,
        paralysed >= 2 or limbs(2) >= 3,
        paralysed == 4,
    )
    grade = max((grade for grade, met in enumerate(conditions, 1) if met), default=0)
    for power in weak or powers:
        yield Observation("pyramidal", grade, "muscle power" if weak else "normal", power.sentence)
