"""People who appear as initials, and names that are spelt out."""

import re

from medgraft.deid.detect.names import PERSON_VERBS
from medgraft.deid.detect.page import EDGE, Page, Word
from medgraft.deid.detect.patterns import matches
from medgraft.deid.folding import fold
from medgraft.deid.lexicon import ABBREVIATIONS, look_up, words
from medgraft.deid.spans import Label, Span

_DOTTED = re.compile(r"[A-Z](?<![\w.].)\.(?: [A-Z]\.|-?[A-Z](?:\.[A-Z])?(?:\.|\b(?![-/])))(?!\w)")
_DOTTED_TERMS = words("dotted", "credentials")
_LABELLED = re.compile(r"[Ii]nitials:? +(?P<it>[A-Z](?:[-. ]?[A-Z]){1,3})\b")
_USER = re.compile(
    r"(?i:(?:(?:dictat|typ|transcrib|enter|sign|verifi)ed by|typist|user(?: ?name| id)?|login)): +"
    r"(?P<it>[a-z][a-z\d._]{1,20}|[A-Z]{2,12}\d{0,3})(?= *(?:\n|\Z|[,;|])|  )"
)
_SPELT = re.compile(r"[A-Z](?<![\w-].)(?:-[A-Z]){2,30}\b|\b[a-z](?:-[a-z]){3,30}\b")
# The dictator's and the typist's, as in "WEK:bjm".
_TYPIST = re.compile(r"[A-Z](?<![\w/].)[A-Z]{1,2}[/:][A-Za-z]{2,3}(?= *(?:\n|\Z)|/\d|  )")
_CLOSING = 160
_INTRODUCED = re.compile(r"(?:,| is|, an?| is an?) \d{1,3}[- ]?(?:years?[- ]old|y/?o|yrs?|[MF]\b)", re.I)


def find_initials(page: Page) -> None:
    text = page.text
    for word in page.words:
        if 2 <= len(word.key) <= 4 and not word.label and _stands_for_someone(word, text):
            page.mark(word, word, Label.NAME)
    _find_signer(page)
    for found in _DOTTED.finditer(text):
        if fold(found[0]) not in _DOTTED_TERMS or _INTRODUCED.match(text, found.end()):
            page.add([Span(*found.span(), Label.NAME)])
    for found in _TYPIST.finditer(text):
        halves = re.split("[/:]", found[0])
        # Alone on one of the last lines, they are initials whatever else they spell.
        closing = text[found.start() - 1] == "\n" and len(text) - found.end() < _CLOSING and "/" in found[0]
        unusual = not ABBREVIATIONS.issuperset(map(str.lower, halves)) and all(map(_may_be_initials, halves))
        if unusual or (closing and _is_signed(page, found.start())):
            page.add([Span(*found.span(), Label.NAME)])
    page.add(matches(_USER, text, Label.NAME))
    page.add(matches(_LABELLED, text, Label.NAME))
    page.add(matches(_SPELT, text, Label.NAME))


def _find_signer(page: Page) -> None:
    """A last line of a few capitalised words that mean nothing else: `B Okoro`."""
    start = page.text.rstrip().rfind("\n")
    line = page.within(Span(start, len(page.text), Label.NAME))
    if start < 0 or len(line) > 4 or page.text.rstrip().endswith("."):
        return
    capitals = all(word.term.capital and (len(word.key) == 1 or not word.term.ordinary) for word in line)
    if capitals and any(word.term.strange and not word.label for word in line):
        page.mark(line[0], line[-1], Label.NAME)


def _is_signed(page: Page, position: int) -> bool:
    before = page.within(Span(max(0, position - _CLOSING), position, Label.NAME))
    return any(word.label == Label.NAME for word in before)


def _may_be_initials(letters: str) -> bool:
    return len(letters) == 2 or not look_up(letters).ordinary


def signs_off(word: Word) -> bool:
    """Whether the word stands where initials close an entry: alone on its line, or after a dash or stop."""
    lead, after = word.gap.rstrip(" "), word.after
    marked = lead.endswith(("-", "/", "—", "~")) and len(word.gap) > 1
    ends = word.ends_line or (after.gap.strip() == "/" and after.ends_line and len(after.key) < 4)
    return ends and not word.is_heading and (marked or (word.term.upper and lead.endswith(("\n", ".", ":"))))


def _stands_for_someone(word: Word, text: str) -> bool:
    """`JS is a 45-year-old`, `KT reports`, `discussed with KT`, or a note signed `- KT`."""
    term = word.term
    if not term.alphabetic or term.function or term.titled:
        return False
    if term.upper and _INTRODUCED.match(text, word.end):
        return term.strange or (word.next.key == "is" and word.key not in ("pt", "hpi", "cc", "id"))
    if word.before.label == Label.DATE and word.gap == " " and word.after is EDGE and len(word.key) < 4:
        return not term.harmless  # the typist, after the date of typing
    if word.after is EDGE and word.gap.strip(" -/~").endswith("\n") and word.before is not EDGE:
        return (len(word.key) == 2 and word.key != "ms") or not (term.harmless or set(term.flags) & set("cw"))
    if signs_off(word):
        return term.strange and (term.upper or len(word.key) < 4)
    if not (term.upper and term.strange and len(word.key) < 4):
        return False
    # Two capitals that are no known abbreviation, and have no value after them.
    bare = (
        len(word.key) == 2
        and word.cased
        and (word.next.term.function or word.after.gap[:2] in (", ", ") ", ").", ". "))
    )
    introduced = word.prior.key in ("with", "by", "per", "cc", "w") and word.cased and len(word.key) == 2
    return bare or introduced or word.next.key in PERSON_VERBS
