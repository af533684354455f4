"""What stands between a request and the app: host, origin, token and size."""

import json
import logging
import re
import secrets
import traceback
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 16 << 20

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Any port, so that an SSH tunnel works.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:[0-9]{1,5})?")

log = logging.getLogger(__name__)


class Json(Response):
    """In ASCII, which can carry even a note with half of a surrogate pair."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return json.dumps(content, default=str, separators=(",", ":")).encode()


def refusal(status: int, sentence: str) -> Response:
    return Json({"error": sentence}, status)


class Guard:
    """There is no cookie, as a browser would send one to every other port of this machine too."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self.token = app, token
        self._tickets: set[str] = set()

    def ticket(self) -> str:
        """A path that leads to the page once. A browser's command line, which others can read, gets this."""
        self._tickets.add(path := f"/open/{secrets.token_urlsafe(24)}")
        return path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request, body = Request(scope, receive), bytearray()
        try:
            answer = self._turn_away(request) or await _read(request, body)
        except ClientDisconnect:
            return
        waiting: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        try:
            await (answer or self._app)(scope, replay, send_with_headers)
        except Exception as error:  # its message might quote a note, so only its place is logged
            frames = "".join(traceback.format_tb(error.__traceback__)[-6:])
            log.error("A request failed with %s; please report this.\n%s", type(error).__name__, frames)

    def _turn_away(self, request: Request) -> Response | None:
        host, path = request.headers.get("host", "").lower(), request.scope["path"]
        if not _OWN_HOST.fullmatch(host):
            return refusal(403, "This server answers only as 127.0.0.1 or localhost.")
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return refusal(403, "This server answers no page of another origin.")
        if path in self._tickets:
            self._tickets.remove(path)
            return RedirectResponse(f"/?token={self.token}", 303)
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        offered = (
            bearer if scheme.lower() == "bearer" else "",
            request.query_params.get("token", ""),
            path.removeprefix("/static/").partition("/")[0],
        )
        if any(
            secrets.compare_digest(each.encode(errors="replace"), self.token.encode()) for each in offered
        ):
            return None
        sentence = "This needs the token; use the whole address that `medgraft review` printed."
        return refusal(401, sentence) if path.startswith("/api/") else PlainTextResponse(sentence, 401)


async def _read(request: Request, body: bytearray) -> Response | None:
    """Fill `body`, or refuse it. A chunked one declares no length, so its bytes are counted too."""
    too_large = refusal(413, f"A request can hold {MAX_REQUEST_BYTES >> 20} MB; send it in parts.")
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > MAX_REQUEST_BYTES:
        return too_large
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_REQUEST_BYTES:
            return too_large
    return None
