"""The trained model that places requests in one terminology."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.model_folder import read_manifest, writing_model
from medgraft.encoder import DEFAULT_ENCODER
from medgraft.placement.arrays import Floats
from medgraft.placement.pipeline import Pipeline
from medgraft.placement.rankers import Rankers
from medgraft.placement.requests import Request, check_top
from medgraft.placement.results import Placement, Placements
from medgraft.placement.sheets import as_requests
from medgraft.placement.texts import Texts
from medgraft.placement.training import train
from medgraft.terminology.model import Release, Terminology

if TYPE_CHECKING:
    from medgraft.encoder.embedding import Encoder

KIND, FORMAT = "placement", 1
RECIPES = ("quick",)


@dataclass(frozen=True)
class Settings:
    """How a model is trained. `encoder` is a Hugging Face name or a folder."""

    encoder: str = DEFAULT_ENCODER
    recipe: str = "quick"
    seed: int = 0

    def __post_init__(self) -> None:
        if self.recipe not in RECIPES:
            raise MedgraftError(f"There is no recipe '{self.recipe}'; choose {' or '.join(RECIPES)}.")
        if not 0 <= self.seed < 2**31 - 1:
            raise MedgraftError("The seed is out of range; give a whole number from 0 to two billion.")


class Placer:
    """Suggests where new concepts belong. Make one with `fit` or `load`."""

    def __init__(
        self,
        terminology: Terminology,
        settings: Settings,
        encoder: "Encoder",
        concepts: Texts,
        rankers: Rankers,
    ) -> None:
        self.terminology, self.settings, self.encoder = terminology, settings, encoder
        self._concepts, self._rankers = concepts, rankers

    @classmethod
    def fit(
        cls,
        terminology: Terminology,
        *,
        encoder: PathLike = DEFAULT_ENCODER,
        recipe: str = "quick",
        seed: int = 0,
        device: str | None = None,
    ) -> Self:
        """Learn from a terminology's own hierarchy."""
        settings = Settings(str(encoder), recipe, seed)
        _check_links(terminology)
        return cls._train(terminology, settings, _open_encoder(settings.encoder, device), None)

    def update(self, terminology: Terminology) -> Self:
        """A model for another release with this one's encoder and settings. Only new names are embedded."""
        terminology = within_root(terminology, self.terminology)
        _check_links(terminology)
        return self._train(terminology, self.settings, self.encoder, self)

    @classmethod
    def _train(
        cls, terminology: Terminology, settings: Settings, encoder: "Encoder", earlier: "Placer | None"
    ) -> Self:
        names = terminology.table["name"]
        fresh = (
            names
            if earlier is None
            else names.filter(~names.is_in(earlier.terminology.table["name"].implode()))
        )
        # Vectors are stored in 16 bits; rounding now makes a loaded model answer exactly as this one does.
        vectors = encoder.embed(fresh.to_list(), exact=False, label="Embedding names").astype(np.float16)
        if earlier is not None:
            rows = {name: row for row, name in enumerate([*fresh, *earlier.terminology.table["name"]])}
            vectors = np.vstack([vectors, earlier.vectors])[[rows[name] for name in names]]
        concepts = Texts.build(terminology.table, vectors.astype(np.float32, copy=False))
        rankers = train(concepts, terminology.hierarchy, partial(encoder.embed, exact=False), settings.seed)
        return cls(terminology, settings, encoder, concepts, rankers)

    def under(self, root: str) -> Self:
        """This model, without retraining, for one concept (by id or name) and its descendants."""
        part = self.terminology.under(root)
        _check_links(part)
        rows = [self.terminology.positions[id] for id in part.table["id"]]
        return self._over(part, self.vectors[rows])

    def _over(self, terminology: Terminology, vectors: Floats) -> Self:
        return type(self)(
            terminology, self.settings, self.encoder, Texts.build(terminology.table, vectors), self._rankers
        )

    def with_labels_of(self, terminology: Terminology) -> Self:
        """This model, without retraining, over the same concepts with other synonyms or definitions."""
        return self._over(terminology, self.vectors)

    @property
    def vectors(self) -> Floats:
        """The encoder's vector for each concept's name."""
        return self._concepts.vectors

    def save(self, path: PathLike) -> None:
        """Write a folder that holds everything needed to place requests, the encoder included."""
        about = {"release": asdict(self.terminology.release), "settings": asdict(self.settings)}
        with writing_model(path, KIND, FORMAT, about) as folder:
            for name, part in (
                ("terminology", self.terminology),
                ("encoder", self.encoder),
                ("rankers", self._rankers),
            ):
                (folder / name).mkdir()
                part.save(folder / name)
            save_file({"names": self.vectors.astype(np.float16)}, folder / "vectors.safetensors")

    @classmethod
    def load(cls, path: PathLike, *, device: str | None = None) -> Self:
        manifest = read_manifest(path, KIND, FORMAT)
        folder = Path(path).expanduser()
        terminology = Terminology.load(folder / "terminology", Release(**manifest["release"]))
        concepts = Texts.build(
            terminology.table, load_file(folder / "vectors.safetensors")["names"].astype(np.float32)
        )
        encoder = _open_encoder(str(folder / "encoder"), device)
        return cls(
            terminology, Settings(**manifest["settings"]), encoder, concepts, Rankers.load(folder / "rankers")
        )

    def place(
        self,
        name: str | Request,
        *,
        definition: str | None = None,
        synonyms: Sequence[str] = (),
        parent: str | Sequence[str] = (),
        top: int = 10,
    ) -> Placement:
        """Place one request. Related requests inform each other, so give several to `place_all`."""
        request = name if isinstance(name, Request) else Request(name, None, definition, synonyms, parent)
        if request.problem:
            raise MedgraftError(f"The request cannot be placed. {request.problem}")
        return self.place_all([request], top=top)[0]

    def place_all(self, requests: PathLike | Iterable[Any], *, top: int = 10) -> Placements:
        """One result per request in a sheet, a data frame, or a list of names, mappings or `Request`s."""
        check_top(top)
        batch = as_requests(requests)
        return self._pipeline.place(batch, top)

    @cached_property
    def _pipeline(self) -> Pipeline:
        return Pipeline(self.terminology, self.encoder, self._concepts, self._rankers)


def check_terminology(terminology: object) -> None:
    if not isinstance(terminology, Terminology):
        raise MedgraftError(
            f"A {type(terminology).__name__} is not a terminology; open it with read_terminology."
        )


def within_root(later: Terminology, earlier: Terminology) -> Terminology:
    """A later release, limited to the earlier one's root unless it has its own."""
    check_terminology(later)
    return later.under(earlier.release.root) if earlier.release.root and not later.release.root else later


def _check_links(terminology: Terminology) -> None:
    check_terminology(terminology)
    if not terminology.is_a:
        scope = f" under {terminology.release.root}" if terminology.release.root else ""
        raise MedgraftError(
            f"{terminology.release.name} has no IS-A links{scope} to learn from; give a hierarchy."
        )


def _open_encoder(name: str, device: str | None) -> "Encoder":
    # torch takes seconds to import, so mistakes are found first.
    from medgraft.encoder.embedding import Encoder

    return Encoder(name, device=device)
