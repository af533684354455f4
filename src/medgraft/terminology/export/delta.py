"""An RF2 delta: unreleased rows in the user's module, with OWL axioms that state the parents."""

from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.terminology.export.additions import Additions
from medgraft.terminology.model import Release
from medgraft.terminology.rf2 import spec
from medgraft.terminology.rf2.reader import FORMAT
from medgraft.terminology.rf2.sctid import Partition, is_sctid
from medgraft.terminology.rf2.writer import (
    Package,
    axiom_rows,
    concept_rows,
    term_files,
    terms_of,
    write_package,
)

_SCHEMA: dict[str, pl.DataType] = {
    "id": pl.Int64(),
    "name": pl.String(),
    "semantic_tag": pl.String(),
    "synonyms": pl.List(pl.String),
    "definition": pl.String(),
}


def delta_package(release: Release, namespace: str | None, module: str | None) -> Package:
    """New terms are in the language and dialect that the release was read in."""
    if release.format != FORMAT:
        raise MedgraftError(
            f"{release.name} is not RF2, so a delta cannot apply to it; export as .obo or .tsv."
        )
    if not namespace or not module:
        raise MedgraftError(
            "An RF2 delta goes in your own namespace and module; give --namespace and --module."
        )
    if not is_sctid(module, Partition.CONCEPT):
        raise MedgraftError(f"--module {module} is not the SCTID of a concept; check its digits.")
    language = release.language or "en"
    dialects = [int(refset) for refset in (release.dialect or "").split(",")[:1] if refset]
    if language == "en":
        dialects += [spec.US_ENGLISH, spec.GB_ENGLISH]
    if not dialects:
        raise MedgraftError(
            f"{release.name} has no language refset for '{language}'; give its package with --add."
        )
    day = date.today().strftime("%Y%m%d")
    return Package("Delta", day, False, int(module), namespace, language, tuple(dict.fromkeys(dialects)))


def write_delta(
    path: Path, additions: Additions, package: Package, description_ids: Callable[[Sequence[str]], list[str]]
) -> None:
    """`description_ids` issues an SCTID for each of some texts that identify descriptions."""
    additions.forbid("\t", "a tab", "RF2")
    rows = []
    for concept in (*additions.concepts, *additions.synonyms):
        name = concept.name.rpartition("(")[0].rstrip() if concept.name_tag else concept.name
        rows.append((int(concept.id), name, concept.semantic_tag, list(concept.synonyms), concept.definition))
    concepts = pl.DataFrame(rows, _SCHEMA, orient="row").with_columns(active=True, primitive=True)
    # An existing concept, which has no name here, gains only its synonyms.
    terms = terms_of(concepts).filter(pl.col("term") != "")
    concepts = concepts.head(len(additions.concepts))
    purposes = [repr((package.language, *row)) for row in terms.select("conceptId", "typeId", "term").rows()]
    terms = terms.with_columns(id=pl.Series(description_ids(purposes)).cast(pl.Int64))
    # A move is a further axiom. The concept's own stay, and the classifier drops what becomes redundant.
    stated = [(concept.id, concept.parents) for concept in additions.concepts]
    stated += [(move.id, (parent,)) for move in additions.moves for parent in move.parents]
    axioms = axiom_rows((int(id), list(map(int, parents))) for id, parents in stated)
    files = {"Concept": concept_rows(concepts), **term_files(terms, package), "OWLExpression": axioms}
    write_package(path, files, package)
