"""The notes half of `medgraft demo`: de-identify four invented letters, then score them."""

from importlib.resources import as_file, files
from pathlib import Path

from medgraft.cli.display import print_table
from medgraft.cli.notes.score import print_scores


def run_notes_demo(folder: Path) -> None:
    """Leave the letters, their de-identified copy, its spans and key, and the scores in `folder`."""
    import shutil
    from dataclasses import replace

    from medgraft.base.table_writer import write_rows
    from medgraft.deid import Deidentifier
    from medgraft.notes import read_notes
    from medgraft.severity import Scorer

    folder.mkdir(parents=True, exist_ok=True)
    letters, safe = folder / "notes.jsonl", folder / "notes-deidentified.jsonl"
    with as_file(files("medgraft") / "demo_data" / "notes.jsonl") as packaged:
        shutil.copyfile(packaged, letters)
    # The demo has a key of its own, so that it neither makes nor reads the user's.
    Deidentifier(key=folder / "demo.key", style="tags").write(
        read_notes(letters), safe, spans=folder / "spans.jsonl"
    )
    before, after = list(read_notes(letters)), list(read_notes(safe))
    print_table(
        ["invented letter", "de-identified"], [(before[0].text, after[0].text)], title="De-identifying a note"
    )

    scorer = Scorer()
    scores = scorer.score(after)
    write_rows(folder / "scores.jsonl", (note.record() for note in scores), scorer.columns)
    numbered = (replace(note, id=str(number)) for number, note in enumerate(scores, 1))
    print_scores(numbered, title="Scoring the de-identified notes")
