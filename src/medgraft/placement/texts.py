"""The names, synonyms and definitions of concepts or requests, as vectors and bags of words."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from medgraft.placement.arrays import Flags, Floats, Ints, Matrix, binary, from_pairs, scaled
from medgraft.placement.words import Vocabulary, flatten, letter_groups, split_words, word_pairs

_DEFINITION_CHARACTERS = 600
_GENUS_WORDS = 8  # a definition opens by naming the kind of thing: "A neuron that ..."
_LINKING_WORDS = ["of", "in", "with", "due", "to", "by", "from", "for", "without", "type"]


@dataclass(frozen=True)
class Vocabularies:
    words: Vocabulary
    letters: Vocabulary
    pairs: Vocabulary


@dataclass(frozen=True)
class Labels:
    """Every name and synonym, one a row. The names come first, in their owners' order."""

    text: pl.Series
    tokens: pl.Series
    words: Matrix
    exact: Flags
    """False for a synonym that is only broader, narrower or related."""


@dataclass(frozen=True)
class Texts:
    """One row per concept or request. The matrices are bags: a 1 for each word that is present."""

    vectors: Floats
    name: Matrix
    pairs: Matrix
    definition: Matrix
    genus: Matrix
    key_words: Ints
    """The columns of the name's first word, last word and grammatical head."""
    owns: Matrix
    """The rows of `labels` that belong to each row."""
    own_name: Ints
    labels: Labels
    spelling: Matrix
    """The letter groups of each word."""
    numeric: Flags
    """Which words hold a digit."""
    vocabularies: Vocabularies

    @classmethod
    def build(cls, table: pl.DataFrame, vectors: Floats, known: Vocabularies | None = None) -> Self:
        """From the columns name, synonyms, related_synonyms and definition, in `known` or new columns."""
        size = len(table)
        exact_owner, exact = flatten(table["synonyms"])
        related_owner, related = flatten(table["related_synonyms"])
        text = pl.concat([table["name"], exact, related])
        tokens = split_words(text)
        names = tokens.head(size)
        pairs = word_pairs(names)
        definitions = split_words(table["definition"].str.slice(0, _DEFINITION_CHARACTERS))
        distinct = flatten(tokens)[1].unique().sort()
        groups = letter_groups(distinct)
        if known is None:
            words = pl.concat([distinct, flatten(definitions)[1]])
            known = Vocabularies(
                Vocabulary(words), Vocabulary(flatten(groups)[1]), Vocabulary(flatten(pairs)[1])
            )

        bags = known.words.bags(tokens)
        columns = known.words.columns(distinct)
        to_columns = from_pairs(columns, np.arange(len(columns)), (known.words.width, len(columns)))
        numeric = np.zeros(known.words.width, dtype=bool)
        numeric[columns] = distinct.str.contains(r"\d").to_numpy()
        key_words = (names.list.first(), names.list.last(), _heads(names))
        owner = np.concatenate([np.arange(size), exact_owner, related_owner])
        return cls(
            vectors=vectors,
            name=bags[:size],
            pairs=known.pairs.bags(pairs),
            definition=known.words.bags(definitions),
            genus=known.words.bags(definitions.list.head(_GENUS_WORDS)),
            key_words=np.column_stack([known.words.columns(words) for words in key_words]),
            owns=from_pairs(owner, np.arange(len(text)), (size, len(text))),
            own_name=np.arange(size),
            labels=Labels(text, tokens, bags, np.arange(len(text)) < size + len(exact)),
            spelling=to_columns @ known.letters.bags(groups),
            numeric=numeric,
            vocabularies=known,
        )

    @classmethod
    def of_names(cls, names: pl.Series, vectors: Floats, known: Vocabularies) -> Self:
        none = pl.lit([], pl.List(pl.String))
        table = names.to_frame("name").with_columns(
            synonyms=none, related_synonyms=none, definition=pl.lit("")
        )
        return cls.build(table, vectors, known)

    def __len__(self) -> int:
        return len(self.vectors)

    def __getitem__(self, rows: Ints | slice) -> Self:
        per_row = ("vectors", "name", "pairs", "definition", "genus", "key_words", "owns", "own_name")
        return replace(self, **{field: getattr(self, field)[rows] for field in per_row})

    def without(self, *, definitions: Flags | None = None, labels: Flags) -> Self:
        """A copy in which the marked rows have no definition, and the marked synonyms do not exist."""
        kept = None if definitions is None else ~definitions
        return replace(
            self,
            definition=scaled(self.definition, kept),
            genus=scaled(self.genus, kept),
            owns=scaled(self.owns, columns=~labels),
        )

    @property
    def synonym_labels(self) -> Flags:
        """Marks the rows of `labels` that are synonyms of these texts."""
        marks = np.zeros(self.owns.shape[1], dtype=bool)
        marks[self.owns.indices] = True
        marks[self.own_name] = False
        return marks

    def exact_synonyms(self) -> tuple[Ints, Ints]:
        """The owner and the row in `labels` of each."""
        owner, label = self.owns.nonzero()
        wanted = self.labels.exact[label] & (label != self.own_name[owner])
        return owner[wanted], label[wanted]

    @cached_property
    def any_label(self) -> Matrix:
        """The words of the name and of every synonym."""
        return binary(self.owns @ self.labels.words)

    @cached_property
    def any_text(self) -> Matrix:
        return binary(self.any_label + self.definition)

    def letters(self, words: Matrix) -> Matrix:
        """The letter groups in bags of this collection's words."""
        return binary(words @ self.spelling)


def _heads(names: pl.Series) -> pl.Series:
    """The noun that says what a name is: the last long word before any "of", "with" and the like."""
    word = pl.element()
    opening = word.is_in(_LINKING_WORDS).cum_sum() == 0
    return names.list.eval(word.filter(opening & word.str.contains(r"^\p{L}{3}"))).list.last()
