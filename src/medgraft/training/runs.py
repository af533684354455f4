"""Where a run keeps its checkpoints, and which of its processes writes."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.metadata import version
from pathlib import Path

from medgraft.base.outputs import cache_folder

_FOLDERS: ContextVar[list[Path] | None] = ContextVar("checkpoint folders", default=None)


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
def one_run() -> Iterator[list[Path]]:
    """Keep the checkpoints of all stages within until the last is done, and for good if it fails."""
    if (folders := _FOLDERS.get()) is not None:
        yield folders
        return
    folders = []
    token = _FOLDERS.set(folders)
    try:
        yield folders
    finally:
        _FOLDERS.reset(token)
    for folder in folders if is_main_process() else ():
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def resumable(*data_and_settings: object) -> Iterator[Path]:
    """Yield a folder for checkpoints, which the same run finds again. It is removed once the run is done."""
    with one_run() as folders:
        folders.append(cache_folder() / "checkpoints" / fingerprint(*data_and_settings))
        yield folders[-1]
