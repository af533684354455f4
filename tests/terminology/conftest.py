import json
import re
import uuid
import zipfile

import pytest
from stdnum import verhoeff

from medgraft import MedgraftError

SMALL_OBO = """format-version: 1.2
data-version: 2024-01-01

[Term]
id: T:01
name: Disease

[Term]
id: T:02
name: Heart disease
alt_id: T:12
def: "A disease of the heart." [PMID:1]
synonym: "Cardiopathy" EXACT []
synonym: "Heart trouble" RELATED []
is_a: T:01 ! Disease

[Term]
id: T:03
name: Inflammation
is_a: T:01

[Term]
id: T:04
name: Carditis
is_a: T:02
is_a: T:03

[Term]
id: T:11
name: Cardiac illness
is_obsolete: true
replaced_by: T:02
"""


@pytest.fixture
def write(tmp_path):
    """Write text exactly as given, or bytes, and return the path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def obo(write):
    return write("small.obo", SMALL_OBO)


@pytest.fixture
def placed(write):
    """Write requests as `terms place` would, from a name and the ids of `parents` and `children`."""

    def row(request):
        proposal = {key: [{"id": str(id)} for id in request.get(key, [])] for key in ("parents", "children")}
        return json.dumps(request | {"proposal": proposal}) + "\n"

    return lambda *requests: write("placed.jsonl", "".join(map(row, requests)))


@pytest.fixture
def refusal():
    """Call a function that must refuse in one line, and return what it says."""

    def refusal(function, *arguments, **options):
        with pytest.raises(MedgraftError) as caught:
            function(*arguments, **options)
        message = str(caught.value)
        assert "\n" not in message and message.endswith(".")
        return message

    return refusal


class Rf2:
    """RF2 put together row by row from the specification, sharing no code with the product's writer."""

    ROOT, IS_A, CORE = 138875005, 116680003, 900000000000207008
    FSN, SYNONYM, DEFINITION = 900000000000003001, 900000000000013009, 900000000000550004
    INFERRED, STATED = 900000000000011006, 900000000000010007
    US, GB = 900000000000509007, 900000000000508004
    PREFERRED, ACCEPTABLE = 900000000000548007, 900000000000549004
    PRIMITIVE, DEFINED = 900000000000074008, 900000000000073002
    FINDING, DISEASE, ANEMIA, PROCEDURE, OLD = 1000004, 1001000, 1002007, 1003002, 1004008

    _LINK = "relationshipGroup typeId characteristicTypeId modifierId"
    _MEMBER = "refsetId referencedComponentId"
    FILES = {  # noqa: RUF012
        "Terminology/sct2_Concept_": "definitionStatusId",
        "Terminology/sct2_Description_": "conceptId languageCode typeId term caseSignificanceId",
        "Terminology/sct2_TextDefinition_": "conceptId languageCode typeId term caseSignificanceId",
        "Terminology/sct2_Relationship_": f"sourceId destinationId {_LINK}",
        "Terminology/sct2_StatedRelationship_": f"sourceId destinationId {_LINK}",
        "Terminology/sct2_RelationshipConcreteValues_": f"sourceId value {_LINK}",
        "Terminology/sct2_sRefset_OWLExpression": f"{_MEMBER} owlExpression",
        "Refset/Language/der2_cRefset_Language": f"{_MEMBER} acceptabilityId",
        "Refset/Content/der2_cRefset_Association": f"{_MEMBER} targetComponentId",
        "Refset/der2_ssRefset_ModuleDependency": f"{_MEMBER} sourceEffectiveTime targetEffectiveTime",
    }
    _items = 5000

    def __init__(self, folder, name, time):
        self.folder, self.name, self.time = folder, name, time
        self.rows = {file: [] for file in self.FILES}

    def another(self, name, time):
        return Rf2(self.folder, name, time)

    @staticmethod
    def sctid(item, partition="00", namespace=""):
        start = f"{item}{namespace}{partition}"
        return int(start + verhoeff.calc_check_digit(start))

    def row(self, file, *cells, id=None, active=1, time=None):
        [file] = [name for name in self.FILES if re.search(rf"_{file}_?$", name)]
        Rf2._items += 1
        if id is None and "refsetId" in self.FILES[file]:
            id = uuid.UUID(int=Rf2._items)
        elif id is None:
            id = self.sctid(Rf2._items, "02" if "Relationship" in file else "01")
        self.rows[file].append([id, self.time if time is None else time, active, self.CORE, *cells])
        return id

    def term(self, concept, text, *preferred_in, type=SYNONYM, language="en", **row):
        file = "TextDefinition" if type == self.DEFINITION else "Description"
        id = self.row(file, concept, language, type, text, 900000000000448009, **row)
        for refset in preferred_in:
            self.row("Language", refset, id, self.PREFERRED)
        return id

    def link(self, child, parent, *, type=IS_A, kind=INFERRED, **row):
        file = "StatedRelationship" if kind == self.STATED else "Relationship"
        return self.row(file, child, parent, 0, type, kind, 900000000000451002, **row)

    def axiom(self, concept, text, **row):
        return self.row("OWLExpression", 733073007, concept, text, **row)

    def concept(self, id, name, *parents, tag="disorder", status=PRIMITIVE, dialects=(US, GB), **row):
        self.row("Concept", status, id=id, **row)
        self.term(id, f"{name} ({tag})", self.US, self.GB, type=self.FSN)
        for parent in parents:
            self.link(id, parent)
        return self.term(id, name, *dialects)

    def files(self, release_type="Snapshot"):
        return {
            f"{self.name}/{release_type}/{file}{release_type}_{self.name}.txt": "".join(
                "\t".join(map(str, row)) + "\r\n"
                for row in [f"id effectiveTime active moduleId {columns}".split(), *self.rows[file]]
            ).encode()
            for file, columns in self.FILES.items()
        }

    def zip(self, files=None):
        path = self.folder / f"{self.name}.zip"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in (files or self.files()).items():
                archive.writestr(name, content)
        return path


@pytest.fixture
def rf2(tmp_path):
    """A small edition of made-up concepts, open to further rows."""
    base = Rf2(tmp_path, "INT", 20230131)
    base.concept(base.ROOT, "Top", tag="root")
    base.concept(base.FINDING, "Finding", base.ROOT, tag="finding")
    base.concept(base.DISEASE, "Disease", base.FINDING)
    base.concept(base.ANEMIA, "Anemia", base.DISEASE, status=base.DEFINED, dialects=[base.US])
    base.row("Language", base.US, base.term(base.ANEMIA, "Anaemia", base.GB), base.ACCEPTABLE)
    base.term(base.ANEMIA, "Too few red cells.", base.US, type=base.DEFINITION)
    base.concept(base.PROCEDURE, "Procedure", base.ROOT, tag="regime/therapy")
    base.concept(base.OLD, "Thin blood", active=0)
    base.row("Association", 900000000000527005, base.OLD, base.ANEMIA)
    return base
