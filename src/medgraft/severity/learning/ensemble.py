"""The default recipe: a panel of quick learners for each target and, where it helps, a fine-tuned encoder."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors.numpy import load_file, save_file

from medgraft.base.progress import progress
from medgraft.severity.learning.arrays import MISSING, Floats, Ints
from medgraft.severity.learning.blend import Blend, log_shares
from medgraft.severity.learning.composition import calculated, composed, step_probabilities
from medgraft.severity.learning.examples import Examples
from medgraft.severity.learning.mentions import Mentions
from medgraft.severity.learning.panel import KINDS, Clues, Panel, find_clues
from medgraft.severity.learning.phrases import Found, Phrases
from medgraft.severity.learning.predictor import Fitted, Guess, read_json, write_json
from medgraft.severity.learning.reading import Reading
from medgraft.severity.learning.recipe import Recipe

# Without an encoder, neither training nor scoring imports torch.
if TYPE_CHECKING:
    from medgraft.encoder.windows import Tokens
    from medgraft.severity.learning.excerpts import ExcerptReader

_NOTES_FOR_AN_ENCODER = 500
# The held-out notes must be e² times likelier with the encoder, which chance alone seldom gives.
_WORTHWHILE = 2.0
_ARRAYS = "ensemble.safetensors"

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Ensemble:
    phrases: Phrases
    panels: Sequence[Panel]
    importance: Floats
    reader: "ExcerptReader | None" = None
    trust: Floats | None = None
    """Targets × kinds of note × the weights of the panel and the encoder."""
    calculator_trust: Floats | None = None
    """Kinds of note × the weights of the EDSS's panel and of the step that the subscores give."""

    def guess(self, reading: Reading) -> list[Guess]:
        found, clues = self.phrases.find(reading.words), self.clues(reading)
        guesses = [
            panel.guess(reading, found, own, len(self.phrases.keys))
            for panel, own in zip(self.panels, clues, strict=True)
        ]
        scales = [panel.mentions.scale for panel in self.panels]
        if self.calculator_trust is not None and (edss := composed(scales)) is not None:
            pair = [guesses[edss], calculated(scales, tuple(guesses), reading)]
            guesses[edss] = _joined(pair, self.calculator_trust[clues[edss].kind])
        if self.reader is None or self.trust is None:
            return guesses
        read = self.reader.guess_from(reading, self.excerpt(reading, found, clues))
        return [
            _joined(pair, trust[own.kind])
            for *pair, trust, own in zip(guesses, read, self.trust, clues, strict=True)
        ]

    def clues(self, reading: Reading) -> list[Clues]:
        return [find_clues(panel.mentions, reading) for panel in self.panels]

    def excerpt(self, reading: Reading, found: Found, clues: Sequence[Clues] = ()) -> "Tokens":
        """Like the blind trees, the encoder does not see a written label."""
        assert self.reader is not None
        hidden = np.logical_or.reduce([own.hidden for own in clues or self.clues(reading)])
        return self.reader.excerpt(reading, found, hidden, self.importance)

    def save(self, folder: Path) -> None:
        arrays: dict[str, Any] = {"keys": self.phrases.keys, "importance": self.importance}
        for number, panel in enumerate(self.panels):
            for part, own in panel.arrays().items():
                arrays |= {f"{number}/{part}/{name}": array for name, array in own.items()}
        arrays |= {"trust": self.trust, "calculator_trust": self.calculator_trust}
        save_file(
            {name: np.ascontiguousarray(x) for name, x in arrays.items() if x is not None}, folder / _ARRAYS
        )
        if self.reader is not None:
            self.reader.save(folder)
        write_json(folder / "words.json", self.phrases.words)


def _opinions(probabilities: Sequence[Floats]) -> Floats:
    return np.stack([log_shares(np.log(each + 1e-12)) for each in probabilities], axis=-1)


def _joined(guesses: Sequence[Guess], trust: Floats) -> Guess:
    def explain(label: int) -> Floats:
        return np.asarray(trust @ np.array([guess.explain(label) for guess in guesses]))

    opinions = _opinions([guess.probabilities for guess in guesses])
    return Guess(Blend(trust, np.zeros(1)).probabilities(opinions), explain)


