"""Choosing the domain words that are worth a token of their own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from medgraft.training.corpus import Document, Tokenise

FEWEST_GROUPS = 5
"""A word needs this many patients, or concepts, to enter a vocabulary."""
_FEWEST_CONTEXTS = 3
_WORD = re.compile(r"\w+")


def frequent_words(documents: Iterable[Document], tokenise: Tokenise, count: int) -> list[str]:
    """Up to `count` words that the tokenizer splits, those that save the most tokens first.

    A doctor's name or login that de-identification missed can be in many patients' notes. So a word counts
    only in lower case, and must follow several different words. Documents with no group count as one group.
    """
    uses: Counter[str] = Counter()
    groups: defaultdict[str, set[str | None]] = defaultdict(set)
    contexts: defaultdict[str, set[str]] = defaultdict(set)
    for document in documents:
        for before, word in pairwise(["", *_WORD.findall(" ".join(document.segments))]):
            if 4 <= len(word) <= 40 and word.isalpha() and word.islower():
                uses[word] += 1
                if len(groups[word]) < FEWEST_GROUPS:
                    groups[word].add(document.group)
                if len(contexts[word]) < _FEWEST_CONTEXTS:
                    contexts[word].add(before.lower())
    common = sorted(
        word
        for word in uses
        if len(groups[word]) == FEWEST_GROUPS and len(contexts[word]) == _FEWEST_CONTEXTS
    )
    pieces = tokenise([f" {word}" for word in common])
    saved = {word: uses[word] * (len(tokens) - 1) for word, tokens in zip(common, pieces, strict=True)}
    return sorted(filter(saved.get, common), key=lambda word: -saved[word])[:count]
