"""Middleware that admits only the person who started the page.

Any site open in the browser can send requests to loopback, and any local user can connect. The
token travels in the URL, because a cookie would also be sent to every other port on this host.
"""

from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guarded(app: ASGIApp, token: str, port: int) -> ASGIApp:
    hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    def reason_to_refuse(request: HTTPConnection) -> str | None:
        host = request.headers.get("host")
        if host not in hosts:
            return "This page answers only to its loopback address."
        if request.headers.get("origin") not in (None, f"http://{host}"):
            return "This page takes no requests from other sites."
        if not compare_digest(request.query_params.get("token", "").encode(), token.encode()):
            return "The token is missing or old. Open the address that `riffle ui` printed."
        return None

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
                if message["status"] == 200 and scope["path"].startswith("/static/"):
                    # Their addresses hold the token, which is new in each run.
                    MutableHeaders(scope=message)["Cache-Control"] = "private, max-age=86400"
            await send(message)

        if scope["type"] == "lifespan":
            await app(scope, receive, send)
        elif refusal := reason_to_refuse(HTTPConnection(scope)):
            await PlainTextResponse(refusal, 403)(scope, receive, send_with_headers)
        else:
            await app(scope, receive, send_with_headers)

    return guard
