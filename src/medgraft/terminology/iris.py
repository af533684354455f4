"""Between the IRIs of OWL and the ids that people write."""

import re

import polars as pl

from medgraft.terminology.rf2.spec import IRI_BASE

OBO_BASE = "http://purl.obolibrary.org/obo/"
_OBO_PURL = rf"^{re.escape(OBO_BASE)}([A-Za-z][A-Za-z0-9_]*?)_([A-Za-z]*[0-9][^_/#]*|[^_/#]+)$"


def compact(iri: pl.Expr) -> pl.Expr:
    """HP:0001250 for an OBO IRI and the bare SCTID for one of SNOMED CT. Other IRIs stay as they are."""
    return iri.str.replace(_OBO_PURL, "${1}:${2}").str.strip_prefix(IRI_BASE)
