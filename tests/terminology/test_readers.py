"""One contract for every format: the same small terminology, saved and damaged in the same ways."""

import gzip
import json
from dataclasses import dataclass, field, replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from medgraft import MedgraftError, read_terminology
from medgraft.terminology import opener

PURL = "http://purl.obolibrary.org/obo/"
SYNONYM = "http://www.geneontology.org/formats/oboInOwl#hasExactSynonym"


@dataclass
class Term:
    id: str
    name: str
    parents: list[str] = field(default_factory=list)
    synonym: str = ""
    definition: str = ""
    obsolete: bool = False


TERMS = [
    Term("T:1", "Disease"),
    Term("T:2", 'Sjögren\'s "dry" disease', ["T:1"], "Sicca & more", "Dry eyes, dry mouth."),
    Term("T:3", "Inflammation", ["T:1", "T:1"]),
    Term("T:4", "Disease", ["T:2", "T:3"]),
    Term("T:5", "Old name", ["T:1"], obsolete=True),
]


def iri(id):
    return PURL + id.replace(":", "_")


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


def xml(text):
    return text.replace("&", "&amp;").replace('"', "&quot;")


def annotations(term):
    said = [
        ("http://www.w3.org/2000/01/rdf-schema#label", term.name),
        (SYNONYM, term.synonym),
        (f"{PURL}IAO_0000115", term.definition),
        ("http://www.w3.org/2002/07/owl#deprecated", "true" * term.obsolete),
    ]
    return [pair for pair in said if pair[1]]


def as_obo(terms):
    lines = ["format-version: 1.4"]
    for t in terms:
        lines += ["", "[Term]", f"id: {t.id}", f"name: {t.name}", *["is_obsolete: true"] * t.obsolete]
        lines += [f"def: {quoted(t.definition)} []", f"synonym: {quoted(t.synonym)} EXACT []"] * bool(
            t.synonym
        )
        lines += [f"is_a: {parent}" for parent in t.parents]
    return lines


def as_rdf_xml(terms):
    yield '<?xml version="1.0"?>'
    yield '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"'
    yield '  xmlns:owl="http://www.w3.org/2002/07/owl#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">'
    for t in terms:
        yield f'<owl:Class rdf:about="{iri(t.id)}">'
        yield from (f'<rdfs:subClassOf rdf:resource="{iri(parent)}"/>' for parent in t.parents)
        for property, value in annotations(t):
            name = property.replace("#", "/").split("/")[-1]
            yield f'<{name} xmlns="{property.removesuffix(name)}">{xml(value)}</{name}>'
        yield "</owl:Class>"
    yield "</rdf:RDF>"


def as_turtle(terms):
    yield "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."
    for t in terms:
        yield f"<{iri(t.id)}> a <http://www.w3.org/2002/07/owl#Class> ;"
        yield from (f"  rdfs:subClassOf <{iri(parent)}> ;" for parent in t.parents)
        yield " ; ".join(f"<{property}> {quoted(value)}" for property, value in annotations(t)) + " ."


def as_functional(terms):
    yield from [f"Prefix(obo:=<{PURL}>)", "Ontology(<http://example.org/t>"]
    for t in terms:
        yield f"Declaration(Class(obo:{t.id.replace(':', '_')}))  # ({t.name}"
        yield from (f"SubClassOf(<{iri(t.id)}> <{iri(parent)}>)" for parent in t.parents)
        yield from (
            f"AnnotationAssertion(<{p}> <{iri(t.id)}> {quoted(value)})" for p, value in annotations(t)
        )
    yield ")"


def as_graphs(terms):
    def node(t):
        synonyms = [{"pred": "hasExactSynonym", "val": t.synonym}]
        meta = {"definition": {"val": t.definition}, "synonyms": synonyms, "deprecated": t.obsolete}
        return {"id": iri(t.id), "lbl": t.name, "type": "CLASS", "meta": meta}

    edges = [{"sub": iri(t.id), "pred": "is_a", "obj": iri(parent)} for t in terms for parent in t.parents]
    graph = {"nodes": list(map(node, terms)), "edges": edges}
    return json.dumps({"graphs": [graph]}, indent=1, ensure_ascii=False).splitlines()


def fhir_concept(t):
    properties = [("parent", parent) for parent in t.parents] + [("status", "retired")] * t.obsolete
    return {
        "code": t.id,
        "display": t.name,
        **({"definition": t.definition, "designation": [{"value": t.synonym}]} if t.synonym else {}),
        "property": [{"code": code, "valueCode": value} for code, value in properties],
    }


def as_fhir(terms):
    system = {"resourceType": "CodeSystem", "concept": list(map(fhir_concept, terms))}
    return json.dumps(system, indent=1, ensure_ascii=False).splitlines()


def as_fhir_xml(terms):
    def elements(fields):
        for name, value in fields.items():
            if isinstance(value, str):
                yield f'<{name} value="{xml(value)}"/>'
            else:
                yield from (f"<{name}>{''.join(elements(item))}</{name}>" for item in value)

    body = elements({"concept": map(fhir_concept, terms)})
    return ['<CodeSystem xmlns="http://hl7.org/fhir">', *body, "</CodeSystem>"]


