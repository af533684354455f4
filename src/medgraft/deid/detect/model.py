"""A Hugging Face token classifier as a further detector."""

import re
from collections.abc import Iterable, Sequence

from medgraft.deid.detect.ages import OLDEST_AGE
from medgraft.deid.detect.eponyms import is_eponym
from medgraft.deid.detect.page import Page, Word
from medgraft.deid.detect.phrases import HEADS, PEOPLE, REGIONS
from medgraft.deid.spans import Label, Span

# The first that fits a model's label decides. A label that fits none is taken for an id, to be safe.
_LABELS: tuple[tuple[str, Label | None], ...] = (
    ("MISC|NORP|LANGUAGE|COUNTRY|STATE|CARDINAL|ORDINAL|QUANTITY|PERCENT|MONEY|PROFESSION|TIME$", None),
    ("MAIL", Label.EMAIL),
    ("URL|IP", Label.URL),
    ("PHONE|FAX|TEL", Label.PHONE),
    ("ORG|HOSP|COMPANY|FAC|VENDOR", Label.ORGANIZATION),
    ("STREET|ADDR|ZIP|POST", Label.ADDRESS),
    ("LOC|CITY|GPE|PLACE", Label.PLACE),
    ("PER|NAME|PATIENT|STAFF|DOCTOR|HCW", Label.NAME),
    ("DATE|DOB", Label.DATE),
    ("AGE", Label.AGE),
)


class ModelDetector:
    def __init__(self, name: str, device: str | None) -> None:
        from medgraft.encoder.tagger import Tagger

        self._tagger = Tagger(name, device=device)

    def find(self, texts: Sequence[str]) -> list[list[Span]]:
        return [
            [Span(tag.start, tag.end, label) for tag in tags if (label := _label(tag.label))]
            for tags in self._tagger.tag(texts)
        ]


def _label(name: str) -> Label | None:
    return next((label for pattern, label in _LABELS if re.search(pattern, name.upper())), Label.ID)


def mark_suggestions(page: Page, spans: Iterable[Span]) -> None:
    """Mark the model's spans, without the clinical words and eponyms that general models take for names."""
    for span in spans:
        run = [word for word in page.within(span) if word.key not in PEOPLE]
        if not all(word.label for word in run) and any(_may_identify(word, span.label) for word in run):
            page.mark(run[0], run[-1], span.label)


def _may_identify(word: Word, label: Label) -> bool:
    term = word.term
    if label == Label.AGE:
        return term.key.isdecimal() and float(term.key) > OLDEST_AGE
    if label not in (Label.NAME, Label.PLACE, Label.ORGANIZATION):
        return True
    wordlike = (
        term.harmless or term.medical or word.key in HEADS or (label != Label.NAME and term.key in REGIONS)
    )
    return term.alphabetic and len(term.key) > 1 and not wordlike and not is_eponym(word)
