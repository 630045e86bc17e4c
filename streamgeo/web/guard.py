"""Who may ask what: the checks that every request passes before it reaches a route."""

import hmac
from ipaddress import ip_address

from fastapi import Request, Response
from starlette.datastructures import MutableHeaders
from starlette.responses import FileResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streamgeo.web.limits import MAX_URL_BYTES
from streamgeo.web.pages import PAGES, STATIC
from streamgeo.web.responses import failure

_READS = ("GET", "HEAD", "OPTIONS")
_CHALLENGE = {"WWW-Authenticate": "Bearer"}


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine.

    >>> [is_loopback(host) for host in ("localhost", "::1", "0.0.0.0", "127.0.0.1.example.com")]
    [True, True, False, False]
    """
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def session_cookie(token: str) -> tuple[str, str]:
    """The name and value of the cookie that stands for `token` in a browser.

    Browsers share cookies between ports, so the name too depends on the token.
    """
    digest = hmac.new(token.encode(), b"streamgeo session", "sha256").hexdigest()
    return f"streamgeo-{digest[:4]}", digest


class Guard:
    """ASGI middleware that refuses what it should, and adds `headers` to every answer."""

    def __init__(self, app: ASGIApp, token: str | None, headers: dict[str, str]) -> None:
        self._app, self._token, self._headers = app, token, headers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        # Not request.url, which is put together from the Host header.
        path, host = request.scope["path"], request.headers.get("host", "")
        if len(request.scope["raw_path"]) + len(request.scope["query_string"]) > MAX_URL_BYTES:
            return failure(414, f"The URL is past the limit of {MAX_URL_BYTES:,} bytes.")
        # Any site can point its own name at 127.0.0.1, but it will not have the token.
        if not self._token and not is_loopback(_without_port(host)):
            fix = "Use localhost, or set STREAMGEO_TOKEN to serve other names"
            return failure(403, f"The host {host!r} is not this machine. {fix}.")
        if request.method not in _READS and _from_another_site(request):
            return failure(403, "Another site's page may not send anything to this server.")
        if not self._token or _is_public(path) or _knows(request, self._token):
            return None
        if path in PAGES:
            return FileResponse(STATIC / "sign-in.html", 401, _CHALLENGE)
        fix = "Send the header `Authorization: Bearer TOKEN`"
        return failure(401, f"The token is missing or wrong. {fix}.", _CHALLENGE)


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _from_another_site(request: Request) -> bool:
    """Browsers say so in Sec-Fetch-Site or, over plain HTTP to another machine, in Origin."""
    origin = request.headers.get("origin")
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _is_public(path: str) -> bool:
    """The sign-in page needs its style and script, and a supervisor's probe has no token."""
    return path.startswith("/static/") or path == "/api/health"


def _knows(request: Request, token: str) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return hmac.compare_digest(given.strip().encode("latin-1"), token.strip().encode())
    name, value = session_cookie(token)
    return hmac.compare_digest(request.cookies.get(name, "").encode(), value.encode())
