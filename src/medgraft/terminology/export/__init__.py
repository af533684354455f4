"""From placed requests to a file that imports: ROBOT template, OBO stanzas, KGCL or an RF2 delta."""

from medgraft.terminology.export.exporter import FORMATS, Export, Outcome, export_concepts

__all__ = ["FORMATS", "Export", "Outcome", "export_concepts"]
