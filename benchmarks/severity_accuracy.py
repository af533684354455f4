"""T stage on the TCGA pathology reports: the published methods and the default.

    python benchmarks/severity_accuracy.py DATA WORK [ROW ...]

Each row's result is kept in the folder WORK, and is not run again. The rows of one run share their
de-identified notes, frozen vectors and voters in memory (about 8 GB);
each is charged the time that those first took.
"""

import argparse
import hashlib
import json
import random
import re
import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

import medgraft
from medgraft import Scorer
from medgraft.encoder.windows import WindowedEncoder
from medgraft.jobs import ordered_map
from medgraft.metrics.classification import calibration
from medgraft.metrics.ordinal import ordinal_report
from medgraft.severity.learning import fitting, model, weak
from medgraft.severity.learning.mentions import Mentions
from medgraft.severity.learning.recipe import Recipe
from medgraft.severity.patterns import read_patterns

TARGET, STATED = "t_stage", re.compile(r"pT\s?[1-4]")
PATTERNS = [r"pT\s?([1-4])", r"\b[ycr]?T\s?([1-4])[a-d]?\W{0,3}p?N", r"(?:stage|TNM)\W+[ycr]?T\s?([1-4])"]
EPOCHS, WORD2VEC_EPOCHS, PRETRAINING_STEPS, LABELLED = 8, 20, 200, 0.3
MS_BERT = {"recipe": "ms-bert", "epochs": EPOCHS}


class Bench:
    def __init__(self, data: Path, work: Path, limit: int | None) -> None:
        self.work, self.rules = work, work / "rules.tsv"
        work.mkdir(parents=True, exist_ok=True)
        self.rules.write_text("target\tpattern\n" + "".join(f"{TARGET}\t{one}\n" for one in PATTERNS))
        self.train, self.test = (
            list(medgraft.read_notes(data / "pathology" / f"{name}.jsonl.gz", fields=[TARGET]))[:limit]
            for name in ("train", "test")
        )
        self.charged: dict[str, float] = {}
        self.shared: dict[str, tuple] = {}

    def kept(self, name: str, make, *, charge: bool = True):
        """What `make` gives, from an earlier row if there was one."""
        if name in self.shared:
            value, seconds = self.shared[name]
            self.charged.setdefault(name, seconds if charge else 0)
            return value
        started = time.monotonic()
        value = make()
        self.shared[name] = value, time.monotonic() - started
        self.charged[name] = 0
        return value

    def share(self) -> None:
        """Put `kept` before the slow steps that rows have in common."""
        frozen, fit_voter, combine = WindowedEncoder.frozen, fitting.fit_voter, weak.combine
        reader, read = model.Reader(deidentify=True, rules=False), {}
        for name, notes in (("train", self.train), ("test", self.test)):
            self.kept(f"read {name}", lambda notes=notes: list(ordered_map(reader, notes)))
            readings, seconds = self.shared[f"read {name}"]
            read |= {note.id: (one, seconds / len(notes)) for note, one in zip(notes, readings, strict=True)}

        def reading(note, **_):
            one, self.charged[f"read {note.id}"] = read[note.id]
            return one

        def vectors(encoder, tokens):
            weights = next(encoder.model.encoder.parameters())[0].detach().cpu().numpy()
            key = hashlib.sha256(weights.tobytes() + tokens.ids.tobytes()).hexdigest()
            return self.kept(f"vectors/{key}", lambda: frozen(encoder, tokens).clone())

        def voter(name, examples, recipe):
            def make():
                (self.work / name).mkdir(exist_ok=True)
                epochs = WORD2VEC_EPOCHS if name == "word2vec-cnn" else recipe.epochs
                fit_voter(name, examples, replace(recipe, epochs=epochs)).save(self.work / name)

            self.kept(name, make)
            return self.voter(name, examples.scales[0])

        def combined(ballots, learn_from, *rest):
            self.kept("ballots", lambda: (ballots, learn_from), charge=False)
            return combine(ballots, learn_from, *rest)

        model.read, WindowedEncoder.frozen, fitting.fit_voter, weak.combine = (
            reading,
            vectors,
            voter,
            combined,
        )

    def voter(self, name, scale):
        return model.recipe_module(name).load(self.work / name, [Mentions(scale, {})], None)

    def timed(self, work):
        self.charged, started = {}, time.monotonic()
        return work(), time.monotonic() - started + sum(self.charged.values())

    def row(self, name: str, notes=None, *, workers=1, **settings) -> dict:
        folder = self.work / f"model {name}"
        if not folder.exists():
            scorer, seconds = self.timed(
                lambda: Scorer.fit(notes or self.train, TARGET, workers=workers, **settings)
            )
            scorer.save(folder)
            (self.work / f"seconds {name}").write_text(str(seconds))
        return self.tested(Scorer.load(folder), name, workers)

    def tested(self, scorer: Scorer, trained_as: str | None, workers=1) -> dict:
        scored, seconds = self.timed(lambda: scorer.score(self.test, workers=workers))
        result = {"answers": [note[TARGET].value for note in scored], "score": seconds}
        result["probabilities"] = [note[TARGET].probability for note in scored]
        result["ranges"] = [note[TARGET].range for note in scored]
        file = self.work / f"seconds {trained_as}"
        return result | {
            "training": scorer.training,
            "train": float(file.read_text()) if file.exists() else 0,
        }

    def pretrained(self) -> dict:
        folder = self.work / "pretrained"
        if not folder.exists():
            _, seconds = self.timed(lambda: medgraft.pretrain(self.train, folder, steps=PRETRAINING_STEPS))
            (self.work / "seconds pretraining").write_text(str(seconds))
        return {"seconds": float((self.work / "seconds pretraining").read_text())}

    def weakly(self, train_on: str) -> dict:
        shown = set(random.Random(0).sample(range(len(self.train)), round(LABELLED * len(self.train))))
        notes = [note if row in shown else replace(note, fields={}) for row, note in enumerate(self.train)]
        return self.row(train_on, notes, weak="label-model", rules=self.rules, train_on=train_on, **MS_BERT)

    def label_model(self) -> dict:
        """The voters of the silver rows, voting on the test file."""
        if "ballots" not in self.shared:
            shutil.rmtree(self.work / "model silver", ignore_errors=True)
            self.weakly("silver")
        (ballots, learn_from), _ = self.shared["ballots"]
        scale = Scorer.load(self.work / "model silver").scales[TARGET]

        def vote():
            readings, every = [model.read(note) for note in self.test], np.ones(len(self.test), dtype=bool)
            new = weak.rule_ballots(scale, read_patterns(self.rules), self.test, readings)
            for name in Recipe().voters:
                new[f"{name} model"] = weak.model_votes(self.voter(name, scale), readings, every, 1)[:, 0]
            both = {name: np.concatenate([votes, new[name]]) for name, votes in ballots.items()}
            rows = np.concatenate([learn_from, ~every])
            return weak.combine(both, rows, len(scale.labels), Recipe(weak="label-model"))[len(learn_from) :]

        places, seconds = self.timed(vote)
        trained = sum(self.shared[name][1] for name in Recipe().voters)
        return {
            "answers": [None if p < 0 else scale.labels[p] for p in places],
            "score": seconds,
            "train": trained,
        }


