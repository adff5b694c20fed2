import re
from graphlib import TopologicalSorter
from pathlib import Path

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
    assert sorted(published) == sorted(
        {name for child in TOPOLOGY for name in (*child.follows, *child.reads)}
    )


def test_every_edge_is_one_that_its_actor_uses():
    for child in TOPOLOGY:
        assert {*child.sends_to, *child.publishes, *child.reads} <= set(
            child.ports.__struct_fields__
        ), child.name


def test_the_diagram_in_the_docs_has_exactly_these_edges():
    page = (Path(__file__).parents[1] / "docs/architecture.md").read_text()
    sends = re.findall(r"(?m)^  (\w+) --> (.*)", page)
    drawn = {(source, target) for source, targets in sends for target in targets.split(" & ")}
    assert drawn == {(child.name, target) for child in TOPOLOGY for target in child.sends_to}

    rows = re.findall(r"(?m)^\| `(\w+)` \| (\w+) \| ([\w, ]+) \|", page)
    assert {name: (source, set(readers.split(", "))) for name, source, readers in rows} == {
        name: (child.name, {c.name for c in TOPOLOGY if name in (*c.follows, *c.reads)})
        for child in TOPOLOGY
        for name in child.publishes
    }


def test_every_file_that_the_architecture_page_names_exists():
    root = Path(__file__).parents[1]
    named = re.findall(r"`([\w/]+(?:\.py|/))`", (root / "docs/architecture.md").read_text())
    assert len(named) > 20
    assert [name for name in named if not (root / name).exists()] == []
