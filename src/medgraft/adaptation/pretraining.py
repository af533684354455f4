"""`pretrain`: from a terminology or notes to an adapted Hugging Face folder."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import polars as pl

from medgraft.adaptation.sources import as_source
from medgraft.adaptation.token_cache import tokenised
from medgraft.base.inputs import PathLike
from medgraft.base.model_folder import check_model_output, writing_model
from medgraft.encoder import DEFAULT_ENCODER
from medgraft.notes import Note
from medgraft.terminology import Terminology
from medgraft.training import History, Schedule, is_main_process, resumable
from medgraft.training.schedule import check_size

KIND, FORMAT = "pretrained", 1


@dataclass(frozen=True)
class Pretraining:
    before: dict[str, float]
    """The held-out `masked_loss` and, for a terminology, `next_sentence_loss`."""
    after: dict[str, float]
    history: History
    tokens: int
    new_words: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def to_frame(self) -> pl.DataFrame:
        """One row per epoch."""
        return pl.DataFrame(self.history)


def pretrain(
    source: PathLike | Terminology | Iterable[Note],
    output: PathLike,
    *,
    encoder: PathLike = DEFAULT_ENCODER,
    epochs: int | None = None,
    steps: int | None = None,
    batch_size: int | None = None,
    max_tokens: int | None = None,
    learning_rate: float = 5e-5,
    patience: int | None = None,
    new_words: int = 0,
    deidentify: bool = True,
    roster: PathLike | None = None,
    tokens: PathLike | None = None,
    seed: int = 0,
    device: str | None = None,
) -> Pretraining:
    """Go on pre-training `encoder`, for 3 epochs unless `epochs` or `steps` is given, and save it.

    A terminology teaches masked words and next sentence. Notes teach masked words, and are de-identified
    first. `new_words` frequent words join the vocabulary. `tokens` is a folder for the tokenised text.
    An interrupted run goes on from its last checkpoint when it is started again.
    """
    epochs = 3 if epochs is None and steps is None else epochs
    schedule = Schedule(epochs, steps, learning_rate, patience=patience, seed=seed)
    check_size("batch size", batch_size, 1)
    check_size("number of tokens", max_tokens, 8)
    check_size("number of new words", new_words, 0)
    local = Path(encoder).expanduser()
    inputs = local if local.is_dir() else None, roster, tokens, getattr(source, "path", None)
    check_model_output(output, *inputs, kind=KIND)
    documents = as_source(source, deidentify=deidentify, roster=roster)
    shape = {
        "batch_size": batch_size or documents.batch_size,
        "max_tokens": max_tokens or documents.max_tokens,
    }

    # torch takes seconds to import, so mistakes are found first.
    from medgraft.encoder.devices import choose_device
    from medgraft.encoder.language_model import LanguageModel
    from medgraft.training.loop import train, validation
    from medgraft.training.objectives import Objectives

    chosen = choose_device(device)
    model = LanguageModel(encoder, seed=seed)
    corpus, words = tokenised(documents, model, new_words, tokens)
    with resumable(documents.content, str(encoder), shape, new_words, schedule) as checkpoints:
        task = Objectives(model, corpus, paired=documents.paired, **shape)
        before = validation(task, chosen)
        history = train(task, schedule, device=chosen, checkpoints=checkpoints, label="Pre-training")
        after = validation(task, chosen)
        del before["score"], after["score"]
        result = Pretraining(before, after, history, len(corpus.tokens), tuple(words))
        if is_main_process():
            settings = {
                "encoder": str(encoder),
                "deidentified": not (documents.paired or documents.identifying),
            }
            about = {"settings": settings | shape | asdict(schedule)} | result.to_dict()
            with writing_model(output, KIND, FORMAT, about) as folder:
                model.save(folder)
    return result
