"""The queue in `brain/raw/`, and the moves that decide its items and take a decision back."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from ...base import atomic
from ...base.decoding import decode, escaped, is_binary
from ...base.errors import BadInput
from ...config.limits import MEGABYTE
from ...domain.text import frontmatter
from ...domain.triage.items import SCOPE_FIELD, as_it_stands, item_of
from ...domain.triage.proposals import named_to_keep
from ...messages.rules import RuleScope
from ...messages.triage import Item, ItemSubject
from . import moves
from .names import FreeNames, files_of, refusal
from .pages import Version, read_page, version_of

RAW, WIKI, APPLIED, REJECTED = "raw", "wiki", "raw/applied", "raw/rejected"
FOLDERS = (RAW, WIKI, APPLIED, REJECTED)

_STAMP_OF = {WIKI: "promoted_at", APPLIED: "promoted_at", REJECTED: "rejected_at"}
_DETAILS_OF = {WIKI: (SCOPE_FIELD,), APPLIED: ("kept",), REJECTED: ("reject_reason",)}
_LARGEST_MOVE = 64 * MEGABYTE


class MovedItem(NamedTuple):
    """An item where a move left it. `origin` and `path` are relative to the brain."""

    origin: str
    path: str
    item: Item

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)


class _Step(NamedTuple):
    folder: str
    name: str
    to_folder: str
    to_name: str
    stamps: Mapping[str, str]


class BrainFolder:
    """The review queue on disk. Every method blocks, and checks a batch before any file moves."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._mover = moves.Mover(root)
        self._known: dict[str, tuple[Version, Item]] = {}

    def prepare(self) -> None:
        """Make the folders, which a person or git may have removed."""
        for folder in ("", *FOLDERS):
            (self.root / folder).mkdir(mode=0o700, parents=True, exist_ok=True)

    def count(self) -> int:
        return len(files_of(self.root / RAW))

    def pending(self) -> list[Item]:
        """The open items, oldest first. Only files that changed are read again."""
        items = self._items(files_of(self.root / RAW))
        self._known = {item.filename: self._known[item.filename] for item in items}
        return sorted(items, key=lambda item: (item.since, item.filename))

    def open(self, name: str) -> tuple[Item, frontmatter.Page, str]:
        path = Path(self._find([name])[name].path)
        page = read_page(path)
        return item_of(name, page, path.stat().st_mtime), page, escaped(str(path))

    def add(self, name: str, text: str) -> str:
        self.prepare()
        name = FreeNames(self.root / RAW).like(name)
        atomic.create_durably(self.root / RAW / name, text.encode())
        return name

    def rewrite(self, name: str, change: Callable[[str], str]) -> None:
        entry = self._find([name])[name]
        before = decode(self._contents(RAW, entry.name))
        if (after := change(before)) != before:
            status = entry.stat()  # an item's age is read from its modification time
            atomic.write_durably(Path(entry.path), after.encode(), keep_mode=True)
            os.utime(entry.path, ns=(status.st_atime_ns, status.st_mtime_ns))

    def named(self, names: Sequence[str]) -> list[Item]:
        """Those of the open items that have one of these names."""
        files = files_of(self.root / RAW)
        return self._items({name: files[name] for name in names if name in files})

    def promote(
        self,
        names: Sequence[str],
        at: str,
        keep: str | None = None,
        scope: RuleScope | None = None,
        subjects: Mapping[str, ItemSubject] = MappingProxyType({}),
    ) -> list[MovedItem]:
        """`subjects` holds the memory that each item is about, by its id."""
        entries = self._find(names)
        items = self._items(entries)
        if keep and len(items) != 1:
            raise BadInput("`keep` names a memory of one item; promote that item by itself")
        steps = []
        for item in items:
            stamps = {"promoted_at": at}
            if named := keep or item.keep:
                stamps["kept"] = named_to_keep(item, named)
            if item.problem:
                raise BadInput(
                    f"{item.filename!r} cannot be promoted: {item.problem}; edit it, or reject it"
                )
            current = as_it_stands(item, subjects.get(next(iter(item.memories), "")))
            if current.problem:
                raise BadInput(
                    f"{item.filename!r} cannot be promoted: {current.problem}; reject it"
                )
            if current.title != item.title:
                stamps["title"] = current.title
            name = entries[item.filename].name
            if scope and item.type == "note":
                if scope == "project" and not read_page(self.root / RAW / name).text("project"):
                    raise BadInput(f"{item.filename!r} names no project; add `project:` to it")
                stamps[SCOPE_FIELD] = scope
            steps.append(_Step(RAW, name, WIKI if item.type == "note" else APPLIED, name, stamps))
        return self._move(steps)

    def reject(self, names: Sequence[str], at: str, reason: str | None = None) -> list[MovedItem]:
        stamps = {"rejected_at": at} | ({"reject_reason": reason} if reason else {})
        entries = self._find(names).values()
        return self._move(_Step(RAW, each.name, REJECTED, each.name, stamps) for each in entries)

    def undo(self, names: Sequence[str], stamp: str | None = None) -> list[MovedItem]:
        """Take back the latest decision on each name, as it is filed now or as it was pending.

        With a `stamp`, only what is left of the decision that was made at that time.
        """
        decided = {folder: files_of(self.root / folder) for folder in _STAMP_OF}
        if stamp:
            own = [step for name in names if (step := _undo_step(decided, name, stamp))]
            if not own:
                raise BadInput("that decision has been undone or changed elsewhere")
            return self._move(own)
        steps = {name: _undo_step(decided, name) for name in names}
        if missing := [name for name, step in steps.items() if step is None]:
            renamed = _renamed(decided)
            steps |= {name: renamed.get(name) for name in missing}
        for name, step in steps.items():
            if step is None:
                raise self._nothing_to_undo(name, decided)
        return self._move({step[:2]: step for step in steps.values() if step}.values())

    def mend(self) -> list[MovedItem] | None:
        """Recover interrupted moves and return the completed ones. None if there were none."""
        completed = self._mover.mend()
        return None if completed is None else self._moved_items(completed)

    def close(self) -> None:
        """Mark the last moves as committed, so that `mend` no longer returns them."""
        self._mover.close()

    def discard_drafts(self) -> None:
        for folder in ("", *FOLDERS):
            atomic.discard_drafts(self.root / folder)

    def _find(self, names: Sequence[str]) -> dict[str, os.DirEntry[str]]:
        files = files_of(self.root / RAW)
        for name in names:
            if name not in files:
                raise self._not_pending(name, files)
        return {name: files[name] for name in names}

    def _not_pending(self, name: str, files: Mapping[str, object]) -> BadInput:
        decided = {folder: files_of(self.root / folder) for folder in _STAMP_OF}
        if (step := _undo_step(decided, name)) and not (self.root / RAW / name).is_symlink():
            verb = _STAMP_OF[step.folder].removesuffix("_at")
            return BadInput(f"{name!r} was already {verb}; `riffle undo` makes it pending again")
        return refusal(name, self.root / RAW, files, "is not pending")

    def _nothing_to_undo(self, name: str, decided: Mapping[str, Mapping[str, object]]) -> BadInput:
        if name in files_of(self.root / RAW):
            return BadInput(f"{name!r} is pending, so there is no decision to undo")
        known = {each for files in decided.values() for each in files} - {name}
        return refusal(name, self.root / WIKI, known, "was not promoted or rejected")

    def _items(self, entries: Mapping[str, os.DirEntry[str]]) -> list[Item]:
        items = []
        for name, entry in entries.items():
            try:
                stat = entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            version = version_of(stat)
            if name not in self._known or self._known[name][0] != version:
                self._known[name] = version, item_of(name, read_page(entry.path), stat.st_mtime)
            items.append(self._known[name][1])
        return items

    def _move(self, steps: Iterable[_Step]) -> list[MovedItem]:
        self.prepare()
        return self._moved_items(self._mover.move(self._moves(steps)))

    def _moves(self, steps: Iterable[_Step]) -> Iterator[moves.Move]:
        free: dict[str, FreeNames] = {}
        for folder, name, to_folder, to_name, stamps in steps:
            if to_folder not in free:
                free[to_folder] = FreeNames(self.root / to_folder)
            given = free[to_folder].like(to_name)
            before = after = self._contents(folder, name)
            if is_binary(decode(before)):
                pass  # a stamp would ruin a picture
            elif to_folder == RAW:
                keys = _STAMP_OF[folder], *_DETAILS_OF[folder], "renamed_from"
                after = frontmatter.unstamp(before, keys)
            else:
                renamed = {"renamed_from": escaped(name)} if given != name else {}
                after = frontmatter.stamp(before, {**stamps, **renamed})
            yield moves.Move(f"{folder}/{name}", f"{to_folder}/{given}", before, after)

    def _contents(self, folder: str, name: str) -> bytes:
        path = self.root / folder / name
        try:
            if path.stat().st_size > _LARGEST_MOVE:
                raise BadInput(f"{escaped(name)!r} is over 64 MB; move it out of the brain by hand")
            return path.read_bytes()
        except (PermissionError, FileNotFoundError) as error:
            raise BadInput(
                f"{escaped(name)!r} cannot be read ({error.strerror}); mend that, or leave it out"
            ) from error

    def _moved_items(self, moved: Iterable[moves.Moved]) -> list[MovedItem]:
        filed = []
        for source, target, _, _ in moved:
            name = os.path.basename(escaped(target))
            item = item_of(name, read_page(self.root / target), 0)
            filed.append(MovedItem(escaped(source), escaped(target), item))
        return filed


