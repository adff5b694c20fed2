"""What the supervisor reports, and what an actor tells it of itself."""

from typing import Literal

from msgspec import Struct

from .requests import Request

State = Literal["starting", "running", "degraded", "restarting", "parked", "stopped"]


class Tick(Struct, frozen=True):
    """Time has passed: see `Inbox.tick_every`."""


class CatchUp(Request[None], frozen=True):
    """Do now whatever work is waiting on a timer, and answer when it is done."""


class Insight(Struct, frozen=True):
    """Something about the system that a person should know. `type` and `key` identify it."""

    type: str
    message: str
    action: str
    key: str = ""
    lasting: bool = True
    """False if it is dropped when the service restarts."""


class InsightCleared(Struct, frozen=True):
    """The insight with this `type` and `key` is no longer true."""

    type: str
    key: str = ""


class Crashed(Struct, frozen=True):
    actor: str
    error: str
    restarts: int


class Parked(Struct, frozen=True):
    actor: str
    error: str


class Poisoned(Struct, frozen=True):
    """A message crashed its actor twice."""

    actor: str
    error: str
    message: object

    @property
    def event_id(self) -> str | None:
        return getattr(getattr(self.message, "event", None), "id", None)


Report = Crashed | Parked | Poisoned | Insight | InsightCleared


class PostedStatus(Struct, frozen=True):
    """The fields that one actor adds to `status`. Each has a default."""


InsightUpdate = Insight | InsightCleared


class ActorStatus(Struct, frozen=True):
    name: str
    state: State
    restarts: int
    mailbox: int
    capacity: int
    processed: int
    problem: str | None
    in_flight: int = 0
