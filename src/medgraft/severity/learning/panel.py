"""One target's part of the default recipe: a blend of the opinions of several learners and the rules."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from medgraft.severity.learning.arrays import MISSING, Flags, Floats, Ints
from medgraft.severity.learning.blend import Blend, log_shares
from medgraft.severity.learning.examples import Examples
from medgraft.severity.learning.linear import Linear
from medgraft.severity.learning.mentions import Mentions
from medgraft.severity.learning.phrases import Found, Phrases, matrix
from medgraft.severity.learning.predictor import Guess
from medgraft.severity.learning.reading import Reading
from medgraft.severity.learning.trees import Problem, Trees
from medgraft.severity.results import TARGETS, Score

# Each opinion's weight until held-out notes show better. The blind learners do not see a written label,
# so that the notes which give it away also teach how to infer it.
_LEARNERS = {"trees": 0.35, "linear": 0.3, "blind trees": 0.2, "blind steps": 0.2}
_READERS = {"written": 1.0, "stated": 12.0, "derived": 1.5, "near derived": 0.5}
KINDS = STATED, _WRITTEN, _NEITHER = range(3)
_WORTH_HIDING = 0.05


@dataclass(frozen=True, repr=False)
class Clues:
    """What is written outright in one note."""

    opinions: Floats
    hidden: Flags
    kind: int


@dataclass(frozen=True, repr=False)
class Panel:
    mentions: Mentions
    learners: Mapping[str, Trees | Linear]
    seen: Ints
    """The labels that training had, which are the learners' classes."""
    spread: float
    """The regression's mean error, in steps."""
    blends: Sequence[Blend]
    """For notes whose label the rules read, those that seem to write it, and the rest."""

    @classmethod
    def fit(
        cls, examples: Examples, target: int, mentions: Mentions, phrases: Phrases, found: Sequence[Found]
    ) -> tuple[Self, Floats]:
        """Also returns each note's out-of-fold probabilities."""
        labels, gold = examples.labels[:, target], examples.gold[:, target]
        seen, known = np.unique(labels[labels != MISSING]), labels != MISSING
        clues = [find_clues(mentions, reading) for reading in examples.readings]
        kinds = np.array([clue.kind for clue in clues])
        grades = sparse.csr_array(np.array([_grades(reading) for reading in examples.readings]))

        def problem(notes: Iterable[Found]) -> Problem:
            features = sparse.hstack([matrix(notes, len(phrases.keys)), grades], format="csr")
            classes = np.where(known, np.searchsorted(seen, labels), MISSING)
            return Problem(features, phrases.phrase_count, classes, examples.folds, examples.seed)

        shown = problem(found)
        blind = problem(own.without(clue.hidden) for own, clue in zip(found, clues, strict=True))
        fits: dict[str, tuple[Trees | Linear, Floats]] = {
            "trees": Trees.fit(shown),
            "linear": Linear.fit(shown),
        }
        if np.mean(kinds != _NEITHER) >= _WORTH_HIDING:
            fits["blind trees"] = Trees.fit(blind)
        spread = 1.0
        if mentions.scale.ordered and len(seen) > 2:
            fits["blind steps"] = Trees.fit(blind, steps=seen)
            spread = max(0.2, float(np.abs(fits["blind steps"][1][:, 0] - labels)[known].mean()))
        panel = cls(mentions, {name: learner for name, (learner, _) in fits.items()}, seen, spread, ())
        opinions = np.array(
            [panel._opinions([out[n] for _, out in fits.values()], clue) for n, clue in enumerate(clues)]
        )
        start = np.array([*(_LEARNERS[name] for name in fits), *_READERS.values()])
        checked = gold != MISSING
        pooled = Blend(start, np.zeros(opinions.shape[1])).fitted(opinions[checked], gold[checked])
        blends = [pooled.fitted(opinions[own := checked & (kinds == k)], gold[own]) for k in KINDS]
        checks = [blends[kind].probabilities(one) for kind, one in zip(kinds, opinions, strict=True)]
        return replace(panel, blends=blends), np.array(checks)

    def guess(self, reading: Reading, found: Found, clues: Clues, width: int) -> Guess:
        views = [found, found.without(clues.hidden)]
        rows: list[Any] = [
            np.append(np.bincount(view.columns, view.values, width), _grades(reading)) for view in views
        ]
        sides = [int(name.startswith("blind")) for name in self.learners]
        results = [one.outputs(rows[side]) for one, side in zip(self.learners.values(), sides, strict=True)]
        blend = self.blends[clues.kind]

        def explain(label: int) -> Floats:
            nearest, weights = np.abs(self.seen - label).argmin(), np.zeros(len(reading.starts))
            for (outputs, columns, shares), side, trust in zip(results, sides, blend.weights, strict=False):
                view, support = views[side], np.zeros(len(rows[side]))
                if len(outputs) > 1:
                    support[columns] = shares[nearest] - shares.mean(axis=0)
                else:  # towards the label, from the middle of the scale
                    support[columns] = shares[0] * np.sign(label - self.seen.mean()) / self.spread
                times = np.bincount(view.columns, minlength=width)[view.columns]
                weights += trust * np.bincount(view.last, support[view.columns] / times, len(weights))
            for written in self.mentions.find(reading.words):
                weights[written.first] += blend.weights[len(results)] * (written.label == label)
            return weights

        return Guess(blend.probabilities(self._opinions([out for out, _, _ in results], clues)), explain)

    def importance(self, width: int) -> Floats:
        """Each feature's share in what the trees learnt."""
        trees = self.learners["trees"]
        assert isinstance(trees, Trees)
        gains = np.bincount(trees.columns, trees.booster.feature_importance("gain"), width)[:width]
        return np.asarray(gains / (gains.sum() or 1))

    def _opinions(self, outputs: Sequence[Floats], clues: Clues) -> Floats:
        """Labels × opinions."""
        steps = np.arange(len(clues.opinions))
        unseen = np.ones(len(steps))
        unseen[self.seen] = 0
        # A step that training lacked is a little less likely than its neighbours.
        learnt = [
            np.interp(steps, self.seen, log_shares(scores)) - unseen
            if len(scores) > 1
            else log_shares(-np.abs(steps - scores) / self.spread)
            for scores in outputs
        ]
        return np.column_stack([*learnt, clues.opinions])

    def arrays(self) -> dict[str, dict[str, Any]]:
        own = {"seen": self.seen, "spread": np.array([self.spread])}
        own |= {name: np.array([vars(one)[name] for one in self.blends]) for name in ("weights", "biases")}
        return {"blend": own} | {name: learner.arrays() for name, learner in self.learners.items()}

    @classmethod
    def from_arrays(cls, mentions: Mentions, arrays: Mapping[str, Mapping[str, Any]]) -> Self:
        own = arrays["blend"]
        learners = {
            name: Linear.from_arrays(arrays[name]) if name == "linear" else Trees.from_arrays(arrays[name])
            for name in _LEARNERS
            if name in arrays
        }
        blends = list(map(Blend, own["weights"], own["biases"]))
        return cls(mentions, learners, own["seen"], float(own["spread"][0]), blends)


