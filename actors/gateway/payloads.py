"""A hook's bytes as events, or as the reason why they are none. This reads files."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import msgspec

from ...adapters.branches import branch_of
from ...adapters.hosts.catalogue import HOSTS, sender
from ...adapters.hosts.fields import Unreadable, parse
from ...adapters.hosts.host import HookEvents, HookInvocation
from ...adapters.hosts.tail import transcript_of
from ...adapters.projects import is_turned_off
from ...base.decoding import escaped
from ...base.errors import BadInput
from ...config import limits
from ...domain.text.parsing import parse_json
from ...messages.events import AgentEvent, Workspace, moment
from ...messages.hooks import HookRequest
from ...messages.pipeline import Arrived, InvalidInput
from ...storage.spool import Spool

UNKNOWN_HOST = "unknown"

_REQUEST = msgspec.json.Decoder(HookRequest)


@dataclass(frozen=True)
class HookPayload:
    id: str
    host: str
    at: float
    reading: HookEvents = field(default_factory=HookEvents)
    fault: str | None = None
    transcript: str | None = None  # the file to follow, if there are events
    from_plugin: bool = False
    checksum: int = 0

    def arrivals(self) -> list[Arrived | InvalidInput]:
        if self.fault:
            return [InvalidInput(self.id, f"a payload from {self.host} was refused: {self.fault}")]
        return [Arrived(event=event) for event in self.reading.events]


def parse_request(line: bytes) -> HookRequest:
    return parse_json(line, _REQUEST)


def read_payload(request: HookRequest, payload: bytes) -> HookPayload:
    """What `payload` means. No payload raises, or one spool file could stop every start."""
    host = request.host if request.host in HOSTS else UNKNOWN_HOST
    try:
        if request.size > limits.LINE_BYTES:
            raise Unreadable(f"it is over the limit of {limits.LINE_BYTES // limits.MEGABYTE} MB")
        fields = parse(payload)
        adapter = sender(request.host, fields)
        host = adapter.name
        reading = adapter.read(HookInvocation(request.id, moment(request.at), fields))
        if any(map(is_turned_off, {event.cwd for event in reading.events if event.cwd})):
            reading = HookEvents()
    except Unreadable as cause:
        return HookPayload(request.id, host, request.at, fault=str(cause))
    except Exception as error:
        fault = f"reading it raised {type(error).__name__}"
        return HookPayload(request.id, host, request.at, fault=fault)
    started_in = escaped(os.fsdecode(bytes.fromhex(request.workspace)))
    reading, named = _with_origin(reading, host, started_in), fields.folder("transcript_path")
    transcript = transcript_of(reading.events[0], named) if reading.events else None
    return HookPayload(
        request.id, host, request.at, reading, None, transcript, request.plugin, hash(payload)
    )


def _with_origin(reading: HookEvents, host: str, started_in: str) -> HookEvents:
    """Name the host, its workspace and the branch on each event, since no payload does."""
    branch_in = cache(branch_of)
    workspace = Workspace(started_in) if os.path.isabs(started_in) else None

    def stamped(events: Sequence[AgentEvent]) -> list[AgentEvent]:
        return [
            msgspec.structs.replace(
                e, host=host, workspace=workspace, branch=e.branch or branch_in(e.cwd or "/")
            )
            for e in events
        ]

    return replace(reading, events=stamped(reading.events), answered=stamped(reading.answered))


def read_spooled(spool: Spool, name: str, now: float) -> HookPayload:
    try:
        line, _, payload = spool.read(name).partition(b"\n")
        return read_payload(parse_request(line), payload)
    except (OSError, BadInput):
        return HookPayload(escaped(name), UNKNOWN_HOST, now, fault="its spool file is damaged")
