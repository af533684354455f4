"""The trained second opinion: what it holds, how it is stored, and how it revises a batch's beliefs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from medgraft.placement.arrays import Floats, Ints, Matrix
from medgraft.placement.full.evidence import Evidence, Vectors
from medgraft.placement.index import Found
from medgraft.placement.network import Weights
from medgraft.placement.texts import Texts

if TYPE_CHECKING:
    from medgraft.encoder.embedding import Encoder

GLOSS_TOKENS = 56
_GLOSS_CHARACTERS = 1000


def gloss(name: str, synonyms: Sequence[str], definition: str | None) -> str:
    return ("; ".join([name, *synonyms[:1]]) + (f". {definition}" if definition else ""))[:_GLOSS_CHARACTERS]


def embed(encoder: "Encoder", names: Sequence[str], glosses: Sequence[str], *, exact: bool) -> Vectors:
    both = encoder.embed(
        [*names, *glosses], exact=exact, max_tokens=GLOSS_TOKENS, label="Embedding definitions"
    )
    return Vectors(both[: len(names)], both[len(names) :])


@dataclass(frozen=True)
class Adviser:
    encoder: "Encoder"
    to_parent: Floats
    concepts: Vectors
    networks: Sequence[Weights]

    def over(self, rows: Ints | slice) -> Self:
        return replace(self, concepts=self.concepts[rows])

    def save(self, folder: Path) -> None:
        self.encoder.save(folder / "encoder")
        vectors = {name: array.astype(np.float16) for name, array in vars(self.concepts).items()}
        save_file(vectors | {"to_parent": self.to_parent}, folder / "vectors.safetensors")
        for number, weights in enumerate(self.networks):
            save_file(dict(weights), folder / f"network-{number}.safetensors")

    @classmethod
    def load(cls, folder: Path, encoder: "Encoder") -> Self:
        arrays = {
            name: array.astype(np.float32)
            for name, array in load_file(folder / "vectors.safetensors").items()
        }
        networks = [load_file(file) for file in sorted(folder.glob("network-*.safetensors"))]
        return cls(encoder, arrays.pop("to_parent"), Vectors(**arrays), networks)


@dataclass(frozen=True)
class Advice:
    """The second opinion on one batch."""

    evidence: Evidence
    texts: Texts
    vectors: Vectors
    networks: Sequence[Weights] = ()

    def suggestions(self) -> Matrix:
        return self.evidence.suggestions(self.vectors)

    def features(self, rows: slice, found: Found, belief: Floats) -> Floats:
        """The first pass's belief, which the networks correct, and the new evidence.

        Given the first pass's hundred features again, the networks learn their few examples by heart.
        """
        evidence = self.evidence.features(self.texts[rows], self.vectors[rows], found.candidates)
        return np.dstack([np.log(belief + 1e-5), belief, found.features[..., 0], evidence])
