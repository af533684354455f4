import polars as pl
import pytest

from medgraft import read_terminology


@pytest.fixture
def ids(placer):
    return {concept.name: concept.id for concept in placer.terminology}


def accepted(*parents, **rest):
    return {"status": "accepted", "parents": parents, **rest}


def test_every_form_of_a_batch_shows_alike_and_shares_its_decisions(
    serving, placer, model, requests, ids, tmp_path
):
    pl.DataFrame([each | {"synonyms": "|".join(each.get("synonyms", ()))} for each in requests]).write_csv(
        tmp_path / "raw.csv"
    )
    names = [f"placed.{ending}" for ending in ("jsonl", "xlsx", "csv", "parquet")]
    seen = []
    for name in (*names, "raw.csv"):
        if name in names:
            placer.place_all(requests).save(tmp_path / name)
        with serving(model=model, requests=tmp_path / name) as served:
            if not seen:
                served.decide("concepts", 3, accepted(ids["heart disorder"]))
            items = [served.item("concepts", number) for number in range(1, 6)]
        links = ("parents", "duplicates", "requested_parents")
        seen.append(
            [
                (
                    item["decision"],
                    set(item["cards"]),
                    *([each["id"] for each in item[kind]] for kind in links),
                )
                for item in items
            ]
        )
    assert seen[0][2][0] and seen[0][4][-1] == ["new:spleen cyst"]
    assert all(each == seen[0] for each in seen)


def test_edits_in_a_placed_sheet_are_the_starting_point(serve, placer, model, ids, tmp_path):
    sheet = placer.place_all(["liver cyst"]).to_frame().with_columns(proposed_parents=pl.lit("Ear Disorder"))
    sheet.write_csv(tmp_path / "placed.csv", separator=";", decimal_comma=True)
    item = serve(model=model, requests=tmp_path / "placed.csv").item("concepts", 1)
    assert (
        item["proposal"]["parents"] == [{"id": ids["ear disorder"]}] and item["parents"][0]["probability"] > 0
    )
    assert [step["name"] for step in item["cards"][ids["ear disorder"]]["path"]] == ["disorder"]


def test_a_decision_that_cannot_stand_is_refused(serve, concept_files, ids):
    served = serve(**concept_files)
    assert served.decide("concepts", 5, accepted("new:spleen cyst")).status_code == 200
    refused = [
        (accepted(), "at least one parent"),
        (accepted("T:9000"), "no active concept"),
        (accepted("new:spleen cyst"), "own ancestor"),
        (accepted("new:acute spleen cyst"), "own ancestor"),
        ({"status": "synonym", "of": "new:acute spleen cyst"}, "own ancestor"),
        (accepted(ids["spleen ulcer"], children=[ids["spleen disorder"]]), "own ancestor"),
        (accepted(ids["disorder"], children=["new:liver cyst"]), "existing concept"),
        (accepted(ids["disorder"], wording={"name": " "}), "no name"),
        ({"status": "postponed"}, "status"),
    ]
    for choice, expected in refused:
        assert expected in served.decide("concepts", 4, choice).json()["error"]
    assert served.item("concepts", 4)["version"] == 0


def test_downloads_equal_the_export_of_the_sheet_of_decisions(
    serve, concept_files, ids, run, toy_releases, tmp_path
):
    served = serve(**concept_files)
    served.decide("concepts", 1, {"status": "rejected", "comment": "=too vague"})
    moved = [ids["spleen abscess"]]
    served.decide(
        "concepts", 4, accepted(ids["spleen disorder"], children=moved, wording={"name": "splenic cyst"})
    )
    served.decide("concepts", 5, accepted("new:spleen cyst"))
    served.decide("concepts", 2, {"status": "synonym", "of": ids["kidney ulcer"]})
    for format in ("robot", "kgcl", "kgcl-java", "obo"):
        downloaded = served.download("concepts/export", tmp_path, format=format, ids="T:7000-T:7099")
        sheet = served.download("concepts/export", tmp_path, format="xlsx" if format == "obo" else "csv")
        again = tmp_path / f"again{downloaded.suffix}"
        options = ["-o", again, "--format", format, "--ids", "T:7000-T:7099"]
        assert run("terms", "export", concept_files["model"], sheet, *options).status == 0
        assert again.read_text() == downloaded.read_text()
    (tmp_path / "merged.obo").write_text(toy_releases[0].read_text() + downloaded.read_text())
    merged = read_terminology(tmp_path / "merged.obo")
    assert merged["T:7000"].name == "splenic cyst" and set(merged["T:7000"].children) == {"T:7001", *moved}
    assert "kidney abscess" in merged[ids["kidney ulcer"]].synonyms
    assert "'=too vague" in (tmp_path / "decisions.csv").read_text()


def test_typed_requests_are_kept_and_found(serving, model, ids, tmp_path):
    with serving(tmp_path, model=model) as served:
        for name, status in (("eye injury", 200), ("Eye  Injury", 400), ("?", 400)):
            assert served.http.post("/api/review/concepts/items", json={"name": name}).status_code == status
        served.decide("concepts", 1, accepted(ids["eye disorder"]))
    with serving(tmp_path) as served:
        assert [row["decision"]["status"] for row in served.rows("concepts", tag="typed")] == ["accepted"]

        def found(text):
            return [card["name"] for card in served.get("concepts/search", text=text)]

        assert found("injury EYE") == ["eye injury"] and found("(.*") == found(" ") == []
        assert found("disorder")[0] == "disorder" and found(ids["ear cyst"].lower()) == ["ear cyst"]


def test_a_renamed_request_shows_its_new_name_as_a_parent(serve, concept_files, ids):
    served = serve(**concept_files)
    served.decide("concepts", 4, accepted(ids["spleen disorder"], wording={"name": "splenic cyst"}))
    assert served.item("concepts", 5)["cards"]["new:spleen cyst"]["name"] == "splenic cyst"
