"""Choosing the domain words that are worth a token of their own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from medgraft.training.corpus import Document, Tokenise

FEWEST_GROUPS = 5
"""A word needs this many patients, or concepts, to enter a vocabulary."""
_WORD = re.compile(r"\b[^\W\d_]{4,40}\b")


def frequent_words(documents: Iterable[Document], tokenise: Tokenise, count: int) -> list[str]:
    """Up to `count` words that the tokenizer splits, those that save the most tokens first.

    Only a word written in lower case counts, which keeps out names that de-identification missed, however
    many patients share a doctor. Documents with no group count as one group.
    """
    uses: Counter[str] = Counter()
    groups: defaultdict[str, set[str | None]] = defaultdict(set)
    for document in documents:
        words = [word for text in document.segments for word in _WORD.findall(text) if word.islower()]
        uses.update(words)
        for word in set(words):
            if len(groups[word]) < FEWEST_GROUPS:
                groups[word].add(document.group)
    common = sorted(word for word, seen in groups.items() if len(seen) >= FEWEST_GROUPS)
    pieces = tokenise([f" {word}" for word in common])
    saved = {word: uses[word] * (len(tokens) - 1) for word, tokens in zip(common, pieces, strict=True)}
    return sorted(filter(saved.get, common), key=lambda word: -saved[word])[:count]