ROWS = {
    # First, as they share nothing, and so are timed just as a user runs them.
    "default": lambda b: b.row("default", workers=None),
    "pretrain": Bench.pretrained,
    "patterns": lambda b: b.tested(Scorer(rules=b.rules), None),
    "word2vec-cnn": lambda b: b.row("word2vec-cnn", recipe="word2vec-cnn", epochs=WORD2VEC_EPOCHS),
    "chunks": lambda b: b.row("chunks", recipe="ms-bert", over="chunks", epochs=20),
    "tokens": lambda b: b.row("tokens", **MS_BERT),
    "hybrid": lambda b: b.tested(Scorer.load(b.work / "model tokens", rules=b.rules), "tokens"),
    "pretrained": lambda b: b.row("pretrained", encoder=b.work / "pretrained", **MS_BERT),
    "silver": lambda b: b.weakly("silver"),
    "silver+gold": lambda b: b.weakly("silver+gold"),
    "label-model": Bench.label_model,
    "fine-tuned": lambda b: b.row("fine-tuned", b.train[:40], recipe="ms-bert", fine_tune=True, epochs=1),
    "bert-base": lambda b: b.row(
        "bert-base", b.train[:20], recipe="ms-bert", encoder="bert-base-uncased", epochs=3
    ),
}
UNSHARED = ("default", "pretrain")
ON_A_SUBSET = ("fine-tuned", "bert-base")


def line(name: str, result: dict, test) -> str:
    test = test[: len(result["answers"])]
    truth, answers = np.array([int(note.fields[TARGET]) for note in test]), np.array(result["answers"], float)
    stated = np.array([bool(STATED.search(note.text)) for note in test])
    every, *parts = (
        ordinal_report([*truth[rows]], [*answers[rows]]) for rows in (truth > 0, stated, ~stated)
    )
    cells = [
        name,
        str(every.macro_f1),
        *(f"{x.value:.3f}" for x in (every.macro_f1, every.micro_f1, every.weighted_f1)),
    ]
    cells += [
        " / ".join(f"{x.value:.3f}" for x in (one.macro_f1, one.micro_f1, one.weighted_f1)) for one in parts
    ]
    cells += [f"{result['train']:.0f} s", f"{result['score']:.0f} s", f"{(truth != answers).sum()} errors"]
    if None not in (shares := result.get("probabilities", [None])):
        held = np.mean([label in steps for label, steps in zip(truth, result["ranges"], strict=True)])
        cells += [
            f"calibration error {calibration(shares, list(truth == answers)).error:.3f}, in range {held:.3f}"
        ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--limit", type=int, help="Use only this many reports of each file.")
    arguments = parser.parse_args()
    bench, shared = Bench(arguments.data, arguments.work, arguments.limit), False
    test = bench.test
    for name in (name for name in ROWS if name in (arguments.rows or ROWS)):
        file = bench.work / f"result {name}.json"
        if not file.exists():
            if name not in UNSHARED and not shared:
                bench.share()
                shared = True
            bench.test = test[:10] if name in ON_A_SUBSET else test
            file.write_text(json.dumps(ROWS[name](bench)))
        result = json.loads(file.read_text())
        print(line(name, result, test) if "answers" in result else f"{name}: {result}", flush=True)
    print(f"{torch.get_num_threads()} threads, {time.process_time():.0f} s of processor time")


if __name__ == "__main__":
    main()
