"""Settings of the HTTP API and the web app."""

from dataclasses import dataclass

from streamgeo.settings.field import setting


@dataclass(frozen=True, kw_only=True)
class WebSettings:
    host: str = setting("127.0.0.1", "The address to listen on. Any but loopback needs a token.")
    port: int = setting(8000, "The port to listen on; 0 takes any.", minimum=0, maximum=65535)
    token: str | None = setting(None, "The secret that every request must carry.", secret=True)
    tiles: str | None = setting(
        None, "A tile server for the map, as https://HOST/{z}/{x}/{y}.png.", secret=True
    )
    tiles_credit: str | None = setting(None, "The credit that the tile server asks for, as text.")