def _weighed(
    pair: Sequence[Floats], gold: Ints, kinds: Ints, start: Sequence[float]
) -> tuple[Floats, Floats]:
    """How far to trust each of two held-out predictions on each kind of note, and what they give together."""
    opinions, first = _opinions(pair), Blend(np.array(start), np.zeros(pair[0].shape[1]))
    usable, joined, trust = (gold != MISSING) & ~np.isnan(pair[1][:, 0]), np.empty_like(pair[0]), []
    for own in (kinds == kind for kind in KINDS):
        blend = first.fitted(opinions[own & usable], gold[own & usable], biases=False)
        joined[own] = blend.probabilities(opinions[own])
        trust.append(blend.weights)
    return np.array(trust), joined


def fit(examples: Examples, mentions: Sequence[Mentions], recipe: Recipe) -> Fitted:
    reader = _new_reader(examples, recipe)  # first, as a wrong name should not wait for the trees
    readings, scales = examples.readings, examples.scales
    phrases = Phrases.fit(readings, examples.patients)
    found = [phrases.find(reading.words) for reading in readings]
    fits = [
        Panel.fit(examples, target, own, phrases, found)
        for target, own in enumerate(progress("Growing trees", mentions, unit="targets"))
    ]
    panels, checks = [panel for panel, _ in fits], [checks for _, checks in fits]
    ensemble = Ensemble(
        phrases, panels, np.sum([one.importance(len(phrases.keys)) for one in panels], axis=0)
    )
    kinds = np.array([[own.kind for own in ensemble.clues(reading)] for reading in readings]).T
    if (edss := composed(scales)) is not None:
        steps = np.array(
            [step_probabilities(scales, own, one) for one, *own in zip(readings, *checks, strict=True)]
        )
        trust, checks[edss] = _weighed([checks[edss], steps], examples.gold[:, edss], kinds[edss], (0.7, 0.4))
        ensemble = replace(ensemble, calculator_trust=trust)
    if reader is None:
        return Fitted(ensemble, checks, [])
    fuller = replace(ensemble, reader=reader)
    read = reader.fit([fuller.excerpt(*note) for note in zip(readings, found, strict=True)], examples, recipe)
    trusts, joined, gain = [], [], 0.0
    for alone, by_reader, gold, own in zip(checks, read.checks, examples.gold.T, kinds, strict=True):
        trust, both = _weighed([alone, by_reader], gold, own, (0.9, 0.15))
        trusts.append(trust)
        joined.append(both)
        rows = np.flatnonzero(examples.held_out & (gold != MISSING))
        gain += np.log(both[rows, gold[rows]] / alone[rows, gold[rows]]).sum()
    if gain < _WORTHWHILE:
        log.info("The encoder did not help on the held-out patients, so the model leaves it out.")
        return Fitted(ensemble, checks, read.history)
    return Fitted(replace(fuller, trust=np.array(trusts)), joined, read.history)


def _new_reader(examples: Examples, recipe: Recipe) -> "ExcerptReader | None":
    labelled = (examples.labels != MISSING).any(axis=1).sum()
    if recipe.encoder == "none" or (recipe.encoder is None and labelled < _NOTES_FOR_AN_ENCODER):
        return None
    import torch

    from medgraft.severity.learning.excerpts import ExcerptReader

    torch.manual_seed(recipe.seed)
    return ExcerptReader(recipe.encoder_name, examples.scales, recipe.device)


def load(folder: Path, mentions: Sequence[Mentions], device: str | None) -> Ensemble:
    arrays = load_file(folder / _ARRAYS)
    parts: list[dict[str, dict[str, Any]]] = [{} for _ in mentions]
    for path in (path for path in arrays if "/" in path):
        number, part, name = path.split("/")
        parts[int(number)].setdefault(part, {})[name] = arrays[path]
    phrases = Phrases(read_json(folder / "words.json"), arrays["keys"])
    ensemble = Ensemble(phrases, list(map(Panel.from_arrays, mentions, parts)), arrays["importance"])
    ensemble = replace(ensemble, calculator_trust=arrays.get("calculator_trust"))
    if "trust" not in arrays:
        return ensemble
    from medgraft.severity.learning.excerpts import ExcerptReader

    reader = ExcerptReader.open(folder, [one.scale for one in mentions], device)
    return replace(ensemble, reader=reader, trust=arrays["trust"])
