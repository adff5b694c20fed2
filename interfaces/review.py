"""`riffle review`: the queue in a terminal, one item and one key at a time."""

import sys
import termios
import tty
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.text import Text

from ..base.errors import BadInput
from ..client import Client, Json
from .cli.output import printable
from .review_session import TYPE_COLOURS, ReviewSession

MAX_LINES = 12  # of one text, so that the keys stay in view; `e` shows it all
KEYS = {
    "p": "promote",
    "o": "keep older",
    "r": "reject",
    "R": "with reason",
    "e": "edit",
    "s": "skip",
    "u": "undo",
    "q": "quit",
}


def review_items(client: Client, filenames: list[str]) -> None:
    console, session, waiting = Console(highlight=False), ReviewSession(client), deque(filenames)
    notice = Text()
    # Past the last item there is one more prompt, so that the last decision can be undone too.
    while waiting or session.latest:
        try:
            item = client.request("item", filename=waiting[0]) if waiting else None
        except BadInput:
            waiting.popleft()  # decided from elsewhere in the meantime
            continue
        console.clear()
        console.print(notice)
        if item:
            console.print(_card(item, f"{len(filenames) - len(waiting) + 1} of {len(filenames)}"))
        else:
            console.print("That was the last one.")
        keys = _keys_for(item, session)
        console.print(Text("  ").join(Text.assemble((k, "bold cyan"), " ", KEYS[k]) for k in keys))
        if (key := _read_key(keys)) == "q":
            break
        try:
            notice = Text(printable(_handle_key(key, item or {}, session, waiting)), "green")
        except BadInput as error:
            notice = Text(printable(str(error)), "red")
    tally, left = session.tally, len(client.request("pending")["items"])
    console.print(f"{tally['promote']} promoted, {tally['reject']} rejected, {left} pending.")


def _handle_key(key: str, item: Json, session: ReviewSession, waiting: deque[str]) -> str:
    match key:
        case "u":
            waiting.extendleft(session.undo())
            return f"{waiting[0]} is pending again"
        case "e":
            try:
                click.edit(filename=item["path"])
            except click.ClickException as error:
                raise BadInput(f"{error.message}; set EDITOR to your editor") from error
            return ""
        case "p" | "o":
            keep = item["memories"][-1] if key == "o" else None
            warnings = session.decide("promote", [waiting[0]], keep=keep)
            notice = ". ".join([f"Promoted {waiting[0]}", *warnings])
        case "r" | "R":
            reason = _read_reason() if key == "R" else None
            session.decide("reject", [waiting[0]], reason=reason)
            notice = f"Rejected {waiting[0]}"
        case _:
            notice = f"Skipped {waiting[0]}"
    waiting.popleft()
    return notice


def _keys_for(item: Json | None, session: ReviewSession) -> list[str]:
    offered = {"q", "u"} if session.latest else {"q"}
    if item:
        offered |= {"p", "r", "R", "e", "s"}
        if item["type"] == "conflict" and len(item["memories"]) > 1:
            offered.add("o")
    return [key for key in KEYS if key in offered]


def _read_key(keys: list[str]) -> str:
    """The next of `keys` to be typed. Ctrl-C, Ctrl-D and the end of input quit."""
    with suppress(KeyboardInterrupt), _single_keys():
        while (key := sys.stdin.read(1)) not in ("", "\x04"):
            if key in keys:
                return key
    return "q"


@contextmanager
def _single_keys() -> Iterator[None]:
    """Unlike `click.getchar`, this keeps a key that was typed a moment early."""
    if not sys.stdin.isatty():
        yield
        return
    before = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


def _read_reason() -> str:
    click.echo("Reason: ", nl=False)
    return sys.stdin.readline().strip()


def _card(item: Json, place: str) -> Panel:
    colour = TYPE_COLOURS[item["type"]]
    parts: list[RenderableType] = [Text(printable(item["title"]), "bold")]
    if item["reason"]:
        parts.append(Text(printable(item["reason"]), "dim"))
    if item["text"] and item["text"] != item["title"]:
        parts += ["", _excerpt(item["text"])]
    for quotation in item["evidence"]:
        parts += ["", Text(printable(f"{quotation['id']}  {quotation['caption']}"), colour)]
        if quotation["text"]:
            parts.append(Padding(_excerpt(quotation["text"]), (0, 2)))
    if item["problem"]:
        parts += ["", Text(printable(f"This cannot be promoted: {item['problem']}."), "red")]
    else:
        parts += ["", Text(f"Promoting {item['effect']}", "dim")]
    stale = f" · stale, {item['age_days']:.0f} days" if item["stale"] else ""
    return Panel(
        Group(*parts),
        title=Text.assemble((item["type"], f"bold {colour}"), f" · {place}", (stale, "yellow")),
        title_align="left",
        subtitle=Text(printable(item["filename"]), "dim"),
        subtitle_align="right",
        border_style=colour,
        padding=(1, 2),
    )


def _excerpt(text: str) -> Text:
    shown = "\n".join(text.split("\n")[:MAX_LINES])[: MAX_LINES * 100]
    rest = f"\n… {len(text) - len(shown):,} more characters" if shown != text else ""
    return Text.assemble(printable(shown), (rest, "dim"))
