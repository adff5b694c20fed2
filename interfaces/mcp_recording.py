"""Records the SDK's replies for the relay. Run it after any change to a tool:

python -m riffle.interfaces.mcp_recording
"""

import json
from pathlib import Path
from typing import Any

import trio
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from .mcp_listener import LineStream
from .mcp_relay import ANSWERS, VERSION_KEY
from .mcp_server import build

_LISTS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")


async def record() -> dict[str, Any]:
    """What the server answers to the requests with which a session starts, in each protocol."""
    hello = {
        "protocolVersion": HANDSHAKE_PROTOCOL_VERSIONS[-1],
        "capabilities": {},
        "clientInfo": {"name": "recorder", "version": "1"},
    }
    stateless = {}
    for version in MODERN_PROTOCOL_VERSIONS:
        meta = {VERSION_KEY: version, "io.modelcontextprotocol/clientCapabilities": {}}
        requests = dict.fromkeys(("server/discover", *_LISTS), {"_meta": meta})  # noqa: RUF024
        stateless[version] = await _results(requests)
    return {
        "versions": list(HANDSHAKE_PROTOCOL_VERSIONS),
        "handshake": await _results({"initialize": hello, **dict.fromkeys(("ping", *_LISTS))}),
        "stateless": stateless,
    }


async def _results(requests: dict[str, Any]) -> dict[str, Any]:
    ours, theirs = (trio.SocketStream(end) for end in trio.socket.socketpair())
    results, replies = {}, LineStream(ours)
    async with theirs, trio.open_nursery() as nursery, ours:
        nursery.start_soon(build().run_on, LineStream(theirs))
        for method, params in requests.items():
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params or {}}
            await replies.write(f"{json.dumps(request)}\n")
            results[method] = json.loads(await anext(replies))["result"]
    return results


if __name__ == "__main__":
    Path(ANSWERS).write_text(f"{json.dumps(trio.run(record), indent=1)}\n")
