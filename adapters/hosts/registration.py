"""Riffle's entries in a host's JSON or TOML settings, put in and taken out beside all others."""

import codecs
import copy
import json
import re
from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import tomlkit
from tomlkit.exceptions import TOMLKitError

from .program import NAME, Program, runs_hook
from .settings_files import SettingsEdit

Document = MutableMapping[str, Any]

TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class HookEntries:
    """One entry for each event, in the lists under `hooks`."""

    host: str
    entries: Mapping[str, dict[str, Any]]

    def install(self, document: Document) -> None:
        events = _table(document, "hooks")
        for event, wanted in self.entries.items():
            entries = events.setdefault(event, [])
            if not isinstance(entries, list):
                raise ValueError(f"hooks.{event} is not a list")
            if [entry for entry in entries if others_in([entry], self.host) != [entry]] != [wanted]:
                events[event] = [*others_in(entries, self.host), wanted]
        self._clear(document, events.keys() - self.entries.keys())  # an earlier release's

    def remove(self, document: Document) -> None:
        self._clear(document, set(_table(document, "hooks", create=False)))

    def _clear(self, document: Document, names: set[str]) -> None:
        events = _table(document, "hooks", create=False)
        for event, entries in [(name, events[name]) for name in names]:
            if isinstance(entries, list) and (others := others_in(entries, self.host)) != entries:
                events[event] = others
                if not others:
                    _discard(document, "hooks", event)


def others_in(entries: list[Any], host: str) -> list[Any]:
    """`entries` without Riffle's handlers, which may share a group with someone else's."""
    kept = []
    for entry in entries:
        match entry:
            case {"command": command} if runs_hook(command, host):
                pass
            case {"hooks": [_, *_] as handlers}:
                if others := others_in(handlers, host):
                    kept.append({**entry, "hooks": others})
            case _:
                kept.append(entry)
    return kept


@dataclass(frozen=True)
class ServerEntry:
    """The MCP server, in the table named `section`."""

    program: Program
    section: str = "mcpServers"
    typed: bool = False

    def install(self, document: Document) -> None:
        server = _table(_table(document, self.section), NAME)
        command, *arguments = self.program.words
        _update(server, {"type": "stdio"} if self.typed else {})
        _update(server, {"command": command, "args": [*arguments, "mcp"]})
        if self.program.environment:
            _update(_table(server, "env"), self.program.environment)

    def remove(self, document: Document) -> None:
        if NAME in _table(document, self.section, create=False):
            _discard(document, self.section, NAME)


@dataclass(frozen=True)
class RequiredSetting:
    """A key that the host demands of the file, and that means nothing by itself."""

    key: str
    value: object

    def install(self, document: Document) -> None:
        document.setdefault(self.key, self.value)

    def remove(self, document: Document) -> None:
        if document == {self.key: self.value}:
            document.clear()


class Part(Protocol):
    """Something of Riffle's in a settings file."""

    def install(self, document: Document) -> None: ...

    def remove(self, document: Document) -> None: ...


def grouped_hooks(
    host: str, program: Program, matchers: Mapping[str, str | None], **handler: object
) -> HookEntries:
    """Hooks in Claude Code's format: each event has groups of matcher and handlers."""
    handlers = [
        {"type": "command", "command": program.hook(host), "timeout": TIMEOUT_SECONDS, **handler}
    ]
    return HookEntries(
        host, {event: matching(matcher, hooks=handlers) for event, matcher in matchers.items()}
    )


def matching(matcher: str | None, **entry: object) -> dict[str, Any]:
    """`entry`, limited to the tools that `matcher` names, if it names any."""
    return {"matcher": matcher, **entry} if matcher else entry


def entries_in(path: Path, *parts: Part) -> SettingsEdit:
    """The edit that keeps `parts` in the JSON or TOML file at `path`."""
    rewrite = _rewrite_toml if path.suffix == ".toml" else _rewrite_json

    def install(document: Document) -> None:
        for part in parts:
            part.install(document)

    def remove(document: Document) -> None:
        untouched = copy.deepcopy(document)
        for part in reversed(parts):
            if not isinstance(part, RequiredSetting) or document != untouched:
                part.remove(document)

    def as_saved(content: bytes, change: Callable[[Document], None]) -> bytes:
        mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
        text = content.removeprefix(mark).decode().replace("\r\n", "\n")
        changed = rewrite(text, change)
        if changed == text:
            return content
        ending = "\r\n" if b"\r\n" in content else "\n"
        # Half of a surrogate pair is legal in JSON, and goes back as the escape that it came as.
        encoded = changed.replace("\n", ending).encode(errors="backslashreplace")
        return mark + encoded if encoded else b""

    return SettingsEdit(path, lambda old: as_saved(old, install), lambda old: as_saved(old, remove))


def _rewrite_json(text: str, change: Callable[[Document], None]) -> str:
    document = json.loads(text, object_pairs_hook=_without_repeats) if text.strip() else {}
    if not isinstance(document, dict):
        raise ValueError("it is not a JSON object")
    untouched = copy.deepcopy(document)
    change(document)
    if document == untouched:
        return text
    indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    indent = indented[1] if indented else "  "
    written = json.dumps(document, indent=indent, ensure_ascii=False, allow_nan=False)
    return f"{written}\n" if document else ""


def _rewrite_toml(text: str, change: Callable[[Document], None]) -> str:
    try:
        document = tomlkit.parse(text)
        untouched = document.unwrap()
        change(document)
        if document.unwrap() == untouched:
            return text
        written = tomlkit.dumps(document).rstrip("\n")
        if tomlkit.parse(written).unwrap() != document.unwrap():
            # tomlkit can put a new table among dotted keys, where it captures those after it.
            raise ValueError("its dotted keys must be written as [tables]")
    except TOMLKitError as error:
        raise ValueError(str(error)) from error
    return f"{written}\n" if written else ""


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Writing the file back would silently drop all but the last of a repeated key.
    table: dict[str, Any] = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {key!r} appears twice")
        table[key] = value
    return table


def _table(parent: Document, key: str, *, create: bool = True) -> Document:
    if create and key not in parent:
        parent[key] = {}
    table = parent.get(key, {})
    if not isinstance(table, MutableMapping):
        raise ValueError(f"{key} is not a table of keys and values")
    return table


def _update(table: Document, wanted: Mapping[str, object]) -> None:
    table.update({key: value for key, value in wanted.items() if table.get(key) != value})


def _discard(document: Document, section: str, key: str) -> None:
    del document[section][key]
    if not document.get(section, True):
        del document[section]
