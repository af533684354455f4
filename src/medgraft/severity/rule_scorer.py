"""One note's EDSS and subscores by rule: as stated, else as derived, else not at all."""

from collections.abc import Iterable

from medgraft.notes.note import Note
from medgraft.severity.calculator import SUBSCORES, ambulation_floor, calculate
from medgraft.severity.derived.ambulation import grade_ambulation
from medgraft.severity.derived.mobility import read_mobility
from medgraft.severity.derived.observation import Observation
from medgraft.severity.derived.systems import grade_systems
from medgraft.severity.results import Passage, PastScore, Score, ScoredNote
from medgraft.severity.stated.edss import Mention, find_mentions, this_visit
from medgraft.severity.stated.subscores import find_subscores
from medgraft.severity.stated.timing import Claim
from medgraft.severity.text.document import Document, read_document
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.vocabulary import vocabulary

WALKING_DECIDES_FROM = 5.5
_EXAMINABLE = ("visual", "brainstem", "pyramidal", "cerebellar", "sensory")
_MOST_PASSAGES = 5


def score_note(note: Note) -> ScoredNote:
    document = read_document(note.text, note.date)
    mentions = find_mentions(document)
    subscores, examined = _subscores(document, mentions)
    if current := this_visit(mentions):
        edss, flags = _stated(document, current, subscores)
    elif any(mention.timing.claim == Claim.DATE_REMOVED for mention in mentions):
        edss, flags = Score(), ["A written EDSS may be this visit's, but its date was removed."]
    else:
        edss, flags = _derived(document, subscores, examined)
    scores = {"edss": edss} | {name: subscores.get(name, Score()) for name in SUBSCORES}
    past = tuple(_past(document, mention) for mention in mentions if mention.timing.claim in _NOT_TODAY)
    return ScoredNote(note.id, note.patient_id, note.date, scores, past, tuple(flags))


_NOT_TODAY = (Claim.PAST, Claim.DATE_REMOVED)


def _passage(document: Document, sentence: Sentence, reading: str) -> Passage:
    return Passage(sentence.start, sentence.end, document.text[sentence.start : sentence.end], reading)


def _evidence(document: Document, observations: Iterable[Observation]) -> tuple[Passage, ...]:
    passages = {
        seen.sentence.start: _passage(document, seen.sentence, f"{seen.system} {seen.grade}: {seen.reading}")
        for seen in observations
    }
    return tuple(passages[start] for start in sorted(passages)[:_MOST_PASSAGES])


def _subscores(document: Document, mentions: list[Mention]) -> tuple[dict[str, Score], set[str]]:
    """The grades, and the systems whose grade rests on an examination."""
    systems = grade_systems(document)
    scores = {
        name: Score(system.grade, "derived", _evidence(document, system.observations))
        for name, system in systems.items()
    }
    if walking := grade_ambulation(read_mobility(document)):
        scores["ambulation"] = Score(walking[0].grade, "derived", _evidence(document, walking))
    written = find_subscores(document, mentions)
    for name, grade in written.items():
        passage = Passage(
            grade.start, grade.end, document.text[grade.start : grade.end], f"{name} {grade.grade}"
        )
        scores[name] = Score(grade.grade, "stated", (passage,))
    return scores, {name for name, system in systems.items() if system.examined} | set(written)


def _grades(subscores: dict[str, Score]) -> dict[str, int]:
    return {name: int(score.value) for name, score in subscores.items() if score.value is not None}


def _stated(
    document: Document, current: list[Mention], subscores: dict[str, Score]
) -> tuple[Score, list[str]]:
    step = current[-1].step
    agreeing = [mention for mention in current if mention.step == step]
    evidence = tuple(_passage(document, mention.sentence, f"edss {step}") for mention in agreeing)
    flags = []
    if len(agreeing) < len(current):
        flags.append("The note gives more than one EDSS for this visit; the last was taken.")
    if written := _grades({name: score for name, score in subscores.items() if score.source == "stated"}):
        implied = calculate(written)
        # Below 4.5 no unwritten ambulation score but 1 could explain a gap, and that gives 2.0.
        settled = not implied.lower_bound or (
            len(written.keys() - {"ambulation"}) == 7 and step not in _BY_WALKING
        )
        if implied.edss > step or (settled and implied.edss != step):
            flags.append(f"The stated EDSS is {step}, but the stated subscores give {implied.edss}.")
    return Score(step, "stated", evidence[-_MOST_PASSAGES:]), flags


_BY_WALKING = frozenset(map(ambulation_floor, range(2, 17)))


def _derived(document: Document, subscores: dict[str, Score], examined: set[str]) -> tuple[Score, list[str]]:
    grades = _grades(subscores)
    floor = ambulation_floor(grades.get("ambulation", 0))
    seen = len(examined.intersection(_EXAMINABLE))
    if not (
        floor >= WALKING_DECIDES_FROM or seen >= 3 or (seen >= 2 and len(grades) >= 4) or (seen and floor > 2)
    ):
        return Score(), []
    said = {
        mark.meaning
        for sentence in document.sentences
        for mark in vocabulary("context", "diagnosis").find(sentence.keys)
    }
    if "not_ms" in said:
        return Score(), ["The note says that the patient does not have MS."]
    calculation = calculate(grades)
    deciding = ["ambulation"] if floor >= WALKING_DECIDES_FROM else [name for name in grades if grades[name]]
    passages = (passage for name in deciding or grades for passage in subscores[name].evidence)
    evidence = tuple(sorted(passages, key=lambda passage: passage.start))
    lower_bound = calculation.lower_bound and floor < WALKING_DECIDES_FROM
    flags = [] if "ms" in said else ["The note does not mention MS; the findings may have another cause."]
    return Score(calculation.edss, "derived", evidence, lower_bound), flags


def _past(document: Document, mention: Mention) -> PastScore:
    date, words = mention.timing.date, mention.timing.words
    when = document.text[words[0] : words[1]] if words else None
    passage = _passage(document, mention.sentence, f"past edss {mention.step}")
    return PastScore(mention.step, date.iso() if date else None, when, passage)
