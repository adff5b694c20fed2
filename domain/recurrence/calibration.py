"""Precision and recall of each threshold on pairs that a person has tagged."""

from collections.abc import Sequence

import msgspec

from .comparison import Comparison
from .gates import MIN_PRECISION

THRESHOLDS = (0.70, 0.75, 0.80, 0.85, 0.90)

# F-beta with beta = 0.5: a wrong link costs four times what a missed one does.
_BETA_SQUARED = 0.25


class Trial(msgspec.Struct, frozen=True):
    """How one threshold does. Precision is 0 where it links nothing."""

    threshold: float
    precision: float
    recall: float
    linked: int


class Calibration(msgspec.Struct, frozen=True):
    """Each threshold's trial, and the threshold to use."""

    thresholds: tuple[Trial, ...]
    recommended: float
    pairs: int
    restatements: int


def calibrate(tagged: Sequence[tuple[Comparison, bool]]) -> Calibration:
    """Try each threshold with the whole rule, the guard and word alignment included."""
    trials = tuple(try_threshold(tagged, threshold) for threshold in THRESHOLDS)
    restatements = sum(same for _, same in tagged)
    return Calibration(trials, max(trials, key=_preference).threshold, len(tagged), restatements)


def try_threshold(tagged: Sequence[tuple[Comparison, bool]], threshold: float) -> Trial:
    linked = [same for comparison, same in tagged if comparison.restates(threshold)]
    right, restatements = sum(linked), sum(same for _, same in tagged)
    precision, recall = right / (len(linked) or 1), right / (restatements or 1)
    return Trial(threshold, round(precision, 4), round(recall, 4), len(linked))


def _preference(trial: Trial) -> tuple[float, float, float]:
    """Precision up to its gate, then F-beta, then the stricter threshold."""
    weighted = _BETA_SQUARED * trial.precision + trial.recall
    f_beta = trial.precision * trial.recall / weighted if weighted else 0.0
    return min(trial.precision, MIN_PRECISION), f_beta, trial.threshold
