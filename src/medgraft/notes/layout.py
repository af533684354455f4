"""What the user says about an export, and the column headings that are recognised without being told."""

from dataclasses import dataclass

from medgraft.base.table_header import Column
from medgraft.notes.dates import DateOrder

PATIENT_HEADINGS = (
    *("patient_id", "person_id", "pat_id", "subject_id", "participant_id", "pt_id", "patient_key"),
    *("patient_number", "patient_no", "patient", "mrn", "pat_mrn_id", "patient_mrn"),
    *("medical_record_number", "hospital_number", "nhs_number", "subject"),
)
_ID = ("note_id", "id", "document_id", "doc_id", "report_id", "letter_id", "note_key", "note_no", "row_id")
_TEXT = (
    *("note_text", "report_text", "document_text", "letter_text", "full_text", "free_text", "note_body"),
    *("note_content", "clinical_note", "note", "body", "content", "narrative", "report", "letter", "notes"),
)
_DATE = (
    *("note_date", "visit_date", "service_date", "date_of_service", "encounter_date", "clinic_date"),
    *("contact_date", "chartdate", "document_date", "report_date", "letter_date", "note_datetime"),
    *("charttime", "datetime", "timestamp"),
)


@dataclass(frozen=True)
class Layout:
    """The arguments of `read_notes` that describe the export."""

    fields: tuple[str, ...] = ()
    optional_fields: tuple[str, ...] = ()
    id_column: str | None = None
    text_column: str | None = None
    patient_column: str | None = None
    date_column: str | None = None
    date_order: DateOrder | None = None
    line_separator: str | None = None

    def note_columns(self) -> list[Column]:
        return [
            Column("text", _TEXT, required=True, heading=self.text_column),
            Column("id", _ID, heading=self.id_column),
            Column("patient_id", PATIENT_HEADINGS, heading=self.patient_column),
            Column("date", _DATE, heading=self.date_column),
        ]

    def field_columns(self) -> list[Column]:
        """Further columns, under names that cannot clash with a note's own."""
        return [
            *(Column(f"'{name}'", heading=name) for name in self.fields),
            *(Column(f"'{name}'", (name,)) for name in self.optional_fields if name not in self.fields),
        ]
