"""What the transcripts of all hosts share: turns, and calls that wait for their results."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

from ...domain.text.shape import ill_shaped, own_words
from ...messages.events import AgentEvent, Turn
from .fields import Fields
from .scene import Call, Result, Scene

Events = Iterator[AgentEvent | Turn]


@dataclass(frozen=True)
class OpenCall:
    scene: Scene
    call: Call


class Conversation:
    """The state of one transcript while it is read, record by record."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.open_calls: dict[str, OpenCall] = {}
        self._answer: Turn | None = None

    def move(self, record: Fields, session: str = "", cwd: str = "") -> None:
        """Follow what a record says of time and place. What it leaves out stays as it was."""
        at = record.time("timestamp") or self.scene.at
        self.scene = Scene(session or self.scene.session, cwd or self.scene.cwd, at)

    def person_said(self, text: str, prompt_mark: str, turn_mark: str) -> Events:
        yield from self.end_turn()
        if not ill_shaped(text):
            yield self.scene.prompt(text, prompt_mark)
            yield self.scene.turn("user", own_words(text), turn_mark)

    def agent_said(self, text: str, mark: str) -> None:
        """Hold `text`, which is the final answer unless the agent goes on working."""
        if words := own_words(text):
            self._answer = self.scene.turn("assistant", words, mark)

    def end_turn(self) -> Events:
        if self._answer:
            yield self._answer
        self._answer = None

    def begin(self, call: Call) -> Events:
        self._answer = None
        self.open_calls[call.invocation] = OpenCall(self.scene, call)
        if call.acts:
            yield self.scene.started(call)

    def finish(self, invocation: str, result: Result | None) -> Events:
        """Close a call, in the folder where it began. None closes it without an outcome."""
        opened = self.open_calls.pop(invocation, None)
        if opened and result and (opened.call.acts or result.ok is False):
            scene = dataclasses.replace(opened.scene, at=self.scene.at)
            yield scene.finished(opened.call, result)
