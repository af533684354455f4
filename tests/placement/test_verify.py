import json
import shutil
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import medgraft
from medgraft import MedgraftError, Placer
from medgraft.base.model_folder import writing_model
from medgraft.placement.paper.negatives import parents_siblings
from medgraft.placement.paper.protocol import _figures, draw_pairs
from medgraft.placement.trial import between_releases
from medgraft.terminology import Terminology
from medgraft.terminology.hierarchy import Hierarchy
from medgraft.terminology.rf2.generate import write_as_rf2
from medgraft.terminology.rf2.writer import Package

FAST = {"recipe": "paper", "epochs": 2, "learning_rate": 1e-3}


@pytest.fixture(scope="module")
def releases(toy_releases):
    return [medgraft.read_terminology(path) for path in toy_releases]


@pytest.fixture(scope="module")
def paper(releases, tiny_encoder):
    return Placer.fit(releases[0], encoder=tiny_encoder, strategy=2, pretrain_steps=3, **FAST)


@pytest.mark.parametrize(
    ("parent", "child", "answer"),
    [
        ("liver disorder", "liver cyst", (True, True, "model")),
        ("disorder", "liver cyst", (True, False, "model")),
        ("ear disorder", "liver cyst", (False, False, "model")),
        ("liver tumour", "liver cyst", (False, False, "model")),
        ("spleen cyst", "acute spleen cyst", (True, True, "model")),
        ("acute spleen cyst", "spleen cyst", (False, False, "model")),
        ("spleen cyst", "Spleen cyst", (False, False, "model")),
        ("Kidney Disorder", "KIDNEY CYST", (True, True, "release")),
        ("disorder", "kidney cyst", (True, False, "release")),
        ("kidney cyst", "kidney disorder", (False, False, "release")),
        ("kidney cyst", "kidney cyst", (False, False, "release")),
        ("ear disorder", "kidney cyst", (False, False, "model")),
    ],
)
def test_kinds_and_direct_children(placer, parent, child, answer):
    (verdict,) = placer.verify([(parent, child)])
    assert (verdict.is_a, verdict.direct, verdict.source) == answer
    assert verdict.is_a == (verdict.probability >= 0.5)


def test_a_parent_may_be_written_in_many_ways(placer):
    id = placer.terminology.find("kidney cyst").id
    ways = [
        id,
        id.lower(),
        id.replace(":", "_"),
        f"kidney cyst ({id})",
        f"{id} ! x",
        " cyst affecting  kidney",
    ]
    verdicts = placer.verify([(way, "large kidney cyst") for way in ways])
    assert {(each.parent_id, each.probability) for each in verdicts} == {(id, verdicts[0].probability)}


def test_an_answer_does_not_depend_on_the_other_pairs(placer):
    pairs = [("liver disorder", "liver cyst"), ("spleen cyst", "acute spleen cyst"), ("ear cyst", "eye boil")]
    alone = [placer.verify([pair])[0].probability for pair in pairs]
    assert [each.probability for each in placer.verify(pairs)] == pytest.approx(alone, abs=1e-3)
    frame = pl.DataFrame(pairs, ["Parent", "Child"], orient="row")
    assert placer.verify(frame).to_frame()["probability"].to_list() == pytest.approx(alone, abs=1e-3)
    assert len(placer.verify([])) == 0


def test_every_row_of_a_sheet_gets_an_answer_or_a_reason(run, model, tmp_path):
    rows = [
        "Pairs to check",
        "Child;PARENT",
        "liver cyst;liver disorder",
        "liver cyst;T:9000",
        "x;T:7777",
        ";ear",
    ]
    (tmp_path / "pairs.csv").write_text("\n".join([*rows, "liver cyst;liver disorder", "=big boil;boil"]))
    done = run("terms", "verify", model, tmp_path / "pairs.csv", "-o", tmp_path / "out.jsonl")
    out = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert [row["child"] for row in out] == ["liver cyst", "liver cyst", "x", "", "liver cyst", "=big boil"]
    assert [row["is_a"] for row in out[:5]] == [True, None, None, None, True]
    assert [
        "retired" in out[1]["problem"],
        "no concept" in out[2]["problem"],
        "no name" in out[3]["problem"],
    ] == [True] * 3
    assert "No answer for 3 pairs" in done.err
    assert "'boil', is not in the terminology" in done.err


def test_one_pair_on_the_command_line(run, model):
    assert "yes" in run("terms", "verify", model, "--parent", "liver disorder", "--child", "liver cyst").out
    assert run("terms", "verify", model, "--parent", "liver disorder").status == 2
    assert run("terms", "verify", model, "--parent", "T:7777", "--child", "x").status == 2


