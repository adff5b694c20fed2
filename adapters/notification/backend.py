"""What a source of file notification must offer."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Protocol


@dataclass(slots=True)
class Activity:
    """The paths to look at. Event types are unreliable, so callers check the file system."""

    paths: set[str] = field(default_factory=set)
    stale: set[str] = field(default_factory=set)  # directories whose events may have been lost
    refused: set[str] = field(default_factory=set)  # directories that could not be watched


class Backend(Protocol):
    """Reports on single directories, never trees: that is what makes pruning real.

    One task drives a back end. All but `wait` may block, and belong in a thread.
    """

    reports_losses: bool

    @property
    def watched(self) -> Collection[str]: ...

    def watch(self, directory: str) -> bool:
        """Follow the entries of `directory`, or answer False. Asking twice does no harm."""

    def unwatch(self, directory: str) -> None: ...

    def apply(self) -> None:
        """Make the watches asked for so far take effect, where they do not at once."""

    async def wait(self) -> None:
        """Return when there is something to `read`."""

    def read(self) -> Activity:
        """Everything that has happened since the last call."""

    def close(self) -> None: ...
