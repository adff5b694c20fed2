import errno
import os
import time
from itertools import count

import pytest

from riffle.base import atomic, syncing
from riffle.base.errors import BadInput
from riffle.domain.text import frontmatter
from riffle.storage.brain import moves
from riffle.storage.brain.folder import BrainFolder

AT = "2026-03-01T10:00:00Z"
LATER = "2026-03-02T10:00:00Z"


@pytest.fixture
def queue(tmp_path):
    queue = BrainFolder(tmp_path / "brain")
    queue.prepare()
    return queue


def drop(queue, name, data=b"Deploys go out on Tuesdays.\n"):
    (queue.root / "raw" / name).write_bytes(data)
    return queue.root / "raw" / name


def files(queue):
    paths = (path for path in queue.root.rglob("*") if path.is_file())
    return {str(path.relative_to(queue.root)): path.read_bytes() for path in paths}


def test_a_note_goes_to_the_wiki_and_any_other_type_to_applied(queue):
    drop(queue, "a.md")
    drop(queue, "b.md", b"---\ntype: link\n---\n")
    drop(queue, "c.md", b"---\ntype: meeting\n---\n")
    filed = queue.promote(["a.md", "b.md", "c.md"], AT)
    assert [each.path for each in filed] == ["wiki/a.md", "raw/applied/b.md", "wiki/c.md"]
    assert files(queue)["raw/applied/b.md"] == (
        b'---\ntype: link\npromoted_at: "2026-03-01T10:00:00Z"\n---\n'
    )
    assert queue.pending() == []


def test_a_persons_own_fields_stay_though_a_stamp_could_have_their_names(queue):
    drop(queue, "a.md", note := b"---\nkept: dry\nkeep: cool\nreject_reason: none\n---\n")
    queue.promote(["a.md"], AT)
    queue.undo(["a.md"])
    assert files(queue)["raw/a.md"] == note


def test_a_newcomer_takes_a_suffix_and_gets_its_name_and_age_back_on_undo(queue):
    (queue.root / "wiki/a.md").write_text("Written by hand")
    os.utime(drop(queue, "a.md", b"Newcomer"), (1e9, 1e9))
    assert queue.promote(["a.md"], AT)[0].path == "wiki/a-2.md"
    assert queue.undo(["a.md"])[0].path == "raw/a.md"
    queue.close()
    assert files(queue) == {"wiki/a.md": b"Written by hand", "raw/a.md": b"Newcomer"}
    assert queue.pending()[0].since == 1e9


def test_undo_takes_the_latest_decision_and_overwrites_nothing(queue):
    drop(queue, "a.md", b"first")
    queue.promote(["a.md"], AT)
    drop(queue, "a.md", b"second")
    queue.reject(["a.md"], LATER)
    drop(queue, "a.md", b"third")
    assert queue.undo(["a.md"])[0].path == "raw/a-2.md"
    assert [files(queue)[name] for name in ("raw/a.md", "raw/a-2.md")] == [b"third", b"second"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("../deploys.md", "not a bare file name"),
        ("raw\\deploys.md", "not a bare file name"),
        ("/deploys.md", "not a bare file name"),
        ("deploys-link.md", "symlink"),
        ("deplys.md", "not pending"),
        ("deploys.md\0", "not pending"),
    ],
)
def test_a_bad_name_stops_the_whole_batch_and_is_told_the_nearest(queue, name, cause):
    (queue.root / "raw/deploys-link.md").symlink_to(drop(queue, "deploys.md"))
    with pytest.raises(BadInput, match=rf"{cause}.*did you mean deploys\.md"):
        queue.reject(["deploys.md", name], AT)
    assert [item.filename for item in queue.pending()] == ["deploys.md"]


@pytest.mark.parametrize("name", ["", ".", "..", "rejected", "x" * 5000])
def test_a_folder_or_nonsense_is_no_item(queue, name):
    for decide in (lambda: queue.promote([name], AT), lambda: queue.undo([name])):
        with pytest.raises(BadInput):
            decide()