def test_an_audit_puts_a_planted_link_first(run, releases, tiny_encoder, tmp_path):
    old = releases[0]
    child, parent = (old.positions[old.find(name).id] for name in ("lung tumour", "ear disorder"))
    edges = old.hierarchy.edges
    edges[edges[:, 0] == child, 1] = parent
    Placer.fit(Terminology(old.release, old.table, edges, old.retired), encoder=tiny_encoder).save(
        tmp_path / "m"
    )
    run("terms", "verify", tmp_path / "m", "--audit", "-o", tmp_path / "audit.csv")
    audit = pl.read_csv(tmp_path / "audit.csv")
    assert len(audit) == old.is_a
    assert audit["probability"].is_sorted()
    assert audit.select("child", "parent_name", "is_a").row(0) == ("lung tumour", "ear disorder", False)


def test_a_model_of_format_1_still_places_and_verifies(model, placer, tmp_path):
    manifest = json.loads((model / "medgraft.json").read_text())
    with writing_model(
        tmp_path / "old", "placement", 1, {k: manifest[k] for k in ("release", "settings")}
    ) as old:
        shutil.copytree(model, old, dirs_exist_ok=True, ignore=shutil.ignore_patterns("medgraft.json"))
        trees = json.loads((old / "rankers/trees.json").read_text())
        del trees["is_a"], trees["direct"]
        (old / "rankers/trees.json").write_text(json.dumps(trees))
    Placer.load(tmp_path / "old").save(tmp_path / "again")
    loaded, pairs = Placer.load(tmp_path / "again"), [("ear disorder", "liver cyst")]
    assert loaded.place("liver cyst") == placer.place("liver cyst")
    assert list(loaded.verify(pairs)) == list(placer.verify(pairs))


def test_the_paper_recipe_answers_by_its_classifier_and_survives_saving(paper, placer, tmp_path):
    paper.save(tmp_path / "m")
    loaded, pairs = Placer.load(tmp_path / "m"), [("liver disorder", "liver cyst"), ("boil", "ear boil")]
    assert (loaded.settings, loaded.history) == (paper.settings, paper.history)
    assert [each["epoch"] for each in loaded.history] == [1, 2]
    assert list(loaded.verify(pairs)) == list(paper.verify(pairs)) != list(placer.verify(pairs))
    assert loaded.place("liver cyst") == paper.place("liver cyst") != placer.place("liver cyst")
    assert len(loaded.under("ear disorder").audit()) == loaded.under("ear disorder").terminology.is_a


@pytest.mark.parametrize(
    "options",
    [
        {"epochs": 2},
        {"recipe": "paper", "strategy": 3},
        {"recipe": "paper", "pretrain_steps": 5},
        FAST | {"epochs": 0},
    ],
)
def test_options_that_would_do_nothing_are_refused(releases, options):
    with pytest.raises(MedgraftError):
        Placer.fit(releases[0], **options)


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), min_size=1, max_size=25))
def test_negatives_are_siblings_of_a_parent_and_never_ancestors(links):
    hierarchy = Hierarchy(12, np.array(links))
    above, parents = hierarchy.lineage.toarray(), hierarchy.parents.toarray()
    uncles = (parents @ parents @ parents.T) & ~above
    drawn = parents_siblings(hierarchy, hierarchy.edges, np.random.default_rng(0))
    assert not above[*drawn.T].any()
    if uncles.any():
        assert len(drawn) == len(hierarchy.edges)
        assert uncles[*drawn.T].all()


def test_the_tests_false_parents_are_other_new_concepts_parents(releases):
    true, draws = draw_pairs(between_releases(*releases, 0), 0)
    assert (len(true), len(draws), len({each.tobytes() for each in draws})) == (10, 10, 10)
    for false in draws:
        assert np.array_equal(false[:, 0], true[:, 0])
        assert set(false[:, 1]) <= set(true[:, 1])
        assert not releases[1].hierarchy.lineage.toarray()[*false.T].any()


def test_always_saying_yes_scores_two_thirds():
    yes = np.ones(6, dtype=bool)
    assert vars(_figures(yes, yes)) == pytest.approx({"precision": 0.5, "recall": 1, "f1": 2 / 3})


def test_the_papers_table(run, model, toy_releases, tmp_path):
    command = ["terms", "evaluate", model, toy_releases[1], "--protocol", "paper"]
    result = json.loads(run(*command, "--json").out)
    scores = [test["is_a"]["f1"] for test in result["tests"]]
    assert (len(scores), result["minimum"]["is_a"]["f1"]) == (10, min(scores))
    assert result["average"]["is_a"]["f1"] == pytest.approx(np.mean(scores))
    assert np.mean(scores) > 0.85
    assert "Deviation" in run(*command, "-o", tmp_path / "t.csv").out
    assert pl.read_csv(tmp_path / "t.csv").shape == (14, 7)
    assert run(*command, "--retrain").status == run(*command, "--details").status == 2


