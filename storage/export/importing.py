"""Takes in an export in short steps, so that other writes come between them."""

import time
from collections import Counter
from collections.abc import Generator, Iterator

from ...base.decoding import escaped
from ...base.errors import BadInput
from ...config.home import Home
from ...messages.maintenance import Import
from ..sqlite.project_paths import assign_ids
from ..sqlite.rejudging import judge_sentences, keep_prompts
from ..sqlite.store import Store
from .records import ExportHeader, ProjectRecord, TableRecord
from .stream import read_records
from .tables import RowImporter

Steps = Generator[None, None, dict[str, int]]
"""It yields wherever its transaction may be committed, and returns the new rows by kind."""

_STEP_SECONDS = 0.03  # a `remember` may wait behind two or three
_INDEXED_AT_ONCE = 128


def import_steps(store: Store, home: Home, request: Import, now: float) -> Steps:
    added: Counter[str] = Counter()
    newest = store.recurrence.claims.last_seq()
    try:
        records = read_records(request.path)
        header = next(records)
        assert isinstance(header, ExportHeader)
        importer = RowImporter(store, header.home, escaped(home.root))
        for number, record in enumerate(records, 1):
            if isinstance(record, ProjectRecord):
                added[record.tag] += importer.add_project(record, now)
            elif isinstance(record, TableRecord):
                added[record.tag] += importer.add(record)
            if number % _INDEXED_AT_ONCE == 0:
                store.database.flush()  # so that its time counts towards this step
                yield
    except OSError as error:
        raise BadInput(f"the service cannot read {request.path}: {error.strerror}") from None
    if header.version == 1:  # it names its projects by path, and has no rules
        added["memory"] -= yield from _counting_removed(store, assign_ids(store, now))
        keep_prompts(store)
    added["memory"] -= yield from _counting_removed(store, _deduplicate(store, importer.joined))
    yield from judge_sentences(store, now, after=newest)
    if request.cwd:
        store.projects.attach(request.cwd, now)
    store.database.advance()
    return dict(+added)


def take_step(steps: Steps) -> dict[str, int] | None:
    """Go on for a short while. The result, if that was the end."""
    deadline = time.monotonic() + _STEP_SECONDS
    try:
        next(steps)
        while time.monotonic() < deadline:
            next(steps)
    except StopIteration as end:
        added: dict[str, int] = end.value
        return added
    return None


def _deduplicate(store: Store, projects: list[str]) -> Iterator[None]:
    for project in projects:
        store.projects.deduplicate(store.projects.find(project).id)
        yield


def _counting_removed(store: Store, work: Iterator[None]) -> Generator[None, None, int]:
    """Do the work, and count the memories that it removes, whatever others add between steps."""
    removed, before = 0, store.memories.count()
    for _ in work:
        removed += before - store.memories.count()
        yield
        before = store.memories.count()
    return removed + before - store.memories.count()
