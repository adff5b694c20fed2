"""The parsers that Riffle wrote, as fuzzing targets. `make fuzz` mutates the cases in cases.json.

A target raises if its parser crashes or breaks a promise. Add each find to cases.json.
"""

import json
import tempfile
import time
from datetime import date
from pathlib import Path

import msgspec
import pytest

from riffle.actors.gateway.payloads import read_payload
from riffle.adapters.hosts.catalogue import HOSTS
from riffle.adapters.hosts.records import Skipped
from riffle.adapters.hosts.transcripts import events_in
from riffle.base.decoding import decode, is_binary
from riffle.domain.learning.observing import read_result, read_start
from riffle.domain.search.query import read_query
from riffle.domain.text import frontmatter
from riffle.domain.text.redaction import redact
from riffle.domain.triage.items import item_of
from riffle.domain.watching.ignore_files import deciding_line
from riffle.messages.events import ToolFinished, ToolStarted
from riffle.messages.hooks import HookRequest
from riffle.messages.watching import IgnoreFile

TOKEN = "ghp_" + "aB3dE5gH7j" * 4


def observe(event):
    if isinstance(event, ToolStarted):
        event, _ = read_start(event)
    elif isinstance(event, ToolFinished):
        event, _ = read_result(event)
    msgspec.json.encode(event)  # as the store does


def hook_payload(data):
    for host in HOSTS:
        request = HookRequest(host=host, id="a1", at=time.time(), size=len(data))
        payload = read_payload(request, data)
        assert not (payload.fault or "").startswith("reading it raised"), (host, payload.fault)
        for event in payload.reading.events:
            observe(event)


def transcript(data):
    with tempfile.NamedTemporaryFile(suffix=".jsonl") as file:
        file.write(data)
        file.flush()
        for event in events_in(Path(file.name)):
            if not isinstance(event, Skipped):
                observe(event)


def command(data):
    line, _, output = decode(data).partition("\n\n")
    call = {"id": "a1", "tool": "Bash", "invocation": "t", "input": {"command": line}}
    observe(ToolStarted(**call))
    observe(ToolFinished(**call, ok=False, exit_code=1, output=output))


def redaction(data):
    text = decode(data)
    assert TOKEN not in redact(f"{text} {TOKEN} {text}")


def ignore_file(data):
    path, _, patterns = decode(data).partition("\n")
    for is_directory in (False, True):
        deciding_line([IgnoreFile("/r/.gitignore", "/r", patterns)], f"/r/{path}", is_directory)


def note(data):
    if not is_binary(text := decode(data)):
        msgspec.json.encode(item_of("a.md", frontmatter.read(text), 0))
        stamped = frontmatter.stamp(data, {"fuzzed_at": "now"})
        assert frontmatter.read(decode(stamped)).text("fuzzed_at") == "now"
        if "fuzzed_at" not in text and "Added by Riffle" not in text:
            assert frontmatter.unstamp(stamped, ["fuzzed_at"]) == data


def query(data):
    read_query(decode(data), date(2026, 3, 31), {"ana"})


TARGETS = {
    target.__name__: target
    for target in (hook_payload, transcript, command, redaction, ignore_file, note, query)
}


def cases_of(name):
    """A case is its bytes as Latin-1, a JSON object, or a list of them for JSON Lines."""
    for case in json.loads(Path(__file__).with_name("cases.json").read_bytes())[name]:
        lines = case if isinstance(case, list) else [case]
        yield "\n".join(one if isinstance(one, str) else json.dumps(one) for one in lines).encode(
            "latin-1"
        )


@pytest.mark.parametrize("name", TARGETS)
def test_every_seed_and_find_passes(name):
    for case in cases_of(name):
        TARGETS[name](case)
