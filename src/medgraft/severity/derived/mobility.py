"""What a note says of walking: aids, distances, wheelchair and bed."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from medgraft.severity.derived.distances import Distance, read_distances
from medgraft.severity.derived.walking_words import (
    AIDS,
    DEVICES,
    is_denied,
    walking_vocabulary,
    with_aids_named,
)
from medgraft.severity.text.document import Document
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.standing import Standing, standings
from medgraft.severity.text.vocabulary import Mark, vocabulary, words

_FACTS = (
    "chairbound",
    "hoisted",
    "bedbound",
    "up_by_day",
    "helpless",
    "mute",
    "died",
    "few_steps",
    "restricted",
)
_TOPICS = frozenset((*DEVICES, *_FACTS, "athletic", "walk", "unaided", "unrestricted", "transfers"))
_IN_USE = frozenset(
    ("use", "walk", "part_time", "seldom", "ability", "few_steps", "chairbound", "hoisted", "transfers")
)
_JOTTING_TOKENS = 4
_QUALIFIER_REACH = 10


@dataclass(repr=False)
class Mobility:
    """`facts` holds the sentences for each key of walking.toml; "KEY part_time" and "KEY seldom" apart."""

    facts: dict[str, list[Sentence]] = field(default_factory=dict)
    distances: list[Distance] = field(default_factory=list)

    def has(self, *facts: str) -> bool:
        return any(fact in self.facts for fact in facts)


def read_mobility(document: Document) -> Mobility:
    mobility = Mobility()
    aid: str | None = None  # the one that the sentence before named
    for sentence in document.sentences:
        written = walking_vocabulary().find(sentence.keys) if sentence.section != "tests" else []
        marks = with_aids_named(written, aid)
        aid = next((mark.meaning for mark in reversed(written) if mark.meaning in AIDS), None)
        said = {mark.meaning for mark in marks}
        # A distance that someone is limited to is walked, unless the sentence says otherwise.
        limited = bool(said & {"limit", "ability", "unable"}) and words("walking", "carried").isdisjoint(
            sentence.keys
        )
        if said.isdisjoint(_TOPICS) and not (limited and vocabulary("walking", "metres").find(sentence.keys)):
            continue
        standing = standings(sentence)
        marks = [mark for mark in marks if standing[mark.first] is Standing.NOW]
        for is_stop, statement in groupby(marks, lambda mark: mark.meaning == "stop"):
            for fact in () if is_stop else _facts(sentence, list(statement)):
                mobility.facts.setdefault(fact, []).append(sentence)
        mobility.distances += read_distances(sentence, marks, standing)
    return mobility


def _facts(sentence: Sentence, marks: list[Mark[str]]) -> Iterator[str]:
    said = {mark.meaning for mark in marks}
    for i, mark in enumerate(marks):
        meaning = mark.meaning
        if meaning == "unrestricted":
            if said & {"walk", "unaided"} or not words("walking", "gait").isdisjoint(sentence.keys):
                yield meaning
        elif meaning == "unable":
            if _cannot_walk(sentence, mark):
                yield "chairbound"
        elif meaning not in _TOPICS or is_denied(sentence, marks, i):
            continue
        elif meaning in DEVICES and _is_in_use(sentence, mark, said):
            yield f"{meaning} {_how_often(marks, i)}".strip()
        elif meaning in _FACTS or (meaning == "athletic" and "unable" not in said):
            yield meaning
        elif meaning == "transfers":
            near = {other.meaning for other in marks if abs(other.first - mark.first) <= _QUALIFIER_REACH}
            if "unable" in near or ("helped" in near and "unaided" not in near):
                yield "transfers helped"
            elif "unaided" in near:
                yield "transfers alone"


def _cannot_walk(sentence: Sentence, mark: Mark[str]) -> bool:
    """ "Unable to walk" outright, rather than far, unaided or in tandem."""
    rest = [key for key in sentence.keys[mark.stop : mark.stop + 6] if key not in ("to", "stand", "or")]
    if not rest or rest[0] not in words("walking", "walking"):
        return False
    return len(rest) == 1 or rest[1] == "," or rest[1] in words("walking", "outright")


def _is_in_use(sentence: Sentence, mark: Mark[str], said: set[str]) -> bool:
    """A device that is only named may be one that is wanted, or one that was left behind."""
    before, after = (
        sentence.keys[max(mark.first - 3, 0) : mark.first],
        sentence.keys[mark.stop : mark.stop + 3],
    )
    if ("from" in before and after[:1] == ["to"]) or ("swapped" in before and "for" in after):
        return False
    if not words("walking", "services").isdisjoint(after[:1]):
        return False
    if sentence.section == "plan":
        return bool(said & {"use", "walk"}) or "with" in before
    jotted = len(sentence.keys) <= _JOTTING_TOKENS and mark.first == 0
    return jotted or "with" in before or sentence.section == "exam" or not said.isdisjoint(_IN_USE)


def _how_often(marks: list[Mark[str]], index: int) -> str:
    """The qualifier in the device's own part of the statement: "a cane indoors and a walker outside"."""
    devices = [i for i, mark in enumerate(marks) if mark.meaning in DEVICES]
    parts = [i for i, mark in enumerate(marks) if mark.meaning in ("comma", "join")]
    earlier, later = [i for i in devices if i < index], [i for i in devices if i > index]
    low = max((i for i in parts if earlier[-1] < i < index), default=earlier[-1]) if earlier else -1
    high = max((i for i in parts if index < i < later[0]), default=later[0]) if later else len(marks)
    position = marks[index].first
    near = {mark.meaning for mark in marks[low + 1 : high] if abs(mark.first - position) <= _QUALIFIER_REACH}
    return "seldom" if "seldom" in near else "part_time" if "part_time" in near else ""
