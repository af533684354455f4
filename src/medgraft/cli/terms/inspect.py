"""`terms info`, `terms show` and `terms diff`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from medgraft.cli.display import print_json, print_table
from medgraft.cli.terms.options import Add, AsOf, Dialect, Language, Root

app = typer.Typer()

ReleasePath = Annotated[
    Path,
    typer.Argument(metavar="RELEASE", help="RF2 (zip or folder), OBO, OWL, OBO Graphs, FHIR or a table."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_CHANGES_SHOWN = 10
_CHILDREN_SHOWN = 40


@app.command()
def info(
    release: ReleasePath,
    as_json: AsJson = False,
    root: Root = None,
    add: Add = None,
    as_of: AsOf = None,
    language: Language = None,
    dialect: Dialect = None,
) -> None:
    """Count a release's concepts and links, and list its top hierarchies."""
    from medgraft.terminology import read_terminology, summarize_terminology

    summary = summarize_terminology(
        read_terminology(release, root=root, add=add, as_of=as_of, language=language, dialect=dialect)
    )
    facts = summary.to_dict()
    if as_json:
        print_json(facts)
        return
    facts |= {"add": ", ".join(summary.release.add), "branches": None, "problems": None}
    headings = {"is_a": "IS-A links", "add": "Added packages"}
    print_table(
        ["", ""],
        (
            (
                headings.get(key, key.replace("_", " ").capitalize()),
                f"{value:,}" if isinstance(value, int) else value,
            )
            for key, value in facts.items()
            if value not in (None, "")
        ),
    )
    if summary.branches:
        rows = ((branch.id, branch.name, f"{branch.concepts:,}") for branch in summary.branches)
        print_table(["Id", "Name", "Concepts"], rows, title="Largest hierarchies, for --root")


@app.command()
def show(
    release: ReleasePath,
    concept: Annotated[str, typer.Argument(metavar="ID", help="A concept's id, name or synonym.")],
    as_json: AsJson = False,
    root: Root = None,
    add: Add = None,
    as_of: AsOf = None,
    language: Language = None,
    dialect: Dialect = None,
) -> None:
    """Show one concept with its parents and children."""
    from medgraft.terminology import read_terminology

    terminology = read_terminology(
        release, root=root, add=add, as_of=as_of, language=language, dialect=dialect
    )
    found = terminology.find(concept)
    primitives = terminology.primitive_ancestors(found.parents)
    if as_json:
        print_json(asdict(found) | {"primitive_ancestors": primitives})
        return

    def named(ids: Sequence[str]) -> list[str]:
        return [f"{id}  {terminology[id].name}" for id in ids]

    unseen = len(found.children) - _CHILDREN_SHOWN
    facts: dict[str, Sequence[str | None]] = {
        "Id": [found.id],
        "Name": [found.name],
        "Semantic tag": [found.semantic_tag],
        "Status": [None if found.primitive is None else "primitive" if found.primitive else "defined"],
        "Definition": [found.definition],
        "Synonyms": found.synonyms,
        "Parents": named(found.parents),
        "Proximal primitives": named(primitives),
        "Children": [
            *named(found.children[:_CHILDREN_SHOWN]),
            f"and {unseen:,} more" if unseen > 0 else None,
        ],
    }
    texts = {heading: "\n".join(filter(None, lines)) for heading, lines in facts.items()}
    print_table(["", ""], ((heading, text) for heading, text in texts.items() if text))


@app.command()
def diff(
    old: Annotated[Path, typer.Argument(help="The earlier release.")],
    new: Annotated[Path, typer.Argument(help="The later release.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write every change: .csv .tsv .xlsx .parquet .jsonl."),
    ] = None,
    as_json: AsJson = False,
    root: Root = None,
    add: Add = None,
    as_of: AsOf = None,
    language: Language = None,
    dialect: Dialect = None,
    new_add: Annotated[
        list[Path] | None, typer.Option(metavar="PACKAGE", help="RF2: a package to apply to NEW alone.")
    ] = None,
    new_as_of: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="RF2: the date for NEW; --as-of is for OLD.")
    ] = None,
) -> None:
    """List the concepts that were added, retired, renamed or moved."""
    from medgraft.base.table_writer import check_table_output
    from medgraft.terminology import diff_terminologies, read_terminology

    both, later = add or [], new_add or []
    if output:
        check_table_output(output, old, new, *both, *later)
    before = read_terminology(old, add=both, as_of=as_of, language=language, dialect=dialect)
    after = read_terminology(new, add=both + later, as_of=new_as_of, language=language, dialect=dialect)
    changes = diff_terminologies(before, after, root=root)
    if output:
        changes.write(output)
    if as_json:
        print_json(changes.to_dict())
        return
    print_table(["Change", "Concepts"], ((kind, f"{number:,}") for kind, number in changes.counts().items()))
    if output:
        return
    for kind, headings in {
        "added": ["parents"],
        "retired": ["replaced_by"],
        "renamed": ["old_name"],
        "moved": ["old_parents", "parents"],
    }.items():
        if listed := getattr(changes, kind):
            columns = ["id", "name", *headings]
            cells = ([getattr(change, column) for column in columns] for change in listed[:_CHANGES_SHOWN])
            more = f": the first {_CHANGES_SHOWN}; -o writes all" if len(listed) > _CHANGES_SHOWN else ""
            print_table(
                [column.replace("_", " ").capitalize() for column in columns],
                ([" ".join(cell) if isinstance(cell, tuple) else cell for cell in row] for row in cells),
                title=kind.capitalize() + more,
            )
