import numpy as np
import pytest
from scipy import stats

from seedtopic.evaluation.metrics.f1_intervals import f1_intervals

ONE_HOT = np.eye(3, dtype=bool)


@pytest.mark.parametrize("right", [25, 40, 50])
def test_with_one_topic_each_micro_f1_is_accuracy_and_has_the_interval_of_jeffreys(right):
    truth = np.arange(50) % 3
    given = np.where(np.arange(50) < right, truth, (truth + 1) % 3)
    expected = stats.beta.interval(0.95, right + 0.5, 50.5 - right)
    assert f1_intervals(ONE_HOT[truth], ONE_HOT[given])["f1_micro"] == pytest.approx(expected, abs=0.02)


def test_macro_f1_is_least_sure_where_a_topic_is_rare():
    even, uneven = (ONE_HOT[np.repeat(range(3), sizes)] for sizes in ([100, 100, 100], [149, 149, 2]))
    assert f1_intervals(even, even)["f1_macro"][0] > 0.98
    assert f1_intervals(uneven, uneven)["f1_macro"] == pytest.approx((0.76, 1), abs=0.03)
