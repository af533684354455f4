"""What two names' words say about one being the parent of the other.

The tables are counted from the terminology's own IS-A links, so no medical word list is involved.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from medgraft.placement.arrays import Entries, Features, Floats, Ints, Matrix, binary, lookup, scaled, shares
from medgraft.placement.texts import Texts
from medgraft.terminology.hierarchy import Hierarchy


@dataclass(frozen=True)
class Pairs:
    """Row `children[k]` of one collection beside row `parents[k]` of another."""

    child_texts: Texts
    children: Ints
    parent_texts: Texts
    parents: Ints

    def reversed(self) -> "Pairs":
        return Pairs(self.parent_texts, self.parents, self.child_texts, self.children)


def pairs_of(texts: Texts, others: Texts, candidates: Ints) -> Pairs:
    """Each text, as the child, beside each of its row of candidates."""
    return Pairs(texts, np.repeat(np.arange(len(texts)), candidates.shape[1]), others, candidates.ravel())


class Tally:
    """How often each whole number occurred."""

    def __init__(self, values: Any) -> None:
        self._values, self._counts = np.unique(np.append(values, np.iinfo(np.int64).max), return_counts=True)

    def log_count(self, values: Any) -> Floats:
        found = np.searchsorted(self._values, values)
        return np.asarray(np.log1p(self._counts[found] * (self._values[found] == values)))


def substitutions(sources: Matrix, targets: Matrix) -> Matrix:
    """Words × words: how often, where a source's word is gone from its target, the other word has come."""
    kept = sources * targets
    gone, come = scaled(sources - kept), scaled(targets - kept)
    return scaled(gone.T @ come, 1 / (gone.sum(axis=0) + 1))


