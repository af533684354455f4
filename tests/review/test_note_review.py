import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import medgraft
from medgraft.review.notes.alignment import replacements
from medgraft.severity.learning.examples import label_cells
from medgraft.severity.scales import built_in


def titles(served, **query):
    return [row["title"] for row in served.rows("notes", **query)]


def test_scores_read_alike_from_every_format_and_from_none(serving, note_files, run, tmp_path):
    def screens(**inputs):
        with serving(notes=note_files["notes"], **inputs) as served:
            return [served.item("notes", number) for number in range(1, 5)]

    expected = screens()
    assert [item["scores"]["edss"]["value"] for item in expected] == [3.5, 6.0, 2.0, None]
    for ending in ("jsonl", "csv", "xlsx", "parquet"):
        run("notes", "score", note_files["notes"], "-o", path := tmp_path / f"saved.{ending}")
        assert screens(scores=path) == expected


def test_sorted_or_filtered_scores_find_their_notes(serve, note_files):
    lines = note_files["scores"].read_text().splitlines(keepends=True)
    note_files["scores"].write_text(lines[2] + lines[0])
    assert [(row["title"], row["value"]) for row in serve(**note_files).rows("notes")] == [
        ("n1", 3.5),
        ("n3", 2),
    ]


def test_scores_of_the_deidentified_notes_show_those(serve, note_files, run):
    run("notes", "score", note_files["deidentified"], "-o", note_files["scores"])
    item = serve(**note_files).item("notes", 1)
    assert "Marchetti" not in item["text"] and [each["visit"] for each in item["visits"]] == [1, 2]


def test_orders_filters_and_progress(serve, note_files, markup):
    served = serve(**note_files)
    assert titles(served, order="doubtful") == ["n2", "n1", "n3", markup]
    assert titles(served, tag="stated", after=1) == ["n3"]
    assert titles(served, search="p2") == ["n3", markup] and titles(served, search="BOATHOUSE") == ["n2"]
    assert titles(served, search="%") == titles(served, search="' OR 1 --") == []
    served.label(1)
    assert served.label(3, edss=None).json()["progress"] == {
        "all": 4,
        "open": 2,
        "confirmed": 1,
        "corrected": 1,
    }
    assert titles(served, status="done") == ["n1", "n3"] and titles(served, status="corrected") == ["n3"]
    assert "not on its scale" in served.label(2, edss=0.5).json()["error"]


def test_repeated_notes_and_broken_text_each_have_their_place(serve, tmp_path):
    row = json.dumps({"id": "a", "text": "\ud83d MS. EDSS 2.0 \u0000"}) + "\n"
    (tmp_path / "notes.jsonl").write_text(row * 2)
    served = serve(notes=tmp_path / "notes.jsonl")
    served.label(2)
    assert [bool(each["decision"]) for each in served.rows("notes")] == [False, True]
    item = served.item("notes", 1)
    start, end, _ = item["scores"]["edss"]["evidence"][0]
    assert "EDSS 2.0" in item["text"][start:end]


def test_marks_measure_a_later_run(serving, note_files, tmp_path):
    start = next(iter(medgraft.read_notes(note_files["notes"]))).text.index("MS")
    missed = {"start": start, "end": start + 2, "label": "ID"}
    with serving(**note_files) as served:
        assert "not overlap" in served.decide("deid", 1, {"spans": [missed, missed]}).json()["error"]
        assert (
            "within the note" in served.decide("deid", 1, {"spans": [missed | {"end": 999}]}).json()["error"]
        )
        served.decide("deid", 1, {"spans": [missed]})
        assert served.get("deid/figures")["recall"] == 0
    note_files["spans"].write_text(json.dumps({"id": "n1", "spans": [missed]}))
    with serving(notes=note_files["notes"], spans=note_files["spans"]) as served:
        assert served.get("deid/figures")["recall"] == 1
        assert "has [ID]." in served.item("deid", 1)["result"]
        assert "Recall" in served.download("deid/report.html", tmp_path).read_text()


@pytest.mark.parametrize("style", ["surrogates", "tags"])
def test_replacements_are_found_in_real_results(style, request):
    notes = list(medgraft.read_notes(request.path.parent.parent / "deid" / "letters.jsonl"))
    for note, result in zip(notes, medgraft.Deidentifier(style=style).deidentify(notes), strict=True):
        found = replacements(note.text, [(span.start, span.end) for span in result.spans], result.text)
        assert found is not None
        if style == "tags":
            pairs = zip(result.spans, found, strict=True)
            assert all(result.text[a:b] == "[NAME]" for span, (a, b) in pairs if span.label == "NAME")


@given(st.lists(st.tuples(st.text("ab \n", max_size=4), st.text("ab ", max_size=4))), st.text("ab \n"))
def test_any_result_is_its_replacements_with_the_kept_text_between(parts, ending):
    original, result, spans = "", "", []
    for kept, new in parts:
        spans.append((len(original + kept), len(original + kept) + 1))
        original, result = original + kept + "X", result + kept + new
    found = replacements(original + ending, spans, result + ending)
    rebuilt = "".join(kept + (result + ending)[a:b] for (kept, _), (a, b) in zip(parts, found, strict=True))
    assert (rebuilt + ending).rstrip() == (result + ending).rstrip()
    assert replacements(original + ending + "c", spans, result + ending) is None


