import json
import subprocess
import sys

import pytest

from medgraft import read_terminology
from medgraft.terminology import diff_terminologies, summarize_terminology


@pytest.fixture
def later(obo, write):
    text = obo.read_text().replace("name: Carditis\nis_a: T:02\nis_a: T:03", "name: =Pancarditis\nis_a: T:01")
    text = text.replace("id: T:03\nname: Inflammation", "id: T:05\nname: Swelling\nalt_id: T:03")
    return write("later.obo", text)


def test_info_counts(run, obo):
    facts = json.loads(run("terms", "info", obo, "--json").out)
    expected = {
        "concepts": 4,
        "is_a": 4,
        "roots": 1,
        "leaves": 1,
        "several_parents": 1,
        "synonyms": 2,
        "retired": 1,
    }
    assert facts.items() >= (expected | {"format": "OBO", "version": "2024-01-01"}).items()
    assert facts["branches"][0] == {"id": "T:02", "name": "Heart disease", "concepts": 2}
    assert json.loads(run("terms", "info", obo, "--json", "--root", "Carditis").out)["concepts"] == 1
    assert "Heart disease" in run("terms", "info", obo).out
    assert summarize_terminology(read_terminology(obo)).to_frame()["is_a"].to_list() == [4]


def test_show_gives_the_preferred_term_and_parents(run, rf2):
    concept = json.loads(run("terms", "show", rf2.zip(), rf2.ANEMIA, "--json", "--dialect", "GB").out)
    assert (concept["id"], concept["name"], concept["synonyms"]) == (str(rf2.ANEMIA), "Anaemia", ["Anemia"])
    assert concept["parents"] == concept["primitive_ancestors"] == [str(rf2.DISEASE)]
    assert f"{rf2.DISEASE}  Disease" in run("terms", "show", rf2.zip(), "anaemia").out


def test_a_mistake_is_one_line_and_status_2(run, obo):
    for arguments in (["show", obo, "T:99"], ["info", obo, "--root", "T:99"], ["diff", obo, obo, "-o", obo]):
        outcome = run("terms", *arguments)
        assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)


def test_diff_lists_each_kind_of_change(obo, later):
    changes = diff_terminologies(read_terminology(obo), read_terminology(later))
    assert changes.to_frame().rows() == [
        ("added", "T:05", "Swelling", None, ["T:01"], [], []),
        ("retired", "T:03", "Inflammation", "Inflammation", [], ["T:01"], ["T:05"]),
        ("renamed", "T:04", "=Pancarditis", "Carditis", ["T:01"], ["T:02", "T:03"], []),
        ("moved", "T:04", "=Pancarditis", "Carditis", ["T:01"], ["T:02", "T:03"], []),
    ]


def test_a_concept_that_leaves_the_root_is_moved_and_not_retired(run, obo, later):
    changes = json.loads(run("terms", "diff", obo, later, "--root", "Heart disease", "--json").out)
    assert changes["counts"] == {"added": 0, "retired": 0, "renamed": 1, "moved": 1}


def test_diff_prints_and_writes(run, obo, later, tmp_path):
    assert "Swelling" in run("terms", "diff", obo, later).out
    assert run("terms", "diff", obo, later, "-o", tmp_path / "changes.csv").status == 0
    assert "moved,T:04,'=Pancarditis,Carditis,T:01,T:02|T:03," in (tmp_path / "changes.csv").read_text()
    assert run("terms", "diff", obo, obo, "-o", tmp_path / "none.parquet").status == 0


def test_diff_compares_two_dates_of_one_full_release_or_a_delta(run, rf2):
    base, draft = rf2.files("Full"), rf2.another("draft", 20240131)
    draft.concept(rf2.sctid(2000), "Newer", rf2.DISEASE)
    full = rf2.another("full", 0).zip(base | draft.files("Full"))
    for arguments in (
        [full, full, "--as-of", "2023-06-30"],
        [rf2.zip(), rf2.zip(), "--new-add", draft.zip()],
    ):
        changes = json.loads(run("terms", "diff", *arguments, "--json").out)
        assert [change["name"] for change in changes["added"]] == ["Newer"]


def test_the_readers_import_no_torch():
    check = "import sys, medgraft.terminology; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
