"""The EDSS step from the seven functional systems and ambulation (Neurostatus 04/10.2)."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from medgraft.base.errors import MedgraftError

CONVENTION = "Neurostatus 04/10.2"
STEPS = (0.0, *(half / 2 for half in range(2, 21)))
SYSTEMS = ("visual", "brainstem", "pyramidal", "cerebellar", "sensory", "bowel_bladder", "cerebral")
SUBSCORES = (*SYSTEMS, "ambulation")
HIGHEST = dict(zip(SUBSCORES, (6, 5, 6, 5, 6, 6, 5, 16), strict=True))
HIGHEST_SYSTEM_STEP = 5.0

_CONVERTED = {"visual": (0, 1, 2, 2, 3, 3, 4), "bowel_bladder": (0, 1, 2, 3, 3, 4, 5)}
_FLOORS = (0.0, 2.0, 4.5, 5.0, 5.5, 6.0, 6.0, 6.0, 6.5, 6.5, 7.0, 7.5, 8.0, 8.5, 9.0, 9.5, 10.0)


@dataclass(frozen=True)
class Calculation:
    """An EDSS step, with what is doubtful about the grades that gave it."""

    edss: float
    lower_bound: bool
    """Whether the grades that were left out could raise the step."""
    flags: tuple[str, ...]
    convention: str = CONVENTION


def calculate_edss(
    *,
    visual: int | None = None,
    brainstem: int | None = None,
    pyramidal: int | None = None,
    cerebellar: int | None = None,
    sensory: int | None = None,
    bowel_bladder: int | None = None,
    cerebral: int | None = None,
    ambulation: int | None = None,
) -> Calculation:
    """The step for one patient. Give visual and bowel/bladder grades as examined, not converted.

    >>> calculate_edss(pyramidal=3, sensory=2, ambulation=1).edss
    3.5
    """
    given = (visual, brainstem, pyramidal, cerebellar, sensory, bowel_bladder, cerebral, ambulation)
    return calculate(checked_grades(given))


def checked_grades(given: Iterable[object], place: str = "") -> dict[str, int]:
    """The grades by name, from one value or None for each of SUBSCORES."""
    pairs = zip(SUBSCORES, given, strict=True)
    return {name: _checked_grade(name, grade, place) for name, grade in pairs if grade is not None}


def _checked_grade(name: str, grade: object, place: str) -> int:
    """The grade as a whole number, if the scale has it."""
    if isinstance(grade, bool) or grade not in (grades := list[object](range(HIGHEST[name] + 1))):
        raise MedgraftError(
            f"{place}{name} must be a whole number from 0 to {HIGHEST[name]}; correct it or leave it out."
        )
    return grades.index(grade)


def checked_score(target: str, value: object, place: str) -> float:
    """The value, if it is a step of the EDSS or a grade of that subscore."""
    if target != "edss":
        return _checked_grade(target, value, place)
    if value not in STEPS:
        raise MedgraftError(f"{place}edss must be 0, or 1 to 10 in half steps; correct it or leave it out.")
    return STEPS[STEPS.index(value)]


def calculate(grades: Mapping[str, int]) -> Calculation:
    """The step from valid grades; one that is left out counts as 0."""
    if not grades:
        raise MedgraftError(f"There is nothing to calculate from; give a grade for {', '.join(SUBSCORES)}.")
    edss = _step(grades)
    return Calculation(edss, _step({**HIGHEST, **grades}) > edss, _inconsistencies(grades))


def ambulation_floor(ambulation: int) -> float:
    """The lowest step that this much walking allows."""
    return _FLOORS[ambulation]


def _step(grades: Mapping[str, int]) -> float:
    converted = Counter(
        _CONVERTED[name][grades[name]] if name in _CONVERTED else grades[name]
        for name in SYSTEMS
        if name in grades
    )
    return max(_system_step(converted), ambulation_floor(grades.get("ambulation", 0)))


def _system_step(systems_at: Counter[int]) -> float:
    ones, twos, threes, fours = (systems_at[grade] for grade in (1, 2, 3, 4))
    match max(systems_at, default=0):
        case 0:
            return 0.0
        case 1:
            return 1.0 if ones == 1 else 1.5
        case 2:
            return (2.0, 2.5, 3.0, 3.0, 3.5, 4.0, 4.0)[twos - 1]
        case 3 if threes == 1:
            return (3.0, 3.5, 3.5, 4.0)[min(twos, 3)]
        case 3 if threes == 2:
            return 4.0 if twos else 3.5
        case 3:
            return (4.0, 4.0, 4.5, 5.0, 5.0)[threes - 3]
        case 4 if fours == 1 and threes <= 2:
            return 4.5 if twos or threes else 4.0
        case _:
            return HIGHEST_SYSTEM_STEP


def _inconsistencies(grades: Mapping[str, int]) -> tuple[str, ...]:
    if "ambulation" not in grades:
        return ()
    flags = []
    walking = grades["ambulation"]
    if (
        0 < walking < HIGHEST["ambulation"]
        and max(grades.get("pyramidal", 2), grades.get("cerebellar", 2)) < 2
    ):
        flags.append("Walking is restricted, but pyramidal and cerebellar are both under 2.")
    for name, disabling in (("pyramidal", 5), ("cerebellar", 5), ("sensory", 6)):
        if walking <= 1 and grades.get(name, 0) >= disabling:
            flags.append(f"Walking is normal or nearly so, but {name} is {grades[name]}.")
    flags += [
        f"Walking is normal, but {name} is 6."
        for name in ("visual", "bowel_bladder")
        if walking == 0 and grades.get(name) == 6
    ]
    return tuple(flags)
