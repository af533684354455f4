"""The default recipe, through the command and the API."""

import json
import random
import subprocess
import sys
from dataclasses import replace

import pytest

from medgraft import MedgraftError, Note, Scorer, calculate_edss, read_notes
from medgraft.severity.calculator import STEPS
from medgraft.severity.evaluation import evaluate


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def relabelled(notes, **columns):
    return [
        replace(note, fields={name: str(label(number)) for name, label in columns.items()})
        for number, note in enumerate(notes)
    ]


def test_train_score_and_evaluate_by_command(run, reports, table, tmp_path):
    model, out, new = tmp_path / "model", tmp_path / "out.jsonl", reports(12, seed=1)
    trained = run("notes", "train", table(reports(60)), "--target", "stage", "organ", "-o", model)
    assert trained.status == 0 and "no organ label for 12 notes" in trained.err
    assert run("notes", "score", table(new, "new.csv"), "--model", model, "-o", out).status == 0
    for note, row in zip(new, rows(out), strict=True):
        assert (row["id"], row["stage"], row["stage_source"]) == (note.id, int(note.fields["stage"]), "model")
        assert row["organ"] in note.text and row["stage"] in row["stage_range"]
        assert sum(one["probability"] for one in row["stage_probabilities"]) == pytest.approx(1, abs=1e-3)
        assert row["organ"] in row["organ_evidence"][0]["text"]
    figures = json.loads(run("notes", "evaluate", tmp_path / "new.csv", "--model", model, "--json").out)
    stage = {one["notes"]: one for one in figures if one["target"] == "stage"}
    assert (stage["stated"]["size"], stage["unstated"]["size"], stage["all"]["macro_f1"]) == (6, 6, 1)
    assert [one["mae"] for one in figures if one["target"] == "organ"] == [None] * 3
    assert "plausible" in run("notes", "score", tmp_path / "new.csv", "--model", model).out


def test_fit_reads_the_label_columns_itself(reports, table):
    scorer = Scorer.fit(read_notes(table(reports(30))), targets=["stage"])
    assert scorer.scales["stage"].labels == (1, 2, 3)
    assert (scorer.training["notes"], scorer.training["patients"]) == (30, 15)


def test_batching_and_saving_change_nothing(stager, stager_folder, reports):
    notes = reports(100, seed=2)
    together = stager.score(notes, workers=2)
    assert list(Scorer.load(stager_folder).score(notes[::-1], workers=1))[::-1] == list(together)
    assert [stager.score(note)[0] for note in notes[:5]] == list(together[:5])


def test_evidence_has_the_offsets_of_the_input(stager):
    text = "Patient: Mrs Wilhelmina Featherstonehaugh, tel 020 7946 0958.\n"
    text += "Spec\x00imen of liver. Muscle is infiltrated."
    scored = stager.score(text)[0]
    assert (scored["stage"].value, scored["stage"].evidence[0].text) == (2, "Muscle is infiltrated.")
    for passage in (*scored["stage"].evidence, *scored["organ"].evidence):
        assert text[passage.start : passage.end] == passage.text


def test_empty_and_short_notes(stager):
    empty, marks, short = stager.score(["", " ... ", "Fat is reached"])
    for note in (empty, marks):
        assert note["stage"].value is note["stage"].probability is None
        assert note.flags == ("The note has no words to score.",)
        assert list(note.record()) == stager.columns
    assert short["stage"].value == 3 and "very short" in short.flags[0]


def test_it_abstains_below_the_confidence_given(stager):
    vague, clear = stager.score(
        ["Received in formalin today.", "The growth enters the muscle. Final category 2."], min_confidence=0.9
    )
    assert (vague["stage"].value, vague["stage"].source) == (None, None)
    assert vague["stage"].probability < 0.9 and len(vague["stage"].range) > 1
    assert clear["stage"].value == 2
    with pytest.raises(MedgraftError, match="from 0 to 1"):
        stager.score("text", min_confidence=80)


def test_random_labels_give_no_confidence(reports):
    chance = random.Random(0)
    scorer = Scorer.fit(relabelled(reports(150), coin=lambda _: chance.choice("ab")), "coin", workers=1)
    assert max(note["coin"].probability for note in scorer.score(reports(40, seed=3))) < 0.75


