"""The neural recipes, the user's own rules, and weak supervision."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from medgraft import MedgraftError, Scorer
from medgraft.base.outputs import cache_folder
from medgraft.encoder.windows import WindowedEncoder
from medgraft.severity.learning import ensemble, weak
from medgraft.severity.learning.convolution import Convolution
from medgraft.severity.learning.recipe import Recipe

RULES = "target,pattern,label,name\nstage,category (\\d),,written\n"
RULES += "stage,muscle,2,depth\nstage,\\bfat\\b,3,depth\n"


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "rules.csv").write_text(RULES + "stage,lining,1,lining\n")
    return tmp_path / "rules.csv"


def partly_labelled(notes, labelled):
    return [
        note if number < labelled else replace(note, fields={"stage": "", "organ": ""})
        for number, note in enumerate(notes)
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {"recipe": "ms-bert"},
        {"recipe": "ms-bert", "over": "chunks"},
        {"recipe": "ms-bert", "fine_tune": True},
        {"recipe": "word2vec-cnn", "encoder": None},
        {"recipe": "default"},
    ],
    ids=str,
)
def test_a_recipe_trains_saves_and_loads(settings, reports, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(ensemble, "_WORTHWHILE", -np.inf)  # the untrained encoder is of no help
    scorer = Scorer.fit(reports(30), ["stage", "organ"], epochs=2, **{"encoder": tiny_encoder, **settings})
    assert [epoch["epoch"] for epoch in scorer.training["history"]] == [1, 2]
    assert not [path for path in cache_folder().rglob("*") if path.is_file()]
    texts = ["Fat", reports(1)[0].text, " ".join(note.text for note in reports(12))]
    scores = [note.scores for note in scorer.score(texts)]
    scorer.save(tmp_path / "model")
    loaded = Scorer.load(tmp_path / "model")
    assert [loaded.score(text)[0].scores for text in texts] == scores
    assert all(one["stage"].value in (1, 2, 3) and one["organ"].source == "model" for one in scores)
    assert (tmp_path / "model" / "encoder").exists() == (settings["recipe"] != "word2vec-cnn")


def test_ms_bert_learns_and_reads_to_the_end_of_a_long_note(reports, tiny_encoder):
    scorer = Scorer.fit(reports(150), "stage", recipe="ms-bert", encoder=tiny_encoder, epochs=25)
    assert scorer.training["validation"]["stage"]["accuracy"] > 0.8
    filler = "The margins are inked. Sections are submitted. " * 30
    ends = ["The growth is confined to the lining.", "The growth breaches the wall and reaches fat."]
    low, high = (note["stage"].probabilities for note in scorer.score([filler + end for end in ends]))
    assert low[1] > high[1] and high[3] > low[3]


def test_frozen_vectors_are_computed_once_and_the_budget_changes_no_result(
    reports, tiny_encoder, monkeypatch
):
    calls, frozen = [], WindowedEncoder.frozen
    monkeypatch.setattr(WindowedEncoder, "frozen", lambda *given: calls.append(1) or frozen(*given))
    settings = {"recipe": "ms-bert", "encoder": tiny_encoder, "epochs": 2}
    roomy = Scorer.fit(reports(30), ["stage", "organ"], **settings)
    assert len(calls) == 30
    tight = Scorer.fit(reports(30), ["stage", "organ"], disk_budget=5e-5, **settings)
    assert len(calls) > 70 and tight.training["history"] == roomy.training["history"]


def test_the_convolution_and_its_gradients_are_those_of_conv1d():
    torch.manual_seed(0)
    layer = Convolution(8)
    notes = [torch.randn(length, 8, requires_grad=True) for length in (1, 9, 64, 70)]
    padded = (torch.nn.functional.pad(note, (0, 0, 0, max(0, 10 - len(note)))).T for note in notes)
    plain = torch.stack([torch.cat([one(x).relu().amax(dim=1) for one in layer.filters]) for x in padded])
    ours, slope = layer(notes), torch.randn_like(plain)
    torch.testing.assert_close(ours, plain)
    found, expected = (torch.autograd.grad(x, [*notes, *layer.parameters()], slope) for x in (ours, plain))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)


def test_rules_alone_and_before_a_model(run, rules, stager_folder, reports, table, tmp_path):
    texts = ["Category 1, then CATEGORY 3. Muscle is infiltrated.", "Category 9. Specimen of liver."]
    assert [note["stage"].value for note in Scorer(rules=rules).score([*texts, "Nil."])] == [3, 9, None]
    ruled, off_scale = Scorer.load(stager_folder, rules=rules).score(texts)
    assert (ruled["stage"].value, ruled["stage"].source) == (3, "stated")
    assert ruled["stage"].evidence[0].text == "CATEGORY 3" and off_scale["stage"].source == "model"
    figures = json.loads(run("notes", "evaluate", table(reports(12)), "--rules", rules, "--json").out)
    assert (figures[0]["target"], figures[0]["accuracy"]) == ("stage", 1)


@pytest.mark.parametrize(
    ("row", "message"), [("stage,(,1", "row 2: the pattern is no regular"), ("stage,fat,", "gives no label")]
)
def test_a_bad_rule_is_named(row, message, tmp_path):
    (tmp_path / "rules.csv").write_text(f"target,pattern,label\n{row}\n")
    with pytest.raises(MedgraftError, match=message):
        Scorer(rules=tmp_path / "rules.csv")


def test_the_edss_hybrid_takes_the_stated_score(reports, tiny_encoder, tmp_path):
    notes = [replace(note, fields={"edss": note.fields["stage"]}) for note in reports(24)]
    Scorer.fit(notes, recipe="ms-bert", encoder=tiny_encoder, epochs=1).save(tmp_path / "model")
    alone, hybrid = (
        Scorer.load(tmp_path / "model", hybrid=x).score("EDSS 6.5 today.")[0] for x in (False, True)
    )
    assert alone["edss"].source == "model" and (hybrid["edss"].value, hybrid["edss"].source) == (
        6.5,
        "stated",
    )


def test_rules_alone_can_label_every_note(rules, reports):
    notes = partly_labelled(reports(60), 0)
    scorer = Scorer.fit(notes, "stage", rules=rules, weak="majority")
    voters = {one["voter"]: one for one in scorer.training["voters"]}
    assert voters["written"] | {"target": 0} == {
        "target": 0,
        "voter": "written",
        "coverage": 0.5,
        "overlaps": 0.5,
        "conflicts": 0,
        "accuracy": None,
    }
    assert (
        scorer.training["notes"] == 60 and scorer.score("Only the lining is involved.")[0]["stage"].value == 1
    )


@pytest.mark.parametrize(("train_on", "learnt"), [("silver", 60), ("silver+gold", 90)])
def test_the_label_model_joins_rules_and_models(train_on, learnt, run, rules, reports, table, tmp_path):
    notes = table(partly_labelled(reports(90), 30))
    options = ["--weak", "label-model", "--rules", rules, "--voter", "default", "--train-on", train_on]
    outcome = run("notes", "train", notes, "--target", "stage", "-o", tmp_path / "model", *options)
    assert outcome.status == 0 and "conflicts" in outcome.out
    training = Scorer.load(tmp_path / "model").training
    accuracy = {one["voter"]: one["accuracy"] for one in training["voters"]}
    assert accuracy == dict.fromkeys(["written", "depth", "lining", "default model", "label-model"], 1)
    assert training["notes"] == learnt and training["validation"]["stage"] == {
        "notes": 6,
        "accuracy": 1,
        "macro_f1": 1,
    }


def test_a_tie_or_silence_gives_no_silver_label():
    ballots = {"a": np.array([0, 1, -1, 2]), "b": np.array([0, 2, -1, -1])}
    assert weak.combine(ballots, np.ones(4, bool), 3, Recipe(weak="majority")).tolist() == [0, -1, -1, 2]


def test_the_label_model_needs_three_voters_and_its_library(reports, tmp_path, monkeypatch):
    (tmp_path / "rules.csv").write_text(RULES)
    notes = partly_labelled(reports(30), 0)
    with pytest.raises(MedgraftError, match="needs three voters, and stage has 2"):
        Scorer.fit(notes, "stage", rules=tmp_path / "rules.csv", weak="label-model")
    monkeypatch.setitem(sys.modules, "gensim.models", None)
    with pytest.raises(MedgraftError, match=r"pip install 'medgraft\[baselines\]'"):
        Scorer.fit(reports(30), "stage", recipe="word2vec-cnn")
