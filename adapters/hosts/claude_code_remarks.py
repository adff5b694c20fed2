"""What a person typed to Claude Code outside its prompts. Only the transcript has these words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...messages.events import PromptOccasion
from .event_factory import HostCall
from .fields import Fields, strip_surrogates

_REFUSAL = re.compile(
    r"The user doesn't want to .{0,300}?the user said:\s*(.*?)"
    r"(?:\s*Note: The user's next message may contain .*)?\Z",
    re.S,
)
_ARGUMENTS = re.compile(r"<command-args>(.*?)</command-args>", re.S)
_FEWEST_WORDS = 3  # fewer are a setting or a file name, as in `/model opus`


class Remark(NamedTuple):
    text: str
    occasion: PromptOccasion
    context: str


class PromptQueue:
    """Follows what was typed while the agent worked, to find what it was shown within the turn.

    A prompt that waits for the turn's end is dequeued, and has a `user` record of its own.
    """

    def __init__(self) -> None:
        self._waiting: list[str] = []

    def delivered(self, record: Fields) -> str:
        """The words that this attachment or queue operation hands to the agent, if any."""
        attachment = record["attachment"]
        if attachment.name("type") == "queued_command":
            is_typed = (
                attachment.name("commandMode") in ("", "prompt")
                and attachment["origin"].name("kind") in ("", "human")
                and not (attachment.flag("isMeta") or record.flag("isSidechain"))
            )
            return attachment.text("prompt") if is_typed else ""
        operation, text = record.name("operation"), record.text("content")
        if operation == "enqueue":
            self._waiting.append(text)
        elif operation == "popAll":  # taken back into the editor
            self._waiting.clear()
        elif operation in ("dequeue", "remove") and self._waiting:
            taken = self._waiting.pop(self._waiting.index(text) if text in self._waiting else 0)
            return taken if operation == "remove" else ""
        return ""


def remarks_in(result: Fields, record: Fields, call: HostCall | None) -> Iterator[Remark]:
    """The person's words in a tool's result: why they refused it, or their answers to it."""
    if result.flag("is_error") and (refusal := _REFUSAL.match(result.text("content"))):
        target = call and (call.input.get("command") or call.input.get("file_path"))
        yield Remark(refusal[1], "refusal", f"{call.tool} {target or ''}" if call else "")
    if call is None or call.tool == "AskUserQuestion":
        yield from _answers(record["toolUseResult"])


def command_arguments(text: str) -> str:
    """What follows a slash command, if it is a sentence."""
    found = _ARGUMENTS.search(text)
    return found[1] if found and len(found[1].split()) >= _FEWEST_WORDS else ""


def _answers(result: Fields) -> Iterator[Remark]:
    """An option that was only picked is the agent's wording, and is left out."""
    options = (
        option for asked in result.objects("questions") for option in asked.objects("options")
    )
    labels = sorted(
        filter(None, (option.text("label") for option in options)), key=len, reverse=True
    )
    for question in result["answers"].raw:
        typed = result["answers"].text(question)
        while picked := next((one for one in labels if f"{typed}, ".startswith(f"{one}, ")), ""):
            typed = typed[len(picked) + 2 :]
        notes = result["annotations"][question].text("notes")
        for text in dict.fromkeys(filter(None, (typed, notes))):
            yield Remark(text, "answer", strip_surrogates(question))
