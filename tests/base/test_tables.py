import gzip
import json

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from medgraft import MedgraftError
from medgraft.base.table_header import Column
from medgraft.base.table_reader import read_rows
from medgraft.base.table_writer import write_rows

COLUMNS = [Column("id"), Column("name", ("label",), required=True)]
CLEAN = [("1", "Ménière’s disease, left"), ("2", "Sjögren syndrome")]


def read(path):
    return [(row.text("id"), row.text("name")) for row in read_rows(path, COLUMNS)]


def saved(tmp_path, text, encoding="utf-8", name="table.csv"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    "text",
    [
        'id,name\n1,"Ménière’s disease, left"\n2,Sjögren syndrome',
        "ID;Label\r\n1;Ménière’s disease, left\r\n;\r\n2;Sjögren syndrome\r\n\r\n",
        "sep=;\nid;name;\n1;Ménière’s disease, left;\n2;Sjögren syndrome;\n",
        "Requests, March\rName\tJo\r\r Name * \tId\rMénière’s disease, left\t1\rSjögren syndrome \t2\r",
        'id, name (required)\n1, "Ménière’s disease, left"\nid, name (required)\n2, Sjögren syndrome\n',
        "id|name\n1|Ménière’s disease, left\n2|Sjögren syndrome\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert read(saved(tmp_path, text, encoding)) == CLEAN


def test_commas_in_a_single_column_are_text(tmp_path):
    assert read(saved(tmp_path, 'name\nDiabetes, type 2\n"a, b"\n')) == [
        ("", "Diabetes, type 2"),
        ("", "a, b"),
    ]


def test_the_first_accent_may_come_after_megabytes_of_ascii(tmp_path):
    text = "id,name\n" + "1,plain text\n" * 200_000 + "2,Sjögren\n"
    assert read(saved(tmp_path, text, "cp1252"))[-1] == ("2", "Sjögren")


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]), min_size=1).filter(str.strip))
def test_any_utf8_text_is_read_as_utf8(tmp_path_factory, name):
    path = saved(tmp_path_factory.mktemp("t"), json.dumps({"name": name}, ensure_ascii=False), name="t.jsonl")
    assert read(path) == [("", name.strip())]


def test_json_array_and_gzip(tmp_path):
    path = tmp_path / "table.JSON.gz"
    path.write_bytes(
        gzip.compress(json.dumps([{"ID": int(i), "Label": n} for i, n in CLEAN], indent=1).encode())
    )
    assert read(path) == CLEAN


def test_a_workbook_is_read_from_the_sheet_that_has_the_columns(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Read me").write(0, 0, "Fill in the next sheet")
        sheet = book.add_worksheet()
        for number, cells in enumerate(
            [["Title"], [], ["Id", "Name"], [123456789012345, "a"], [], [7, "b"]], 1
        ):
            sheet.write_row(number, 1, cells)
    assert read(tmp_path / "book.xlsx") == [("123456789012345", "a"), ("7", "b")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "id,colour\n1,secret\n", "no name column"),
        ("t.csv", "name,Name\nsecret,b\n", "two name columns"),
        ("t.csv", "id,name\n1,a\n2,secret, b\n", "line 3: there are more cells"),
        ("t.csv", 'id,name\n1,"secret\n2,b\n', "line 2: a quoted cell"),
        ("t.jsonl", '{"name": "a"}\n{"name": "secret', "line 2"),
        ("t.jsonl", '"secret"\n', "not a JSON object"),
        ("t.xlsx", "secret", "not a workbook"),
        ("t.parquet", "secret", "not a Parquet file"),
    ],
)
def test_bad_tables_get_a_message_that_quotes_no_cell(tmp_path, name, text, message):
    with pytest.raises(MedgraftError, match=message) as error:
        read(saved(tmp_path, text, name=name))
    assert "secret" not in str(error.value)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".jsonl"])
@given(st.lists(st.text("ab é=+-@'\",;|\t\n{}", min_size=1).filter(str.strip), min_size=1, max_size=4))
def test_what_is_written_reads_back(tmp_path_factory, suffix, names):
    path = tmp_path_factory.mktemp("t") / f"out{suffix}"
    write_rows(path, [{"id": "007", "name": name} for name in names], ["id", "name"])
    assert read(path) == [("007", name.strip()) for name in names]


def test_formulas_stay_text(tmp_path):
    for name in ("out.csv", "out.xlsx"):
        write_rows(tmp_path / name, [{"name": "=1+1"}, {"name": "{=2+2}"}], ["name"])
    assert (tmp_path / "out.csv").read_text("utf-8-sig").splitlines()[1] == "'=1+1"
    assert pl.read_excel(tmp_path / "out.xlsx")["name"].to_list() == ["=1+1", "{=2+2}"]


def test_a_cell_too_long_for_a_workbook_is_refused_not_cut(tmp_path):
    with pytest.raises(MedgraftError, match="32,767"):
        write_rows(tmp_path / "out.xlsx", [{"name": "a" * 40_000}], ["name"])
    assert not list(tmp_path.iterdir())


def test_parquet_keeps_a_type_that_shows_only_late(tmp_path):
    records = [{"score": None, "links": []}] * 4500 + [{"score": 1.5, "links": [{"id": "a"}]}]
    write_rows(tmp_path / "out.parquet", records, ["score", "links"])
    assert pl.read_parquet(tmp_path / "out.parquet").to_dicts() == records
    assert [path.name for path in tmp_path.iterdir()] == ["out.parquet"]


def test_rows_on_a_second_sheet_are_not_passed_over(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        book.add_worksheet("Jan").write_row(0, 0, ["id", "name", "parent"])
        book.add_worksheet("Feb").write_row(0, 0, ["id", "name"])
    with pytest.raises(MedgraftError, match="'Jan' and 'Feb'"):
        list(read_rows(tmp_path / "book.xlsx", [*COLUMNS, Column("parent")]))


@pytest.mark.parametrize("extension", [".csv", ".xlsx", ".parquet"])
def test_half_an_emoji_loses_no_row(tmp_path, extension):
    write_rows(path := tmp_path / f"t{extension}", [{"a": "é\ud83d", "b": [{"c": "\ud83d"}]}], ["a", "b"])
    assert [row.text("a") for row in read_rows(path, [Column("a")])] == ["é?"]
