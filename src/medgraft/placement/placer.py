"""The trained model that places requests in one terminology."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import expit

from medgraft.base.errors import MedgraftError
from medgraft.base.inputs import PathLike
from medgraft.base.model_folder import PLACEMENT_FORMAT, read_manifest, writing_model
from medgraft.encoder import DEFAULT_ENCODER
from medgraft.placement.arrays import Floats, Ints
from medgraft.placement.audit import least_plausible_first, link_probabilities
from medgraft.placement.full.adviser import Adviser
from medgraft.placement.pipeline import Pipeline
from medgraft.placement.rankers import Rankers
from medgraft.placement.requests import Request, check_top
from medgraft.placement.results import Placement, Placements
from medgraft.placement.settings import Settings
from medgraft.placement.sheets import as_requests
from medgraft.placement.texts import Texts
from medgraft.placement.training import train
from medgraft.placement.trial import check_terminology, within_root
from medgraft.placement.verdicts import Verdicts, as_pairs
from medgraft.placement.verifier import Verifier
from medgraft.terminology.model import Release, Terminology
from medgraft.training import History, is_main_process

if TYPE_CHECKING:
    from medgraft.encoder.cross_encoder import CrossEncoder
    from medgraft.encoder.embedding import Encoder

KIND, FORMAT = "placement", PLACEMENT_FORMAT

log = logging.getLogger(__name__)


class Placer:
    """Suggests where new concepts belong. Make one with `fit` or `load`."""

    def __init__(
        self,
        terminology: Terminology,
        settings: Settings,
        encoder: "Encoder",
        concepts: Texts,
        rankers: Rankers,
        *,
        classifier: "CrossEncoder | None" = None,
        adviser: Adviser | None = None,
        history: History | None = None,
    ) -> None:
        self.terminology, self.settings, self.encoder = terminology, settings, encoder
        self._concepts, self._rankers = concepts, rankers
        self._classifier, self._adviser = classifier, adviser
        self.history = history or []
        """The epochs of fine-tuning, for a recipe that has any."""

    @classmethod
    def fit(
        cls,
        terminology: Terminology,
        *,
        encoder: PathLike = DEFAULT_ENCODER,
        recipe: str = "quick",
        seed: int = 0,
        device: str | None = None,
        **paper: Any,
    ) -> Self:
        """Learn from a terminology's own hierarchy. The recipe `paper` also takes `PaperSettings`' fields."""
        return cls.fit_with(terminology, Settings.of(encoder, recipe, seed, paper), device)

    @classmethod
    def fit_with(cls, terminology: Terminology, settings: Settings, device: str | None = None) -> Self:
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
        model = partial(cls, terminology, settings, encoder, concepts, rankers)
        if settings.recipe == "full":
            from medgraft.placement.full.recipe import train_adviser

            adviser, history = train_adviser(terminology, encoder, concepts, rankers, settings.seed)
            return model(adviser=adviser, history=history)
        if settings.recipe == "paper":
            from medgraft.placement.paper.recipe import train_classifier

            # A model's own copy of its encoder serves wherever the model has been taken.
            at_hand = replace(settings, encoder=encoder.name)
            classifier, history = train_classifier(terminology, at_hand, str(encoder.device))
            return model(classifier=classifier, history=history)
        return model()

    def under(self, root: str) -> Self:
        """This model, without retraining, for one concept (by id or name) and its descendants."""
        part = self.terminology.under(root)
        _check_links(part)
        return self._over(part, np.array([self.terminology.positions[id] for id in part.table["id"]]))

    def _over(self, terminology: Terminology, rows: Ints | slice) -> Self:
        concepts, adviser = Texts.build(terminology.table, self.vectors[rows]), self._adviser
        model = partial(type(self), terminology, self.settings, self.encoder, concepts, self._rankers)
        return model(
            classifier=self._classifier, adviser=adviser and adviser.over(rows), history=self.history
        )

    def with_labels_of(self, terminology: Terminology) -> Self:
        """This model, without retraining, over the same concepts with other synonyms or definitions."""
        return self._over(terminology, slice(None))

    @property
    def vectors(self) -> Floats:
        """The encoder's vector for each concept's name."""
        return self._concepts.vectors

    def save(self, path: PathLike) -> None:
        """Write a folder that holds everything needed to place requests, the encoder included."""
        if not is_main_process():
            return
        about = {"release": asdict(self.terminology.release), "settings": self.settings.to_dict()}
        parts: dict[str, Any] = {
            "terminology": self.terminology,
            "encoder": self.encoder,
            "rankers": self._rankers,
        }
        if self._classifier:  # training it again has to start from the encoder's own heads
            from medgraft.encoder.language_model import LanguageModel

            parts["encoder"] = LanguageModel(self.encoder.name, seed=self.settings.seed)
        with writing_model(path, KIND, FORMAT, about | {"history": self.history}) as folder:
            for name, part in (parts | {"classifier": self._classifier, "adviser": self._adviser}).items():
                if part is not None:
                    (folder / name).mkdir()
                    part.save(folder / name)
            save_file({"names": self.vectors.astype(np.float16)}, folder / "vectors.safetensors")

    @classmethod
    def load(cls, path: PathLike, *, device: str | None = None) -> Self:
        manifest = read_manifest(path, KIND, FORMAT)
        folder, settings = Path(path).expanduser(), Settings.from_dict(manifest["settings"])
        terminology = Terminology.load(folder / "terminology", Release(**manifest["release"]))
        concepts = Texts.build(
            terminology.table, load_file(folder / "vectors.safetensors")["names"].astype(np.float32)
        )
        encoder, rankers = _open_encoder(str(folder / "encoder"), device), Rankers.load(folder / "rankers")
        model = partial(
            cls, terminology, settings, encoder, concepts, rankers, history=manifest.get("history")
        )
        if settings.recipe == "full":
            tuned = _open_encoder(str(folder / "adviser" / "encoder"), device)
            return model(adviser=Adviser.load(folder / "adviser", tuned))
        if settings.recipe == "paper":
            from medgraft.encoder.cross_encoder import CrossEncoder

            return model(
                classifier=CrossEncoder.load(folder / "classifier", settings.paper.max_tokens, device)
            )
        return model()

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

    def verify(self, pairs: PathLike | Iterable[Any]) -> Verdicts:
        """One verdict per pair in a sheet, a data frame, or a list of mappings or `(parent, child)`."""
        batch = as_pairs(pairs)
        return self._verifier.verify(batch)

    def audit(self) -> Verdicts:
        """A verdict on each of the terminology's own links, the least plausible first."""
        hierarchy = self.terminology.hierarchy
        is_a, direct = link_probabilities(self._concepts, hierarchy, self._pair_rankers)
        if self._classifier:
            children, parents = (
                self.terminology.table["name"].gather(end).to_list() for end in hierarchy.edges.T
            )
            is_a = expit(self._classifier.log_odds(parents, children, exact=False))
        return least_plausible_first(self.terminology, is_a, direct)

    @cached_property
    def _pipeline(self) -> Pipeline:
        return Pipeline(
            self.terminology, self.encoder, self._concepts, self._rankers, self._classifier, self._adviser
        )

    @cached_property
    def _verifier(self) -> Verifier:
        return Verifier(self.terminology, self._pipeline, self._pair_rankers, self._classifier)

    @cached_property
    def _pair_rankers(self) -> Rankers:
        if self._rankers.verifies:
            return self._rankers
        log.info("This model is from before `verify`, which is learnt now; train it again to keep that.")
        return self.update(self.terminology)._rankers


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
