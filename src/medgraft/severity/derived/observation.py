"""One graded finding, with the place where the note makes it."""

from dataclasses import dataclass

from medgraft.severity.text.sentences import Sentence


@dataclass(frozen=True, slots=True, repr=False)
class Observation:
    system: str
    grade: int
    reading: str
    sentence: Sentence
    basis: str = "exam"
    general: bool = False
