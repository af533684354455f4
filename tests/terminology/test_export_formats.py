"""Each format is read back, by another project's reader where there is one."""

import csv
import zipfile

import fastobo
import pyhornedowl
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from kgcl_schema.grammar import parser as kgcl
from stdnum import verhoeff

from medgraft import read_terminology
from medgraft.terminology import export_concepts

AWKWARD = ['The "blue" sign', "Crohn's", "a\tb", "a|b", "Wow! x", "=1+1", 'x {a="b"}', "a\\b", "é β # ; %"]
NAMESPACE, MODULE = "1000123", "11000123101"
BATCH = [
    {"name": "Low", "parents": ["new:Middle"], "synonyms": ["One", "Two"], "definition": "Said so."},
    {"name": "Middle", "parents": ["T:02"], "children": ["T:04"]},
]


def labelled(text):
    return {"name": text, "parents": ["T:01"], "synonyms": [f"{text}!", "plain"], "definition": f"Is {text}"}


@pytest.fixture
def export(obo, placed, tmp_path):
    def export(name, *requests, **options):
        return export_concepts(obo, placed(*requests), tmp_path / name, ids="T:20-T:999", **options).path

    return export


def robot_rows(path):
    """As ROBOT's table reader sees them, to which a backslash is an escape."""
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t", escapechar="\\"))


def test_robot_template(export):
    assert robot_rows(export("new.tsv", *BATCH)) == [
        ["ID", "Label", "Definition", "Synonyms", "Parents"],
        ["ID", "LABEL", "A IAO:0000115", "A oboInOwl:hasExactSynonym SPLIT=|", "SC % SPLIT=|"],
        ["T:20", "Low", "Said so.", "One|Two", "T:21"],
        ["T:21", "Middle", "", "", "T:02"],
        ["T:04", "", "", "", "T:21"],
    ]
    assert export("new.csv", *BATCH).read_text().startswith("ID,Label,")


@pytest.mark.parametrize("text", AWKWARD)
def test_a_robot_template_keeps_a_label_unless_it_is_a_formula(export, refusal, text):
    if text.startswith("="):
        assert "row 1: a spreadsheet would run" in refusal(export, "new.tsv", labelled(text))
        return
    _, templates, row = robot_rows(export("new.tsv", labelled(text)))
    synonyms = {
        synonym
        for template, cell in zip(templates, row, strict=True)
        if "Synonym" in template
        for synonym in (cell.split("|") if "SPLIT" in template else [cell])
    }
    assert (row[1], row[2], synonyms) == (text, " ".join(f"Is {text}".split()), {f"{text}!", "plain"})


def test_obo_stanzas(export):
    frames = fastobo.load(str(export("new.obo", *BATCH)), ordered=True)
    assert [(str(frame.id), [str(clause).split(" !")[0] for clause in frame]) for frame in frames] == [
        (
            "T:20",
            [
                "name: Low",
                'def: "Said so." []',
                'synonym: "One" EXACT []',
                'synonym: "Two" EXACT []',
                "is_a: T:21",
            ],
        ),
        ("T:21", ["name: Middle", "is_a: T:02"]),
        ("T:04", ["is_a: T:21"]),
    ]
    assert str(frames[2][0]).endswith("now redundant: T:02")


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.text("an \t\"'\\!{}[]|=:,é", min_size=1).map(str.strip).filter(lambda text: text[-1:] not in "\\"),
        min_size=1,
        unique_by=lambda text: tuple(text.split()),
    )
)
@example(AWKWARD)
def test_obo_keeps_any_label(export, texts):
    path = export("new.obo", *map(labelled, texts))
    for text, frame, own in zip(
        texts, fastobo.load(str(path), ordered=True), read_terminology(path), strict=True
    ):
        name, definition, synonym, *_ = frame
        assert (name.name, synonym.synonym.desc) == (text, f"{text}!")
        assert definition.definition == own.definition == " ".join(f"Is {text}".split())
        assert own.name == text.replace("\t", " ")


def test_obo_refuses_a_closing_backslash(export, refusal):
    assert "backslash" in refusal(export, "new.obo", labelled("a\\"))


