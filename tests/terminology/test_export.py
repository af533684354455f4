"""Which requests are exported, under which parents, and with which ids."""

import csv
import re
import sqlite3
from contextlib import closing
from dataclasses import asdict

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from medgraft import read_terminology
from medgraft.base.model_folder import writing_model
from medgraft.base.table_writer import write_rows
from medgraft.terminology import export_concepts

IDS = "T:20-T:99"


@pytest.fixture
def export(obo, placed, tmp_path):
    def export(*requests, ids=IDS, release=obo, **options):
        return export_concepts(release, placed(*requests), tmp_path / "new.obo", ids=ids, **options)

    return export


@pytest.fixture
def parents_after(obo, write):
    """Each concept's parents, by name, once an export is appended to the release."""

    def parents_after(result):
        merged = read_terminology(write("merged.obo", obo.read_bytes() + result.path.read_bytes()))
        assert merged.problems == ()
        return {concept.name: {merged[id].name for id in concept.parents} for concept in merged}

    return parents_after


def new_ids(result):
    return [outcome.id for outcome in result.outcomes]


@pytest.mark.parametrize("extension", [".jsonl", ".parquet", ".csv", ".tsv", ".xlsx"])
def test_every_form_of_placed_gives_the_same_export(obo, tmp_path, parents_after, extension):
    def request(id, name, parents, children=(), synonyms=(), duplicate_of=None):
        row = {"id": id, "name": name, "definition": None, "duplicate_of": duplicate_of, "problem": None}
        if extension in (".jsonl", ".parquet"):
            proposal = {
                "parents": [
                    {"id": id, "name": "x", "probability": 0.5, "new": "new:" in id} for id in parents
                ],
                "children": [{"id": id, "name": "x", "probability": 0.5} for id in children],
                "confidence": 0.5,
            }
            return row | {"synonyms": list(synonyms), "proposal": proposal, "parents": [{"id": "T:01"}]}
        lists = {"synonyms": synonyms, "proposed_parents": parents, "proposed_children": children}
        cells = {key: "|".join(item.replace("|", "\\|") for item in items) for key, items in lists.items()}
        return row | cells | {"parents": "T:01", "confidence": 0.5}

    rows = [
        request("", "Low", ["new:=A|B", "T:03"], synonyms=["x|y", "z"]),
        request("7", "=A|B", ["T:02"], ["T:04"]),
        request("7", "Cardiopathy", ["T:01"], duplicate_of="T:02"),
        request("7", "Nowhere", []),
    ]
    write_rows(tmp_path / f"placed{extension}", rows, list(rows[0]))
    result = export_concepts(obo, tmp_path / f"placed{extension}", tmp_path / "new.obo", ids=IDS)
    parents = parents_after(result)
    assert (parents["Low"], parents["=A|B"]) == ({"=A|B", "Inflammation"}, {"Heart disease"})
    assert "=A|B" in parents["Carditis"] and len(parents) == 6
    assert read_terminology(result.path)["T:20"].synonyms == ("x|y", "z")
    assert result.to_frame().select("request_id", "id", "left_out").rows() == [
        ("", "T:20", None),
        ("7", "T:21", None),
        ("7", None, "duplicate"),
        ("7", None, "no proposed parent"),
    ]


def test_a_curators_edits_are_understood(obo, write, tmp_path, parents_after):
    sheet = "Batch 4;;\n\nName;Proposed parents;Definition\nA; t_02 | inflammation ;\n;;\n"
    sheet += 'B;New: a;"Two\nlines"\n'
    result = export_concepts(obo, write("edited.csv", sheet), tmp_path / "new.obo", ids=IDS)
    assert parents_after(result).items() >= {"A": {"Heart disease", "Inflammation"}, "B": {"A"}}.items()
    assert 'def: "Two lines"' in result.path.read_text()


def test_a_parent_left_out_as_a_duplicate_gives_way_to_its_target(export, parents_after):
    result = export(
        {"name": "Of existing", "parents": ["new:Cardiopathy"]},
        {"name": "Of retired", "parents": ["new:Cardiac illness"]},
        {"name": "Of request", "parents": ["new:Twin"]},
        {"name": "Of namesake", "parents": ["new:Original"]},
        {"name": "Cardiopathy", "duplicate_of": "T:02"},
        {"name": "Cardiac illness", "duplicate_of": "T:11"},
        {"name": "Twin", "duplicate_of": "new:Original"},
        {"name": "Original", "duplicate_of": "new:Original"},
        {"name": "Original", "parents": ["T:03"]},
    )
    parents = parents_after(result)
    assert parents["Of existing"] == parents["Of retired"] == {"Heart disease"}
    assert parents["Of request"] == parents["Of namesake"] == {"Original"}


