"""Scoring notes, a few or a whole hospital's."""

from collections.abc import Iterable, Iterator

from medgraft.base.errors import MedgraftError
from medgraft.jobs import ordered_map
from medgraft.notes import Note, Notes, Rejection
from medgraft.severity.results import TARGETS, ScoredNote, Scores, unscored
from medgraft.severity.rule_scorer import score_note

NoteSource = str | Note | Iterable[Note | str]


class Scorer:
    """Gives each note its EDSS and subscores, with their source and evidence. It needs no training.

    >>> Scorer().score("EDSS was 2.0 in 2021 and is 3.5 today.")[0]["edss"].value
    3.5
    """

    targets: tuple[str, ...] = TARGETS

    @property
    def columns(self) -> list[str]:
        """The fields of each `ScoredNote.record()`."""
        return list(unscored("", self.targets, "").record())

    def score(self, notes: NoteSource, *, workers: int | None = None) -> Scores:
        """Score what `read_notes` gives, or `Note`s, or plain texts."""
        return Scores(tuple(self.stream(notes, workers=workers)))

    def stream(self, notes: NoteSource, *, workers: int | None = None) -> Iterator[ScoredNote]:
        """Like `score`, holding only a few notes at a time. A note that cannot be read keeps its row."""
        return ordered_map(self._score_one, _entries(notes), workers=workers)

    def _score_one(self, entry: Note | Rejection) -> ScoredNote:
        return (
            score_note(entry) if isinstance(entry, Note) else unscored(entry.id, self.targets, entry.reason)
        )


def _entries(notes: NoteSource) -> Iterator[Note | Rejection]:
    if isinstance(notes, Notes):
        yield from notes.entries()
        return
    if hasattr(notes, "columns") or not isinstance(notes, Note | Iterable):
        raise MedgraftError("A table or a path must be opened first; pass it through read_notes.")
    for number, note in enumerate([notes] if isinstance(notes, str | Note) else notes, 1):
        if not isinstance(note, str | Note):
            raise MedgraftError(f"Note {number} is neither text nor a Note; pass records through read_notes.")
        yield Note(str(number), note) if isinstance(note, str) else note
