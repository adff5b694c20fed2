"""The client's typed results, against what the service really sends."""

import json
import subprocess
import sys

import msgspec
import pytest

from riffle.client import BadInput, Client, ListDict, OutcomeDict, RecallDict, ShowDict, StatusDict


def test_results_have_the_declared_keys_and_types():
    client = Client()
    assert not msgspec.convert(client.status(), StatusDict)["running"]
    outcome = client.remember("Deploys go out on Tuesdays", **{"global": True})
    for result, declared in [
        (outcome, OutcomeDict),
        (client.recall("deploys", limit=None, kind="statement", explain=True), RecallDict),
        (client.list(min_importance=1, event_type="statement", limit=0), ListDict),
        (client.show(outcome["memory"]), ShowDict),
    ]:
        assert "Tuesdays" in json.dumps(result) or result is outcome
        assert msgspec.convert(result, declared) == result
    assert msgspec.convert(client.status(wait=True), StatusDict)["memories"] == 1
    with pytest.raises(BadInput, match="kind"):
        client.list(kind="dream")


def test_it_imports_only_the_standard_library():
    program = (
        "import sys; before = set(sys.modules); import riffle.client; "
        "print(*{m.partition('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-P", "-c", program]).split() == [b"riffle"]
