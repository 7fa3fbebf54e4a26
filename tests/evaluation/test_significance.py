import numpy as np
import pytest
from scipy import stats

from perpend.errors import InputError
from perpend.evaluation.significance import Interval, paired_bootstrap, paired_t_test
from perpend.evaluation.student import two_sided_tail


@pytest.fixture
def systems():
    """Rows differ from each other far more than the two systems do."""
    random = np.random.default_rng(0)
    baseline = random.normal(50, 20, 400)
    return baseline + random.normal(0.3, 1, 400), baseline


def test_the_interval_agrees_with_the_t_interval_on_normal_data(systems):
    found = paired_bootstrap(*systems)
    expected = stats.ttest_rel(*systems).confidence_interval()
    assert found.difference == pytest.approx(systems[0].mean() - systems[1].mean())
    assert (found.low, found.high) == pytest.approx(expected, abs=0.015)
    assert found.significant


def test_the_seed_fixes_the_interval(systems):
    assert paired_bootstrap(*systems) == paired_bootstrap(*systems)
    assert paired_bootstrap(*systems) != paired_bootstrap(*systems, seed=1)


def test_a_corpus_metric_is_computed_from_summed_statistics():
    found = paired_bootstrap([[1, 1], [0, 9]], [[0, 1], [9, 9]], lambda t: t[0] / t[1])
    assert found == Interval(pytest.approx(-0.8), -1, 1)
    assert not found.significant


def test_the_t_test_matches_scipy(systems):
    assert paired_t_test(*systems) == pytest.approx(stats.ttest_rel(*systems).pvalue)


@pytest.mark.parametrize("degrees", [1, 2, 3, 10, 29, 400, 2036, 100_000])
def test_the_tail_matches_scipy_also_where_it_is_tiny(degrees):
    values = [0, 1e-200, *np.geomspace(1e-4, 30, 200).tolist(), -2, 1e200, np.inf]
    found = [two_sided_tail(t, degrees) for t in values]
    assert found == pytest.approx(2 * stats.t.sf(np.abs(values), degrees), rel=1e-8, abs=1e-199)


@pytest.mark.parametrize(
    ("system", "baseline", "p"), [([1, 2], [1, 2], 1), ([3], [1], 1), ([2, 3], [1, 2], 0)]
)
def test_rows_without_variance_give_a_number(system, baseline, p):
    assert paired_t_test(system, baseline) == p


@pytest.mark.parametrize("test", [paired_bootstrap, paired_t_test])
@pytest.mark.parametrize("sides", [([1, 2], [1]), ([], [])])
def test_unpaired_rows_are_refused(test, sides):
    with pytest.raises(InputError, match="same rows"):
        test(*sides)
