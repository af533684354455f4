"""Phrase lists from the rule files, and finding their phrases in a sentence."""

import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, Generic, NamedTuple, TypeVar

Meaning = TypeVar("Meaning")

_INNERMOST = re.compile(r"\(([^()\[\]]*)\)|\[([^()\[\]]*)\]")
_END = ""
RULE_FILES = ("sections", "context", "stated", "findings", "modifiers", "walking")


@cache
def rules(name: str) -> dict[str, Any]:
    """One file of the `rules` folder."""
    return tomllib.loads((files("medgraft.severity") / "rules" / f"{name}.toml").read_text(encoding="utf-8"))


def phrases(listing: str) -> Iterator[tuple[str, ...]]:
    """The token keys of each phrase in a list: `(a|b)` is a choice and `[a]` is optional."""
    for entry in re.split(r"[,\n]", listing):
        for phrase in _spell_out(entry):
            if keys := tuple(re.findall(r"[^\s/]+|/", phrase)):
                yield keys


@cache
def words(file: str, name: str) -> frozenset[str]:
    """A list of single tokens from the `tokens` table of a rule file."""
    return frozenset(key for (key,) in phrases(rules(file)["tokens"][name]))


def _spell_out(entry: str) -> set[str]:
    group = _INNERMOST.search(entry)
    if group is None:
        return {entry}
    choices = group[1].split("|") if group[2] is None else ["", *group[2].split("|")]
    before, after = entry[: group.start()], entry[group.end() :]
    return {phrase for choice in choices for phrase in _spell_out(before + choice + after)}


class Mark(NamedTuple, Generic[Meaning]):
    """A phrase at tokens `first` to `stop` (exclusive) of a sentence."""

    meaning: Meaning
    first: int
    stop: int


class Vocabulary(Generic[Meaning]):
    """Phrases and what they mean. Where several start at one token, the longest wins."""

    def __init__(
        self, listings: Iterable[tuple[Meaning, str]], marks: Mapping[str, Meaning] | None = None
    ) -> None:
        """`marks` adds the punctuation that a rule file's own syntax uses."""
        self._trie: dict[str, Any] = {mark: {_END: meaning} for mark, meaning in (marks or {}).items()}
        for meaning, listing in listings:
            for keys in phrases(listing):
                node = self._trie
                for key in keys:
                    node = node.setdefault(key, {})
                if node.setdefault(_END, meaning) != meaning:
                    raise ValueError(f"The rules give '{' '.join(keys)}' two meanings.")

    def find(self, keys: Sequence[str]) -> list[Mark[Meaning]]:
        """The phrases among these token keys, in order and without overlap."""
        marks = []
        trie, size, free = self._trie, len(keys), 0
        for first, key in enumerate(keys):
            if key not in trie or first < free:
                continue
            node, stop, found = trie[key], first + 1, None
            while node is not None:
                if _END in node:
                    found, free = node[_END], stop
                node = node.get(keys[stop]) if stop < size else None
                stop += 1
            if found is not None:
                marks.append(Mark(found, first, free))
        return marks

    def cover(self, keys: Sequence[str], otherwise: Meaning) -> list[Mark[Meaning]]:
        """Like `find`, with a mark of its own for every token between the phrases."""
        marks: list[Mark[Meaning]] = []
        for mark in self.find(keys):
            marks += [Mark(otherwise, i, i + 1) for i in range(marks[-1].stop if marks else 0, mark.first)]
            marks.append(mark)
        return marks + [Mark(otherwise, i, i + 1) for i in range(marks[-1].stop if marks else 0, len(keys))]


@cache
def vocabulary(file: str, table: str) -> Vocabulary[str]:
    """One table of a rule file, whose keys are the meanings."""
    return Vocabulary(rules(file)[table].items())
