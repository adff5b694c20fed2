from graphlib import TopologicalSorter

from riffle.topology import TOPOLOGY

NAMES = [child.name for child in TOPOLOGY]


def test_blocking_sends_form_no_cycle():
    order = TopologicalSorter({child.name: child.sends_to for child in TOPOLOGY}).static_order()
    assert sorted(order) == sorted(NAMES)


def test_an_actor_sends_only_to_those_that_stop_after_it():
    for position, child in enumerate(TOPOLOGY):
        assert set(child.sends_to) <= set(NAMES[position + 1 :]), child.name


def test_every_latest_value_has_one_publisher_and_a_follower():
    published = [name for child in TOPOLOGY for name in child.publishes]
    assert sorted(published) == sorted({name for child in TOPOLOGY for name in (*child.follows, *child.reads)})


def test_every_edge_is_one_that_its_actor_uses():
    for child in TOPOLOGY:
        assert {*child.sends_to, *child.publishes, *child.reads} <= set(child.ports.__struct_fields__), child.name
