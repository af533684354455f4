import json

import polars as pl
import pytest

from medgraft import read_terminology
from medgraft.base.table_writer import write_rows


def code(code, *nested, **properties):
    values = [
        {"code": name, "valueBoolean" if isinstance(value, bool) else "valueCode": value}
        for name, value in properties.items()
    ]
    return {"code": code, "display": code.upper(), "property": values, "concept": list(nested)}


def system(*concepts, **fields):
    return {"resourceType": "CodeSystem", "concept": list(concepts), **fields}


def hierarchy(path, **choices):
    return {concept.id: concept.parents for concept in read_terminology(path, **choices)}


def test_fhir_hierarchy_comes_from_nesting_and_properties(write):
    declared = [{"code": "under", "uri": "http://hl7.org/fhir/concept-properties#parent"}]
    codes = [code("a", code("b"), child="c"), code("c"), code("d", under="b", subsumedBy="c")]
    resource = system(*codes, property=declared)
    for document in (resource, {"resourceType": "Bundle", "entry": [{"resource": resource}]}):
        assert hierarchy(write("cs.json", json.dumps(document))) == {
            "a": (),
            "b": ("a",),
            "c": ("a",),
            "d": ("b", "c"),
        }


def test_in_fhir_retired_is_inactive_and_deprecated_is_active(write):
    codes = [
        code("a", status="deprecated"),
        code("b", status="retired"),
        code("c", inactive=True),
        code("d", inactive=False),
    ]
    assert list(hierarchy(write("cs.json", json.dumps(system(*codes))))) == ["a", "d"]


@pytest.mark.parametrize("stated", [{"language": "de"}, {}])
def test_fhir_display_is_the_name_unless_a_language_is_asked_for(write, stated):
    designations = [
        {"language": "en", "value": "Heart"},
        {"language": "es", "value": "Corazón"},
        {"value": "Cor"},
    ]
    concept = {"code": "a", "display": "Herz", "designation": designations}
    path = write("cs.json", json.dumps(system(concept, **stated)))
    heart = read_terminology(path)["a"]
    assert heart.name == "Herz" and "Cor" in heart.synonyms and "Corazón" not in heart.synonyms
    assert read_terminology(path, language="es")["a"].name == "Corazón"


def test_fhir_says_when_the_hierarchy_is_not_is_a_or_not_whole(write):
    resource = system(code("a", code("b")), hierarchyMeaning="part-of", content="fragment")
    problems = read_terminology(write("cs.json", json.dumps(resource))).problems
    assert "part-of" in problems[0] and "fragment" in problems[1]


@pytest.mark.parametrize(
    "text",
    [
        "id,name,parent\n1,Top,\n2,Left,1\n3,Low,1|2\n",
        "Our list\n\nCode;Label;Parent ID\n1;Top;NULL\n2;Left;1\n\n3;Low;1\n3;Low;2\n",
        "name\tparents\tid\nTop\t0\t1\nLeft\t1.0\t2\nLow\t1, 2\t3\n",
        "id,name,parent\n1.0,Top,\n2.0,Left,1.0\n3.0,Low,1.0|2.0\n",
        "id,name,parent\n1,Top,-\n2,Left,top\n3,Low,Top | Left\n",
    ],
)
def test_a_table_gives_parents_by_id_or_name_in_cells_or_rows(write, text):
    release = read_terminology(write("terms.csv", text))
    assert ({c.id: c.parents for c in release}, release.problems) == (
        {"1": (), "2": ("1",), "3": ("1", "2")},
        (),
    )


@pytest.mark.parametrize("extension", [".xlsx", ".parquet", ".jsonl", ".tsv"])
def test_a_terminologys_own_frame_is_a_table(obo, tmp_path, extension):
    frame = read_terminology(obo).to_frame().select("id", "name", "parents")
    if extension in (".xlsx", ".tsv"):
        frame = frame.with_columns(pl.col("parents").list.join("|"))
    write_rows(tmp_path / f"t{extension}", frame.iter_rows(named=True), frame.columns)
    assert hierarchy(tmp_path / f"t{extension}") == hierarchy(obo)


@pytest.mark.parametrize("parent", ["1,000,001", "1.000.001", "1 000 001"])
def test_a_parent_with_its_thousands_set_apart_is_one_id(write, parent):
    path = write("t.csv", f"id;name;parent\n1;One;\n1000001;Top;\n2;Low;{parent}\n")
    assert hierarchy(path)["2"] == ("1000001",)


def test_codes_keep_their_zeros(write):
    path = write("t.csv", "code,name,parent\n008,A,\n008.0,B,008\n008.00,C,008.0\n")
    assert hierarchy(path) == {"008": (), "008.0": ("008",), "008.00": ("008.0",)}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("1,Top,,\n1,Other,,\n", "row 3: 1 is named both"),
        ("9.99E+17,Top,,\n", "row 2: a spreadsheet has rounded"),
        ("1,Top,9.99e+17,\n", "row 2: a spreadsheet has rounded"),
        ("1,Top,,perhaps\n", "row 2: 'perhaps' under active"),
    ],
)
def test_an_ambiguous_table_is_refused(write, refusal, rows, expected):
    assert expected in refusal(read_terminology, write("t.csv", "id,name,parent,active\n" + rows))
