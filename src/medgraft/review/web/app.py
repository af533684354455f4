"""The page, its routes and the API as one app."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from medgraft.base.errors import MedgraftError
from medgraft.review.queue import UnknownItemError
from medgraft.review.review import Review
from medgraft.review.store import ConflictError
from medgraft.review.web.api import api_routes
from medgraft.review.web.guard import Guard, Json, refusal
from medgraft.review.web.page_routes import page_routes

_STATIC = Path(__file__).parent.parent / "static"
# Not left to the system's table, which on Windows can call a script plain text.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def create_app(review: Review, token: str) -> Guard:
    app = FastAPI(
        title="medgraft",
        version=version("medgraft"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # FastAPI's own pages load their scripts from the internet
        redoc_url=None,
        default_response_class=Json,
    )
    app.include_router(api_routes(review.models), prefix="/api")
    app.include_router(page_routes(review), prefix="/api/review", include_in_schema=False)
    files = {path.name: path for path in _STATIC.iterdir() if path.suffix in _TYPES}

    @app.get("/", include_in_schema=False)
    def page() -> Response:
        return HTMLResponse((_STATIC / "index.html").read_text("utf-8").replace("{token}", token))

    @app.get(f"/static/{token}/{{name}}", include_in_schema=False)
    def static(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        return Response(files[name].read_bytes(), media_type=_TYPES[files[name].suffix])

    for kind in (MedgraftError, RequestValidationError, ValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _explain)
    return Guard(app, token)


def _explain(request: Request, error: Exception) -> Response:
    """One sentence. Unlike FastAPI's own answer, it does not repeat the request."""
    match error:
        case MedgraftError():
            return refusal({ConflictError: 409, UnknownItemError: 404}.get(type(error), 400), str(error))
        case RequestValidationError() | ValidationError():
            first = error.errors()[0]
            return refusal(422, f"{'.'.join(map(str, first['loc']))[:200]}: {first['msg']}.")
        case HTTPException():
            return refusal(error.status_code, f"{error.detail}.")
    return refusal(500, "Something went wrong; the terminal that runs `medgraft review` has the details.")
