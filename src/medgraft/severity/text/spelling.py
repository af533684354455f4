"""Slips of the keyboard in the long words that the rules know."""

import re
from functools import cache

from medgraft.severity.text.vocabulary import RULE_FILES, rules

_SHORTEST = 8
# A shorter word with a letter dropped is too often another word: hoisting, hosting.
_SHORTEST_TO_DROP = 10


@cache
def known_words() -> frozenset[str]:
    return frozenset(
        word
        for name in RULE_FILES
        for word in re.findall(r"[a-z]+", str(rules(name)).lower().replace("\\n", " "))
    )


@cache
def respellings() -> dict[str, str]:
    """The word meant by each spelling with two letters swapped, or an inner letter dropped or doubled."""
    meant = {}
    for word in sorted(word for word in known_words() if len(word) >= _SHORTEST):
        for i in range(2, len(word) - 1):
            before, letter, after = word[:i], word[i], word[i + 1 :]
            meant[before + letter * 2 + after] = meant[before + after[0] + letter + after[1:]] = word
            if len(word) >= _SHORTEST_TO_DROP or letter == after[0]:
                meant[before + after] = word
    return {slip: word for slip, word in meant.items() if slip not in known_words()}
