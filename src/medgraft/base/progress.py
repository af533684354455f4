"""Progress bars on standard error, shown only once work turns out to be long."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm.auto import tqdm


def progress(label: str, items: Iterable[Any] | None = None, *, total: int | None = None, unit: str) -> Any:
    """A tqdm bar: iterate over it, or use it in `with` and call `update`. `TQDM_DISABLE=1` hides it."""
    watched = sys.stderr.isatty()
    return tqdm(
        items,
        desc=label,
        total=total,
        unit=f" {unit}",
        delay=1,
        # A log file gets an occasional line rather than ten a second.
        mininterval=0.2 if watched else 10,
        maxinterval=60,
    )
