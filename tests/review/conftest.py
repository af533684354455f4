import base64
import json
import os
import shutil
import threading
from contextlib import ExitStack, contextmanager

import httpx
import pytest

import medgraft
from medgraft.base.table_writer import write_rows
from medgraft.review.inputs import Inputs
from medgraft.review.review import open_review
from medgraft.review.web.server import Server, listen

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
REQUESTS = [
    {"id": "R1", "name": "liver cyst", "definition": "A liver disorder that shows as cyst."},
    {"id": "R2", "name": "kidney abscess"},
    {"id": "R3", "name": f"heart ulcer {MARKUP}", "definition": MARKUP, "synonyms": [MARKUP]},
    {"id": "R4", "name": "spleen cyst"},
    {"id": "R5", "name": "acute spleen cyst", "parent": "spleen cyst"},
]
# Invented. The emoji takes two units in JavaScript and one in Python, and stands before the offsets.
NOTES = [
    ("n1", "P1", "2021-03-08", "Mrs Odile Marchetti has MS. Today her EDSS is 3.5 (pyramidal 3, sensory 2)."),
    (
        "n2",
        "P1",
        "2023-04-16",
        "😀 MS review with Dr Fairweather.\r\nShe walks 200 metres with a stick, to the boathouse.",
    ),
    ("n3", "P2", "2022-01-10", f"Mr Tobias Nakamura, MS. {MARKUP} EDSS 2.0."),
    (MARKUP, "P2", "2022-11-02", "The prescription was renewed."),
]
# These keep Chromium off the network.
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]


class Served:
    """A running server, and a client that has its token."""

    def __init__(self, address):
        self.address = address
        self.origin, _, self.token = address.partition("/?token=")
        self.http = httpx.Client(
            base_url=self.origin,
            headers={"Authorization": f"Bearer {self.token}"},
            trust_env=False,
            timeout=60,
        )

    def get(self, path, **query):
        return self.http.get(f"/api/review/{path}", params=query).raise_for_status().json()

    def rows(self, flow, **query):
        return self.get(f"{flow}/items", **{"order": "input"} | query)["rows"]

    def item(self, flow, number):
        return self.get(f"{flow}/items/{self.rows(flow)[number - 1]['key']}")

    def decide(self, flow, number, choice, version=None):
        item = self.item(flow, number)
        change = {"version": item["version"] if version is None else version, "choice": choice}
        return self.http.put(f"/api/review/{flow}/items/{item['key']}", json=change)

    def label(self, number, **changes):
        values = {name: score["value"] for name, score in self.item("notes", number)["scores"].items()}
        return self.decide("notes", number, {"values": values | changes})

    def download(self, path, folder, **order):
        path = f"/api/review/{path}"
        answer = (self.http.post(path, json=order) if order else self.http.get(path)).json()
        assert "error" not in answer, answer
        (folder / answer["name"]).write_bytes(base64.b64decode(answer["content"]))
        return folder / answer["name"]


@pytest.fixture
def client():
    return Served


@pytest.fixture
def markup():
    return MARKUP


@pytest.fixture
def serving():
    @contextmanager
    def serving(place=None, **inputs):
        with listen(0) as listener, open_review(place, Inputs(**inputs)) as review:
            server = Server(review, listener)
            thread = threading.Thread(target=server.run)
            thread.start()
            served = Served(server.address)
            try:
                yield served
            finally:
                served.http.close()
                server.stop()
                thread.join()

    return serving


@pytest.fixture
def serve(serving):
    with ExitStack() as stack:
        yield lambda *place, **inputs: stack.enter_context(serving(*place, **inputs))


@pytest.fixture
def concept_files(placer, model, tmp_path):
    placer.place_all(REQUESTS).save(tmp_path / "placed.jsonl")
    return {"model": model, "requests": tmp_path / "placed.jsonl"}


@pytest.fixture
def requests():
    return REQUESTS


@pytest.fixture
def note_files(tmp_path):
    names = {name: tmp_path / f"{name}.jsonl" for name in ("notes", "scores", "deidentified", "spans")}
    rows = (dict(zip(("id", "patient_id", "date", "text"), note, strict=True)) for note in NOTES)
    names["notes"].write_text("".join(json.dumps(row) + "\n" for row in rows))
    notes, scorer = medgraft.read_notes(names["notes"]), medgraft.Scorer()
    write_rows(names["scores"], (each.record() for each in scorer.score(notes)), scorer.columns)
    medgraft.Deidentifier().write(notes, names["deidentified"], spans=names["spans"])
    return names


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The page's tests need chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def visit(browser):
    """Open a server's page. It must raise no error, break no policy and ask no other server."""
    context, faults, origins = browser.new_context(viewport={"width": 1366, "height": 720}), [], []

    def on_console(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            faults.append(message.text)

    def visit(served, flow=""):
        origins.append(f"{served.origin}/")
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", on_console)
        page.on("request", lambda sent: sent.url.startswith((*origins, "blob:")) or faults.append(sent.url))
        page.goto(f"{served.address}#{flow}")
        page.wait_for_selector(".actions, .nothing")
        return page

    yield visit
    context.close()
    assert not faults
