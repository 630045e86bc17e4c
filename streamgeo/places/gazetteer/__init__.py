"""The places that streamgeo knows, by name and by id."""

from functools import lru_cache
from pathlib import Path

from streamgeo.places.gazetteer.builtin import builtin_folder
from streamgeo.places.gazetteer.core import Gazetteer, Place
from streamgeo.settings.places import PlaceSettings

__all__ = ["Gazetteer", "Place", "load_gazetteer"]


def load_gazetteer(settings: PlaceSettings) -> Gazetteer:
    """The built-in or the imported gazetteer, with the user's own places."""
    return _load(settings.gazetteer)


@lru_cache(4)
def _load(folder: Path | None) -> Gazetteer:
    return Gazetteer(folder or builtin_folder())
