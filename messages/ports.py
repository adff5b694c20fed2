"""What an actor is given beside its inbox."""

from typing import Protocol

from msgspec import Struct
from structlog.typing import FilteringBoundLogger

from ..config.home import Home
from ..config.settings import Settings
from .supervision import ActorStatus, Insight


class Ports(Struct, frozen=True, kw_only=True):
    """An actor's subclass adds a field for each edge that the topology gives it, by that name."""

    home: Home
    settings: Settings
    log: FilteringBoundLogger


class Supervision(Protocol):
    """The supervisor, as the gateway sees it."""

    names: tuple[str, ...]

    def actors(self) -> list[ActorStatus]: ...

    def posted(self) -> dict[str, object]: ...

    def outage_of(self, name: str) -> Insight | None: ...

    def is_idle(self) -> bool: ...

    def crash(self, name: str, fault: str | None = None) -> None: ...
