"""How quickly `medgraft review` starts and answers, with many notes or a large terminology.

    python benchmarks/review_speed.py notes DATA [--size 75000]
    python benchmarks/review_speed.py concepts MODEL [--size 1000]

DATA holds letters/notes.jsonl, whose letters and results are repeated under new ids. MODEL is a model of an
RF2 release; the requests are its concepts' names with a word added. The start is compared with parsing the
same files, or with loading the model, and each answer with that of the server's smallest file. Needs httpx.
"""

import argparse
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

import medgraft

PARSE = "import json, sys\nfor path in sys.argv[1:]:\n    for line in open(path): json.loads(line)"
LOAD = "import medgraft, sys\nmedgraft.Placer.load(sys.argv[1])"


def seconds(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


class Probe:
    def __init__(self, address: str, flow: str) -> None:
        origin, _, token = address.strip().partition("/?token=")
        self._http = httpx.Client(base_url=origin, headers={"Authorization": f"Bearer {token}"}, timeout=300)
        self.flow = flow
        self._least = statistics.median(
            seconds(self._http.get, f"/static/{token}/icon.svg") for _ in range(50)
        )

    def ask(self, path: str, body: object = None, method: str = "POST", **query: object) -> dict:
        path = path if path.startswith("/") else f"/api/review/{self.flow}/{path}"
        answer = self._http.request(method if body else "GET", path, json=body, params=query)
        return answer.raise_for_status().json()

    def report(self, name: str, action: Callable[..., object], cases: list) -> None:
        times = [seconds(action, case) for case in cases]
        middle, most = statistics.median(times) * 1000, max(times) * 1000
        print(f"  {name:<26}{middle:7.0f} ms ({middle / 1000 / self._least:.0f}x), at most {most:.0f}")

    def queue(self, choice: Callable[[dict], object]) -> None:
        keys = [row["key"] for row in self.ask("items", limit=200)["rows"]]
        self.report("Show an item", lambda key: self.ask(f"items/{key}"), keys[:30])
        changes = {key: {"version": 0, "choice": choice(self.ask(f"items/{key}"))} for key in keys}
        self.report("Save a decision", lambda key: self.ask(f"items/{key}", changes[key], "PUT"), keys)
        orders = ["doubtful", "sure", "input", "shuffled"] * 2
        self.report(
            "Filter or sort the queue", lambda order: self.ask("items", status="open", order=order), orders
        )


@contextmanager
def served(flow: str, peer: list[object], *options: object) -> Iterator[Probe]:
    baseline = seconds(lambda: subprocess.run([sys.executable, "-c", *peer], check=True))
    command, start = (
        [Path(sys.executable).with_name("medgraft"), "review", "--no-open", *options],
        time.perf_counter(),
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            address, took = process.stdout.readline(), time.perf_counter() - start
            print(f"{flow}: ready in {took:.1f} s ({took / baseline:.1f}x)")
            yield Probe(address, flow)
            status = Path(f"/proc/{process.pid}/status").read_text()
            print(f"  Peak memory {int(status.partition('VmHWM:')[2].split()[0]) // 1024} MB", flush=True)
        finally:
            process.terminate()


def notes(data: Path, size: int, folder: Path) -> None:
    letters = list(medgraft.read_notes(data / "letters" / "notes.jsonl"))
    scores = [each.record() for each in medgraft.Scorer().score(letters)]
    clean = medgraft.Deidentifier(key=folder / "key").deidentify(letters)
    rows = {
        "notes": [{"text": each.text, "date": each.date} for each in letters],
        "scores": scores,
        "deidentified": [each.record() for each in clean],
        "spans": [
            {"spans": [{"start": s.start, "end": s.end, "label": s.label} for s in each.spans]}
            for each in clean
        ],
    }
    for name, records in rows.items():
        with (folder / f"{name}.jsonl").open("w") as file:
            for number in range(size):
                ids = {"id": f"n{number}", "pseudonym": f"n{number}", "patient_id": f"p{number // 15}"}
                print(json.dumps(records[number % len(records)] | ids, default=str), file=file)
    choices = {
        "notes": lambda item: {"values": {name: score["value"] for name, score in item["scores"].items()}},
        "deid": lambda item: {"spans": []},
    }
    for flow, names in (("notes", ["notes", "scores"]), ("deid", ["notes", "deidentified", "spans"])):
        paths = [folder / f"{name}.jsonl" for name in names]
        options = [f"--{name}={path}" for name, path in zip(names, paths, strict=True)]
        with served(flow, [PARSE, *paths], *options, "--key", folder / "key") as probe:
            probe.queue(choices[flow])
            probe.report(
                "Search every text", lambda text: probe.ask("items", search=text), ["walker", "p77", "zzz"]
            )
            route = "/api/score" if flow == "notes" else "/api/deidentify"
            probe.report(route, lambda note: probe.ask(route, {"notes": [{"text": note.text}]}), letters)  # noqa: B023


def concepts(model: Path, size: int, folder: Path) -> None:
    placer = medgraft.Placer.load(model)
    names = random.Random(0).sample(placer.terminology.table["name"].to_list(), size + 20)
    placer.place_all([f"Recurrent {name}" for name in names[20:]]).save(placed := folder / "placed.jsonl")
    del placer
    with served(
        "concepts", [LOAD, model], "--model", model, "--requests", placed, "--ledger", folder / "ids"
    ) as probe:
        # These run while the server is still indexing the terminology for typed requests.
        probe.queue(lambda item: {"status": "accepted", "parents": [item["parents"][0]["id"]]})
        queries = [name[:length] for name in names[:10] for length in (2, 6, 20)]
        probe.report("Search the terminology", lambda text: probe.ask("search", text=text), queries)
        probe.report(
            "Type the first request", lambda name: probe.ask("items", {"name": f"Early {name}"}), names[:1]
        )
        probe.report("Type a request", lambda name: probe.ask("items", {"name": f"Late {name}"}), names[:10])
        order = {"format": "rf2", "namespace": "1000123", "module": "11000123101"}
        probe.report("Download an RF2 delta", lambda order: probe.ask("export", order), [order] * 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flow", choices=["notes", "concepts"])
    parser.add_argument("source", type=Path)
    parser.add_argument("--size", type=int)
    arguments = parser.parse_args()
    measure, size = (notes, 75_000) if arguments.flow == "notes" else (concepts, 1000)
    with tempfile.TemporaryDirectory() as folder:
        measure(arguments.source, arguments.size or size, Path(folder))


if __name__ == "__main__":
    main()