_Decided = Mapping[str, Mapping[str, os.DirEntry[str]]]


def _undo_step(decided: _Decided, name: str, stamp: str | None = None) -> _Step | None:
    """The step that undoes the latest decision filed as `name`."""
    found = []
    for folder, files in decided.items():
        if entry := files.get(name):
            page = read_page(entry.path)
            at = page.text(_STAMP_OF[folder])
            if stamp and at and at != stamp:
                continue
            if at or folder != WIKI:  # a page written straight into the wiki was never promoted
                former = page.text("renamed_from")
                usable = former and former.isprintable() and not {"/", "\\"} & set(former)
                to_name = former if former and usable and former[0] != "." else entry.name
                found.append((at or "", folder, _Step(folder, entry.name, RAW, to_name, {})))
    return max(found)[2] if found else None


def _renamed(decided: _Decided) -> dict[str, _Step]:
    """The steps for files that took a suffix, by their former names. The latest wins."""
    suffixed = [
        (entry.stat().st_ctime_ns, name)
        for files in decided.values()
        for name, entry in files.items()
        if os.path.splitext(name)[0].rpartition("-")[2].isdigit()
    ]
    steps = (_undo_step(decided, name) for _, name in sorted(suffixed))
    return {step.to_name: step for step in steps if step}
