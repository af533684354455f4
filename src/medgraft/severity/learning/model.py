"""A trained model: what it predicts, how it was made, and its folder."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from medgraft.base.inputs import PathLike
from medgraft.base.model_folder import read_manifest, writing_model
from medgraft.notes import Note, Rejection
from medgraft.severity.learning.mentions import Mentions
from medgraft.severity.learning.predictor import Predictor, read_json, write_json
from medgraft.severity.learning.reading import Reading, read
from medgraft.severity.scales import Scale

KIND, FORMAT = "severity", 1
_MODULES = {"default": "ensemble", "ms-bert": "ms_bert", "word2vec-cnn": "word2vec"}


def recipe_module(name: str) -> Any:
    """The module with a recipe's `fit` and `load`."""
    return import_module(f"{__package__}.{_MODULES[name]}")


@dataclass(frozen=True)
class Reader:
    """The part of scoring that needs no weights, and so can be sent to other processes."""

    deidentify: bool
    rules: bool

    def __call__(self, entry: Note | Rejection) -> Reading | Rejection:
        return read(entry, deidentify=self.deidentify, rules=self.rules) if isinstance(entry, Note) else entry

    @classmethod
    def of(cls, scales: Sequence[Scale], *, deidentify: bool) -> Self:
        return cls(deidentify, any(scale.is_built_in for scale in scales))


@dataclass(frozen=True, repr=False)
class Model:
    recipe: str
    mentions: Sequence[Mentions]
    predictor: Predictor
    leanings: Sequence[Sequence[float]]
    """For each target, what each label's probability is multiplied by in choosing one."""
    deidentify: bool
    training: Mapping[str, Any]

    @property
    def scales(self) -> list[Scale]:
        return [one.scale for one in self.mentions]

    @property
    def reader(self) -> Reader:
        return Reader.of(self.scales, deidentify=self.deidentify)

    def save(self, path: PathLike) -> None:
        about = {"recipe": self.recipe, "deidentify": self.deidentify, "training": self.training}
        with writing_model(path, KIND, FORMAT, about | {"scales": list(map(asdict, self.scales))}) as folder:
            write_json(folder / "cues.json", [one.cues for one in self.mentions])
            write_json(folder / "leanings.json", self.leanings)
            self.predictor.save(folder)

    @classmethod
    def load(cls, path: PathLike, device: str | None) -> Self:
        manifest, folder = read_manifest(path, KIND, FORMAT), Path(path).expanduser()
        scales = [Scale(one["name"], tuple(one["labels"]), one["ordered"]) for one in manifest["scales"]]
        mentions = list(map(Mentions, scales, read_json(folder / "cues.json")))
        predictor = recipe_module(manifest["recipe"]).load(folder, mentions, device)
        leanings = read_json(folder / "leanings.json")
        return cls(
            manifest["recipe"], mentions, predictor, leanings, manifest["deidentify"], manifest["training"]
        )
