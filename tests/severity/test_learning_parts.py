import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medgraft import Note
from medgraft.metrics.classification import calibration, confusion
from medgraft.notes.splits import patient_folds
from medgraft.severity.learning.blend import Blend, leaning, plausible
from medgraft.severity.learning.evidence import Passages
from medgraft.severity.learning.phrases import Phrases
from medgraft.severity.learning.reading import read
from medgraft.severity.scales import infer_scale


def reading(text, deidentify=False):
    return read(Note("1", text), deidentify=deidentify, rules=False)


@pytest.mark.parametrize(
    ("cells", "labels", "ordered"),
    [
        (["2", "1.0", "", "n/a", "-", "10"], (1, 2, 10), True),
        (["2,5", "1"], (1.0, 2.5), True),
        (["Mild", "mild ", "mild", "None", "N/A"], ("mild", "None"), False),
        (["+", "-"], ("+", "-"), False),
        (["TRUE", "false"], (False, True), False),
        (["1", "2.0", "3a", "3b"], ("1", "2", "3a", "3b"), False),
    ],
)
def test_a_scale_is_read_from_the_cells(cells, labels, ordered):
    scale = infer_scale("grade", cells)
    assert (scale.labels, scale.ordered) == (labels, ordered)
    assert {scale.read(cell, "") for cell in cells} - {None} == set(labels)


def test_a_subscore_s_name_can_head_a_scale_of_the_user_s_own():
    assert infer_scale("ambulation", ["1", "2"]).is_built_in
    assert infer_scale("ambulation", ["aided", "free"]).labels == ("aided", "free")


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(-1, 3)), min_size=1), st.integers(0, 9))
def test_no_patient_is_in_two_folds_and_folds_are_even(notes, seed):
    patients, strata = [str(patient) for patient, _ in notes], [stratum for _, stratum in notes]
    pairs = set(zip(patients, patient_folds(patients, 5, strata=strata, seed=seed), strict=True))
    assert len(pairs) == len(set(patients))
    assert np.ptp(np.bincount([fold for _, fold in pairs], minlength=5)) <= 1


@given(st.lists(st.floats(0.001, 1), min_size=2, max_size=20), st.data(), st.booleans())
def test_the_range_holds_the_answer_and_nine_tenths(weights, data, ordered):
    shares = np.array(weights) / sum(weights)
    chosen = data.draw(st.integers(0, len(shares) - 1))
    places = plausible(shares, chosen, ordered=ordered)
    assert chosen in places and shares[places].sum() >= 0.9 - 1e-9
    assert not ordered or places == list(range(places[0], places[-1] + 1))


def test_a_blend_undoes_overconfidence():
    chance = np.random.default_rng(0)
    shares = chance.dirichlet(np.ones(3), 4000)
    truth = chance.multinomial(1, shares).argmax(axis=1)
    blend = Blend(np.ones(1), np.zeros(3)).fitted(4 * np.log(shares)[..., None], truth, biases=False)
    assert blend.weights[0] == pytest.approx(0.25, abs=0.02)


def test_a_rare_label_is_favoured_only_where_that_costs_no_accuracy():
    shares = np.array([[0.99, 0.01]] * 280 + [[0.55, 0.45]] * 20)
    assert (shares[-1] * leaning(shares, np.array([0] * 290 + [1] * 10))).argmax() == 1
    assert leaning(shares, np.array([0] * 296 + [1] * 4)).tolist() == [1, 1]


@given(st.text() | st.text("aB1. \n\x00\xadİé癌"), st.booleans())
def test_any_text_can_be_read_and_traced_back(text, deidentify):
    one = reading(text, deidentify)
    assert len(one.words) == len(one.starts) == len(one.origins)
    if not deidentify:
        assert [text[place] for place in one.origins] == [one.text[place] for place in one.starts]
    if one.words:
        passages = Passages(text, one).weightiest(np.ones(len(one.words)), "")
        assert passages and all(text[p.start : p.end] == p.text for p in passages)


def test_invisible_characters_hide_no_name_from_de_identification():
    assert reading("\x00".join("Seen by Dr Okonkwo, ypT3a."), True).words == [
        *("seen", "by", "dr", "name", "yp", "t", "3", "a")
    ]


def test_a_measure_is_the_same_in_any_unit():
    texts = ["a mass of 25 x 40 mm here", "a mass of 2,5 x 4 cm here"]
    phrases = Phrases.fit([reading(text) for text in texts * 5], list(map(str, range(10))))
    for text in texts:
        found = phrases.find(reading(text).words)
        assert {26, 41} <= set(found.values[found.columns >= phrases.phrase_count].tolist())


def test_confusion_and_calibration():
    table = confusion(["a", "a", "c"], ["a", None, "a"], ["a", "b", "c"])
    assert (table.labels, table.counts) == (("a", "c"), ((1, 0, 1), (1, 0, 0)))
    result = calibration([0.95, 1.0, 0.55, 0.55], [True, False, True, False])
    assert [(one.low, one.size, one.accuracy) for one in result.bins] == [(0.5, 2, 0.5), (0.9, 2, 0.5)]
    assert result.error == pytest.approx((0.05 + 0.475) / 2)
    assert calibration([], []) is None