def _grades(reading: Reading) -> Floats:
    """The EDSS and subscores that the rules derived, as features; 0 where they derived none."""
    scores = [reading.ruled[name] if reading.ruled else Score() for name in TARGETS]
    return np.array([(one.number or 0) + 1 if one.source == "derived" else 0 for one in scores], np.float32)


def find_clues(mentions: Mentions, reading: Reading) -> Clues:
    scale = mentions.scale
    steps, hidden = np.arange(len(scale.labels)), np.zeros(len(reading.starts), dtype=bool)
    opinions = np.zeros((len(steps), len(_READERS)))
    for written in mentions.find(reading.words):
        opinions[written.label, 0] = max(opinions[written.label, 0], written.reliability)
        hidden[written.first : written.last + 1] = True
    ruled = reading.ruled[scale.name] if reading.ruled and scale.is_built_in else Score()
    place = scale.place(ruled.value)
    if ruled.source == "stated":
        opinions[place, 1] = 1
        for passage in ruled.evidence:
            hidden |= (passage.start <= reading.origins) & (reading.origins < passage.end)
        return Clues(opinions, hidden, STATED)
    if place is not None:
        opinions[place, 2], opinions[:, 3] = 1, -np.minimum(np.abs(steps - place), 6)
    return Clues(opinions, hidden, _WRITTEN if hidden.any() else _NEITHER)
