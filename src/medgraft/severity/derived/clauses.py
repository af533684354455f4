"""A sentence cut into short clauses, each with its findings and the words that qualify them."""

from dataclasses import dataclass, field

from medgraft.severity.derived.lexicon import Word
from medgraft.severity.text.vocabulary import Mark

_JOINS = ("comma", "list", "alternative", "except", "stop")
_OTHER_SIDE = {"left": ("left",), "right": ("right",), "both": ("left", "right")}


@dataclass(slots=True)
class Clause:
    join: str
    """What parts it from the clause before."""
    first: int = 0
    findings: list[Mark[Word]] = field(default_factory=list)
    states: list[Mark[Word]] = field(default_factory=list)
    degrees: list[Mark[Word]] = field(default_factory=list)
    places: list[Mark[Word]] = field(default_factory=list)
    numbers: list[Mark[Word]] = field(default_factory=list)
    verb: int | None = None
    denied_from: int | None = None
    """The token from which a negation holds."""

    def denies(self, position: int) -> bool:
        return self.denied_from is not None and self.denied_from <= position

    @property
    def is_of_face(self) -> bool:
        return {place.meaning.value for place in self.places if place.meaning.kind == "site"} == {"face"}

    @property
    def is_listed(self) -> bool:
        return self.join in ("comma", "list", "alternative")

    @property
    def is_place_only(self) -> bool:
        return bool(self.places) and not (
            self.findings or self.states or self.numbers or self.verb is not None
        )


def split_clauses(marks: list[Mark[Word]], keys: list[str]) -> list[Clause]:
    clauses = [Clause("stop")]
    for mark in marks:
        word, clause = mark.meaning, clauses[-1]
        match word.kind:
            case "sign" | "test" | "whole":
                clause.findings.append(mark)
            case "state":
                clause.states.append(mark)
            case "degree":
                clause.degrees.append(mark)
            case "side" | "site":
                clause.places.append(mark)
            case "number":
                clause.numbers.append(mark)
            case _ if word.value in _JOINS:
                if clause.first == mark.first and len(clauses) > 1:  # ", and"
                    clause.join, clause.first = word.value if clause.is_listed else clause.join, mark.stop
                else:
                    clauses.append(Clause(word.value, mark.stop))
            case _ if word.value == "verb" and clause.verb is None:
                clause.verb = mark.first
            case _ if word.value == "negation" and _is_answer(mark, keys):
                clause.denied_from = 0
            case _ if word.value == "negation" and clause.denied_from is None:
                clause.denied_from = mark.first
    _spread_negation(clauses)
    return clauses


def _is_answer(negation: Mark[Word], keys: list[str]) -> bool:
    """As in "Fatigue: denies"."""
    return keys[negation.first - 1] in (":", "-", "?") and keys[negation.stop :][:1] in ([], [","], [";"])


def _spread_negation(clauses: list[Clause]) -> None:
    """ "No A, B or C" denies all three; "no A, mild B" and "no A and she has B" deny only A."""
    for i, clause in enumerate(clauses[1:], 1):
        before = clauses[i - 1]
        if before.denied_from is None or clause.denied_from is not None or not clause.is_listed:
            continue
        run = []
        for later in clauses[i:]:
            if not later.is_listed or later.verb is not None or later.denied_from is not None:
                break
            run.append(later.join)
        describes = (
            clause.degrees
            or clause.numbers
            or any(state.meaning.value != "trouble" for state in clause.states)
        )
        sided = any(place.meaning.kind == "side" for place in clause.places)
        if "alternative" in run or clause.join == "alternative" or (run and not describes and not sided):
            clause.denied_from = 0


def places_of(clauses: list[Clause], index: int) -> list[Mark[Word]]:
    """A clause's own sites, and those that a list adds: "in the hands and feet"."""
    places = list(clauses[index].places)
    for clause in clauses[index + 1 :]:
        if not (clause.is_listed and clause.is_place_only):
            break
        places += clause.places
    return places


def muscle_groups(
    places: list[Mark[Word]], usual_sides: tuple[str, ...] = ("one",)
) -> list[tuple[str, str, str]]:
    """Side, limb and muscle for each place; the muscle is empty where the whole limb is named."""
    sides = [place for place in places if place.meaning.kind == "side"]
    sites = [place for place in places if place.meaning.kind == "site" and place.meaning.value != "face"]
    groups = []
    for site in [site for site in sites if site.meaning.value != "everywhere"] or sites:
        name = site.meaning.value.replace("everywhere", "limbs")
        before = [side for side in sides if side.first < site.first]
        side = before[-1] if before else sides[0] if sides else None
        own, _, limb = name.rpartition("_")
        if own in _OTHER_SIDE:
            groups.append((own, limb, ""))
            continue
        plural = ("left", "right") if name.endswith("s") else usual_sides
        on = _OTHER_SIDE[side.meaning.value] if side and name != "limbs" else plural
        limbs = ("arm", "leg") if name in ("limbs", "half") else (name[:3],)
        muscle = str(site.first) if limb == "muscle" else ""
        groups += [(side, limb, muscle) for side in on for limb in limbs]
    named = {group[:2] for group in groups if group[2]}
    return [group for group in groups if group[2] or group[:2] not in named]


def count_limbs(places: list[Mark[Word]]) -> int:
    return len({group[:2] for group in muscle_groups(places)})
