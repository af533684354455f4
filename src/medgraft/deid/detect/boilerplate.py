"""Signature blocks and footers. Nothing is one if it holds a word that could be about the patient."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from medgraft.deid.detect.page import Page, Word
from medgraft.deid.lexicon import FINDINGS, words
from medgraft.deid.spans import Label, Span

Passage = Sequence[Word]

_CREDENTIALS = words("credentials")
_POSTS = words("signature_words", "roles", "credentials", "titles", "institutions") - {
    "patient",
    "pt",
    "client",
}
_DEPARTMENTS = words("services", "weak_institutions", "institution_words", "regions", "signature_links")
_FOOTER_WORDS = words("footer_words")
_CLINICAL = (FINDINGS | words("care_words", "products", "eponyms", "relatives", "person_verbs")) - words(
    "footer_harmless"
)
_CONTACTS = (Label.PHONE, Label.URL, Label.EMAIL, Label.ADDRESS, Label.ORGANIZATION)

_SIGN_OFF = re.compile(
    r"""(?: yours (?: \ very )? \ (?: sincerely|faithfully|truly ) | sincerely (?: \ yours )? | yours(?=,)
      | (?: with\  )? (?: (?: kind|kindest|best|warm|warmest ) \  )? regards
      | (?: with\  )? (?: best\ wishes | every\ good\ wish ) | (?: many\ | with\  )? thanks (?=,?\n)
      | respectfully (?: \ submitted )? | cordially | warmly )
    \b (?= \ * (?: [,.\n] | \Z | \ \  | (?-i:[A-Z]) ) )
    | (?: electronically|digitally|e ) [ -]? (?: co-? )?
        (?: signed|approved|authori[sz]ed|authenticated|verified )
    | (?: co-? )? signed (?: \ by | : | \ electronically ) | signature:
    | (?: dictated|transcribed|typed|authenticated|scribed ) \ by
    | dictated\ but\ not\ (?: read|signed|checked|proofread )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_DISCLAIMER = re.compile(
    r"""\b (?: this\ (?: \w+\  )? (?: letter|message|document|note|communication|fax|e-?mail|report )
      | this\ (?: transmission | facsimile | information\ is ) | if\ you\ (?: are\ not\ the | have\ received )
      | unauthori[sz]ed | intended\ recipient | confidentiality\ notice | the\ sender
      | (?: voice|speech ) \ recognition ) \b
    | \A page\ \d+ (?: \ ?(?: of|/ )\ ?\d+ )? \Z
    """,
    re.VERBOSE | re.IGNORECASE,
)
_BREAK = re.compile(r"\n|[.!?] |  |\t")
_CLOSING_MARKS = re.compile(r"[.,)!]*")
_LAST_PASSAGES = 20
_SIGNATURE_LINES = 8


@dataclass(frozen=True, slots=True)
class Closing:
    """A passage at a note's end that is a footer if other patients' notes end with it too."""

    start: int
    end: int
    fingerprint: int


def find_boilerplate(page: Page) -> tuple[list[Span], list[Closing]]:
    """The boilerplate that this text shows by itself, and the passages that the corpus may show to be so."""
    passages, text = _passages(page), page.text
    taken, signing = [], False
    for i, passage in enumerate(passages):
        if sign_off := _SIGN_OFF.match(text, passage[0].start):
            signing = all(_may_sign(word) for word in passage if word.start >= sign_off.end())
        elif signing:
            signing = _is_signature_line(passage)
        elif i and len(passages) - i <= _SIGNATURE_LINES:
            signing = _is_name_with_degree(passage) and all(_is_closing(p, text) for p in passages[i:])
        taken.append(signing or _is_disclaimer(passage, text))
    spans: list[Span] = []
    for i, passage in enumerate(passages):
        if taken[i]:
            start, end = _extent(passage, text)
            spans.append(Span(spans.pop().start if i and taken[i - 1] else start, end, Label.BOILERPLATE))
    return spans, list(_closings(passages[-_LAST_PASSAGES:], taken[-_LAST_PASSAGES:], text))


