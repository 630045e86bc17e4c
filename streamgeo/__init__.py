"""Geoparse news and tweets as they stream, and search them by place and topic."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamgeo.async_index import AsyncIndex
    from streamgeo.document import Document, Mention
    from streamgeo.errors import StreamgeoError
    from streamgeo.index import Index
    from streamgeo.places.geoparser import Geoparser
    from streamgeo.settings import Settings

__all__ = ["AsyncIndex", "Document", "Geoparser", "Index", "Mention", "Settings", "StreamgeoError"]

_HOMES = {
    "AsyncIndex": "async_index",
    "Document": "document",
    "Geoparser": "places.geoparser",
    "Index": "index",
    "Mention": "document",
    "Settings": "settings",
    "StreamgeoError": "errors",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `streamgeo --help` does not wait for NumPy and Numba.
    if name not in _HOMES:
        raise AttributeError(f"module 'streamgeo' has no attribute {name!r}")
    return getattr(import_module(f"streamgeo.{_HOMES[name]}"), name)