def test_kgcl_in_the_python_dialect(export):
    low, definition, one, two, middle, *edges = kgcl.parse(export("new.kgcl", *BATCH).read_text())
    assert [(node.about_node, node.name) for node in (low, middle)] == [
        ("T:20", "Low"),
        ("T:21", "Middle"),
    ]
    assert [change.new_value for change in (definition, one, two)] == ["Said so.", "One", "Two"]
    assert [(type(edge).__name__, edge.subject, edge.predicate, edge.object) for edge in edges] == [
        ("PlaceUnder", "T:20", "rdfs:subClassOf", "T:21"),
        ("PlaceUnder", "T:21", "rdfs:subClassOf", "T:02"),
        ("PlaceUnder", "T:04", "rdfs:subClassOf", "T:21"),
        ("RemoveUnder", "T:04", "rdfs:subClassOf", "T:02"),
    ]


@pytest.mark.parametrize("text", AWKWARD)
def test_python_kgcl_keeps_a_label_unless_it_has_an_apostrophe(export, refusal, text):
    if "'" in text:
        assert "kgcl-java" in refusal(export, "new.kgcl", labelled(text))
        return
    node, _, synonym, *_ = kgcl.parse(export("new.kgcl", labelled(text)).read_text(encoding="utf-8"))
    assert (node.name, synonym.new_value) == (text, f"{text}!")


def test_kgcl_in_the_java_dialect(export):
    request = {"name": 'Crohn\'s "a\\b"', "parents": ["T:01"], "synonyms": ["x"], "definition": "y"}
    assert export("new.kgcl", request, format="kgcl-java").read_text().splitlines() == [
        'create class T:20 "Crohn\'s \\"a\\\\b\\""',
        'add definition "y" to T:20',
        'create exact synonym "x" for T:20',
        "create edge T:20 rdfs:subClassOf T:01",
    ]


def test_bare_codes_go_only_where_they_mean_something(write, placed, tmp_path, refusal):
    release, requests = (
        write("t.csv", "id,name,parent\nA 1,Top,\n"),
        placed({"name": "B", "parents": ["A 1"]}),
    )
    assert "prefix" in refusal(export_concepts, release, requests, tmp_path / "new.tsv", ids="X:1-9")
    [frame] = fastobo.load(str(export_concepts(release, requests, tmp_path / "new.obo", ids="1-9").path))
    assert frame[1].term.unescaped == "A 1"


@pytest.fixture
def delta(rf2, placed, tmp_path):
    def delta(*requests, name="delta.zip", release=None, **options):
        options = {"namespace": NAMESPACE, "module": MODULE} | options
        return export_concepts(release or rf2.zip(), placed(*requests), tmp_path / name, **options)

    return delta


def rows_of(result, file):
    with zipfile.ZipFile(result.path) as archive:
        [name] = [name for name in archive.namelist() if file in name and "/Delta/" in name]
        header, *rows, end = (line.split("\t") for line in archive.read(name).decode().split("\r\n"))
    assert end == [""]
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_release_plus_delta_has_the_new_concepts_in_place(rf2, delta):
    result = delta(
        {
            "name": "Low",
            "parents": ["new:Blood disease (disorder)"],
            "synonyms": ["Lower"],
            "definition": "So.",
        },
        {"name": "Blood disease (disorder)", "parents": [rf2.FINDING, rf2.DISEASE], "children": [rf2.ANEMIA]},
    )
    low, middle = (outcome.id for outcome in result.outcomes)
    for dialect in ("US", "GB"):
        merged = read_terminology(rf2.zip(), add=[result.path], dialect=dialect)
        assert (merged[low].name, merged[low].synonyms, merged[low].definition) == ("Low", ("Lower",), "So.")
        assert (merged[low].parents, merged[low].semantic_tag, merged[low].primitive) == (
            (middle,),
            "disorder",
            True,
        )
        assert (merged[middle].name, merged[middle].parents) == (
            "Blood disease",
            (str(rf2.FINDING), str(rf2.DISEASE)),
        )
        assert middle in merged[str(rf2.ANEMIA)].parents

    for file, partition in [("_Concept_", "10"), ("_Description_", "11"), ("_TextDefinition_", "11")]:
        for row in rows_of(result, file):
            assert verhoeff.is_valid(row["id"]) and row["id"][-10:-1] == NAMESPACE + partition
            assert (row["effectiveTime"], row["active"], row["moduleId"]) == ("", "1", MODULE)
    axioms = " ".join(row["owlExpression"] for row in rows_of(result, "OWLExpression"))
    ontology = pyhornedowl.open_ontology_from_string(f"Prefix(:=<http://s/>) Ontology({axioms})", "ofn")
    assert len(ontology.get_axioms()) == 3 and f"SubClassOf(:{low} :{middle})" in axioms


