"""OBO Graphs JSON."""

from typing import Any

from medgraft.terminology.owl.statements import OBO_IN_OWL, OWL, RDFS, SKOS, Statements

_IS_A = ("is_a", "subClassOf", "rdfs:subClassOf", f"{RDFS}subClassOf")


def read_graphs(document: dict[str, Any]) -> Statements:
    found = Statements()
    for graph in document["graphs"]:
        edges = [(edge["sub"], edge["obj"]) for edge in graph.get("edges") or () if edge["pred"] in _IS_A]
        nodes = graph.get("nodes") or ()
        # Among typed nodes, one with no type and no IS-A link is a subset or a property.
        typed, linked = any(node.get("type") for node in nodes), {id for edge in edges for id in edge}
        for node in nodes:
            if node["type"] == "CLASS" if node.get("type") else not typed or node["id"] in linked:
                _read_class(node, found)
            else:
                found.other_entities.append(node["id"])
        others = set(found.other_entities)
        found.subclasses += [(child, parent) for child, parent in edges if child not in others]
        for axiom in graph.get("logicalDefinitionAxioms") or ():
            found.genera += [
                (axiom["definedClassId"], genus) for genus in axiom.get("genusIds") or () if genus
            ]
        found.version = found.version or (graph.get("meta") or {}).get("version")
    return found


def _read_class(node: dict[str, Any], found: Statements) -> None:
    id, meta = node["id"], node.get("meta") or {}
    found.classes.append(id)
    said = [
        (f"{RDFS}label", node.get("lbl")),
        (f"{SKOS}definition", (meta.get("definition") or {}).get("val")),
        (f"{OWL}deprecated", meta.get("deprecated")),
        *((OBO_IN_OWL + _local(entry.get("pred")), entry.get("val")) for entry in meta.get("synonyms") or ()),
        *((entry.get("pred"), entry.get("val")) for entry in meta.get("basicPropertyValues") or ()),
    ]
    for property, value in said:
        if value:
            found.annotate(id, property, str(value))


def _local(scope: str | None) -> str:
    return (scope or "hasSynonym").removeprefix(OBO_IN_OWL)
