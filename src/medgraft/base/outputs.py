"""Atomic writes: an output appears whole or not at all, and never replaces an input."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike


def cache_folder() -> Path:
    """Where things that can be made again are kept; `MEDGRAFT_CACHE` moves it."""
    return Path(os.environ.get("MEDGRAFT_CACHE") or user_cache_path("medgraft", appauthor=False))


def check_output(path: PathLike, *inputs: PathLike | None) -> None:
    """Refuse, before long work starts, an output that cannot be written or would destroy an input."""
    target = Path(path).expanduser().resolve()
    for source in inputs:
        if source is not None and Path(source).expanduser().resolve().is_relative_to(target):
            raise MedgraftError(f"Writing {path} would overwrite the input {source}; choose another output.")
    folder = next(parent for parent in (*target.parents, target) if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise MedgraftError(
            f"{path} cannot be written, as {folder} is not a writable folder; choose another."
        )


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a draft path to write a file or folder at; it takes the place of `path` if all goes well."""
    target = Path(path).expanduser().resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".medgraft-", dir=target.parent))
        try:
            draft = scratch / target.name
            yield draft
            if draft.is_dir() and target.is_dir():
                target.rename(scratch / f"{target.name}.old")  # a folder cannot be renamed over another
            draft.replace(target)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        reason = error.strerror or type(error).__name__
        raise MedgraftError(f"{path} cannot be written ({reason}); choose another place.") from None