def test_broken_and_binary_files_are_listed_with_their_problem_and_rejected_whole(queue):
    broken, picture = b"---\ntitle: [oops\n---\nBody\xff\r\n", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
    drop(queue, "broken.md", broken)
    drop(queue, "shot.png", picture)
    drop(queue, ".hidden.md")
    os.mkfifo(queue.root / "raw/pipe.md")
    problems = {item.filename: item.problem for item in queue.pending()}
    assert problems.keys() == {"broken.md", "shot.png"}
    assert "line 3" in problems["broken.md"]
    with pytest.raises(BadInput, match="not text; edit it, or reject it"):
        queue.promote(["shot.png"], AT)
    queue.reject(list(problems), AT, "no")
    assert files(queue)["raw/rejected/broken.md"].endswith(broken)
    assert files(queue)["raw/rejected/shot.png"] == picture


@pytest.mark.parametrize("name", [b"caf\xe9.md", b"two\nlines.md", b"a..b.md", b"x" * 252 + b".md"])
def test_any_name_that_is_listed_can_be_decided_twice_over(queue, name):
    for _ in range(2):
        drop(queue, os.fsdecode(name))
        queue.reject([queue.pending()[0].filename], AT)
    assert (queue.count(), len(os.listdir(queue.root / "raw/rejected"))) == (0, 2)


def test_age_is_the_stated_date_or_else_the_files(queue):
    drop(queue, "dated.md", b"---\ncreated: 2001-09-09T01:46:40Z\n---\n# A *title*\n")
    drop(queue, "new.md", b"\xef\xbb\xbf\r\n\r\nFirst line\r\nSecond")
    dated, new = queue.pending()
    assert (dated.title, dated.since) == ("A *title*", 1e9)
    assert (new.title, new.since) == ("First line", pytest.approx(time.time(), abs=60))


class Killed(BaseException):
    pass


class FailingDisk:
    """Stands in for `os` in the mover, and fails the nth step that changes the disk."""

    STEPS = frozenset({"open", "utime", "fsync", "link", "replace", "unlink"})

    def __init__(self, nth, error, lasting):
        self.left, self.error, self.lasting, self.failed = nth, error, lasting, None

    def __getattr__(self, name):
        if name in self.STEPS:
            self.left -= 1
            if self.left == -1 or (self.lasting and self.left < 0):
                self.failed = self.failed or name
                raise self.error
        return getattr(os, name)


@pytest.mark.parametrize("verb", ["promote", "reject", "undo"])
@pytest.mark.parametrize(
    ("error", "lasting"),
    [(OSError(errno.EIO, "I/O"), False), (OSError(errno.ENOSPC, "Full"), True), (Killed(), True)],
    ids=["error", "full disk", "kill"],
)
def test_a_failure_at_any_step_leaves_each_note_in_one_place(
    tmp_path, monkeypatch, verb, error, lasting
):
    notes = {"a.md": b"First note", "b.md": b"---\ntags: [x]\n---\nSecond note"}
    failed = set()
    for nth in count():
        queue = BrainFolder(tmp_path / str(nth))
        queue.prepare()
        for name, data in notes.items():
            drop(queue, name, data)
        if verb == "undo":
            queue.reject(list(notes), AT)
            queue.close()
        before = files(queue)
        with monkeypatch.context() as patch:
            patch.setattr(moves, "os", disk := FailingDisk(nth, error, lasting))
            patch.setattr(atomic, "os", disk)
            patch.setattr(syncing, "os", disk)
            try:
                getattr(queue, verb)(list(notes), *([] if verb == "undo" else [AT]))
            except type(error):
                assert disk.failed
        if not disk.failed:
            break
        failed.add(disk.failed)

        restarted = BrainFolder(queue.root)
        restarted.discard_drafts()
        completed = restarted.mend() or []
        restarted.close()
        after = files(queue)
        bare = [
            frontmatter.unstamp(data, ["promoted_at", "rejected_at"]) for data in after.values()
        ]
        assert sorted(bare) == sorted(notes.values())
        assert {each.path for each in completed} == after.keys() - before.keys()
    assert failed == FailingDisk.STEPS


def test_mending_keeps_a_decided_note_whose_name_was_taken_again(queue):
    drop(queue, "a.md", b"decided")
    queue.reject(["a.md"], AT)
    drop(queue, "a.md", b"dropped while the service was down")
    assert [each.path for each in BrainFolder(queue.root).mend()] == ["raw/rejected/a.md"]
    assert {"raw/a.md", "raw/rejected/a.md"} <= files(queue).keys()
