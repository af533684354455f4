"""A terminology as text to pre-train on."""

from collections.abc import Iterator

from medgraft.terminology import Terminology
from medgraft.terminology.hierarchy import row
from medgraft.training.corpus import Document

_MOST_RELATIVES = 64  # more would not fit a sequence


def concept_documents(terminology: Terminology) -> Iterator[Document]:
    """One document per concept, with a line each for its parents, itself and its children."""
    names, hierarchy = terminology.table["name"].to_list(), terminology.hierarchy
    for concept in range(len(names)):
        lines = (row(hierarchy.parents, concept), [concept], row(hierarchy.children, concept))
        yield Document(
            [", ".join(names[each] for each in line[:_MOST_RELATIVES]) for line in lines if len(line)]
        )
