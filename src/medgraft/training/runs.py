"""Where a run keeps its checkpoints, and which of its processes writes."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from medgraft.base.outputs import cache_folder


def is_launched() -> bool:
    """Whether this is one of several processes that train together."""
    return int(os.environ.get("WORLD_SIZE", "1")) > 1


def is_main_process() -> bool:
    """False in all but one of the processes that `accelerate launch` starts."""
    return not is_launched() or os.environ.get("RANK", "0") == "0"


def fingerprint(*parts: object) -> str:
    """Names a piece of work by all that decides its result."""
    described = json.dumps([version("medgraft"), *parts], default=repr)
    return hashlib.sha256(described.encode()).hexdigest()[:24]


@contextmanager
def resumable(*data_and_settings: object) -> Iterator[Path]:
    """Yield a folder for checkpoints, which the same run finds again. It is removed once the run is done."""
    folder = cache_folder() / "checkpoints" / fingerprint(*data_and_settings)
    yield folder
    if is_main_process():
        shutil.rmtree(folder, ignore_errors=True)
