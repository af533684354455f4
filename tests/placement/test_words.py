import polars as pl
import pytest

from medgraft.placement.contrasts import contrast, same_meaning
from medgraft.placement.words import split_words


def words(*names):
    return split_words(pl.Series(names)).to_list()


@pytest.mark.parametrize(
    "names",
    [
        ("Tumour of the oesophagus", "esophagus tumor"),
        ("Haemolytic anaemias", "hemolytic anemia"),
        ("Generalised oedema", "edema, generalized"),
        ("Chronic diarrhoea", "chronic diarrhea"),
        ("Ménière’s disease", "Meniere disease"),
        ("Drug-induced tremor", "tremor, drug induced"),
        ("Left kidney cyst", "cyst of kidney, left"),
        ("Muscle fibres", "muscle fiber"),
        ("Diabetes type II", "type 2 diabetes"),
        ("Third nerve palsy", "3rd nerve palsy"),
        ("β-thalassaemia", "beta thalassemia"),
        ("CD4+ CD8- cell", "CD8-negative, CD4-positive cell"),
    ],
)
def test_spellings_of_one_name(names):
    assert same_meaning(*words(*names))
    assert not contrast(*words(*names))


@pytest.mark.parametrize(
    "names",
    [
        ("left kidney cyst", "right kidney cyst"),
        ("left kidney cyst", "renal cyst"),
        ("diabetes type 1", "diabetes type 2"),
        ("diabetes type 1", "diabetes"),
        ("hepatitis A", "hepatitis B"),
        ("type 1 grade 2 sprain", "type 2 grade 1 sprain"),
        ("CD4+ CD8- cell", "CD4- CD8+ cell"),
        ("conversion of starch to sugar", "conversion of sugar to starch"),
        ("left arm and right leg palsy", "right arm and left leg palsy"),
        ("high sodium low potassium", "low sodium high potassium"),
        ("seizure after stroke", "stroke after seizure"),
        ("cough-induced syncope", "syncope-induced cough"),
        ("hyperkalemia", "hypokalemia"),
        ("elevated urine citrate", "reduced urine citrate"),
        ("small cell carcinoma", "non-small cell carcinoma"),
        ("migraine with aura", "migraine without aura"),
        ("burn > 10%", "burn < 10%"),
    ],
)
def test_nearly_equal_names_of_different_things(names):
    assert not same_meaning(*words(*names))
    assert contrast(*words(*names))
