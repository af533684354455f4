"""Valid RF2 with no SNOMED CT content, which is licensed: for tests, benchmarks and trials."""

from pathlib import Path

import numpy as np
import polars as pl

from medgraft.terminology.model import Terminology
from medgraft.terminology.rf2 import spec
from medgraft.terminology.rf2.sctid import Partition, make_sctids
from medgraft.terminology.rf2.writer import (
    Package,
    axiom_rows,
    concept_rows,
    term_files,
    terms_of,
    write_package,
)

SNAPSHOT = Package("Snapshot", "20240101", released=True)

# Row counts of an International snapshot. Those of descriptions and relationships are approximate.
_CONCEPTS, _ACTIVE, _IS_A, _RELATIONSHIPS, _DEFINITIONS = 527_000, 375_000, 620_000, 3_500_000, 16_000
_SYNONYMS_PER_CONCEPT = 1.2
_TAGS = ["finding", "disorder", "procedure", "body structure", "substance", "regime/therapy"]


def write_as_rf2(terminology: Terminology, path: Path, package: Package = SNAPSHOT) -> dict[str, str]:
    """Write any terminology as an RF2 zip, and return the SCTID that each of its ids was given."""
    concepts = pl.concat([terminology.table, terminology.retired])
    sctids = _new_ids(len(concepts), Partition.CONCEPT, package)
    mapping = dict(zip(concepts["id"], sctids.cast(pl.String), strict=True))
    successors = pl.element().replace_strict(mapping, default=None).cast(pl.Int64).drop_nulls()
    concepts = concepts.with_columns(
        pl.col("name", "definition").str.replace_all(r"[\t\r\n]", " "),
        pl.col("semantic_tag").fill_null("concept"),
        pl.col("replaced_by").list.eval(successors),
        id=sctids,
        synonyms=pl.concat_list("synonyms", "related_synonyms").list.eval(
            pl.element().str.replace_all(r"[\t\r\n]", " ")
        ),
    )
    child, parent = terminology.hierarchy.edges.T
    links = pl.DataFrame({"sourceId": sctids.gather(child), "destinationId": sctids.gather(parent)})
    write_package(path, _files(concepts, links.with_columns(typeId=spec.IS_A, active=True), package), package)
    return mapping


def write_synthetic(path: Path, scale: float = 1.0, seed: int = 0) -> None:
    """Write a snapshot of made-up words with `scale` times the rows of the International Edition."""
    random = np.random.default_rng(seed)
    size, active, is_a, total = (int(rows * scale) for rows in (_CONCEPTS, _ACTIVE, _IS_A, _RELATIONSHIPS))
    # Shuffled, since the order of real ids says nothing of the hierarchy.
    ids = _new_ids(size, Partition.CONCEPT, SNAPSHOT).scatter(0, spec.ROOT).to_numpy(writable=True)
    random.shuffle(ids[1:])
    owners = random.integers(size, size=int(size * _SYNONYMS_PER_CONCEPT))
    synonyms = pl.DataFrame({"id": ids[owners], "synonyms": _phrases(random, len(owners), 8)})
    defined = ids[: int(_DEFINITIONS * scale)]
    concepts = (
        pl.DataFrame(
            {
                "id": ids,
                "name": _phrases(random, size, 9),
                "active": np.arange(size) < active,
                "primitive": (random.random(size) < 0.62) | (ids == spec.ROOT),
                "semantic_tag": random.choice(_TAGS, size),
                "replaced_by": ids[random.integers(active, size=(size, 1))].tolist(),
            }
        )
        .join(synonyms.group_by("id").agg("synonyms"), on="id", how="left")
        .join(
            pl.DataFrame({"id": defined, "definition": _phrases(random, len(defined), 40)}),
            on="id",
            how="left",
        )
        .sort("id")
    )

    # A parent comes earlier in `ids` than its child, so the links form no cycle.
    children = np.concatenate([np.arange(1, active), random.integers(1, active, is_a - active + 1)])
    parents = (children * random.uniform(0.05, 0.6, is_a)).astype(int)
    sources, targets = random.integers(1, size, (2, total - is_a))
    is_attribute = random.random(len(sources)) < 0.75
    links = pl.DataFrame(
        {
            "sourceId": ids[np.concatenate([children, sources])],
            "destinationId": ids[np.concatenate([parents, targets])],
            "typeId": np.concatenate([np.full(is_a, spec.IS_A), np.where(is_attribute, ids[1], spec.IS_A)]),
            "active": np.concatenate(
                [
                    np.full(is_a, True),
                    is_attribute & (sources < active) & (random.random(len(sources)) < 0.45),
                ]
            ),
        }
    )
    write_package(path, _files(concepts, links[random.permutation(total)], SNAPSHOT, random), SNAPSHOT)


def _new_ids(number: int, partition: Partition, package: Package) -> pl.Series:
    return pl.Series(make_sctids(np.arange(number) + 10_000_000, partition, package.namespace))


def _phrases(random: np.random.Generator, number: int, most_words: int) -> pl.Series:
    syllables = [consonant + vowel for consonant in "bcdfghlmnprstv" for vowel in "aeiou"]
    words = pl.Series(["".join(random.choice(syllables, random.integers(2, 6))) for _ in range(5000)])
    picked = words.gather((random.random(number * most_words) ** 3 * len(words)).astype(int))
    lengths = pl.Series(random.integers(2, most_words, number))
    phrases = pl.lit(picked.reshape((number, most_words))).arr.to_list().list.head(pl.lit(lengths))
    return pl.select(phrases.list.join(" ")).to_series()


def _files(
    concepts: pl.DataFrame, links: pl.DataFrame, package: Package, random: np.random.Generator | None = None
) -> dict[str, pl.DataFrame]:
    """All the files for concepts and relationships. With `random`, rows come in no helpful order."""
    terms = terms_of(concepts)
    if random:
        terms = terms[random.permutation(len(terms))]
    files = term_files(terms.with_columns(id=_new_ids(len(terms), Partition.DESCRIPTION, package)), package)
    if random:
        files["Language"] = files["Language"][random.permutation(len(files["Language"]))]
    stated = links.filter("active", pl.col("typeId") == spec.IS_A).group_by("sourceId", maintain_order=True)
    successors = concepts.filter(~pl.col("active")).explode("replaced_by").drop_nulls("replaced_by")
    return files | {
        "Concept": concept_rows(concepts),
        "Relationship": links.with_columns(
            id=_new_ids(len(links), Partition.RELATIONSHIP, package),
            relationshipGroup=0,
            characteristicTypeId=spec.INFERRED,
            modifierId=spec.EXISTENTIAL,
        ),
        "OWLExpression": axiom_rows(stated.agg(pl.col("destinationId").unique()).iter_rows()),
        "Association": successors.select(
            refsetId=spec.REPLACED_BY, referencedComponentId="id", targetComponentId="replaced_by"
        ).unique(maintain_order=True),
    }
