"""Phone numbers, and e-mail, web and network addresses."""

import re
from collections.abc import Iterator

from medgraft.deid.detect.page import Page
from medgraft.deid.detect.patterns import MEASUREMENT, digits, is_measured, matches
from medgraft.deid.lexicon import words
from medgraft.deid.spans import Label, Span

_EMAIL = re.compile(
    r"""(?<![\w.%+'-]) [\w.%+'-]{1,64}
    (?: (?: @ | \ ?[\[(]at[\])]\ ? ) [\w-]{1,63} (?: \.[\w-]{1,63} ){1,6}
      | (?: \ dot\ \w{1,30} ){0,3} \ at\ \w{1,30} (?: \ dot\ \w{1,30} ){1,3} )  # dictated
    """,
    re.VERBOSE,
)
_URL = re.compile(
    r"""(?<![\w@.-])
    (?: (?i: https?:// | www\. ) [^\s<>"]{0,2000} [^\s<>".,;:!?)\]']
      | [\w-]{2,63} (?: \.[\w-]{1,63} ){0,4}
        \. (?i: com|org|net|edu|gov|info|health|io|uk|ca|ie|au|nz|example )
        \b (?: /[^\s<>"]{0,2000}[\w/] )?
      | (?: (?: 25[0-5] | 2[0-4]\d | 1?\d?\d ) (?: \. | (?!\w|\.\d) ) ){4} (?<=\d)  # IPv4
      | (?= [\d:]{0,30}[a-fA-F] | \d{4}: ) (?: [0-9a-fA-F]{1,4} ::? ){3,7} [0-9a-fA-F]{1,4} \b  # IPv6, MAC
      | @[A-Za-z][\w.]{3,30}\w )  # a handle
    """,
    re.VERBOSE,
)
_PHONE = re.compile(
    r"""(?=[+(\d]) (?<![\w/+]) (?<!\d[.,-])
    (?: \(?\+\ ?\d{1,3}\)? (?: [ .-]?\(\d{1,4}\) )? (?: [ .-]?\d ){6,12}  # international
      | (?: 1[ .-]? )? (?: \(\d{3}\)[ -]? | \d{3}[ ./-]\ ? ) \d{3} [ .-]\s? \d{4}  # North American
      | (?: \(0\d{1,4}\)\ ? | 0\d{1,4}[ .-] ) \d{2,8} (?: [ .-]\d{2,4} ){0,4}  # national, after a trunk 0
      | 1[38]00 (?: [ -]\d{2,3} ){2,3} | 1-8\d\d-[A-Z\d]{3}-?[A-Z]{4}  # freephone
      | \d\d (?P<gap>[ .-]) \d\d (?: (?P=gap)\d\d ){2,4}  # in pairs
      | [2-9]\d\d-\d{4} | [2-9]\d{3}\ \d{4} )  # local
    (?: ,?\ ? (?i: x | ext\.? | extension | poste ) \ ?\d{1,6} )? (?! [\w/] | [.,]\d )
    """,
    re.VERBOSE,
)
_EXTENSION = re.compile(r"x(?<![\w.].)(?<!\d .)\d{4,5}\b")
_CUES, _SHORT_CUES = words("phone_cues"), words("extension_cues")
_CUED = re.compile(
    r"""(?: [ .:\#]{1,4} (?: no|number|is|on|at|her|him|me|us ) \b ){0,3} [ .:\#]{1,4}
    (?P<it> \(?\d{1,12}\)? (?: [ .-]\d{1,8} ){0,6} ) (?![\w/])
    """,
    re.VERBOSE | re.IGNORECASE,
)


def find_web_addresses(page: Page) -> Iterator[Span]:
    text = page.text
    if any(sign in text for sign in ("@", "at]", "at)", " dot ")):
        yield from matches(_EMAIL, text, Label.EMAIL)
    yield from matches(_URL, text, Label.URL)


def find_phones(page: Page) -> Iterator[Span]:
    text = page.text
    for word in page.words:
        cued = (word.key in _CUES or word.key in _SHORT_CUES) and _CUED.match(text, word.end)
        if cued and _is_long_enough(cued["it"], word.key) and not MEASUREMENT.match(text, cued.end()):
            yield Span(*cued.span("it"), Label.PHONE)
    for found in _PHONE.finditer(text):
        if digits(found[0]) >= 7 and not is_measured(found):
            yield Span(*found.span(), Label.PHONE)
    yield from matches(_EXTENSION, text, Label.PHONE)


def _is_long_enough(number: str, cue: str) -> bool:
    if cue.startswith("ext"):  # up to 180, it is the range of a joint
        return bool(re.fullmatch(r"\d{4,6}|[2-9]\d\d|\d-\d{4}", number))
    return digits(number) >= (3 if cue in _SHORT_CUES else 6)
