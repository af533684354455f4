"""The RF2 reader: an edition with any extensions and deltas, as it stands now or stood on a date."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import NoReturn

import polars as pl

from medgraft.base.errors import MedgraftError, count
from medgraft.terminology.contents import Contents, links
from medgraft.terminology.owl.functional import named_parents
from medgraft.terminology.rf2 import spec
from medgraft.terminology.rf2.naming import choose_wording, name_concepts
from medgraft.terminology.rf2.packages import open_packages
from medgraft.terminology.rf2.sctid import namespace_of
from medgraft.terminology.rf2.spec import Kind
from medgraft.terminology.rf2.tables import Tables, dashed, reading_tables

FORMAT = "SNOMED CT RF2"

_INTERNATIONAL = "the International Edition"
_child, _parent, _member = pl.col("child"), pl.col("parent"), pl.col("referencedComponentId")


def read_rf2(
    paths: Sequence[Path], as_of: date | None, language: str | None, dialect: str | None
) -> Contents:
    source = " with ".join(map(str, paths))
    day = int(as_of.isoformat().replace("-", "")) if as_of else None
    with open_packages(paths, history=bool(as_of)) as (files, problems), reading_tables(files, day) as tables:
        concepts, descriptions = tables[Kind.CONCEPT], tables[Kind.DESCRIPTION]
        if concepts.is_empty():
            _refuse(Kind.CONCEPT, tables, source)
        if (descriptions["typeId"] == spec.DEFINITION).all():
            _refuse(Kind.DESCRIPTION, tables, source)
        preferred = tables[Kind.LANGUAGE].select("refsetId", id=_member)
        if preferred.is_empty():
            problems.append("There is no language refset, so the names are not the preferred terms.")
        wording = choose_wording(descriptions, preferred, language, dialect, source)
        names = name_concepts(concepts["id"], descriptions, preferred, wording)

        active = concepts["id"].filter(concepts["active"])
        edges = _is_a(tables, active, problems)
        if edges.is_empty() and len(active) > 1:
            _refuse(Kind.RELATIONSHIP, tables, source)
        absent = edges.filter(~_parent.is_in(concepts["id"].implode()))
        if len(absent) and len(absent := absent.filter(_child.is_in(active.implode()))):
            owners = {namespace_of(str(parent)) for parent in absent["parent"].unique()}
            issuers = sorted(
                f"the package of namespace {owner}" if owner else _INTERNATIONAL for owner in owners
            )
            problems.append(f"Some parents are in no package that was given; {_remedy(tables, issuers)}.")
        replacements = _replacements(tables[Kind.ASSOCIATION])
    concepts = concepts.hstack(names).join(replacements, on="id", how="left", maintain_order="left")
    return Contents(
        FORMAT,
        dashed(max(tables.dates)) if tables.dates else None,
        concepts,
        edges,
        problems,
        other_ids=pl.concat(tables.issued).sort().to_frame("id"),
        language=wording.language,
        dialect=",".join(map(str, wording.refsets)) or None,
    )


def _refuse(kind: Kind, tables: Tables, source: str) -> NoReturn:
    """Say that there are no rows of a kind that a release cannot do without."""
    if tables.as_of and kind is Kind.CONCEPT:
        raise MedgraftError(
            f"{source} holds no concepts from {dashed(tables.as_of)} or before; give a later date."
        )
    remedy = _remedy(tables, ["a whole edition"])
    raise MedgraftError(f"{source} has no {kind.name.title()} file with rows; {remedy}.")


def _remedy(tables: Tables, guess: list[str]) -> str:
    """Ask for the packages that the module dependency refset lists and that are not there."""
    missing = tables[Kind.DEPENDENCY].filter(~_member.is_in(tables[Kind.CONCEPT]["id"].implode()))
    packages = {
        (_INTERNATIONAL if module in (spec.CORE_MODULE, spec.MODEL_MODULE) else f"module {module}")
        + (f" of {dashed(day)}" if day else "")
        for module, day in missing.select(_member, "targetEffectiveTime").rows()
    }
    wanted = " and ".join((sorted(packages) or guess)[:3])
    return f"give {wanted} as the release, and extensions or deltas with --add"


def _is_a(tables: Tables, concepts: pl.Series, problems: list[str]) -> pl.DataFrame:
    """The inferred IS-A links, and the stated ones of concepts that no classifier has seen yet."""
    relationships = tables[Kind.RELATIONSHIP]
    inferred = relationships.filter("inferred").select(_child, _parent)
    orphans = concepts.filter(~concepts.is_in(inferred["child"].implode()) & (concepts != spec.ROOT))
    if orphans.is_empty():
        return inferred

    # Releases from before July 2019 state parents as relationships, and later ones as axioms.
    stated, axioms = relationships.filter(~pl.col("inferred")).select(_child, _parent), tables[Kind.AXIOM]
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
    names = links([link for axiom in axioms["owlExpression"] for link in named_parents(axiom)])
    sctids = pl.all().str.strip_chars(":<>").str.strip_prefix(spec.IRI_BASE).cast(pl.Int64, strict=False)
    return names.select(sctids).drop_nulls()


def _replacements(associations: pl.DataFrame) -> pl.DataFrame:
    pairs = associations.select(id=_member, replaced_by="targetComponentId").unique(maintain_order=True)
    return pairs.group_by("id").agg("replaced_by")