@pytest.mark.parametrize("text", AWKWARD)
def test_rf2_keeps_a_label_unless_it_has_a_tab(rf2, delta, refusal, text):
    request = labelled(text) | {"parents": [rf2.DISEASE]}
    if "\t" in text:
        assert "a tab" in refusal(delta, request)
        return
    result = delta(request)
    concept = read_terminology(rf2.zip(), add=[result.path])[result.outcomes[0].id]
    assert (concept.name, concept.synonyms) == (text, (f"{text}!", "plain"))


def test_sctids_avoid_all_of_the_release_and_earlier_deltas(rf2, delta, tmp_path):
    def sctid(item, partition):
        return rf2.sctid(item, partition, NAMESPACE)

    rf2.concept(sctid(1, "10"), "Outside the root", rf2.PROCEDURE)
    rf2.concept(sctid(2, "10"), "Retired", active=0)
    rf2.row("Concept", rf2.PRIMITIVE, id=sctid(3, "10"), time=20250131)
    rf2.term(rf2.PROCEDURE, "Withdrawn", id=sctid(1, "11"), active=0)
    part = read_terminology(rf2.zip(rf2.files("Full")), root="Finding", as_of="2024-01-01")
    results = [
        delta({"name": "A", "parents": [rf2.ANEMIA]}, name="a.zip", release=part),
        delta({"name": "B", "parents": [rf2.ANEMIA]}, name="b.zip", release=part),
        delta(
            {"name": "C", "parents": [rf2.ANEMIA]},
            release=part,
            after=[tmp_path / "b.zip"],
            ledger=tmp_path / "l",
        ),
    ]
    for file, partition, items in [("_Concept_", "10", range(4, 7)), ("_Description_", "11", range(2, 8))]:
        issued = [int(row["id"]) for result in results for row in rows_of(result, file)]
        assert issued == [sctid(item, partition) for item in items]
    assert len({row["id"] for result in results for row in rows_of(result, "_Language")}) == 12


def test_ids_narrow_a_namespace_and_other_formats_name_snomed_ct_their_own_way(rf2, delta):
    result = delta({"name": "A", "parents": [rf2.ANEMIA]}, name="new.kgcl", ids="500-599")
    assert result.outcomes[0].id == str(rf2.sctid(500, "10", NAMESPACE))
    assert kgcl.parse(result.path.read_text())[1].object == f"SCTID:{rf2.ANEMIA}"
    for options in ({"name": "new.kgcl", "format": "kgcl-java"}, {"name": "new.tsv"}):
        text = delta({"name": "A", "parents": [rf2.ANEMIA]}, **options).path.read_text()
        assert f"http://snomed.info/id/{rf2.ANEMIA}" in text


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"module": None}, "--module"),
        ({"module": "11000123100"}, "check its digits"),
        ({"namespace": "123"}, "7 digits"),
        ({"namespace": None, "ids": "1-9"}, "--namespace"),
        ({"ids": "T:1-T:9"}, "item numbers"),
    ],
)
def test_a_delta_needs_a_valid_namespace_and_module(rf2, delta, refusal, options, expected):
    assert expected in refusal(delta, {"name": "A", "parents": [rf2.ANEMIA]}, **options)


@pytest.mark.parametrize(
    ("request_", "parent", "expected", "noted"),
    [
        ({"name": "A"}, "FINDING", ("A", "finding"), False),
        ({"name": "A", "semantic_tag": "disorder"}, "FINDING", ("A", "disorder"), False),
        ({"name": "A (Disorder)", "semantic_tag": "finding"}, "FINDING", ("A", "disorder"), False),
        ({"name": "A (finding)"}, "DISEASE", ("A", "disorder"), True),
        ({"name": "A", "semantic_tag": "finding"}, "DISEASE", ("A", "disorder"), True),
        ({"name": "A (mild)"}, "DISEASE", ("A (mild)", "disorder"), False),
    ],
)
def test_a_delta_has_the_requests_tag_if_it_fits_the_parents(rf2, delta, request_, parent, expected, noted):
    result = delta(request_ | {"parents": [getattr(rf2, parent)]})
    [outcome] = result.outcomes
    concept = read_terminology(rf2.zip(), add=[result.path])[outcome.id]
    assert (concept.name, concept.semantic_tag) == expected
    assert bool(outcome.note) == noted


