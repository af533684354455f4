"""The RF2 reader: an edition with any extensions and deltas, as it stands now or stood on a date."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import polars as pl

from medgraft.base.errors import MedgraftError, count
from medgraft.base.progress import progress
from medgraft.terminology.contents import Contents
from medgraft.terminology.owl.functional import named_parents
from medgraft.terminology.rf2 import spec
from medgraft.terminology.rf2.naming import choose_wording, name_concepts
from medgraft.terminology.rf2.packages import File, open_packages
from medgraft.terminology.rf2.rows import UNRELEASED, current, read_versions
from medgraft.terminology.rf2.sctid import namespace_of
from medgraft.terminology.rf2.spec import Kind

FORMAT = "SNOMED CT RF2"

_INTERNATIONAL = "the International Edition"
_id, _child, _parent = pl.col("id"), pl.col("child"), pl.col("parent")
_member = pl.col("referencedComponentId")


@dataclass
class _Tables:
    """The current rows of each kind of file, over all packages."""

    files: list[File]
    as_of: int | None
    advance: Callable[[int], object]
    latest: int = 0
    issued: list[pl.Series] = field(default_factory=list)
    """Concept and description ids of any date, which an export must not use again."""

    def rows(self, kind: Kind, *columns: pl.Expr) -> pl.DataFrame:
        files = [file for file in self.files if file.kind is kind]
        parts = [read_versions(kind, [file], columns, self.advance) for file in files]
        for file, part in zip(files, parts, strict=True):
            if self.as_of and file.release_type == "snapshot" and (part["time"] > self.as_of).any():
                raise MedgraftError(
                    f"{file} is a Snapshot from after {_dashed(self.as_of)}, so it cannot show that date; "
                    "give a package with Full files."
                )
        versions = pl.concat(parts) if parts else read_versions(kind, [], columns, self.advance)
        if kind in (Kind.CONCEPT, Kind.DESCRIPTION):
            # Exports issue ids within a namespace, where the partition starts with 1.
            self.issued.append(versions.filter(_id // 100 % 10 == 1)["id"])
        rows = current(versions, self.as_of)
        released = rows.select(pl.col("time").filter(pl.col("time") < UNRELEASED).max()).item()
        self.latest = max(self.latest, released or 0)
        return rows

    def active(self, kind: Kind, *columns: pl.Expr) -> pl.DataFrame:
        return self.rows(kind, *columns).filter("active").drop("time", "active")


def read_rf2(
    paths: Sequence[Path], as_of: date | None, language: str | None, dialect: str | None
) -> Contents:
    source = " with ".join(map(str, paths))
    day = int(as_of.isoformat().replace("-", "")) if as_of else None
    with (
        open_packages(paths, history=as_of is not None) as (files, problems),
        progress("Reading RF2", total=sum(file.size >> 20 for file in files), unit="MB") as bar,
    ):
        tables = _Tables(files, day, lambda size: bar.update(size >> 20))
        primitive = (pl.col("definitionStatusId") != spec.DEFINED).alias("primitive")
        concepts = tables.rows(Kind.CONCEPT, primitive).drop("time").sort("id")
        descriptions = tables.active(
            Kind.DESCRIPTION,
            pl.col("conceptId", "typeId"),
            pl.col("languageCode").str.to_lowercase(),
            pl.col("term").str.strip_chars(),
        ).filter(pl.col("term") != "")
        needed = _needed_modules(tables, concepts)
        _require(concepts, "Concept", tables, needed, source)
        _require(descriptions, "Description", tables, needed, source)
        preferred = (
            tables.active(
                Kind.LANGUAGE, pl.col("refsetId"), _member, pl.col("acceptabilityId") == spec.PREFERRED
            )
            .filter("acceptabilityId")
            .select("refsetId", id=_member)
        )
        wording = choose_wording(descriptions, preferred, language, dialect, source)
        if preferred.is_empty():
            problems.append("There is no language refset, so the names are not the preferred terms.")
        names = name_concepts(descriptions, preferred, wording)
        edges = _is_a(tables, concepts.filter("active")["id"], problems)
        if concepts["active"].sum() > 1:
            _require(edges, "Relationship", tables, needed, source)
        replacements = _replacements(tables)
        bar.update(bar.total - bar.n)

    absent = edges.filter(_child.is_in(concepts.filter("active")["id"].implode())).join(
        concepts, left_on="parent", right_on="id", how="anti"
    )
    if len(absent):
        owners = {namespace_of(str(parent)) for parent in absent["parent"].unique()}
        issuers = sorted(f"the package of namespace {owner}" if owner else _INTERNATIONAL for owner in owners)
        problems.append(f"Some parents are in no package that was given; {_remedy(needed or issuers)}.")
    concepts = concepts.join(names, left_on="id", right_on="conceptId", how="left", maintain_order="left")
    concepts = concepts.join(replacements, on="id", how="left", maintain_order="left")
    return Contents(
        FORMAT,
        _dashed(tables.latest) if tables.latest else None,
        concepts.with_columns(_id.cast(pl.String)),
        edges.cast(pl.String),
        problems,
        other_ids=pl.concat(tables.issued).cast(pl.String).to_frame("id"),
        language=wording.language,
        dialect=",".join(map(str, wording.refsets)) or None,
    )


def _dashed(day: int) -> str:
    return f"{day // 10000:04}-{day // 100 % 100:02}-{day % 100:02}"


def _remedy(packages: list[str]) -> str:
    return f"give {' and '.join(packages[:3])} as the release, and extensions or deltas with --add"


def _require(rows: pl.DataFrame, file: str, tables: _Tables, needed: list[str], source: str) -> None:
    if rows.is_empty() and tables.as_of and not tables.latest:
        raise MedgraftError(
            f"{source} holds nothing from {_dashed(tables.as_of)} or before; give a later date."
        )
    if rows.is_empty():
        raise MedgraftError(
            f"{source} has no {file} file with rows; {_remedy(needed or ['a whole edition'])}."
        )


def _needed_modules(tables: _Tables, concepts: pl.DataFrame) -> list[str]:
    """The packages that the module dependency refset asks for and that are not there."""
    rows = tables.active(Kind.DEPENDENCY, _member, pl.col("targetEffectiveTime"))
    missing = rows.filter(~_member.is_in(concepts["id"].implode())).drop("id")
    return sorted(
        {
            (_INTERNATIONAL if module in (spec.CORE_MODULE, spec.MODEL_MODULE) else f"module {module}")
            + (f" of {_dashed(day)}" if day else "")
            for module, day in missing.rows()
        }
    )


def _is_a(tables: _Tables, concepts: pl.Series, problems: list[str]) -> pl.DataFrame:
    """The inferred IS-A links, and the stated ones of concepts that no classifier has seen yet."""
    links = tables.active(
        Kind.RELATIONSHIP,
        pl.col("sourceId").alias("child"),
        pl.col("destinationId").alias("parent"),
        pl.col("typeId") == spec.IS_A,
        pl.col("characteristicTypeId"),
    ).filter("typeId")
    inferred, stated = (
        links.filter(pl.col("characteristicTypeId") == kind).select("child", "parent")
        for kind in (spec.INFERRED, spec.STATED)
    )
    orphans = concepts.filter(~concepts.is_in(inferred["child"].implode()) & (concepts != spec.ROOT))
    if orphans.is_empty():
        return inferred  # the usual case, in which the axioms need not be read at all

    axioms = tables.active(Kind.AXIOM, _member, pl.col("owlExpression"))
    is_orphan = _member.is_in(orphans.implode())
    own = pl.concat([stated.filter(_child.is_in(orphans.implode())), _axiom_links(axioms.filter(is_orphan))])
    unclassified = own["child"].unique()
    if unclassified.is_empty():
        return inferred
    problems.append(
        f"Took the stated parents of {count(len(unclassified), 'concept')} with no inferred parent."
    )
    # The classifier cannot have put an older concept under one that it has not seen.
    mention = pl.col("owlExpression").str.contains_any(unclassified.cast(pl.String).to_list())
    moved = pl.concat([stated, _axiom_links(axioms.filter(~is_orphan, mention))])
    return pl.concat([inferred, own, moved.filter(_parent.is_in(unclassified.implode()))])


def _axiom_links(axioms: pl.DataFrame) -> pl.DataFrame:
    def sctid(name: str) -> str:
        return name.strip(":<>").removeprefix(spec.IRI_BASE)

    links = [
        (concept, sctid(parent))
        for concept, axiom in axioms.select(_member, "owlExpression").iter_rows()
        for child, parent in named_parents(axiom)
        if sctid(child) == str(concept)
    ]
    frame = pl.DataFrame(links, {"child": pl.Int64, "parent": pl.String}, orient="row")
    return frame.cast(pl.Int64, strict=False).drop_nulls()


def _replacements(tables: _Tables) -> pl.DataFrame:
    rows = tables.active(Kind.ASSOCIATION, pl.col("refsetId", "referencedComponentId", "targetComponentId"))
    return (
        rows.filter(pl.col("refsetId").is_in([spec.REPLACED_BY, spec.SAME_AS, spec.POSSIBLY_EQUIVALENT_TO]))
        .select(id=_member, replaced_by=pl.col("targetComponentId").cast(pl.String))
        .unique()
        .sort("replaced_by")
        .group_by("id")
        .agg("replaced_by")
    )
