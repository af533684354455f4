"""The default recipe: a panel of quick learners for each target and, where it helps, a fine-tuned encoder."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors.numpy import load_file, save_file

from medgraft.base.progress import progress
from medgraft.severity.learning.arrays import MISSING, Floats
from medgraft.severity.learning.blend import Blend, log_shares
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

    def guess(self, reading: Reading) -> list[Guess]:
        found, clues = self.phrases.find(reading.words), self._clues(reading)
        guesses = [
            panel.guess(reading, found, own, len(self.phrases.keys))
            for panel, own in zip(self.panels, clues, strict=True)
        ]
        if self.reader is None or self.trust is None:
            return guesses
        read = self.reader.guess_from(reading, self._excerpt(reading, found, clues))
        return [
            _joined(pair, trust[own.kind])
            for *pair, trust, own in zip(guesses, read, self.trust, clues, strict=True)
        ]

    def _clues(self, reading: Reading) -> list[Clues]:
        return [find_clues(panel.mentions, reading) for panel in self.panels]

    def _excerpt(self, reading: Reading, found: Found, clues: Sequence[Clues]) -> "Tokens":
        assert self.reader is not None
        hidden = np.logical_or.reduce([own.hidden for own in clues])
        return self.reader.excerpt(reading, found, hidden, self.importance)

    def save(self, folder: Path) -> None:
        arrays: dict[str, Any] = {"keys": self.phrases.keys, "importance": self.importance}
        for number, panel in enumerate(self.panels):
            for part, own in panel.arrays().items():
                arrays |= {f"{number}/{part}/{name}": array for name, array in own.items()}
        if self.reader is not None:
            self.reader.save(folder)
            arrays["trust"] = self.trust
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / _ARRAYS)
        write_json(folder / "words.json", self.phrases.words)


def _opinions(probabilities: Sequence[Floats]) -> Floats:
    return np.stack([log_shares(np.log(each + 1e-12)) for each in probabilities], axis=-1)


def _joined(guesses: Sequence[Guess], trust: Floats) -> Guess:
    def explain(label: int) -> Floats:
        return np.asarray(trust @ np.array([guess.explain(label) for guess in guesses]))

    opinions = _opinions([guess.probabilities for guess in guesses])
    return Guess(Blend(trust, np.zeros(1)).probabilities(opinions), explain)


def fit(examples: Examples, mentions: Sequence[Mentions], recipe: Recipe) -> Fitted:
    reader = _new_reader(examples, recipe)  # first, as a wrong name should not wait for the trees
    phrases = Phrases.fit(examples.readings, examples.patients)
    found = [phrases.find(reading.words) for reading in examples.readings]
    fits = [
        Panel.fit(examples, target, own, phrases, found)
        for target, own in enumerate(progress("Growing trees", mentions, unit="targets"))
    ]
    panels = [panel for panel, _ in fits]
    importance = np.sum([panel.importance(len(phrases.keys)) for panel in panels], axis=0)
    ensemble = Ensemble(phrases, panels, importance)
    plain = Fitted(ensemble, [checks for _, checks in fits], [])
    return (
        plain
        if reader is None
        else _with_reader(replace(ensemble, reader=reader), plain, examples, found, recipe)
    )


def _new_reader(examples: Examples, recipe: Recipe) -> "ExcerptReader | None":
    labelled = (examples.labels != MISSING).any(axis=1).sum()
    if recipe.encoder == "none" or (recipe.encoder is None and labelled < _NOTES_FOR_AN_ENCODER):
        return None
    import torch

    from medgraft.severity.learning.excerpts import ExcerptReader

    torch.manual_seed(recipe.seed)
    return ExcerptReader(recipe.encoder_name, examples.scales, recipe.device)


def _with_reader(
    ensemble: Ensemble, plain: Fitted, examples: Examples, found: Sequence[Found], recipe: Recipe
) -> Fitted:
    from medgraft.severity.learning.excerpts import REGIMEN
    from medgraft.severity.learning.network import fit_network

    reader = ensemble.reader
    assert reader is not None
    clues = [ensemble._clues(reading) for reading in examples.readings]
    tokens = list(map(ensemble._excerpt, examples.readings, found, clues))
    read = fit_network(
        reader, tokens, reader.encoder, examples, REGIMEN.given(recipe), reader.encoder.model.device
    )
    trust, checks, gain = [], [], 0.0
    for target, (by_panel, by_reader) in enumerate(zip(plain.checks, read.checks, strict=True)):
        rows = np.flatnonzero(examples.held_out & (examples.gold[:, target] != MISSING)).tolist()
        gold, kinds = examples.gold[rows, target], np.array([clues[row][target].kind for row in rows])
        opinions = _opinions([by_panel[rows], by_reader[rows]])
        start = Blend(np.array([0.9, 0.15]), np.zeros(opinions.shape[1]))
        blends = [start.fitted(opinions[kinds == k], gold[kinds == k], biases=False) for k in KINDS]
        trust.append([blend.weights for blend in blends])
        checks.append(np.full_like(by_panel, np.nan))
        for row, kind, own in zip(rows, kinds, opinions, strict=True):
            checks[-1][row] = blends[kind].probabilities(own)
        gain += np.log(checks[-1][rows, gold] / by_panel[rows, gold]).sum()
    if gain < _WORTHWHILE:
        log.info("The encoder did not help on the held-out patients, so the model leaves it out.")
        return replace(plain, history=read.history)
    return Fitted(replace(ensemble, trust=np.array(trust)), checks, read.history)


def load(folder: Path, mentions: Sequence[Mentions], device: str | None) -> Ensemble:
    arrays = load_file(folder / _ARRAYS)
    parts: list[dict[str, dict[str, Any]]] = [{} for _ in mentions]
    for path in (path for path in arrays if "/" in path):
        number, part, name = path.split("/")
        parts[int(number)].setdefault(part, {})[name] = arrays[path]
    phrases = Phrases(read_json(folder / "words.json"), arrays["keys"])
    ensemble = Ensemble(phrases, list(map(Panel.from_arrays, mentions, parts)), arrays["importance"])
    if "trust" not in arrays:
        return ensemble
    from medgraft.severity.learning.excerpts import ExcerptReader

    reader = ExcerptReader.open(folder, [one.scale for one in mentions], device)
    return replace(ensemble, reader=reader, trust=arrays["trust"])
