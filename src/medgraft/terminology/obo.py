"""The OBO flat file reader. It is lenient: real releases break the grammar in fields not needed here."""

from pathlib import Path

import polars as pl

from medgraft.base.errors import MedgraftError, count
from medgraft.terminology.contents import Contents

_SYNONYM_TAGS = ["synonym", "exact_synonym", "related_synonym", "broad_synonym", "narrow_synonym"]
_TAGS = [
    "id",
    "name",
    "def",
    "is_a",
    "is_obsolete",
    "replaced_by",
    "alt_id",
    "intersection_of",
    *_SYNONYM_TAGS,
]
_QUOTED = r'^"((?:[^"\\]|\\.)*)"'
_ESCAPES = {f"\\{sign}": sign for sign in '\\":,!(){}[]'} | {"\\n": " ", "\\t": " ", "\\W": " "}
# A release cut at a random byte loses many parents; a hand-made file rarely lacks this many.
_LOST_PARENTS_OF_A_CUT_FILE = 10

_tag, _value = pl.col("tag"), pl.col("value")
_malformed = _tag.is_null() | (_tag.is_in(["def", *_SYNONYM_TAGS]) & ~_value.str.contains(_QUOTED))


def read_obo(text: str, path: Path) -> Contents:
    lines = _tagged_lines(text)
    terms = lines.filter(pl.col("kind") == "[Term]")
    skipped = terms.filter(_malformed)["line"]

    # Stanzas that share an id describe one concept.
    owners = terms.filter(_tag == "id").group_by("stanza").agg(id=_identifier(_value).first()).drop_nulls()
    clauses = terms.filter(_tag.is_in(_TAGS), ~_malformed).join(owners, on="stanza", maintain_order="left")

    def values(tags: list[str], **columns: pl.Expr) -> pl.DataFrame:
        return clauses.filter(_tag.is_in(tags)).select("id", **columns).drop_nulls()

    quoted = _unescape(_value.str.extract(_QUOTED))
    exact = (_tag == "exact_synonym") | _value.str.contains(_QUOTED + r"\s*EXACT\b")
    synonyms = values(_SYNONYM_TAGS, text=quoted, exact=exact).filter(pl.col("text") != "")
    concepts = values(["id"]).unique(maintain_order=True)
    for part in (
        values(["name"], name=_unescape(_unquoted(_value))).group_by("id").first(),
        values(["def"], definition=quoted).group_by("id").first(),
        values(["is_obsolete"], active=~_value.str.contains(r"(?i)^true\b")).group_by("id").min(),
        values(["replaced_by"], replaced_by=_identifier(_value)).group_by("id").agg("replaced_by"),
        synonyms.filter("exact").group_by("id").agg(synonyms="text"),
        synonyms.filter(~pl.col("exact")).group_by("id").agg(related_synonyms="text"),
    ):
        concepts = concepts.join(part, on="id", how="left", maintain_order="left")
    concepts = concepts.with_columns(pl.col("active").fill_null(True))
    edges = values(["is_a"], parent=_identifier(_value)).rename({"id": "child"})

    # A genus stands alone on its line, where a differentia has a relation before it.
    genus = pl.when(~_unquoted(_value).str.contains(r"\s")).then(_identifier(_value))
    genera = values(["intersection_of"], parent=genus).rename({"id": "child"})
    alternatives = values(["alt_id"], other=_identifier(_value)).select(
        id="other", replaced_by=pl.concat_list("id")
    )
    relations = (
        lines.filter(pl.col("kind") != "[Term]", _tag == "id").select(id=_identifier(_value)).drop_nulls()
    )

    problems = (
        [] if text.rstrip(" \t").endswith(("\n", "\r")) else _check_ending(lines, concepts, edges, path)
    )
    if len(skipped):
        problems.append(
            f"Skipped {count(len(skipped), 'line')} that could not be read, the first at line {skipped[0]}."
        )
    if anonymous := terms["stanza"].n_unique() - len(owners):
        problems.append(f"Skipped {count(anonymous, 'term')} with no id.")
    version = lines.filter(pl.col("stanza") == 0, _tag == "data-version").select(_unquoted(_value))
    other_ids = pl.concat([alternatives, relations], how="diagonal")
    return Contents(
        "OBO", version.item(0, 0) if len(version) else None, concepts, edges, problems, other_ids, genera
    )


def _check_ending(lines: pl.DataFrame, concepts: pl.DataFrame, edges: pl.DataFrame, path: Path) -> list[str]:
    """The format has no end mark, so a cut shows only as an unfinished last line and its effects."""
    last = lines.filter(pl.col("stanza") == pl.col("stanza").max())
    if last.is_empty() or last["kind"][-1] != "[Term]":
        return []  # relations come after the terms, which are therefore all there
    lost = edges.join(concepts, left_on="parent", right_on="id", how="anti")["parent"].unique()
    tag, value = last.select(_tag, _identifier(_value)).row(-1)
    half_a_parent = tag == "is_a" and (
        not value or (value in lost and concepts["id"].str.starts_with(value).any())
    )
    if (
        len(last.tail(1).filter(_malformed))
        or not last["tag"].is_in(["name", "is_a", "is_obsolete"]).any()
        or half_a_parent
        or len(lost) >= _LOST_PARENTS_OF_A_CUT_FILE
    ):
        raise MedgraftError(
            f"{path} is cut short at line {last['line'][-1]:,}; download it again "
            "(or, if it is whole, end it with a line break)."
        )
    if last["tag"].is_in(["is_a", "is_obsolete"]).any():
        return []
    return ["The last term has no parent and the file no closing line break, so it may be cut short."]


def _tagged_lines(text: str) -> pl.DataFrame:
    """Each line that says something, as tag and value, with the number and kind of its stanza."""
    line = pl.col("text")
    opens = line.str.starts_with("[") & line.str.contains(r"^\[\w+\]\s*(!.*)?$")
    parts = line.str.splitn(":", 2)
    return (
        pl.Series("text", [text])
        .str.split("\n" if "\n" in text else "\r")
        .explode()
        .str.strip_chars()
        .to_frame()
        .with_row_index("line", offset=1)
        .filter(line != "", ~line.str.starts_with("!"))
        .with_columns(opens=opens)
        .with_columns(
            stanza=pl.col("opens").cum_sum(),
            kind=pl.when("opens").then(line.str.slice(0, 6)).forward_fill(),
            tag=parts.struct.field("field_0").str.strip_chars_end(),
            value=parts.struct.field("field_1").str.strip_chars_start(),
        )
        .filter(~pl.col("opens"))
        .with_columns(tag=pl.when(_value.is_not_null()).then(_tag))
    )


def _unquoted(value: pl.Expr) -> pl.Expr:
    """A value without its `! comment` and trailing `{key="value"}` qualifiers; other braces are text."""
    before_comment = value.str.extract(r'^((?:[^!\\{]|\\.|\{[\w:.\-/#]+\s*=(?:[^"}]|"[^"]*")*\}|[{\\])*)')
    return before_comment.str.replace(r"\s+\{[\w:.\-/#]+\s*=.*\}\s*$", "").str.strip_chars()


def _identifier(value: pl.Expr) -> pl.Expr:
    return _unescape(value.str.extract(r"^((?:[^\s!{\\]|\\.)+)"))


def _unescape(value: pl.Expr) -> pl.Expr:
    return value.str.replace_many(_ESCAPES).str.strip_chars()
