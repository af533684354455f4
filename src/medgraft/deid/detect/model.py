"""A Hugging Face token classifier as a further detector."""

import re
from collections.abc import Iterable, Sequence

from medgraft.deid.detect.ages import OLDEST_AGE
from medgraft.deid.detect.eponyms import is_eponym
from medgraft.deid.detect.page import EDGE, Page, Word, pages
from medgraft.deid.detect.phrases import HEADS, PEOPLE, REGIONS
from medgraft.deid.detect.rules import apply_rules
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
_NOUNS = (Label.NAME, Label.PLACE, Label.ORGANIZATION)
_CONTEXT = 6  # words on each side


class ModelDetector:
    def __init__(self, name: str, device: str | None) -> None:
        from medgraft.encoder.tagger import Tagger

        self._tagger = Tagger(name, device=device)
        kinds = {_label(label) for label in self._tagger.labels if label != "O"}
        self._nouns_only = kinds <= {None, *_NOUNS}

    def find(self, texts: Sequence[str]) -> list[list[Span]]:
        """A model of proper nouns reads only the sentences in which it could add to the rules."""
        passages = [
            (number, start, text[start:end])
            for number, text in enumerate(texts)
            for start, end in (_doubtful(text) if self._nouns_only else [(0, len(text))])
        ]
        found: list[list[Span]] = [[] for _ in texts]
        tagged = self._tagger.tag([passage for *_, passage in passages]) if passages else []
        for (number, start, _), tags in zip(passages, tagged, strict=True):
            found[number] += [
                Span(start + tag.start, start + tag.end, label)
                for tag in tags
                if (label := _label(tag.label))
            ]
        return found


def _doubtful(text: str) -> list[tuple[int, int]]:
    """The stretches around words that the rules left, and that may be proper nouns."""
    stretches: list[tuple[int, int]] = []
    for offset, page, own in pages(text):
        apply_rules(page)
        for word in page.words:
            if word.label or word.start not in own or not _is_doubtful(word, page):
                continue
            first = last = word
            for _ in range(_CONTEXT):
                first = first.before if first.before is not EDGE else first
                last = last.after if last.after is not EDGE else last
            start, end = offset + first.start, offset + last.end + last.possessive
            if stretches and start <= stretches[-1][1]:
                start = stretches.pop()[0]
            stretches.append((start, end))
    return stretches


def _is_doubtful(word: Word, page: Page) -> bool:
    term = word.term
    if word.key in PEOPLE or word.is_heading or not _may_identify(word, Label.ORGANIZATION):
        return False
    if not (word.cased and term.text[0].isupper()):
        return term.strange or (not word.cased and term.given)
    opens = word.opens_sentence and not word.next.term.capital
    return not opens or (word.key not in page.lower_case and (term.listed or "c" not in term.flags))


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
    if label not in _NOUNS:
        return True
    wordlike = (
        term.harmless or term.medical or word.key in HEADS or (label != Label.NAME and term.key in REGIONS)
    )
    return term.alphabetic and len(term.key) > 1 and not wordlike and not is_eponym(word)
