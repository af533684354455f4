"""What the server refuses. Every request here goes to the test's own server."""

import http.client
import re
import socket

import httpx
import pytest

from medgraft.review.web import server
from medgraft.review.web.guard import MAX_REQUEST_BYTES

NOTE = {"notes": [{"text": "EDSS 2.0"}]}


@pytest.fixture
def served(serve, note_files):
    return serve(**note_files)


def test_it_listens_on_this_machine_only_and_names_a_taken_port(run):
    with server.listen(0) as listener:
        host, port = listener.getsockname()
        assert (host, listener.family) == ("127.0.0.1", socket.AF_INET)
        outcome = run("review", "--port", port, "--no-open")
    assert outcome.status == 2 and f"Port {port} cannot be used" in outcome.err


def test_everything_needs_the_token(served):
    paths = [
        "/",
        "/api/review",
        "/api/review/notes/items",
        "/api/openapi.json",
        "/static/x/main.js",
        "/open/x",
    ]
    with httpx.Client(base_url=served.origin, trust_env=False) as stranger:
        for path in paths:
            for token in ("", "é", served.token[:-1]):
                assert stranger.get(path, params={"token": token}).status_code == 401
        assert stranger.post("/api/score", json=NOTE).status_code == 401
        page = stranger.get(served.address)
        assert page.status_code == 200 and not page.cookies
        assert "default-src 'none'" in page.headers["content-security-policy"]
        assert page.headers["cache-control"] == "no-store"
        for asset in re.findall(r'(?:src|href)="([^"]*)"', page.text):
            assert asset.startswith("/static/") and stranger.get(asset).status_code == 200


def test_other_hosts_and_origins_are_refused_even_with_the_token(served):
    def status(**headers):
        return served.http.post("/api/score", json=NOTE, headers=headers).status_code

    for host in ("example.test", "127.0.0.1.example.test", "localhost@example.test", ""):
        assert status(Host=host) == 403
    for origin in ("http://example.test", "null", "http://127.0.0.1:1", f"{served.origin}.example.test"):
        assert status(Origin=origin) == 403
    assert status(Origin=served.origin) == status(Host="localhost:9", Origin="http://localhost:9") == 200


def test_a_large_request_is_refused_whether_or_not_it_says_its_length(served):
    connection = http.client.HTTPConnection(served.origin.removeprefix("http://"))
    headers = {"Authorization": f"Bearer {served.token}", "Content-Length": str(MAX_REQUEST_BYTES + 1)}
    connection.request("POST", "/api/score", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()
    chunks = (b" " * (1 << 20) for _ in range((MAX_REQUEST_BYTES >> 20) + 1))
    assert served.http.post("/api/score", content=chunks).status_code == 413


def test_the_browser_is_given_an_address_that_works_once(monkeypatch, run, tmp_path):
    answers, servers = [], []
    original = server.Server.run
    monkeypatch.setattr(
        server.Server, "run", lambda self, **how: (servers.append(self), original(self, **how))
    )

    def open_browser(address):
        try:
            answers.extend(httpx.get(address, trust_env=False) for _ in range(2))
        finally:
            servers[0].stop()

    monkeypatch.setattr(server.webbrowser, "open", open_browser)
    monkeypatch.chdir(tmp_path)
    printed = run("review").out.strip()
    assert printed.partition("token=")[2] not in str(answers[0].url)
    assert servers[0].origin + answers[0].headers["location"] == printed and answers[1].status_code == 401
    assert not list(tmp_path.iterdir())


def test_neither_a_refusal_nor_a_failure_repeats_a_note(served, monkeypatch, caplog):
    secret = "Marchetti"
    refused = served.http.post("/api/score", json={"notes": [{"text": [secret]}]})
    assert refused.status_code == 422 and "notes.0.text" in refused.text and secret not in refused.text

    def fail(*arguments, **options):
        raise ValueError(secret)

    monkeypatch.setattr("medgraft.severity.Scorer.stream", fail)
    failed = served.http.post("/api/score", json=NOTE)
    served.get("notes/items")  # the failure is logged after its answer is sent
    assert failed.status_code == 500 and "ValueError" in caplog.text
    assert secret not in failed.text + caplog.text
