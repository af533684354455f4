"""Serving a review on this machine only."""

import secrets
import socket
import threading
import webbrowser
from contextlib import suppress

import uvicorn

from medgraft.base.errors import MedgraftError
from medgraft.review.review import Review
from medgraft.review.web.app import create_app

HOST = "127.0.0.1"


def listen(port: int) -> socket.socket:
    """Port 0 takes any free one."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise MedgraftError(
            f"Port {port} cannot be used ({reason}); leave --port out, or choose another."
        ) from None
    # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server:
    def __init__(self, review: Review, listener: socket.socket) -> None:
        self._review, self._listener = review, listener
        self._app = create_app(review, secrets.token_urlsafe(24))
        self.origin = f"http://{HOST}:{listener.getsockname()[1]}"
        self.address = f"{self.origin}/?token={self._app.token}"
        # An access log would hold the token, and what was searched for.
        config = uvicorn.Config(
            self._app,
            access_log=False,
            log_level="warning",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_keep_alive=3600,  # a request is lost if it meets the closing of an idle connection
        )
        self._server = uvicorn.Server(config)

    def run(self, *, browser: bool = False) -> None:
        """Serve until Ctrl-C or `stop`."""
        warming = threading.Thread(target=self._review.models.warm)
        warming.start()
        if browser:
            page = self.origin + self._app.ticket()
            threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()
        with suppress(KeyboardInterrupt):
            self._server.run([self._listener])
        warming.join()

    def stop(self) -> None:
        self._server.should_exit = True
