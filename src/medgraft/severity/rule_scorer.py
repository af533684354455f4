"""One note's EDSS and subscores by rule: as stated, else as derived, else not at all."""

from collections.abc import Iterable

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
from medgraft.severity.stated.timing import Claim
from medgraft.severity.text.document import Document, read_document

WALKING_DECIDES_FROM = 5.5
_EXAMINABLE = ("visual", "brainstem", "pyramidal", "cerebellar", "sensory")
_MOST_PASSAGES = 5
_NOT_TODAY = (Claim.PAST, Claim.DATE_UNKNOWN)
_MAY_BE_MS = (Subject.MS, Subject.UNSAID)


def score_note(note: Note) -> ScoredNote:
    document = read_document(note.text, note.date)
    mentions = find_mentions(document)
    written = _written_subscores(document, mentions)
    subject = subject_of(document)
    derived, examined = _derived_subscores(document) if written or subject in _MAY_BE_MS else ({}, set())
    subscores = derived | written
    if current := this_visit(mentions):
        edss, flags = _stated(document, current, _grades(written))
        floor = ambulation_floor(_grades(derived).get("ambulation", 0))
        if floor >= WALKING_DECIDES_FROM and floor > current[-1].step + 1 and "ambulation" not in written:
            flags.append(f"The stated EDSS is {edss.value}, but the walking described gives {floor}.")
    else:
        edss = _derived(subscores, examined | set(written))
        flags = (
            [subject.value]
            if subject.value and not written and (edss.source or subject not in _MAY_BE_MS)
            else []
        )
    if _is_in_doubt(document, edss, current, mentions):
        edss, flags = Score(), ["A written EDSS may be this visit's, but the dates to show it are missing."]
    scores = {"edss": edss} | {name: subscores.get(name, Score()) for name in SUBSCORES}
    past = tuple(_past(document, mention) for mention in mentions if mention.timing.claim in _NOT_TODAY)
    return ScoredNote(note.id, note.patient_id, note.date, scores, past, tuple(flags))


def _is_in_doubt(document: Document, edss: Score, current: list[Mention], mentions: list[Mention]) -> bool:
    """Whether a value with a missing date could be this visit's, and is not the score found without it."""
    doubtful = [mention.step for mention in mentions if mention.timing.claim == Claim.DATE_UNKNOWN]
    if not doubtful or (
        current and (current[0].timing.claim > Claim.BACKGROUND or not document.letterhead_dates)
    ):
        return False
    return edss.value not in (doubtful[0], doubtful[-1])  # the newest of a series is at one end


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


def _stated(document: Document, current: list[Mention], written: dict[str, int]) -> tuple[Score, list[str]]:
    step = current[-1].step
    agreeing = [mention.sentence for mention in current if mention.step == step]
    evidence = [_passage(document, sentence.start, sentence.end, f"edss {step}") for sentence in agreeing]
    flags = []
    if len(agreeing) < len(current):
        flags.append("The note gives more than one EDSS for this visit; the last was taken.")
    if written and _contradicts(written, step):
        flags.append(f"The stated EDSS is {step}, but the stated subscores give {calculate(written).edss}.")
    return Score(step, "stated", tuple(dict.fromkeys(evidence))[-_MOST_PASSAGES:]), flags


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
