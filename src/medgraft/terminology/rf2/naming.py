"""Each concept's preferred term, other synonyms, definition and semantic tag, in one language and dialect."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from medgraft.base.errors import MedgraftError
from medgraft.terminology.rf2 import spec

_DIALECTS = {"us": spec.US_ENGLISH, "gb": spec.GB_ENGLISH, "uk": spec.GB_ENGLISH}

_type, _language, _term = pl.col("typeId"), pl.col("languageCode"), pl.col("term")
_owner = pl.col("owner")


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
    counts = values.value_counts().cast({values.name: pl.String})
    return counts.sort("count", values.name, descending=[True, False])[values.name].to_list()


def _refset(word: str, preferred: pl.DataFrame, source: str) -> int:
    refset = str(_DIALECTS.get(re.sub(r"^en[-_]", "", word.lower()), word))
    present = _commonest_first(preferred["refsetId"])
    if refset not in present:
        names = {str(spec.US_ENGLISH): "US", str(spec.GB_ENGLISH): "GB"}
        choices = " or ".join(names.get(other, other) for other in present[:8])
        remedy = f"choose {choices}" if choices else "give a package with a language refset"
        raise MedgraftError(f"{source} has no dialect '{word}'; {remedy}.")
    return int(refset)


def name_concepts(
    concepts: pl.Series, descriptions: pl.DataFrame, preferred: pl.DataFrame, wording: Wording
) -> pl.DataFrame:
    """A row for each of `concepts`. With no term in the wanted dialect or language, one gets English."""
    text, languages = descriptions["term"].rechunk(), descriptions["languageCode"].rechunk()
    terms = _ranked(concepts, descriptions, preferred, wording)

    def per_concept(rows: pl.DataFrame, column: str) -> pl.Series:
        return (
            pl.Series(dtype=pl.UInt32)
            .extend_constant(None, len(concepts))
            .scatter(rows["owner"], rows[column])
        )

    def best(which: pl.Expr) -> pl.Series:
        """Each concept's first such description."""
        return per_concept(terms.filter(which).filter(_owner.ne_missing(_owner.shift())), "row")

    named_by, full_names = best(_type != spec.DEFINITION), best(_type == spec.FULLY_SPECIFIED_NAME)
    names = text.gather(named_by)
    if len(tagged := (named_by == full_names).arg_true()):
        names.scatter(tagged, names.gather(tagged).str.replace(rf"\s+{spec.SEMANTIC_TAG}", ""))

    others = terms.filter(_type == spec.SYNONYM, pl.col("row") != pl.lit(named_by).gather(_owner))
    language = pl.lit(languages).gather("row")
    synonyms = (
        others.with_columns(term=text.gather(others["row"]))
        .filter(
            _term != pl.lit(names).gather(_owner),
            (language == wording.language) | (language == pl.lit(languages.gather(named_by)).gather(_owner)),
        )
        .filter((_term.hash() ^ _owner.hash()).is_first_distinct())
        .set_sorted("owner")
        .group_by("owner")
        .agg("term")
        .with_row_index()
    )
    # In file order the text lies in one run of memory, which makes the search faster.
    full_name = pl.when(_type == spec.FULLY_SPECIFIED_NAME).then(_term)
    tags = descriptions.select(full_name.str.extract(spec.SEMANTIC_TAG)).to_series().rechunk()
    return pl.DataFrame(
        {
            "name": names,
            "synonyms": synonyms["term"].gather(per_concept(synonyms, "index")),
            "semantic_tag": tags.gather(full_names),
            "definition": text.gather(best(_type == spec.DEFINITION)),
        }
    )


def _ranked(
    concepts: pl.Series, descriptions: pl.DataFrame, preferred: pl.DataFrame, wording: Wording
) -> pl.DataFrame:
    """Each description's `owner` and `row`, as positions, and its type; an owner's best name comes first."""

    def is_preferred(refsets: pl.Expr) -> pl.Expr:
        return pl.col("id").is_in(preferred["id"].filter(preferred.select(refsets).to_series()).implode())

    # Lower is better: the wanted refsets in their order, then US English, then any other, then none.
    order, refset = list(dict.fromkeys([*wording.refsets, spec.US_ENGLISH])), pl.col("refsetId")
    groups = [*(refset == wanted for wanted in order), pl.all_horizontal(refset != own for own in order)]
    place = pl.coalesce(
        *(pl.when(is_preferred(group)).then(i) for i, group in enumerate(groups)), len(groups)
    )
    is_synonym = _type == spec.SYNONYM
    unwanted = (pl.col("place") >= len(wording.refsets)) | ~is_synonym
    foreign = pl.when(_language == wording.language).then(0).when(_language == "en").then(1).otherwise(2)
    # A fully specified name without its tag makes a better name than a synonym that no dialect prefers.
    grade = pl.when(~is_synonym).then(1).when(pl.col("place") < len(groups)).then(0).otherwise(2)
    rank = ((unwanted * 3 + foreign) * 3 + grade) * (len(groups) + 1) + pl.col("place")
    rows = (
        descriptions.lazy()
        .with_row_index("row")
        .with_columns(place=place)
        .select("conceptId", "row", rank=rank)
        .join(concepts.to_frame("conceptId").lazy().with_row_index("owner"), on="conceptId")
        .select(pl.col("owner", "rank", "row").cast(pl.UInt64))
        .collect()
    )
    # One sort of packed numbers is many times faster than sorting by three columns, or moving the text.
    keys = np.sort(rows["owner"].to_numpy() << 38 | rows["rank"].to_numpy() << 28 | rows["row"].to_numpy())
    ranked = pl.DataFrame({"owner": keys >> 38, "row": keys & (1 << 28) - 1}).cast(pl.UInt32)
    return ranked.with_columns(descriptions["typeId"].rechunk().gather(ranked["row"]))
