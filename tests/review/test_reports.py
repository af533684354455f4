"""`--report`: one page with the command's own figures, which loads nothing and quotes no note."""

import json
import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from medgraft.review.reports import plots
from medgraft.review.reports.page import Plot, Report, Section, Table


def read(path):
    """The page's headline figures, and the titles of its plots."""
    source = path.read_text()
    page = LexborHTMLParser(source)
    assert not page.css("script, link, img, image, iframe") and "://" not in source
    assert all(target.startswith("#") for target in re.findall(r'(?:href="|url\()([^")]*)', source))
    assert all(figure.css("svg path") for figure in page.css("figure"))
    figures = {
        each.css_first("dt").text(): float(each.css_first("dd").text().split()[0])
        for each in page.css("dl div")
    }
    return figures, [caption.text() for caption in page.css("figcaption")]


def test_placement(run, model, toy_releases, tmp_path):
    evaluate = [
        "terms",
        "evaluate",
        model,
        toy_releases[1],
        "--json",
        "--report",
        report := tmp_path / "r.html",
    ]
    printed = json.loads(run(*evaluate).out)
    figures, drawn = read(report)
    assert figures["Hits@10"] == round(printed["rankings"][0]["hits_at_10"]["value"], 2)
    assert drawn == ["Hits at k", "Calibration"]

    printed = json.loads(run(*evaluate, "--protocol", "paper").out)
    figures, drawn = read(report)
    assert figures["IS-A F1"] == round(printed["average"]["is_a"]["f1"], 3)
    assert drawn == ["F1 by test", "Confusion matrix"]


def test_scores_and_deidentification(run, note_files, tmp_path):
    notes = [json.loads(line) for line in note_files["notes"].read_text().splitlines()]
    spans = [{"start": 4, "end": 19, "label": "NAME"}]
    rows = (note | {"edss": edss, "spans": spans} for note, edss in zip(notes, (3.5, 6.5, 2, 1), strict=True))
    (labelled := tmp_path / "labelled.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    report = tmp_path / "r.html"
    for command, figure, value, plot in (
        ("evaluate", "Accuracy, edss", 0.5, "Confusion matrix"),
        ("deid-evaluate", "Recall", 0.5, "Recall by kind"),
    ):
        assert run("notes", command, labelled, "--report", report).status == 0
        figures, drawn = read(report)
        assert (figures[figure], drawn) == (value, [plot])
        assert not re.search("Marchetti|boathouse|walks|Nakamura|2021-03", report.read_text())


def test_labels_stay_text_and_each_figure_of_a_history_gets_a_curve(markup, tmp_path):
    labels = ["<script>a</script>", "$\\frac$", "漢字"]
    matrix = Plot(markup, plots.confusion(labels, [[1, 0, 0, 2], [0, 0, 0, 0], [0, 0, 7, 0]]))
    history = [{"epoch": n, "step": 5 * n, "loss": 1 / n, "macro_f1": n / 4} for n in (1, 2, 3)]
    sections = [Section(markup, markup, [Table([markup], [[markup]])], [matrix]), plots.training(history)]
    Report(markup, markup, {}, sections).save(report := tmp_path / "r.html")
    assert read(report)[1] == [markup, "Loss", "Macro f1"]
    assert {*labels, "7", "no answer"} <= {
        each.text() for each in LexborHTMLParser(report.read_text()).css("text")
    }


@pytest.mark.parametrize("command", ["terms evaluate", "notes evaluate", "notes deid-evaluate"])
def test_a_report_that_cannot_be_written_is_refused_first(run, command, tmp_path):
    (source := tmp_path / "input.html").write_text("kept")
    for name, expected in (("r.pdf", "end the report's name in .html"), ("input.html", "would overwrite")):
        outcome = run(*command.split(), source, "--report", tmp_path / name)
        assert outcome.status == 2 and expected in outcome.err


def test_a_real_history_is_drawn(run, toy_releases, tiny_encoder, tmp_path):
    options = ["--recipe", "paper", "--epochs", 2, "--encoder", tiny_encoder, "--protocol", "paper"]
    assert run("terms", "evaluate", *toy_releases, *options, "--report", tmp_path / "r.html").status == 0
    assert read(tmp_path / "r.html")[1][2:] == ["Loss", "Validation loss", "Accuracy"]
    # Two epochs leave both losses near ln 2, and their axes must say so.
    for loss in LexborHTMLParser((tmp_path / "r.html").read_text()).css("figure")[2:4]:
        assert sum(tick.text().startswith("0.") for tick in loss.css("text")) > 2
