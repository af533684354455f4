"""Slips of the keyboard in the long words that the rules know."""

import re
from functools import cache

from medgraft.severity.text.vocabulary import RULE_FILES, rules

# A shorter word with a letter dropped is too often another word.
_LONG_WORD = re.compile(r"[a-z]{8,}")


@cache
def respellings() -> dict[str, str]:
    """The word meant by each spelling with two letters swapped, or an inner letter dropped or doubled."""
    known = sorted({word for name in RULE_FILES for word in _LONG_WORD.findall(str(rules(name)))})
    meant = {}
    for word in known:
        for i in range(2, len(word) - 1):
            before, letter, after = word[:i], word[i], word[i + 1 :]
            for slip in (before + after, before + letter * 2 + after, before + after[0] + letter + after[1:]):
                meant[slip] = word
    every_word = {word for name in RULE_FILES for word in re.findall(r"[a-z]+", str(rules(name)))}
    return {slip: word for slip, word in meant.items() if slip not in every_word}
