"""The two searches that curators would otherwise use: each suggests the most similar names as parents."""

from collections.abc import Callable, Sequence

import numpy as np

from medgraft.placement.arrays import Floats, top
from medgraft.placement.placer import Placer
from medgraft.terminology import Terminology

_AT_ONCE = 128


def tfidf_search(terminology: Terminology, names: Sequence[str], count: int) -> list[list[str]]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, dtype=np.float32)
    concepts = vectoriser.fit_transform(terminology.table["name"]).T.tocsr()
    queries = vectoriser.transform(names)
    return _nearest(terminology, lambda rows: (queries[rows] @ concepts).toarray(), len(names), count)


def cosine_search(placer: Placer, names: Sequence[str], count: int) -> list[list[str]]:
    queries = placer.encoder.embed(names, label="Embedding for the baseline")
    return _nearest(placer.terminology, lambda rows: queries[rows] @ placer.vectors.T, len(names), count)


def _nearest(
    terminology: Terminology, scores: Callable[[slice], Floats], queries: int, count: int
) -> list[list[str]]:
    chunks = (top(scores(slice(start, start + _AT_ONCE)), count) for start in range(0, queries, _AT_ONCE))
    return [terminology.ids(positions) for chunk in chunks for positions in chunk]
