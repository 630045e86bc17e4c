"""The places to offer for what has been typed so far."""

import numpy as np

from streamgeo.query.condition import located
from streamgeo.query.results import Suggestion
from streamgeo.query.view import View
from streamgeo.topics.features import name_key

MAX_SUGGESTIONS = 50
_DISTRICTS = ("admin2", "admin3")


def suggestions(view: View, typed: str) -> list[Suggestion]:
    """The best first. A district is left out if a town in it has its name."""
    by_id = view.gazetteer.get(typed.strip())
    places = [by_id] if by_id else view.gazetteer.suggest(typed, MAX_SUGGESTIONS)
    twins = {
        area["place_id"]
        for place in places
        for area in place.ancestors
        if area["name"] == place.name and area["kind"] in _DISTRICTS
    }
    places = [place for place in places if place.place_id not in twins]
    keys = np.array([name_key(place.place_id) for place in places], np.uint64)
    documents = view.statistics.documents_with(keys).tolist()
    found = [Suggestion(*located(p), n) for p, n in zip(places, documents, strict=True)]
    found.sort(key=lambda place: -place.documents)
    if found and found[0].name.casefold() == typed.strip().casefold():
        name = found[0].name
        found.sort(key=lambda place: place.name != name)
    return found
