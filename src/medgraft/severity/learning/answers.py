"""A note's scores from a trained model, the EDSS rules and the user's own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from medgraft.notes import Note, Rejection
from medgraft.severity.learning.blend import plausible
from medgraft.severity.learning.evidence import Passages
from medgraft.severity.learning.model import Model
from medgraft.severity.learning.predictor import Guess
from medgraft.severity.learning.reading import Reading
from medgraft.severity.patterns import Pattern, apply_patterns
from medgraft.severity.results import Score, ScoredNote, unscored
from medgraft.severity.scales import Scale, spelt

_FEW_WORDS = 5
_DIGITS = 4


@dataclass(frozen=True, repr=False)
class Answers:
    model: Model
    patterns: Sequence[Pattern]
    hybrid: bool
    min_confidence: float

    def __call__(self, note: Note | Rejection, reading: Reading | Rejection) -> ScoredNote:
        scales = self.model.scales
        names = [scale.name for scale in scales]
        if isinstance(reading, Rejection) or isinstance(note, Rejection):
            reason = next(one.reason for one in (reading, note) if isinstance(one, Rejection))
            return unscored(note.id, names, reason, modelled=True)
        scored = ScoredNote(note.id, note.patient_id, note.date, dict.fromkeys(names, Score()), modelled=True)
        if not len(reading.starts):
            return replace(scored, flags=("The note has no words to score.",))
        edss = reading.ruled if "edss" in names else None
        flags = [*edss.flags] if edss else []
        if len(reading.starts) < _FEW_WORDS:
            flags.append("The note is very short, so the model has little to go on.")
        passages, scores = Passages(note.text, reading), {}
        for scale, guess in zip(scales, self.model.predictor.guess(reading), strict=True):
            ruled = reading.ruled[scale.name] if reading.ruled and scale.is_built_in else Score()
            first = apply_patterns(self.patterns, scale.name, note.text, scale)
            if not first.source and apply_patterns(self.patterns, scale.name, note.text).source:
                flags.append(f"A rule read a {scale.name} that is not on the model's scale.")
            if first.source or (self.hybrid and ruled.source == "stated"):
                scores[scale.name] = first if first.source else ruled  # a rule has no probability
            else:
                own = ruled if self.model.recipe == "default" else Score()
                scores[scale.name] = self._score(scale, guess, own, passages, flags)
        return replace(scored, scores=scores, past=edss.past if edss else (), flags=tuple(flags))

    def _score(self, scale: Scale, guess: Guess, ruled: Score, passages: Passages, flags: list[str]) -> Score:
        """A stated score holds. A derived one keeps its source and evidence where the model agrees."""
        shares, by_rule = guess.probabilities, scale.place(ruled.value)
        chosen = favoured = int((shares * self.model.leanings[self.model.scales.index(scale)]).argmax())
        if by_rule is not None and ruled.source == "stated":
            chosen = by_rule
        label = scale.labels[chosen]
        if chosen != favoured:
            other = spelt(scale.labels[favoured])
            flags.append(f"The stated {scale.name} is {spelt(label)}, but the model favours {other}.")
        probability = round(float(shares[chosen]), _DIGITS)
        if probability < self.min_confidence and ruled.source != "stated":
            flags.append(f"The model is not sure enough of {scale.name}.")
            score = Score()
        elif chosen == by_rule:
            score = ruled
        else:
            score = Score(
                label, "model", passages.weightiest(guess.explain(chosen), f"{scale.name} {spelt(label)}")
            )
            if not score.evidence:
                flags.append(f"No passage speaks for this {scale.name}; it rests on what the note lacks.")
        return replace(
            score,
            probability=probability,
            range=tuple(scale.labels[place] for place in plausible(shares, chosen, ordered=scale.ordered)),
            probabilities=dict(zip(scale.labels, shares.round(_DIGITS).tolist(), strict=True)),
        )