def _passages(page: Page) -> list[Passage]:
    """Lines and sentences. A line that goes on in lower case is one with the line before."""
    passages: list[list[Word]] = []
    for word in page.words:
        if not passages or (word.gap != " " and _starts_passage(word)):
            passages.append([])
        passages[-1].append(word)
    return list(passages)


def _starts_passage(word: Word) -> bool:
    before = word.before
    if "\n" in word.gap:
        return not (word.gap.strip(" ,") == "\n" and word.term.text.islower() and before.term.text.islower())
    shortened = word.label and word.gap == ". " and len(before.key) < 5  # "Dr. Lee", "Tel. 555 0100"
    return not shortened and bool(_BREAK.search(word.gap))


def _extent(passage: Passage, text: str) -> tuple[int, int]:
    end = passage[-1].end + passage[-1].possessive
    marks = _CLOSING_MARKS.match(text, end)
    return passage[0].start, marks.end() if marks else end


def _is_clinical(passage: Passage) -> bool:
    return any(not word.label and word.key in _CLINICAL for word in passage)


def _may_sign(word: Word) -> bool:
    if (
        word.label
        or not word.term.alphabetic
        or len(word.key) == 1
        or (len(word.key) == 2 and word.after.gap[:1] == ".")
    ):
        return True
    return word.key in _POSTS or (word.key in _DEPARTMENTS and word.key not in _CLINICAL)


def _is_signature_line(passage: Passage) -> bool:
    """Names, degrees, posts, departments and ways to reach them, and nothing else."""

    def is_telling(word: Word) -> bool:
        post = word.key in _POSTS and word.key not in FINDINGS and word.key not in ("ms", "ct", "no")
        return post or word.label not in (None, Label.DATE, Label.AGE) or word.key.endswith("ology")

    return all(map(_may_sign, passage)) and any(map(is_telling, passage))


def _is_closing(passage: Passage, text: str) -> bool:
    signed = _SIGN_OFF.match(text, passage[0].start)
    return bool(signed) or _is_signature_line(passage) or _is_disclaimer(passage, text)


def _is_name_with_degree(passage: Passage) -> bool:
    """A line such as `Ann Lee, MD`."""
    named = "\n" in passage[0].gap and Label.NAME in (passage[0].label, passage[0].after.label)
    return named and any(word.key in _CREDENTIALS and word.term.upper and not word.label for word in passage)


def _is_disclaimer(passage: Passage, text: str) -> bool:
    if _FOOTER_WORDS.isdisjoint(word.key for word in passage) or _is_clinical(passage):
        return False
    return bool(_DISCLAIMER.search(text[passage[0].start : passage[-1].end]))


def _closings(passages: list[Passage], taken: list[bool], text: str) -> Iterator[Closing]:
    """What follows the last clinical passage, from the first sign that the note itself is over."""
    start = len(passages)
    while start > 1 and (taken[start - 1] or not _is_clinical(passages[start - 1])):
        start -= 1
    over = False
    for passage, is_taken in zip(passages[start:], taken[start:], strict=True):
        ruled = bool(re.search(r"[-_=*~]{3}", passage[0].gap))
        official = any(word.label in _CONTACTS or word.key in _FOOTER_WORDS for word in _to_line_end(passage))
        over = over or is_taken or ruled or official
        # A value may be a result, and a bare abbreviation a finding, however often they are repeated.
        result = not official and any(
            w.term.technical and not w.label and w.key not in _POSTS for w in passage
        )
        if over and not is_taken and not result:
            # Dates, numbers and names differ from one copy of a footer to the next.
            fixed = (w.key for w in passage if w.term.alphabetic and w.label not in (Label.DATE, Label.NAME))
            yield Closing(*_extent(passage, text), zlib.crc32(" ".join(fixed).encode()))


def _to_line_end(passage: Passage) -> Iterator[Word]:
    yield from passage
    word = passage[-1]
    while not word.ends_line:
        yield (word := word.after)
