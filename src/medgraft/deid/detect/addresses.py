"""Street addresses and postal codes of the US, Canada, the UK, Ireland and Australia."""

import re
from collections.abc import Iterator

from medgraft.deid.detect.page import Page, Word
from medgraft.deid.detect.patterns import MEASUREMENT, UNIT, matches, preceded
from medgraft.deid.lexicon import FINDINGS, any_of, words
from medgraft.deid.spans import Label, Span

_STREETS, _WEAK_STREETS = words("streets"), words("weak_streets")
_LEADING_STREETS = words("leading_streets")
_TITLES = words("titles") - {"dame", "lord", "lady", "sir", "major"}
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)")

_FLAT_NUMBER = r"(?:\d{1,5}[A-Z]?(?:/\d)?|[A-Z]\d{0,4})"
_FLAT = rf"(?:(?:{any_of('flats')}\.? ?#? ?|#){_FLAT_NUMBER}|\d+[a-z]{{2}} floor)\b"
_HOUSE_NUMBER = r"(?<![\w.])(?:\d{1,5}[A-Z]?[-/]|(?-i:[A-Z]{1,2})\d{2,4} ?- ?)?\d{1,6}[A-Z]?(?: 1/2)?"
_HOUSE = re.compile(
    rf"(?:(?:(?<!\w){_FLAT}[,\s-]{{1,3}}){{1,3}}|\b{any_of('flats')} )?{_HOUSE_NUMBER},? \Z", re.I
)
_COMPASS = r"(?-i:[NS][EW]|[NSEW]|North|South|East|West|Upper|Lower|Est|Ouest)\b(?![:/])"
_TAIL = re.compile(rf"(?:\.? {_COMPASS})?(?:\.?,? {_FLAT}){{0,2}}", re.I)
_BOX = re.compile(
    r"""(?=[A-Za-z]) \b
    (?: (?i: Site\ \d+,?\ (?: Comp|Box )\ \d+,?\ )?
        (?: R\.?R\.?\ ?(?=\#|\d\b) | Rural\ Route ) \ ?\#?\ ?\d{1,2}
      | [NS][EW] [ -] \d\d? (?: -\d\d?\d? ){2} [ -] W\dM?  # a farm's land description
      | (?i: G?P\.?\ ?O\.?\ Box | Locked\ Bag | Private\ Bag | Box(?=\ \d\d) | C\.P\. ) \ ?\#?\ ?\d{1,6}
      | (?: Apt | Apartment | Flat | Suite ) \.?\ \#?\d{1,5}[A-Z]?
      | (?: [NSEW]?\d+\ )? (?: (?i: Highway | Hwy ) | Route | County\ Road | Range\ Road | Concession )
        \ \d{1,4}
      | (?i: Dublin ) \ (?: 6W | [12]?\d ) ) \b
    """,
    re.VERBOSE,
)
_POSTCODE = re.compile(
    r"""(?=[A-Za-z][A-Za-z]?\d) (?<![\w/-]) (?!(?i:T25))
    (?: (?i: [ABCEGHJ-NPRSTVXY]\d[A-Z] [ -]? \d[A-Z]\d )  # Canada
      | (?! [CTLS]\d\d?\ \d(?:ST|ND|RD|TH) )  # "C5 6TH"
        [A-Z]{1,2}\d[A-Z\d]? \ {0,2} \d [ABD-HJLNP-UW-Z]{2}  # UK
      | [a-z]{1,2}\d[a-z\d]? \ \d (?!st|nd|rd|th|hz|hr|yr|lb|ft|wd) [abd-hjlnp-uw-z]{2}
      | (?i: (?: [AC-FHKNPRTV-Y]\d\d | D6W ) \ ? (?=\d{0,3}[A-Z]) (?=[A-Z]{0,3}\d)
             [AC-FHKNPRTV-Y\d]{4} ) ) \b  # Ireland
    """,
    re.VERBOSE,
)
_ZIP = re.compile(rf"\d(?<![\w.-].)\d{{3}}(?:\d(?:-\d{{4}})?)?(?![\w/]|[.,-]\d|{UNIT})")
_STATE = re.compile(rf"\b(?!ID)(?:{any_of('region_codes')}|(?i:{any_of('regions')}))\.?,? {{1,2}}\Z")
_AUSTRALIAN_STATE = re.compile(
    r"\b(?:(?i:NSW|VIC|QLD|TAS|Victoria|Queensland|Tasmania|Australia|Wales)|SA|WA|NT|ACT),? {1,2}\Z"
)
_CODE_CUE = re.compile(r"\b(?:zip|post(?:al)?)[ -]?(?:code)?(?: is| of)?[ :#]{1,3}\Z", re.I)