def test_all_that_is_left_out_is_reported_by_count_and_row(export, parents_after, caplog):
    result = export(
        {"name": "Orphan"},
        {"name": "Child", "parents": ["new:Orphan"]},
        {"name": "Grandchild", "parents": ["new:Child"]},
        {"name": "Half", "parents": ["new:Child", "T:01"]},
        {"name": "", "parents": ["T:01"]},
        {"name": "carditis", "parents": ["T:01"]},
        {"name": "Carditis", "parents": ["T:01"]},
    )
    assert (result.exported, parents_after(result)["Half"]) == (2, {"Disease"})
    assert [record.message for record in caplog.records] == [
        "Left out 1 request (no proposed parent): row 1.",
        "Left out 2 requests (parent left out): rows 2, 3.",
        "Check 1 request (one of its parents was left out): row 4.",
        "Left out 1 request (no name): row 5.",
        "Check 1 request (another concept has the same name): row 6.",
        "Left out 1 request (repeat of an earlier row): row 7.",
    ]


@pytest.mark.parametrize(
    ("requests", "expected"),
    [
        ([{"name": "A", "parents": ["T:77"]}], "row 1: small.obo has no concept 'T:77'"),
        ([{"name": "A", "parents": ["T:11"]}], "use T:02"),
        ([{"name": "A", "parents": ["T:01"], "children": ["T:77"]}], "no concept 'T:77'"),
        ([{"name": "A", "parents": ["new:B"]}], "no other request is named 'B'"),
        ([{"name": "A", "parents": ["new:B"]}, {"name": "B", "parents": ["new:A"]}], "its own ancestor"),
        ([{"name": "A", "parents": ["T:04"], "children": ["T:02"]}], "its own ancestor"),
        ([{"name": "A", "parents": ["new:B"]}, {"name": "B", "duplicate_of": "new:B"}], "row 2: no other"),
        ([{"name": n, "parents": [p]} for n, p in [("A", "new:B"), ("B", "T:01"), ("B", "T:02")]], "2 and 3"),
        ([{"name": "A\nB", "parents": ["T:01"]}], "line break"),
        ([{"name": "A"}], "Every request"),
    ],
)
def test_a_batch_that_cannot_be_imported_is_refused_and_nothing_is_written(
    export, refusal, tmp_path, requests, expected
):
    assert expected in refusal(export, *requests)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["placed.jsonl", "small.obo"]


def test_a_sheet_that_was_not_placed_is_refused(obo, write, refusal, tmp_path):
    for text in ("id,name,parent\n1,A,T:01\n", "name,proposed_parents\n"):
        assert "terms place" in refusal(
            export_concepts, obo, write("r.csv", text), tmp_path / "o.obo", ids=IDS
        )


def batch(*names):
    return [{"name": name, "parents": ["T:02"]} for name in names]


@pytest.mark.parametrize(
    "ids", ["T:01-T:14", "T:01..14", "T:01 to T:14", "http://purl.obolibrary.org/obo/T_01-14"]
)
def test_ids_avoid_active_retired_and_alternative_ones_and_fill_gaps_last(export, ids):
    assert new_ids(export(*batch("A", "B", "C"), ids=ids)) == ["T:13", "T:14", "T:05"]


def test_ids_avoid_the_same_number_spelled_another_way(export, write):
    release = write("o.csv", "id,name,parent\nT:02,Top,\nhttp://example.org/x/EX_0001,A,T:02\nex:2,B,T:02\n")
    assert new_ids(export(*batch("C"), ids="EX:001-EX:003", release=release)) == ["EX:003"]


@pytest.mark.parametrize("ids", [None, "T:20", "T:99-T:20", "T:1-U:9", "many"])
def test_ids_come_only_from_a_range_that_the_user_gives(export, refusal, ids):
    assert "HP:9000001-HP:9000999" in refusal(export, *batch("A"), ids=ids)


