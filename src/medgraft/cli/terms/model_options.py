"""What the commands that train or use a placement model share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from medgraft.base.errors import MedgraftError
from medgraft.encoder import DEFAULT_ENCODER

if TYPE_CHECKING:
    from medgraft.placement import Placer

ModelOrRelease = Annotated[
    Path, typer.Argument(metavar="MODEL_OR_RELEASE", help="A model, or a release to train on once and cache.")
]
EncoderName = Annotated[
    str | None,
    typer.Option(
        "--encoder", metavar="NAME|FOLDER", help=f"A Hugging Face encoder. Default: {DEFAULT_ENCODER}."
    ),
]
Recipe = Annotated[
    str | None,
    typer.Option(
        "--recipe",
        metavar="NAME",
        help="quick, the default; full, slower and better; or paper, the published method.",
    ),
]
Seed = Annotated[
    int | None, typer.Option("--seed", metavar="N", help="The seed of every random choice. Default: 0.")
]
Device = Annotated[
    str | None, typer.Option("--device", metavar="cpu|cuda|mps", help="Default: the best there is.")
]


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that the library's defaults apply to the rest."""
    return {name: value for name, value in options.items() if value is not None}


def load_model(folder: Path, device: str | None, root: str | None, fixed: dict[str, Any]) -> "Placer":
    """Open a model, limited to `root`. `fixed` holds options that only training could have honoured."""
    from medgraft.placement import Placer

    for name in fixed:
        raise MedgraftError(
            f"{folder} is a trained model, so --{name.replace('_', '-')} cannot change it; "
            "leave that out, or give the release."
        )
    placer = Placer.load(folder, device=device)
    return placer.under(root) if root else placer


def open_placer(
    path: Path, encoder: str | None, device: str | None, root: str | None, reading: dict[str, Any]
) -> "Placer":
    """A model, or the cached one for a release, which `reading` says how to read."""
    from medgraft.base.model_folder import is_model
    from medgraft.placement.cache import cached_placer
    from medgraft.terminology import read_terminology

    if is_model(path):
        return load_model(path, device, root, reading | given(encoder=encoder))
    return cached_placer(
        read_terminology(path, root=root, **reading), device=device, **given(encoder=encoder)
    )
