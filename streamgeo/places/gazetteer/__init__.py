"""The places that streamgeo knows, by name and by id."""

from functools import lru_cache
from pathlib import Path

from streamgeo.places.gazetteer.builtin import builtin_folder
from streamgeo.places.gazetteer.core import Gazetteer, Place
from streamgeo.places.gazetteer.places_file import apply_places_file
from streamgeo.settings.places import PlaceSettings

__all__ = ["Gazetteer", "Place", "load_gazetteer"]


def load_gazetteer(settings: PlaceSettings) -> Gazetteer:
    """The built-in or the imported gazetteer, with the user's own places.

    Calls share one object, until the files behind it change.

    >>> load_gazetteer(PlaceSettings()).find("Paris, TX").label
    'Paris, Texas, United States'
    """
    folder, places_file = settings.gazetteer, settings.places_file
    return _load(folder, places_file, (_version(folder), _version(places_file)))


def _version(path: Path | None) -> tuple[int, ...]:
    try:
        status = path.stat() if path else None
    except OSError:  # opening it will say what is wrong
        status = None
    return (status.st_ino, status.st_mtime_ns, status.st_size) if status else ()


@lru_cache(4)
def _load(folder: Path | None, places_file: Path | None, _versions: object) -> Gazetteer:
    gazetteer = Gazetteer(folder or builtin_folder())
    if places_file:
        apply_places_file(gazetteer, places_file)
    return gazetteer
