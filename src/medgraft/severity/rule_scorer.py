"""One note's EDSS and subscores by rule: as stated, else as derived, else not at all."""

from collections.abc import Iterable
from dataclasses import replace

from medgraft.notes.note import Note
from medgraft.severity.calculator import HIGHEST, SUBSCORES, ambulation_floor, calculate
from medgraft.severity.derived.ambulation import grade_ambulation
from medgraft.severity.derived.mobility import read_mobility
from medgraft.severity.derived.observation import Observation
from medgraft.severity.derived.subject import Subject, subject_of
from medgraft.severity.derived.systems import grade_systems
from medgraft.severity.results import Passage, PastScore, Score, ScoredNote
from medgraft.severity.stated.edss import Mention, find_mentions, this_visit
from medgraft.severity.stated.subscores import find_subscores
from medgraft.severity.stated.timing import NOT_TODAY, Claim, Timing
from medgraft.severity.text.document import Document, read_document
from medgraft.severity.text.sections import OPENING_TOKENS

WALKING_DECIDES_FROM = 5.5
_NEEDS_AID_FROM = 6.0
_EXAMINABLE = ("visual", "brainstem", "pyramidal", "cerebellar", "sensory")
_MOST_PASSAGES = 5
_MAY_BE_MS = (Subject.MS, Subject.UNSAID)


def score_note(note: Note) -> ScoredNote:
    document = read_document(note.text, note.date)
    mentions = find_mentions(document)
    written = _written_subscores(document, mentions)
    subject = subject_of(document)
    derives = written or subject in _MAY_BE_MS
    derived, examined = _derived_subscores(_without_lessons(document, mentions)) if derives else ({}, set())
    subscores = derived | written
    walking = None if "ambulation" in written else _grades(derived).get("ambulation")
    current, flags = this_visit(mentions), []
    if current and _walking_denies(walking, current[-1].step):
        if examined and _is_preamble(document, current):
            flags.append(
                f"The undated EDSS of {current[-1].step} does not fit the walking; it was taken as old."
            )
            mentions = [
                replace(one, timing=Timing(Claim.PAST)) if one in current else one for one in mentions
            ]
            current = []
        else:
            gives = ambulation_floor(walking) if walking and walking > 1 else "no more than 5.0"
            flags.append(f"The stated EDSS is {current[-1].step}, but the walking described gives {gives}.")
    if current:
        edss = _stated(document, current)
        flags += _disagreements(current, _grades(written))
    else:
        edss = _derived(subscores, examined | set(written))
        if subject.value and not written and (edss.source or subject not in _MAY_BE_MS):
            flags.append(subject.value)
    if _is_in_doubt(document, edss, current, mentions):
        edss, flags = Score(), ["A written EDSS may be this visit's, but the dates to show it are missing."]
    scores = {"edss": edss} | {name: subscores.get(name, Score()) for name in SUBSCORES}
    past = tuple(_past(document, mention) for mention in mentions if mention.timing.claim in NOT_TODAY)
    return ScoredNote(note.id, note.patient_id, note.date, scores, past, tuple(flags))


def _without_lessons(document: Document, mentions: list[Mention]) -> Document:
    """Less the sentences that open with a step that is not the patient's: "An EDSS of 6.0 is a cane"."""
    lessons = {
        one.sentence.start
        for one in mentions
        if one.timing.claim == Claim.NOT_THEIRS
        and any(token.start == one.position for token in one.sentence.tokens[:OPENING_TOKENS])
    }
    return replace(document, sentences=[one for one in document.sentences if one.start not in lessons])


def _walking_denies(ambulation: int | None, step: float) -> bool:
    """Whether the walking is over a point worse than the step, or is 500 m where the step needs an aid."""
    if ambulation is None:
        return False
    floor = ambulation_floor(ambulation)
    return step >= _NEEDS_AID_FROM if ambulation <= 1 else floor >= WALKING_DECIDES_FROM and floor > step + 1


def _is_preamble(document: Document, current: list[Mention]) -> bool:
    """Whether the score has nothing to tie it to this visit, and the examination is still to come."""
    last = current[-1]
    later = (sentence for sentence in document.sentences if sentence.start > last.position)
    return last.timing.claim == Claim.BACKGROUND and any(sentence.section == "exam" for sentence in later)


