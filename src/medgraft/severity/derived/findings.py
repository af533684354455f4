"""Grading the findings that a sentence gives in words."""

from collections.abc import Iterator

from medgraft.severity.derived.clauses import Clause, count_limbs, places_of
from medgraft.severity.derived.lexicon import Word
from medgraft.severity.derived.observation import Observation
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import NUMBER
from medgraft.severity.text.vocabulary import Mark, words

_STATE_REACH = 9
_PROSE_REACH = 6
_BRISK_FROM = 3
_CLOSES: tuple[list[str], ...] = ([], [","], [")"], [";"], ["and"], ["but"])


def read_findings(sentence: Sentence, clauses: list[Clause]) -> Iterator[Observation]:
    subjects: list[Mark[Word]] = []
    lapsed = False  # whether the sentence has moved on from its last finding
    for index, clause in enumerate(clauses):
        if clause.findings:
            subjects, lapsed = _most_exact(clause.findings), False
        elif not any(mark.meaning.value == "limiting" for mark in clause.degrees):
            goes_on = not lapsed and _goes_on(clause, sentence)
            lapsed = lapsed or not (goes_on or clause.is_place_only or clause.numbers)
            if not goes_on:
                continue
        for mark in subjects:
            yield from _observe(sentence, clauses, index, mark)


def _most_exact(marks: list[Mark[Word]]) -> list[Mark[Word]]:
    """ "Sensation: reduced vibration" is about vibration. Weakness is a finding in its own right."""
    findings = [mark.meaning.finding for mark in marks]
    exact = {one.system for one in findings if one and not one.general} - {"pyramidal"}
    return [
        mark
        for mark, one in zip(marks, findings, strict=True)
        if not (one and one.general and one.system in exact)
    ]


def _observe(
    sentence: Sentence, clauses: list[Clause], index: int, mark: Mark[Word]
) -> Iterator[Observation]:
    clause, finding = clauses[index], mark.meaning.finding
    if (
        mark.meaning.kind == "sign"
        and not clause.findings
        and (clause.states or clause.denied_from is not None)
    ):
        return
    source, state = _state(sentence, clauses, index, mark)
    if finding is None:
        systems = (
            mark.meaning.value.split() if state == "normal" and _is_whole(sentence, clause, mark) else []
        )
        yield from (Observation(system, 0, "normal", sentence) for system in systems)
        return
    if state in (None, "unknown") or (finding.only and state not in (finding.only, "normal", "present")):
        return
    degree = _degree(clause, source, mark, state)
    limbs = count_limbs(places_of(clauses, index) or places_of(clauses, clauses.index(source)))
    grade = 0 if state == "normal" else finding.grade(degree, limbs)
    reading = "normal" if not grade else finding.name if degree == "plain" else f"{finding.name}, {degree}"
    # Sensation in the face belongs to the brainstem.
    system = "brainstem" if finding.system == "sensory" and clause.is_of_face else finding.system
    yield Observation(system, grade, reading, sentence, finding.basis, finding.general)


def _is_whole(sentence: Sentence, clause: Clause, mark: Mark[Word]) -> bool:
    """ "The examination was normal", but not "on examination tone was normal" or "chest exam normal"."""
    if not sentence.keys[mark.first].startswith("exam") or mark.stop - mark.first > 1:
        return True
    bare = mark.first == 0 or sentence.keys[mark.first - 1] in words("findings", "before_exam")
    near = any(-1 <= state.first - mark.first <= 4 for state in clause.states)
    return (
        bare and near and len(clause.findings) == 1 and not {":", "of"} & set(sentence.keys[mark.stop :][:1])
    )


def _goes_on(clause: Clause, sentence: Sentence) -> bool:
    """Whether a clause that names no finding still describes the last one."""
    keys = sentence.keys
    if clause.verb is not None and keys[clause.verb] in ("she", "he", "there", "i"):
        return False
    if clause.places:  # "…and absent at the toes"
        first = min(mark.first for mark in clause.places + clause.states)
        return bool(clause.states or clause.numbers) and (clause.verb is None or clause.verb - 1 <= first)
    if clause.states:  # "…but slightly unsteady"
        first = min(mark.first for mark in clause.states + clause.degrees)
        return (
            first - clause.first <= (clause.verb is not None)
            and keys[clause.states[-1].stop :][:1] in _CLOSES
        )
    # "fatigue, which is severe"
    return any(keys[mark.stop :][:1] in _CLOSES and mark.first - clause.first <= 2 for mark in clause.degrees)


