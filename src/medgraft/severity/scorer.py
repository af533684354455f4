"""Scoring notes, a few or a whole hospital's, by rule or with a trained model."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import tee
from typing import TYPE_CHECKING, Any, Self

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.jobs import ordered_map
from medgraft.notes import Note, Notes, Rejection
from medgraft.severity.patterns import Pattern, apply_patterns, check_labels, named, read_patterns
from medgraft.severity.results import TARGETS, Label, Score, ScoredNote, Scores, unscored
from medgraft.severity.rule_scorer import score_note
from medgraft.severity.scales import Scale, built_in, target_name

if TYPE_CHECKING:
    from medgraft.severity.learning.model import Model

NoteSource = str | Note | Iterable[Note | str]

log = logging.getLogger(__name__)


class Scorer:
    """Gives each note its scores, with their source and evidence.

    As it comes, it reads the EDSS and subscores by rule and needs no training. `rules` is a table of
    patterns of your own, for any target. `Scorer.fit` learns any column of labels.

    >>> Scorer().score("EDSS was 2.0 in 2021 and is 3.5 today.")[0]["edss"].value
    3.5
    """

    def __init__(self, *, rules: PathLike | None = None) -> None:
        self.patterns: tuple[Pattern, ...] = read_patterns(rules) if rules else ()
        self.targets: tuple[str, ...] = tuple(dict.fromkeys(one.target for one in self.patterns)) or TARGETS
        check_labels(self.patterns, [built_in("edss")])
        self.model: Model | None = None
        self._hybrid = False

    @classmethod
    def fit(
        cls,
        notes: Iterable[Note],
        targets: str | Sequence[str] = ("edss",),
        *,
        recipe: str = "default",
        labels: PathLike | None = None,
        rules: PathLike | None = None,
        order: Mapping[str, Sequence[Label]] | None = None,
        categorical: Collection[str] = (),
        workers: int | None = None,
        **settings: Any,
    ) -> Self:
        """Learn the `targets`, which are columns of the notes or of `labels`, a table with the notes' ids.

        Numbers are taken as steps and words as categories; `order` and `categorical` say otherwise.
        `rules` vote under weak supervision. `settings` are those of `learning.recipe.Recipe`.
        """
        from medgraft.severity.learning.fitting import fit_model
        from medgraft.severity.learning.recipe import Recipe

        chosen, names = Recipe(recipe, **settings), target_names(targets)
        orders = {target_name(name, names): steps for name, steps in (order or {}).items()}
        unordered = target_names(categorical, names) if categorical else []
        if strays := sorted({*orders, *unordered} - {*names}):
            raise MedgraftError(f"{strays[0]} has an order or is called categorical, but is not a target.")
        if rules and not chosen.weak:
            raise MedgraftError("In training, rules are voters; add --weak, or give the rules when scoring.")
        patterns = named(read_patterns(rules), names) if rules else ()
        entries = list(_entries(notes.with_fields(names) if isinstance(notes, Notes) else notes))
        for entry in entries:
            if isinstance(entry, Rejection):
                log.warning("Left out %s: %s.", entry.place, entry.reason)
        model = fit_model(
            # A note that cannot be read keeps its place, so that messages count notes as the file does.
            [entry if isinstance(entry, Note) else Note(entry.id, "") for entry in entries],
            getattr(notes, "name", "The table of notes"),
            names,
            chosen,
            corrections=labels,
            patterns=patterns,
            order=orders,
            categorical=unordered,
            workers=workers,
        )
        return cls()._with(model)

    @classmethod
    def load(
        cls, path: PathLike, *, rules: PathLike | None = None, hybrid: bool = False, device: str | None = None
    ) -> Self:
        """Open a saved model. Your `rules` and, with `hybrid`, a stated EDSS or subscore come before it."""
        from medgraft.severity.learning.model import Model

        scorer = cls(rules=rules)._with(Model.load(path, device))
        if hybrid and not rules and not any(scale.is_built_in for scale in scorer.scales.values()):
            raise MedgraftError(f"No built-in rule reads the targets of {path}; give --rules for a hybrid.")
        scorer._hybrid = hybrid
        return scorer

    def _with(self, model: "Model") -> Self:
        self.model, self.targets = model, tuple(scale.name for scale in model.scales)
        self.patterns = named(self.patterns, self.targets)
        check_labels(self.patterns, model.scales)
        return self

    def save(self, path: PathLike) -> None:
        if self.model is None:
            raise MedgraftError("This scorer works by rule, so there is nothing to save; use Scorer.fit.")
        self.model.save(path)

    @property
    def scales(self) -> dict[str, Scale]:
        """The labels of each target of a trained model."""
        return {scale.name: scale for scale in self.model.scales} if self.model else {}

    @property
    def training(self) -> Mapping[str, Any]:
        """How a model was trained: its notes, held-out figures, history and voters."""
        return self.model.training if self.model else {}

    @property
    def columns(self) -> list[str]:
        """The fields of each `ScoredNote.record()`."""
        return list(unscored("", self.targets, "", modelled=self.model is not None).record())

    def score(self, notes: NoteSource, *, min_confidence: float = 0, workers: int | None = None) -> Scores:
        """Score what `read_notes` gives, or `Note`s, or texts. A model abstains below `min_confidence`."""
        return Scores(tuple(self.stream(notes, min_confidence=min_confidence, workers=workers)))

    def stream(
        self, notes: NoteSource, *, min_confidence: float = 0, workers: int | None = None
    ) -> Iterator[ScoredNote]:
        """Like `score`, holding only a few notes at a time. A note that cannot be read keeps its row."""
        if not 0 <= min_confidence <= 1:
            raise MedgraftError("The least confidence must be from 0 to 1, such as 0.8.")
        if self.model is None:
            if min_confidence:
                raise MedgraftError("Rules give no probabilities, so a least confidence needs a model.")
            return ordered_map(self._by_rule, _entries(notes), workers=workers)
        from medgraft.severity.learning.answers import Answers

        to_read, to_answer = tee(_entries(notes))
        readings = ordered_map(self.model.reader, to_read, workers=workers)
        return map(Answers(self.model, self.patterns, self._hybrid, min_confidence), to_answer, readings)

    def _by_rule(self, entry: Note | Rejection) -> ScoredNote:
        if isinstance(entry, Rejection):
            return unscored(entry.id, self.targets, entry.reason)
        if not self.patterns:
            return score_note(entry)
        scores: dict[str, Score] = {
            name: apply_patterns(self.patterns, name, entry.text) for name in self.targets
        }
        return ScoredNote(entry.id, entry.patient_id, entry.date, scores)


def target_names(targets: str | Iterable[str], among: Sequence[str] = ()) -> list[str]:
    given = [targets] if isinstance(targets, str) else targets
    names = list(dict.fromkeys(target_name(name, among) for name in given))
    if not names:
        raise MedgraftError("There is no target; name a column of labels.")
    for name in names:
        if clashes := set(names) & set(unscored("", [name], "", modelled=True).record()) - {name}:
            raise MedgraftError(f"{min(clashes)} is also a field of {name}'s results; rename that column.")
    return names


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
