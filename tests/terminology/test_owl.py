import json

import pytest

from medgraft import read_terminology

RDF = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE rdf:RDF [ <!ENTITY base "http://example.org/o"> <!ENTITY o "&base;#"> {entity} ]>
<rdf:RDF xml:base="&base;" xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
  xmlns:owl="http://www.w3.org/2002/07/owl#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
<owl:Ontology rdf:about=""><owl:versionInfo>2.1</owl:versionInfo>
  <owl:imports rdf:resource="other.owl"/></owl:Ontology>
<owl:ObjectProperty rdf:about="#r"><rdfs:label>part of</rdfs:label></owl:ObjectProperty>
<owl:Class rdf:ID="A"><rdfs:label xml:lang="de">Herz</rdfs:label><rdfs:label xml:lang="en">Heart</rdfs:label>
  <rdfs:subClassOf rdf:resource="http://www.w3.org/2002/07/owl#Thing"/></owl:Class>
<rdf:Description rdf:about="&o;B"><rdf:type rdf:resource="http://www.w3.org/2002/07/owl#Class"/>
  <rdfs:label>Valve</rdfs:label>
  <rdfs:subClassOf><owl:Class rdf:about="#A"/></rdfs:subClassOf>
  <rdfs:subClassOf><owl:Restriction><owl:onProperty rdf:resource="#r"/>
    <owl:someValuesFrom rdf:resource="#C"/></owl:Restriction></rdfs:subClassOf></rdf:Description>
<owl:Class rdf:about="#C"><rdfs:label>Cusp</rdfs:label><owl:equivalentClass><owl:Class>
  <owl:intersectionOf rdf:parseType="Collection"><rdf:Description rdf:about="#B"/>
    <owl:Restriction><owl:onProperty rdf:resource="#r"/><owl:someValuesFrom rdf:resource="#A"/>
  </owl:Restriction></owl:intersectionOf></owl:Class></owl:equivalentClass></owl:Class>
</rdf:RDF>
"""
FUNCTIONAL = """# a comment (
Prefix( : = <http://example.org/o#> )
Ontology(<http://example.org/o> Import(<other.owl>) Annotation(owl:versionInfo "2.1")
Declaration(ObjectProperty(:r)) AnnotationAssertion(rdfs:label :r "part of")
AnnotationAssertion(rdfs:label :A "Herz"@de) SubClassOf(:A owl:Thing)
AnnotationAssertion(Annotation(rdfs:comment "a \\") # b
c") rdfs:label :A "Heart"@en)
AnnotationAssertion(rdfs:label :B "Valve"^^xsd:string)
SubClassOf (Annotation(rdfs:seeAlso :C) :B
  :A)
SubClassOf(:B ObjectSomeValuesFrom(:r :C))
AnnotationAssertion(rdfs:label <http://example.org/o#C> "Cusp")
EquivalentClasses(:C ObjectIntersectionOf(:B ObjectSomeValuesFrom(:r :A))))
"""


@pytest.fixture(params=[RDF.format(entity=""), FUNCTIONAL], ids=["RDF/XML", "functional"])
def ontology(request, write):
    return write("o.owl", request.param)


def test_named_classes_and_asserted_parents_are_read(ontology):
    release = read_terminology(ontology)
    assert {c.name: c.parents for c in release} == {
        "Heart": (),
        "Valve": ("http://example.org/o#A",),
        "Cusp": (),
    }
    assert (release.release.version, release.find("A").synonyms) == ("2.1", ())
    assert ["import" in release.problems[0], "1 concept with a logical" in release.problems[1]] == [
        True,
        True,
    ]


def test_language_chooses_the_label(ontology, refusal):
    assert {c.name for c in read_terminology(ontology, language="de")} == {"Herz", "Valve", "Cusp"}
    assert "choose de or en" in refusal(read_terminology, ontology, language="fr")


def test_a_cut_between_whole_statements_is_noticed(ontology, write, refusal):
    lines = ontology.read_text().splitlines(keepends=True)
    assert "cut short" in refusal(read_terminology, write("cut.owl", "".join(lines[:-1])))


def test_an_ontology_that_only_defines_its_classes_still_has_a_hierarchy(write):
    labels = "".join(f'AnnotationAssertion(rdfs:label :{id} "c{id}")' for id in (100005, 101009, 102002))
    axioms = "EquivalentClasses(:101009 ObjectIntersectionOf(:100005 ObjectSomeValuesFrom(:r :102002)))"
    axioms += "SubClassOf(:102002 ObjectIntersectionOf(:101009 ObjectSomeValuesFrom(:r :100005)))"
    text = f"Prefix(:=<http://snomed.info/id/>) Ontology(Declaration(Class(:100005)) {labels} {axioms})"
    assert [c.parents for c in read_terminology(write("o.ofn", text))] == [(), ("100005",), ("101009",)]


def test_entities_that_name_a_file_or_grow_large_are_refused(write, refusal):
    write("more.txt", "text")
    assert "another file" in refusal(
        read_terminology, write("o.owl", RDF.format(entity='<!ENTITY e SYSTEM "more.txt">'))
    )
    assert "10,000" in refusal(
        read_terminology, write("o.owl", RDF.format(entity=f'<!ENTITY e "{"&o;" * 600}">'))
    )


def test_obo_graphs_leave_out_what_is_no_class(write, refusal):
    purl = "http://purl.obolibrary.org/obo/"
    merged = {
        "deprecated": True,
        "basicPropertyValues": [{"pred": f"{purl}IAO_0100001", "val": f"{purl}T_1"}],
    }
    graph = {
        "nodes": [
            {"id": f"{purl}T_1", "lbl": "Top", "type": "CLASS"},
            {"id": "T:2", "lbl": "Untyped class"},
            {"id": f"{purl}T_3", "type": "CLASS", "meta": merged},
            {"id": f"{purl}t#slim", "lbl": "A subset"},
            {"id": f"{purl}R_1", "lbl": "part of", "type": "PROPERTY"},
        ],
        "edges": [
            {"sub": "T:2", "pred": "is_a", "obj": f"{purl}T_1"},
            {"sub": f"{purl}T_1", "pred": f"{purl}R_1", "obj": "T:2"},
        ],
        "logicalDefinitionAxioms": [{"definedClassId": "T:2", "restrictions": [None]}],
    }
    release = read_terminology(write("g.json", json.dumps({"graphs": [{"id": "empty"}, graph]})))
    assert ({c.id: c.parents for c in release}, release.problems) == ({"T:1": (), "T:2": ("T:1",)}, ())
    assert "use T:1" in refusal(release.find, "T:3")
