"""Queries, hits and vectors."""

from typing import Annotated

from msgspec import Meta, Struct

from .memories import Kind, Limit, Memory
from .requests import Request, StoreRequest


class Hit(Memory, frozen=True, omit_defaults=True):
    score: float
    matched: tuple[str, ...]  # the words of the memory that the query's words met
    restatements: int  # other memories that say the same, and are left out
    contradicts: tuple[str, ...]
    is_cut: bool = False  # `text` is an excerpt, to fit the budget
    explain: dict[str, float] | None = None


class SearchResult(Struct, frozen=True):
    hits: list[Hit]
    nearest: list[Hit]  # when there are no hits, the closest memories
    keywords_only: bool  # there is no model, or it or the index was not ready in time
    corrected: dict[str, str] = {}  # each word taken for a typo, and what was searched for instead


class Recall(Request[SearchResult], frozen=True, tag="recall"):
    owner = "recall"
    query: str
    limit: Limit = 10  # 0 for as many as there can be
    project: str | None = None
    kind: Kind | None = None
    min_score: Annotated[float, Meta(ge=0, le=1)] | None = None
    budget: Limit | None = None
    explain: bool = False
    cwd: str | None = None  # its project comes first
    here: str | None = None  # the id of that project, which the gateway fills in
    here_only: bool = False  # only the project of `cwd`, global memories and the wiki
    patience: Annotated[float, Meta(ge=0)] = 10  # seconds to wait for the model to load
    without: tuple[str, ...] = ()  # stages of ranking to leave out, to see what they add
    is_unasked: bool = False  # for a prompt: no turns, and nothing that routine words would find


class PurgeIndex(Request[None], frozen=True):
    """Answered once the index's files hold nothing of the memories that are gone."""


class QueryVector(Struct, frozen=True):
    """`background` is the cosine that text unrelated to the query reaches.

    `routine` is the closeness of the nearest of the prompts that people type all day.
    """

    model: str
    vector: bytes  # float32
    background: float
    routine: float


class EmbedQuery(Request[QueryVector], frozen=True):
    """`Unavailable` if there is no model, or it is not loaded within `patience` seconds."""

    text: str
    patience: float


class KnownWords(Request[list[str]], frozen=True):
    """Those that the model knows as whole words."""

    words: list[str]
    patience: float


class EmbedTexts(Request[list[list[float]]], frozen=True, tag="embed_texts"):
    """A unit vector for each text."""

    owner = "embedder"
    texts: list[str]


EmbedderRequest = EmbedQuery | KnownWords | EmbedTexts


class Unembedded(Struct, frozen=True):
    memory: int
    revision: int
    title: str | None
    text: str


class Embedded(Struct, frozen=True):
    memory: int
    revision: int
    passages: int
    vectors: bytes  # float32


class SaveVectors(StoreRequest[None], frozen=True):
    is_durable = False
    model: str
    memories: list[Embedded]
