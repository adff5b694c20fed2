"""Standing rules, the person's own words, and the requests that read or change them."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from .events import PromptOccasion
from .memories import Memory
from .requests import StoreRequest

RuleState = Literal["active", "unconfirmed", "overturned", "expired", "retired"]
RuleOrigin = Literal[
    "prompt",  # found by a pattern in what the person typed
    "remembered",  # stored by the person on purpose
    "proposed",  # read out of the person's words by an agent
    "agent",  # an agent's own statement
    "file",  # a line of an instruction file, kept while it disagrees with another rule
    "team",  # shared by a teammate, through a server
]
RuleScope = Literal["project", "global"]


class ParsedRule(Struct, frozen=True):
    """What a sentence lays down. `avoid`, `prefer` and `condition` are phrases of it."""

    kind: Literal["correction", "statement"]
    text: str  # as it was said
    avoid: str = ""
    prefer: str = ""
    condition: str = ""  # "for installs", "before merging"
    is_certain: bool = False  # whether the wording shows that it is meant to last
    claim: str = ""  # a digest that plain rewordings share


class Rule(Struct, frozen=True):
    """A stored rule. `id` is that of its memory, and times are seconds since the epoch."""

    id: str
    project: str | None
    session: str | None
    parsed: ParsedRule
    state: RuleState
    origin: RuleOrigin
    is_global: bool
    is_approved: bool
    pinned: bool
    until: float | None
    said_at: float
    changed_at: float
    author: str | None = None  # the teammate who shared it

    @property
    def is_teammates(self) -> bool:
        """Whether it is a teammate's, which the person has not made their own by approving it."""
        return self.origin == "team" and not self.is_approved

    @property
    def is_personal(self) -> bool:
        """Whether a person said or approved it."""
        return self.is_approved or self.origin not in ("agent", "proposed", "team")


class RuleMemory(Memory, frozen=True, kw_only=True):
    """A rule as clients see it."""

    state: RuleState
    pinned: bool
    until: datetime | None
    origin: RuleOrigin
    scope: RuleScope
    times_said: int = 1


class Passage(Struct, frozen=True):
    """What the person typed on one occasion. `context` is the question or the refused call."""

    seq: int
    id: str
    project: str | None
    session: str | None
    at: float
    occasion: PromptOccasion
    context: str | None
    text: str


class FileRule(Struct, frozen=True):
    """A rule in an instruction file. `at` is when the file was last saved."""

    path: str
    parsed: ParsedRule
    at: float


class ListRules(StoreRequest[dict[str, list[RuleMemory]]], frozen=True, tag="rules"):
    """The rules in force, each claim once, or with `all` every rule in every state."""

    project: str | None = None
    all: bool = False


class EditMemory(StoreRequest[Memory], frozen=True, tag="edit"):
    id: str
    text: str | None = None
    fix: str | None = None
    until: datetime | None = None
    undated: bool = False  # take the date off


class PinRule(StoreRequest[Memory], frozen=True, tag="pin"):
    id: str


class UnpinRule(StoreRequest[Memory], frozen=True, tag="unpin"):
    id: str


class RetireRule(StoreRequest[Memory], frozen=True, tag="retire"):
    id: str


class ProjectRules(Struct, frozen=True):
    """The rules in force in a project, and the folders that its instruction files may be in."""

    project: str
    folders: tuple[str, ...]
    rules: list[Rule]
    file_rules: list[Rule]


class RulesByProject(StoreRequest[list[ProjectRules]], frozen=True):
    pass


class RecordFileClashes(StoreRequest[None], frozen=True):
    """Lines of instruction files, each with the id of a rule that it disagrees with.

    `gone` are the ids of lines that were recorded earlier and are in no file now.
    """

    project: str
    clashes: tuple[tuple[FileRule, str], ...]
    gone: tuple[str, ...]
