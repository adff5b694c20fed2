"""Reads the person's newest words for phrases that they keep typing."""

from msgspec.structs import replace

from ...domain.rules.phrases import recurring_phrases
from ...messages.learning import ApplyChanges, Cursors
from ...messages.reflection import RecordPhrase
from ...storage.sqlite.store import Store

_READ_AT_ONCE = 200
_COMPARED = 1000  # of a project's latest passages


def learn_from_passages(cursors: Cursors, store: Store) -> ApplyChanges:
    new = store.passages.after(cursors.passage, limit=_READ_AT_ONCE)
    found = [
        RecordPhrase(phrase.wording, tuple((use.passage.seq, use.sentence) for use in phrase.uses))
        for project in dict.fromkeys(passage.project for passage in new)
        for phrase in recurring_phrases(
            [passage for passage in new if passage.project == project],
            store.passages.of_project(project, through=new[-1].seq, limit=_COMPARED),
        )
    ]
    return ApplyChanges(tuple(found), replace(cursors, passage=new[-1].seq) if new else cursors)
