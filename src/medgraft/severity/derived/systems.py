"""The grade of each functional system that a note describes."""

from dataclasses import dataclass, replace

from medgraft.severity.derived import measures, power
from medgraft.severity.derived.clauses import split_clauses
from medgraft.severity.derived.findings import read_findings
from medgraft.severity.derived.lexicon import lexicon
from medgraft.severity.derived.observation import Observation
from medgraft.severity.text.document import Document
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.standing import Standing, standings
from medgraft.severity.text.tokens import RATIO

_SUBJECTS = ("sign", "test", "whole")


@dataclass(frozen=True, repr=False)
class GradedSystem:
    grade: int
    observations: list[Observation]
    """Those that earn the grade."""
    examined: bool


def grade_systems(document: Document) -> dict[str, GradedSystem]:
    by_system: dict[str, list[Observation]] = {}
    for observation in _observe(document):
        by_system.setdefault(observation.system, []).append(observation)
    return {system: _grade(observations) for system, observations in by_system.items()}


def _observe(document: Document) -> list[Observation]:
    observations: list[Observation] = []
    powers: list[power.Power] = []
    acuities: list[tuple[float, Sentence]] = []
    under_power = False
    for sentence in document.sentences:
        if sentence.section == "tests":
            continue
        marks = lexicon().find(sentence.keys)
        under_power = power.is_about_power(sentence, under_power)
        if not (
            under_power or RATIO in sentence.keys or any(mark.meaning.kind in _SUBJECTS for mark in marks)
        ):
            continue
        standing = standings(sentence)
        now = [
            mark for mark in marks if mark.meaning.kind == "grammar" or standing[mark.first] is Standing.NOW
        ]
        clauses = split_clauses(now, sentence.keys)
        found = list(read_findings(sentence, clauses))
        if sentence.section == "exam":
            found = [replace(seen, basis="exam") if seen.basis == "symptom" else seen for seen in found]
        observations += found
        if any(clause.numbers for clause in clauses):
            powers += power.read_power(sentence, clauses, under_power)
            acuities += measures.read_acuity(sentence, clauses)
            observations += measures.read_cognitive_screen(sentence, clauses)
    # A number says more exactly what "weak" or "reduced acuity" means.
    measured = {"pyramidal"} if any(one.grade < power.FULL_POWER for one in powers) else set()
    measured |= {"visual"} if acuities else set()
    observations = [seen for seen in observations if not (seen.general and seen.system in measured)]
    return [*observations, *power.grade_power(powers), *measures.grade_acuity(acuities)]


def _grade(observations: list[Observation]) -> GradedSystem:
    """The highest grade counts, and what the examination shows outweighs what is said elsewhere."""
    # A plan names signs to look out for, so it counts only where nothing else speaks of the system.
    observations = [seen for seen in observations if seen.sentence.section != "plan"] or observations
    in_exam = any(seen.sentence.section == "exam" for seen in observations)
    examined = in_exam or any(seen.basis == "exam" for seen in observations)
    counted = [
        seen
        for seen in observations
        if seen.basis == "any"
        or (seen.sentence.section == "exam" if in_exam else seen.basis == "exam" or not examined)
    ]
    grade = max(seen.grade for seen in counted)
    return GradedSystem(grade, [seen for seen in counted if seen.grade == grade], examined)
