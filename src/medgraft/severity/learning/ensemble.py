"""The default recipe: a panel of quick learners for each target, and an encoder if one is named and helps."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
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
from medgraft.severity.learning.panel import KINDS, STATED, Clues, Panel, find_clues
from medgraft.severity.learning.phrases import Phrases
from medgraft.severity.learning.predictor import Fitted, Guess, read_json, write_json
from medgraft.severity.learning.reading import Reading
from medgraft.severity.learning.recipe import Recipe

# Without an encoder, neither training nor scoring imports torch.
if TYPE_CHECKING:
    from medgraft.severity.learning.excerpts import ExcerptReader

# The held-out notes must be e² times likelier with the encoder, which chance alone seldom gives.
_WORTHWHILE = 2.0
_ARRAYS = "ensemble.safetensors"

log = logging.getLogger(__name__)


@dataclass(frozen=True, repr=False)
class Ensemble:
    phrases: Phrases
    panels: Sequence[Panel]
    reader: "ExcerptReader | None" = None
    trust: Mapping[str, Floats] = field(default_factory=dict)
    """Kinds of note × the weights of the opinion so far and of a second one.

    That is the `calculator`'s for the EDSS, and the `reader`'s for each target.
    """

    def guess(self, reading: Reading) -> list[Guess]:
        found, clues = self.phrases.find(reading.words), self.clues(reading)
        guesses = [
            panel.guess(reading, found, own, len(self.phrases.keys))
            for panel, own in zip(self.panels, clues, strict=True)
        ]
        scales = [panel.mentions.scale for panel in self.panels]
        if (edss := composed(scales)) is not None:
            pair = [guesses[edss], calculated(scales, tuple(guesses), reading)]
            guesses[edss] = _joined(pair, self.trust["calculator"][clues[edss].kind])
        if self.reader is not None:
            rows = zip(guesses, self.reader.advise(reading, found), self.trust["reader"], clues, strict=True)
            guesses = [_joined(pair, trust[own.kind]) for *pair, trust, own in rows]
        return guesses

    def clues(self, reading: Reading) -> list[Clues]:
        return [find_clues(panel.mentions, reading) for panel in self.panels]

    def importance(self) -> Floats:
        return np.asarray(np.sum([panel.importance(len(self.phrases.keys)) for panel in self.panels], axis=0))

    def save(self, folder: Path) -> None:
        arrays: dict[str, Any] = {"keys": self.phrases.keys, **self.trust}
        for number, panel in enumerate(self.panels):
            for part, own in panel.arrays().items():
                arrays |= {f"{number}/{part}/{name}": array for name, array in own.items()}
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / _ARRAYS)
        write_json(folder / "words.json", self.phrases.words)
        if self.reader is not None:
            self.reader.save(folder)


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
    opinions = _opinions(pair)
    usable, joined, trust = (gold != MISSING) & ~np.isnan(pair[1][:, 0]), np.empty_like(pair[0]), []
    for kind in KINDS:
        own, first = (
            kinds == kind,
            Blend(np.array((1, 0.01) if kind == STATED else start), np.zeros(joined.shape[1])),
        )
        blend = first.fitted(opinions[own & usable], gold[own & usable], biases=False)
        joined[own] = blend.probabilities(opinions[own])
        trust.append(blend.weights)
    return np.array(trust), joined


def fit(examples: Examples, mentions: Sequence[Mentions], recipe: Recipe) -> Fitted:
    reader = _new_reader(examples, recipe)  # first, as a wrong name should not wait for the trees
    readings, scales = examples.readings, examples.scales
    phrases = Phrases.fit(readings, examples.donors)
    found = [phrases.find(reading.words) for reading in readings]
    fits = [
        Panel.fit(examples, target, own, phrases, found)
        for target, own in enumerate(progress("Growing trees", mentions, unit="targets"))
    ]
    ensemble, checks = Ensemble(phrases, [panel for panel, _ in fits]), [checks for _, checks in fits]
    kinds = np.array([[own.kind for own in ensemble.clues(reading)] for reading in readings]).T
    if (edss := composed(scales)) is not None:
        steps = np.array(
            [step_probabilities(scales, own, one) for one, *own in zip(readings, *checks, strict=True)]
        )
        trust, checks[edss] = _weighed([checks[edss], steps], examples.gold[:, edss], kinds[edss], (0.7, 0.4))
        ensemble = replace(ensemble, trust={"calculator": trust})
    if reader is None:
        return Fitted(ensemble, checks, [])
    read = reader.fit(examples, found, ensemble.importance(), recipe)
    rows = zip(checks, read.checks, examples.gold.T, kinds, strict=True)
    trusts, joined = zip(*(_weighed(pair, gold, own, (0.9, 0.15)) for *pair, gold, own in rows), strict=True)
    if sum(map(_gain, joined, checks, examples.gold.T)) < _WORTHWHILE:
        log.info("The encoder did not help on the held-out patients, so the model leaves it out.")
        return Fitted(ensemble, checks, read.history)
    ensemble = replace(ensemble, reader=reader, trust={**ensemble.trust, "reader": np.array(trusts)})
    return Fitted(ensemble, list(joined), read.history)


def _gain(after: Floats, before: Floats, gold: Ints) -> float:
    rows = np.flatnonzero(gold != MISSING)
    return float(np.nansum(np.log(after[rows, gold[rows]] / before[rows, gold[rows]])))


def _new_reader(examples: Examples, recipe: Recipe) -> "ExcerptReader | None":
    if recipe.encoder is None:
        return None
    import torch

    from medgraft.severity.learning.excerpts import ExcerptReader

    torch.manual_seed(recipe.seed)
    return ExcerptReader(recipe.encoder_name, examples.scales, recipe.device)


def load(folder: Path, mentions: Sequence[Mentions], device: str | None) -> Ensemble:
    arrays = load_file(folder / _ARRAYS)
    parts: list[dict[str, dict[str, Any]]] = [{} for _ in mentions]
    for path in [path for path in arrays if "/" in path]:
        number, part, name = path.split("/")
        parts[int(number)].setdefault(part, {})[name] = arrays.pop(path)
    phrases = Phrases(read_json(folder / "words.json"), arrays.pop("keys"))
    ensemble = Ensemble(phrases, list(map(Panel.from_arrays, mentions, parts)), trust=arrays)
    if "reader" not in arrays:
        return ensemble
    from medgraft.severity.learning.excerpts import ExcerptReader

    scales = [one.scale for one in mentions]
    return replace(ensemble, reader=ExcerptReader.open(folder, ensemble.importance(), scales, device))
