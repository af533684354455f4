"""Record, member, account, licence, vehicle and device numbers."""

import re
from collections.abc import Iterator

from medgraft.deid.detect.page import Page, Word
from medgraft.deid.detect.patterns import MEASUREMENT, UNIT, digits, is_measured, matches, preceded
from medgraft.deid.lexicon import any_of, words
from medgraft.deid.spans import Label, Span

_CUES, _WEAK_CUES = words("id_cues"), words("weak_id_cues")
_CUED = re.compile(
    r"""(?P<numbered> [ .]{0,2} (?: (?: number|num|no|nr|code|id ) \b\.? | \# ) )?
    (?: [ \t:\#=(*-]{1,6} (?: is | was | of | ending(?:\ in)? ) \b )? [ \t:\#=(.*|-]{0,12}
    (?P<it>
      (?-i: [A-Z]{1,4}\ (?=\d{3}) | [A-Z]{2}\ (?=\d\d\ \d) )?  # a prefix of letters
      (?=[\w/.-]{0,20}\d) \w{1,40} (?: [/.-]\w{1,20} ){0,6}
      (?: (?<=\d) \ \d{1,6} (?: -\d{1,6} )* (?! [\w/] | [.:]\d | -[a-z] ) ){0,5}  # further groups
      (?-i: \ (?: [A-Z]{1,3} | (?=[A-Z]*\d) (?=\d*[A-Z]) [A-Z\d]{2,6} )  # a check letter or version code
            (?= \ *[,.;)\n|] | \ \  | \Z ) )? )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CODE = re.compile(
    r"""(?<![\w./-]) (?<!\d,) (?=[A-Za-z\d/-]{0,20}\d{3})
    [A-Za-z\d]{1,40} (?: [-/][A-Za-z\d]{1,20} ){0,6} (?! \w | [.,]\d )
    """,
    re.VERBOSE,
)
_GROUPED = re.compile(
    r"""(?=\d) (?<![\w.,/-])
    (?: \d{3}\ \d{2,3}\ \d{3,4}  # NHS, SIN, SSN
      | \d{4}\ \d{5}\ \d (?: [ /-]\d )?  # Australian Medicare
      | \d{4}\ \d{3}\ \d{3} (?: \ [A-Z]{2}\b )?  # Canadian health cards
      | (?<=[A-Z]\ ) \d{3}\ \d{3}
      | \d{4} (?: \ \d{4} ){2,3} ) (?! [\w/] | [.,]\d )
    """,
    re.VERBOSE,
)
_LETTERED = re.compile(
    r"""[A-Z] (?<!\w.)
    (?: [A-Z]\ \d\d\ \d\d\ \d\d\ [A-D]  # National Insurance
      | [A-Z]{3}\ \d{4}\ \d{4}  # Quebec's health card
      | (?<![CDT]) [A-Z] (?: 0[2-9] | [1-7]\d ) \ ? (?!MRI|MHZ) [A-Z]{3} (?=[,.;)]) ) \b  # a number plate
    """,
    re.VERBOSE,
)
_HASHED = re.compile(r"# ?(?P<it>(?=[A-Z-]{0,6}\d[\d-]{2})[A-Z\d-]{2,30}[A-Z\d])\b(?!(?<=0)\b)")
_DIGIT_WORDS = words("digit_words")
# Trial registrations, gene variants, code systems and articles name no person.
_PUBLIC_CODE = re.compile(r"(?:NCT|ISRCTN|rs|PMC|PMID|ICD|CPT)[-\d]|[A-Z]\d{2,4}[A-Z]\Z|\d+(?:del|ins|dup)")
_COUNTED = re.compile(rf"(?:\b{any_of('counted')}(?:\W\w+)?|[$£€<>]|\b1:)[ :]{{0,2}}\Z", re.IGNORECASE)
_QUANTITIES = re.compile(rf"[\d/-]+{UNIT}(?:[/-]\w+)*")
_NOT_AN_ID = re.compile(r"(?:19|20)\d\d|[\d.]{1,4}-[\d.]{1,4}|\d+\.\d+|\d\d?/\d\d?")


def find_cued_ids(page: Page) -> Iterator[Span]:
    for word in page.words:
        numbered = word.next.key == "no" and word.next.after.gap.startswith((".", ":"))
        if word.key in _CUES or word.key in _WEAK_CUES or (numbered and word.term.alphabetic):
            found = _CUED.match(page.text, word.end + word.possessive)
            if found and found.start("it") > word.end and _is_cued_id(word, found):
                yield Span(*found.span("it"), Label.ID)


def _is_cued_id(cue: Word, found: re.Match[str]) -> bool:
    value, count = found["it"], digits(found["it"])
    if _PUBLIC_CODE.match(value):
        return False
    if count < 5 and MEASUREMENT.match(found.string, found.end()):
        return False
    lettered = value != value.lower() and len(value) >= 5 and count >= 2
    if found["numbered"] or cue.key in ("mrn", "id", "ssn"):
        return count >= 3 or lettered
    if cue.key == "number":
        return count >= 5
    if _NOT_AN_ID.fullmatch(value):
        return cue.key in ("subject", "participant") and "-" in value
    if cue.key in ("site", "centre", "center", "subject", "participant"):
        return count >= 3
    return count >= 3 or lettered if cue.key in _CUES else count >= 4


def find_other_ids(page: Page) -> Iterator[Span]:
    text = page.text
    for found in _CODE.finditer(text):
        if _is_code(found[0]) and not is_measured(found) and not preceded(_COUNTED, text, found.start()):
            yield Span(*found.span(), Label.ID)
    yield from (Span(*found.span(), Label.ID) for found in _GROUPED.finditer(text) if not is_measured(found))
    yield from matches(_LETTERED, text, Label.ID)
    yield from matches(_HASHED, text, Label.ID)
    for word in page.words:  # dictated: "four one six five five five"
        if word.key in _DIGIT_WORDS and word.before.key not in _DIGIT_WORDS:
            last, length = word, 1
            while last.after.key in _DIGIT_WORDS and last.after.gap in (" ", "-", ", "):
                last, length = last.after, length + 1
            if length >= 6:
                yield Span(word.start, last.end, Label.ID)


def _is_code(code: str) -> bool:
    """Whether a string of digits and letters is too long to be anything but an identifier."""
    count, longest = digits(code), max(map(len, re.findall(r"\d+", code)), default=0)
    if _PUBLIC_CODE.match(code) or _QUANTITIES.fullmatch(code):
        return False
    if code.isdigit():
        return count >= 7 or (count >= 5 and not code.endswith("00"))
    if not any(map(str.isalpha, code)):
        return longest >= 5 or (count >= 7 and code.count("-") >= 2 and "/" not in code)
    if re.search(r"[a-z]{3}", code):
        return longest >= 5
    return (
        longest >= 5
        or count >= 6
        or (len(code) >= 7 and code[0].isupper() and (count >= 4 or code.isalnum()))
    )
