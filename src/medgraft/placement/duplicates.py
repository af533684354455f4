"""Which existing concept a request may already be."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from medgraft.placement.arrays import Entries, Features, Floats, Ints, lookup, scaled, stack, top, unit
from medgraft.placement.contrasts import FILLERS, same_meaning
from medgraft.placement.index import WANTED, Index
from medgraft.placement.texts import Texts
from medgraft.placement.wording import Tally, pairs_of, substitutions
from medgraft.placement.words import flatten

_REWORDED = 8


class SameWords:
    """Names looked up by their words, whatever the order, letter case or spelling."""

    def __init__(self, tokens: pl.Series) -> None:
        self._tokens = tokens
        self._keys = _keys(tokens).with_row_index("known")

    def matches(self, tokens: pl.Series) -> Iterator[tuple[int, int]]:
        """Pairs of a row of `tokens` and a known row that mean the same."""
        asked = _keys(tokens).with_row_index("asked").filter(pl.col("key") != 0)
        hits = asked.join(self._keys, on="key").sort("asked", "known")
        firsts, seconds = tokens.gather(hits["asked"]).to_list(), self._tokens.gather(hits["known"]).to_list()
        for pair, first, second in zip(
            hits.select("asked", "known").iter_rows(), firsts, seconds, strict=True
        ):
            if same_meaning(first, second):
                yield pair


def _keys(tokens: pl.Series) -> pl.DataFrame:
    """A sum of hashes ignores order without the cost of sorting; zero means no words."""
    rows, words = flatten(tokens)
    keys = np.zeros(len(tokens), dtype=np.uint64)
    np.add.at(keys, rows, words.hash(seed=0).to_numpy() * ~words.is_in(FILLERS).to_numpy())
    return pl.DataFrame({"key": keys})


class Namesakes:
    """Compares a request's name with concepts' labels, by what the terminology's synonyms teach."""

    def __init__(self, index: Index) -> None:
        self.index = index
        concepts = index.concepts
        owner, label = concepts.exact_synonyms()
        names, synonyms = concepts.name[owner], concepts.labels.words[label]
        # "Renal" stands in for "kidney"; "syndrome" is often simply left out.
        self._stands_for = (substitutions(names, synonyms) + substitutions(synonyms, names)).tocsr()
        self._stands_for = scaled(self._stands_for * (self._stands_for > 0.02))
        either = names + synonyms
        self._optional = (either == 1).sum(axis=0) / ((either > 0).sum(axis=0) + 2)
        self._rewordings = Tally(np.abs(index.wording.code(names) - index.wording.code(synonyms)))

    def candidates(self, requests: Texts, near: Ints) -> Ints:
        """The `near` concepts, and those whose labels match once the request's words stand for others."""
        reworded = requests.name + (requests.name @ self._stands_for).minimum(1)
        # Common words match so many labels that they would be nearly all of the cost.
        reworded = scaled(
            reworded, columns=self.index.wording.frequency < max(50, len(self.index.concepts) / 50)
        )
        search, parts = self.index.search, []
        for rows in search.chunks(len(requests)):
            scores = search.best_label(reworded[rows])
            np.put_along_axis(scores, near[rows], WANTED, axis=1)
            parts.append(top(scores, near.shape[1] + _REWORDED))
        return np.concatenate(parts)

    def features(self, requests: Texts, namesakes: Ints) -> Floats:
        """From names alone: the examples to learn from are synonyms, which have nothing else."""
        index, concepts, wording = self.index, self.index.concepts, self.index.wording
        pairs = pairs_of(requests, concepts, namesakes)
        labels = Entries(concepts.owns, pairs.parents)
        asker = labels.spread(pairs.children)
        words = concepts.labels.words[labels.column]
        rows = np.arange(len(asker))

        letters = [
            unit(scaled(bags, columns=index.space.letter_rarity))
            for bags in (requests.letters(requests.name), concepts.letters(words))
        ]
        by_label: Features = {"letters": (letters[0][asker] * letters[1]).sum(axis=1)}
        directions = {
            "request": (requests.name, asker, words, rows),
            "label": (words, rows, requests.name, asker),
        }
        for side, (bags, own, other_bags, other) in directions.items():
            entries = wording.weighted(bags, own)
            present = entries.within(other_bags, other)
            sources = Entries(other_bags, entries.spread(other))
            targets = sources.spread(entries.column)
            swapped = sources.max(lookup(self._stands_for, sources.column, targets))
            explained = np.maximum(present, np.minimum(np.sqrt(swapped), 1))
            by_label[f"{side} words"] = entries.weighted(present)
            by_label[f"{side} words explained"] = entries.weighted(explained)
            by_label[f"all {side} words explained"] = entries.min(
                np.maximum(explained, self._optional[entries.column])
            )
        for name in ("{} words", "{} words explained", "all {} words explained"):
            by_label[name.format("both")] = by_label[name.format("request")] * by_label[name.format("label")]
        change = np.abs(wording.code(requests.name)[asker] - wording.code(words))
        by_label["synonyms with this change"] = self._rewordings.log_count(change)

        agreement = by_label["both words explained"] + by_label["letters"]
        best = agreement == labels.spread(labels.max(agreement))
        own = wording.weighted(requests.name, pairs.children)
        meaning = index.space.points(requests).meaning
        alike: Features = {
            name: labels.max(column)
            for name, column in by_label.items()
            if "both" in name or name == "letters"
        }
        alike["cosine"] = np.einsum("rd,rcd->rc", requests.vectors, concepts.vectors[namesakes])
        alike["meaning"] = np.einsum("rd,rcd->rc", meaning, index.search.meaning[namesakes])
        alike["words in any label"] = own.weighted(own.within(concepts.any_label, pairs.parents))

        rough = alike["cosine"].ravel() + alike["letters"] + alike["both words explained"]
        features: Features = {"start": 5 * (rough - 2.55)} | alike
        for name, column in (alike | {"rough": rough}).items():
            features[f"{name}, lead"] = _lead(column.reshape(namesakes.shape))
        features |= {f"best label's {name}": labels.max(column * best) for name, column in by_label.items()}
        features["best label is exact"] = labels.max(concepts.labels.exact[labels.column] * best)
        features["children"] = np.diff(index.hierarchy.children.indptr)[namesakes]
        bare = requests.without(
            definitions=np.ones(len(requests), dtype=bool), labels=requests.synonym_labels
        )
        features |= wording.features(pairs_of(bare, concepts, namesakes))
        return stack(features, namesakes.shape)


def _lead(scores: Floats) -> Floats:
    """How far each score is ahead of the best of the others in its row."""
    ordered = np.sort(np.hstack([scores, np.zeros((len(scores), 1))]), axis=1)
    return np.asarray(scores - np.where(scores == ordered[:, -1:], ordered[:, -2:-1], ordered[:, -1:]))
