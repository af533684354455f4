"""Every EDSS value that a note writes, and which of them is this visit's."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from medgraft.severity.stated import tables
from medgraft.severity.stated.terms import Terms, names_scale
from medgraft.severity.stated.timing import NOT_TODAY, Claim, Timing, says_unchanged, time_values
from medgraft.severity.stated.values import find_values
from medgraft.severity.text.context import is_subject
from medgraft.severity.text.document import Document
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import NUMBER
from medgraft.severity.text.vocabulary import words


@dataclass(frozen=True, repr=False)
class Mention:
    step: float
    timing: Timing
    sentence: Sentence
    position: int
    """Where the value stands in the note."""


def find_mentions(document: Document) -> list[Mention]:
    mentions = list(_mentions(document))
    return sorted([*mentions, *_unchanged(document, mentions)], key=lambda mention: mention.position)


def this_visit(mentions: list[Mention]) -> list[Mention]:
    """The mentions with the strongest claim to this visit. Where they differ, the last is the final word."""
    strongest = max((mention.timing.claim for mention in mentions), default=Claim.PAST)
    return [mention for mention in mentions if mention.timing.claim == strongest >= Claim.BACKGROUND]


def _mentions(document: Document) -> Iterator[Mention]:
    continued = False  # whether a value may follow without the scale being named again
    column: int | None = None
    previous: Sentence | None = None
    header: Sentence | None = None  # the line of dates over the table that is being read
    last_claim = Claim.PLAIN
    for sentence in document.sentences:
        before, previous = previous, sentence
        header = tables.header_over(sentence, before, header, document.text)
        if column is not None:
            found = tables.value_in_column(sentence, column, document)
            yield from (Mention(step, timing, sentence, sentence.start) for step, timing in found)
            if found or "|" in sentence.keys or not any(key.isalpha() for key in sentence.keys):
                continue
            column = None
        if not (continued or names_scale(sentence)):
            continue
        terms = Terms.of(sentence)
        named = "scale" in terms.roles()
        if named and header and (found := tables.values_in_row(terms, header, document)):
            yield from (Mention(step, timing, sentence, sentence.start) for step, timing in found)
            continue
        values = find_values(terms, continued=continued)
        for i, timing in zip(values, time_values(terms, values, document), strict=True):
            follows_others = not named and last_claim == Claim.NOT_THEIRS
            if (follows_others or _follows_relative(before, terms)) and not _returns_to_patient(
                terms, timing
            ):
                timing = Timing(Claim.NOT_THEIRS)
            last_claim = timing.claim
            yield Mention(terms.step(i) or 0.0, timing, sentence, terms.token(i).start)
        if named and not values:
            column, last_claim = tables.scale_column(terms, document.text), Claim.PLAIN
        listing = NUMBER in sentence.keys and (
            "system" in terms.roles() or sentence.keys[-2:] == [":", NUMBER]
        )
        continued = (
            named or bool(values) or (continued and (listing or not any(map(str.isalpha, sentence.keys))))
        )


def _unchanged(document: Document, mentions: list[Mention]) -> Iterator[Mention]:
    """ "Her EDSS was 3.0 in May. It is the same today." gives today's value too."""
    last = {mention.sentence.start: mention for mention in mentions}
    for before, sentence in pairwise(document.sentences):
        old = last.get(before.start)
        if old is None or old.timing.claim not in NOT_TODAY or sentence.start in last or sentence.earlier:
            continue
        terms = Terms.of(sentence)
        if terms.roles(0, 4) & {"scale", "pronoun"} and says_unchanged(terms):
            yield Mention(old.step, Timing(Claim.PLAIN), sentence, sentence.start)


def _follows_relative(before: Sentence | None, terms: Terms) -> bool:
    """ "Her sister has MS. Her EDSS is 6.5." goes on about the sister."""
    if (
        before is None
        or names_scale(before)  # the relative's score has been given
        or before.line != terms.sentence.line
        or terms.key(0) not in ("her", "his", "she", "he")
    ):
        return False
    subject = any(
        cue.meaning == "person" and cue.first < 4 and is_subject(before, cue) for cue in before.cues
    )
    return subject and not words("stated", "ms").isdisjoint(before.keys)


def _returns_to_patient(terms: Terms, timing: Timing) -> bool:
    own = not words("stated", "selves").isdisjoint(terms.sentence.keys)
    return own or timing.claim >= Claim.TODAY or terms.sentence.section == "exam"
