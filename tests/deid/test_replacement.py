import datetime
import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from medgraft import Deidentifier, read_notes
from medgraft.deid.detect.known import Known
from medgraft.deid.key import Key
from medgraft.deid.replace.surrogates import Surrogates
from medgraft.deid.spans import Label

shares_folders = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def rewritten(text, patient="p", **options):
    return Deidentifier(**options).deidentify_text(text, patient_id=patient).text


def test_surrogates_are_stable_for_a_patient_under_a_key(tmp_path):
    text = "Mrs Jane Okafor, MRN 4471902"
    assert rewritten(text) == rewritten(f"{text} saw Dr Abbott").partition(" saw")[0]
    assert re.fullmatch(r"Mrs [A-Z][a-z]+ [A-Z][a-z]+, MRN \d{7}", rewritten(text))
    assert len({text, rewritten(text), rewritten(text, "q"), rewritten(text, key=tmp_path / "other")}) == 4


def test_one_person_keeps_one_surrogate_in_every_spelling(tmp_path):
    (tmp_path / "r.csv").write_text("patient_id,first_name,last_name\np,Margaret,Okafor\n")
    text = rewritten("Margaret Okafor; Peggy OKAFOR; Margarte Okafor's", roster=tmp_path / "r.csv")
    given_name, family = text.split(";")[0].split()
    assert text == f"{given_name} {family}; {given_name} {family.upper()}; {given_name} {family}'s"


@given(
    st.sets(st.sampled_from(["mary", "linda", "susan", "smith", "jones", "okafor"]), min_size=1), st.binary()
)
def test_surrogates_are_distinct_and_never_an_original(names, secret):
    known = Known()
    known.add_finding(Label.NAME, sorted(names))
    stand_in = Surrogates(Key(secret), "p", known)
    assert len({stand_in(Label.NAME, name) for name in names} - names) == len(names)
    assert stand_in(Label.ID, "7") not in ("7", "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Seen 14 March 2019 and 3/14/19 and Oct '20.", "Seen 2019 and 2019 and 2020."),
        ("Seen on March 14 and Jan 10-12.", "Seen on [DATE] and [DATE]."),
        ("DOB 23/07/1988", "DOB 1988"),
        ("DOB 23/07/1931, born in 1931", "DOB [DATE], born in [DATE]"),
        ("DOB 07/23/21", "DOB [DATE]"),
        ("A 93-year-old, ill since 2009.", "A 90+-year-old, ill since 2009."),
    ],
)
def test_dates_keep_only_a_safe_year(text, expected):
    assert rewritten(text) == expected


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("On 4 March 2021, March 4; 4 March 2020", {}, "On [VISIT_DATE 2021], [VISIT_DATE]; 2020"),
        ("On 04/03/21, in March 2021", {}, "On [VISIT_DATE 2021], in 2021"),
        ("On 03/04/2021 and 25/12/2020", {}, "On 2021 and 2020"),
        ("Her birthday is 4 March", {}, "Her birthday is [DATE]"),
        ("On 4 March 2021", {"dates": "remove"}, "On [DATE]"),
    ],
)
def test_the_day_of_the_visit_is_tagged(text, options, expected):
    (note,) = Deidentifier(**options).deidentify(read_notes([{"text": text, "date": "2021-03-04"}]))
    assert note.text == expected


def test_only_its_owner_can_read_the_audit_file(tmp_path):
    notes = read_notes([{"text": "Mrs Roe"}])
    Deidentifier().write(notes, tmp_path / "out.csv", spans=tmp_path / "audit.jsonl")
    assert (tmp_path / "audit.jsonl").stat().st_mode & 0o077 == 0


@shares_folders
@given(st.dates(datetime.date(1990, 1, 1), datetime.date(2025, 1, 1)), st.text("abc", min_size=1))
def test_a_shift_moves_all_of_a_patients_dates_alike(date, patient):
    later = date + datetime.timedelta(40)
    text = f"Seen {date:%d %B %Y}, again {later}, and {later:%d/%m/%Y}."
    notes = read_notes([{"patient_id": patient, "date": date, "text": text}])
    (note,) = Deidentifier(dates="shift", date_order="dmy").deidentify(notes)
    moved = datetime.date.fromisoformat(note.date)
    later = moved + datetime.timedelta(40)
    assert 31 <= (date - moved).days < 365
    assert (
        note.text.replace("Seen 0", "Seen ")
        == f"Seen {moved.day} {moved:%B %Y}, again {later}, and {later:%d/%m/%Y}."
    )


def test_a_date_of_unknown_order_is_removed_rather_than_shifted():
    assert rewritten("Seen 01/02/2020.", dates="shift") == "Seen [DATE]."


def test_tags():
    text = "Dr Lee, Mercy Hospital, 416-555-0110, 3 May 2020"
    assert rewritten(text, style="tags", dates="remove") == "Dr [NAME], [ORGANIZATION], [PHONE], [DATE]"


def test_visit_numbers_keep_the_order_that_years_lose():
    days = [("a", "2020-09-01"), ("b", "2020-12-01"), ("a", ""), ("a", "2020-02-01"), ("a", "2020-09-01")]
    notes = read_notes([{"patient_id": patient, "date": date, "text": "x"} for patient, date in days])
    frame = Deidentifier().deidentify(notes).to_frame()
    assert frame["visit"].to_list() == [2, 1, 3, 1, 2]
    assert frame["date"].to_list() == ["2020", "2020", None, "2020", "2020"]


PIECES = [
    "Dr ",
    "St. ",
    "Lee",
    "MS",
    " May ",
    "3",
    "/",
    "19",
    "-",
    "\r\n",
    "é",
    "\u0301",
    "'s",
    " at ",
    "²",
    ", ",
]


@settings(shares_folders, max_examples=300)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=20).map("".join), st.booleans())
def test_any_text_gives_ordered_spans_and_keeps_the_rest(text, shift):
    note = Deidentifier(dates="shift" if shift else "year").deidentify_text(text)
    edges = [0, *(edge for span in note.spans for edge in (span.start, span.end)), len(text)]
    assert edges == sorted(edges)
    kept = [text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]
    assert re.search(".*".join(map(re.escape, kept)), note.text, re.DOTALL)