def as_table(terms):
    yield "id,name,parent,synonyms,definition,obsolete"
    for t in terms:
        cells = [t.id, t.name, "|".join(t.parents), t.synonym, t.definition, str(t.obsolete)]
        yield ",".join('"' + cell.replace('"', '""') + '"' for cell in cells)


@pytest.fixture(
    params=[as_obo, as_rdf_xml, as_turtle, as_functional, as_graphs, as_fhir, as_fhir_xml, as_table]
)
def text_of(request):
    return lambda terms=TERMS: "\n".join(request.param(terms)) + "\n"


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: ("\n" + text.rstrip()).encode(),
    ],
    ids=["plain", "gzip", "Windows", "UTF-16", "cp1252", "odd ends"],
)
def test_every_format_gives_the_same_terminology_whatever_its_name(text_of, write, save):
    release = read_terminology(write("release [1]*?.dat", save(text_of())))
    assert (len(release), release.is_a, release.problems) == (4, 4, ())
    assert [(c.id, c.name, c.parents) for c in release] == [
        (t.id, t.name, tuple(dict.fromkeys(t.parents))) for t in TERMS[:4]
    ]
    assert (release["T:2"].synonyms, release["T:2"].definition) == (("Sicca & more",), "Dry eyes, dry mouth.")
    assert release.retired["name"].to_list() == ["Old name"]


def test_root_keeps_one_hierarchy_and_remembers_the_other_ids(text_of, write, refusal):
    path = write("release", text_of())
    part = read_terminology(path, root="inflammation")
    assert ([c.id for c in part], part["T:4"].parents, part.release.root) == (["T:3", "T:4"], ("T:3",), "T:3")
    assert set(part.used_ids()) >= {t.id for t in TERMS}
    assert "no concept 'Nothing'" in refusal(read_terminology, path, root="Nothing")
    assert "T:1, T:4" in refusal(read_terminology, path, root="Disease")


def test_cycles_and_dangling_parents_are_reported_and_do_not_stop_the_load(text_of, write, caplog):
    terms = [replace(TERMS[0], parents=["T:4", "X:9", "T:5", "T:1"]), *TERMS[1:]]
    release = read_terminology(write("release", text_of(terms)))
    assert (len(release), release.is_a) == (4, 5)
    assert "2 IS-A cycles" in caplog.text and "2 IS-A links to a dangling parent" in caplog.text
    assert "X:9" in release.used_ids()


def test_a_cut_file_is_refused(text_of, write, refusal):
    text = text_of()
    for cut in (text[: text.index("dry mouth")].encode(), gzip.compress(text.encode())[:-12]):
        assert "release.dat" in refusal(read_terminology, write("release.dat", cut))


def test_a_release_with_no_concepts_is_refused(text_of, write, refusal):
    assert "no active, named concepts" in refusal(read_terminology, write("release", text_of([])))


def test_choices_that_do_not_apply_are_refused(text_of, write, refusal):
    path = write("release", text_of())
    for choice in ({"as_of": "2024-01-01"}, {"dialect": "GB"}, {"add": [path]}):
        assert "not SNOMED CT RF2" in refusal(read_terminology, path, **choice)
    assert "--language" in refusal(read_terminology, path, language="sv")


@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(start=st.floats(0, 1), length=st.integers(0, 400), filler=st.text('(){}[]<>":\\\n1', max_size=2))
def test_damage_anywhere_gives_a_result_or_one_sentence(text_of, write, start, length, filler):
    text = text_of()
    at = int(start * len(text))
    try:
        assert len(read_terminology(write("release", text[:at] + filler + text[at + length :]))) > 0
    except MedgraftError as error:
        assert "release" in str(error) and "\n" not in str(error)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("hp.obo", b"", "is empty"),
        ("hp.obo", b" \r\n", "is empty"),
        ("hp.obo.gz", gzip.compress(b""), "is empty"),
        ("hp.obo", b"<!DOCTYPE html><html>Not found</html>", "web page"),
        ("hp.obo", b"%PDF-1.7\n\xff\xfe\x00\x01", "known format"),
        ("hp.obo", b"version https://git-lfs.github.com/spec/v1\nsize 12\n", "known format"),
        ("hp.obo", b"This is a letter to a parent.\n", "known format"),
        ("hp.owl", b'<?xml version="1.0"?>\n<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "OWL/XML"),
        ("hp.xml", b"<notes/>", "XML of another kind"),
        ("hp.json", b'{"name": "x"}', "JSON of another kind"),
        ("hp.json", b'{"graphs": [{"nodes": [{"lbl": "x"}]}]}', "lacks the field 'id'"),
        ("hp.json", b'{"graphs": 3}', "wrong kind"),
        ("hp.json", b'{"resourceType": "ValueSet"}', "FHIR ValueSet"),
        ("requests.csv", b"id,name\n1,Anemia\n", "no parent column"),
        ("hp.xlsx", b"PK\x03\x04", "workbook"),
    ],
)
def test_a_file_that_is_no_release_is_named_as_such(write, refusal, name, content, expected):
    message = refusal(read_terminology, write(name, content))
    assert name in message and expected in message


def test_a_missing_or_oversized_file_is_refused(obo, refusal, monkeypatch):
    assert "does not exist" in refusal(read_terminology, obo.with_name("absent.obo"))
    monkeypatch.setattr(opener, "MAX_CHARACTERS", 100)
    assert "limit of 100" in refusal(read_terminology, obo)
