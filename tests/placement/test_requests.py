import polars as pl
import pytest

from medgraft import MedgraftError
from medgraft.placement import Request, read_requests
from medgraft.placement.requests import as_requests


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
