"""Clients that misbehave, on the real socket."""

import json
import socket

import pytest
import trio

from riffle.base.errors import BadInput
from riffle.config import limits


def connected(service):
    plain = socket.socket(socket.AF_UNIX)
    service.home.at_socket(plain.connect)
    return trio.SocketStream(trio.socket.from_stdlib_socket(plain))


async def test_a_client_that_hangs_holds_up_no_one_and_is_dropped(service):
    async with connected(service) as hung:
        await hung.send_all(b'{"op":"inject","stream":"s","first_line":1,"size":500}\n{"type":')
        assert (await service.remember("Others are still served"))["verdict"] == "stored"
        assert trio.current_time() < 1
        assert await hung.receive_some() == b""


async def test_a_client_that_vanishes_in_mid_request_stores_no_half(service):
    async with connected(service) as gone:
        await gone.send_all(b'{"op":"inject","stream":"s","first_line":1,"size":500}\n')
        await gone.send_all(b'{"type":"statement","text":"Half of a request"}\n')
    status = await service.status(wait=True)
    assert (status["memories"], status["actors"][0]["restarts"]) == (0, 0)


@pytest.mark.parametrize(
    "line",
    [
        b"GET / HTTP/1.1",
        b"[]",
        b'{"op":"dance"}',
        b'{"op":"show"}',
        b'{"op":"show","id":"a","reply":1}',
        b"[" * 9999,
    ],
)
async def test_a_request_that_is_none_is_refused(service, line):
    async with connected(service) as stream:
        await stream.send_all(line + b"\n")
        assert json.loads(await stream.receive_some())["status"] == 2


async def test_fifty_clients_at_once_each_get_their_own_answers(service):
    async def client(number):
        ids = [f"{number}-{n}" for n in range(20)]
        outcomes = await service.inject(*({"type": "turn", "id": id, "text": id} for id in ids))
        assert [outcome["event"] for outcome in outcomes] == ids

    async with trio.open_nursery() as nursery:
        for number in range(50):
            nursery.start_soon(client, number)
    assert (await service.status())["memories"] == 1000


async def test_each_limit_is_a_refusal_that_names_it(service):
    outcomes = await service.inject(
        {"type": "statement", "text": "x" * (limits.STATEMENT_BYTES + 1)},
        {"type": "prompt", "text": "x" * limits.LINE_BYTES},
        '{"type":"tool_started","tool":"x","input":{"a":' + "[" * 63 + "]" * 63 + "}}",
        {"type": "statement", "text": "word " * (limits.STATEMENT_BYTES // 5)},
    )
    assert [o["reason"] for o in outcomes] == [
        "line 1: `text` is over the limit of 1 MB; split it",
        "line 2: it is over the limit of 16 MB",
        "line 3: it nests deeper than the limit of 64 levels",
        None,
    ]


async def test_a_bad_flag_is_named(service):
    with pytest.raises(BadInput, match="limit"):
        await service.list(limit=-1)
