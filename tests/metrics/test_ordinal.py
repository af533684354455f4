import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from medgraft.metrics.ordinal import ordinal_report

STEP = st.sampled_from([0.0, 1.0, 1.5, 2.0, 4.0, 6.5])


@settings(max_examples=8)
@given(st.lists(st.tuples(STEP, STEP | st.none()), min_size=1, max_size=30))
def test_figures_agree_with_scikit_learn(pairs):
    truth, predicted = zip((0.0, 1.0), (6.5, 6.5), *pairs, strict=True)
    report = ordinal_report(truth, predicted)
    labels, answers = (
        [int(2 * step) for step in truth],
        [-1 if step is None else int(2 * step) for step in predicted],
    )
    classes = sorted({*labels, *answers} - {-1})
    assert report.accuracy.value == pytest.approx(metrics.accuracy_score(labels, answers))
    for average in ("macro", "micro", "weighted"):
        expected = metrics.f1_score(labels, answers, labels=classes, average=average, zero_division=0)
        assert getattr(report, f"{average}_f1").value == pytest.approx(expected)
    answered = list(zip(*(pair for pair in zip(labels, answers, strict=True) if pair[1] >= 0), strict=True))
    kappa = metrics.cohen_kappa_score(*answered, labels=range(21), weights="quadratic")
    assert report.quadratic_kappa.value == pytest.approx(kappa)
    assert report.mae.value == pytest.approx(metrics.mean_absolute_error(*answered) / 2)


def test_an_abstention_is_a_miss():
    report = ordinal_report([2.0, 2.0, 2.0, 2.0], [2.0, 2.5, 3.0, None])
    shares = (report.coverage, report.accuracy, report.within_half, report.within_one)
    assert [share.value for share in shares] == [0.75, 0.25, 0.5, 0.75]


@pytest.mark.filterwarnings("error")
def test_undefined_figures_are_none():
    assert ordinal_report([], []).accuracy is None
    assert ordinal_report([2.0], [2.0]).quadratic_kappa is None
    silent = ordinal_report([2.0, 3.0], [None, None])
    assert (silent.coverage.value, silent.mae) == (0, None)


def test_intervals_are_wider_by_patient():
    truth, predicted = [2.0] * 40, [2.0] * 20 + [4.0] * 20
    by_row = ordinal_report(truth, predicted).accuracy
    by_patient = ordinal_report(truth, predicted, groups=[str(row // 10) for row in range(40)]).accuracy
    assert by_patient.low < by_row.low < 0.5 < by_row.high < by_patient.high
