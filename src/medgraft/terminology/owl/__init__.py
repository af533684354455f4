"""OWL ontologies in RDF/XML, Turtle, functional syntax and OBO Graphs JSON. Imports are never fetched."""
