import csv
import random

import pytest

from medgraft import Note, Scorer

FINDINGS = {
    1: ["The growth is confined to the lining.", "Only the lining is involved."],
    2: ["The growth enters the muscle.", "Muscle is infiltrated."],
    3: ["The growth breaches the wall and reaches fat.", "Fat is reached beyond the wall."],
}
ORGANS = ["kidney", "liver", "bladder"]
FILLER = [
    "The margins are inked.",
    "Sections are submitted.",
    "Received in formalin.",
    "A photograph was taken.",
]


def make_reports(count, seed=0):
    """Invented reports, two a patient. `stage` follows from one sentence, and half of them also write it."""
    chance, notes = random.Random(seed), []
    for number in range(count):
        stage, organ = number % 3 + 1, chance.choice(ORGANS)
        sentences = [f"Specimen of {organ}.", chance.choice(FINDINGS[stage]), *chance.sample(FILLER, 2)]
        sentences += [f"Final category {stage}."] * (number % 2)
        chance.shuffle(sentences)
        fields = {"stage": str(stage), "organ": organ if number % 5 else ""}
        notes.append(Note(f"n{number}", " ".join(sentences), f"p{number // 2}", fields=fields))
    return notes


def write_notes(path, notes):
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "patient_id", "text", *notes[0].fields])
        writer.writerows([note.id, note.patient_id, note.text, *note.fields.values()] for note in notes)
    return path


@pytest.fixture(scope="session")
def reports():
    return make_reports


@pytest.fixture
def table(tmp_path):
    """Write notes as a CSV file: `table(notes)`."""
    return lambda notes, name="notes.csv": write_notes(tmp_path / name, notes)


@pytest.fixture(scope="session")
def stager():
    return Scorer.fit(make_reports(90), ["stage", "organ"], workers=1)


@pytest.fixture(scope="session")
def stager_folder(stager, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "stager"
    stager.save(folder)
    return folder
