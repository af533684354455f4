"""The three flows in real Chromium."""

import csv
import json

import pytest
from playwright.sync_api import expect

from medgraft import read_terminology

expect.set_options(timeout=30_000)


def showing(page, title):
    expect(page.locator(".pane[aria-busy=false] h1")).to_contain_text(title)


def save(page, click, folder):
    with page.expect_download() as started:
        click.click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_concepts_from_queue_to_export(serve, visit, concept_files, placer, toy_releases, markup, tmp_path):
    served = serve(**concept_files)
    page, ids = visit(served), {concept.name: concept.id for concept in placer.terminology}
    showing(page, "liver cyst")
    expect(page.locator(".choice .definition").first).to_contain_text("that shows as")
    expect(page.locator(".tree li.new")).to_have_text("liver cyst")

    # Untick what was proposed, then find two parents.
    while page.locator(".choice[aria-checked=true]").count():
        page.locator(".choice[aria-checked=true]").first.click()
    expect(page.get_by_role("button", name="Accept")).to_be_disabled()
    for words, name in (("disorder liver", "liver disorder"), ("cyst affecting lung", "lung cyst")):
        page.keyboard.press("f")
        page.keyboard.type(words[:-1])
        expect(page.locator(".match b").first).to_have_text(name)
        page.keyboard.type(words[-1])  # so that Enter comes before this letter's answer
        page.keyboard.press("Enter")
        expect(page.locator("dialog")).to_have_count(0)
    expect(page.locator(".tree li.parent")).to_have_text(["liver disorder", "lung cyst"])
    expect(page.locator(".tree path.new")).to_have_count(2)
    page.keyboard.press("Enter")

    showing(page, "kidney abscess")
    expect(page.locator(".duplicate").first).to_contain_text(ids["kidney abscess"])
    page.keyboard.press("Enter")
    showing(page, markup)
    assert page.locator("#desk img, #desk h1 b").count() == 0 and page.title() != "1"
    page.keyboard.press("r")
    showing(page, "spleen cyst")
    expect(page.locator(".progress")).to_contain_text("3 of 5")
    page.keyboard.press("u")
    showing(page, markup)
    expect(page.locator(".progress")).to_contain_text("2 of 5")

    page.keyboard.press("n")
    page.get_by_label("Name").fill("bone infection")
    page.keyboard.press("Enter")
    showing(page, "bone infection")
    page.keyboard.press("e")
    page.get_by_label("Name").fill("infection of bone")
    page.keyboard.press("Enter")
    showing(page, "infection of bone")
    page.keyboard.press("a")
    expect(page.locator(".progress")).to_contain_text("3 of 6")
    statuses = [(row["decision"] or {}).get("status") for row in served.rows("concepts")]
    assert statuses == ["accepted", "synonym", None, None, None, "accepted"]

    page.keyboard.press("d")
    page.get_by_label("OBO stanzas").check()
    page.get_by_label("Your range of ids").fill("T:7000-T:7099")
    stanzas = save(page, page.locator("dialog .primary"), tmp_path).read_text()
    (tmp_path / "merged.obo").write_text(toy_releases[0].read_text() + stanzas)
    merged = read_terminology(tmp_path / "merged.obo")
    assert len(merged) == len(placer.terminology) + 2 and merged["T:7001"].name == "infection of bone"
    assert set(merged["T:7000"].parents) == {ids["liver disorder"], ids["lung cyst"]}


def test_notes_from_queue_to_labels(serve, visit, note_files, markup, tmp_path):
    page = visit(serve(**note_files), "notes")
    showing(page, "n2")  # derived, so it comes before the stated scores
    expect(page.locator("mark.active")).to_have_text("She walks 200 metres with a stick, to the boathouse")
    expect(page.locator(".plot g text")).to_have_text(["3.5", "6.0"])
    page.keyboard.type("6.5")
    expect(page.locator(".plot g.current text")).to_have_text("6.5")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowRight")
    page.get_by_role("radiogroup", name="Pyramidal").get_by_role("radio", name="4").click()
    expect(page.locator(".actions .primary")).to_contain_text("Save 3 corrections")
    page.keyboard.press("Enter")

    showing(page, "n1")
    expect(page.locator(".plot g.reviewed text")).to_have_text("6.5")
    page.keyboard.press("Enter")
    showing(page, "n3")
    expect(page.locator(".note-text")).to_contain_text(markup)
    page.keyboard.press("j")
    showing(page, markup)
    assert page.locator("#desk img").count() == 0

    page.get_by_label("Status").select_option("corrected")
    expect(page.locator(".rows .title")).to_have_text(["n2"])
    page.get_by_label("Status").select_option("all")
    page.get_by_label("Search the queue").fill("TOBIAS")
    expect(page.locator(".rows .title")).to_have_text(["n3"])

    page.get_by_role("button", name="Download").click()
    with save(page, page.get_by_role("button", name="labels.csv"), tmp_path).open(
        encoding="utf-8-sig"
    ) as file:
        labels = [
            [row[name] for name in ("id", "edss", "visual", "pyramidal")] for row in csv.DictReader(file)
        ]
    assert labels == [["n1", "3.5", "", "3"], ["n2", "6.5", "0", "4"]]


