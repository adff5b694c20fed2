"""One request for a view: its address, its way to the service, and its panels."""

from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Mapping
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlencode

import trio

from ...base.errors import BadInput, RiffleError
from ...client import Json
from ...config.home import Home
from ..cli.output import short_path
from . import service_link

NO_PROJECT = "~"  # stands for the global memories in an address: no project's name begins so
LONGEST_QUERY = 2000

_PASSING = ("token", "notice", "shown")


class Trouble(NamedTuple):
    """Stands in for a panel's data. `is_missing` if what was asked for does not exist."""

    message: str
    is_missing: bool = False


class Visit:
    def __init__(self, home: Home, token: str, path: str, query: Mapping[str, str]) -> None:
        self.home, self.token, self.path = home, token, path
        self.query = {name: value[:LONGEST_QUERY] for name, value in query.items()}
        self.is_cut = self.query != dict(query)
        self.status: Json = {}
        self.overview: Json = {"projects": {}}
        self.is_settled = True
        """False if the same address may show more in a moment, though the store is unchanged."""
        self.subject: dict[str, object] = {}
        """What the view chose to show. A refresh asks for that again, and not for the first."""

    async def ask(self, op: str, **fields: object) -> Any:
        return await service_link.ask(self.home, op, **fields)

    async def panel(self, fetch: Awaitable[Any]) -> Any:
        """A panel's data, or the `Trouble` that takes its place."""
        try:
            return await fetch
        except BadInput as refusal:
            return Trouble(str(refusal), is_missing=True)
        except RiffleError as error:
            self.is_settled = False
            return Trouble(str(error))

    async def panels(self, **fetches: Callable[[], Awaitable[Any]]) -> dict[str, Any]:
        """Several panels at once, so that none waits for another's actor."""
        found = {}

        async def fill(name: str) -> None:
            found[name] = await self.panel(fetches[name]())

        async with trio.open_nursery() as nursery:
            for name in fetches:
                nursery.start_soon(fill, name)
        return found

    def choice(self, name: str, among: Collection[str]) -> str | None:
        return given if (given := self.query.get(name)) in among else None

    def number(self, name: str) -> int:
        given = self.query.get(name, "")
        return int(given) if given.isdecimal() and len(given) < 10 else 0

    def url(self, path: str, /, **query: object) -> str:
        given = {name: value for name, value in query.items() if value}
        return f"{path}?{urlencode({'token': self.token, **given})}"

    def here(self, /, **changes: object) -> str:
        kept = {name: value for name, value in self.query.items() if name not in _PASSING}
        return self.url(self.path, **kept | changes)

    @cached_property
    def project_names(self) -> dict[str, str]:
        """By id. Those that share a name are told apart by where they are."""
        projects = self.overview["projects"]
        uses = Counter(one["name"] for one in projects.values())
        return {
            id: one["name"] + f" ({short_path(one['place'] or id)})" * (uses[one["name"]] > 1)
            for id, one in projects.items()
        }
