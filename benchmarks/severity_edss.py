"""The EDSS and its eight subscores on generated notes: a check of the plumbing, and not of accuracy.

    python benchmarks/severity_edss.py WORK

The notes are made from a few templates, some of which the built-in rules cannot read.
"""

import argparse
import random
from pathlib import Path

import numpy as np

from medgraft import Note, Scorer, calculate_edss
from medgraft.severity.evaluation import evaluate
from medgraft.severity.results import TARGETS

DEGREES = [
    ("trace", "barely any"),
    ("mild", "a touch of"),
    ("moderate", "a fair deal of"),
    ("severe", "crippling"),
]
# What a normal examination says, and two names for a finding.
SYSTEMS = {
    "visual": ("Visual acuity is normal.", "visual loss", "dimming of sight"),
    "brainstem": ("Cranial nerves are intact.", "dysarthria", "thickness of speech"),
    "pyramidal": ("Power is full in all limbs.", "leg weakness", "giving way of the knees"),
    "cerebellar": ("Coordination is normal.", "limb ataxia", "overshooting on reaching"),
    "sensory": ("Sensation is intact.", "loss of vibration sense", "deadness of the soles"),
    "bowel_bladder": ("No bladder or bowel symptoms.", "urinary urgency", "trouble with the waterworks"),
    "cerebral": ("Cognition is normal.", "memory impairment", "muddling of appointments"),
}
WALKING = {
    0: ("Walking is unrestricted.", "Hikes all day at weekends."),
    2: ("Walks 350 metres without aid.", "Gets round the park but no further."),
    4: ("Walks 150 metres without aid.", "Gets to the corner shop but no further."),
    6: ("Walks 100 metres with a cane.", "Leans on a hiking pole to cross the car park."),
    9: ("Walks 20 metres with a frame.", "Goes from room to room holding both rails."),
    10: ("Uses a wheelchair and transfers alone.", "Gets about seated."),
}
FILLER = [
    "There has been no relapse since the last visit.",
    "Treatment is well tolerated, and the blood counts are satisfactory.",
    "We went over the latest scan, which shows no new lesion.",
    "Vitamin D is to continue at the same dose.",
    "We talked about work, sleep and exercise.",
    "The vaccinations are up to date.",
    "I have asked the nurse to telephone in a month.",
    "We will meet again in six months, or sooner if need be.",
]


def generate(patients: int, seed: int) -> list[Note]:
    """Two visits a patient. Half the notes state the EDSS, and a fifth of the subscore labels are missing."""
    chance, notes = random.Random(seed), []
    for patient in range(patients):
        burden = chance.random()
        for visit in range(2):
            grades = {name: min(4, max(0, round(chance.gauss(3 * burden - 0.5, 1)))) for name in SYSTEMS}
            grades["ambulation"] = list(WALKING)[min(5, max(0, round(chance.gauss(7 * burden - 2.5, 1))))]
            findings = [
                f"There is {chance.choice(DEGREES[grade - 1])} {chance.choice(names)}." if grade else normal
                for (normal, *names), grade in zip(SYSTEMS.values(), grades.values(), strict=False)
            ]
            edss = calculate_edss(**grades).edss
            text = " ".join(["Multiple sclerosis clinic review.", *chance.sample(FILLER, 4)])
            text += (
                f"\n\nExamination: {' '.join(findings)} {chance.choice(WALKING[grades['ambulation']])}\n\n"
            )
            text += " ".join([f"EDSS today is {edss}."] * (chance.random() < 0.5) + chance.sample(FILLER, 2))
            labels = {name: str(grade) for name, grade in grades.items() if chance.random() > 0.2}
            name = f"{seed}-{patient}"
            notes.append(Note(f"{name}-{visit}", text, name, fields=labels | {"edss": str(edss)}))
    return notes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="Where to save the models.")
    parser.add_argument("--patients", type=int, default=250)
    arguments = parser.parse_args()
    train, test = generate(arguments.patients, 0), generate(arguments.patients // 4, 1)
    scorers = {"rules": Scorer()}
    for recipe, settings in {"default": {}, "ms-bert": {"epochs": 20}}.items():
        if not (arguments.work / recipe).exists():
            Scorer.fit(train, TARGETS, recipe=recipe, **settings).save(arguments.work / recipe)
        scorers[recipe] = Scorer.load(arguments.work / recipe)
    print(f"{len(train)} notes to train and {len(test)} to test. Accuracy, and the share within 0.5:")
    print("| Method | EDSS, stated | Unstated | Stated but hidden | Subscores, mean | Training |")
    for name, scorer in scorers.items():
        shown = {
            (one.target, one.notes): one.report for one in evaluate(test, TARGETS, scorer=scorer).agreements
        }
        hidden = evaluate(test, "edss", scorer=scorer, hide_stated=True).agreements[1].report
        reports = (shown["edss", "stated"], shown["edss", "unstated"], hidden)
        cells = [f"{one.accuracy.value:.2f} / {one.within_half.value:.2f}" for one in reports]
        cells.append(f"{np.mean([shown[target, 'all'].accuracy.value for target in TARGETS[1:]]):.2f}")
        print(f"| {name} | {' | '.join(cells)} | {scorer.training.get('seconds', 0):.0f} s |", flush=True)


if __name__ == "__main__":
    main()
