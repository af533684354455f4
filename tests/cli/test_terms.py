import json
import subprocess
import sys

import polars as pl
import pytest

import medgraft
from medgraft.placement import Placer


@pytest.fixture
def sheet(tmp_path):
    (tmp_path / "requests.csv").write_text(
        "id,name\nr1,spleen cyst\nr1,acute spleen cyst\nr3,\nr4,=lung tumor\n"
    )
    return tmp_path / "requests.csv"


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_place_writes_one_row_per_request(run, model, sheet, tmp_path):
    outcome = run("terms", "place", model, sheet, "-o", tmp_path / "out.jsonl", "--top", 3)
    rows = records(tmp_path / "out.jsonl")
    assert (outcome.status, outcome.out) == (0, "")
    assert [(row["id"], len(row["parents"])) for row in rows] == [("r1", 3), ("r1", 3), ("r3", 0), ("r4", 3)]
    assert rows[0]["parents"][0].keys() >= {"id", "name", "probability"}
    assert rows[3]["duplicates"][0]["name"] == "lung tumour"
    assert "request 3: It has no name." in outcome.err


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet", "jsonl"])
def test_from_requests_to_a_file_that_imports(run, model, toy_releases, sheet, tmp_path, suffix):
    placed, stanzas = tmp_path / f"placed.{suffix}", tmp_path / "new.obo"
    assert run("terms", "place", model, sheet, "-o", placed).status == 0
    assert run("terms", "export", model, placed, "-o", stanzas, "--ids", "T:5000-T:5999").status == 0
    (tmp_path / "merged.obo").write_text(toy_releases[0].read_text() + "\n" + stanzas.read_text())
    merged = medgraft.read_terminology(tmp_path / "merged.obo")
    assert len(merged) == len(medgraft.read_terminology(toy_releases[0])) + 2
    assert merged.find("acute spleen cyst").parents == (merged.find("spleen cyst").id,)
    assert merged.find("spleen cyst").parents == (merged.find("spleen disorder").id,)


def test_a_name_is_answered_on_screen(run, model):
    outcome = run("terms", "place", model, "--name", "[bold]liver cyst", "--parent", "eye disorder")
    assert "[bold]liver cyst" in outcome.out
    assert outcome.out.index("liver disorder") < outcome.out.index("Requested parent")


def test_root_limits_a_model(run, model, tmp_path):
    run(
        "terms",
        "place",
        model,
        "--name",
        "liver cyst",
        "--root",
        "eye disorder",
        "-o",
        tmp_path / "out.jsonl",
    )
    assert all("eye" in parent["name"] for parent in records(tmp_path / "out.jsonl")[0]["parents"])


def test_a_release_is_trained_on_once_until_it_changes(run, toy_releases, tiny_encoder, tmp_path):
    release = tmp_path / "release.obo"
    trained = []
    for source in (toy_releases[0], toy_releases[0], toy_releases[1]):
        release.write_text(source.read_text().replace("data-version", "remark"))
        options = ["--name", "eye rash", "--root", "eye disorder", "--encoder", tiny_encoder]
        outcome = run("terms", "place", release, *options)
        assert "eye disorder" in outcome.out
        trained.append("Training" in outcome.err)
    assert trained == [True, False, True]


def test_train_then_move_to_the_next_release(run, toy_releases, tiny_encoder, tmp_path):
    old, new = toy_releases
    folder = tmp_path / "model"
    assert (
        run("terms", "train", old, "-o", folder, "--root", "eye disorder", "--encoder", tiny_encoder).status
        == 0
    )
    assert run("terms", "train", new, "-o", folder, "--from", folder).status == 0
    terminology = Placer.load(folder).terminology
    assert terminology.release.version == "new"
    assert set(terminology.table["name"]) == set(
        medgraft.read_terminology(new, root="eye disorder").table["name"]
    )


def test_evaluate_two_releases(run, model, toy_releases, tmp_path):
    outcome = run("terms", "evaluate", model, toy_releases[1], "--details", "-o", tmp_path / "each.csv")
    assert all(text in outcome.out for text in ("8 of 10", "Hits@10", "TF-IDF", "cosine", "Moved children"))
    assert pl.read_csv(tmp_path / "each.csv")["rank"].count() == 8


def test_evaluate_holds_concepts_out_of_one_release(run, toy_releases, tiny_encoder):
    figures = json.loads(run("terms", "evaluate", toy_releases[1], "--encoder", tiny_encoder, "--json").out)
    ours, _, cosine = (ranking["hits_at_1"]["value"] for ranking in figures["rankings"])
    assert figures["scored"] >= 10 and ours > cosine


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("place MODEL missing.csv -o out.csv", "does not exist"),
        ("place MODEL colours.csv -o out.csv", "no name column"),
        ("place MODEL requests.csv -o requests.csv", "overwrite the input"),
        ("place MODEL requests.csv -o out.doc", "table format"),
        ("place MODEL requests.csv --top 0", "from 1 to"),
        ("place MODEL requests.csv --dialect GB", "is a trained model"),
        ("place MODEL requests.csv --root nothing -o out.csv", "no concept 'nothing'"),
        ("place MODEL", "either a sheet"),
        ("place colours.csv requests.csv -o out.csv", "colours.csv"),
        ("train OLD -o out --root nothing", "no concept 'nothing'"),
        ("train OLD -o out --root T:0014", "no IS-A links"),
        ("train OLD -o out --recipe slow", "no recipe"),
        ("train OLD -o colours.csv", "other than a model"),
        ("train missing.obo -o out", "does not exist"),
    ],
)
def test_a_mistake_is_one_sentence_and_writes_nothing(
    run, model, toy_releases, sheet, tmp_path, monkeypatch, command, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "colours.csv").write_text("id,colour\n1,red\n")
    paths = {"MODEL": model, "OLD": toy_releases[0]}
    outcome = run("terms", *(paths.get(word, word) for word in command.split()))
    assert (outcome.status, len(outcome.err.splitlines())) == (2, 1)
    assert message in outcome.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["colours.csv", "requests.csv"]


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        (["--help"], {"numpy", "polars", "torch"}),
        (["terms", "info", "OLD"], {"torch", "lightgbm", "sklearn"}),
    ],
)
def test_light_commands_import_nothing_heavy(toy_releases, arguments, heavy):
    arguments = [str(toy_releases[0]) if word == "OLD" else word for word in arguments]
    program = [sys.executable, "-X", "importtime", "-c", "from medgraft.cli import main; main()"]
    done = subprocess.run([*program, *arguments], capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and not imported & heavy
