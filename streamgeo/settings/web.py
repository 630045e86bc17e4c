"""Settings of the HTTP API and the web app."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class WebSettings:
    pass
