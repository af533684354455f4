"""Training speed beside the stock Hugging Face Trainer, on the same examples and batch size.

python benchmarks/training_speed.py DATA [--steps N] [--encoder NAME] [WORK...]

Each line gives examples a second and the held-out loss afterwards, which the same code measures for all.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers

import medgraft
from medgraft.encoder import DEFAULT_ENCODER
from medgraft.encoder.cross_encoder import CrossEncoder
from medgraft.encoder.devices import choose_device, fast_dtype
from medgraft.encoder.language_model import IS_NEXT, LanguageModel
from medgraft.placement.paper.negatives import parents_siblings
from medgraft.placement.paper.recipe import IsA
from medgraft.placement.settings import Settings
from medgraft.training import Schedule
from medgraft.training.corpus import Corpus, Document
from medgraft.training.documents import concept_documents
from medgraft.training.loop import train, validation
from medgraft.training.objectives import Objectives

RATE = 1e-4
PADDED_STEPS = 4


def fine_tuning(encoder, terminology):
    task = IsA(CrossEncoder(LanguageModel(encoder), 128), terminology, Settings(), parents_siblings)
    task.held_out = task.held_out[:: len(task.held_out) // 500]
    model, names = task.classifier.model, terminology.table["name"].to_list()
    stock = transformers.BertForNextSentencePrediction(model.model.config)
    stock.bert, stock.cls.seq_relationship = model.base, model.model.cls.seq_relationship

    def rows(batch):
        return [
            model.tokenizer(names[parent], names[child], truncation=True, max_length=128)
            | {"labels": IS_NEXT if real else 1 - IS_NEXT}
            for child, parent, real in batch.tolist()
        ]

    return task, stock, rows, partial(transformers.DataCollatorWithPadding, model.tokenizer)


def pretraining(encoder, documents, *, paired):
    model = LanguageModel(encoder)
    shape = {"batch_size": 64, "max_tokens": 128} if paired else {"batch_size": 8, "max_tokens": 512}
    task = Objectives(model, Corpus.of(documents, model.tokenise), paired=paired, **shape)
    task.held_out = task.held_out[: 4 * shape["batch_size"]]
    stock, random = model.model, np.random.default_rng(0)
    if not paired:
        stock = transformers.BertForMaskedLM(model.model.config)
        stock.bert, stock.cls.predictions = model.base, model.model.cls.predictions

    def rows(batch):
        return [
            {"input_ids": ids.tolist(), "token_type_ids": types.tolist()}
            | ({"next_sentence_label": IS_NEXT if real else 1 - IS_NEXT} if paired else {})
            for ids, types, real in zip(*task.inputs(batch, random), strict=True)
        ]

    return task, stock, rows, partial(transformers.DataCollatorForLanguageModeling, model.tokenizer)


def measure(make, way, steps):
    task, stock, rows, collator = make()
    batches = task.batches(np.random.default_rng([0, 1, 0]))[:steps]
    if way == "medgraft":
        run = partial(train, task, Schedule(None, steps, RATE))
    else:
        device = choose_device()
        settings = transformers.TrainingArguments(
            tempfile.mkdtemp(),
            per_device_train_batch_size=len(batches[0]),
            max_steps=steps,
            learning_rate=RATE,
            warmup_steps=steps // 10,
            weight_decay=0.01,
            bf16="bfloat16" in way and (device.type == "cuda" or fast_dtype(device) == torch.bfloat16),
            use_cpu=device.type == "cpu",
            save_strategy="no",
            disable_tqdm=True,
        )
        padding = {"padding": "max_length", "max_length": 128} if "128" in way else {}
        examples = [row for batch in batches for row in rows(batch)]
        trainer = transformers.Trainer(stock, settings, collator(**padding), examples)
        trainer.remove_callback(transformers.PrinterCallback)
        run = trainer.train
    check, task.validate = task.validate, dict
    start = time.perf_counter()
    run()
    rate = sum(map(len, batches)) / (time.perf_counter() - start)
    task.validate = check
    return rate, sum(value for name, value in validation(task).items() if name.endswith("loss"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds terminologies/ and pathology/")
    parser.add_argument("work", nargs="*", default=["fine-tuning", "concepts", "notes"])
    parser.add_argument("--steps", type=int, default=42, help="of fine-tuning; pre-training takes fewer")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    arguments = parser.parse_args()
    hpo = medgraft.read_terminology(min((arguments.data / "terminologies").glob("hpo-*")))
    notes = [
        Document([note.text]) for note in medgraft.read_notes(arguments.data / "pathology/train.jsonl.gz")
    ]
    encoder, steps = arguments.encoder, arguments.steps
    work = {
        "fine-tuning": (steps, lambda: fine_tuning(encoder, hpo)),
        "concepts": (steps // 6, lambda: pretraining(encoder, concept_documents(hpo), paired=True)),
        "notes": (steps // 10, lambda: pretraining(encoder, notes[:200], paired=False)),
    }
    for name in arguments.work:
        count, make = work[name]
        ways = dict.fromkeys(["medgraft", "Trainer", "Trainer, bfloat16"], count)
        ways |= {"Trainer, padded to 128": PADDED_STEPS} if name == "fine-tuning" else {}
        ours = None
        for way, length in ways.items():
            rate, loss = measure(make, way, length)
            ours = ours or rate
            print(f"| {name} | {way} | {length} | {rate:.1f} | {ours / rate:.1f}× | {loss:.3f} |", flush=True)


if __name__ == "__main__":
    main()
