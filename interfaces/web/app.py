"""The routes. Every page is rendered whole and works without its script."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2
import trio
from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ...base.errors import BadInput, RiffleError
from ...client import Client, Json
from ..review_session import ReviewSession, Verb
from . import views
from .plot import bars_of

View = Callable[[Client, QueryParams], Json]
_HERE = Path(__file__).parent


def build(client: Client, token: str) -> Starlette:
    session = ReviewSession(client)
    notices: list[tuple[str, str]] = []  # shown once, on the page that follows a decision
    one_decision_at_a_time = trio.CapacityLimiter(1)

    def url(path: str, **query: object) -> str:
        given = {name: value for name, value in query.items() if value}
        return f"{path}?{urlencode({'token': token, **given})}"

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(url=url, token=token)
    templates.filters.update(views.FILTERS)

    def page(name: str, view: View, request: Request) -> Response:
        """Not async, so Starlette gives it a thread, where the client may block."""
        context: dict[str, Any] = {"tab": name}
        try:
            # `status` never starts the service, so an open page does not undo `riffle stop`.
            status = client.status()
            if not status["running"]:
                raise RiffleError("Riffle is not running; start it with `riffle start`")
            context |= view(client, request.query_params)
        except RiffleError as error:
            html = templates.get_template("trouble.html").render(context, trouble=str(error))
            return HTMLResponse(html, 400 if isinstance(error, BadInput) else 503)
        said, notices[:] = notices[:], []
        bars = bars_of(status["timeline"], time.time())
        context.update(status=status, bars=bars, notices=said, can_undo=session.can_undo)
        return HTMLResponse(templates.get_template(f"{name}.html").render(context))

    def apply_form(form: QueryParams) -> str | None:
        """Do what the form says, and give the item to show next."""
        action, _, keep = form.get("action", "").partition(":")
        if action == "undo":
            names = session.undo()
            back = f"{names[0]} is" if len(names) == 1 else f"{len(names)} items are"
            notices.append(("done", f"{back} pending again"))
            return names[0]
        verb: Verb = "promote" if action == "promote" else "reject"
        if action != verb:
            raise BadInput("The action must be promote, reject or undo")
        names = ([] if keep else form.getlist("marked")) or form.getlist("item")
        detail = {"keep": keep} if verb == "promote" else {"reason": form.get("reason")}
        given = {name: value for name, value in detail.items() if value}
        notices.append(("done", session.decide(verb, names, **given)))
        return form.get("next" if form.get("item") in names else "item")

    async def decide(request: Request) -> Response:
        form = QueryParams(await request.body())
        try:
            item = await trio.to_thread.run_sync(apply_form, form, limiter=one_decision_at_a_time)
        except RiffleError as error:
            notices.append(("refused", str(error)))
            item = form.get("item")
        return RedirectResponse(url("/", only=form.get("only"), item=item), 303)

    return Starlette(
        routes=[
            Route("/", partial(page, "review", views.review)),
            Route("/search", partial(page, "search", views.search)),
            Route("/pipeline", partial(page, "pipeline", views.pipeline)),
            Route("/decide", decide, methods=["POST"]),
            Mount("/static", StaticFiles(directory=_HERE / "static")),
        ]
    )
