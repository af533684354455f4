"""Models trained on first use and kept, so that a release can stand in for a model."""

import logging
from pathlib import Path

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.model_folder import is_model
from medgraft.base.outputs import cache_folder
from medgraft.encoder import DEFAULT_ENCODER
from medgraft.placement.placer import FORMAT, Placer
from medgraft.terminology import Terminology
from medgraft.training.runs import fingerprint

log = logging.getLogger(__name__)


def cached_placer(
    terminology: Terminology, *, encoder: PathLike = DEFAULT_ENCODER, device: str | None = None
) -> Placer:
    """The cached model for exactly this content and encoder; trained now if there is none."""
    folder = cache_folder() / "placers" / _key(terminology, str(encoder))
    if is_model(folder):
        try:
            return Placer.load(folder, device=device)
        except MedgraftError as error:
            log.warning("The cached model was not used: %s", error)
    log.info("Training a model for %s; later runs will reuse it from %s.", terminology.release.name, folder)
    placer = Placer.fit(terminology, encoder=encoder, device=device)
    try:
        placer.save(folder)
    except MedgraftError as error:
        log.warning("The model was not cached: %s", error)
    return placer


def _key(terminology: Terminology, encoder: str) -> str:
    """By content, so that an edited file is never answered from its older self."""
    local = Path(encoder).expanduser()
    files = sorted(local.rglob("*")) if local.is_dir() else []
    stamps = [(str(file.resolve()), file.stat().st_mtime_ns) for file in files]
    return fingerprint(FORMAT, encoder, stamps, terminology.release, terminology.digest())
