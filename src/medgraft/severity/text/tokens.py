"""Words, numbers, ratios and dates, with their places in the note."""

import re
from typing import NamedTuple

from medgraft.severity.text import dates
from medgraft.severity.text.names import is_name, is_title, nameable_words
from medgraft.severity.text.spelling import respellings
from medgraft.severity.text.vocabulary import words

NUMBER, RATIO, DATE, NEWLINE, ARROW, NAME = "#", "@ratio", "@date", "\n", "@arrow", "@name"

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())} | {"fifteen": 15, "eighteen": 18}
_VALUES |= {"nought": 0}
_VALUES |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_UNITS = "|".join(_VALUES)
_AND_A_HALF = r"[ -]and[ -](?:a|one)[ -]half"
_DECIMAL_WORD = r"[ -]point[ -](?:five|zero|oh|nought|o)\b"

# Tried in this order. The look-aheads spare most tokens the long alternatives.
_KINDS = {
    "spelt": rf"(?=[zotfsenh])(?:(?:{_UNITS})(?:[ -]hundred(?: and)?)?(?:[ -](?:{_UNITS})\b)?|hundred)\b"
    rf"(?:{_DECIMAL_WORD}|{_AND_A_HALF})?",
    "month": rf"(?=[jfmasond]){dates.STARTS_WITH_MONTH}",
    "word": r"[^\W\d_½]+(?:'(?:t|s|d|ve|ll|m|re)\b)?",
    "date": rf"(?=\d)(?:{dates.STARTS_WITH_DIGIT})",
    "ratio": r"\d{1,3}(?:\.\d)?[+-]?(?: ?/ ?| out of )\d{1,3}(?:\.\d)?(?![\d.]\d|\d)",
    "number": r"\d{1,3},\d{3}(?!\d)|\d,[05](?![.,]?\d)"
    rf"|\d{{1,12}}(?:[.·]\d{{1,6}}|(?: \. | point )[05](?![.,]?\d)| ?½|[ -]1/2\b|{_AND_A_HALF})?",
    "markup": r"</?(?:b|i|u|em|strong|span)>|&nbsp;",
    "removed": dates.PLACEHOLDER,
    "name": r"[\[<][a-z_]{2,20}(?:[_-]\d{1,3})?[\]>]",
    "arrow": r"-{1,3}>|=+>|>>+|[→⟶⇒➔➜]",
    "line": r"\r\n?|[\n\f\u2028•]",
    "leader": r"\.(?: ?\.)+|…+",
    "mark": r"""[^\s_*"']""",
}
_KEYS = {"spelt": NUMBER, "number": NUMBER, "month": DATE, "date": DATE, "removed": DATE}
_KEYS |= {"ratio": RATIO, "name": NAME, "arrow": ARROW, "line": NEWLINE, "leader": ":"}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))
# One character for one, so that offsets hold. İ is the only letter that lower() lengthens.
_PLAIN = str.maketrans("’‘´`“”‐‑–—−\xa0\u2009\u202f\u200bİ", "''''\"\"-----    i")
# Some exports put two spaces for each line end, which leaves lines longer than any table's.
_LONGEST_LINE = 1000
_LOST_LINE_END = re.compile(r"  (?<=[^\s.!?]  )")
_IS_MONTH = re.compile(dates.MONTH).fullmatch
_PLACEHOLDER_WORDS = re.compile(r"[\[<][A-Z_]+-?\d*[\]>]").fullmatch


class Token(NamedTuple):
    key: str
    """The lower-case word or mark, or the kind of token: vocabularies match on it."""
    text: str
    start: int
    end: int

    @property
    def number(self) -> float:
        """The value of a number token."""
        text = self.text
        half = 0.5 if re.search(r"½|1/2|half|point.five| 5", text) else 0.0
        if text[0].isdigit():
            digits = re.sub(r",(?=\d{3})", "", re.split(r"[ ½-]", text)[0])
            return float(re.sub("[,·]", ".", digits)) + half
        total = 0
        for word in re.split(r"[ -]", re.split(rf"point|{_AND_A_HALF}", text)[0]):
            total = (total or 1) * 100 if word == "hundred" else total + _VALUES.get(word, 0)
        return total + half

    @property
    def ratio(self) -> tuple[float, float]:
        """The two numbers of a ratio token: 4 and 5 for "4+/5"."""
        top, bottom = re.findall(r"\d+(?:\.\d)?", self.text)
        return float(top), float(bottom)


def tokenize(text: str) -> list[Token]:
    """Hyphens inside words are dropped, and a possessive has its owner's key."""
    plain = (text if text.isascii() else text.translate(_PLAIN)).lower().replace("`", "'")
    if "  " in plain and max(map(len, plain.splitlines())) > _LONGEST_LINE:
        plain = _LOST_LINE_END.sub("\n ", plain)
    tokens: list[Token] = []
    previous, meant = "", respellings()
    nameable = nameable_words()
    titles, before_month = words("sections", "titles"), words("sections", "before_month")
    for match in _TOKEN.finditer(plain):
        key = word = match[0]
        start, end = match.span()
        kind = match.lastgroup
        if kind == "word":
            dating = previous in before_month or (previous == "(" and plain[end : end + 1] == ")")
            if dating and _IS_MONTH(word) and (word != "may" or text[start] == "M"):
                key = DATE
            elif previous in titles and text[start].isupper() and is_title(text, tokens[-1].start):
                key = NAME  # Mrs Walker is not a walking aid
            elif word in nameable and is_name(text, start, end):
                key = NAME
            elif word[-2:] == "'s":
                key = word[:-2]
            elif word in meant:
                key = meant[word]
        elif kind == "mark":
            if word == "-" and plain[start - 1 : start].isalnum() and plain[end : end + 1].isalpha():
                continue
            if word == "." and previous in titles and is_title(text, tokens[-1].start):
                continue
        elif kind == "markup":
            continue
        elif kind == "ratio" and dates.is_short_date(word, previous):
            key = DATE
        elif kind == "name" and not (_PLACEHOLDER_WORDS(text[start:end]) and "edss" not in word):
            key = word[1:-1]
        else:
            key = _KEYS[kind or ""]
        tokens.append(Token(key, word, start, end))
        previous = key
    return tokens
