"""The one resolver: from a folder, a name or an event to the id of its project."""

import os
from collections.abc import Awaitable, Callable

from ..base.errors import BadInput
from ..messages.channels import LatestValue, Outbox
from ..messages.events import AgentEvent, BaseEvent, SessionStarted, Statement, Turn, Workspace
from ..messages.projects import (
    Checkout,
    ProjectMap,
    ProjectQuestion,
    RegisterCheckout,
    RegisterName,
)
from .checkouts import ProjectFinder, is_in_git
from .runtime import Worker

_MAX_SESSIONS = 1024
_SHELLS = ("bash", "zsh")


class ProjectResolver:
    """Resolves against the map that memory publishes.

    With `memory`, it has each new project or alias recorded before it answers. Without, it never
    waits for the writer, and gives the id that a new project would get. `start_of` looks up where
    a session was started, for one that began before this run.
    """

    def __init__(
        self,
        projects: LatestValue[ProjectMap],
        memory: Outbox[ProjectQuestion] | None = None,
        start_of: Callable[[str], Awaitable[str | None]] | None = None,
    ) -> None:
        self._projects, self._memory, self._start_of = projects, memory, start_of
        self._finder, self._worker = ProjectFinder(), Worker(gives_way=False)
        self._home = os.path.expanduser("~")
        self._started_in: dict[str, str | None] = {}

    async def known(self) -> ProjectMap:
        while self._projects.value is None:  # memory is still opening the store
            await self._projects.changed()
        return self._projects.value

    async def of_argument(self, given: str) -> str:
        """The project that an absolute folder, a name or an id stands for."""
        if _is_folder(given):
            return (await self.of_folder(given))[0]
        known = await self.known()
        project = known.get(given)
        named = [project] if project else known.by_name.get(given, [])
        if len(named) > 1:
            if self._memory is None:
                ids = " or ".join(one.id for one in named)
                raise BadInput(f"{len(named)} projects are named {given}; give a path, or {ids}")
            await self._memory.ask(RegisterName(given))
        return named[0].id if len(named) == 1 else given

    async def of_folder(
        self, folder: str, workspace: Workspace | None = None
    ) -> tuple[str, Checkout]:
        known = await self.known()
        checkout, found = await self._worker.run(self._finder.find, known, folder, workspace)
        is_new = found.absorbs or known.projects.get(found.project.id) != found.project
        if self._memory and is_new:
            return await self._memory.ask(RegisterCheckout(checkout)), checkout
        return found.project.id, checkout

    async def of_event(self, event: BaseEvent) -> tuple[str | None, Checkout | None]:
        """The event's project, and its checkout if a folder decided it."""
        cwd = event.cwd if isinstance(event, AgentEvent | Statement) else None
        given = event.project or cwd
        if not given:
            return None, None
        if not _is_folder(given):
            return await self.of_argument(given), None
        is_in_session = isinstance(event, AgentEvent) and not event.project
        if isinstance(event, SessionStarted) and event.source in (None, "startup", "resume"):
            self._note_start(event.session, given)
        if is_in_session or (isinstance(event, Turn) and event.workspace):
            given = await self._anchor(given, event)
        elif not event.project and not await self._worker.run(is_in_git, given):
            # Outside git a statement is global, unless an agent makes it where its session works.
            is_agents = isinstance(event, Statement) and event.source == "agent"
            if not is_agents or given == self._home or given not in (await self.known()).by_path:
                return None, None
        return await self.of_folder(given, event.workspace)

    async def _anchor(self, cwd: str, event: BaseEvent) -> str:
        """Outside git, the folder in which the host was started stands for wherever it is now."""
        session = event.session
        start = event.workspace.folder if event.workspace else self._started_in.get(session or "")
        if start == cwd or not (start or session) or await self._worker.run(is_in_git, cwd):
            return cwd
        if session and not start and session not in self._started_in:
            if self._start_of and cwd not in (await self.known()).by_path:
                start = await self._start_of(session)
            # An agent's first folder stands in for a start that was missed. A shell may roam.
            is_agent = getattr(event, "host", None) not in (None, *_SHELLS)
            self._note_start(session, start or (cwd if is_agent else None))
        return start if start and _is_folder(start) else cwd

    def _note_start(self, session: str | None, folder: str | None) -> None:
        if session:
            self._started_in.pop(session, None)
            self._started_in[session] = folder
        if len(self._started_in) > _MAX_SESSIONS:
            del self._started_in[next(iter(self._started_in))]


def _is_folder(given: str) -> bool:
    return os.path.isabs(given) and "\0" not in given
