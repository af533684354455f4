"""Splitting a note into sentences, whether its lines are paragraphs, list items or wrapped prose."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from medgraft.severity.text.tokens import DATE, NAME, NEWLINE, NUMBER, Token, tokenize
from medgraft.severity.text.vocabulary import Mark, words

# Rules look back and ahead within a sentence, so one without an end is cut to keep the work linear.
MAX_SENTENCE_TOKENS = 200
_WRAPPED_LINE_CHARACTERS = 45
_STOPS = frozenset((".", "!", "?", NEWLINE))


@dataclass(slots=True, repr=False)
class Sentence:
    tokens: list[Token]
    keys: list[str]
    line: int
    paragraph: int
    section: str = "history"
    earlier: "Sentence | None" = None
    """The heading or marker that says that this sentence comes from an earlier visit."""
    cues: list[Mark[str]] = field(default_factory=list)
    in_past_story: bool = False
    """Whether the sentences before it were telling of a past time."""

    @property
    def start(self) -> int:
        return self.tokens[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end


def split_sentences(text: str) -> list[Sentence]:
    tokens = tokenize(text)
    keys = [token.key for token in tokens]
    sentences: list[Sentence] = []
    first = line = paragraph = 0
    for stop in _ends(text, tokens, keys):
        kept = [token for token in tokens[first:stop] if token.key != NEWLINE]
        for item in _labelled_items(text, kept) if keys[first:stop].count(":") > 1 else [kept]:
            for offset in range(0, len(item), MAX_SENTENCE_TOKENS):
                part = item[offset : offset + MAX_SENTENCE_TOKENS]
                sentences.append(Sentence(part, _keys(part), line, paragraph))
        if keys[stop : stop + 1] == [NEWLINE]:
            line += 1
            paragraph += keys[stop - 1] == NEWLINE
        first = stop + 1
    return sentences


def _keys(tokens: list[Token]) -> list[str]:
    keys = [token.key for token in tokens]
    if keys[0] in words("sections", "openers"):
        keys[0] = f"^{keys[0]}"
    return keys


def _labelled_items(text: str, tokens: list[Token]) -> Iterator[list[Token]]:
    """Part "Motor: 4/5 Sensory: intact", as an export that has lost its line ends gives it."""
    first, colon, depth = 0, None, 0
    for i, token in enumerate(tokens):
        depth += (token.key == "(") - (token.key == ")")
        if token.key != ":" or depth > 0:
            continue
        if (
            colon is not None
            and i - colon > 2
            and text[tokens[i - 1].start].isupper()
            and tokens[i - 1].key != DATE
        ):
            label = i - 1
            while (
                label > colon + 2
                and tokens[label - 1].key != DATE
                and text[tokens[label - 1].start : tokens[label - 1].end].istitle()
            ):
                label -= 1
            label -= tokens[label - 1].key in words("sections", "label_openers")
            if tokens[label - 1].key not in words("sections", "unfinished"):
                yield tokens[first:label]
                first = label
        colon = i
    yield tokens[first:]


def _ends(text: str, tokens: list[Token], keys: list[str]) -> Iterator[int]:
    """The positions of the tokens that end a sentence."""
    line_start = 0
    for i in [i for i, key in enumerate(keys[:-1]) if key in _STOPS]:
        token, before, after = tokens[i], tokens[max(i - 1, 0)], tokens[i + 1]
        if token.key == NEWLINE:
            if not _wrapped(text, before, tokens[i + 1 : i + 5], token.start - line_start):
                yield i
            line_start = token.end
        elif token.key == "?" and (before.end < token.start or after.key == NUMBER):
            continue  # "?relapse" is a query, and "EDSS? 3.5" an answer
        elif (
            len(before.text) == 1
            and before.text.isalpha()
            and (keys[i - 2] == "." or after.start == token.end)
        ):
            continue  # E.D.S.S.
        elif after.key in (")", "]") or (after.start == token.end and text[after.start].islower()):
            continue
        elif after.key == NEWLINE or not _abbreviated(before):
            yield i
    yield len(keys) - (bool(keys) and keys[-1] in _STOPS)


def _abbreviated(token: Token) -> bool:
    return token.key in words("sections", "abbreviations") or (token.key == NAME and len(token.text) == 1)


def _wrapped(text: str, before: Token, following: list[Token], length: int) -> bool:
    after = following[0]
    if before.key in _STOPS or after.key == NEWLINE:
        return False
    if before.key == ":":
        return after.key == NUMBER and [token.key for token in following[1:2]] not in (["."], [")"])
    if any(token.key == ":" for token in following[:3]):
        return False
    if before.key == "," or before.key in words("sections", "unfinished"):
        return len(before.text) > 1 or text[before.start].islower() or length > _WRAPPED_LINE_CHARACTERS
    in_capitals = text[max(before.end - _WRAPPED_LINE_CHARACTERS, 0) : after.end].isupper()
    continues = (
        text[after.start].islower() or in_capitals or (after.key in (NUMBER, "(") and before.text.isalpha())
    )
    return continues and length > _WRAPPED_LINE_CHARACTERS
