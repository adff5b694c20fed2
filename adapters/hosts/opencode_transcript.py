"""OpenCode's sessions, from its database, its older folders of JSON files, or `opencode export`.

Each is brought to the shape of an export: a session's `info`, and `messages` with their `parts`.
"""

import dataclasses
import json
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ...domain.text.shape import CONTEXT_TAG
from ...messages.events import moment
from .codex_transcript import patch_call
from .conversation import Conversation, Events
from .event_factory import SHELL, HostCall, HostResult, call_of, exited
from .fields import Fields, parse
from .records import Skipped

PATCH_TOOLS = ("apply_patch", "patch")

_REFUSED = re.compile(r"(?:Error: )?(?:The user (?:rejected|dismissed)|Tool execution aborted)")
_ABORTED = "User aborted the command"
# `opencode run` quotes an argument that holds a space.
_QUOTED = re.compile(r'"((?:[^"]|(?<=\\)")*+)"')
_SESSIONS = "SELECT id, parent_id, directory FROM session ORDER BY time_created, id"
_MESSAGES = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id"
_PARTS = "SELECT data FROM part WHERE message_id = ? ORDER BY id"


class OpenCodeTranscript(Conversation):
    """Reads any number of sessions, one after the other."""

    host = "opencode"

    @staticmethod
    def recognises(record: Fields) -> bool:
        return record["info"].name("id").startswith("ses_")

    def read(self, record: Fields) -> Events:
        if self.recognises(record):
            yield from self.end_turn()
            info = record["info"]
            parent = info.name("parentID")
            self.advance(info, parent or info.name("id"), info.folder("directory"))
            self.factory = dataclasses.replace(self.factory, agent=parent and info.name("id"))
        for message in record.objects("messages"):
            yield from self._message(message["info"], message.objects("parts"))

    def _message(self, info: Fields, parts: list[Fields]) -> Events:
        self._advance_to(info["time"].number("created"))
        mark, is_main = info.name("id"), not self.factory.agent
        if info.name("role") == "user":
            if is_main and (text := typed_text(parts)):
                yield from self.person_said(text, mark, mark)
            return
        for part in parts:
            if part.name("type") == "text" and is_main and not info.flag("summary"):
                self.agent_said(part.text("text"), mark)
            elif part.name("type") == "tool" and part.name("callID"):
                times, call = part["state"]["time"], call_in(part)
                self._advance_to(times.number("start"))
                yield from self.begin(call)
                self._advance_to(times.number("end"))
                yield from self.finish(call.invocation, result_in(call, part["state"]))

    def _advance_to(self, milliseconds: int | None) -> None:
        if milliseconds and 0 < milliseconds < 1e14:
            self.factory = dataclasses.replace(self.factory, at=moment(milliseconds / 1000))


def typed_text(parts: list[Fields]) -> str:
    """What the person typed, without the parts that the host or a plug-in added."""
    own = (part for part in parts if part.name("type") == "text")
    text = "\n".join(part.text("text") for part in own if not part.flag("synthetic", "ignored"))
    return quoted[1].replace('\\"', '"') if (quoted := _QUOTED.fullmatch(text.strip())) else text


def call_in(part: Fields) -> HostCall:
    invocation, tool, arguments = part.name("callID"), part.name("tool"), part["state"]["input"]
    if tool in PATCH_TOOLS:
        return patch_call(invocation, arguments.text("patchText"))
    return call_of(invocation, tool, arguments)


def result_in(call: HostCall, state: Fields) -> HostResult | None:
    """How a tool part ended, or None if it has not."""
    if state.name("status") == "error":
        error = state.text("error")
        return HostResult(False, error, interrupted=bool(_REFUSED.match(error)))
    if state.name("status") != "completed":
        return None
    output = state.text("output").partition(f"\n\n<{CONTEXT_TAG}>")[0]
    if call.tool != SHELL:
        return HostResult(True, output)
    if (code := state["metadata"].number("exit")) is not None:
        return exited(code, output.removeprefix("(no output)"))
    return HostResult(False, output, interrupted=_ABORTED in output[-200:])


def database_records(path: Path) -> Iterator[tuple[int, Fields | Skipped]]:
    """Each session, followed by its messages. OpenCode may be writing to the file meanwhile."""
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = lambda data: data.decode(errors="replace")
            roots: dict[str, str] = {}
            for session, parent, folder in database.execute(_SESSIONS).fetchall():
                roots[session] = roots.get(parent, parent or session)
                info = {"id": session, "parentID": parent and roots[session], "directory": folder}
                yield 0, Fields({"info": info})
                for message, data in database.execute(_MESSAGES, [session]).fetchall():
                    parts = [part for (part,) in database.execute(_PARTS, [message])]
                    yield 0, _message_record(message, data, parts)
    except sqlite3.Error as error:
        yield 0, Skipped(0, f"it cannot be read as OpenCode's database ({error})")


def folder_records(path: Path) -> Iterator[tuple[int, Fields | Skipped]]:
    """The session in `storage/session/PROJECT/ID.json`, where each message and part is a file."""
    storage = path.parents[2]
    yield 0, Fields({"info": parse(path.read_bytes()).raw})
    for message in sorted((storage / "message" / path.stem).glob("*.json")):
        parts = sorted((storage / "part" / message.stem).glob("*.json"))
        texts = [file.read_text(errors="replace") for file in (message, *parts)]
        yield 0, _message_record(message.stem, texts[0], texts[1:])


def _message_record(message: str, info: str, parts: list[str]) -> Fields | Skipped:
    try:
        whole = {"info": {**json.loads(info), "id": message}, "parts": [*map(json.loads, parts)]}
    except (ValueError, TypeError, RecursionError):
        return Skipped(0, "a message in it is not valid JSON")
    return Fields({"messages": [whole]})