def find_addresses(page: Page) -> Iterator[Span]:
    text = page.text
    for word in page.words:
        if word.key in _STREETS or word.key in _WEAK_STREETS:
            yield from _street(word, text)
        if word.key in _LEADING_STREETS:
            yield from _leading_street(word, text)
    yield from matches(_BOX, text, Label.ADDRESS)
    yield from matches(_POSTCODE, text, Label.ADDRESS)
    for found in _ZIP.finditer(text):
        state = _STATE if len(found[0]) > 4 else _AUSTRALIAN_STATE
        if preceded(state, text, found.start()) or preceded(_CODE_CUE, text, found.start()):
            yield Span(*found.span(), Label.ADDRESS)


def _street(kind: Word, text: str) -> Iterator[Span]:
    """The name before a word such as Street, with the house number and the flat."""
    first = kind
    for _ in range(4):
        if not _is_street_word(first.before, first, kind):
            break
        first = first.before
    house = preceded(_HOUSE, text, first.start, 60)
    if first is kind or (house and MEASUREMENT.match(text, first.start - 1)):  # "25 Foot Walk"
        return
    if _is_numbered_street(kind) if house else _is_unnumbered_street(first, kind):
        yield _whole(house.start() if house else first.start, kind, text)


def _is_street_word(word: Word, following: Word, kind: Word) -> bool:
    term = word.term
    if following.gap not in (" ", "-") and not (following.gap == ". " and len(word.key) <= 2):
        return False
    if term.function:
        return term.titled and word.prior.key.isdigit()  # "4 The Green", "9 Three Mile Road"
    fits = term.capital if kind.term.capital else word.key not in FINDINGS
    return bool(_ORDINAL.fullmatch(word.key)) or (term.alphabetic and fits and word.key not in _TITLES)


def _is_numbered_street(kind: Word) -> bool:
    name = kind.before.term
    if kind.term.titled:
        return kind.key in _STREETS or not name.harmless or name.frequent
    if kind.cased and kind.term.upper != name.upper:  # "2 Lateral ST changes"
        return False
    if kind.key in _STREETS:
        return len(kind.key) > 2 or not name.harmless or kind.after.gap.startswith((",", ".,"))
    return name.strange or (not name.harmless and kind.ends_phrase and (name.listed or name.upper))


def _is_unnumbered_street(first: Word, kind: Word) -> bool:
    """St and Dr also come before a name, and Lane and Street may be one."""
    if not kind.term.titled:
        name = kind.before
        on = name.prior.key in ("on", "off") and not name.term.harmless and not kind.cased
        return kind.key in _STREETS | {"drive"} and (on or (name.term.namelike and len(kind.key) > 3))
    if first.prior.key in _TITLES or (
        kind.key in ("st", "dr") and kind.after.term.titled and kind.after.gap in (" ", ". ")
    ):
        return False
    if kind.key in _STREETS:
        return (
            not (first.term.common_given and kind.key == "lane") and not first.opens_sentence
        ) or not first.term.harmless
    return first.prior.key == "on" and not kind.before.term.harmless


def _leading_street(kind: Word, text: str) -> Iterator[Span]:
    """French and Spanish streets: `27, rue des Érables`."""
    house = preceded(_HOUSE, text, kind.start)
    last = kind
    start = kind.after if kind.after.gap == ". " and kind.key == "boul" else kind
    for word in start.following(6):
        if word.key in ("de", "du", "des", "la", "le", "del", "los", "las"):
            continue
        if not (word.term.titled or (word.term.coined and not word.cased)):
            break
        last = word
    if last is not kind and (house or kind.key in ("rue", "chemin", "calle")):
        yield _whole(house.start() if house else kind.start, last, text)


def _whole(start: int, last: Word, text: str) -> Span:
    tail = _TAIL.match(text, last.end)
    return Span(start, tail.end() if tail else last.end, Label.ADDRESS)