def test_a_later_export_takes_other_ids_and_the_same_concept_keeps_its_own(export, refusal):
    assert new_ids(export(*batch("A", "B"), ids="T:20-T:22")) == ["T:20", "T:21"]
    assert "1 free of the 2" in refusal(export, *batch("C", "D"), ids="T:20-T:22")
    assert new_ids(export(*batch("E", "B"), ids="T:20-T:22")) == ["T:22", "T:21"]


def test_a_refused_export_uses_up_no_ids(obo, placed, export, refusal, tmp_path):
    refusal(export_concepts, obo, placed(*batch("Crohn's")), tmp_path / "new.kgcl", ids=IDS)
    assert new_ids(export(*batch("A"))) == ["T:20"]


@pytest.mark.parametrize("extension", [".tsv", ".obo", ".kgcl"])
def test_an_export_from_another_machine_is_avoided(obo, placed, export, tmp_path, extension):
    earlier = tmp_path / f"earlier{extension}"
    export_concepts(obo, placed(*batch("A", "B")), earlier, ids=IDS, ledger=tmp_path / "theirs.sqlite")
    assert new_ids(export(*batch("C"), after=[earlier])) == ["T:22"]


def test_a_newer_ledger_is_refused(export, refusal, tmp_path):
    export(*batch("A"), ledger=tmp_path / "ids.sqlite")
    with closing(sqlite3.connect(tmp_path / "ids.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.execute("PRAGMA user_version = 2")
    (tmp_path / "new.obo").unlink()
    assert "newer medgraft" in refusal(export, *batch("B"), ledger=tmp_path / "ids.sqlite")


def test_a_ledger_that_is_none_is_refused_and_left_alone(export, refusal, write):
    other = write("notes.txt", "Not a ledger. " * 20)
    assert "--ledger" in refusal(export, *batch("A"), ledger=other)
    assert other.read_text() == "Not a ledger. " * 20


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sets(st.sampled_from("ABCDEFGH"), min_size=1), max_size=3), st.integers(1, 15))
def test_no_id_ever_names_two_things(export, tmp_path_factory, batches, first):
    ledger = tmp_path_factory.mktemp("ledger") / "ids.sqlite"
    names = dict.fromkeys(["T:01", "T:02", "T:03", "T:04", "T:11", "T:12"], "in the release")
    for requests in batches:
        for outcome in export(
            *batch(*sorted(requests)), ids=f"T:{first:02}-{first + 14}", ledger=ledger
        ).outcomes:
            assert names.setdefault(outcome.id, outcome.name) == outcome.name
            assert first <= int(outcome.id[2:]) <= first + 14


def test_a_model_of_one_hierarchy_avoids_the_ids_of_the_whole_release(run, obo, placed, tmp_path):
    part, model = read_terminology(obo, root="T:02"), tmp_path / "model"
    with writing_model(model, "placement", 1, {"release": asdict(part.release)}) as folder:
        (folder / "terminology").mkdir()
        part.save(folder / "terminology")
    arguments = [model, placed(*batch("A"), {"name": "B"}), "-o", tmp_path / "new.tsv", "--ids", "T:01-T:05"]
    outcome = run("terms", "export", *arguments, "--report", tmp_path / "report.tsv")
    assert outcome.status == 0 and re.search("row 2.*\nWrote 1 new concept", outcome.err)
    with (tmp_path / "report.tsv").open() as report:
        assert [row["id"] for row in csv.DictReader(report, delimiter="\t")] == ["T:05", ""]
    assert run("terms", "export", *arguments, "--dialect", "GB").status == 2
    assert "is a model" in run("terms", "info", model).err


def test_the_command_refuses_to_overwrite_an_input_or_guess_a_format(run, obo, placed, tmp_path):
    for options, expected in [
        (["-o", obo], "overwrite"),
        (["-o", tmp_path / "new.txt"], "--format"),
        (["-o", tmp_path / "new.txt", "--format", "owl"], "kgcl-java"),
        (["-o", tmp_path / "new.zip"], "not RF2"),
        (["-o", tmp_path / "new.tsv", "--report", tmp_path / "new.tsv"], "overwrite"),
    ]:
        outcome = run("terms", "export", obo, placed(*batch("A")), "--ids", IDS, *options)
        assert outcome.status == 2 and expected in outcome.err
