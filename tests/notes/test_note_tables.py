import csv
import datetime
import gzip
import random

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medgraft import MedgraftError, read_notes
from medgraft.base.table_writer import write_rows
from medgraft.notes import DateColumn, Note, reader

ROWS = [
    {"id": "007", "patient_id": "0012", "date": "2021-03-04", "text": 'Café, "fine".\nEDSS 2', "edss": "2.0"},
    {"id": "007", "patient_id": "", "date": "", "text": "", "edss": ""},
]
NOTES = [Note("007", ROWS[0]["text"], "0012", datetime.date(2021, 3, 4)), Note("007", "")]
CLARITY = ["NOTE_ID", "NOTE_CSN_ID", "CONTACT_DATE_REAL", "LINE", "NOTE_TEXT"]


def table(tmp_path, rows, name="notes.csv"):
    with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return tmp_path / name


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl", "csv.gz", "parquet.gz"])
def test_every_table_format_gives_the_same_notes(tmp_path, suffix):
    path = tmp_path / f"notes.{suffix.removesuffix('.gz')}"
    write_rows(path, ROWS, list(ROWS[0]))
    if suffix.endswith(".gz"):
        content, path = gzip.compress(path.read_bytes()), tmp_path / f"notes.{suffix}"
        path.write_bytes(content)
    assert list(read_notes(path)) == NOTES


def test_data_frames_and_dictionaries_are_tables_too():
    assert list(read_notes(ROWS)) == list(read_notes(pl.DataFrame(ROWS))) == NOTES
    assert read_notes(ROWS, fields="edss").to_frame()["edss"].to_list() == ["2.0", ""]


def test_omop_headings_are_recognised(tmp_path):
    rows = [
        ["note_id", "person_id", "note_date", "note_title", "note_text"],
        ["1", "9", "2020-01-02", "T", "x"],
    ]
    assert list(read_notes(table(tmp_path, rows))) == [Note("1", "x", "9", datetime.date(2020, 1, 2))]


def test_other_headings_are_named_and_ids_default_to_the_position(tmp_path):
    path = table(tmp_path, [["who", "prose", "EDSS"], ["a", "x", "3"], ["b", "y", "4"]])
    notes = read_notes(path, text_column="prose", patient_column="who", optional_fields=["edss", "visual"])
    assert list(notes) == [Note("1", "x", "a", None, {"edss": "3"}), Note("2", "y", "b", None, {"edss": "4"})]
    with pytest.raises(MedgraftError, match="no text column"):
        list(read_notes(path))
    with pytest.raises(MedgraftError, match="no 'visual' column"):
        list(read_notes(path, text_column="prose", fields=["visual"]))


def test_a_table_saved_as_txt_is_not_one_note(tmp_path):
    (tmp_path / "notes.txt").write_text("id\ttext\n1\tx\n2\ty\n", encoding="utf-16")
    assert [note.text for note in read_notes(tmp_path / "notes.txt")] == ["x", "y"]


def test_a_bad_date_or_an_enormous_note_is_rejected_in_its_place(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_NOTE_CHARACTERS", 5)
    rows = [["id", "date", "text"], ["a", "2020-13-45", "x"], ["b", "NULL", "y"], ["c", "", "secret"]]
    notes = read_notes(table(tmp_path, rows))
    assert [entry.id for entry in notes.entries()] == ["a", "b", "c"]
    assert [note.id for note in notes] == ["b"]
    assert [(r.place, r.reason.split(";")[0]) for r in notes.rejected] == [
        ("row 2", "the date cannot be read"),
        ("note 3", "it is over the limit of 5 characters"),
    ]


def test_a_table_without_rows_is_a_mistake(tmp_path):
    with pytest.raises(MedgraftError, match="holds no notes"):
        list(read_notes(table(tmp_path, [["id", "text"]])))


def test_clarity_takes_the_latest_version_in_numeric_line_order(tmp_path):
    rows = [["A", "11", "65000.01", str(line), f"w{line}"] for line in range(1, 13)]
    rows += [["A", "12", "65000", "1", "old"], ["B", "9", "65100", "1", "other"], rows[0]]
    random.Random(0).shuffle(rows)
    notes = {note.id: note for note in read_notes(table(tmp_path, [CLARITY, *rows]))}
    assert notes["A"].text == " ".join(f"w{line}" for line in range(1, 13))
    assert (notes["B"].text, notes["A"].date) == ("other", datetime.date(2018, 12, 18))


@pytest.mark.parametrize(
    ("lines", "separator", "text"),
    [
        (["Mr Wal", "ker is", " well"], None, "Mr Walker is well"),
        (["Seen by ", "Dr Lee"], None, "Seen by Dr Lee"),
        (["Seen by", "Dr Lee"], None, "Seen by Dr Lee"),
        (["Seen by", "Dr Lee"], "\n", "Seen by\nDr Lee"),
    ],
)
def test_clarity_rows_are_joined_as_the_site_cut_them(tmp_path, lines, separator, text):
    rows = [["A", "1", "65000", number, line] for number, line in enumerate(lines, 1)]
    assert [n.text for n in read_notes(table(tmp_path, [CLARITY, *rows]), line_separator=separator)] == [text]


def test_a_clarity_note_with_a_missing_line_is_rejected(tmp_path):
    notes = read_notes(table(tmp_path, [CLARITY, ["A", 1, 65000, 1, "x"], ["A", 1, 65000, 3, "z"]]))
    assert list(notes) == []
    assert "lines are missing" in notes.rejected[0].reason


@given(
    st.dates(datetime.date(1970, 1, 1), datetime.date(2025, 1, 1)),
    st.sampled_from(
        ["%Y-%m-%d", "%Y%m%d", "%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%d%b%Y:00:00:00", "%FT09:30Z"]
    ),
)
def test_dates_that_spell_out_their_order(date, form):
    assert DateColumn("t", list).parse(date.strftime(form), "row 1") == date


@pytest.mark.parametrize(
    ("other", "order", "month"),
    [("13/02/2024", None, 2), ("02/13/2024", None, 1), ("", "dmy", 2), ("", "mdy", 1)],
)
def test_the_column_or_the_user_settles_day_and_month(other, order, month):
    rows = [{"text": "x", "date": "01/02/2024"}, {"text": "y", "date": other}]
    assert next(iter(read_notes(rows, date_order=order))).date.month == month


@pytest.mark.parametrize("others", [[], ["13/02/2024", "02/13/2024"]])
def test_day_and_month_are_never_guessed(others):
    with pytest.raises(MedgraftError, match=r"row 1: .*--date-order"):
        list(read_notes([{"text": "x", "date": cell} for cell in ["01/02/2024", *others]]))


def test_a_note_shows_nothing_in_its_repr():
    assert repr(NOTES[0]) == "Note()"


@pytest.mark.parametrize("cell", [r"{\rtf1\ansi Zo\'eb}", "<html><p>Zo&euml;</p></html>"])
def test_a_cell_of_rtf_or_html_is_read_as_its_text(cell):
    assert [note.text for note in read_notes([{"text": cell}])] == ["Zoë"]
