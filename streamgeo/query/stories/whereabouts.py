"""Where a story happens: its documents' places, pooled."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from streamgeo.query.briefs import Brief, Path, Spot
from streamgeo.query.stories.results import StoryPlace

if TYPE_CHECKING:
    from streamgeo.places.gazetteer import Place

_PLACES = 5
_LEAST_SHARE = 0.05  # of the votes: a place with fewer is likely a wrong pin
# To be the focus, a part needs this share of the votes for all the parts of its area, and this
# share of those for the area as a whole.
_OF_THE_PARTS, _OF_THE_WHOLE = 0.55, 0.25
_IF_ALONE = 0.5  # the latter, for a part that only one document is about


def pooled_places(
    documents: Iterable[Brief], find: Callable[[str], "Place"]
) -> tuple[StoryPlace | None, list[StoryPlace]]:
    """The focus, and the strongest places. `find` gives an area that no document is itself about.

    Each document has one vote, shared among its places. The focus is found by starting at the
    country with the most, and going down for as long as one part stands out.
    """
    own, within = defaultdict[Path, float](float), defaultdict[Path, float](float)
    known: dict[Path, Spot] = {}
    backers = defaultdict[Path, int](int)
    for document in documents:
        for path, known[path], share in document.about:
            own[path] += share
            backers[path] += 1
    if not own:
        return None, []
    for path, votes in own.items():
        for depth in range(1, len(path) + 1):
            within[path[:depth]] += votes

    focus: Path = ()
    while parts := {path: votes for path, votes in within.items() if path[:-1] == focus}:
        best = max(parts, key=parts.__getitem__)
        least = max(_OF_THE_PARTS * sum(parts.values()), _OF_THE_WHOLE * within.get(focus, 0))
        if sum(n for path, n in backers.items() if path[: len(best)] == best) == 1:
            least = max(least, _IF_ALONE * within.get(focus, 0))
        if focus and parts[best] < least:
            break
        focus = best

    total = sum(own.values())
    others = [
        (path, votes)
        for path, votes in own.items()
        if path != focus[: len(path)] and votes >= _LEAST_SHARE * total
    ]
    others.sort(key=lambda pair: -pair[1])
    found = [
        StoryPlace(path[-1], *(known.get(path) or _spot(find(path[-1]))), round(votes / total, 3))
        for path, votes in [(focus, within[focus]), *others[: _PLACES - 1]]
    ]
    return found[0], found


def _spot(place: "Place") -> Spot:
    return place.name, place.kind, place.country, place.lat, place.lon