def test_a_saved_model_holds_no_identifier_and_no_rare_word(reports, tmp_path):
    notes = [replace(note, text=f"{note.text} Seen by Dr Okonkwo.") for note in reports(40)]
    # In eight notes, but of only four patients.
    notes[:8] = [replace(note, text=f"{note.text} There is xanthomatosis.") for note in notes[:8]]
    Scorer.fit(notes, "stage").save(tmp_path / "model")
    saved = b"".join(file.read_bytes() for file in (tmp_path / "model").iterdir()).lower()
    assert b"formalin" in saved and b"okonkwo" not in saved and b"xanthomatosis" not in saved


def test_hiding_the_written_score_shows_what_is_inferred(reports):
    def notes(seed):
        chance = random.Random(seed)
        grades = [chance.randint(1, 3) for _ in range(60)]
        written = [
            replace(n, text=f"{n.text} Risk rG{g}b.") for n, g in zip(reports(60), grades, strict=True)
        ]
        return relabelled(written, risk=grades.__getitem__)

    scorer = Scorer.fit(notes(0), "risk")
    shown, hidden = (evaluate(notes(1), scorer=scorer, hide_stated=hide).agreements for hide in (False, True))
    assert shown[0].report.accuracy.value == 1 and hidden[0].report.accuracy.value < 0.55
    assert hidden[1].notes == "stated" and hidden[1].report.size == 60
    assert (
        sum(map(sum, hidden[0].confusion.counts)) == sum(one.size for one in hidden[0].calibration.bins) == 60
    )


def test_edss_keeps_stated_and_derived_scores_and_learns_the_rest():
    texts = {
        2.0: "MS review. She keeps up her hobby of hill climbing.",
        6.0: "MS review. She walks with a cane for 100 metres.",
        8.0: "MS review. The hoist and the carers are in place.",
    }
    notes = [
        Note(
            f"{n}{step}",
            text + f" EDSS today is {step}." * (n % 3 == 0),
            f"{n}{step}",
            fields={"edss": str(step)},
        )
        for n in range(12)
        for step, text in texts.items()
    ]
    scorer = Scorer.fit(notes, ["EDSS"])
    assert scorer.scales["edss"].labels == STEPS
    scored = scorer.score([*texts.values(), "EDSS was 2.0 in 2019 and is 3.5 today."])
    found = [(note["edss"].value, note["edss"].source) for note in scored]
    assert [found[0], found[1], found[3]] == [(2.0, "model"), (6.0, "derived"), (3.5, "stated")]
    assert found[2][0] == 8.0 and scored[3].past[0].edss == 2.0
    hidden = evaluate(
        [Note("1", texts[2.0] + " EDSS 3.5 today.", fields={"edss": "3.5"})], scorer=scorer, hide_stated=True
    )
    assert hidden.agreements[1].confusion.counts == ((0, 0, 0), (1, 0, 0))


@pytest.mark.parametrize(
    ("target", "label", "message"),
    [
        ("edss", lambda n: 0.5 if n == 6 else n % 2 + 1, "note 7: edss must be 0, or 1 to 10"),
        ("edss", lambda n: 11 if n == 6 else n % 2 + 1, "note 7: edss must be 0, or 1 to 10"),
        ("grade", lambda n: "tow" if n == 6 else n % 2, "note 7: grade is not a number"),
        ("grade", lambda n: 1, "a single class of grade"),
        ("grade", lambda n: n % 2 if n < 12 else "n/a", "for only 6 patients"),
        ("grade", lambda n: "", "has no grade labels"),
    ],
)
def test_unusable_labels_are_refused(run, reports, table, tmp_path, target, label, message):
    notes = table(relabelled(reports(30), **{target: label}))
    outcome = run("notes", "train", notes, "--target", target, "-o", tmp_path / "model")
    assert outcome.status == 2 and message in outcome.err and not (tmp_path / "model").exists()


def test_gaps_and_empty_notes_are_left_out_and_counted(run, reports, table, tmp_path):
    notes = relabelled(reports(40), edss=lambda n: "n/a" if n < 3 else ("2,5", "6")[n % 2])
    notes[5] = replace(notes[5], text="")
    outcome = run("notes", "train", table(notes), "-o", tmp_path / "model", "--json")
    assert "3 notes, 3 of them marked n/a" in outcome.err and "Left out 1 note" in outcome.err
    assert json.loads(outcome.out)["notes"] == 36


