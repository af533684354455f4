"""The one test with the default encoder and a real terminology. It downloads the encoder on first use."""

import json

import polars as pl

from medgraft.review.inputs import Inputs
from medgraft.review.review import open_review


def test_the_demo_beats_plain_search_and_leaves_a_working_model(run, tmp_path):
    outcome = run("demo", "-o", tmp_path)
    assert outcome.status == 0 and "Curators' choice" in outcome.out and "EDSS" in outcome.out
    first = {
        line.split("  ")[0]: line.split()[2]
        for line in outcome.out.splitlines()
        if "(0." in line and "–" in line
    }
    assert float(first["medgraft quick"]) > float(first["cosine search"]) + 0.1

    assert outcome.out.splitlines()[-1].endswith(f"medgraft review {tmp_path}")
    with open_review(tmp_path, Inputs()) as review:
        sizes = {name: len(flow.queue) for name, flow in review.flows.items()}
    assert sizes == {"concepts": 240, "notes": 4, "deid": 4}

    run("terms", "place", tmp_path / "model", tmp_path / "requests.csv", "-o", tmp_path / "again.jsonl")
    again = [
        json.loads(line)["parents"][0]["id"] for line in (tmp_path / "again.jsonl").read_text().splitlines()
    ]
    assert again == pl.read_excel(tmp_path / "placed.xlsx", columns=["parent_1_id"]).to_series().to_list()