def _is_in_doubt(document: Document, edss: Score, current: list[Mention], mentions: list[Mention]) -> bool:
    """Whether a value with a missing date could be this visit's, and is not the score found without it."""
    doubtful = [mention.step for mention in mentions if mention.timing.claim == Claim.DATE_UNKNOWN]
    if not doubtful or (
        current and (current[0].timing.claim > Claim.BACKGROUND or not document.letterhead_dates)
    ):
        return False
    newest = (doubtful[0], doubtful[-1])  # of a series, at one end or the other
    if edss.source == "derived" and edss.number is not None and edss.number > max(newest) + 1:
        return False  # the findings are too much for it to be today's
    return edss.value not in newest


def _passage(document: Document, start: int, end: int, reading: str) -> Passage:
    return Passage(start, end, document.text[start:end], reading)


def _evidence(document: Document, observations: Iterable[Observation]) -> tuple[Passage, ...]:
    readings = {(seen.sentence.start, seen.sentence.end): seen for seen in observations}
    return tuple(
        _passage(document, *span, f"{seen.system} {seen.grade}: {seen.reading}")
        for span, seen in sorted(readings.items(), key=lambda pair: pair[0])[:_MOST_PASSAGES]
    )


def _derived_subscores(document: Document) -> tuple[dict[str, Score], set[str]]:
    """The grades, and the systems whose grade rests on an examination."""
    systems = grade_systems(document)
    observed = {name: system.observations for name, system in systems.items()}
    observed["ambulation"] = grade_ambulation(read_mobility(document))
    scores = {
        name: Score(seen[0].grade, "derived", _evidence(document, seen))
        for name, seen in observed.items()
        if seen
    }
    return scores, {name for name, system in systems.items() if system.examined}


def _written_subscores(document: Document, mentions: list[Mention]) -> dict[str, Score]:
    return {
        name: Score(one.grade, "stated", (_passage(document, one.start, one.end, f"{name} {one.grade}"),))
        for name, one in find_subscores(document, mentions).items()
    }


def _grades(subscores: dict[str, Score]) -> dict[str, int]:
    return {name: int(score.value) for name, score in subscores.items() if score.value is not None}


def _stated(document: Document, current: list[Mention]) -> Score:
    step = current[-1].step
    agreeing = [mention.sentence for mention in current if mention.step == step]
    evidence = [_passage(document, sentence.start, sentence.end, f"edss {step}") for sentence in agreeing]
    return Score(step, "stated", tuple(dict.fromkeys(evidence))[-_MOST_PASSAGES:])


def _disagreements(current: list[Mention], written: dict[str, int]) -> list[str]:
    step, flags = current[-1].step, []
    if any(mention.step != step for mention in current):
        flags.append("The note gives more than one EDSS for this visit; the last was taken.")
    if written and _contradicts(written, step):
        flags.append(f"The stated EDSS is {step}, but the stated subscores give {calculate(written).edss}.")
    return flags


def _contradicts(grades: dict[str, int], step: float) -> bool:
    """Whether no choice of the unwritten grades would give the step."""
    lowest = calculate(grades).edss
    by_systems = calculate({**HIGHEST, "ambulation": 0, **grades}).edss
    by_walking = "ambulation" not in grades and step >= ambulation_floor(2)
    return step < lowest or (step > by_systems and not by_walking)


def _derived(subscores: dict[str, Score], examined: set[str]) -> Score:
    grades = _grades(subscores)
    floor = ambulation_floor(grades.get("ambulation", 0))
    walking_decides = floor >= WALKING_DECIDES_FROM
    seen = len(examined.intersection(_EXAMINABLE))
    substantial = seen >= 3 or (seen == 2 and len(grades) >= 4) or (seen > 0 and floor >= ambulation_floor(2))
    if not (walking_decides or substantial):
        return Score()
    calculation = calculate(grades)
    deciding = (
        ["ambulation"] if walking_decides else [name for name in grades if grades[name]] or list(grades)
    )
    passages = sorted(
        (one for name in deciding for one in subscores[name].evidence), key=lambda one: one.start
    )
    return Score(
        calculation.edss, "derived", tuple(passages), calculation.lower_bound and not walking_decides
    )


def _past(document: Document, mention: Mention) -> PastScore:
    date, words, sentence = mention.timing.date, mention.timing.words, mention.sentence
    when = document.text[words[0] : words[1]] if words else None
    passage = _passage(document, sentence.start, sentence.end, f"past edss {mention.step}")
    return PastScore(mention.step, date.iso() if date else None, when, passage)
