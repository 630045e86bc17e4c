"""Running the app on a socket."""

import logging
import socket
import sys
import webbrowser
from contextlib import suppress
from threading import Thread

import uvicorn

from streamgeo.errors import SettingsError, StreamgeoError
from streamgeo.index import Index
from streamgeo.pipeline.agreement import Agreement
from streamgeo.settings import Settings
from streamgeo.web.app import create_app
from streamgeo.web.guard import is_loopback
from streamgeo.web.limits import MAX_URL_BYTES

logger = logging.getLogger(__name__)


class Server(uvicorn.Server):
    """Serves an index, and on stopping ends the event streams, which never end by themselves."""

    def __init__(self, index: Index) -> None:
        self._app = create_app(index)
        config = uvicorn.Config(
            self._app,
            log_level="warning",  # no access log: what a newsroom searches for is private
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=5,
            h11_max_incomplete_event_size=4 * MAX_URL_BYTES,  # so that our message comes first
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._app.state.streams.closed = True
        await super().shutdown(sockets)


def serve(settings: Settings, open_browser: bool = False) -> None:
    """Serve the web app and the API until interrupted."""
    with listen(settings) as listener, Index(settings) as index:
        Agreement(index.store, settings).check()
        server, url = Server(index), _url(listener)
        warming = Thread(target=_warm, args=(index,), daemon=True)
        warming.start()
        print(f"Serving on {url} (API reference: {url}/docs). Ctrl-C stops.", file=sys.stderr)
        if open_browser:
            Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run([listener])
        warming.join()  # before the index closes under it


def listen(settings: Settings) -> socket.socket:
    """A socket on the configured address, unless that would open the index to anyone."""
    host, port = settings.host.strip("[]"), settings.port
    if not settings.token and not is_loopback(host):
        raise SettingsError(
            f"Other machines could reach {host}, so it needs a token. "
            "Set STREAMGEO_TOKEN to a long random text, or leave --host out."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise SettingsError(
            f"Cannot listen on {host}:{port}: {cause}. Choose another --port or --host."
        ) from None
    # asyncio sets this only on sockets of its own; without it small answers wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _warm(index: Index) -> None:
    """Load the catalog, the gazetteer and the kernels, so that no request waits for them."""
    try:
        index.search(k=1)
        index.stories(k=1)
        index.clusters(cell_degrees=90, k=1)
        index.related(text="Hail fell on Lyon overnight.", k=1)
    except StreamgeoError as error:
        logger.warning("Warning: %s", error)
