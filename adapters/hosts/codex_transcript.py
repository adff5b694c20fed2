"""Codex's rollout files, and the commands, patches and results in them."""

import dataclasses
import re
import shlex
from pathlib import PurePosixPath
from urllib.parse import unquote

from .conversation import Conversation, Events
from .event_factory import EDIT, SHELL, EventFactory, HostCall, HostResult, exited
from .fields import Fields, strip_surrogates

PATCH = "apply_patch"

_SHELLS = frozenset({"sh", "bash", "zsh", "dash", "fish"})
_PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Exit code|Process|Original token|Total output)\b.*\n){1,8}Output:\n?"
)
_EXIT_LINE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_RUNNING_LINE = re.compile(r"^Process running with session ID (\d{1,15})$", re.MULTILINE)
_STOPPED = re.compile(r"(?:Wall time: .*\n)?(?:aborted|.{0,60}rejected by user)")
_VERDICTS = {"Success. Updated the following files": True, f"{PATCH} verification failed": False}
_COMMAND_TOOLS = frozenset({"exec_command", "shell", "shell_command", "container.exec"})
_RECORD_TYPES = frozenset({"session_meta", "turn_context", "response_item", "event_msg"})


class CodexTranscript(Conversation):
    """Reads the older and the newer layout. A call that is recorded in both counts once."""

    host = "codex"

    def __init__(self, factory: EventFactory) -> None:
        super().__init__(factory)
        self._has_metadata = False
        self._subagent = False
        self._last_prompt = ("", "")  # the newest prompt's layout and text
        self._turn = ""
        self._closed: list[HostCall] = []  # finished this turn; a second record may still follow
        self._processes: dict[int | None, str] = {}  # unfinished commands, by process id
        self._polls: dict[str, str] = {}  # from a polling call to the command that it polls
        self._questions: dict[str, list[Fields]] = {}  # put to the person, by invocation
        self._printed: dict[str, str] = {}

    @staticmethod
    def recognises(record: Fields) -> bool:
        return record.name("type") in _RECORD_TYPES and "payload" in record

    def read(self, record: Fields) -> Events:
        payload = record["payload"]
        self.advance(record)
        match record.name("type"):
            # A forked session repeats its parent's session_meta after its own.
            case "session_meta" if not self._has_metadata:
                self._has_metadata, self._subagent = True, "subagent" in payload["source"]
                parent = payload["source"]["subagent"]["thread_spawn"].name("parent_thread_id")
                session, branch = parent or payload.name("id"), payload["git"].name("branch")
                self.advance(record, session, payload.folder("cwd"), branch)
            case "turn_context":
                self.advance(record, cwd=payload.folder("cwd"))
            case "event_msg":
                completed = payload.name("type") == "item_completed"
                yield from self._event(payload["item"] if completed else payload)
            case "response_item":
                yield from self._response(payload)

    def _event(self, event: Fields) -> Events:
        invocation = event.name("call_id", "id")
        match event.name("type"):
            case "user_message" | "UserMessage" if not self._subagent:
                yield from self._prompt(event.name("type"), event.text("message", "content"))
            case "agent_message" | "AgentMessage":
                self._message(event, "message", "content")
            case "task_complete" | "turn_complete":
                self._message(event, "last_agent_message")
                yield from self.end_turn()
            case "exec_command_end" | "CommandExecution" if invocation:
                if result := _command_result(event):
                    yield from self._completed(command_call(invocation, event), result)
            case "patch_apply_end" | "FileChange" if invocation:
                call = edit_call(
                    invocation, [strip_surrogates(path) for path in event["changes"].raw]
                )
                status = event.name("status")
                ok = status not in ("failed", "declined") and event.raw.get("success") is not False
                result = HostResult(ok, event.text("stderr"), interrupted=status == "declined")
                yield from self._completed(call, result)

    def _response(self, item: Fields) -> Events:
        invocation, name = item.name("call_id"), item.name("name")
        match item.name("type"):
            case "message" if item.name("role") == "assistant":
                self._message(item, "content")
            case "function_call_output" if invocation in self._questions:
                yield from self._answers(invocation, item["output"]["answers"])
            case "function_call_output" | "custom_tool_call_output":
                yield from self._output(self._polls.pop(invocation, invocation), item)
            case "function_call" | "custom_tool_call" | "local_shell_call" if invocation:
                arguments = item["action"] if "action" in item else item["arguments"]
                if name == PATCH:
                    patch = item.text("input") or arguments.text("input")
                    yield from self.begin(patch_call(invocation, patch))
                elif name in _COMMAND_TOOLS or "action" in item:
                    yield from self.begin(command_call(invocation, arguments))
                elif name == "request_user_input":
                    self._questions[invocation] = arguments.objects("questions")
                elif name == "write_stdin":
                    self._polls[invocation] = self._processes.get(
                        arguments.number("session_id"), ""
                    )

    def _answers(self, invocation: str, answers: Fields) -> Events:
        """What the person typed in reply. An option that was only picked is the agent's wording."""
        for asked in self._questions.pop(invocation):
            labels = {option.text("label") for option in asked.objects("options")}
            for answer in answers[asked.name("id")].strings("answers"):
                if answer not in labels and answer != "None of the above":
                    typed, question = answer.removeprefix("user_note: "), asked.text("question")
                    yield from self.person_remarked(typed, "answer", invocation, question)

    def _prompt(self, layout: str, text: str) -> Events:
        if layout != self._last_prompt[0] and text.strip() == self._last_prompt[1]:
            return
        self._last_prompt, self._turn = (layout, text.strip()), self.factory.at.isoformat()
        self._closed.clear()
        for abandoned in self.open_calls.keys() - self._processes.values():
            del self.open_calls[abandoned]
        yield from self.person_said(text, "", self._turn)

    def _message(self, message: Fields, *keys: str) -> None:
        if not self._subagent:
            self.agent_said(message.text(*keys), self._turn)

    def _output(self, invocation: str, item: Fields) -> Events:
        if not (opened := self.open_calls.get(invocation)):
            return
        result = result_in(item, "output")
        output = self._printed.pop(invocation, "") + result.output
        if (process := running_process(item.text("output"))) is not None:
            self._processes[process], self._printed[invocation] = invocation, output
        elif result.ok is not None:
            self._closed.append(opened.call)
            yield from self.finish(invocation, dataclasses.replace(result, output=output))

    def _completed(self, call: HostCall, result: HostResult) -> Events:
        """Finish a call from a completion record, whose id may not be the model's call id."""
        known = [*self._closed, *(opened.call for opened in reversed(self.open_calls.values()))]
        same = [other for other in known if other.invocation == call.invocation]
        same += [other for other in reversed(known) if _is_same_call(other, call)]
        if same and same[0] in self._closed:
            self._closed.remove(same[0])
            return
        if not same:
            yield from self.begin(call)
        invocation = (same[0] if same else call).invocation
        self._printed.pop(invocation, None)
        yield from self.finish(invocation, result)