def test_corrections_come_before_the_notes_own_labels(run, reports, table, tmp_path):
    notes, fixes = reports(60), tmp_path / "fixes.csv"
    lines = [f"{note.id},{'7' if note.fields['stage'] == '3' else ''}" for note in notes]
    fixes.write_text("\n".join(["id,Stage", "n2,5", *lines, "gone,1"]))
    outcome = run(
        "notes", "train", table(notes), "--target", "stage", "--labels", fixes, "-o", tmp_path / "m"
    )
    assert "1 id that the notes lack" in outcome.err
    assert Scorer.load(tmp_path / "m").scales["stage"].labels == (1, 2, 7)


def test_words_can_be_steps(run, reports, table, tmp_path):
    notes = table(relabelled(reports(45), size=lambda n: ("none", "Mild", "severe ")[n % 3]))
    arguments = ("notes", "train", notes, "--target", "size", "-o", tmp_path / "m", "--order")
    assert run(*arguments, "size=none,mild,severe").status == 0
    scorer = Scorer.load(tmp_path / "m")
    assert scorer.scales["size"].ordered and scorer.score("Muscle is infiltrated.")[0]["size"].value == "mild"
    assert "note 3: size must be one of none, mild" in run(*arguments, "size=none,mild").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--recipe", "bert"], "'bert' is not a recipe"),
        (["--fine-tune"], "go with --recipe ms-bert"),
        (["--train-on", "silver"], "add --weak"),
        (["--categorical", "organ"], "is not a target"),
        (["--target", "text"], "cannot be a target"),
        (["--weak", "majority"], "nothing to vote on"),
    ],
)
def test_options_that_do_not_fit_are_refused(run, reports, table, tmp_path, options, message):
    outcome = run("notes", "train", table(reports(30)), "--target", "stage", "-o", tmp_path / "m", *options)
    assert outcome.status == 2 and message in outcome.err


def test_a_model_without_an_encoder_needs_no_torch(stager_folder):
    code = f"import sys, medgraft; medgraft.Scorer.load({str(stager_folder)!r}).score('Fat.'); "
    subprocess.run([sys.executable, "-c", code + "assert 'torch' not in sys.modules"], check=True)


def test_the_edss_follows_from_the_subscores_and_can_be_exported(run, table, tmp_path):
    parts, states = (
        {"pyramidal": "knees", "sensory": "soles", "cerebellar": "hands"},
        ["fine", "off", "bad", "gone"],
    )
    chance, notes = random.Random(0), []
    for number in range(100):
        grades = {name: chance.randrange(4) for name in parts}
        text = " ".join(f"Has {states[grade]}{parts[name]}." for name, grade in grades.items())
        fields = {
            name: str(value) for name, value in (grades | {"edss": calculate_edss(**grades).edss}).items()
        }
        notes.append(Note(str(number), text, str(number), fields=fields))
    alone = evaluate(notes[40:], scorer=Scorer.fit(notes[:40], "edss")).agreements[0].report.accuracy.value
    Scorer.fit(notes[:40], ["edss", *parts]).save(tmp_path / "model")
    scores, visits = tmp_path / "scores.parquet", tmp_path / "visits.jsonl"
    assert run("notes", "score", table(notes[40:]), "--model", tmp_path / "model", "-o", scores).status == 0
    assert run("notes", "export", scores, "-o", visits).status == 0
    right = [
        row["edss"] == float(note.fields["edss"]) for row, note in zip(rows(visits), notes[40:], strict=True)
    ]
    assert sum(right) / 60 > alone + 0.05 and rows(visits)[0]["edss_source"] == "model"


def test_scores_of_other_targets_are_no_registry_export(run, stager_folder, reports, table, tmp_path):
    run("notes", "score", table(reports(2)), "--model", stager_folder, "-o", tmp_path / "scores.csv")
    outcome = run("notes", "export", tmp_path / "scores.csv", "-o", tmp_path / "visits.csv")
    assert outcome.status == 2 and "has no EDSS or subscore" in outcome.err


def test_a_label_for_an_id_that_two_notes_share_is_refused(tmp_path):
    (tmp_path / "fixes.csv").write_text("id,stage\na,2\n")
    notes = read_notes([{"id": "a", "text": text, "stage": 1} for text in ("small", "large")])
    with pytest.raises(MedgraftError, match="same id"):
        Scorer.fit(notes, targets=["stage"], labels=tmp_path / "fixes.csv")
