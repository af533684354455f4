"""Splitting names into words that are the same however they are spelt, inflected or numbered."""

import numpy as np
import polars as pl

from medgraft.placement.arrays import Ints, Matrix, binary, from_pairs

_GREEK = dict(
    zip("αβγδεκλμ", ["alpha", "beta", "gamma", "delta", "epsilon", "kappa", "lambda", "mu"], strict=True)
)
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NUMBERS = {
    word: str(number)
    for words in (_ROMAN, _ORDINALS, "one two three four five six seven eight nine ten")
    for number, word in enumerate(words.split(), 1)
    if word not in ("v", "x")  # usually letters, as in "X-linked"
}
# The results need not be words: both spellings only have to reach the same one.
_SPELLING = [
    (r"^(\d+)(?:st|nd|rd|th)$", "$1"),
    (r"(\w\w)ies$", "${1}y"),
    (r"(\w\w[^\Wsui])s$", "$1"),
    (r"[ao]e(\w\w|a$)", "e$1"),
    (r"(\w\w\w)our", "${1}or"),
    (r"(\w\w[iy])s(e|ed|er|ing|ation)$", "${1}z$2"),
    (r"(\w\w[tb])re$", "${1}er"),
    (r"(\w\w\w)ogue$", "${1}og"),
    (r"(\w\w[ae])ll(ed|ing)$", "${1}l$2"),
]
_RESPELT = {"sulph": "sulf", "leuco": "leuko", "leuce": "leuke", "grey": "gray", "ageing": "aging"}
# Columns that words outside the vocabulary share, so that two requests can still match on a new word.
_SPARE_COLUMNS = 4096


def split_words(texts: pl.Series) -> pl.Series:
    """Each text as a list of normalised words."""
    lists = (
        texts.fill_null("")
        .str.normalize("NFKD")
        .str.to_lowercase()
        .str.replace_all(r"\p{Mn}|['’]s\b", "")
        .str.replace_many({letter: f" {name} " for letter, name in _GREEK.items()})
        # A closing sign is a word, as in "CD4+" and "CD4-".
        .str.replace_all(r"([\w(])[-−]([\s,/)]|$)", "$1 negative $2")
        .str.replace_all(r"([\w(])\+", "$1 positive ")
        .str.extract_all(r"[\p{L}\p{N}]+|[<>≤≥]")
    )
    raw = flatten(lists)[1].unique()
    words = raw
    for pattern, replacement in _SPELLING:
        words = words.str.replace_all(pattern, replacement)
    words = words.str.replace_many(_RESPELT).replace(_NUMBERS)
    return lists.list.eval(pl.element().replace(raw, words)) if len(raw) else lists


def flatten(lists: pl.Series) -> tuple[Ints, pl.Series]:
    """All the items of a column of lists, and the row that each came from."""
    return np.repeat(np.arange(len(lists)), lists.list.len().to_numpy()), lists.explode().drop_nulls()


def letter_groups(words: pl.Series, length: int = 4) -> pl.Series:
    """Each word as its overlapping runs of letters, which match across inflections and compounds."""
    padded = (" " + words + " ").to_frame("word").with_row_index()
    starts = pl.int_ranges(pl.max_horizontal(pl.col("word").str.len_chars().cast(int) - length + 1, 1))
    runs = padded.with_columns(start=starts).explode("start")
    return runs.group_by("index", maintain_order=True).agg(pl.col("word").str.slice("start", length))["word"]


def word_pairs(lists: pl.Series) -> pl.Series:
    """Each text as its pairs of adjacent words, with its start and end marked."""
    framed = lists.to_frame("words").select(pl.concat_list(pl.lit("^"), "words", pl.lit("$"))).to_series()
    return framed.list.eval(pl.element() + " " + pl.element().shift(-1)).list.drop_nulls()


class Vocabulary:
    """A column for each known item."""

    def __init__(self, items: pl.Series) -> None:
        self.items = items.unique().sort()
        self.width = len(self.items) + _SPARE_COLUMNS
        self._type = pl.Enum(self.items)

    def columns(self, items: pl.Series) -> Ints:
        items = items.fill_null("")
        spare = items.hash(seed=0) % _SPARE_COLUMNS + len(self.items)
        known = items.cast(self._type, strict=False).to_physical().cast(pl.UInt64)
        return known.fill_null(spare).to_numpy().astype(np.int32)

    def bags(self, lists: pl.Series) -> Matrix:
        """Which items each list has."""
        rows, items = flatten(lists)
        return binary(from_pairs(rows, self.columns(items), (len(lists), self.width)))
