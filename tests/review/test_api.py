"""The JSON API answers as the library does."""

import json
import re

import medgraft


def post(served, route, **body):
    return served.http.post(f"/api/{route}", json=body)


def test_the_documented_requests_are_answered(serve, model, placer, tmp_path, pytestconfig):
    served = serve(tmp_path, model=model)
    examples = re.findall(
        r"^POST /api/(\w+)\n(.+)", (pytestconfig.rootpath / "docs/api.md").read_text(), re.M
    )
    answers = {route: post(served, route, **json.loads(body)).json() for route, body in examples}
    assert answers["place"]["results"] == [
        placer.place("liver cyst", synonyms=["hepatic cyst"], top=3).to_dict()
    ]
    assert answers["verify"]["results"] == [placer.verify([("liver disorder", "liver cyst")])[0].to_dict()]
    (note,) = answers["deidentify"]["results"]
    assert note["text"] == "Mrs [NAME], seen 2020" and note["patient_id"] != "P1"
    assert note["spans"][0] == {"start": 4, "end": 12, "label": "NAME"}
    assert answers["edss"]["edss"] == 3.5
    assert set(served.http.get("/api/openapi.json").json()["paths"]) == {
        f"/api/{route}" for route in (*answers, "score")
    }


def test_scores_come_in_order_with_or_without_ids(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = ["EDSS was 2.0 in 2021 and is 3.5 today.", ""]
    results = post(serve(), "score", notes=[{"text": texts[0]}, {"text": texts[1], "id": 2}]).json()[
        "results"
    ]
    assert results == [each.record() for each in medgraft.Scorer().score(texts)]


def test_a_faulty_request_gets_one_sentence(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    served = serve()
    faulty = [
        (post(served, "place", requests=[{"name": "x"}]), 400, "start it with --model"),
        (post(served, "edss", pyramidal=7), 400, "from 0 to 6"),
        (post(served, "score", notes=[]), 422, "at least 1"),
        (post(served, "score", notes=[{"text": ""}] * 10_001), 422, "at most 10000"),
        (post(served, "score", notes=[{"text": "", "patient": "P1"}]), 422, "notes.0.patient"),
        (post(served, "deidentify", notes=[{"text": ""}], style="none"), 422, "surrogates"),
        (
            served.http.post("/api/score", content="{", headers={"Content-Type": "application/json"}),
            422,
            "JSON",
        ),
        (post(served, "nothing"), 404, "Not Found"),
    ]
    for answer, status, expected in faulty:
        assert answer.status_code == status and expected in answer.json()["error"]


def test_verify_takes_each_form_of_a_pair(serve, model, placer, tmp_path):
    liver, ulcer = (placer.terminology.find(name).id for name in ("liver disorder", "liver ulcer"))
    pairs = [
        [liver, "liver cyst"],
        {"parent_id": liver, "child_id": ulcer, "id": 7},
        {"parent": "liver disorder", "parent_id": liver, "child": "sac", "synonyms": ["liver cyst"]},
        {"parent": "liver disorder", "child": "sac", "synonyms": "liver cyst|cyst", "definition": "A cyst."},
        {"parent": "liver disorder", "child": None},
    ]
    results = post(serve(tmp_path, model=model), "verify", pairs=pairs).json()["results"]
    assert results == [each.to_dict() for each in placer.verify(pairs)]
    assert [each["source"] for each in results] == ["model", "release", "model", "model", None]
