from contextlib import closing

from riffle.messages.memories import Draft
from riffle.messages.projects import Project
from riffle.storage.sqlite.database import open_for_writing
from riffle.storage.sqlite.migrations import migrate
from riffle.storage.sqlite.store import Store


def test_a_memory_on_its_way_to_a_project_that_is_merged_follows_it(tmp_path):
    migrate(database := open_for_writing(str(tmp_path / "riffle.db")))
    with closing(Store(database)) as store, store.transaction():
        store.projects.merge(Project("till", "till"), Project("shop", "shop"))
        for project in ("till", "blog", None):
            fields = {"source": "user", "created_at": 1, "importance": 60, "project": project}
            store.memories.add(Draft(kind="statement", text="Prices are in cents", **fields))
        stored = database.column("SELECT project FROM memories ORDER BY seq")
    assert stored == ["shop", "blog", None]
