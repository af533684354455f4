"""What an ontology says about its named classes, whatever its syntax, and how that becomes a terminology."""

from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from medgraft.base.errors import count
from medgraft.terminology.contents import Contents, choose_language, language_rank, links
from medgraft.terminology.iris import compact

OWL = "http://www.w3.org/2002/07/owl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"

# The annotation properties that matter, each with what it gives. Of two for one thing, the first wins.
ANNOTATIONS = {
    f"{RDFS}label": "name",
    f"{SKOS}prefLabel": "name",
    "http://purl.obolibrary.org/obo/IAO_0000115": "definition",
    f"{SKOS}definition": "definition",
    f"{OBO_IN_OWL}hasExactSynonym": "synonyms",
    f"{SKOS}altLabel": "synonyms",
    "http://purl.obolibrary.org/obo/IAO_0000118": "synonyms",
    f"{OBO_IN_OWL}hasRelatedSynonym": "related_synonyms",
    f"{OBO_IN_OWL}hasBroadSynonym": "related_synonyms",
    f"{OBO_IN_OWL}hasNarrowSynonym": "related_synonyms",
    f"{OBO_IN_OWL}hasSynonym": "related_synonyms",
    f"{OWL}deprecated": "deprecated",
    "http://purl.obolibrary.org/obo/IAO_0100001": "replaced_by",
    f"{OBO_IN_OWL}hasAlternativeId": "alternative_id",
}
_BUILT_IN = [f"{OWL}Thing", f"{OWL}Nothing"]

_value, _role = pl.col("value"), pl.col("role")


@dataclass
class Statements:
    """Everything is named by its full IRI."""

    classes: list[str] = field(default_factory=list)
    other_entities: list[str] = field(default_factory=list)
    annotations: list[tuple[str, str, str, str | None]] = field(default_factory=list)
    """Subject, property, value and language."""
    subclasses: list[tuple[str, str]] = field(default_factory=list)
    genera: list[tuple[str, str]] = field(default_factory=list)
    """A class, and a named class of an intersection that it equals or is under."""
    imports: list[str] = field(default_factory=list)
    version: str | None = None

    def annotate(self, subject: str, property: str, value: str, language: str | None = None) -> None:
        if property in ANNOTATIONS:
            self.annotations.append((subject, property, value, language))

    def contents(self, format: str, path: Path, language: str | None) -> Contents:
        subclasses, genera = _links(self.subclasses), _links(self.genera)
        ids = pl.concat([_ids(self.classes), subclasses["child"], subclasses["parent"], genera["child"]])
        concepts = ids.unique(maintain_order=True).to_frame("id").filter(~pl.col("id").is_in(_BUILT_IN))
        said = (
            pl.DataFrame(
                self.annotations,
                dict.fromkeys(["id", "property", "value", "language"], pl.String),
                orient="row",
            )
            .with_columns(
                compact(pl.col("id")),
                _value.str.replace_all(r"\s*[\t\r\n]\s*", " ").str.strip_chars(),
                role=pl.col("property").replace_strict(ANNOTATIONS),
                order=pl.col("property").cast(pl.Enum(list(ANNOTATIONS))),
            )
            .filter(_value != "")
            .join(concepts, on="id", how="semi", maintain_order="left")
        )
        language = choose_language(said.filter(_role == "name")["language"], language, path)
        # Sorting by the text as well makes the choice among equals the same in every syntax.
        said = said.with_columns(rank=language_rank(pl.col("language"), language)).sort(
            "rank", "order", "value"
        )

        def gathered(role: str, **columns: pl.Expr) -> pl.DataFrame:
            return said.filter(_role == role).group_by("id").agg(**columns)

        names = gathered("name", name=_value.first(), name_rank=pl.col("rank").first())
        said = said.join(names, on="id", how="left", maintain_order="left")
        # Further labels are synonyms; terms in other languages than the name's are not.
        is_term = _role.is_in(["name", "synonyms", "related_synonyms"])
        spoken = pl.col("rank") <= pl.max_horizontal(
            "name_rank", language_rank(pl.lit(None, pl.String), language)
        )
        said = said.filter(~is_term | (spoken & ((_role != "name") | (_value != pl.col("name")))))
        said = said.with_columns(_role.replace("name", "synonyms"))
        for part in (
            names.drop("name_rank"),
            gathered("definition", definition=_value.first()),
            gathered("synonyms", synonyms=_value.unique(maintain_order=True)),
            gathered("related_synonyms", related_synonyms=_value.unique(maintain_order=True)),
            gathered("deprecated", active=~_value.str.to_lowercase().is_in(["true", "1"]).any()),
            gathered("replaced_by", replaced_by=compact(_value).unique(maintain_order=True)),
        ):
            concepts = concepts.join(part, on="id", how="left", maintain_order="left")

        alternatives = said.filter(_role == "alternative_id").select(
            id=compact(_value), replaced_by=pl.concat_list("id")
        )
        problems = []
        if self.imports:
            problems.append(
                f"Did not fetch {count(len(self.imports), 'import')}, such as {self.imports[0]}; "
                "for their classes, give a merged release."
            )
        return Contents(
            format,
            self.version,
            concepts.with_columns(pl.col("active").fill_null(True)),
            subclasses,
            problems,
            other_ids=pl.concat([alternatives, _ids(self.other_entities).to_frame("id")], how="diagonal"),
            genera=genera,
            language=language,
        )


def _ids(iris: list[str]) -> pl.Series:
    return pl.select(compact(pl.lit(pl.Series(iris, dtype=pl.String)))).to_series()


def _links(pairs: list[tuple[str, str]]) -> pl.DataFrame:
    return (
        links(pairs)
        .filter(~pl.col("parent").is_in(_BUILT_IN))
        .select(child=compact(pl.col("child")), parent=compact(pl.col("parent")))
    )
