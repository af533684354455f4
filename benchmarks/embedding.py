"""Embedding speed and agreement on one device, beside sentence-transformers with the same encoder.

python benchmarks/embedding.py RELEASE.obo.gz [--encoder NAME] [--device cuda]
"""

import argparse
import gzip
import re
import time
from collections.abc import Callable

import numpy as np
from sentence_transformers import SentenceTransformer

from medgraft.encoder import DEFAULT_ENCODER
from medgraft.encoder.embedding import Encoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--device")
    arguments = parser.parse_args()
    with gzip.open(arguments.release, "rt", encoding="utf-8") as file:
        names = re.findall(r"^name: (?!obsolete)(.*)$", file.read(), re.MULTILINE)

    ours = Encoder(arguments.encoder, device=arguments.device)
    peer = SentenceTransformer(arguments.encoder, device=str(ours.device)).float()
    methods: dict[str, Callable[[list[str]], np.ndarray]] = {
        "sentence-transformers": lambda texts: peer.encode(texts, normalize_embeddings=True),
        "medgraft, exact": ours.embed,
        "medgraft, as in training": lambda texts: ours.embed(texts, exact=False),
    }
    print(f"{len(names):,} names on {ours.device}")
    reference, reference_rate = None, 0.0
    for label, embed in methods.items():
        embed(names[:256])
        start = time.perf_counter()
        vectors = embed(names)
        rate = len(names) / (time.perf_counter() - start)
        if reference is None:
            reference, reference_rate = vectors, rate
        agreement = (vectors * reference).sum(axis=1).min()
        print(
            f"{label:30} {rate:9,.0f} a second {rate / reference_rate:5.1f}x  lowest cosine {agreement:.4f}"
        )


if __name__ == "__main__":
    main()
