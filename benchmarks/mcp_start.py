"""What each agent session's copy of `riffle mcp` costs."""

import json
import subprocess
import sys
import time

from .harness import RIFFLE, Figure, Report, cpu_seconds, main, percentile, resident_mb, scratch

CLIENT = {"name": "benchmark", "version": "1"}
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT}
RECALL = {"name": "brain_recall", "arguments": {"query": "deploys"}}


def ask(server, method, params):
    request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
    server.stdin.write(json.dumps(request).encode() + b"\n")
    server.stdin.flush()
    return json.loads(server.stdout.readline())["result"]


def session(riffle, command, *, calls):
    """The seconds until the tool list, the CPU seconds by then, and the megabytes at the end."""
    start, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=riffle.env) as server:
        ask(server, "initialize", HELLO)
        assert ask(server, "tools/list", {})["tools"]
        seconds, cpu = time.perf_counter() - start, cpu_seconds(server.pid)
        if calls:
            assert not ask(server, "tools/call", RECALL)["isError"]
        return seconds, cpu, resident_mb(server.pid)


def bare(riffle, code="pass"):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], env=riffle.env, check=True)
    return time.perf_counter() - start


def medians(riffle, runs, *, calls):
    rows = [(bare(riffle), *session(riffle, [RIFFLE, "mcp"], calls=calls)) for _ in range(runs)]
    return [percentile(column, 0.5) for column in zip(*rows, strict=True)]


def measure(options):
    runs = 5 if options.quick else 40
    with scratch(model__name="none") as riffle:
        python_then, down, _, _ = medians(riffle, runs, calls=False)
        riffle.start()
        python, seconds, cpu, megabytes = medians(riffle, runs, calls=True)
        sdk = percentile([bare(riffle, "from mcp.server import MCPServer") for _ in range(5)], 0.5)
    baseline = f"Importing the SDK: {sdk / python:.0f} ×; `python -c pass`: {python * 1000:.1f} ms"
    figures = [
        Figure("To the tool list", seconds / python, "×", at_most=10, baseline=baseline),
        Figure("To the tool list, service down", down / python_then, "×", at_most=10),
        Figure("CPU time to the tool list", cpu * 1000, "ms"),
        Figure("Resident memory, after a tool call", megabytes, "MB", at_most=30),
    ]
    method = f"""
        From starting `riffle mcp` to its answers to `initialize` and `tools/list`, as a multiple
        of `python -c pass` in the same environment: medians of {runs} runs taken in turns."""
    return Report("Starting the MCP server", method, figures)


if __name__ == "__main__":
    main(measure)
