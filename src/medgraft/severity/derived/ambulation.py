"""The ambulation score for what a note says of walking."""

from collections.abc import Iterable

from medgraft.severity.derived.distances import Distance
from medgraft.severity.derived.mobility import Mobility
from medgraft.severity.derived.observation import Observation
from medgraft.severity.text.sentences import Sentence

_WALKS_FROM = 5
_UNAIDED_SCORES = ((500, 1), (300, 2), (200, 3), (100, 4), (0, 5))
_UNRESTRICTED_FROM = 3000
_CHAIRS = ("wheelchair", "powered")

_Verdict = tuple[int, str, Iterable[Sentence]]


def grade_ambulation(mobility: Mobility) -> list[Observation]:
    """The score, once for each sentence that it rests on; nothing if the note does not say."""
    verdict = _in_bed(mobility) or _in_chair(mobility) or _with_aid(mobility) or _unaided(mobility)
    if verdict is None:
        return []
    score, reading, sentences = verdict
    return [Observation("ambulation", score, reading, sentence) for sentence in sentences]


def _citing(mobility: Mobility, *facts: str) -> list[Sentence]:
    return [sentence for fact in facts for sentence in mobility.facts.get(fact, [])]


def _walks(mobility: Mobility) -> bool:
    if mobility.distances:
        return max(distance.metres for distance in mobility.distances) >= _WALKS_FROM
    return mobility.has("one_aid", "two_aids", "unrestricted") and not mobility.has("few_steps", "chairbound")


def _in_bed(mobility: Mobility) -> _Verdict | None:
    if mobility.has("died"):
        return 16, "death from MS", _citing(mobility, "died")
    if not mobility.has("bedbound") or mobility.has("up_by_day") or _walks(mobility):
        return None
    sentences = _citing(mobility, "bedbound", "helpless", "mute")
    if mobility.has("mute"):
        return 15, "in bed, cannot communicate or eat", sentences
    return (
        (14, "helpless in bed", sentences) if mobility.has("helpless") else (13, "mostly in bed", sentences)
    )


def _in_chair(mobility: Mobility) -> _Verdict | None:
    any_chair = [f"{chair}{use}" for chair in _CHAIRS for use in ("", " part_time")]
    steps_only = mobility.has("few_steps") or bool(mobility.distances)
    seated = mobility.has("chairbound", "hoisted", *_CHAIRS) or (steps_only and mobility.has(*any_chair))
    if not seated or _walks(mobility):
        return None
    sentences = _citing(
        mobility, "chairbound", *any_chair, "few_steps", "transfers alone", "transfers helped"
    )
    if mobility.has("hoisted") or mobility.has("helpless"):
        return 12, "bed or chair", sentences + _citing(mobility, "hoisted", "helpless")
    if mobility.has("transfers helped") or (mobility.has("powered") and not mobility.has("transfers alone")):
        return 11, "wheelchair, with help", sentences
    return 10, "wheelchair", sentences


def _furthest(mobility: Mobility, *aids: str | None) -> Distance | None:
    """A stated limit outweighs a distance that is merely walked, and a distance outweighs a time."""
    distances = [distance for distance in mobility.distances if distance.aid in aids]
    distances = [distance for distance in distances if not distance.is_time] or distances
    limits = [distance for distance in distances if distance.is_limit]
    measured = [distance for distance in limits if distance.sentence.section == "exam"]
    if limits:
        return min(measured or limits, key=lambda distance: distance.metres)
    return max(distances, key=lambda distance: distance.metres, default=None)


def _with_aid(mobility: Mobility) -> _Verdict | None:
    unaided = _furthest(mobility, "unaided")
    if unaided and unaided.metres >= 100:
        return None
    one, two = (
        _citing(mobility, "one_aid", "one_aid part_time"),
        _citing(mobility, "two_aids", "two_aids part_time"),
    )
    # An aid that is seldom used still counts if the distance is short with it.
    one += [d.sentence for d in mobility.distances if d.aid == "one_aid" and d.metres < 500 and not one]
    always = mobility.has("one_aid", "two_aids")
    unsaid = _furthest(mobility, None)
    if not always and unsaid and unsaid.metres >= 500:
        return None  # walks far, and takes an aid only for further
    with_one = _furthest(mobility, "one_aid")
    enough = with_one and with_one.metres >= 50
    if two and not enough and (mobility.has("two_aids") or not one or with_one):
        distance = _furthest(mobility, "two_aids") or unsaid
        far = distance.metres >= 120 if distance else not mobility.has("two_aids", "wheelchair part_time")
        return 7 if far else 9, _reading("two aids", distance), two + _sentence_of(distance)
    if one:
        distance = with_one or unsaid
        near = distance is not None and distance.metres < 50
        return 8 if near else 6, _reading("one aid", distance), one + _sentence_of(distance)
    return None


def _unaided(mobility: Mobility) -> _Verdict | None:
    distance = _furthest(mobility, "unaided", None)
    free = _citing(mobility, "unrestricted", "athletic")
    if distance and (distance.is_limit or not free):
        score = next(score for metres, score in _UNAIDED_SCORES if max(distance.metres, 0) >= metres)
        if score == 1 and (distance.metres >= _UNRESTRICTED_FROM or not distance.is_limit):
            score = 0
        if score < 5 or distance.is_limit or distance.aid:
            return score, _reading("unaided", distance), [distance.sentence]
    limited = [
        fact for fact in mobility.facts if fact == "restricted" or fact.endswith(("seldom", "part_time"))
    ]
    if limited and not mobility.has("athletic"):
        return 1, "restricted walking", _citing(mobility, *limited)
    return (0, "unrestricted walking", free) if free else None


def _reading(aid: str, distance: Distance | None) -> str:
    return f"{aid}, about {round(distance.metres, -1) or distance.metres:,.0f} m" if distance else aid


def _sentence_of(distance: Distance | None) -> list[Sentence]:
    return [distance.sentence] if distance else []
