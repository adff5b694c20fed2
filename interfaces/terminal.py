"""What `riffle run` shows a person: the log in a readable form, over the progress bars."""

import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from typing import Self

import msgspec
import trio
from rich.console import Console
from rich.text import Text

from ..adapters.logs import Record
from ..adapters.runtime import Worker
from ..messages.ports import Supervision
from .cli.output import counted, printable
from .progress import ProgressBars

_COLOURS = {"debug": "dim", "info": "green", "warning": "yellow", "error": "bold red"}
_ROUTINE = ("event_accepted", "memory_stored")
_MOST_ROUTINE_AT_ONCE = 10


class Terminal:
    """Prints log records and progress to standard error."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._bars = ProgressBars(self._console)
        self._is_ready = False

    def __enter__(self) -> Self:
        self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bars.stop()

    def print_records(self, records: Sequence[Record]) -> None:
        """Print records, but no routine ones during a scan or import, which logs thousands."""
        is_quiet = not self._is_ready or len(records) > _MOST_ROUTINE_AT_ONCE
        for record in records:
            if record["event"] not in (_ROUTINE if is_quiet else _ROUTINE[:1]):
                self._console.print(_format_record(record), soft_wrap=True)

    async def follow(self, supervision: Supervision) -> None:
        """Show the progress of the first scan, then say what to try."""
        worker = Worker()
        while not supervision.is_idle():
            await worker.run(self._bars.show, msgspec.to_builtins(supervision.posted()))
            await trio.sleep(0.1)
        await worker.run(self._say_ready, supervision.posted().get("memories"))

    def _say_ready(self, memories: object) -> None:
        self._bars.show({})
        self._bars.stop()
        self._is_ready = True
        held = counted(memories if isinstance(memories, int) else 0, "memory", "memories")
        self._console.print(f"\nReady, with {held}. Ctrl-C stops it. In another terminal, try:\n")
        example = f'  {_command()} recall "your question"\n'
        self._console.print(Text(example, "bold"), soft_wrap=True)


def _format_record(record: Record) -> Text:
    fields = dict(record)
    time, level, event = fields.pop("timestamp"), fields.pop("level"), fields.pop("event")
    line = Text.assemble(
        (f"{time.astimezone():%H:%M:%S} ", "dim"),
        (f"{level:<8}", _COLOURS.get(level, "")),
        (f"{fields.pop('actor', ''):<14}", "cyan"),
        (printable(str(fields.pop("message", event))), "bold"),
    )
    frames = fields.pop("traceback", "").rstrip()
    for name, value in fields.items():
        if value is not None:
            line.append(f" {name}=", "dim").append(printable(str(value)))
    return line.append(f"\n{frames}", "dim") if frames else line


def _command() -> str:
    """What another terminal must type to reach this service."""
    script = os.path.abspath(sys.argv[0])
    if script.endswith(".py"):
        command = shlex.join([sys.executable, "-m", "riffle"])
    else:
        command = "riffle" if shutil.which("riffle") == script else shlex.quote(script)
    home = os.environ.get("RIFFLE_HOME")
    return f"RIFFLE_HOME={shlex.quote(os.path.abspath(home))} {command}" if home else command
