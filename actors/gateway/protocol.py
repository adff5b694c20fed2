"""The socket's protocol: one request a connection, and always an answer.

A request is a line of JSON with an `op`. The answer is a line of JSON with `status` and either
`error` or the `size` of the body that follows.
"""

import errno
import traceback
from contextlib import suppress
from typing import Any

import msgspec
import trio
from msgspec.structs import replace

from ... import __version__
from ...adapters.runtime import background
from ...base.errors import BadInput, RiffleError, Unavailable
from ...domain.health.versions import is_newer
from ...domain.text.parsing import parse_json
from ...messages.commands import Inject, RequestHeader, Status, client_requests
from ...messages.forgetting import Forget, Redact
from ...messages.health import ListInsights
from ...messages.maintenance import Import
from ...messages.requests import Reply, Request, StoreQuery
from ...messages.search import Recall
from ...messages.supervision import CatchUp
from .connection import ClientGone, Connection
from .hooks import HookServer
from .intake import EventIntake
from .projects import with_ids, with_paths
from .status import status_of, wait_until_idle

_MOST_CONNECTIONS = 200  # the rest wait in the listener's backlog
_PATIENCE_SECONDS = 10
# How long a request waits for a learner that makes no progress.
_LEARNER_SECONDS = 10
_LEARNER_SECONDS_FOR: dict[type, float] = {Recall: 1, Inject: 1}
_OUT_OF_RESOURCES = (errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ENOBUFS)

_HEADER = msgspec.json.Decoder(RequestHeader)
_DECODERS = {op: msgspec.json.Decoder(kind) for op, kind in client_requests().items()}
_ENCODER = msgspec.json.Encoder()


async def accept(intake: EventIntake, hooks: HookServer, connections: trio.Nursery) -> None:
    places = trio.Semaphore(_MOST_CONNECTIONS)

    async def serve(stream: trio.SocketStream) -> None:
        with stream.socket, suppress(ClientGone):
            await _serve(Connection(stream), intake, hooks)
        places.release()

    while True:
        await places.acquire()
        try:
            connections.start_soon(serve, await intake.ports.listener.accept())
        except OSError as error:
            if error.errno not in _OUT_OF_RESOURCES:
                raise
            places.release()
            await trio.sleep(0.1)


async def _serve(connection: Connection, intake: EventIntake, hooks: HookServer) -> None:
    """No request can crash the gateway: that would cost every other client its connection."""
    try:
        line = await connection.line()
        header = parse_json(line, _HEADER)
        if header.op == "hook":
            return await hooks.serve(line, connection)
        if header.python and is_newer(header.client, __version__):
            intake.ports.restart_on(header.python)
            return await _reply(connection, status=1, error="restarting", restarting=True)
        if header.op not in _DECODERS:
            raise BadInput(f"Riffle {__version__} has no request {header.op[:40]!r}")
        request = parse_json(line, _DECODERS[header.op])
        answer = await _answer(await with_ids(request, intake.resolver), connection, intake, hooks)
        if not isinstance(answer, bytes):
            folders = [header.folder, *(getattr(request, f, None) for f in ("cwd", "project"))]
            answer = _ENCODER.encode(await with_paths(answer, folders, intake.resolver))
        body = answer
    except RiffleError as error:
        await _reply(connection, status=error.status, error=str(error))
    except ClientGone:
        raise
    except Exception as error:
        name, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
        intake.ports.log.error("request_failed", error=name, traceback=frames)
        await _reply(connection, status=1, error=f"the request failed ({name}); see `riffle logs`")
    else:
        await _reply(connection, body, status=0, size=len(body))


async def _reply(connection: Connection, body: bytes = b"", **header: object) -> None:
    await connection.send(b"%b\n%b" % (_ENCODER.encode(header), body))


async def _answer(
    request: Request[Any], connection: Connection, intake: EventIntake, hooks: HookServer
) -> object:
    """The reply, or its bytes where it names no project."""
    async with background() as watchers:
        if request.owner != "recall":
            watchers.start_soon(_refuse_in_an_outage, intake)
        if not isinstance(request, Status | StoreQuery):
            await intake.wait_for_learner(_LEARNER_SECONDS_FOR.get(type(request), _LEARNER_SECONDS))
        match request:
            case Inject():
                lines = await connection.exactly(request.size)
                outcomes = await intake.inject(lines, request.stream, request.first_line)
                return _ENCODER.encode_lines([outcome for outcome in outcomes if outcome])
            case Status():
                if request.wait:
                    watchers.start_soon(connection.until_gone)
                    await wait_until_idle(intake, hooks)
                return _ENCODER.encode(status_of(intake.ports))
            case ListInsights():
                with suppress(Unavailable):
                    await intake.ports.metacognition.ask(CatchUp())
                return _ENCODER.encode(await intake.ports.memory.ask(request))
            case Import():
                while (added := await intake.ports.memory.ask(request)) is None:
                    request = replace(request, is_under_way=True, reply=Reply())
                return _ENCODER.encode(added)
            case Forget() | Redact():
                await hooks.drain_spool()  # it holds raw payloads
                return _ENCODER.encode(await intake.ports.eraser.ask(request))
            case _:
                intake.inbox.count(1)
                owner = getattr(intake.ports, request.owner)
                return await owner.ask(request)


async def _refuse_in_an_outage(intake: EventIntake) -> None:
    """Memory holds its messages until it can commit them. A person should not wait so long."""
    while True:
        await trio.sleep(_PATIENCE_SECONDS)
        if outage := intake.ports.supervision.outage_of("memory"):
            raise Unavailable(
                f"{outage.message} {outage.action} What the service has taken waits until then."
            )
