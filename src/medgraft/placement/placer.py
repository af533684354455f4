"""The trained model that places requests in one terminology."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from safetensors.numpy import load_file, save_file

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.model_folder import read_manifest, writing_model
from medgraft.encoder import DEFAULT_ENCODER
from medgraft.placement.answers import Answers
from medgraft.placement.arrays import Floats, Matrix, from_pairs
from medgraft.placement.index import Index
from medgraft.placement.matching import CERTAIN, Matcher, repeated_requests
from medgraft.placement.rankers import Rankers
from medgraft.placement.requested import resolve_requested
from medgraft.placement.requests import Request, check_top
from medgraft.placement.results import NEW, Placement, Placements
from medgraft.placement.scoring import score
from medgraft.placement.sheets import as_requests
from medgraft.placement.texts import Texts
from medgraft.placement.training import train
from medgraft.terminology.model import Release, Terminology

if TYPE_CHECKING:
    from medgraft.encoder.embedding import Encoder

KIND, FORMAT = "placement", 1
RECIPES = ("quick",)
_LARGE_BATCH = 100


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
        placeable = [request for request in batch if not request.problem]
        placed = iter(self._place(placeable, top) if placeable else ())
        return Placements(_echo(request) if request.problem else next(placed) for request in batch)

    @cached_property
    def _index(self) -> Index:
        return Index(self._concepts, self.terminology.hierarchy)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self.terminology, self._index, self._rankers.duplicates)

    def _place(self, requests: list[Request], count: int) -> list[Placement]:
        terms, tags = self._split_tags([request.name for request in requests])

        def tag_fits(row: int, tag: str | None) -> bool:
            return not (tags[row] and tag) or tags[row] == str(tag).lower()

        texts = self._texts(terms, requests)
        first = np.array(
            [each if tag_fits(row, tags[each]) else row for row, each in enumerate(repeated_requests(texts))]
        )
        concept_tags = self.terminology.table["semantic_tag"]
        same_name = [
            (row, each) for row, each in self._matcher.same_name(texts) if tag_fits(row, concept_tags[each])
        ]
        # A request that repeats another, or a concept, is placed but adds nothing to the hierarchy.
        alone = first != np.arange(len(requests))
        alone[[request for request, _ in same_name]] = True
        requested = resolve_requested(requests, terms, self.terminology)
        barred = self._barred(len(requests), same_name)
        scores = score(
            self._index, self._rankers, texts, count=count, requested=requested, barred=barred, alone=alone
        )
        answers = Answers(self.terminology, [request.name for request in requests], scores, alone)
        duplicates = self._matcher.duplicates(texts, scores.namesakes)

        placements: list[Placement] = []
        for row, request in enumerate(requests):
            sure = (each.id for each in duplicates[row] if each.probability >= CERTAIN)
            certain = [id for id in sure if tag_fits(row, self.terminology[id].semantic_tag)]
            original = requests[first[row]]
            if first[row] != row:
                certain.append(NEW + original.name)
            # A plain repeat gets the very answer of its original, which had the batch to draw on.
            source = first[row] if replace(request, id=original.id) == original else row
            placements.append(
                replace(
                    _echo(request),
                    parents=answers.parents(source, count),
                    duplicates=duplicates[source],
                    duplicate_of=certain[0] if certain else None,
                    proposal=answers.proposal(source),
                    requested_parents=answers.requested_parents(source, requested),
                    problem=requested.problems.get(row),
                )
            )
        return placements

    def _split_tags(self, names: list[str]) -> tuple[list[str], list[str | None]]:
        """A fully specified name ends in a semantic tag, which the concepts' names do not have."""
        parts = [re.fullmatch(r"(.+) \(([^()]+)\)", name) for name in names]
        tagged = [part if part and part[2].lower() in self._semantic_tags else None for part in parts]
        terms = [part[1] if part else name for part, name in zip(tagged, names, strict=True)]
        return terms, [part[2].lower() if part else None for part in tagged]

    def _texts(self, terms: list[str], requests: list[Request]) -> Texts:
        table = pl.DataFrame(
            [
                (term, list(each.synonyms), [], each.definition)
                for term, each in zip(terms, requests, strict=True)
            ],
            schema=self.terminology.table.select("name", "synonyms", "related_synonyms", "definition").schema,
            orient="row",
        )
        vectors = self.encoder.embed(terms, exact=len(terms) < _LARGE_BATCH, label="Embedding requests")
        return Texts.build(table, vectors, self._concepts.vocabularies)

    @cached_property
    def _semantic_tags(self) -> list[str]:
        return self.terminology.table["semantic_tag"].drop_nulls().unique().str.to_lowercase().to_list()

    def _barred(self, requests: int, same_name: list[tuple[int, int]]) -> Matrix:
        """A request that is an existing concept belongs under neither it nor its descendants."""
        hierarchy = self.terminology.hierarchy
        if not same_name or self._index.wording.repeats_names:
            return from_pairs([], [], (requests, hierarchy.size))
        rows, concepts = np.transpose(same_name)
        return from_pairs(rows, concepts, (requests, hierarchy.size)) @ hierarchy.subtrees


def _echo(request: Request) -> Placement:
    return Placement(
        request.id, request.name, request.definition, tuple(request.synonyms), problem=request.problem
    )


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