class Wording:
    def __init__(self, concepts: Texts, hierarchy: Hierarchy, word_rarity: Floats) -> None:
        self.rarity = word_rarity
        names = concepts.name
        self.frequency = names.sum(axis=0)
        self.lineage_words = binary(hierarchy.lineage @ names)
        # "Increased" gives way to "abnormal" one step up; "femur" has "bone" somewhere above it.
        self._steps_to = substitutions(names, binary(hierarchy.parents @ names))
        self._implies = scaled(names.T @ self.lineage_words, 1 / (self.frequency + 0.5))
        self._implies.data[self._implies.data < 0.08] = 0
        self._implies.eliminate_zeros()

        # A set of words is summed to one number, so "the same change of words" is a look-up.
        self.codes = np.random.default_rng(0).integers(1 << 48, size=names.shape[1])
        child, parent = hierarchy.edges.T
        below, above = (hierarchy.parents @ hierarchy.parents).nonzero()
        own, kept = self.code(names), self.code(names[child] * names[parent])
        self._repeated_share = float((own[child] == own[parent]).sum() / max(len(child), 1))
        self._changes = Tally(own[child] - own[parent])
        self._double_changes = Tally(own[below] - own[above])
        self._dropped, self._added = Tally(own[child] - kept), Tally(own[parent] - kept)

    @property
    def repeats_names(self) -> bool:
        """Whether children often have just their parent's words, as in some classifications."""
        return self._repeated_share > 0.005

    def code(self, bags: Matrix) -> Ints:
        return np.asarray(bags.astype(np.int64) @ self.codes)

    def weighted(self, bags: Matrix, rows: Ints) -> Entries:
        """The words of the chosen rows, each with its share of the row's information."""
        words = Entries(bags, rows)
        weights = self.rarity[words.column]
        words.value = weights / words.spread(words.sum(weights))
        return words

    def features(self, pairs: Pairs) -> Features:
        child, parent = pairs.child_texts, pairs.parent_texts
        lower, upper = self.weighted(child.name, pairs.children), self.weighted(parent.name, pairs.parents)
        in_parent, in_child = (
            lower.within(parent.name, pairs.parents),
            upper.within(child.name, pairs.children),
        )
        lacking = 1 - in_child
        same_key_word = child.key_words[pairs.children] == parent.key_words[pairs.parents]
        features: Features = {
            "parent words found": upper.weighted(in_child),
            "all parent words found": upper.min(in_child),
            "parent words lacking": np.log1p(upper.sum(lacking)),
            "rarest parent word lacking": upper.max(lacking * self.rarity[upper.column]),
            "parent number lacking": upper.max(lacking * parent.numeric[upper.column]),
            "parent length": np.log1p(upper.count),
            "child words kept": lower.weighted(in_parent),
            "all child words kept": lower.min(in_parent),
            "child words in parent text": lower.weighted(lower.within(parent.any_text, pairs.parents)),
            "child number dropped": lower.max((1 - in_parent) * child.numeric[lower.column]),
            "child words unknown": lower.weighted(self.frequency[lower.column] == 0),
            "child length": np.log1p(lower.count),
            "same first word": same_key_word[:, 0],
            "same last word": same_key_word[:, 1],
            "same head": same_key_word[:, 2],
            "parent head found": lookup(child.name, pairs.children, parent.key_words[pairs.parents, 2]),
            "word pairs found": (child.pairs[pairs.children] * parent.pairs[pairs.parents]).sum(axis=1)
            / (upper.count + 1),
        }

        # Letter groups see a parent's name inside a compound word.
        letters = parent.letters(parent.name[pairs.parents])
        shared = (letters * child.letters(child.name)[pairs.children]).sum(axis=1)
        features["parent letters found"] = shared / np.maximum(letters.sum(axis=1), 1)

        missing = np.flatnonzero(lacking)
        sources = Entries(child.name, upper.spread(pairs.children)[missing])
        targets = sources.spread(upper.column[missing])
        for name, table in (("stepped to", self._steps_to), ("implied", self._implies)):
            explained = in_child.copy()
            explained[missing] = np.sqrt(sources.max(lookup(table, sources.column, targets)))
            features[f"parent words {name}"] = upper.weighted(explained)
            features[f"all parent words {name}"] = upper.min(explained)

        own, other = self.code(child.name)[pairs.children], self.code(parent.name[pairs.parents])
        kept = self.code(child.name[pairs.children] * parent.name[pairs.parents])
        features |= {
            "links with this change": self._changes.log_count(own - other),
            "links with the reverse change": self._changes.log_count(other - own),
            "double links with this change": self._double_changes.log_count(own - other),
            "links that drop these words": self._dropped.log_count(own - kept),
            "links that add these words": self._added.log_count(other - kept) * (other != kept),
        }
        return features | self._by_any_label(pairs)

    def _by_any_label(self, pairs: Pairs) -> Features:
        """The best of the parent's name and synonyms, against each kind of text that the child has."""
        child, parent = pairs.child_texts, pairs.parent_texts
        labels = Entries(parent.owns, pairs.parents)
        children = labels.spread(pairs.children)
        words = self.weighted(parent.labels.words, labels.column)
        information = np.log1p(words.sum(self.rarity[words.column]))
        covered = words.sum(words.within(shares(scaled(child.name, columns=self.rarity)), children))
        features: Features = {"parent labels": np.log1p(labels.count)}
        sources = {
            "name": child.name,
            "labels": child.any_label,
            "genus": child.genus,
            "text": child.any_text,
        }
        for source, bags in sources.items():
            present = words.within(bags, children)
            found, whole = words.weighted(present), words.min(present)
            features[f"label found in {source}"] = labels.max(found)
            features[f"whole label in {source}"] = labels.max(whole * information)
            if source == "name":
                features["label agreement"] = labels.max(found * covered)
                features["name covered by whole label"] = labels.max(whole * covered)
        features["child has definition"] = np.diff(child.definition.indptr)[pairs.children] > 0
        features["child has synonyms"] = np.diff(child.owns.indptr)[pairs.children] > 1
        return features
