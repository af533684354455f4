"""Labels and rules as people really write them."""

import json
import random
from dataclasses import replace

import pytest

from medgraft import MedgraftError, Note, Scorer
from medgraft.severity.evaluation import evaluate


@pytest.fixture
def labelled(reports):
    """Reports whose `t` runs through the labels given."""
    return lambda *labels, count=36: [
        replace(note, fields={"t": labels[number % len(labels)]})
        for number, note in enumerate(reports(count))
    ]


@pytest.fixture
def rules(tmp_path):
    def write(*rows):
        (tmp_path / "rules.csv").write_text("\n".join(["target,pattern,label", *rows]))
        return tmp_path / "rules.csv"

    return write


@pytest.mark.parametrize("form", ["Stage {}b.", "Stage {}A.", "STAGE {}c", "stage {}"])
def test_roman_substages_are_read_and_hidden(reports, form):
    def notes(seed):
        stages = random.Random(seed).choices(range(4), k=60)
        return [
            replace(
                note, text=f"{note.text} {form.format(['I', 'II', 'III', 'IV'][s])}", fields={"t": str(s + 1)}
            )
            for note, s in zip(reports(60), stages, strict=True)
        ]

    scorer = Scorer.fit(notes(0), "t", deidentify=False)
    shown, hidden = (evaluate(notes(1), scorer=scorer, hide_stated=x).agreements[1] for x in (False, True))
    assert shown.report.size == 60 and shown.report.accuracy.value == 1 and hidden.report.accuracy.value < 0.5


@pytest.mark.parametrize(
    ("cells", "categorical", "labels"),
    [
        (["1", "2", "Unknown", "pending", "not recorded"], (), (1, 2)),
        (["T1", "T2", "T1", "T2", "t 2"], (), ("T1", "T2")),
        (["yes", "no", "yes", "no", "TRUE"], (), ("no", "yes")),
        (["042", "42", "10811000202116109"], ["t"], ("042", "10811000202116109", "42")),
        (["A1", "B1"], (), ("A1", "B1")),
    ],
)
def test_spellings_are_merged_and_codes_are_kept(labelled, cells, categorical, labels):
    assert Scorer.fit(labelled(*cells), "t", categorical=categorical).scales["t"].labels == labels


@pytest.mark.parametrize(
    "cells", [["T2", "pT2", "T1"], ["Stage II", "stage 2"], ["II", "2", "3"], ["yes", "1"]]
)
def test_likely_variants_of_one_label_are_refused(labelled, cells):
    with pytest.raises(MedgraftError, match="spell each label one way"):
        Scorer.fit(labelled(*cells), "t")


def test_rare_text_reaches_neither_the_model_nor_the_terminal(run, labelled, table, tmp_path):
    notes = labelled("low", "high")
    notes[8] = replace(notes[8], fields={"t": "ask Dr Zorblatt"})
    notes[:6] = [replace(note, patient_id=None, text=f"{note.text} It is quuxoid.") for note in notes[:6]]
    outcome = run("notes", "train", table(notes), "--target", "t", "-o", tmp_path / "model")
    assert "note 9: only one patient" in outcome.err and "high (18), low (17)" in outcome.err
    saved = b"".join(file.read_bytes() for file in (tmp_path / "model").iterdir()) + outcome.err.encode()
    assert b"Zorblatt" not in saved and b"quuxoid" not in saved


def test_a_voter_is_not_marked_on_labels_that_it_learnt():
    chance, words = random.Random(0), [f"w{one}{other}" for one in "abcdefghij" for other in "klmnopqrst"]
    notes = [
        Note(
            str(n), " ".join(chance.sample(words, 20)), str(n), fields={"t": chance.choice("ab") * (n < 250)}
        )
        for n in range(300)
    ]
    training = Scorer.fit(notes, "t", weak="majority", voters=["default"], deidentify=False).training
    assert training["voters"][0]["accuracy"] < 0.7 and training["validation"]["t"]["notes"] == 50


@pytest.mark.parametrize("gold", [["1", "", ""], ["n/a"]])
def test_rules_add_their_labels_to_the_scale(labelled, rules, gold):
    voting = rules("T,lining,1", "t,muscle,2", "t,fat,3")
    assert Scorer.fit(labelled(*gold), "t", weak="majority", voters=[], rules=voting).scales["t"].labels == (
        1,
        2,
        3,
    )
    with pytest.raises(MedgraftError, match="fewer than two classes"):
        Scorer.fit(labelled(*gold), "t", weak="majority", rules=rules("t,lining,1"))


def test_rules_that_miss_the_scale_are_reported(stager_folder, rules):
    with pytest.raises(MedgraftError, match="row 2: the label must be one of 1, 2, 3"):
        Scorer.load(stager_folder, rules=rules("Stage,lining,T1"))
    scored = Scorer.load(stager_folder, rules=rules(r"STAGE,(T\d),")).score(
        "Muscle is infiltrated here, T2."
    )[0]
    assert scored["stage"].source == "model" and "not on the model's scale" in scored.flags[0]


def test_an_answer_that_is_no_step_does_not_reorder_the_steps(rules):
    notes = [
        Note("1", f"T{read}", fields={"t": label}) for read, label in [("2", "10"), ("3a", "3"), ("3", "3")]
    ]
    report = evaluate(notes, scorer=Scorer(rules=rules(r"t,T(\w+),"))).agreements[0].report
    assert (report.mae.value, report.coverage.value) == (4, pytest.approx(2 / 3))


def test_evaluation_matches_other_spellings_or_says_that_it_cannot(labelled):
    scorer = Scorer.fit(labelled("TRUE", "FALSE", "FALSE"), "t")
    assert evaluate(labelled("yes", "No", "no"), "T", scorer=scorer).agreements[0].report.accuracy.value == 1
    with pytest.raises(MedgraftError, match="is one of the model's"):
        evaluate(labelled("present", "absent"), scorer=scorer)


def test_a_stated_step_that_training_lacked_holds(labelled):
    notes = [replace(note, fields={"edss": note.fields["t"]}) for note in labelled("1", "2", "3")]
    score = Scorer.fit(notes).score("Her EDSS is 7.5 today.", min_confidence=1)[0]["edss"]
    assert (score.value, score.source) == (7.5, "stated") and score.probability > 0.8


def test_targets_on_the_command_line(run, stager_folder, reports, table, tmp_path):
    notes = table(reports(6))
    outcome = run(
        "notes", "evaluate", notes, "--model", stager_folder, "--json", "--target", "Stage", "organ"
    )
    assert {row["target"] for row in json.loads(outcome.out)} == {"stage", "organ"}
    train = ("notes", "train", notes, "-o", tmp_path / "model", "--target", "stage")
    assert "also a field of stage" in run(*train, "stage_source").err
    assert "go with --recipe ms-bert" in run(*train, "--disk-budget", "1").err
