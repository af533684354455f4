"""A frozen encoder's vectors, computed once for all epochs and kept on disk."""

import logging
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch

from medgraft.base.errors import MedgraftError
from medgraft.base.outputs import cache_folder
from medgraft.base.progress import progress
from medgraft.encoder.windows import Tokens
from medgraft.severity.learning.network import Source

log = logging.getLogger(__name__)


@contextmanager
def stored(
    encode: Callable[[Tokens], torch.Tensor], notes: Sequence[Tokens], gigabytes: float
) -> Iterator[Source]:
    """Yield a source of the notes' vectors. Those past the budget are computed each time they are needed.

    The file has no name, so it is gone when the run ends, however that happens.
    """
    places: dict[int, tuple[int, torch.Size, torch.dtype, torch.device]] = {}

    def vectors(tokens: Tokens) -> torch.Tensor:
        if id(tokens) not in places:
            return encode(tokens)
        offset, shape, dtype, device = places[id(tokens)]
        values = torch.empty(shape, dtype=dtype)
        file.seek(offset)
        file.readinto(values.view(torch.uint8).numpy().data)
        return values.to(device)

    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        file = tempfile.TemporaryFile(dir=cache_folder())  # noqa: SIM115
    except OSError:
        raise MedgraftError(
            f"{cache_folder()} cannot be written; set MEDGRAFT_CACHE to another folder."
        ) from None
    with file:
        budget = min(gigabytes * 1e9, 0.8 * shutil.disk_usage(cache_folder()).free)
        for tokens in progress("Encoding", notes, unit="notes"):
            values = encode(tokens).contiguous()
            if file.tell() + values.nbytes > budget:
                log.warning(
                    "The vectors of %s of %s notes fit the disk budget of %.1f GB; the rest are computed "
                    "again in each epoch.",
                    *(f"{len(places):,}", f"{len(notes):,}", budget / 1e9),
                )
                break
            places[id(tokens)] = file.tell(), values.shape, values.dtype, values.device
            file.write(values.cpu().view(torch.uint8).numpy().data)
        else:
            log.info("The frozen vectors take %.2f GB of disk until training ends.", file.tell() / 1e9)
        yield lambda batch: [vectors(tokens) for tokens in batch]
