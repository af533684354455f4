"""`Deidentifier`: the public face of de-identification."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import islice, tee
from pathlib import Path
from typing import get_args

from medgraft.base.errors import MedgraftError, count
from medgraft.base.inputs import PathLike
from medgraft.base.progress import progress
from medgraft.base.table_writer import check_table_output
from medgraft.deid import evaluation, results
from medgraft.deid.corpus import Corpus
from medgraft.deid.detect.model import ModelDetector
from medgraft.deid.folding import plain
from medgraft.deid.key import Key, key_path
from medgraft.deid.passes import Finish, Job, Survey
from medgraft.deid.replace import placeholders
from medgraft.deid.replace.rewriter import DatePolicy, Rewriter, Style
from medgraft.deid.results import DeidentifiedNote, DeidentifiedNotes
from medgraft.deid.roster import Roster
from medgraft.deid.spans import Span
from medgraft.encoder import DEFAULT_ENCODER
from medgraft.jobs import ordered_map
from medgraft.notes import DateOrder, Note, Notes, Rejection, Tally

_MODEL_BATCH = 16

log = logging.getLogger(__name__)


class Deidentifier:
    """Removes identifiers, signature blocks and footers from notes.

    `roster` is a table of patients. `key` is the secret's file, made on first use. `model` adds a Hugging
    Face token classifier to the rules. `dates` is `year` by default, and `remove` with placeholders, which
    are checked against the vocabulary of `encoder`. `date_order` helps to shift dates such as 01/02/2024.
    """

    def __init__(
        self,
        roster: PathLike | None = None,
        *,
        style: Style = "surrogates",
        dates: DatePolicy | None = None,
        date_order: DateOrder | None = None,
        key: PathLike | None = None,
        model: str | None = None,
        encoder: str = DEFAULT_ENCODER,
        device: str | None = None,
        workers: int | None = None,
    ) -> None:
        self._dates: DatePolicy = dates or ("remove" if style == "placeholders" else "year")
        for value, options in ((style, get_args(Style)), (self._dates, get_args(DatePolicy))):
            if value not in options:
                raise MedgraftError(
                    f"'{value}' is not a way to replace identifiers; choose {', '.join(options)}."
                )
        self._style, self._date_order, self._encoder, self._workers = style, date_order, encoder, workers
        self._roster_path, self._key_path = roster, key_path(key)
        self._roster = Roster(roster)
        self._model = ModelDetector(str(model), device) if model else None

    def deidentify(self, notes: Iterable[Note]) -> DeidentifiedNotes:
        """All the notes, in memory. Give a patient's notes together, so that each learns from the others."""
        entries = list(self.stream(notes))
        return DeidentifiedNotes(
            [entry for entry in entries if isinstance(entry, DeidentifiedNote)],
            [entry for entry in entries if isinstance(entry, Rejection)],
        )

    def deidentify_text(self, text: str, *, patient_id: str | None = None) -> DeidentifiedNote:
        """One text on its own."""
        (entry,) = self.stream([Note("", text, patient_id)])
        if isinstance(entry, Rejection):
            raise MedgraftError(f"The text was rejected: {entry.reason}.")
        return entry

    def write(self, notes: Iterable[Note], output: PathLike, *, spans: PathLike | None = None) -> Tally:
        """De-identify into a table in flat memory. `spans` is the audit file, which holds the input's ids."""
        source, kept = (notes.path, notes.fields) if isinstance(notes, Notes) else (None, ())
        inputs = (source, self._roster_path, self._key_path)
        check_table_output(output, *inputs)
        if spans:
            check_table_output(spans, *inputs, output)
        for path in filter(None, (output, spans)):
            if source and Path(path).expanduser().resolve().is_relative_to(source.resolve()):
                raise MedgraftError(f"{path} is inside the folder of notes; write it somewhere else.")
        results.check_kept(kept)
        return results.write(self.stream(notes), self._key, output, kept, spans)

    def evaluate(self, marked: Iterable[Note]) -> evaluation.DeidEvaluation:
        """Score the detectors on notes whose `spans` field holds the identifiers that a site marked."""
        notes = list(marked)
        truths = [evaluation.marked_spans(note, number) for number, note in enumerate(notes, 1)]
        found = [entry.spans if isinstance(entry, DeidentifiedNote) else [] for entry in self.tagged(notes)]
        return evaluation.score(zip((note.text for note in notes), truths, found, strict=True))

    def stream(self, notes: Iterable[Note]) -> Iterator[DeidentifiedNote | Rejection]:
        """One result per note, in order. The notes are read twice, and results come the second time."""
        if isinstance(notes, str | os.PathLike):
            raise MedgraftError(
                "Give read_notes(path) to de-identify a file, or use deidentify_text for a string."
            )
        return self._run(notes if isinstance(notes, Notes) else list(notes), self._key, self._style)

    def tagged(self, notes: Iterable[Note]) -> Iterator[DeidentifiedNote | Rejection]:
        """As `stream`, with tags and no key. For text that a model reads: its ids are not safe to keep."""
        return self._run(notes if isinstance(notes, Notes) else list(notes), Key(b""), "tags")

    @cached_property
    def _key(self) -> Key:
        return Key.open(self._key_path)

    def _run(
        self, notes: Notes | Sequence[Note], key: Key, style: Style
    ) -> Iterator[DeidentifiedNote | Rejection]:
        def entries() -> Iterable[tuple[int, Note | Rejection]]:
            return enumerate(notes.entries() if isinstance(notes, Notes) else notes)

        with closing(Corpus()) as corpus:
            vocabulary = self._vocabulary if style == "placeholders" else None
            failed, total = self._survey(entries(), corpus, times=style == "placeholders")
            chosen = (
                {}
                if vocabulary is None
                else placeholders.choose(vocabulary, corpus.placeholders, self._encoder)
            )
            finish = Finish(self._roster, Rewriter(key, style, self._dates, self._date_order, chosen))
            footers = corpus.footers()

            def jobs() -> Iterator[Job | Rejection]:
                for position, entry in entries():
                    entry = failed.get(position, entry)
                    yield entry if isinstance(entry, Rejection) else corpus.job(position, entry, footers)

            done = progress(
                "Replacing", ordered_map(finish, jobs(), workers=self._workers), total=total, unit="notes"
            )
            for number, entry in enumerate(done, 1):
                yield (
                    replace(entry, place=f"note {number}")
                    if isinstance(entry, Rejection) and not entry.place
                    else entry
                )

    def _survey(
        self, entries: Iterable[tuple[int, Note | Rejection]], corpus: Corpus, *, times: bool
    ) -> tuple[dict[int, Rejection], int]:
        """The first pass. Returns the notes that failed in it, and how many were read."""
        ahead, behind = tee((position, entry) for position, entry in entries if isinstance(entry, Note))
        surveyed = ordered_map(
            Survey(self._roster, times), self._suggested(note for _, note in ahead), workers=self._workers
        )
        failed, total, unmatched = {}, 0, 0
        for findings, (position, note) in zip(
            progress("Finding identifiers", surveyed, unit="notes"), behind, strict=True
        ):
            total, unmatched = total + 1, unmatched + (not self._roster.patient(note))
            if isinstance(findings, Rejection):
                failed[position] = findings
            else:
                corpus.add(position, note, findings)
        if self._roster_path and unmatched:
            log.warning(
                "%s matched no id in the roster, which was searched by full name and record number instead.",
                count(unmatched, "note"),
            )
        return failed, total

    def _suggested(self, notes: Iterator[Note]) -> Iterator[tuple[Note, list[Span]]]:
        """Each note with what the model finds in it."""
        while batch := list(islice(notes, _MODEL_BATCH)):
            texts = [plain(note.text) for note in batch] if self._model else []
            yield from zip(
                batch, self._model.find(texts) if self._model else [[] for _ in batch], strict=True
            )

    @cached_property
    def _vocabulary(self) -> set[str]:
        from medgraft.encoder.tagger import single_tokens

        return single_tokens(self._encoder, placeholders.ALL)
