import json

import pytest

from riffle.adapters.hosts import catalogue, fields
from riffle.adapters.hosts.host import HookInvocation
from riffle.messages.events import moment


@pytest.fixture
def fire():
    """Reads a payload as the service would, each time as a new run of the hook."""
    runs = iter(range(10**9))

    def read(host, payload):
        parsed = fields.parse(json.dumps(payload).encode())
        firing = HookInvocation(f"run-{next(runs)}", moment(1_800_000_000), parsed)
        return catalogue.sender(host, parsed).read(firing)

    return read
