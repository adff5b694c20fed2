"""Gemini CLI's chat files, and the results of its tools.

A file is a header and then messages. A message is written again, under the same id, each time one
of its calls moves on.
"""

import dataclasses
import re
from contextlib import suppress
from pathlib import Path

from .conversation import Conversation, Events
from .event_factory import SHELL, EventFactory, HostCall, HostResult, call_of, digest
from .fields import Fields

# The host's own reply to the summary that replaces a compressed history.
AFTER_SUMMARY = "Got it. Thanks for the additional context!"

_FINISHED = ("success", "error", "cancelled")
# The lines that follow a command's output, in the order in which they are written.
_TRAILER = ("Error", "Exit Code", "Signal", "Background PIDs", "Process Group PGID")
_OUTPUT_LABEL = re.compile(r"^(?:Output|Stdout): ", re.MULTILINE)
_EXIT_CODE = re.compile(r"-?\d{1,10}")
_ATTACHED_FILES = "--- Content from referenced files ---"
_WORKSPACE = re.compile(r"\*\*Workspace Directories:\*\*\s+- (/.*)")


class GeminiTranscript(Conversation):
    """Reads the JSON Lines layout, and the older one in which the header holds every message."""

    host = "gemini"

    def __init__(self, factory: EventFactory) -> None:
        super().__init__(factory)
        self._path = Path()
        self._seen: set[str] = set()  # ids of prompts, and of finished calls
        self._in_copies = False  # among the messages that a compression writes out again

    @staticmethod
    def recognises(record: Fields) -> bool:
        return "sessionId" in record and "projectHash" in record

    def found_at(self, path: Path) -> None:
        self._path = path

    def read(self, record: Fields) -> Events:
        if self.recognises(record):
            self._header(record)
        if "$set" in record:
            self._in_copies = False
        for message in [record, *record.objects("messages"), *record["$set"].objects("messages")]:
            self.advance(message)
            if message.name("type") == "user":
                yield from self._user(message)
            elif message.name("type") == "gemini":
                yield from self._model(message)

    def _header(self, header: Fields) -> None:
        session, agent = header.name("sessionId"), ""
        if header.name("kind") == "subagent":  # it lies in a folder named for its parent
            session, agent = self._path.parent.name, session
        # Older versions record only a hash of the project. Its chats' folder then stands for it.
        chats = next((up for up in self._path.parents if up.name == "chats"), self._path)
        folder = next(iter(header.strings("directories")), str(chats.parent))
        with suppress(OSError, ValueError):
            folder = (chats.parent / ".project_root").read_text().strip()
        at = header.time("startTime") or self.factory.at
        self.factory = dataclasses.replace(
            self.factory, session=session, cwd=folder, at=at, agent=agent
        )

    def _user(self, message: Fields) -> Events:
        text, mark = message.text("content"), message.name("id")
        if text.startswith("<session_context>") and (workspace := _WORKSPACE.search(text)):
            self.advance(message, cwd=workspace[1])
        self._in_copies |= "<state_snapshot>" in text
        is_typed = text and not (self._in_copies or self.factory.agent or text.startswith("/"))
        if is_typed and mark not in self._seen:
            self._seen.add(mark or digest(text))
            yield from self.person_said(typed_part(text), "", mark)

    def _model(self, message: Fields) -> Events:
        text = message.text("content")
        if not (self._in_copies or self.factory.agent or text == AFTER_SUMMARY):
            self.agent_said(text, message.name("id"))
        for record in message.objects("toolCalls"):
            if is_finished(record) and record.name("id") not in self._seen:
                self._seen.add(record.name("id"))
                call = call_of(record.name("id"), record.name("name"), record["args"])
                yield from self.begin(call)
                self.advance(record)
                yield from self.finish(call.invocation, _recorded_result(call, record))


def is_finished(call: Fields) -> bool:
    return call.name("status") in _FINISHED


def typed_part(prompt: str) -> str:
    """A prompt without the files that `@` attached, or the context that `gemini -p` put first."""
    if prompt.startswith("<hook_context>"):
        prompt = prompt.partition("</hook_context>")[2]
    return prompt.partition(_ATTACHED_FILES)[0].strip()


def result_of(call: HostCall, arguments: Fields, text: str, error: str) -> HostResult | None:
    """How a call ended, from the text given to the model. None if it runs on in the background."""
    text = text.strip().removeprefix("<untrusted_context>").removesuffix("</untrusted_context>")
    text = text.strip()
    if arguments.flag("is_background") or text.startswith("Command moved to"):
        return None
    if call.tool != SHELL:
        return HostResult(not error, error or text)
    if text.startswith("Command was cancelled by user"):
        return HostResult(False, text, interrupted=True)
    if text.startswith("Command was automatically cancelled"):
        return HostResult(False, text)
    output, trailer = _split(text)
    if _EXIT_CODE.fullmatch(code := trailer.get("Exit Code", "")):
        return HostResult(int(code) == 0, output, int(code))
    if error or "Signal" in trailer:
        stopped = trailer.get("Signal") in ("2", "SIGINT")
        return HostResult(False, output or error, interrupted=stopped)
    return HostResult(True, output, 0)


def _recorded_result(call: HostCall, record: Fields) -> HostResult | None:
    response = next(iter(record.objects("result")), record)["functionResponse"]["response"]
    text, error = response.text("output"), response.text("error")
    if record.name("status") == "cancelled":
        return HostResult(False, error or text, interrupted=True)
    if record.name("status") == "error":
        error = error or record.text("resultDisplay") or "failed"
    # What hooks said is added to the end of the text, after the lines that give the status.
    text = (text or error).partition("<hook_context>")[0]
    return result_of(call, record["args"], text, error.partition("<hook_context>")[0])


def _split(text: str) -> tuple[str, dict[str, str]]:
    """A command's own output, and the labelled lines after it."""
    trailer = {}
    for label in reversed(_TRAILER):
        rest, _, last = text.rpartition("\n")
        # An `Error:` line is as likely the command's last word as the host's, so it stays.
        if last.startswith(f"{label}: ") and (label != "Error" or last.endswith(": (none)")):
            text, trailer[label] = rest, last.removeprefix(f"{label}: ")
    if text.startswith(("Output: ", "Command: ")) and (start := _OUTPUT_LABEL.search(text)):
        text = text[start.end() :].replace("\nStderr: ", "\n", 1)
    output = text.removeprefix("(empty)").removesuffix("(empty)").strip("\n")
    return output, {label: value for label, value in trailer.items() if value != "(none)"}
