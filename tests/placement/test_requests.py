import polars as pl
import pytest

from medgraft import MedgraftError
from medgraft.placement import Request, read_requests
from medgraft.placement.sheets import as_requests


def sheet(tmp_path, text):
    (tmp_path / "sheet.csv").write_text(text)
    return tmp_path / "sheet.csv"


@pytest.mark.parametrize(
    "explanation",
    [
        "",
        "ID;LABEL;A IAO:0000115;A oboInOwl:hasExactSynonym SPLIT=|;SC % SPLIT=|\n",
        "Your own reference;The name of the new term;Free text;Separate with |;\n",
        "(optional);Required;;;\n",
        ";e.g. Short femur;;;\n",
    ],
)
def test_a_curators_sheet(tmp_path, explanation):
    text = (
        "Requests for March\n\nRequest ID;Preferred Term;Definition;Synonym(s);Suggested parent\n"
        f"{explanation}900000000000207008;Liver  cyst ;A cyst.;hepatic cyst | t(9\\|22);T:0002\n"
        ";;;;\n7;a;;;\n7;;;b;\n"
    )
    assert read_requests(sheet(tmp_path, text)) == [
        Request("Liver cyst", "900000000000207008", "A cyst.", ("hepatic cyst", "t(9|22)"), "T:0002"),
        Request("a", "7"),
        Request("", "7", None, ("b",)),
    ]


@pytest.mark.parametrize(
    "name", ["Enteric fever", "Enter key phobia", "Required dose exceeded", "Provide oxygen therapy", "ID"]
)
def test_a_first_request_is_not_taken_for_an_explanation(tmp_path, name):
    assert [request.name for request in read_requests(sheet(tmp_path, f"name\n{name}\nb\n"))] == [name, "b"]


def test_another_heading_can_be_named(tmp_path):
    path = sheet(tmp_path, "name,Wanted\nJo,liver cyst\n")
    assert read_requests(path, name_column="wanted") == [Request("liver cyst")]


def test_a_sheet_without_requests_is_refused(tmp_path):
    with pytest.raises(MedgraftError, match="no requests"):
        read_requests(sheet(tmp_path, "id,name\n"))


def test_python_inputs():
    expected = [Request("a", "1", synonyms=["t(9;22)", "c"])]
    assert as_requests(pl.DataFrame({"ID": [1], "Label": ["a"], "synonyms": [["t(9;22)", "c"]]})) == expected
    assert as_requests([{"id": 1, "name": "a", "synonyms": "t(9;22); c"}]) == expected
    assert as_requests(["a", None]) == [Request("a"), Request("")]
    assert as_requests({"name": "a", "definition": float("nan"), "synonyms": None}) == [Request("a")]
    for mistake in ([("a", "b")], [{"name": ["a", "b"]}]):
        with pytest.raises(MedgraftError, match="not a"):
            as_requests(mistake)


def test_a_forms_columns(tmp_path):
    text = (
        "Name,Term label,Definition,Synonym 1,Synonym 2,Parent ID,Parent name\n"
        'Jo,Give way weakness,"Loss of effort, if any",a,b; c,,x; y\n'
        "Jo,d,,,,404684003 |Some name| 71388002 |Other|,\n"
    )
    assert read_requests(sheet(tmp_path, text)) == [
        Request("Give way weakness", None, "Loss of effort, if any", ["a", "b", "c"], ["x", "y"]),
        Request("d", parent=["404684003", "71388002"]),
    ]


def test_stray_quotes_cannot_swallow_requests(tmp_path):
    with pytest.raises(MedgraftError, match=r"row 2: .* stray quote"):
        read_requests(sheet(tmp_path, 'id\tname\n1\t"Bull neck\n2\tx\n3\tneck 5"\n'))


def test_ids_that_a_spreadsheet_rounded_are_reported(tmp_path, caplog):
    requests = read_requests(
        sheet(tmp_path, "id,name\n900000000000207008,a\n9.00E+17,b\n900000000000206976,c\n")
    )
    assert len(requests) == 3 and "rounded 2 ids, first in row 3" in caplog.text