def test_a_models_targets_are_reviewed_and_corrections_reach_training(serving, run, tmp_path):
    kinds = [("small", "T1", "no"), ("large", "T2", "no"), ("invasive", "T3", "yes")] * 12
    rows = [
        f"n{n},The tumour is {word}. Block {n}.,{stage},{spread}"
        for n, (word, stage, spread) in enumerate(kinds)
    ]
    (notes := tmp_path / "notes.csv").write_text("\n".join(["id,text,stage,spread", *rows, "odd,Unclear.,,"]))
    train = ["notes", "train", notes, "--target", "stage", "--target", "spread"]
    assert run(*train, "-o", tmp_path / "first").status == 0
    run("notes", "score", notes, "--model", tmp_path / "first", "-o", tmp_path / "scores.xlsx")
    with serving(notes=notes, scorer=tmp_path / "first") as served:
        direct = served.item("notes", 1)
        answer = served.http.post("/api/score", json={"notes": [{"text": "The tumour is large."}]})
        assert answer.json()["results"][0]["stage"] == "T2"
    with serving(notes=notes, scores=tmp_path / "scores.xlsx") as served:
        targets = served.get("../review")["flows"]["notes"]["targets"]
        assert [each["labels"] for each in targets] == [["T1", "T2", "T3"], ["no", "yes"]]
        assert served.item("notes", 1)["scores"] == direct["scores"]
        items = [served.item("notes", row["number"]) for row in served.rows("notes", order="doubtful")]
        least = [min(score["probability"] for score in item["scores"].values()) for item in items]
        assert least == sorted(least) and least[0] < least[-1]
        for number in range(1, 37, 3):
            served.label(number, stage="T3")
        labels = served.download("notes/labels.csv", tmp_path)
    assert run(*train, "--labels", labels, "-o", tmp_path / "second").status == 0
    scorers = (medgraft.Scorer.load(tmp_path / name) for name in ("first", "second"))
    assert [each.score("The tumour is small.")[0]["stage"].value for each in scorers] == ["T1", "T3"]


def write_notes(folder, *notes):
    rows = (json.dumps(dict(zip(("id", "text", "edss"), note, strict=False))) + "\n" for note in notes)
    (path := folder / "own.jsonl").write_text("".join(rows))
    return path


def trained_on(notes, labels=None):
    """Each note's EDSS as training reads it."""
    read = list(medgraft.read_notes(notes, optional_fields=["edss"]))
    return [built_in("edss").read(*cell) for cell in label_cells(read, ["edss"], "", labels)["edss"]]


def test_a_correction_reaches_no_other_note_with_its_id(serve, tmp_path):
    texts = [("a", "MS. EDSS 2.0"), ("a", "MS. EDSS 3.0"), ("b", "MS. EDSS 4.0"), ("b", "MS. EDSS 4.0")]
    served = serve(notes=(notes := write_notes(tmp_path, *texts, ("c", "MS."))))
    served.label(1, edss=7)
    assert "shares its id" in served.http.get("/api/review/notes/labels.csv").json()["error"]
    served.label(3, edss=5)
    served.label(5, edss=1)
    assert served.get("notes/labels.csv")["remarks"] == 1
    assert trained_on(notes, served.download("notes/labels.csv", tmp_path)) == [None, None, 5, 5, 1]
    served.label(4, edss=6)  # copies that disagree
    assert trained_on(notes, served.download("notes/labels.xlsx", tmp_path)) == [None] * 4 + [1]
    assert trained_on(served.download("notes/labelled.jsonl", tmp_path)) == [7, 5, 6, 1]


def test_a_cleared_score_takes_the_notes_own_label_out_of_training(serve, tmp_path):
    notes = write_notes(tmp_path, ("a", "MS. EDSS 2.0", 2), ("b", "Seen.", 3), ("c", "MS. EDSS 4.0", 1))
    served = serve(notes=notes)
    for number, edss in enumerate((None, None, 4), 1):
        served.label(number, edss=edss)
    for ending in ("csv", "xlsx"):
        assert trained_on(notes, served.download(f"notes/labels.{ending}", tmp_path)) == [None, 3, 4]


@pytest.mark.parametrize(
    ("ids", "rows"), [("aab", "ab"), ("aab", "baa"), ("aab", "a"), ("ab", "aab"), ("aba", "aab")]
)
def test_results_that_could_be_another_notes_are_refused(serve, tmp_path, ids, rows):
    notes = write_notes(tmp_path, *((id, f"Visit {number}.") for number, id in enumerate(ids)))
    (scores := tmp_path / "s.csv").write_text(
        "id,edss,edss_source\n" + "".join(f"{id},2,model\n" for id in rows)
    )
    with pytest.raises(medgraft.MedgraftError, match="share an id"):
        serve(notes=notes, scores=scores)


def test_shared_ids_in_step_have_their_own_results_and_search_ignores_any_case(serve, run, tmp_path):
    notes = write_notes(tmp_path, ("a", "MS. EDSS 2.0"), ("b", "ÉLODIE"), ("a", "MS. EDSS 3.0"))
    run("notes", "score", notes, "-o", tmp_path / "s.xlsx")
    served = serve(notes=notes, scores=tmp_path / "s.xlsx")
    assert [row["value"] for row in served.rows("notes")] == [2, None, 3]
    assert titles(served, search="élodie") == ["b"]
