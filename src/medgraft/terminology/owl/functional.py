"""OWL functional syntax: whole ontologies, and the single axioms of SNOMED CT."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from medgraft.base.errors import MedgraftError
from medgraft.base.progress import progress
from medgraft.terminology.owl.statements import OWL, RDF, RDFS, Statements

# A comment; a literal with its language or type; an IRI; a name, with its "(" if it opens a term; any sign.
_TOKEN = re.compile(
    r'#[^\r\n]*|"[^"\\]*(?:\\.[^"\\]*)*"(?:\s*@[\w-]+|\s*\^\^\s*(?:<[^>]*>|[^\s()]+))?'
    r'|<[^>]*>|[^\s()"<=]+(?:\s*\()?|\S',
    re.DOTALL,
)
_SUBSUMPTIONS = ("SubClassOf", "SubObjectPropertyOf", "SubDataPropertyOf", "SubAnnotationPropertyOf")

Term = list[Any]
"""A keyword and then its arguments, which are tokens or terms."""


class _Unbalanced(Exception):
    """A bracket or quote has no partner. The argument is the offset at which that shows."""


def _terms(text: str) -> Iterator[Term]:
    """Each outermost term without its annotations. Axioms come one by one, and their `Ontology` last."""
    stack: list[Term] = []
    for match in _TOKEN.finditer(text):
        token = match[0]
        if token == ")" and stack:
            term = stack.pop()
            if not stack or stack[-1][0] == "Ontology":
                yield term
            elif term[0] != "Annotation":
                stack[-1].append(term)
        elif token[0] == "#":
            continue
        elif token[-1] == "(":
            stack.append([token[:-1].rstrip()])
        elif token == '"' or not stack:
            raise _Unbalanced(match.start())
        else:
            stack[-1].append(token)
    if stack:
        raise _Unbalanced(len(text))


def _genera(expression: Term | str) -> Iterator[str]:
    """The named classes of an intersection."""
    if isinstance(expression, list) and expression[0] == "ObjectIntersectionOf":
        for operand in expression[1:]:
            yield from [operand] if isinstance(operand, str) else _genera(operand)


def _defining_links(axiom: Term) -> Iterator[tuple[str, str]]:
    """Each named class of an axiom, with the named classes of an intersection that it equals or is under."""
    keyword, *operands = axiom
    subjects = operands if keyword == "EquivalentClasses" else operands[:1] if keyword == "SubClassOf" else []
    for subject in subjects:
        if isinstance(subject, str):
            yield from ((subject, genus) for operand in operands for genus in _genera(operand))


def named_parents(axiom: str) -> list[tuple[str, str]]:
    """The child and parent names, as written, that an axiom states; none if it is malformed."""
    links: list[tuple[str, str]] = []
    try:
        for term in _terms(axiom):
            match term:
                case [keyword, str(child), str(parent)] if keyword in _SUBSUMPTIONS:
                    links.append((child, parent))
                case _:
                    links += _defining_links(term)
    except (_Unbalanced, RecursionError):
        return []
    return links


def read_functional(text: str, path: Path) -> Statements:
    found = Statements()
    prefixes = {"owl": OWL, "rdf": RDF, "rdfs": RDFS}

    def iri(name: str) -> str:
        if name[0] == "<":
            return name[1:-1]
        prefix, _, local = name.partition(":")
        return prefixes[prefix] + local if prefix in prefixes else name

    def value(token: str) -> tuple[str, str | None]:
        if token[0] != '"':
            return iri(token), None
        literal, _, suffix = token[1:].rpartition('"')
        return re.sub(r'\\(["\\])', r"\1", literal), suffix.strip()[
            1:
        ] if "^^" not in suffix and suffix else None

    closed = False
    try:
        for term in progress("Reading OWL", _terms(text), unit="axioms"):
            match term:
                case ["AnnotationAssertion", str(property), str(subject), str(token)]:
                    found.annotate(iri(subject), iri(property), *value(token))
                case ["SubClassOf", str(child), str(parent)]:
                    found.subclasses.append((iri(child), iri(parent)))
                case ["SubClassOf" | "EquivalentClasses", str(name), *_]:
                    found.classes.append(iri(name))
                    found.genera += [(iri(child), iri(genus)) for child, genus in _defining_links(term)]
                case ["EquivalentClasses", *_]:
                    found.genera += [(iri(child), iri(genus)) for child, genus in _defining_links(term)]
                case ["Declaration", [kind, str(name)]]:
                    (found.classes if kind == "Class" else found.other_entities).append(iri(name))
                case ["Prefix", str(prefix), "=", str(name)]:
                    prefixes[prefix.removesuffix(":")] = iri(name)
                case ["Import", str(name)]:
                    found.imports.append(iri(name))
                case ["Annotation", str(property), str(token)] if iri(property) == f"{OWL}versionInfo":
                    found.version = value(token)[0]
                case ["Ontology", *names]:
                    closed = True
                    found.version = found.version or (iri(names[1]) if len(names) > 1 else None)
        if not closed:
            raise _Unbalanced(len(text))
    except (_Unbalanced, RecursionError) as error:
        line = text.count("\n", 0, error.args[0] if isinstance(error, _Unbalanced) else None) + 1
        raise MedgraftError(
            f"{path} is cut short, or has an unmatched bracket or quote by line {line:,}; download it again."
        ) from None
    return found
