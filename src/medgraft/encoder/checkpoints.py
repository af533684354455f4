"""Finding a model by folder or hub name, and loading it without running code from it."""

import os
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
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model = architecture.from_pretrained(folder, dtype=torch.float32, trust_remote_code=False)
    except Exception as error:  # each file format raises its own kind
        raise MedgraftError(
            f"{folder} is not a complete Hugging Face model ({type(error).__name__}); "
            "give a folder with its config, tokenizer and weights."
        ) from None
    # transformers makes up an empty tokenizer for a folder without one, and every word becomes unknown.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise MedgraftError(
            f"{folder} has no tokenizer vocabulary; copy the model's tokenizer files into it."
        )
    return tokenizer, model.eval()
