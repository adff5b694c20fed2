"""The routes. The server renders each view whole, and the scripts only merge in what changed."""

import hashlib
import secrets
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, get_args
from urllib.parse import parse_qsl, urlsplit

import jinja2
import trio
from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ...base.errors import RiffleError
from ...base.times import MINUTE
from ...client import Client, Json
from ...domain.triage.editing import LONGEST_WORDING
from ...messages.memories import Kind
from ..cli.deliveries import EVIDENCE, OCCASIONS
from ..review_session import ReviewSession
from . import actions
from .memories import memory, search
from .pipeline import pipeline
from .projects import HOSTS, PARTS, projects
from .review import review
from .sessions import sessions
from .visit import LONGEST_QUERY, NO_PROJECT, Trouble, Visit
from .wording import FILTERS, sentence

View = Callable[[Visit], Awaitable[Json]]

_HERE = Path(__file__).parent
_TABS: dict[str, View] = {
    "/": review,
    "/search": search,
    "/pipeline": pipeline,
    "/projects": projects,
    "/sessions": sessions,
}
_BEYOND_THE_STORE = (review, pipeline)  # these change with no commit, so a refresh draws them anew
_NOTICES_KEPT = 100


class Notice(NamedTuple):
    tone: str
    text: str


def build(client: Client, token: str) -> Starlette:
    site = _Site(client, token)
    views = _TABS | {"/memories/{id}": memory}
    return Starlette(
        routes=[
            *(Route(path, partial(site.show, view)) for path, view in views.items()),
            Route("/decide", site.decide, methods=["POST"]),
            Route("/act", site.act, methods=["POST"]),
            Mount("/static", StaticFiles(directory=_HERE / "static")),
        ]
    )


class _Site:
    def __init__(self, client: Client, token: str) -> None:
        self._client, self._token = client, token
        self._session = ReviewSession(client)
        self._one_action_at_a_time = trio.CapacityLimiter(1)
        self._notices: dict[str, Notice] = {}  # each is shown once, by the address that names it
        self._templates = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_HERE / "templates"),
            autoescape=True,
            auto_reload=False,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters.update(FILTERS)
        self._templates.tests["trouble"] = lambda value: isinstance(value, Trouble)
        self._templates.globals.update(
            tabs={view.__name__: path for path, view in _TABS.items()},
            store_key=hashlib.sha256(repr(client.home.root).encode()).hexdigest()[:12],
            LONGEST_QUERY=LONGEST_QUERY,
            LONGEST_SHOWN=LONGEST_WORDING,
            NO_PROJECT=NO_PROJECT,
            PARTS=PARTS,
            KINDS=[(kind, kind) for kind in get_args(Kind)],
            HOSTS=[(host, host) for host in HOSTS],
            OCCASIONS=OCCASIONS,
            EVIDENCE=EVIDENCE,
        )
        for name in self._templates.list_templates():  # so that no first visit waits for it
            self._templates.get_template(name)

    async def show(self, view: View, request: Request) -> Response:
        visit = Visit(self._client.home, self._token, request.url.path, request.query_params)
        context: dict[str, Any] = {"tab": view.__name__, "template": view.__name__}
        try:
            visit.status = await visit.ask("status")
        except RiffleError as error:
            context |= {"template": "base", "outage": str(error)}
        else:
            if not isinstance(overview := await visit.panel(visit.ask("overview")), Trouble):
                visit.overview = overview
            context["revision"] = revision = _revision_of(visit)
            if request.headers.get("x-revision") == revision:
                return Response(status_code=204)
            context |= await view(visit)
            visit.is_settled &= view not in _BEYOND_THE_STORE
        html = self._templates.get_template(f"{context['template']}.html").render(
            context,
            visit=visit,
            status=visit.status,
            notice=self._notices.pop(visit.query.get("notice", ""), None),
            latest_decision=self._session.latest,
        )
        return HTMLResponse(html, 503 if "outage" in context else 200)

    async def decide(self, request: Request) -> Response:
        form = QueryParams(await request.body())
        place = {name: form.get(name, "") for name in ("only", "item", "at")}
        visit = Visit(self._client.home, self._token, "/", place)
        notice, done = await self._carry_out(
            visit, partial(actions.decide, self._client, self._session, form)
        )
        changes = {"item": done.show} if done else {}
        return RedirectResponse(visit.here(notice=notice, **changes), 303)

    async def act(self, request: Request) -> Response:
        form = QueryParams(await request.body())
        back = urlsplit(form.get("back", ""))
        path = back.path if back.path in _TABS else None
        visit = Visit(self._client.home, self._token, path or "", dict(parse_qsl(back.query)))
        notice, done = await self._carry_out(visit, partial(actions.act, self._client, form))
        id = done.show if done else form.get("id")
        if path:
            return RedirectResponse(visit.here(notice=notice, memory=id), 303)
        return RedirectResponse(
            visit.url(f"/memories/{id}" if id else "/search", notice=notice), 303
        )

    async def _carry_out(
        self, visit: Visit, action: Callable[[], actions.Done]
    ) -> tuple[str, actions.Done | None]:
        """The key of the notice that tells what came of it, and what was done, if anything."""
        done = None
        try:
            # A stopped service would be started, and a frozen one would act long afterwards.
            await visit.ask("status")
            done = await trio.to_thread.run_sync(action, limiter=self._one_action_at_a_time)
            notice = Notice("done", done.notice)
        except RiffleError as error:
            notice = Notice("refused", sentence(str(error)))
        self._notices[key := secrets.token_hex(4)] = notice
        if len(self._notices) > _NOTICES_KEPT:
            del self._notices[next(iter(self._notices))]
        return key, done


def _revision_of(visit: Visit) -> str:
    """The same for as long as a view of the store would be drawn the same."""
    status = visit.status
    states = [actor["state"] for actor in status["actors"]]
    facts = status["pid"], status["pending"], status["paused"], states, time.time() // MINUTE
    return hashlib.sha256(repr((facts, visit.overview.get("revision"))).encode()).hexdigest()[:16]
