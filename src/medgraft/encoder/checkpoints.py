"""Finding a model by folder or hub name, and loading it without running code from it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# Read by the Hugging Face libraries as they are imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")

import torch
import transformers
from huggingface_hub import snapshot_download

from medgraft.base.errors import MedgraftError

_SETTINGS = ["*.json", "*.txt", "*.model"]
POOLING = Path("1_Pooling", "config.json")
"""Where sentence-transformers says how a text's vector is made."""
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


def locate(name: str) -> Path:
    """The folder of a model. The hub is asked only for one that this machine lacks."""
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    try:
        for cached in (True, False):
            for weights in _WEIGHTS:
                folder = _snapshot(name, weights, cached)
                if folder and any(folder.glob(weights)) and (folder / "config.json").exists():
                    return folder
    except Exception as error:  # the hub client's errors share no base class
        raise MedgraftError(
            f"The model '{name}' is not a folder and could not be downloaded ({type(error).__name__}); "
            "check its name and the network, or give a folder."
        ) from None
    raise MedgraftError(f"The model '{name}' has no PyTorch weights; choose another.")


def _snapshot(name: str, weights: str, cached: bool) -> Path | None:
    try:
        wanted, other_runtimes = [*_SETTINGS, weights], ["onnx/*", "openvino/*", "coreml/*"]
        return Path(
            snapshot_download(
                name, allow_patterns=wanted, ignore_patterns=other_runtimes, local_files_only=cached
            )
        )
    except FileNotFoundError:
        if cached:
            return None
        raise


def load(folder: Path, architecture: Any = transformers.AutoModel) -> tuple[Any, Any]:
    """The tokenizer and the float32 model, ready for inference."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = read_config(folder)
    with _complete(folder):
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, config=config, trust_remote_code=False, **_letter_case(folder)
        )
        model, report = architecture.from_pretrained(
            folder, config=config, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
        )
    # transformers makes up an empty tokenizer for a folder without one, and every word becomes unknown.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise MedgraftError(
            f"{folder} has no tokenizer vocabulary; copy the model's tokenizer files into it."
        )
    missing = report["missing_keys"]  # a head may be missing, and is made anew
    inside = "" if model.base_model is model else f"{model.base_model_prefix}."
    if lost := sorted(name for name in missing if name.startswith(inside) and "pooler" not in name):
        raise MedgraftError(
            f"{folder} lacks weights that its config names, such as {lost[0]}; copy it again."
        )
    if len(tokenizer) > config.vocab_size:
        raise MedgraftError(
            f"{folder} has more words than word vectors; give the model's own tokenizer files."
        )
    return tokenizer, model.eval()


def read_config(folder: Path) -> Any:
    """Early checkpoints, such as BlueBERT and MS-BERT, are all BERT and do not say so."""
    with _complete(folder):
        file = folder / ("config.json" if (folder / "config.json").exists() else "bert_config.json")
        if "model_type" not in (settings := json.loads(file.read_bytes())):
            return transformers.BertConfig(**settings)
        return transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)


def longest_input(config: Any) -> int:
    """How many tokens the model has positions for. RoBERTa's start at 2."""
    unused = 2 if config.model_type in ("roberta", "xlm-roberta", "camembert", "mpnet") else 0
    return int(getattr(config, "max_position_embeddings", 512) - unused)


def _letter_case(folder: Path) -> dict[str, bool]:
    """A bare vocab.txt does not say whether to lower the case, but its capitals do."""
    if any(folder.glob("tokenizer*.json")) or not (folder / "vocab.txt").exists():
        return {}
    words = (folder / "vocab.txt").read_text(encoding="utf-8").split()
    return {"do_lower_case": not any(word.isascii() and word.isalpha() and word.istitle() for word in words)}


@contextmanager
def _complete(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each file format raises its own kind
        raise MedgraftError(
            f"{folder} is not a complete Hugging Face model ({type(error).__name__}); "
            "give a folder with its config, tokenizer and weights."
        ) from None
