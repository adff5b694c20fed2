"""Plays a repository's sessions to a service as Claude Code would, and notes what is handed back.

The earlier half is imported. The later half goes through hooks, while its transcript grows.
"""

import json
import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import trio
from trio.testing import MockClock

from riffle.adapters.hosts.claude_code import MATCHERS
from riffle.adapters.hosts.records import Skipped
from riffle.adapters.hosts.transcripts import events_in
from riffle.adapters.runtime import now
from riffle.testing import open_service

from .corpus import blocks, text_in, write_transcript

_WRITTEN_BY_THE_HOST = re.compile(r"\s*(?:<(?:command-|local-command|bash-)|\[Request int|Caveat:)")
_MEMORY_LINE = re.compile(r"^- \[(\w+)\] (.*)", re.M)


@dataclass
class Told:
    """A line about a failure, and the call that the failure was learned from."""

    memory: str
    call: str | None
    line: str
    hook: str


@dataclass
class Played:
    """One session. `timeline` has each line told and the id of each call, in their order."""

    is_live: bool
    timeline: list[Told | str] = field(default_factory=list)
    errors: dict[str, str] = field(default_factory=dict)  # by call, as the host marked them
    contexts: list[tuple[str, str]] = field(default_factory=list)  # each hook and its answer

    def note_results(self, record):
        for result in blocks(record, "tool_result"):
            self.timeline.append(result["tool_use_id"])
            if result.get("is_error"):
                self.errors[result["tool_use_id"]] = text_in(result.get("content"))[:2000]


def replay(repository):
    """It runs on virtual time and keywords only, so a busy machine changes nothing."""
    clock = MockClock(autojump_threshold=0)
    with tempfile.TemporaryDirectory(prefix="riffle-") as folder:
        return trio.run(_replay, repository, Path(folder).resolve(), clock=clock)


async def _replay(repository, folder):
    project = folder / "code" / repository.name.replace("/", "+")
    subprocess.run(["git", "init", "-q", project], check=True)
    sessions, played = list(repository.sessions(project)), []
    earlier, later = sessions[: len(sessions) // 2], sessions[len(sessions) // 2 :]
    async with open_service(folder / "riffle", {"log": {"level": "error"}}) as service:
        _end_now([record for _, records in earlier for record in records])
        for session, records in earlier:
            write_transcript(path := folder / f"{session}.jsonl", records)
            events = (one for one in events_in(path) if not isinstance(one, Skipped))
            await service.inject(*(msgspec.json.encode(one).decode() for one in events))
            played.append(Played(is_live=False))
            for record in records:
                played[-1].note_results(record)
        for session, records in later:
            await service.status(wait=True)
            host = Host(service, session, project, folder / f"{session}.jsonl")
            played.append(await host.play(records))
    return played


def _end_now(records):
    times = [(r, datetime.fromisoformat(r["timestamp"])) for r in records if r.get("timestamp")]
    shift = datetime.fromtimestamp(now(), UTC) - max(time for _, time in times)
    for record, time in times:
        record["timestamp"] = (time + shift).isoformat()


class Host:
    """Claude Code, for one session."""

    def __init__(self, service, session, project, transcript):
        self._service, self._transcript = service, transcript
        self._common = {"session_id": session, "cwd": str(project)}
        self._common["transcript_path"] = str(transcript)
        self._played, self._calls = Played(is_live=True), {}

    async def play(self, records):
        await self._fire("SessionStart", source="startup")
        for record in records:
            self._calls |= {call["id"]: call for call in blocks(record, "tool_use")}
            # A warning is shown only with the call's result, so the call comes first.
            self._played.note_results(record)
            ran = list(self._hooked_calls(record))
            for call, _ in ran:
                await self._fire("PreToolUse", **call)
            if "timestamp" in record:
                record["timestamp"] = datetime.fromtimestamp(now(), UTC).isoformat()
            write_transcript(self._transcript, [record])
            if prompt := _prompt_in(record):
                await self._fire("UserPromptSubmit", prompt=prompt)
            for call, result in ran:
                output = text_in(result.get("content"))
                if not result.get("is_error"):
                    response = record.get("toolUseResult", {"stdout": output})
                    await self._fire("PostToolUse", tool_response=response, **call)
                elif not output.startswith("The user doesn't want"):
                    await self._fire("PostToolUseFailure", error=output, **call)
        return self._played

    def _hooked_calls(self, record):
        """No hook fires for a call that the host rejects."""
        for result in blocks(record, "tool_result"):
            call = self._calls.get(result["tool_use_id"])
            if call and not text_in(result.get("content")).startswith("<tool_use_error>"):
                named = {"tool_name": call["name"], "tool_use_id": call["id"]}
                yield named | {"tool_input": call.get("input", {})}, result

    async def _fire(self, hook, **fields):
        if MATCHERS[hook] and not re.fullmatch(MATCHERS[hook], fields["tool_name"]):
            return
        await trio.sleep(0.001)  # virtual time must pass too, or all calls would be simultaneous
        body = json.dumps({"hook_event_name": hook, **self._common, **fields}).encode()
        request = {"op": "hook", "host": "claude-code", "id": os.urandom(8).hex(), "at": now()}
        request |= {"size": len(body), "patience": 10}
        answer = await self._service._exchange(json.dumps(request).encode() + b"\n" + body)
        context = "".join(
            json.loads(line[1:])["hookSpecificOutput"]["additionalContext"]
            for line in answer.splitlines()
            if line.startswith(b">")
        )
        self._played.contexts.append((hook, context))
        for memory, line in _MEMORY_LINE.findall(context):
            shown = await self._service.show(memory)
            if shown["kind"] == "failure":
                results = (step for step in shown["chain"] if step["type"] == "tool_finished")
                call = next(results, {}).get("invocation")
                self._played.timeline.append(Told(memory, call, line, hook))


def _prompt_in(record):
    is_the_persons = record.get("type") == "user" and not (
        record.get("isMeta") or record.get("isCompactSummary") or blocks(record, "tool_result")
    )
    text = text_in(record["message"].get("content")) if is_the_persons else ""
    return text if text.strip() and not _WRITTEN_BY_THE_HOST.match(text) else ""
