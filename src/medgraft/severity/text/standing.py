"""Whether each token of a sentence speaks of this patient now, in the manner of the ConText algorithm."""

from collections.abc import Iterator
from enum import Enum

from medgraft.severity.text.context import is_described_before, is_subject, story_cues
from medgraft.severity.text.sentences import Sentence
from medgraft.severity.text.tokens import NUMBER, RATIO
from medgraft.severity.text.vocabulary import Mark, words

_SUBJECT_REACH = 4


class Standing(Enum):
    NOW = "now"
    PAST = "past"
    IMAGINED = "imagined"
    OTHERS = "others"


def standings(sentence: Sentence) -> list[Standing]:
    """The standing of each token."""
    if sentence.section == "family" or any(cue.meaning == "cohort" for cue in sentence.cues):
        return [Standing.OTHERS] * len(sentence.keys)
    if sentence.earlier:
        return [Standing.PAST] * len(sentence.keys)
    reader = _Reader(sentence)
    for cue in sentence.cues:
        reader.read(cue)
    for position in _points_of_comparison(sentence):
        reader.result[position] = Standing.PAST
    return reader.result


class _Reader:
    """Reads cues from left to right. Each reaches to the end of its statement or bracket."""

    def __init__(self, sentence: Sentence) -> None:
        self.sentence, self.keys = sentence, sentence.keys
        self.examined = sentence.section == "exam"
        self.dating = story_cues(sentence)
        self.state = self.usual = Standing.PAST if sentence.section == "past" else Standing.NOW
        self.result = [self.state] * len(self.keys)
        self.outside: list[Standing] = []  # the state outside each open bracket
        self.statement = self.clause = 0  # where each began
        self.present = False  # whether the statement has a verb in the present tense
        self.conditional = False  # whether an "if" still holds

    def read(self, cue: Mark[str]) -> None:
        match cue.meaning:
            case "turn":
                self._turn(cue.first)
            case "pause":
                self._pause(cue.first)
            case "open":
                self.outside.append(self.state)
            case "close" if self.outside:
                self._enter(self.outside.pop(), cue.first)
            case "person" if is_described_before(self.sentence, cue):
                self._enter(Standing.OTHERS, self.statement)
            case "person" if is_subject(self.sentence, cue):
                self._enter(Standing.OTHERS, cue.first)
            case "patient" if self.state is Standing.OTHERS and not self._is_their_own(cue):
                self._enter(self.usual, cue.first)
            case _ if self.state is Standing.OTHERS:
                pass
            case "condition" | "teaching" | "imagined":
                self.conditional = self.conditional or cue.meaning != "imagined"
                self._enter(Standing.IMAGINED, cue.first)
            case "today" | "present_tense":
                self._come_to_now(cue)
            case "unrelated" if self.state is not Standing.IMAGINED:
                self._enter(Standing.OTHERS, self._last_comma(cue.first))
            case _ if self.state is not Standing.IMAGINED:
                self._go_back(cue)

    def _enter(self, state: Standing, start: int) -> None:
        if state is not self.state:
            self.state = state
            self.result[start:] = [state] * (len(self.keys) - start)

    def _is_their_own(self, cue: Mark[str]) -> bool:
        """As in "his wife has her own troubles", where no new clause has begun."""
        return self.keys[cue.first] == "own" and cue.first - self.clause > 2

    def _turn(self, start: int) -> None:
        if self.state is not Standing.OTHERS or self.keys[start] == ";":
            self._enter(self.usual, start)
        self.statement = self.clause = start
        self.present = self.conditional = False

    def _pause(self, start: int) -> None:
        """An aside on someone else, or on an earlier examination, ends at a pause."""
        self.clause = start
        on_others = self.state is Standing.OTHERS and self.keys[start - 1 : start + 1] == [",", "and"]
        on_earlier = self.state is Standing.PAST and self.examined and self.keys[start] == ","
        if (on_others or on_earlier) and self.result[0] is self.usual:
            self._enter(self.usual, start)

    def _come_to_now(self, cue: Mark[str]) -> None:
        self.present = True
        in_new_clause = self.clause > self.statement
        states_fact = (
            cue.meaning == "present_tense" and self.keys[cue.first] != "have" and not self.conditional
        )
        if self.state is Standing.PAST or (
            states_fact and in_new_clause and cue.first - self.clause <= _SUBJECT_REACH
        ):
            # "…from 1 km last year to 300 m now"
            changes = [i for i in range(self.clause, cue.first) if self.keys[i] == "to"]
            self._enter(Standing.NOW, changes[-1] if changes else self.clause if in_new_clause else cue.first)

    def _go_back(self, cue: Mark[str]) -> None:
        start = cue.first
        tells = cue.meaning == "narrative" or (cue.meaning == "past_tense" and self.sentence.in_past_story)
        if cue.meaning == "resolved":
            self.result[self.statement : start] = [Standing.PAST] * (start - self.statement)
            if start - self.clause <= 1 or self.keys[start] == "transient":
                self._enter(Standing.PAST, start)
        elif cue in self.dating and not (self.examined and cue.meaning == "date"):
            only_ahead = self.present or self.examined or (self.outside and cue.meaning == "past")
            self._enter(Standing.PAST, start if only_ahead else self._last_comma(start))
        elif tells and not (self.examined or self.present):
            self._enter(Standing.PAST, self.clause)

    def _last_comma(self, position: int) -> int:
        """A closing date reaches back over "weakness and numbness in 2018", but not over a comma."""
        commas = (i for i in range(position - 2, self.statement, -1) if self.keys[i] == ",")
        return next(commas, self.statement)


def _points_of_comparison(sentence: Sentence) -> Iterator[int]:
    """The old number in "4/5, compared with 3/5" and in "from 6/60 to 6/12"."""
    keys, compared = sentence.keys, set()
    for cue in sentence.cues:
        is_span = keys[cue.first] in words("context", "spans") and keys[cue.first - 1] not in (
            "better",
            "worse",
        )
        if cue.meaning == "reference" and not is_span:
            compared.add(cue.stop + (keys[cue.stop :][:1] == ["the"]))
    for i in [i for i, key in enumerate(keys) if key in (NUMBER, RATIO)]:
        if i in compared or (keys[i - 1] == "from" and "to" in keys[i + 1 : i + 4]):
            yield i
