"""The two gates that a soak must pass before recurrence is worth turning on."""

from datetime import timedelta

import msgspec

WINDOW = timedelta(days=7)
MAX_BOOST_RATE = 0.25
MIN_PRECISION = 0.8
CANONICALS_TO_JUDGE = 20

# With fewer saves than this the rate means little: one boost in three is over the gate.
_SAVES_TO_WARN = 20


class Gates(msgspec.Struct, frozen=True):
    """Saves and boosts in the window, and a person's verdicts on the latest canonicals."""

    saves: int
    boosts: int
    judged: int
    right: int

    @property
    def boost_rate(self) -> float:
        return self.boosts / self.saves if self.saves else 0.0

    @property
    def precision(self) -> float | None:
        return self.right / self.judged if self.judged else None

    @property
    def rate_holds(self) -> bool:
        return self.boost_rate <= MAX_BOOST_RATE

    @property
    def precision_holds(self) -> bool:
        return self.judged >= CANONICALS_TO_JUDGE and self.right / self.judged >= MIN_PRECISION

    @property
    def both_hold(self) -> bool:
        return self.rate_holds and self.precision_holds

    @property
    def rate_is_alarming(self) -> bool:
        return self.saves >= _SAVES_TO_WARN and not self.rate_holds
