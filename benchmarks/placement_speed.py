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

from medgraft import Placer, read_terminology
from medgraft.base.table_writer import write_rows
from medgraft.encoder import DEFAULT_ENCODER
from medgraft.placement.trial import between_releases


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(*arguments: object) -> tuple[float, str]:
    """The seconds and peak memory of one command from a cold process."""
    program = [Path(sys.executable).with_name("medgraft"), *map(str, arguments)]
    start = time.perf_counter()
    process = subprocess.Popen(program, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{program} failed")
    return time.perf_counter() - start, f"{usage.ru_maxrss / 2**20:.1f} GB"


def report(label: str, taken: float, remark: str = "", peer: float | None = None, requests: int = 0) -> None:
    ratio = f"{taken / peer:.2f} of the peer's time" if peer else ""
    rate = f"{requests / taken:,.0f} a second" if requests else ""
    print(f"{label:34} {taken:8.2f} s  {ratio:26}{rate:16}{remark}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old")
    parser.add_argument("new")
    arguments = parser.parse_args()
    old = read_terminology(arguments.old)
    requests = between_releases(old, read_terminology(arguments.new), 0).requests(details=True)
    names = [request.name for request in requests]

    # The commands go first: a child's peak memory starts from its parent's, which torch would swell.
    with tempfile.TemporaryDirectory() as scratch:
        model, sheet, placed = (Path(scratch, name) for name in ("model", "requests.jsonl", "placed.jsonl"))
        write_rows(sheet, map(vars, requests), ["name", "definition", "synonyms"])
        train = command("terms", "train", arguments.old, "-o", model)
        batch = command("terms", "place", model, sheet, "-o", placed)
        report("command: place one name", *command("terms", "place", model, "--name", names[0]))
        report("command: --help", command("--help")[0])
        placer = Placer.load(model)

    from sentence_transformers import SentenceTransformer

    peer = SentenceTransformer(DEFAULT_ENCODER)
    embed_release = seconds(lambda: peer.encode(old.table["name"].to_list()))
    embed_batch = seconds(lambda: peer.encode(names))
    report(f"peer: embed {len(old):,} names", embed_release)
    report(f"peer: embed {len(names):,} requests", embed_batch)
    report("command: train", *train, embed_release)
    report("command: place the batch", *batch, embed_batch, len(names))
    placer.place(names[0])
    report("API: place one name, warm", seconds(lambda: [placer.place(name) for name in names[:20]]) / 20)
    report("API: place the batch", seconds(lambda: placer.place_all(requests)), "", embed_batch, len(names))
    report("API: train", seconds(lambda: Placer.fit(old)), "", embed_release)


if __name__ == "__main__":
    main()