def _is_same_call(one: HostCall, other: HostCall) -> bool:
    # Two records of a patch spell its paths differently, so any open patch will do.
    return one.tool == other.tool and one.input.get("command") == other.input.get("command")


def _command_result(event: Fields) -> HostResult | None:
    streams = filter(None, (event.text("stdout"), event.text("stderr")))
    output = event.text("aggregated_output") or "\n".join(streams)
    if event.name("status") == "declined":
        return HostResult(False, output, interrupted=True)
    if (code := event.number("exit_code")) is not None:
        return exited(code, output)
    return HostResult(False, output) if event.name("status") == "failed" else None


def command_call(invocation: str, arguments: Fields) -> HostCall:
    """A command given as a line, or as the words of a process such as `bash -lc LINE`."""
    folder = arguments.name("workdir", "cwd", "working_directory")
    if folder.startswith("file://"):
        folder = unquote(folder.removeprefix("file://"))
    match arguments.strings("command"):
        case []:
            line = arguments.text("cmd", "command")
        case [program, patch] if program == PATCH:
            return patch_call(invocation, patch)
        case [shell, "-c" | "-lc", line] if PurePosixPath(shell).name in _SHELLS:
            pass
        case words:
            line = shlex.join(words)
    return HostCall(invocation, SHELL, {"command": line}, folder)


def patch_call(invocation: str, patch: str) -> HostCall:
    return edit_call(invocation, [path.strip() for path in _PATCHED_FILE.findall(patch)])


def edit_call(invocation: str, paths: list[str]) -> HostCall:
    return HostCall(invocation, EDIT, {"file_paths": list(dict.fromkeys(paths))})


def result_in(record: Fields, key: str) -> HostResult:
    """The result at `key`: an object, text under a header, or bare text that tells nothing."""
    wrapped = record[key]
    if (code := wrapped["metadata"].number("exit_code")) is not None:
        return exited(code, wrapped.text("output"))
    text = record.text(key) or wrapped.text("content", "output")
    if header := _HEADER.match(text):
        output = text[header.end() :]
        line = _EXIT_LINE.search(header[0])
        return exited(int(line[1]), output) if line else HostResult(None, output)
    if _STOPPED.match(text):
        return HostResult(False, text, interrupted=True)
    return HostResult(
        next((ok for start, ok in _VERDICTS.items() if text.startswith(start)), None), text
    )


def running_process(text: str) -> int | None:
    """The id under which a command that has not finished goes on reporting."""
    header = _HEADER.match(text)
    line = _RUNNING_LINE.search(header[0]) if header else None
    return int(line[1]) if line else None
