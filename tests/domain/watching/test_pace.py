from riffle.domain.watching.pace import Debouncer, SpeedLimit


def test_each_path_waits_for_its_own_quiet():
    debouncer = Debouncer(quiet=2)
    for path, at in [("a", 0), ("b", 1), ("a", 1.5)]:
        debouncer.touch(path, at)
    assert debouncer.deadline == 3
    assert [debouncer.take_quiet(now) for now in (2.9, 3, 3.5, 9)] == [[], ["b"], ["a"], []]


def test_a_path_that_never_rests_is_reported_meanwhile_and_at_last():
    debouncer = Debouncer(quiet=2)
    take_overdue = []
    for now in range(15):
        debouncer.touch("log", now)
        assert debouncer.take_quiet(now) == []
        take_overdue += [now for _ in debouncer.take_overdue(now)]
    assert take_overdue == [6, 13]
    assert debouncer.take_quiet(16) == ["log"]


def test_a_speed_limit_is_per_key_and_lifts_again():
    limit = SpeedLimit(count=3, seconds=2)
    calls = [("a", 0), ("a", 1), ("b", 1), ("a", 2), ("a", 9)]
    assert [limit.is_reached(*call) for call in calls] == [False, False, False, True, False]
