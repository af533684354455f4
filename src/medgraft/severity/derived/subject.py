"""Whether a note is about MS at all: a cane after knee surgery is no EDSS of 6.0."""

from enum import Enum

from medgraft.severity.text.document import Document
from medgraft.severity.text.vocabulary import vocabulary, words

# A note this long about MS names the disease, its treatment or its tests somewhere.
_FULL_NOTE_CHARACTERS = 800
_TITLE_SENTENCES = 6


class Subject(Enum):
    """Each value is the flag that a derived score, or the lack of one, then carries."""

    MS = ""
    UNSAID = "The note does not mention MS; the findings may have another cause."
    OTHER = "The note does not mention MS, so nothing was derived."
    SCAN = "The note is the report of a scan, so nothing was derived."
    NOT_MS = "The note says that the patient does not have MS, so nothing was derived."


def _is_scan_report(document: Document) -> bool:
    """Its "Findings" describe images: a normal brainstem there is no examination."""
    titled = any(sentence.section == "tests" for sentence in document.sentences[:_TITLE_SENTENCES])
    headings = {sentence.keys[0] for sentence in document.sentences if sentence.keys[1:2] in ([], [":"])}
    return titled and "findings" in headings and not headings.isdisjoint(words("sections", "scan_headings"))


def subject_of(document: Document) -> Subject:
    if _is_scan_report(document):
        return Subject.SCAN
    said = set()
    for sentence in document.sentences:
        for mark in vocabulary("context", "diagnosis").find(sentence.keys):
            token = sentence.tokens[mark.first]
            # "No evidence of MS" rules it out, but "no evidence of MS activity" does not.
            qualified = mark.meaning == "not_ms" and sentence.keys[mark.stop :][:1] not in (
                [],
                [","],
                [";"],
                ["and"],
            )
            if qualified:
                said.add("ms")
            elif document.text[token.start : token.end] != "Ms":
                said.add(mark.meaning)
    if "not_ms" in said:
        return Subject.NOT_MS
    if "ms" in said:
        return Subject.MS
    return Subject.UNSAID if said or len(document.text) < _FULL_NOTE_CHARACTERS else Subject.OTHER
