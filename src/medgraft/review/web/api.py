"""The JSON API: the commands' work, by models that stay loaded. Each route answers a list in its order."""

import datetime
from collections.abc import Iterable
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import ConfigDict, Field, model_validator

from medgraft.deid import DeidentifiedNote
from medgraft.deid.replace.rewriter import DatePolicy, Style
from medgraft.notes import Note
from medgraft.review.flow import Strict
from medgraft.review.models import Models
from medgraft.review.web.guard import Json
from medgraft.severity import calculate_edss

MAX_ITEMS = 10_000
_BATCH = Field(min_length=1, max_length=MAX_ITEMS)


class _Record(Strict):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Request(_Record):
    name: str
    id: str | None = None
    definition: str | None = None
    synonyms: str | list[str] = Field(default_factory=list)
    parent: str | list[str] = Field(default_factory=list)


class Requests(Strict):
    requests: Annotated[list[Request], _BATCH]
    top: int = 10


class Pair(_Record):
    parent: str | None = None
    child: str | None = None
    parent_id: str | None = None
    child_id: str | None = None
    id: str | None = None
    definition: str | None = None
    synonyms: str | list[str] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _from_two(cls, given: Any) -> Any:
        match given:
            case [parent, child]:
                return {"parent": parent, "child": child}
        return given


class Pairs(Strict):
    pairs: Annotated[list[Pair], _BATCH]


class Text(_Record):
    text: str
    id: str | None = None
    patient_id: str | None = None
    date: datetime.date | None = None


class Notes(Strict):
    notes: Annotated[list[Text], _BATCH]

    def read(self) -> list[Note]:
        return [
            Note(note.id or str(number), note.text, note.patient_id, note.date)
            for number, note in enumerate(self.notes, 1)
        ]


class NotesToDeidentify(Notes):
    style: Style = "surrogates"
    dates: DatePolicy | None = None


class Grades(Strict):
    visual: int | None = None
    brainstem: int | None = None
    pyramidal: int | None = None
    cerebellar: int | None = None
    sensory: int | None = None
    bowel_bladder: int | None = None
    cerebral: int | None = None
    ambulation: int | None = None


def api_routes(models: Models) -> APIRouter:
    router = APIRouter()

    @router.post("/place")
    def place(body: Requests) -> Response:
        """Ranked parents, a proposal and likely duplicates for each request, as from `terms place`."""
        from medgraft import placement

        batch = [placement.Request(**each.model_dump()) for each in body.requests]
        with models.placer() as placer:
            return _results(each.to_dict() for each in placer.place_all(batch, top=body.top))

    @router.post("/verify")
    def verify(body: Pairs) -> Response:
        """Whether each child is a kind of its parent, as from `terms verify`."""
        with models.placer() as placer:
            return _results(
                each.to_dict() for each in placer.verify([pair.model_dump() for pair in body.pairs])
            )

    @router.post("/deidentify")
    def deidentify(body: NotesToDeidentify) -> Response:
        """Each note without its identifiers, and the spans of the input that held them."""
        with models.deidentifier(body.style, body.dates) as deidentifier:
            return _results(
                each.record() | {"spans": list(map(asdict, each.spans))}
                if isinstance(each, DeidentifiedNote)
                else {"rejected": each.reason}
                for each in deidentifier.stream(body.read())
            )

    @router.post("/score")
    def score(body: Notes) -> Response:
        """Each note's scores with their evidence, as from `notes score`."""
        with models.scorer() as scorer:
            return _results(each.record() for each in scorer.stream(body.read(), workers=1))

    @router.post("/edss")
    def edss(grades: Grades) -> Response:
        """The EDSS step for one patient's grades."""
        return Json(asdict(calculate_edss(**grades.model_dump())))

    return router


def _results(records: Iterable[dict[str, Any]]) -> Response:
    return Json({"results": list(records)})
