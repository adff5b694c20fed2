"""Narrows an export to one project."""

from collections.abc import Iterable, Iterator

from ...domain.text import frontmatter
from ..sqlite.store import Store
from .records import BrainFileRecord, ExportRecord, ProjectMergeRecord, ProjectRecord

_MEMORY_FIELDS = ("memory", "canonical", "source", "target")


def of_project(
    records: Iterable[ExportRecord], store: Store, project: str
) -> Iterator[ExportRecord]:
    """The records that name `project`, or that refer to its memories and to no others."""
    database = store.database
    memories = set(database.column("SELECT id FROM memories WHERE project = ?", project))
    pages = database.column(
        "SELECT DISTINCT path FROM memories WHERE project = ? AND kind = 'note' AND path NOT NULL",
        project,
    )
    named = database.execute("SELECT proposal, memory FROM proposal_memories").fetchall()
    proposals = {key for key, _ in named} - {key for key, memory in named if memory not in memories}

    def belongs(record: ExportRecord) -> bool:
        fields = record.__struct_fields__
        if isinstance(record, ProjectRecord):
            return record.id == project
        if isinstance(record, ProjectMergeRecord):
            return record.target == project
        if isinstance(record, BrainFileRecord):
            quoted = frontmatter.read(record.text or "").texts("memories")
            is_page = any(page.endswith(f"/{record.path}") for page in pages)
            return is_page or (bool(quoted) and memories.issuperset(quoted))
        if record.tag == "proposal":
            return getattr(record, "key", None) in proposals
        if "project" in fields:
            return getattr(record, "project", None) == project
        referred = [getattr(record, name) for name in _MEMORY_FIELDS if name in fields]
        return bool(referred) and memories.issuperset(referred)

    return filter(belongs, records)
