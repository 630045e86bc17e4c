"""What the commands that query share: reading places from arguments, and wording answers."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from streamgeo.cli.output import note
from streamgeo.errors import NotFoundError
from streamgeo.query.results import Hit, Taken
from streamgeo.settings import Settings

if TYPE_CHECKING:
    from streamgeo.places.gazetteer import Gazetteer

_TITLE = 80  # characters in a table
_LONGEST_NAME = 6  # words


def place_names(arguments: Sequence[str] | None, settings: Settings) -> list[str]:
    """The places typed, with the names that the shell has split put together again.

    >>> place_names(["Paris,", "Texas", "New", "York", "Lyon"], Settings())
    ['Paris, Texas', 'New York', 'Lyon']
    """
    from streamgeo.places.gazetteer import load_gazetteer

    left, names = [word for word in arguments or () if word.strip()], list[str]()
    while left:
        lengths = range(min(len(left), _LONGEST_NAME), 1, -1)
        n = next((n for n in lengths if _is_one_name(load_gazetteer(settings), left[:n])), 1)
        name, left = " ".join(left[:n]), left[n:]
        names.append(f"{names.pop()} {name}" if names and names[-1].endswith(",") else name)
    return names


def _is_one_name(gazetteer: "Gazetteer", words: Sequence[str]) -> bool:
    """`find` alone would also read "Texas Oklahoma" as a county and its state."""
    name = " ".join(words).rstrip(",")
    if "," not in name and (starting := gazetteer.suggest(name)):
        with suppress(NotFoundError):
            place = gazetteer.find(name)
            whole = place.place_id in {other.place_id for other in starting}
            return whole and place.name.lower() != words[0].lower()
    return False


def say_places(places: Iterable[Taken], *, only_surprises: bool) -> None:
    for place in places:
        if place.note or not only_surprises:
            note(f"{place.query}: {place.label} (id {place.place_id}). {place.note or ''}".strip())


def headline(hit: Hit) -> str:
    title = hit.title or hit.snippet
    return title if len(title) <= _TITLE else f"{title[: _TITLE - 1]}…"


def counted(number: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "place"), counted(2603, "document")
    ('1 place', '2,603 documents')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