def test_marks_feed_the_evaluation(serve, visit, note_files, markup, run, tmp_path):
    page = visit(serve(**note_files), "deid")
    page.locator(".rows li", has_text="n3").click()
    showing(page, "n3")
    original, result = page.get_by_label("Original"), page.get_by_label("De-identified")
    expect(original).to_contain_text(markup)
    assert page.locator("#desk img").count() == 0

    page.locator(".rows li", has_text="n2").click()
    showing(page, "n2")
    expect(original.locator("mark")).to_have_text(["Fairweather"])
    expect(result).not_to_contain_text("Fairweather")
    original.locator("mark").click()
    # Part of a word, which the page widens.
    original.evaluate(
        """element => {
            const node = element.lastChild.firstChild, start = node.data.indexOf("oath");
            getSelection().setBaseAndExtent(node, start, node, start + 4);
        }"""
    )
    original.dispatch_event("mouseup")
    page.locator(".menu").get_by_role("button", name="Place").click()
    expect(result.locator("mark.missed")).to_have_text("boathouse")
    expect(page.locator(".actions .primary")).to_contain_text("Save 1 missed, 1 wrongly removed")
    page.keyboard.press("Enter")
    expect(page.locator(".progress")).to_contain_text("1 of 4")
    page.locator(".rows li", has_text="n1").click()
    showing(page, "n1")
    page.keyboard.press("Enter")
    expect(page.locator(".progress")).to_contain_text("2 of 4")

    page.keyboard.press("d")
    expect(page.locator(".figures strong")).to_have_text(["50.0%", "66.7%", "50.0%"])
    marked = save(page, page.get_by_role("button", name="marked.jsonl"), tmp_path)
    note = json.loads(marked.read_text().splitlines()[1])
    assert [(note["text"][each["start"] : each["end"]], each["label"]) for each in note["spans"]] == [
        ("boathouse", "PLACE")
    ]
    figures = json.loads(run("notes", "deid-evaluate", marked, "--json").out)
    assert (figures["recall"], figures["precision"]) == (0.5, pytest.approx(2 / 3))


def test_a_second_tab_is_told_of_the_first_ones_decision(serve, visit, note_files):
    served = serve(**note_files)
    first, second = visit(served, "notes"), visit(served, "notes")
    first.keyboard.type("7")
    first.keyboard.press("Enter")
    showing(first, "n1")
    second.keyboard.press("Enter")
    expect(second.get_by_role("alert")).to_contain_text("changed in another tab")
    expect(second.locator(".target.main strong")).to_have_text("7.0")
    assert served.item("notes", 2)["decision"]["values"]["edss"] == 7

    # Having seen it, the second may replace it; the first then cannot undo that unawares.
    second.keyboard.type("8")
    second.keyboard.press("Enter")
    showing(second, "n1")
    first.keyboard.press("u")
    expect(first.get_by_role("alert")).to_contain_text("changed in another tab")
    assert served.item("notes", 2)["decision"]["values"]["edss"] == 8


def test_a_long_queue_loads_as_it_goes_and_a_stopped_server_is_noticed(serving, visit, tmp_path):
    (notes := tmp_path / "many.csv").write_text("id,text\n" + "".join(f"m{n},Seen.\n" for n in range(130)))
    (scores := tmp_path / "s.csv").write_text(
        "id,edss,edss_source\n" + "".join(f"m{n},,\n" for n in range(130))
    )
    with serving(notes=notes, scores=scores) as served:
        page = visit(served)
        page.keyboard.press("Enter")
        showing(page, "m1")
        for _ in range(3):  # elsewhere, which must not make this page skip rows
            served.label(served.rows("notes", status="open")[1]["number"])
        page.locator(".rows li").nth(99).click()
        expect(page.locator(".rows .title")).to_have_text([f"m{n}" for n in range(130)])
        showing(page, "m99")
    page.keyboard.press("Enter")
    expect(page.locator("#toast.error")).to_contain_text("does not answer")
    expect(page.locator(".progress")).to_contain_text("4 of 130")


def test_typing_a_score_does_not_depend_on_its_pace(serve, visit, note_files):
    page = visit(serve(**note_files), "notes")
    page.evaluate("() => { window.now = 0; Date.now = () => window.now; }")
    for keys, pause, shown in (
        ("6.5", 5000, "6.5"),
        ("2,5", 0, "2.5"),
        ("10", 0, "10"),
        ("1.0", 0, "1.0"),
        ("45", 0, "4.5"),
        ("45", 5000, "5.0"),
        ("0.5", 0, "0.0"),  # no step of the scale, and not a 5
    ):
        page.evaluate("window.now += 5000")
        for key in keys:
            page.keyboard.press(key)
            page.evaluate(f"window.now += {pause}")
        expect(page.locator(".target.main strong")).to_have_text(shown)


def test_a_dialog_goes_at_once_and_decides_only_its_own_request(serve, visit, concept_files):
    served = serve(**concept_files)
    page = visit(served)
    page.keyboard.press("e")
    leave = (
        "() => (document.querySelector('dialog footer button').click(), !document.querySelector('dialog'))"
    )
    assert page.evaluate(leave)
    page.keyboard.press("f")
    page.keyboard.press("Escape")
    assert page.locator("dialog").count() == 0

    page.keyboard.press("s")
    page.get_by_label("Name or id").fill("ear cyst")
    expect(page.locator(".match b").first).to_have_text("ear cyst")
    page.locator(".rows li").nth(1).dispatch_event("click")  # as a search that answers late would
    showing(page, "kidney abscess")
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text("not saved")
    assert not any(row["decision"] for row in served.rows("concepts"))
