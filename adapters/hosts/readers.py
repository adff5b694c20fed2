"""Has an installed agent answer one prompt: with no tools, no hooks and no record, where it can."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import trio

from ...base.decoding import decode
from ...base.errors import RiffleError
from ...domain.text.length import one_line
from .codex import config_folder

_LONGEST_OUTPUT = 1_000_000
_ROLE = "You read text and answer in the form asked for. You have no tools."
_CODEX_FEATURES = (
    "apps browser_use code_mode_host computer_use goals hooks image_generation memories "
    "multi_agent plugins shell_tool sleep_tool tool_suggest unified_exec view_image"
)


def _claude(_: Path) -> list[str]:
    return [
        "--print",
        "--tools=",
        "--strict-mcp-config",
        "--disable-slash-commands",
        "--no-session-persistence",
        '--settings={"disableAllHooks": true}',
        f"--system-prompt={_ROLE}",
    ]


def _codex(folder: Path) -> list[str]:
    """Codex has no one switch for tools. Unlike `--disable`, a setting may be unknown to it."""
    (folder / "role.md").write_text(_ROLE)
    servers: Iterable[str] = ()
    with suppress(OSError, ValueError):  # Codex reports a broken file itself
        servers = tomllib.loads(decode((config_folder() / "config.toml").read_bytes())).get(
            "mcp_servers", ()
        )
    settings = [
        'web_search="disabled"',
        "agents.enabled=false",
        f"model_instructions_file={json.dumps(str(folder / 'role.md'))}",
        *(f"features.{name}=false" for name in _CODEX_FEATURES.split()),
        *(f"mcp_servers.{name}.enabled=false" for name in servers),
    ]
    options = ["--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"]
    return ["exec", *options, *(f"--config={setting}" for setting in settings), "-"]


def _gemini(folder: Path) -> list[str]:
    """Gemini always runs hooks and keeps a transcript, so Riffle has to recognise both."""
    (folder / "policy.toml").write_text(
        '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
    )
    return [
        "--skip-trust",
        "--extensions=none",
        "--allowed-mcp-server-names=none",
        f"--policy={folder / 'policy.toml'}",
        "--prompt=Answer now.",
    ]


READERS = {"claude": _claude, "codex": _codex, "gemini": _gemini}
"""Each program's arguments, given the empty folder that it runs in."""


def program_of(reader: str) -> str:
    if path := shutil.which(reader):
        return os.path.abspath(path)
    raise RiffleError(f"`{reader}` is not on PATH; install it, or use `riffle reflect --print`")


async def ask(reader: str, prompt: str, seconds: float) -> str:
    """What the program prints for `prompt`."""
    with tempfile.TemporaryDirectory(prefix="riffle-reflect-") as folder:
        argv = [program_of(reader), *READERS[reader](Path(folder))]
        with trio.move_on_after(seconds):
            return await _run(argv, Path(folder), prompt)
    raise RiffleError(f"`{reader}` gave no answer in {seconds:g} s; check that it runs by itself")


async def _run(argv: list[str], folder: Path, prompt: str) -> str:
    name, output, errors = os.path.basename(argv[0]), bytearray(), bytearray()
    process = await trio.lowlevel.open_process(
        argv,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=folder,
        env={**os.environ, "PWD": str(folder), "RIFFLE_READER": "1"},
        start_new_session=True,
    )

    def kill() -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)

    async def feed(stream: trio.abc.SendStream) -> None:
        with suppress(trio.BrokenResourceError):
            async with stream:
                await stream.send_all(prompt.encode())

    async def collect(stream: trio.abc.ReceiveStream, into: bytearray) -> None:
        async with stream:
            async for chunk in stream:
                into += chunk
                if len(into) > _LONGEST_OUTPUT:
                    return kill()

    assert process.stdin and process.stdout and process.stderr  # noqa: PT018
    try:
        async with trio.open_nursery() as nursery:
            nursery.start_soon(feed, process.stdin)
            nursery.start_soon(collect, process.stdout, output)
            nursery.start_soon(collect, process.stderr, errors)
            await process.wait()
            kill()  # a child that it left behind would hold the pipes open
    finally:
        kill()
        with trio.CancelScope(shield=True):
            await process.wait()
    if max(len(output), len(errors)) > _LONGEST_OUTPUT:
        raise RiffleError(f"`{name}` printed over a megabyte, which is no answer")
    if process.returncode:
        said = decode(bytes(errors.strip() or output.strip())).rpartition("\n")[2]
        raise RiffleError(f"`{name}` exited with {process.returncode}: {one_line(said, 300)}")
    return decode(bytes(output))
