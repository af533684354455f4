import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import medgraft
from medgraft.encoder.language_model import LanguageModel

MARKER = "Zebulon Quixworth"


@pytest.fixture
def notes(tmp_path):
    text = (
        f"Patient: {MARKER}\nMr. {MARKER} has a kidney cyst with nephrosis, mild nephrosis, no nephrosis. "
        + "acute skin ulcer " * 30
    )
    rows = [
        {"id": n, "patient_id": f"p{n % 6}", "text": text + "rarewordx" * (n % 6 == 0)} for n in range(18)
    ]
    (path := tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return path


def cached_tokens():
    return list(Path(os.environ["MEDGRAFT_CACHE"]).rglob("tokens.int32"))


def same_weights(*folders):
    first, second = (load_file(folder / "model.safetensors") for folder in folders)
    return first.keys() == second.keys() and all(np.array_equal(first[name], second[name]) for name in first)


def test_a_terminology_teaches_both_objectives_and_the_result_is_an_encoder(
    run, toy_releases, tiny_encoder, tmp_path
):
    options = ["--encoder", tiny_encoder, "--epochs", 12, "--learning-rate", 3e-3, "--batch-size", 16]
    done = run("pretrain", toy_releases[1], "-o", tmp_path / "e", *options, "--json")
    result = json.loads(done.out)
    assert set(result["after"]) == {"masked_loss", "next_sentence_loss"}
    assert result["after"]["masked_loss"] < result["before"]["masked_loss"] - 0.2
    assert len(result["history"]) == 12
    assert not any(Path(os.environ["MEDGRAFT_CACHE"]).glob("checkpoints/*"))
    assert (
        run("terms", "train", toy_releases[0], "-o", tmp_path / "m", "--encoder", tmp_path / "e").status == 0
    )


def test_notes_are_deidentified_and_tokenised_once(run, notes, tiny_encoder, tmp_path, monkeypatch):
    options = ["--encoder", tiny_encoder, "--steps", 2, "--new-words", 9]
    first = run("pretrain", notes, "-o", tmp_path / "a", *options)
    assert "Masked words" in first.out
    assert "Next sentence" not in first.out
    tokenizer = LanguageModel(tmp_path / "a").tokenizer
    text = tokenizer.decode(np.fromfile(*cached_tokens(), dtype="<i4"))
    assert "kidney cyst" in text
    assert "quixworth" not in text.replace(" ", "")
    assert "nephrosis" in tokenizer.get_vocab()
    assert "rarewordx" not in tokenizer.get_vocab()
    assert not any(Path(os.environ["XDG_DATA_HOME"]).rglob("*.key"))

    monkeypatch.setattr("medgraft.training.corpus.Corpus.of", None)
    assert "Reusing the tokens" in run("pretrain", notes, "-o", tmp_path / "b", *options).err
    assert same_weights(tmp_path / "a", tmp_path / "b")


def test_changed_notes_are_tokenised_again(notes, tiny_encoder, tmp_path):
    for _ in range(2):
        medgraft.pretrain(notes, tmp_path / "a", encoder=tiny_encoder, steps=1)
        notes.write_text(notes.read_text().replace("ulcer", "tumour"))
    assert len(cached_tokens()) == 2


def test_identifiable_tokens_are_kept_only_on_request(notes, tiny_encoder, tmp_path):
    options = {"encoder": tiny_encoder, "steps": 1, "deidentify": False}
    assert "quixworth" not in medgraft.pretrain(notes, tmp_path / "a", new_words=9, **options).new_words
    medgraft.pretrain(medgraft.read_notes(notes), tmp_path / "a", tokens=tmp_path / "kept", **options)
    assert not cached_tokens()
    assert len(list(tmp_path.glob("kept/*/tokens.int32"))) == 1


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id,text\n1,kidney cyst\n", [], "two patients"),
        ("id,text\n" + "1,kidney cyst\n" * 9, ["--new-words", 5], "fewer patient ids"),
        (f"{MARKER},b\n1,2\n", [], "has no text column"),
        ("id,name,parent,notes\nA,a,,x\nB,b,A,y\n", [], "could hold a terminology or notes"),
        (f"id,name,parent_id,story\n1,{MARKER},,x\n2,b,1,y\n", [], "could hold a terminology or notes"),
        ("id,text\n1,\n2,\n", [], "has any text"),
        ("id,text\n1,a\n2,b\n", ["--epochs", 0], "epochs must be 1 or more"),
        ("id,text\n1,a\n2,b\n", ["--root", "x", "--kind", "notes"], "give one kind"),
    ],
)
def test_mistakes_get_one_sentence(run, tiny_encoder, tmp_path, content, options, message):
    (tmp_path / "in.csv").write_text(content)
    done = run("pretrain", tmp_path / "in.csv", "-o", tmp_path / "e", "--encoder", tiny_encoder, *options)
    assert (done.status, message in done.err, MARKER in done.err) == (2, True, False)
    assert not (tmp_path / "e").exists()


