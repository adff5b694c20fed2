"""Claude Code's transcripts, in which most `user` records are not the person."""

import dataclasses
import re

from .claude_code import failure, success
from .claude_code_remarks import PromptQueue, command_arguments, remarks_in
from .conversation import Conversation, Events
from .event_factory import SHELL, EventFactory, HostResult, call_of
from .fields import Fields, Unreadable

_REJECTED_BY_THE_HOST = re.compile(
    r"<tool_use_error>|.{0,80}(?:hook error|was blocked|denied this)"
)
_NOT_ALLOWED = re.compile(
    r"The user doesn't want to|User rejected|(?:Error: )?Permission (?:to|for) "
    r"|.{0,80}(?:requested permissions|requires? approval)"
)
_IN_BACKGROUND = ("Command running in background", "Command was manually backgrounded")


class ClaudeCodeTranscript(Conversation):
    """Turns records into events, leaving out what the host or a subagent wrote as `user`."""

    host = "claude-code"

    def __init__(self, factory: EventFactory) -> None:
        super().__init__(factory)
        self._queue = PromptQueue()

    @staticmethod
    def recognises(record: Fields) -> bool:
        return record.name("type") in ("user", "assistant")

    def read(self, record: Fields) -> Events:
        if record.name("type") in ("attachment", "queue-operation"):
            yield from self._while_working(record)
        if not self.recognises(record):
            return
        if not isinstance(record["message"].raw.get("content"), str | list):
            raise Unreadable("its message has no content")
        self.advance(
            record, record.name("sessionId"), record.folder("cwd"), record.name("gitBranch")
        )
        yield from self._user(record) if record.name("type") == "user" else self._assistant(record)

    def _user(self, record: Fields) -> Events:
        message = record["message"]
        results = [block for block in message.objects("content") if "tool_use_id" in block]
        for block in results:
            invocation = block.name("tool_use_id")
            opened = self.open_calls.get(invocation)
            yield from self.finish(invocation, self._result(invocation, block, record))
            for remark in remarks_in(block, record, opened.call if opened else None):
                yield from self.person_remarked(
                    remark.text, remark.occasion, invocation, remark.context
                )
        # In a subagent's records, the user is the agent that started it.
        if results or record.flag("isMeta", "isCompactSummary", "isSidechain"):
            return
        text = message.text("content")
        if record["origin"].name("kind") in ("", "human") and "<command-name>" not in text:
            yield from self.person_said(text, record.name("promptId"), record.name("uuid"))
        else:
            yield from self.end_turn()
            yield from self.person_remarked(command_arguments(text), "command", record.name("uuid"))

    def _while_working(self, record: Fields) -> Events:
        if text := self._queue.delivered(record):
            self.advance(record, record.name("sessionId"), record.folder("cwd"))
            yield from self.person_remarked(text, "queued")

    def _assistant(self, record: Fields) -> Events:
        message = record["message"]
        synthetic = record.flag("isApiErrorMessage") or message.name("model") == "<synthetic>"
        if not synthetic and not record.flag("isSidechain"):
            self.agent_said(message.text("content"), record.name("uuid"))
        for block in message.objects("content"):
            if block.name("type") == "tool_use" and block.name("id") and block.name("name"):
                call = call_of(block.name("id"), block.name("name"), block["input"])
                yield from self.begin(call)
                if block["input"].flag("run_in_background"):
                    yield from self.finish(call.invocation, None)
        if message.name("stop_reason") == "end_turn" and not record.flag("isSidechain"):
            yield from self.end_turn()

    def _result(self, invocation: str, block: Fields, record: Fields) -> HostResult | None:
        text = block.text("content")
        if not block.flag("is_error"):
            in_background = text.startswith(_IN_BACKGROUND)
            return None if in_background else success(record["toolUseResult"], text)
        result = failure(text)
        if result.exit_code is not None or _REJECTED_BY_THE_HOST.match(text):
            return result
        # Denials are marked as errors too. A command that ran has an exit code, or timed out.
        opened = self.open_calls.get(invocation)
        command = opened is not None and opened.call.tool == SHELL
        if _NOT_ALLOWED.match(text) or (command and "timed out" not in text):
            return dataclasses.replace(result, interrupted=True)
        return result