def _state(
    sentence: Sentence, clauses: list[Clause], index: int, mark: Mark[Word]
) -> tuple[Clause, str | None]:
    """What is said of a finding, and the clause that says it."""
    clause = clauses[index]
    abnormal = [state for state in clause.states if state.meaning.value != "normal"]
    # With one test, "managed with difficulty" is about the difficulty.
    alone = mark.meaning.kind == "test" and len(_named(clause)) == 1 and clause.denied_from is None
    own = _nearest(abnormal if alone and abnormal else clause.states, mark, bool(clause.findings))
    if own and clause.findings and sentence.section != "exam" and _gap(own, mark) > _PROSE_REACH:
        own = None  # outside an examination, "sensation" and "balance" are often just words
    if mark.meaning.kind == "sign":
        return clause, _state_of_sign(clauses, index, mark, own)
    if (graded := _reflex_grade(sentence, clause, mark)) is not None:
        return clause, graded
    source = clause
    if own is None and clause.findings and not clause.numbers:
        if any(other.meaning.kind == "sign" for other in clause.findings):
            return clause, None  # "dysmetria on finger-nose testing" is graded by its sign
        if clause.join == "except":
            return clause, "reduced"
        source, own = _shared_state(clauses, index)
    if own is None:
        # "No neurological signs" is a normal examination, and "no neurological exam" is none.
        whole = mark.meaning.kind == "whole" and not sentence.keys[mark.stop - 1].startswith("exam")
        plain = clause.denies(mark.first) and (whole or ":" in sentence.keys[mark.stop :][:1])
        return clause, "normal" if plain else None
    state = own.meaning.value
    if state == "lost" and any(sentence.keys[one.first] in ("well", "normally") for one in source.states):
        return source, "reduced"  # "cannot feel it well"
    if source.denies(own.first) and state != "unknown":
        return source, "reduced" if state == "normal" and sentence.keys[own.first - 1] == "not" else "normal"
    return source, state


def _gap(one: Mark[Word], other: Mark[Word]) -> int:
    return max(one.first - other.stop, other.first - one.stop)


def _named(clause: Clause) -> list[Mark[Word]]:
    return [mark for mark in clause.findings if mark.meaning.finding]


def _nearest(marks: list[Mark[Word]], to: Mark[Word], same_clause: bool = True) -> Mark[Word] | None:
    def distance(mark: Mark[Word]) -> int:
        return -1 if mark.meaning.value == "unknown" else _gap(mark, to)

    nearest = min(marks, key=distance, default=None)
    return nearest if nearest and (distance(nearest) <= _STATE_REACH or not same_clause) else None


def _state_of_sign(clauses: list[Clause], index: int, sign: Mark[Word], own: Mark[Word] | None) -> str:
    clause = clauses[index]
    if own is None and not clause.degrees and not clause.places:
        source, shared = _shared_state(clauses, index)
        # "No new A or B" and "A and B were absent" reach the whole list.
        plural = source.verb is not None and all(mark.meaning.kind == "sign" for mark in source.findings)
        own = (
            shared
            if shared and (shared.meaning.value == "unknown" or (plural and shared.first > sign.first))
            else None
        )
    if own and own.meaning.value == "unknown":
        return "unknown"
    if clause.denies(sign.first):
        return "normal"
    if own and own.meaning.value in ("normal", "lost") and not clause.degrees:
        follows = own.first >= sign.stop and (own.first - sign.stop <= 3 or own not in clause.states)
        return "normal" if follows or (own.stop == sign.first and len(_named(clause)) == 1) else "present"
    return "present"


def _shared_state(clauses: list[Clause], index: int) -> tuple[Clause, Mark[Word] | None]:
    """The state of a list: from its end in "A and B were normal", from its start in "normal A and B"."""
    ahead = behind = None
    for clause in clauses[index + 1 :]:
        if not clause.is_listed or (clause.denied_from or 0) > 0:
            break
        if clause.states:
            leads = clause.findings and clause.states[0].first < clause.findings[0].first
            ahead = None if leads else clause
            break
    for i in range(index - 1, -1, -1):
        if not clauses[i + 1].is_listed or clauses[i + 1].verb is not None:
            break
        if clauses[i].states:
            trails = clauses[i].findings and clauses[i].states[-1].first > clauses[i].findings[-1].first
            behind = None if trails and ahead else clauses[i]
            break
    prefers_ahead = ahead and (behind is None or (ahead.verb is not None and clauses[index].join == "comma"))
    if ahead and prefers_ahead:
        return ahead, ahead.states[0]
    return (behind, behind.states[-1]) if behind else (clauses[index], None)


def _reflex_grade(sentence: Sentence, clause: Clause, mark: Mark[Word]) -> str | None:
    """Reflexes of 3+ or 4+ are raised; 1+ and 2+ are not."""
    finding = mark.meaning.finding
    if finding is None or finding.only != "raised" or any(s.meaning.value == "raised" for s in clause.states):
        return None
    tokens = [sentence.tokens[number.first] for number in clause.numbers]
    grades = [token.number for token in tokens if token.key == NUMBER]
    grades += [token.ratio[0] for token in tokens if token.key != NUMBER and token.ratio[1] == 4]
    if not grades or "tone" in sentence.keys[mark.first : mark.stop]:
        return None
    return "raised" if _BRISK_FROM <= max(grades) <= 4 else "normal"


def _degree(clause: Clause, source: Clause, mark: Mark[Word], state: str | None) -> str:
    if state == "lost":
        return "complete"
    nearest = _nearest(clause.degrees or source.degrees, mark, bool(clause.findings) and source is clause)
    return nearest.meaning.value.replace("limiting", "moderate") if nearest else "plain"
