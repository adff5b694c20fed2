import pytest

from riffle.domain.recurrence.calibration import calibrate
from riffle.domain.recurrence.comparison import Comparison
from riffle.domain.recurrence.gates import Gates


def tagged(closeness, same, count):
    return [(Comparison(closeness, closeness), same)] * count


def test_each_threshold_gets_its_precision_and_recall():
    result = calibrate(tagged(0.88, True, 3) + tagged(0.72, True, 1) + tagged(0.76, False, 1))
    assert [(t.threshold, t.precision, t.recall) for t in result.thresholds] == [
        (0.70, 0.8, 1.0),
        (0.75, 0.75, 0.75),
        (0.80, 1.0, 0.75),
        (0.85, 1.0, 0.75),
        (0.90, 0.0, 0.0),
    ]
    assert result.recommended == 0.85


def test_the_recommendation_gives_up_recall_to_reach_precision():
    result = calibrate(tagged(0.95, True, 1) + tagged(0.86, True, 20) + tagged(0.86, False, 8))
    assert result.recommended == 0.90


def test_a_lower_threshold_is_recommended_when_it_costs_no_precision():
    assert calibrate(tagged(0.77, True, 9) + tagged(0.71, False, 9)).recommended == 0.75


@pytest.mark.parametrize(
    ("gates", "hold"),
    [
        (Gates(saves=100, boosts=25, judged=20, right=16), True),
        (Gates(saves=100, boosts=26, judged=20, right=20), False),
        (Gates(saves=100, boosts=5, judged=20, right=15), False),
        (Gates(saves=100, boosts=5, judged=19, right=19), False),
    ],
)
def test_both_gates_must_hold(gates, hold):
    assert gates.both_hold is hold
