"""Writing concepts as the files of an RF2 package."""

import uuid
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from medgraft.terminology.rf2 import spec
from medgraft.terminology.rf2.spec import Kind

# Each file's kind, folder and name up to the release type.
_FILES = {
    "Concept": (Kind.CONCEPT, "Terminology/sct2_Concept_"),
    "Description": (Kind.DESCRIPTION, "Terminology/sct2_Description_"),
    "TextDefinition": (Kind.DESCRIPTION, "Terminology/sct2_TextDefinition_"),
    "Relationship": (Kind.RELATIONSHIP, "Terminology/sct2_Relationship_"),
    "OWLExpression": (Kind.AXIOM, "Terminology/sct2_sRefset_OWLExpression"),
    "Language": (Kind.LANGUAGE, "Refset/Language/der2_cRefset_Language"),
    "Association": (Kind.ASSOCIATION, "Refset/Content/der2_cRefset_Association"),
}
_ROWS_AT_ONCE = 200_000

_type, _term = pl.col("typeId"), pl.col("term")


@dataclass(frozen=True)
class Package:
    """What all the rows and file names of a package share."""

    release_type: str
    """Snapshot, Full or Delta."""
    day: str
    """YYYYMMDD, for the file names."""
    released: bool
    """Whether rows carry the day as their effectiveTime, or leave it blank."""
    module: int = spec.CORE_MODULE
    namespace: str | None = None
    language: str = "en"
    dialects: tuple[int, ...] = (spec.US_ENGLISH, spec.GB_ENGLISH)


def concept_rows(concepts: pl.DataFrame) -> pl.DataFrame:
    """`concepts` has a numeric `id`, `active` and `primitive`."""
    status = pl.when(pl.col("primitive").fill_null(True)).then(spec.PRIMITIVE).otherwise(spec.DEFINED)
    return concepts.select("id", "active", definitionStatusId=status)


def terms_of(concepts: pl.DataFrame) -> pl.DataFrame:
    """The descriptions, still without ids, for `name`, `semantic_tag`, `synonyms` and `definition`."""
    tagged = pl.concat_str("name", pl.format("({})", "semantic_tag"), separator=" ", ignore_nulls=True)
    parts = [
        (concepts.select("id", term=tagged), spec.FULLY_SPECIFIED_NAME, spec.PREFERRED),
        (concepts.select("id", term="name"), spec.SYNONYM, spec.PREFERRED),
        (concepts.select("id", term="synonyms").explode("term"), spec.SYNONYM, spec.ACCEPTABLE),
        (concepts.select("id", term="definition"), spec.DEFINITION, spec.PREFERRED),
    ]
    terms = pl.concat(
        rows.drop_nulls().select(conceptId="id", term="term", typeId=type_id, acceptabilityId=acceptability)
        for rows, type_id, acceptability in parts
    )
    distinct = terms.unique(["conceptId", "typeId", "term"], keep="first", maintain_order=True)
    return distinct.sort("conceptId", maintain_order=True)


def term_files(terms: pl.DataFrame, package: Package) -> dict[str, pl.DataFrame]:
    """The Description, TextDefinition and Language rows for `terms_of`, once it has an `id` column."""
    # A capital after the first letter marks an abbreviation or a proper name.
    sensitive = _term.str.contains(r".\p{Lu}") | (_type == spec.DEFINITION)
    rows = terms.with_columns(
        languageCode=pl.lit(package.language),
        caseSignificanceId=pl.when(sensitive).then(spec.CASE_SENSITIVE).otherwise(spec.CASE_INSENSITIVE),
    )
    dialects = pl.DataFrame({"refsetId": package.dialects}, {"refsetId": pl.Int64})
    members = terms.rename({"id": "referencedComponentId"}).join(dialects, how="cross", maintain_order="left")
    return {
        "Description": rows.filter(_type != spec.DEFINITION),
        "TextDefinition": rows.filter(_type == spec.DEFINITION),
        "Language": members,
    }


def axiom_rows(definitions: Iterable[tuple[int, Sequence[int]]]) -> pl.DataFrame:
    """One OWL axiom for each concept and the parents that it is stated to have."""

    def axiom(concept: int, parents: Sequence[int]) -> str:
        names = " ".join(f":{parent}" for parent in sorted(parents))
        return f"SubClassOf(:{concept} {names if len(parents) == 1 else f'ObjectIntersectionOf({names})'})"

    rows = [(spec.OWL_AXIOMS, concept, axiom(concept, parents)) for concept, parents in definitions]
    schema = {"refsetId": pl.Int64, "referencedComponentId": pl.Int64, "owlExpression": pl.String}
    return pl.DataFrame(rows, schema, orient="row")


def write_package(path: Path, files: Mapping[str, pl.DataFrame], package: Package) -> None:
    """Write a zip. Rows are active unless they say otherwise, and refset members get their UUIDs here."""
    shared = {
        "effectiveTime": pl.lit(package.day if package.released else None, pl.String),
        "active": pl.lit(True),
        "moduleId": pl.lit(package.module),
    }
    origin = f"{package.namespace or 'INT'}_{package.day}"
    folder = f"SnomedCT_{origin}/{package.release_type}"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, rows in files.items():
            kind, stem = _FILES[name]
            language = f"-{package.language}" if kind in (Kind.DESCRIPTION, Kind.LANGUAGE) else ""
            entry = f"{folder}/{stem}{package.release_type}{language}_{origin}.txt"
            rows = rows.with_columns(value.alias(key) for key, value in shared.items() if key not in rows)
            with archive.open(entry, "w") as stream:
                stream.write(("\t".join(kind.columns) + "\r\n").encode())
                for part in rows.iter_slices(_ROWS_AT_ONCE):
                    stream.write(_lines(part, kind).encode())


def _lines(rows: pl.DataFrame, kind: Kind) -> str:
    if kind.is_refset:
        # The same member gets the same UUID again, so that importing it twice adds nothing.
        members = rows.select(pl.concat_str(kind.value.split(), separator="/")).to_series()
        uuids = [str(uuid.uuid5(uuid.NAMESPACE_URL, spec.IRI_BASE + member)) for member in members]
        rows = rows.with_columns(id=pl.Series(uuids))
    cells = rows.with_columns(pl.col("active").cast(pl.Int8)).select(kind.columns)
    return cells.write_csv(include_header=False, separator="\t", line_terminator="\r\n", quote_style="never")
