"""OWL as RDF triples, in RDF/XML or Turtle."""

from collections.abc import Iterator
from pathlib import Path

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse

from medgraft.base.errors import MedgraftError
from medgraft.base.progress import progress
from medgraft.terminology.owl.statements import ANNOTATIONS, OWL, RDF, RDFS, Statements
from medgraft.terminology.xml_check import checked_xml

_TYPE, _FIRST, _REST = f"{RDF}type", f"{RDF}first", f"{RDF}rest"
_SUBCLASS, _EQUIVALENT, _INTERSECTION = f"{RDFS}subClassOf", f"{OWL}equivalentClass", f"{OWL}intersectionOf"
_VERSIONS = (f"{OWL}versionInfo", f"{OWL}versionIRI")
_IMPORTS = f"{OWL}imports"
_WANTED = {_TYPE, _FIRST, _REST, _SUBCLASS, _EQUIVALENT, _INTERSECTION, _IMPORTS, *_VERSIONS, *ANNOTATIONS}


def read_rdf_xml(text: str, path: Path) -> Statements:
    return _read(checked_xml(text, path), RdfFormat.RDF_XML, path)


def read_turtle(text: str, path: Path) -> Statements:
    return _read(text, RdfFormat.TURTLE, path)


def _read(text: str, syntax: RdfFormat, path: Path) -> Statements:
    found = Statements()
    # The triples that anonymous intersections are made of, by subject and predicate.
    structure: dict[tuple[object, str], object] = {}
    defined: list[tuple[str, object]] = []
    versions: dict[tuple[str, str], str] = {}
    ontologies = []
    try:
        for triple in progress("Reading OWL", parse(text, syntax, lenient=True), unit="triples"):
            predicate = triple.predicate.value
            if predicate not in _WANTED:
                continue
            subject, target = triple.subject, triple.object
            if predicate in (_FIRST, _REST, _INTERSECTION):
                structure[subject, predicate] = target
            if not isinstance(subject, NamedNode):
                if predicate == _EQUIVALENT and isinstance(target, NamedNode):
                    defined.append((target.value, subject))
            elif predicate in ANNOTATIONS:
                if not isinstance(target, BlankNode):
                    language = target.language if isinstance(target, Literal) else None
                    found.annotate(subject.value, predicate, target.value, language)
            elif predicate == _TYPE:
                is_class = target.value in (f"{OWL}Class", f"{RDFS}Class")
                (found.classes if is_class else found.other_entities).append(subject.value)
                if target.value == f"{OWL}Ontology":
                    ontologies.append(subject.value)
            elif predicate == _SUBCLASS and isinstance(target, NamedNode):
                found.subclasses.append((subject.value, target.value))
            elif predicate in (_SUBCLASS, _EQUIVALENT) and isinstance(target, BlankNode):
                defined.append((subject.value, target))
            elif predicate == _INTERSECTION:
                defined.append((subject.value, subject))
            elif predicate == _IMPORTS:
                found.imports.append(target.value)
            elif predicate in _VERSIONS:
                versions[subject.value, predicate] = target.value
    except SyntaxError as error:
        reason = " ".join(str(error.msg).split())[:200]
        raise MedgraftError(
            f"{path} is cut short or is not valid {syntax.name} ({reason}); export it again."
        ) from None
    found.genera = [(name, genus) for name, node in defined for genus in _genera(node, structure)]
    stated = (versions.get((ontology, predicate)) for ontology in ontologies for predicate in _VERSIONS)
    found.version = next(filter(None, stated), None)
    return found


def _genera(node: object, structure: dict[tuple[object, str], object]) -> Iterator[str]:
    """The named classes of an intersection, which RDF writes as a linked list."""
    cells, seen = [structure.get((node, _INTERSECTION))], set()
    while cells:
        cell = cells.pop()
        if cell is None or cell in seen:
            continue
        seen.add(cell)
        operand = structure.get((cell, _FIRST))
        if isinstance(operand, NamedNode):
            yield operand.value
        else:
            cells.append(structure.get((operand, _INTERSECTION)))
        cells.append(structure.get((cell, _REST)))
