"""Grading visual acuity and cognitive screens, which are given as numbers."""

from collections.abc import Iterator

from medgraft.severity.derived.clauses import Clause
from medgraft.severity.derived.observation import Observation
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import RATIO, Token
from medgraft.severity.text.vocabulary import rules, vocabulary, words


def read_acuity(sentence: Sentence, clauses: list[Clause]) -> list[tuple[float, Sentence]]:
    """Each eye's best-corrected Snellen acuity, as a decimal."""
    if sentence.section != "exam" and words("findings", "acuity").isdisjoint(sentence.keys):
        return []
    corrections = [mark.first for mark in vocabulary("findings", "correction").find(sentence.keys)]
    found: list[tuple[float, Sentence]] = []
    last = -1
    for mark in (mark for clause in clauses for mark in clause.numbers):
        acuity = _snellen(sentence.tokens[mark.first])
        if acuity is None or (
            sentence.keys[mark.first - 1] in ("in", "for", "of") and "acuity" not in sentence.keys
        ):
            continue
        corrects = any(last < i < mark.first and "to" in sentence.keys[i : mark.first] for i in corrections)
        corrects = corrects or any(0 <= mark.first - i <= 1 or (i - mark.stop in (0, 1)) for i in corrections)
        if corrects and found and acuity > min(value for value, _ in found):
            found.remove(min(found, key=lambda pair: pair[0]))
        found.append((acuity, sentence))
        last = mark.first
    return found


def _snellen(token: Token) -> float | None:
    if token.key != RATIO:
        return None
    distance, line = token.ratio
    metric, imperial = distance in (3, 6) and 4 <= line <= 120 and line != 52, distance == 20 and line >= 10
    return distance / line if (metric and (distance == 6 or line == 60)) or imperial else None


def grade_acuity(acuities: list[tuple[float, Sentence]]) -> Iterator[Observation]:
    """By the worse eye, and one grade more if the better eye sees 20/60 or less too."""
    if acuities:
        limits = rules("findings")["limits"]["acuity"]
        (worst, sentence), best = min(acuities, key=lambda pair: pair[0]), max(value for value, _ in acuities)
        grade = sum(worst < limit for limit in limits)
        grade += len(acuities) > 1 and best < limits[2]
        yield Observation("visual", grade, "visual acuity" if grade else "normal", sentence)


def read_cognitive_screen(sentence: Sentence, clauses: list[Clause]) -> Iterator[Observation]:
    if words("findings", "cognitive_screen").isdisjoint(sentence.keys):
        return
    tokens = (sentence.tokens[mark.first] for clause in clauses for mark in clause.numbers)
    for score in [token.ratio[0] for token in tokens if token.key == RATIO and token.ratio[1] == 30][:1]:
        grade = sum(score < limit for limit in rules("findings")["limits"]["cognitive_screen"])
        yield Observation("cerebral", grade, "cognitive screen" if grade else "normal", sentence, "any")
