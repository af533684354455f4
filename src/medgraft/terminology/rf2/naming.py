"""Each concept's preferred term, other synonyms, definition and semantic tag, in one language and dialect."""

import re
from dataclasses import dataclass

import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.terminology.rf2 import spec

_DIALECTS = {"us": spec.US_ENGLISH, "gb": spec.GB_ENGLISH, "uk": spec.GB_ENGLISH}

_type, _language, _term = pl.col("typeId"), pl.col("languageCode"), pl.col("term")


@dataclass(frozen=True)
class Wording:
    language: str
    refsets: tuple[int, ...]
    """The language refsets whose preferred terms are wanted, best first."""


def choose_wording(
    descriptions: pl.DataFrame,
    preferred: pl.DataFrame,
    language: str | None,
    dialect: str | None,
    source: str,
) -> Wording:
    """Settle what the user left open. `preferred` has the `refsetId` and `id` of preferred descriptions."""
    if language:
        language, _, region = language.strip().lower().replace("_", "-").partition("-")
        dialect = dialect or (region if language == "en" and region in _DIALECTS else None)
    languages = _commonest_first(descriptions["languageCode"])
    if language and language not in languages:
        raise MedgraftError(
            f"{source} has no terms in the language '{language}'; choose {' or '.join(languages)}, "
            "or give the translation with --add."
        )
    if dialect:
        refsets = tuple(_refset(word, preferred, source) for word in re.findall(r"[^\s,]+", dialect))
        terms = descriptions.join(preferred.filter(pl.col("refsetId").is_in(refsets)), on="id", how="semi")
        spoken = _commonest_first(terms["languageCode"])
        if not spoken or (language and language not in spoken):
            raise MedgraftError(
                f"{source} has no terms of that language in the dialect '{dialect}'; drop one."
            )
        return Wording(language or spoken[0], refsets)
    language = language or ("en" if "en" in languages else languages[0])
    if language == "en" and (preferred["refsetId"] == spec.US_ENGLISH).any():
        return Wording(language, (spec.US_ENGLISH,))
    own = preferred.join(descriptions.filter(_language == language), on="id", how="semi")
    return Wording(language, tuple(map(int, _commonest_first(own["refsetId"])[:1])))


def _commonest_first(values: pl.Series) -> list[str]:
    counts = values.value_counts().sort("count", values.name, descending=[True, False])
    return counts[values.name].cast(pl.String).to_list()


def _refset(word: str, preferred: pl.DataFrame, source: str) -> int:
    refset = str(_DIALECTS.get(re.sub(r"^en[-_]", "", word.lower()), word))
    present = _commonest_first(preferred["refsetId"])
    if refset not in present:
        names = {str(spec.US_ENGLISH): "US", str(spec.GB_ENGLISH): "GB"}
        choices = " or ".join(names.get(other, other) for other in present[:8])
        remedy = f"choose {choices}" if choices else "give a package with a language refset"
        raise MedgraftError(f"{source} has no dialect '{word}'; {remedy}.")
    return int(refset)


def name_concepts(descriptions: pl.DataFrame, preferred: pl.DataFrame, wording: Wording) -> pl.DataFrame:
    """One row per `conceptId`. What has no term in the wanted dialect or language falls back to English."""
    # Lower is better: the wanted refsets in their order, then US English, then any other, then none.
    order = list(dict.fromkeys([*wording.refsets, spec.US_ENGLISH]))
    standing = pl.col("refsetId").replace_strict(order, range(len(order)), default=len(order))
    places = preferred.group_by("id").agg(place=standing.min())
    place = pl.col("place").fill_null(len(order) + 1)
    is_full_name = _type == spec.FULLY_SPECIFIED_NAME
    foreign = pl.when(_language == wording.language).then(0).when(_language == "en").then(1).otherwise(2)
    unwanted = (place >= len(wording.refsets)) | is_full_name
    # A fully specified name without its tag makes a better name than a synonym that no dialect prefers.
    grade = pl.when(is_full_name).then(1).when(place <= len(order)).then(0).otherwise(2)
    rank = ((unwanted * 3 + foreign) * 3 + grade) * (len(order) + 2) + place
    terms = descriptions.join(places, on="id", how="left").with_columns(rank=rank)

    def best(rows: pl.Expr, **columns: pl.Expr) -> pl.DataFrame:
        chosen = terms.filter(rows).sort("conceptId", "rank", "id")
        first = pl.col("conceptId").ne_missing(pl.col("conceptId").shift())
        return chosen.filter(first).select("conceptId", **columns)

    bare = pl.when(is_full_name).then(_term.str.replace(spec.SEMANTIC_TAG, "")).otherwise(_term)
    names = best(is_full_name | (_type == spec.SYNONYM), name=bare, spoken=_language)
    synonyms = (
        terms.filter(_type == spec.SYNONYM)
        .join(names, on="conceptId")
        .filter(_term != pl.col("name"), (_language == wording.language) | (_language == pl.col("spoken")))
        .sort("conceptId", "id")
        .group_by("conceptId")
        .agg(synonyms=_term.unique(maintain_order=True))
    )
    for part in (
        synonyms,
        best(is_full_name, semantic_tag=_term.str.extract(spec.SEMANTIC_TAG)),
        best(_type == spec.DEFINITION, definition=_term),
    ):
        names = names.join(part, on="conceptId", how="left")
    return names.drop("spoken")
