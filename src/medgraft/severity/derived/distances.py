"""How far a sentence says that the patient walks, and with what."""

from collections.abc import Iterator
from dataclasses import dataclass

from medgraft.severity.derived.walking_words import AIDS, is_denied
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.standing import Standing
from medgraft.severity.text.tokens import NUMBER, RATIO
from medgraft.severity.text.vocabulary import Mark, vocabulary, words

# Less than this, with nothing to say that it is the limit, is a few steps in the consulting room.
_SHORTEST_CLAIM = 100
_HALF_AN_HOUR = 1800
_RANGES = ([NUMBER, "-"], [NUMBER, "to"], [NUMBER, "or"])


@dataclass(frozen=True, repr=False)
class Distance:
    metres: float
    aid: str | None
    """One of AIDS or "unaided"; None if the statement does not say."""
    is_limit: bool
    is_time: bool
    sentence: Sentence


def read_distances(
    sentence: Sentence, marks: list[Mark[str]], standing: list[Standing]
) -> Iterator[Distance]:
    lengths = [
        length
        for length in _lengths(sentence)
        if not any(mark.meaning == "trial" and mark.first < length.stop <= mark.stop for mark in marks)
    ]
    stops = [
        mark.first for mark in marks if mark.meaning == "stop" and lengths and mark.first < lengths[0].first
    ]
    low = max(stops, default=0)
    for length, following in zip(lengths, [*lengths[1:], None], strict=False):
        high = _border(marks, length.stop, following.first) if following else len(sentence.keys)
        own, low = [mark for mark in marks if low <= mark.first < high], high
        is_now = standing[length.stop - 1] is standing[length.first] is Standing.NOW
        earlier = "from" in sentence.keys[max(length.first - 2, 0) : length.first]
        if is_now and not earlier and sentence.keys[length.stop : length.stop + 1] != ["away"]:
            yield from _distance(sentence, length, own)


def _distance(sentence: Sentence, length: Mark[float], marks: list[Mark[str]]) -> Iterator[Distance]:
    said = {mark.meaning for mark in marks}
    leading = {mark.meaning for mark in marks if 0 <= length.first - mark.stop <= 1}
    unable = any(mark.meaning == "unable" and mark.first < length.first for mark in marks)
    beyond = "more" in leading and not unable
    metres = length.meaning - ("less" in leading or (unable and "more" not in leading))
    aid = _aid(sentence, marks, length.first, beyond)
    is_limit = unable or bool(said & {"limit", "less"}) or ("ability" in said and not beyond)
    is_limit = is_limit or (beyond and aid == "unaided" and not said.isdisjoint(AIDS))
    is_time = sentence.keys[length.stop - 1].startswith(("min", "h"))
    if "trial" in said and not ("limit" in said and metres >= _SHORTEST_CLAIM):
        return
    if is_time and not ("walk" in said and (is_limit or metres >= _HALF_AN_HOUR)):
        return
    if metres >= _SHORTEST_CLAIM or is_limit or sentence.section != "exam":
        yield Distance(metres, aid, is_limit, is_time, sentence)


def _border(marks: list[Mark[str]], low: int, high: int) -> int:
    """Where one distance's words end and the next one's begin."""
    between = [mark for mark in marks if low <= mark.first < high]
    parts = [mark for mark in between if mark.meaning in ("stop", "comma", "or")]
    parts = parts or [mark for mark in between if mark.meaning == "join"][-1:]
    return parts[0].first if parts else high - 1


def _aid(sentence: Sentence, marks: list[Mark[str]], position: int, beyond: bool) -> str | None:
    """What the distance is walked with. "A stick beyond 200 m" is 200 m unaided."""
    keys, found = sentence.keys, []
    for i, mark in enumerate(marks):
        if any(other.meaning == "stop" and position < other.first < mark.first for other in marks):
            break
        if mark.meaning in AIDS:
            afterwards = not words("walking", "afterwards").isdisjoint(keys[position : mark.first])
            without = "without" in keys[max(mark.first - 4, 0) : mark.first] or is_denied(sentence, marks, i)
            walked = any(
                other.meaning in ("walk", "ability") and mark.first < other.first < position
                for other in marks
            )
            threshold = beyond and mark.first < position and not walked
            found.append(
                (
                    abs(mark.first - position),
                    "unaided" if afterwards or without or threshold else mark.meaning,
                )
            )
        elif mark.meaning == "unaided" and not keys[mark.first].startswith("independent"):
            found.append((abs(mark.first - position), "unaided"))
    return min(found)[1] if found else None


def _lengths(sentence: Sentence) -> Iterator[Mark[float]]:
    """Each amount with its unit, in metres."""
    for unit in vocabulary("walking", "metres").find(sentence.keys):
        if amount := _amount(sentence, unit.first):
            yield Mark(amount.meaning * float(unit.meaning), amount.first, unit.stop)


def _amount(sentence: Sentence, unit: int) -> Mark[float] | None:
    """The amount before a unit. A range counts as its middle."""
    keys, tokens, last = sentence.keys, sentence.tokens, unit - 1
    if unit and keys[last] == RATIO and tokens[last].ratio[1] in (2, 4):
        return Mark(tokens[last].ratio[0] / tokens[last].ratio[1], last, unit)
    if not unit or keys[last] != NUMBER:
        return _spoken_amount(keys, unit)
    amount = tokens[last].number
    if keys[max(last - 2, 0) : last] in _RANGES and keys[last - 3] != "from":
        low = tokens[last - 2].number
        low *= 100 if low * 10 < amount else 1  # "two or three hundred"
        return Mark((low + amount) / 2, last - 2, unit)
    times = _spoken_amount(keys, last) if tokens[last].text == "hundred" else None
    return Mark(amount * times.meaning, times.first, unit) if times else Mark(amount, last, unit)


def _spoken_amount(keys: list[str], stop: int) -> Mark[float] | None:
    start = max(stop - 4, 0)
    amounts = vocabulary("walking", "amounts").find(keys[start:stop])
    if amounts and start + amounts[-1].stop == stop:
        return Mark(float(amounts[-1].meaning), start + amounts[-1].first, stop)
    return None
