import pytest

from medgraft import Deidentifier, read_notes

BODY = "She walks 200 m unaided. EDSS 5.0."
FOOTER = "\n\nForm NEU-4. Printed copies are uncontrolled.\nCaring for our community"


def cleaned(*texts, patients="abcdef"):
    notes = read_notes([{"patient_id": p, "text": text} for p, text in zip(patients, texts, strict=False)])
    return [note.text for note in Deidentifier(style="tags").deidentify(notes)]


@pytest.mark.parametrize(
    "ending",
    [
        "\n\nYours sincerely,\n\nDr Ann Lee, M.B., Ch.B.\nNeurologist\nMS Clinic\nTel 020 7946 0991",
        "\nElectronically signed by Ann Lee, MD on 5/3/2022 at 6:12 PM",
        "  Kind regards, Ann Lee, Nurse Practitioner",
        "\n\nAnn Lee, MD, FRCPC\nDictated but not read",
        "\nThis letter is confidential and intended only\nfor the addressee.\nPage 1 of 2",
    ],
)
def test_signatures_and_footers_go(ending):
    assert cleaned(BODY + ending) == [BODY]


@pytest.mark.parametrize("after", ["PS: MRI shows a new lesion.", "Addendum: EDSS 6.0", "Stop Tysabri"])
def test_clinical_text_after_a_signature_stays(after):
    (text,) = cleaned(f"{BODY}\nYours sincerely,\nDr Ann Lee\n{after}")
    assert text.split() == f"{BODY} {after}".split()


def test_a_footer_is_learnt_from_several_patients_but_not_from_one():
    assert cleaned(*[BODY + FOOTER] * 3) == [BODY] * 3
    assert cleaned(*[BODY + FOOTER] * 3, patients="aaa") == [BODY + FOOTER] * 3


@pytest.mark.parametrize(
    "ending",
    ["Return if symptoms worsen.", "Cranial nerves intact.", "No concerns.", "---\nRTC 6 mo", "NKDA"],
)
def test_repeated_clinical_text_stays(ending):
    assert cleaned(*[f"{BODY}\n{ending}"] * 6) == [f"{BODY}\n{ending}"] * 6
