from riffle.domain.watching.rejections import NoisyPrefix, RejectionWindow


def reports(times, window=None):
    window = window or RejectionWindow(threshold=50, seconds=3600)
    return [noisy for at in times if (noisy := window.reject("app", f"event {at}", at))]


def test_the_fiftieth_rejection_in_an_hour_is_reported():
    assert reports(range(49)) == []
    assert reports(range(0, 3000, 60)) == [NoisyPrefix("app", 50, 2940, 2940)]


def test_a_slow_trickle_never_adds_up():
    assert reports(range(0, 100_000, 74)) == []


def test_the_window_rolls_and_takes_events_in_any_order():
    assert len(reports([*range(30), *range(3620, 3650)])) == 0
    assert len(reports([0, *range(3590, 3640)])) == 1
    assert len(reports([10**9, *range(50, 0, -1)])) == 1
    assert len(reports([*range(25), *range(7000, 7024), 3500])) == 0


def test_an_event_sent_again_counts_once():
    assert reports([1, 2, 3] * 50) == []


def test_a_prefix_with_an_accepted_event_is_never_reported():
    assert reports(range(500), RejectionWindow(50, 3600, accepted=["app"])) == []
