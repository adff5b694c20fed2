"""`learned-exclusions.yaml`, which the service and a person both edit. Every call blocks."""

import contextlib
import io
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from ..base.atomic import write_durably
from ..base.decoding import decode
from ..base.spelling import did_you_mean
from ..base.times import parse_time
from ..messages.watching import ExcludedFolder, SavedExclusions

VERSION = 1
_LISTS = ("learned", "detected", "user", "never")
_NEW_FILE = f"""\
# Folders that Riffle does not watch. You can edit this file while the service runs.
# Delete an entry to have its folder watched again. To keep Riffle from excluding a folder,
# add a list named `never` that holds its path.
version: {VERSION}
"""

Edit = Callable[[SavedExclusions], SavedExclusions]


class Broken(Exception):
    """A fault in the file, with its line."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


class ExclusionsFile:
    """The file and its last good state, `saved`. While it has a `problem`, edits wait in memory."""

    def __init__(self, path: str) -> None:
        self._path = Path(path)
        self._good: bytes | None = None
        self._unwritten: list[Edit] = []
        self.saved = saved_in(path)
        self.problem: str | None = None

    def refresh(self, *edits: Edit) -> None:
        """Take in what a person has changed, then make `edits` on top of it."""
        self.saved = _edited(self.saved, edits)
        self._unwritten += edits
        try:
            data = _bytes_of(self._path)
            if data != self._good or self._unwritten or self.problem:
                self._merge(data)
        except Broken as error:
            self.problem = str(error)
        except OSError as error:
            self.problem = error.strerror

    def _merge(self, data: bytes) -> None:
        text = decode(data)
        if data != self._good or self.problem:
            self.saved = _edited(parse(text), self._unwritten)
        if self._unwritten:
            data = rewritten(text, self.saved).encode()
            write_durably(self._path.resolve(), data)  # it may be a link into someone's dotfiles
        self._good, self._unwritten, self.problem = data, [], None
        if data != _bytes_of(_last_good(self._path)):
            write_durably(_last_good(self._path), data)


def saved_in(path: str) -> SavedExclusions:
    """What the file says or, if it is broken, what it last said."""
    for candidate in (Path(path), _last_good(Path(path))):
        with contextlib.suppress(Broken, OSError):
            return parse(decode(_bytes_of(candidate)))
    return SavedExclusions()


def _edited(saved: SavedExclusions, edits: Iterable[Edit]) -> SavedExclusions:
    for edit in edits:
        saved = edit(saved)
    return saved


def parse(text: str) -> SavedExclusions:
    """What the file says, or `Broken` with the line at fault."""
    return _saved_of(_load(text))


def _saved_of(document: CommentedMap) -> SavedExclusions:
    lists: dict[str, Any] = {}
    for key, value in document.items():
        line = document.lc.data.get(key, (0,))[0] + 1
        if key == "version":
            if value is not None and str(value) != str(VERSION):
                raise Broken(line, f"this Riffle reads version {VERSION}, not {value}")
        elif key not in _LISTS:
            raise Broken(line, f"unknown key {key}{did_you_mean(str(key), _LISTS)}")
        elif isinstance(value, CommentedSeq):
            lines = (value.lc.data.get(n, (line - 1,))[0] + 1 for n in range(len(value)))
            lists[key] = tuple(_item(key, *pair) for pair in zip(value, lines, strict=True))
        else:
            lists[key] = () if value is None else (_item(key, value, line),)
    return SavedExclusions(**lists)


def rewritten(text: str, saved: SavedExclusions) -> str:
    """`text`, changed as little as it takes to say `saved`."""
    document = _load(text) or _load(_NEW_FILE)
    before = _saved_of(document)
    for key in _LISTS:
        if (wanted := getattr(saved, key)) != (had := getattr(before, key)):
            _update(document, key, had or (), wanted or ())
    output = io.StringIO()
    _yaml().dump(document, output)
    # A comment is attached to the entry above it, and would leave with that entry.
    kept = {line.strip() for line in output.getvalue().split("\n")}
    comments = (line.strip() for line in text.split("\n") if line.lstrip().startswith("#"))
    return output.getvalue() + "".join(f"{line}\n" for line in comments if line not in kept)


def _update(
    document: CommentedMap, key: str, had: tuple[Any, ...], wanted: tuple[Any, ...]
) -> None:
    if not isinstance(document.get(key), CommentedSeq):
        document[key] = CommentedSeq([document[key]] if had else [])
    items = document[key]
    for number in reversed(range(len(had))):
        if had[number] not in wanted:
            del items[number]
    items.extend(_node(item) for item in wanted if item not in had)
    if items:
        items.fa.set_block_style()
    else:
        document.ca.items.pop(key, None)
        document[key] = None


def _node(item: ExcludedFolder | str) -> CommentedMap | str:
    if isinstance(item, str):
        return item
    node = CommentedMap(prefix=item.prefix, because=item.because)
    if item.at is not None:
        node["at"] = datetime.fromtimestamp(item.at, UTC).isoformat().replace("+00:00", "Z")
    node.fa.set_flow_style()  # one line an entry, so deleting the line deletes the entry
    return node


def _item(key: str, value: Any, line: int) -> ExcludedFolder | str:
    fields = value if isinstance(value, dict) else {"prefix": value}
    prefix = fields.get("prefix")
    if not isinstance(prefix, str) or not prefix.strip():
        raise Broken(line, f"an entry of {key} must be a path, such as ~/.config/App/")
    if key in ("user", "never"):
        return str(prefix)
    if not prefix.startswith(("/", "~/")):
        raise Broken(line, f"{prefix} must begin with / or ~/")
    because = fields.get("because")
    return ExcludedFolder(
        str(prefix), str(because) if because else None, _time(fields.get("at"), line)
    )


def _time(value: Any, line: int) -> float | None:
    if value is None:
        return None
    if time := parse_time(value.isoformat() if isinstance(value, date) else str(value)):
        return time.timestamp()
    raise Broken(line, f"{value} is not a time, such as 2026-05-01T09:30:00Z")


def _load(text: str) -> CommentedMap:
    try:
        document = _yaml().load(text)
    except MarkedYAMLError as error:
        # An unclosed bracket or quote is noticed far below the line that is at fault.
        is_unclosed = "flow" in (error.context or "") or "quoted" in (error.context or "")
        mark = (is_unclosed and error.context_mark) or error.problem_mark or error.context_mark
        raise Broken(mark.line + 1 if mark else 1, error.problem or "not valid YAML") from None
    except ReaderError as error:
        raise Broken(text.count("\n", 0, error.position) + 1, error.reason) from None
    except (YAMLError, RecursionError, ValueError, TypeError, LookupError, AssertionError) as error:
        raise Broken(1, f"not valid YAML ({error})") from None
    if document is not None and not isinstance(document, CommentedMap):
        raise Broken(1, f"expected lists named {', '.join(_LISTS)}")
    return document or CommentedMap()


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def _bytes_of(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def _last_good(path: Path) -> Path:
    return path.with_name(f".{path.stem}.last-good")