@pytest.mark.parametrize(
    ("name", "text"), [("new.kgcl", "Bell's"), ("new.tsv", "=1"), ("new.obo", "a\\"), ("new.obo", "a\x07")]
)
def test_a_refusal_names_every_row_with_the_fault(export, refusal, name, text):
    names = [text, "fine", f"{text} {text}", f"{text} or {text}"]
    message = refusal(export, name, *({"name": each, "parents": ["T:01"]} for each in names))
    assert "row 1: " in message and message.endswith("(likewise rows 3, 4).")


def test_a_placer_and_its_results_export_without_files_between(placer, refusal, tmp_path):
    placements = placer.place_all(["liver cyst", "heart ulcer"])
    export_concepts(placer, placements[0], tmp_path / "a.obo", ids="T:5000-T:5999", ledger=tmp_path / "l")
    result = export_concepts(
        placer, placements, tmp_path / "b.obo", ids="T:5000-T:5999", after=str(tmp_path / "a.obo")
    )
    assert [(each.name, each.id) for each in result.outcomes] == [
        ("liver cyst", "T:5001"),
        ("heart ulcer", "T:5002"),
    ]
    assert f"is_a: {placements[0].proposal.parents[0].id}" in result.path.read_text()
    assert "not placements" in refusal(export_concepts, placer, ["x"], tmp_path / "c.obo", ids="T:1-T:9")


def test_a_new_concept_never_takes_the_id_of_its_module(rf2, delta):
    assert str(rf2.sctid(1, "10", NAMESPACE)) == MODULE
    [outcome] = delta({"name": "A", "parents": [rf2.ANEMIA]}).outcomes
    assert outcome.id == str(rf2.sctid(2, "10", NAMESPACE))


SYNONYMS = """name,synonyms,proposed_parents,synonym_of
Fresh,,{old},
Other word,Third word|other WORD,,{old}
Novel,,,new:Fresh
{name},,,{old}
Dropped,,,
Orphan,,,new:Dropped
"""


def test_a_synonym_joins_its_concept_in_every_text_format(obo, write, tmp_path):
    sheet = write("sheet.csv", SYNONYMS.format(old="T:02", name=read_terminology(obo)["T:02"].name.upper()))

    def export(name):
        return export_concepts(obo, sheet, tmp_path / name, ids="T:20-T:99")

    result = export("new.obo")
    assert [(each.left_out, each.note) for each in result.outcomes if each.left_out == "synonym"] == [
        ("synonym", None),
        ("synonym", None),
        ("synonym", "its concept has these words already"),
        ("synonym", "the request that it is a synonym of was left out"),
    ]
    merged = read_terminology(write("merged.obo", obo.read_text() + result.path.read_text()))
    assert merged["T:02"].synonyms == ("Cardiopathy", "Other word", "Third word", "Heart trouble")
    assert merged["T:20"].synonyms == ("Novel",)
    assert robot_rows(export("new.tsv").path)[-1] == ["T:02", "", "", "Other word|Third word", ""]
    changes = kgcl.parse(export("new.kgcl").path.read_text())
    assert [type(each).__name__ for each in changes if getattr(each, "about_node", "") == "T:02"] == [
        "NewSynonym"
    ] * 2


def test_a_delta_can_hold_only_a_synonym(rf2, write, tmp_path):
    sheet = write("sheet.csv", f"name,proposed_parents,synonym_of\nThin blood (disorder),,{rf2.ANEMIA}\n")
    result = export_concepts(rf2.zip(), sheet, tmp_path / "d.zip", namespace=NAMESPACE, module=MODULE)
    before, after = (read_terminology(rf2.zip(), add=add) for add in (None, [result.path]))
    old, new = before[str(rf2.ANEMIA)], after[str(rf2.ANEMIA)]
    assert len(after) == len(before) and new.name == old.name
    assert set(new.synonyms) - set(old.synonyms) == {"Thin blood"}
