"""What the page asks of the server."""

import base64
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from medgraft.review.flow import Flow, Strict
from medgraft.review.notes.labels import write_labelled, write_labels
from medgraft.review.notes.marks import MarksFlow
from medgraft.review.notes.scores import ScoresFlow
from medgraft.review.queue import Order
from medgraft.review.review import Review
from medgraft.review.web.guard import Json

_Search = Annotated[str, Query(max_length=2000)]


class Change(Strict):
    version: int
    """The version of the decision that the page last saw."""
    choice: dict[str, Any] | None


def page_routes(review: Review) -> APIRouter:
    router = APIRouter()

    @router.get("")
    def about() -> Response:
        flows = {
            name: flow.about() | {"progress": flow.queue.progress(), "tags": dict(flow.queue.tags)}
            for name, flow in review.flows.items()
        }
        return Json({"flows": flows})

    for name, flow in review.flows.items():
        routes = _queue_routes(flow)
        match flow:
            case ScoresFlow():
                _add_labels(routes, flow)
            case MarksFlow():
                _add_marks(routes, flow)
            case _:
                _add_concepts(routes, flow)
        router.include_router(routes, prefix=f"/{name}")
    return router


def _queue_routes(flow: Flow[Any]) -> APIRouter:
    router = APIRouter()

    @router.get("/items")
    def items(
        status: str = "all",
        tag: str = "",
        search: _Search = "",
        order: Order = "doubtful",
        after: Annotated[int, Query(ge=0, le=10**9)] = 0,
        limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    ) -> Response:
        page = flow.queue.page(status=status, tag=tag, search=search, order=order, after=after, limit=limit)
        return Json(page | {"progress": flow.queue.progress()})

    @router.get("/items/{key}")
    def item(key: str) -> Response:
        return Json(flow.show(key))

    @router.put("/items/{key}")
    def decide(key: str, change: Change) -> Response:
        choice = None if change.choice is None else flow.choice.model_validate(change.choice)
        return Json(flow.decide(key, change.version, choice))

    return router


def _file(name: str, write: Callable[[Path], Any]) -> Response:
    """A download, with what its writer has to say about it."""
    with tempfile.TemporaryDirectory(prefix="medgraft-") as folder:
        remarks = write(path := Path(folder) / name)
        return Json(
            {"name": name, "content": base64.b64encode(path.read_bytes()).decode(), "remarks": remarks}
        )


def _add_labels(router: APIRouter, flow: ScoresFlow) -> None:
    @router.get("/labels.{format}")
    def labels(format: Literal["csv", "xlsx"]) -> Response:
        return _file(f"labels.{format}", partial(write_labels, flow))

    @router.get("/labelled.jsonl")
    def labelled() -> Response:
        return _file("labelled.jsonl", partial(write_labelled, flow))


def _add_marks(router: APIRouter, flow: MarksFlow) -> None:
    @router.get("/figures")
    def figures() -> Response:
        result = flow.evaluate()
        return Json({name: getattr(result, name) for name in ("notes", "recall", "precision", "leak_free")})

    @router.get("/marked.jsonl")
    def marked() -> Response:
        return _file("marked.jsonl", flow.write_marked)

    @router.get("/report.html")
    def report() -> Response:
        from medgraft.review.reports.deid import deid_report

        return _file("deid-report.html", deid_report(flow.evaluate()).save)


def _add_concepts(router: APIRouter, flow: Any) -> None:
    # Imported here, so that a review of notes does not load what placement needs.
    from medgraft.review.concepts.decisions import Wording
    from medgraft.review.concepts.export import FILES, Order, write_decisions

    @router.get("/search")
    def search(text: _Search) -> Response:
        return Json(flow.requests.search(text, 20))

    @router.post("/items")
    def type_request(wording: Wording) -> Response:
        return Json({"key": flow.requests.type(wording.request())})

    @router.post("/export")
    def export(order: Order) -> Response:
        return _file(FILES[order.format], lambda path: list(map(asdict, write_decisions(flow, order, path))))
