"""Training and placing, through the command and the API, beside sentence-transformers in the same run.

python benchmarks/placement_speed.py OLD NEW
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from sentence_transformers import SentenceTransformer

from medgraft import Placer, read_terminology
from medgraft.base.table_writer import write_rows
from medgraft.encoder import DEFAULT_ENCODER
from medgraft.placement.trial import between_releases


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(label: str, peer: float | None, *arguments: object) -> float:
    """Time one command from a cold process, and report its own peak memory."""
    program = [Path(sys.executable).with_name("medgraft"), *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(program, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    taken = time.perf_counter() - start
    if status:
        sys.exit(f"{label} failed")
    report(label, taken, peer, f"{usage.ru_maxrss / 2**20:.1f} GB")
    return taken


def report(label: str, taken: float, peer: float | None = None, remark: str = "") -> None:
    ratio = f"{taken / peer:.2f} of the peer's time" if peer else ""
    print(f"{label:48} {taken:8.2f} s  {ratio:26}{remark}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old")
    parser.add_argument("new")
    arguments = parser.parse_args()
    old = read_terminology(arguments.old)
    requests = between_releases(old, read_terminology(arguments.new), 0).requests(details=True)
    names = [request.name for request in requests]

    peer = SentenceTransformer(DEFAULT_ENCODER)
    embed_release = seconds(lambda: peer.encode(old.table["name"].to_list()))
    embed_batch = seconds(lambda: peer.encode(names))
    report(f"peer: embed {len(old):,} names", embed_release)
    report(f"peer: embed {len(names):,} requests", embed_batch)

    with tempfile.TemporaryDirectory() as scratch:
        model, sheet, placed = (Path(scratch, name) for name in ("model", "requests.jsonl", "placed.jsonl"))
        write_rows(sheet, map(vars, requests), ["name", "definition", "synonyms"])
        command("command: train", embed_release, "terms", "train", arguments.old, "-o", model)
        taken = command("command: place the batch", embed_batch, "terms", "place", model, sheet, "-o", placed)
        print(f"  {len(requests) / taken:,.0f} requests a second, start-up included")
        command("command: place one name", None, "terms", "place", model, "--name", names[0])
        command("command: --help", None, "--help")
        placer = Placer.load(model)
    placer.place(names[0])
    report("API: place one name, warm", seconds(lambda: [placer.place(name) for name in names[:20]]) / 20)
    taken = seconds(lambda: placer.place_all(requests))
    report("API: place the batch", taken, embed_batch, f"{len(requests) / taken:,.0f} a second")
    report("API: train", seconds(lambda: Placer.fit(old)), embed_release)


if __name__ == "__main__":
    main()
