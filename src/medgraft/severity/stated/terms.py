"""A sentence as a row of roles: the scale's name, numbers, linking words and cues."""

from dataclasses import dataclass
from functools import cache

from medgraft.severity.calculator import STEPS
from medgraft.severity.text.context import PUNCTUATION
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import NUMBER, RATIO, Token
from medgraft.severity.text.vocabulary import Mark, Vocabulary, rules, words

TIMES = frozenset(("today", "past", "date"))
VERBS = frozenset(("past_tense", "present_tense", "narrative"))
BREAKS = frozenset(("pause", "turn", "open", "close"))


@cache
def _vocabulary() -> Vocabulary[str]:
    stated = rules("stated")
    systems = (("system", listing) for listing in stated["systems"].values())
    listings = [*rules("context")["cues"].items(), *stated["words"].items(), *systems, ("number", NUMBER)]
    return Vocabulary(listings, PUNCTUATION | {"|": "link"})


def names_scale(sentence: Sentence) -> bool:
    return bool(_scale_names().find(sentence.keys))


@cache
def _scale_names() -> Vocabulary[str]:
    return Vocabulary([("scale", rules("stated")["words"]["scale"])])


def step_of(token: Token) -> float | None:
    """The EDSS step that a token could be: 3.5, or the same in 3.5/10."""
    if token.key == RATIO:
        value, out_of = token.ratio
        return value if out_of == 10 and value in STEPS else None
    return token.number if token.key == NUMBER and token.number in STEPS else None


@dataclass(frozen=True, repr=False)
class Terms:
    """Positions past either end have the role "end", so that rules need not check."""

    sentence: Sentence
    marks: list[Mark[str]]

    @staticmethod
    def of(sentence: Sentence) -> "Terms":
        return Terms(sentence, _vocabulary().cover(sentence.keys, "word"))

    def __len__(self) -> int:
        return len(self.marks)

    def role(self, i: int) -> str:
        return self.marks[i].meaning if 0 <= i < len(self.marks) else "end"

    def roles(self, first: int = 0, stop: int | None = None) -> set[str]:
        return {mark.meaning for mark in self.marks[max(first, 0) : stop]}

    def token(self, i: int) -> Token:
        return self.sentence.tokens[self.marks[i].first]

    def key(self, i: int) -> str:
        return self.token(i).key if 0 <= i < len(self.marks) else ""

    def is_one_of(self, i: int, listing: str) -> bool:
        """Whether the word is in this list of the `tokens` table."""
        return self.key(i) in words("stated", listing)

    def is_predicate(self, i: int) -> bool:
        """Whether an unknown word is a verb, an adjective or an adverb, and so not another measure's name."""
        if self.role(i) != "word" or not self.key(i).isalpha():
            return False
        helper = self.sentence.keys[self.marks[i].first - 1] if i else ""
        return self.key(i).endswith(("ed", "ly", "ing")) or helper in words("stated", "auxiliaries")

    def step(self, i: int) -> float | None:
        return step_of(self.token(i)) if self.role(i) in ("number", "word") else None

    def is_decimal(self, i: int) -> bool:
        text = self.token(i).text
        return not (text.isdigit() or text.isalpha())

    def opening(self, close: int) -> int:
        """The bracket that the one at `close` ends; `close` itself if there is none."""
        return next((i for i in range(close - 1, -1, -1) if self.role(i) == "open"), close)

    def before(self, i: int) -> int:
        """The position before this one, stepping over an aside in commas or brackets."""
        if self.key(i) == "," and self.role(i + 1) in VERBS:
            start = max((j for j in range(i) if self.key(j) == ","), default=i)
            if "number" not in self.roles(0, start):
                return start - 1
        if self.role(i) != "close" or (self.role(i - 1) == "scale" and self.role(i - 2) == "open"):
            return i - 1
        return self.opening(i) - 1

    def closing(self, bracket: int) -> int:
        return next((i for i in range(bracket + 1, len(self)) if self.role(i) == "close"), len(self))