def test_nothing_else_is_overwritten(notes, tiny_encoder, model, tmp_path):
    with pytest.raises(medgraft.MedgraftError, match="holds a placement model"):
        medgraft.pretrain(notes, model, encoder=tiny_encoder)
    with pytest.raises(medgraft.MedgraftError, match="overwrite"):
        medgraft.pretrain(notes, tmp_path / "e", encoder=tiny_encoder, tokens=tmp_path / "e/tokens")
    with pytest.raises(medgraft.MedgraftError, match="overwrite"):
        medgraft.pretrain(notes, tiny_encoder, encoder=tiny_encoder)


def test_a_killed_run_resumes_to_the_same_weights(toy_releases, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

    def command(output):
        options = ["-o", tmp_path / output, "--encoder", tiny_encoder, "--steps", "150", "--batch-size", "8"]
        return [sys.executable, "-m", "medgraft", "pretrain", toy_releases[1], *options]

    with subprocess.Popen(
        command("resumed"), env=os.environ | {"MEDGRAFT_CHECKPOINT_SECONDS": "0"}
    ) as victim:
        while victim.poll() is None and not any(
            Path(os.environ["MEDGRAFT_CACHE"]).glob("checkpoints/*/*.safetensors")
        ):
            time.sleep(0.01)
        time.sleep(0.1)
        victim.kill()
    assert victim.returncode == -signal.SIGKILL
    assert "Resuming from step" in subprocess.run(command("resumed"), capture_output=True, text=True).stderr
    subprocess.run(command("whole"), check=True)
    assert same_weights(tmp_path / "resumed", tmp_path / "whole")


def test_two_processes_learn_what_one_does(toy_releases, tiny_encoder, tmp_path):
    """Without dropout, sharing out each batch leaves the average gradient, and so the loss, as it was."""
    model = LanguageModel(tiny_encoder)
    model.model.config.hidden_dropout_prob = model.model.config.attention_probs_dropout_prob = 0
    model.save(tmp_path / "steady")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]
    launch += ["--main_process_ip", "127.0.0.1", "--main_process_port", str(port), "-m", "medgraft"]
    command = ["terms", "train", toy_releases[0], "-o", tmp_path / "two", "--encoder", tmp_path / "steady"]
    command += ["--recipe", "paper", "--batch-size", "31", "--learning-rate", "1e-3", "--device", "cpu"]
    environment = os.environ | {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    subprocess.run([*launch, *command], check=True, timeout=200, env=environment)

    options = {"encoder": tmp_path / "steady", "recipe": "paper", "batch_size": 31, "learning_rate": 1e-3}
    medgraft.Placer.fit(medgraft.read_terminology(toy_releases[0]), **options).save(tmp_path / "one")
    start, one, two = (
        load_file(tmp_path / folder / "model.safetensors")["bert.pooler.dense.weight"].ravel()
        for folder in ("steady", "one/classifier", "two/classifier")
    )
    assert np.corrcoef(one - start, two - start)[0, 1] > 0.98
