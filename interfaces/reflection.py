"""The person's unread words, as the command line and the MCP server hand them to a reader."""

from collections.abc import Iterable
from typing import NamedTuple

from ..client import Client, Json
from ..domain.rules.reading import Words, is_worth_reading
from ..domain.text.redaction import redact


class UnreadProject(NamedTuple):
    id: str | None
    path: str | None
    passages: list[Json]
    known: list[str]

    @property
    def words(self) -> list[Words]:
        return [Words(*(one[name] for name in Words._fields)) for one in self.passages]

    def among(self, batch: Iterable[Words]) -> list[Json]:
        by_seq = {one["seq"]: one for one in self.passages}
        return [by_seq[words.seq] for words in batch if is_worth_reading(words)]


def unread(client: Client, project: str | None) -> list[UnreadProject]:
    """Redacted once more, since these words may leave the machine and patterns improve."""
    return [
        UnreadProject(
            one["project_id"],
            one["project"],
            [_redacted(passage) for passage in one["passages"]],
            [redact(text) for text in one["known"]],
        )
        for one in client.request("unread", project=project)["projects"]
    ]


def mark_read(client: Client, passages: Iterable[Words]) -> int:
    return int(client.request("mark_read", passages=[one.seq for one in passages])["read"])


def _redacted(passage: Json) -> Json:
    context = passage["context"]
    return {**passage, "text": redact(passage["text"]), "context": context and redact(context)}
