"""Spelling that does not matter when text is compared."""

import re
import unicodedata
from bisect import bisect_right

from medgraft.deid.spans import Span

_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "ı": "i", "þ": "th"})
_LOOKALIKES = {
    **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2008\u2009\u200a\u202f\u3000", " "),
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
    **dict.fromkeys("\u2018\u2019\u02bc\u02bb\u00b4`", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\r\x0b\x0c\x85\u2028\u2029", "\n"),
    **{chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # full-width forms
}
_LOOKALIKE = re.compile(f"[{''.join(_LOOKALIKES)}]")
_MARKS = re.compile("[\u0300-\u036f]*")
# Accents written as separate marks, invisible characters, the zero bytes of UTF-16 that was read as
# something else, and the first half of a Windows line end.
_DROPPED = re.compile("[\x00\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff\r](?<!\r(?!\n))")
_LONG_LINE = re.compile(r"(?m)^(?!.*(?:  |\t|\|)).{50,110}[\w,]\n(?=\w)(?![^\n]{0,24}:|\d\.)")
_PROSE = re.compile(r"\b(?:the|an?|of|to|and|in|is|was|with|for|at|her|his|she|he|has|by|from)\b", re.I)


def fold(word: str) -> str:
    """Lower case, with no accents or punctuation: `obrien` for `Ó'Brien`."""
    if word.isascii() and word.isalnum():
        return word.lower()
    decomposed = unicodedata.normalize("NFKD", word).casefold().translate(_LETTERS)
    return "".join(filter(str.isalnum, decomposed))


def letter_groups(key: str) -> list[str]:
    """The runs of two to five letters in a folded word, with its ends marked."""
    marked = f"^{key}$"
    return [marked[i : i + n] for n in (2, 3, 4, 5) for i in range(len(marked) - n + 1)]


def plain(text: str) -> str:
    """The text with one kind of space, hyphen, quote and line end, and with hard-wrapped prose unwrapped."""
    text = _LOOKALIKE.sub(lambda found: _LOOKALIKES[found[0]], _DROPPED.sub("", text))
    return _LONG_LINE.sub(
        lambda line: f"{line[0][:-1]} " if len(_PROSE.findall(line[0])) > 1 else line[0], text
    )


def restore(spans: list[Span], original: str) -> list[Span]:
    """Spans over `plain(original)` as spans over the original."""
    drops = [found.start() - earlier for earlier, found in enumerate(_DROPPED.finditer(original))]

    def restored(span: Span) -> Span:
        end = span.end + bisect_right(drops, span.end - 1)
        marks = _MARKS.match(original, end)
        return Span(span.start + bisect_right(drops, span.start), marks.end() if marks else end, span.label)

    return list(map(restored, spans)) if drops else spans
