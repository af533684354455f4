"""The cues of context.toml in a sentence: which of them date it, and whom it is about."""

from functools import cache

from medgraft.severity.text.dates import parse_date
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import NUMBER
from medgraft.severity.text.vocabulary import Mark, Vocabulary, rules, words

PUNCTUATION = {",": "pause", "(": "open", "[": "open", ")": "close", "]": "close"}
_REFERENCE_REACH = 7
_PERSON_REACH = 4


@cache
def context_vocabulary() -> Vocabulary[str]:
    return Vocabulary(rules("context")["cues"].items(), PUNCTUATION)


def time_cues(sentence: Sentence) -> list[Mark[str]]:
    """The cues that date a statement: not the 2019 of "stable since 2019"."""
    cues, reach = [], -1
    for cue in sentence.cues:
        parts = sentence.keys[cue.first] in (",", ":", "and")
        if cue.meaning == "reference":
            reach = cue.stop + _REFERENCE_REACH
        elif parts or cue.meaning in ("turn", "close", "present_tense"):
            reach = -1
        elif cue.meaning == "today" or (cue.meaning in ("past", "date") and cue.first > reach):
            cues.append(cue)
        elif cue.meaning in ("past", "date"):
            reach = cue.stop + 2  # "since her last visit in March"
    return cues


def story_cues(sentence: Sentence) -> list[Mark[str]]:
    """The time cues that survive de-identification, which may turn any 11/22 into a placeholder."""
    return [
        cue
        for cue in time_cues(sentence)
        if cue.meaning != "date"
        or cue.first == 0
        or sentence.keys[cue.first - 1] in words("context", "before_date")
        or parse_date(sentence.tokens[cue.first].text).year
    ]


def is_subject(sentence: Sentence, person: Mark[str]) -> bool:
    """Whether what follows is said of this other person, rather than by them or in their company."""
    before = sentence.keys[max(person.first - 3, 0) : person.first]
    after = sentence.keys[person.stop : person.stop + _PERSON_REACH]
    if not words("context", "informs").isdisjoint(after) or after[:2] == ["has", "to"] or "which" in before:
        return False
    described = not words("context", "describes").isdisjoint(after[:1]) or after[:2] == ["(", "edss"]
    return described or bool({"who", "whose"} & set(after)) or words("context", "objects").isdisjoint(before)


def is_described_before(sentence: Sentence, person: Mark[str]) -> bool:
    """As in "her wheelchair-bound mother", or a family history's "Dementia, paternal grandfather"."""
    before = sentence.keys[: person.first]
    if not before or before[-1] in words("context", "describes_before"):
        return bool(before)
    verbless = all(cue.meaning not in ("past_tense", "present_tense") for cue in sentence.cues)
    jotted = len(before) <= _PERSON_REACH and set(sentence.keys[person.stop :]) <= {")", NUMBER}
    return verbless and jotted and words("context", "objects").isdisjoint(before)
