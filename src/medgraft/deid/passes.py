"""The two passes over a corpus. The first finds identifiers; the second applies what all notes showed."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from medgraft.deid.detect import boilerplate
from medgraft.deid.detect.boilerplate import Closing
from medgraft.deid.detect.dates import find_times
from medgraft.deid.detect.known import Known
from medgraft.deid.detect.model import mark_suggestions
from medgraft.deid.detect.page import pages
from medgraft.deid.detect.rules import apply_rules
from medgraft.deid.folding import restore
from medgraft.deid.replace import placeholders
from medgraft.deid.replace.rewriter import Rewriter, StandIn
from medgraft.deid.results import DeidentifiedNote
from medgraft.deid.roster import Person, Roster
from medgraft.deid.spans import Label, Span, merge
from medgraft.notes import Note, Rejection

_LONGEST_ID = 60
RECENT_PATIENTS = 64
_REMEMBERED = (Label.NAME, Label.PLACE, Label.ORGANIZATION, Label.ID, Label.PHONE)


@dataclass
class Findings:
    """What the first pass learnt from one note."""

    spans: list[Span] = field(default_factory=list)
    closings: list[Closing] = field(default_factory=list)
    identifiers: set[str] = field(default_factory=set, repr=False)
    """Each as its label and folded words, joined by spaces."""
    placeholders: set[str] = field(default_factory=set)


def scope(note: Note) -> str:
    """Whose note this is. One without a patient id stands alone."""
    return f"patient {note.patient_id}" if note.patient_id else f"note {note.id}"


@dataclass(frozen=True)
class Survey:
    roster: Roster
    times: bool

    def __call__(self, job: tuple[Note, list[Span]]) -> Findings | Rejection:
        note, suggested = job
        try:
            return self._survey(note, suggested)
        except Exception as error:  # its message might quote the note
            return _failure(note, error)

    def _survey(self, note: Note, suggested: list[Span]) -> Findings:
        findings, known = Findings(), _known(self.roster.patient(note))
        for number in (note.id, note.patient_id or ""):
            known.add_number(number[:_LONGEST_ID], Label.ID)
        for offset, page, own in pages(note.text):
            apply_rules(page)
            for person in self.roster.mentioned(page):
                person.add_to(known)
            known.mark(page)
            mark_suggestions(page, _moved([s for s in suggested if s.start - offset in own], -offset))
            if self.times:
                page.add(find_times(page.text))
            found = merge(span for span in page.spans if span.start in own)
            for span in page.spans:
                if span.label in _REMEMBERED and span.start in own:
                    findings.identifiers.add(
                        " ".join([span.label, *(word.term.key for word in page.within(span))])
                    )
            blocks, closings = boilerplate.find_boilerplate(page)
            findings.spans += _moved([*found, *(span for span in blocks if span.start in own)], offset)
            findings.closings = [Closing(c.start + offset, c.end + offset, c.fingerprint) for c in closings]
            findings.placeholders |= placeholders.KEYS.intersection(word.term.key for word in page.words)
        return findings


@dataclass(frozen=True)
class Job:
    note: Note
    spans: list[Span]
    identifiers: str = field(repr=False)
    """Those found in any of the patient's notes, one a line."""
    visit: int


@dataclass(frozen=True, eq=False)
class Finish:
    roster: Roster
    rewriter: Rewriter
    _recent: dict[str, tuple[Known, StandIn]] = field(default_factory=dict, repr=False)

    def __call__(self, job: Job | Rejection) -> DeidentifiedNote | Rejection:
        if isinstance(job, Rejection):
            return job
        try:
            return self._finish(job)
        except Exception as error:  # its message might quote the note
            return _failure(job.note, error)

    def _finish(self, job: Job) -> DeidentifiedNote:
        note, key, patient = job.note, self.rewriter.key, scope(job.note)
        known, stand_in = self._patient(job)
        spans = list(job.spans)
        for offset, page, own in pages(note.text):
            inside = [
                span for span in job.spans if offset < span.end and span.start < offset + len(page.text)
            ]
            page.add(_moved(inside, -offset))
            known.mark(page)
            spans += _moved([span for span in page.spans[len(inside) :] if span.start in own], offset)
        spans = restore(merge(spans), note.text)
        return DeidentifiedNote(
            id=key.pseudonym("note", note.id),
            patient_id=key.pseudonym("patient", note.patient_id) if note.patient_id else None,
            date=self.rewriter.note_date(note.date, patient),
            visit=job.visit,
            text=self.rewriter.text(note, spans, patient, stand_in),
            fields=note.fields,
            source_id=note.id,
            spans=spans,
        )

    def _patient(self, job: Job) -> tuple[Known, StandIn]:
        """What identifies the note's patient, and its stand-ins. Kept a while, as notes come in runs."""
        patient = scope(job.note)
        if patient not in self._recent:
            if len(self._recent) >= RECENT_PATIENTS:
                self._recent.clear()
            people = self.roster.patient(job.note)
            known = _known(people)
            for identifier in job.identifiers.splitlines():
                label, *keys = identifier.split()
                known.add_finding(Label(label), keys)
            sex = next((person.sex for person in people), None)
            self._recent[patient] = known, self.rewriter.stand_ins(patient, known, sex)
        return self._recent[patient]


def _failure(note: Note, error: Exception) -> Rejection:
    return Rejection(note.id, "", f"de-identifying it failed ({type(error).__name__}); please report this")


def _known(people: Iterable[Person]) -> Known:
    known = Known()
    for person in people:
        person.add_to(known)
    return known


def _moved(spans: list[Span], by: int) -> list[Span]:
    return [Span(span.start + by, span.end + by, span.label) for span in spans] if by else spans