def test_retraining_gives_each_test_its_own_seed(releases, tiny_encoder, monkeypatch):
    from medgraft.placement.paper import recipe

    seeds, real = [], recipe.train_classifier
    monkeypatch.setattr(
        recipe, "train_classifier", lambda *given: seeds.append(given[1].seed) or real(*given)
    )
    result = medgraft.evaluate_verification(
        *releases, retrain=True, encoder=tiny_encoder, recipe="paper", epochs=1
    )
    assert (seeds, len(result.tests)) == (list(range(10)), 10)


def test_the_documented_command_for_a_full_snomed_release(run, releases, tiny_encoder, tmp_path):
    sctids = write_as_rf2(releases[1], tmp_path / "once.zip", Package("Full", "20170731", released=True))
    added = [sctid for id, sctid in sctids.items() if id in releases[1] and id not in releases[0]]
    with ZipFile(tmp_path / "once.zip") as once, ZipFile(tmp_path / "full.zip", "w") as full:
        for name in once.namelist():
            rows = once.read(name).decode().splitlines(keepends=True)
            later = (
                row.replace("20170731", "20180131") if any(map(row.count, added)) else row for row in rows
            )
            full.writestr(name, "".join(later))
    done = run(
        *("terms", "evaluate", tmp_path / "full.zip", tmp_path / "full.zip", "--root", "disorder"),
        *("--as-of", "2017-07-31", "--new-as-of", "2018-01-31", "--protocol", "paper", "--recipe", "paper"),
        *("--strategy", 2, "--pretrain-steps", 2, "--encoder", tiny_encoder),
    )
    assert "paper, strategy 2: 10 real and as many false links" in done.out


@pytest.fixture(scope="module")
def coded(tiny_encoder, tmp_path_factory):
    rows = "id,name,parent\n100001,disorder,\nK00.1,kidney disorder,100001\n100013,kidney cyst,K00.1"
    rows += "\n5,ear,100001"
    (path := tmp_path_factory.mktemp("coded") / "t.csv").write_text(rows)
    return Placer.fit(medgraft.read_terminology(path), encoder=tiny_encoder)


@pytest.mark.parametrize(
    "row",
    [
        {"parent": "K00.1 |kidney disorder|", "child": "100013 |Renal cyst|"},
        {"parent": "k00.1 kidney disorder", "child": "kidney cyst (100013)"},
        {"parent": "K00.1 ! kidney", "child": 100013.0},
        {"Parent ID": "", "Parent name": "kidney disorder", "Child ID": "100013", "Child name": "Renal cyst"},
        {"parent_id": "K00.1", "parent": "", "Preferred term": "kidney cyst"},
        {"parent": "K00.1", "parent name": "kidney disorder", "child id": "100013"},
    ],
)
def test_ids_count_however_they_are_written(coded, row):
    (verdict,) = coded.verify([row])
    assert (verdict.parent_id, verdict.child_id, verdict.direct, verdict.source) == (
        "K00.1",
        "100013",
        True,
        "release",
    )


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ({"parent": "K99.9", "child": "boil"}, "no concept"),
        ({"parent": "ear", "child": "1.00013E+05"}, "no concept"),
        ({"parent": "ear; kidney cyst", "child": "boil"}, "several parents"),
        ({"parent 1": "K00.1", "parent 2": "ear", "child": "boil"}, "several parents"),
        ({"parent id": "K00.1", "parent name": "ear", "child": "boil"}, "different concepts"),
        ({"parent": "ear", "child": "5 alpha boil"}, None),
        ({"parent": "ear", "child": "boil", "child id": "999999"}, None),
    ],
)
def test_a_doubtful_reference_gets_a_reason_and_a_new_name_an_answer(coded, row, problem):
    (verdict,) = coded.verify([row])
    assert problem in verdict.problem if problem else (verdict.source, verdict.child_id) == ("model", None)


def test_a_stray_quote_loses_no_row(coded, tmp_path):
    (tmp_path / "p.csv").write_text('parent,child\near,"boil\nkidney disorder,cyst"\near,sore\n')
    with pytest.raises(MedgraftError, match="stray quote"):
        coded.verify(tmp_path / "p.csv")


def test_a_saved_paper_model_retrains_from_the_heads_it_started_with(releases, tiny_encoder, tmp_path):
    from medgraft.encoder.language_model import LanguageModel

    LanguageModel(tiny_encoder, seed=9).save(tmp_path / "bert")
    (first := Placer.fit(releases[0], encoder=tmp_path / "bert", **FAST)).save(tmp_path / "m")
    shutil.rmtree(tmp_path / "bert")
    assert Placer.load(tmp_path / "m").update(releases[0]).history == first.history
