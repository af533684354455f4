"""A site's list of its patients."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

from nicknames import NickNamer

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.table_header import Column
from medgraft.base.table_reader import Row, read_rows
from medgraft.deid.detect.ages import is_long_ago
from medgraft.deid.detect.known import Known, name_keys, number_keys
from medgraft.deid.detect.page import Page
from medgraft.deid.folding import fold
from medgraft.deid.spans import Label
from medgraft.notes.dates import readings
from medgraft.notes.layout import PATIENT_HEADINGS
from medgraft.notes.note import Note
from medgraft.notes.tables import identifier

Sex = Literal["F", "M"]

_GIVEN = (
    Column(
        "first_name",
        (
            "given_name",
            "given_names",
            "forename",
            "forenames",
            "first",
            "given",
            "fname",
            "pat_first_name",
            "patient_first_name",
        ),
    ),
    Column("middle_name", ("middle_names", "middle", "pat_middle_name")),
    Column("preferred_name", ("nickname", "known_as", "alias")),
)
_FAMILY = (
    Column(
        "last_name",
        ("surname", "family_name", "last", "family", "lname", "pat_last_name", "patient_last_name"),
    ),
    Column("maiden_name", ("previous_name", "former_name", "birth_name", "maiden")),
)
_FULL = Column("name", ("full_name", "patient_name", "pat_name"))
_OTHERS = (
    Column(
        "next_of_kin",
        ("next_of_kin_name", "nok", "emergency_contact", "emergency_contact_name", "contact_name"),
    ),
    Column("spouse", ("spouse_name", "partner", "relative", "relatives", "carer", "guardian")),
    Column("clinician", ("physician", "doctor", "provider", "consultant", "neurologist", "attending")),
    Column("gp", ("gp_name", "pcp", "family_doctor", "referrer")),
)
_NUMBERS = {
    Column(
        "mrn",
        (
            "medical_record_number",
            "pat_mrn_id",
            "patient_mrn",
            "hospital_number",
            "chart_number",
            "urn",
            "ur_number",
        ),
    ): Label.ID,
    Column(
        "health_number",
        ("nhs_number", "health_card", "health_card_number", "medicare_number", "chi", "ohip", "ihi"),
    ): Label.ID,
    Column("ssn", ("social_security_number", "sin", "ppsn", "national_id")): Label.ID,
    Column("member_id", ("member_number", "insurance_id", "policy_number", "account_number")): Label.ID,
    Column("phone", ("phone_number", "telephone", "tel", "home_phone")): Label.PHONE,
    Column("mobile", ("mobile_phone", "mobile_number", "cell", "cell_phone", "work_phone")): Label.PHONE,
}
_PHRASES = {
    Column("email", ("email_address",)): Label.EMAIL,
    Column(
        "address", ("street", "street_address", "address_1", "address_line_1", "add_line_1")
    ): Label.ADDRESS,
    Column("postcode", ("postal_code", "zip", "zip_code", "eircode")): Label.ADDRESS,
    Column("city", ("town", "suburb")): Label.PLACE,
    Column("employer", ("workplace", "school")): Label.ORGANIZATION,
}
_IDENTIFYING = (*_GIVEN, *_FAMILY, _FULL, *_OTHERS, *_NUMBERS, *_PHRASES)
_COLUMNS = (
    *_IDENTIFYING,
    Column("patient_id", (*PATIENT_HEADINGS, "id", "note_id")),
    Column(
        "birth_date", ("dob", "date_of_birth", "birthday", "birth_datetime", "year_of_birth", "birth_year")
    ),
    Column("sex", ("gender", "legal_sex")),
)
_SEXES: dict[str, Sex] = {"f": "F", "female": "F", "woman": "F", "m": "M", "male": "M", "man": "M"}


@dataclass(slots=True)
class Person:
    """One row of the roster. Its repr shows nothing, as reprs reach logs."""

    cells: dict[str, str] = field(repr=False)

    @property
    def sex(self) -> Sex | None:
        return _SEXES.get(self.cells.get("sex", "").lower())

    def names(self) -> tuple[list[str], list[str]]:
        """The folded given names and family names."""
        given, family = (
            [key for c in columns for key in name_keys(self.cells.get(c.name, ""))]
            for columns in (_GIVEN, _FAMILY)
        )
        head, comma, tail = self.cells.get(_FULL.name, "").partition(",")
        parts = name_keys(head)
        return (
            (given + name_keys(tail), family + parts) if comma else (given + parts[:-1], family + parts[-1:])
        )

    def add_to(self, known: Known) -> None:
        given, family = self.names()
        for name in given:
            known.add_name(name, "given", sex=self.sex, variants=_nicknames(name))
        for name in family:
            known.add_name(name, "family")
        for column in (*_GIVEN, *_FAMILY):
            if len(name_keys(cell := self.cells.get(column.name, ""))) > 1:
                known.add_phrase(fold(cell), Label.NAME)
        known.add_initials(given, family)
        for column in _OTHERS:
            for name in name_keys(self.cells.get(column.name, "")):
                known.add_name(name)
        for column, label in _NUMBERS.items():
            for number in re.split("[;,|]", self.cells.get(column.name, "")):
                known.add_number(number, label)
        for column, label in _PHRASES.items():
            for part in self.cells.get(column.name, "").split(","):
                known.add_phrase(fold(part), label)
        birth = self.cells.get("birth_date", "")
        for year in {
            *re.findall(r"\b1[89]\d\d\b", birth),
            *(str(date.year) for date in readings(birth).values()),
        }:
            if is_long_ago(int(year)):
                known.add_phrase(year, Label.DATE)


class Roster:
    """Finds a note's patient by id, and anyone else by full name or record number."""

    def __init__(self, path: PathLike | None = None) -> None:
        self._by_id: dict[str, list[Person]] = defaultdict(list)
        self._by_mention: dict[str, list[Person]] = defaultdict(list)
        if path is None:
            return
        for row in read_rows(path, _COLUMNS):
            self._add(row)
        if not any(
            any(person.names())
            for people in (*self._by_id.values(), *self._by_mention.values())
            for person in people
        ):
            raise MedgraftError(
                f"{path} names no patients; give it 'first_name' and 'last_name' columns and a row each."
            )

    def _add(self, row: Row) -> None:
        person = Person({name: cell for name in row.cells if (cell := identifier(row, name))})
        if not any(column.name in person.cells for column in _IDENTIFYING):
            return
        for column in ("patient_id", "mrn", "health_number"):
            if column in person.cells:
                self._by_id[_id_key(person.cells[column])].append(person)
        given, family = person.names()
        pairs = (f"{first} {last}" for first in given for last in family)
        for mention in {*pairs, *number_keys(person.cells.get("mrn", ""))}:
            self._by_mention[mention].append(person)

    def patient(self, note: Note) -> list[Person]:
        """The rows for the note's patient. A roster may also be keyed by note."""
        return self._by_id.get(_id_key(note.patient_id or note.id), [])

    def mentioned(self, page: Page) -> Iterator[Person]:
        if not self._by_mention:
            return
        seen = set()
        for word in page.words:
            key, after = word.term.key, word.after.term.key
            for mention in (key, f"{key} {after}", f"{after} {key}"):
                if mention in self._by_mention and mention not in seen:
                    seen.add(mention)
                    yield from self._by_mention[mention]


def _id_key(identifier: str) -> str:
    """Spreadsheets drop leading zeros, and FHIR writes `Patient/123`."""
    return identifier.removeprefix("Patient/").casefold().lstrip("0")


@cache
def _namer() -> NickNamer:
    return NickNamer()


def _nicknames(name: str) -> set[str]:
    return {fold(other) for other in _namer().nicknames_of(name) | _namer().canonicals_of(name)}
