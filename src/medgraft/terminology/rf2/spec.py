"""The files of RF2 and the metadata concepts that they refer to."""

from enum import Enum

ROOT = 138875005
IS_A = 116680003
CORE_MODULE = 900000000000207008
MODEL_MODULE = 900000000000012004

FULLY_SPECIFIED_NAME = 900000000000003001
SYNONYM = 900000000000013009
DEFINITION = 900000000000550004
CASE_INSENSITIVE = 900000000000448009
CASE_SENSITIVE = 900000000000017005

INFERRED = 900000000000011006
STATED = 900000000000010007
EXISTENTIAL = 900000000000451002
PRIMITIVE = 900000000000074008
DEFINED = 900000000000073002

US_ENGLISH = 900000000000509007
GB_ENGLISH = 900000000000508004
PREFERRED = 900000000000548007
ACCEPTABLE = 900000000000549004

OWL_AXIOMS = 733073007
REPLACED_BY = 900000000000526001
SAME_AS = 900000000000527005
POSSIBLY_EQUIVALENT_TO = 900000000000523009

IRI_BASE = "http://snomed.info/id/"
# The last parenthesis of a fully specified name, which can hold spaces and slashes.
SEMANTIC_TAG = r"\(([^()]+)\)$"


class Kind(Enum):
    """A kind of file, known by the columns that follow the four that all files share."""

    CONCEPT = "definitionStatusId"
    DESCRIPTION = "conceptId languageCode typeId term caseSignificanceId"
    RELATIONSHIP = "sourceId destinationId relationshipGroup typeId characteristicTypeId modifierId"
    LANGUAGE = "refsetId referencedComponentId acceptabilityId"
    AXIOM = "refsetId referencedComponentId owlExpression"
    ASSOCIATION = "refsetId referencedComponentId targetComponentId"
    DEPENDENCY = "refsetId referencedComponentId sourceEffectiveTime targetEffectiveTime"

    @property
    def columns(self) -> list[str]:
        return ["id", "effectiveTime", "active", "moduleId", *self.value.split()]

    @property
    def is_refset(self) -> bool:
        """Whether rows have UUIDs rather than SCTIDs."""
        return self.value.startswith("refsetId")
