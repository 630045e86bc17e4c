"""The places that a name can mean, alone or with a parent after it: "Paris, Texas"."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamgeo.places.gazetteer import Gazetteer, schema
from streamgeo.places.sphere import distance_km

MAX_READINGS = 48
_CACHED = 1 << 15
_FAMOUS = 5.5  # the prominence of a city or region that is named without its parent
_BORDER_KM = 300  # places this near an area may be thought of as in it, as disputed ones are

# A shortlist is the bytes of some schema.ENTRY records, so that it can be a key and be joined.
Shortlist = bytes


class Shortlists:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self._gazetteer, self._obscure = gazetteer, gazetteer.places["obscure"]
        self.alone = lru_cache(_CACHED)(self._alone)
        self.initials = lru_cache(_CACHED)(self._initials)
        self.within = lru_cache(_CACHED)(self._within)
        self.beside = lru_cache(_CACHED)(self._beside)

    def _alone(self, name: int) -> Shortlist:
        """A name's best readings. The user's hide all others, and so do the well-known ones."""
        return self._best(self._gazetteer.readings(name))

    def _initials(self, name: int) -> Shortlist:
        """The readings of a dotted name: "L.A." has two words, so it is not Louisiana."""
        readings = self._gazetteer.readings(name)[:MAX_READINGS]
        spelled = (self._gazetteer.place(row).name for row in readings["place"].tolist())
        return self._best(readings[np.array([" " in words for words in spelled])])

    def _best(self, readings: NDArray[Any]) -> Shortlist:
        readings = readings[:MAX_READINGS]
        if len(readings) > 1 and readings["how"][0] == schema.USER:
            readings = readings[readings["how"] == schema.USER]
        rows, obscure = readings["place"], self._obscure
        if len(rows) > 1 and obscure[rows[-1]] > obscure[rows[0]]:
            readings = readings[obscure[rows] == 0]
        return pack(readings["place"], readings["how"])

    def _beside(self, name: int, peers: Shortlist) -> Shortlist:
        """The reading of `name` that is a region like the best of `peers`, in its country."""
        readings, places = self._gazetteer.readings(name)[:MAX_READINGS], self._gazetteer.places
        own, peer = places.take(readings["place"]), places[np.frombuffer(peers, schema.ENTRY)[0][0]]
        alike = (own["kind"] == schema.ADMIN1) & (own["country"] == peer["country"])
        alike &= (readings["how"] == schema.OWN) & (own["id"] != peer["id"])
        return self._best(readings[alike & (peer["kind"] == schema.ADMIN1)])

    def _within(
        self, name: int, parents: Shortlist, comma: bool, listed: bool
    ) -> tuple[Shortlist, Shortlist] | None:
        """The readings of `name` inside one of `parents`, and the parents that hold them.

        Both are empty if the name has no reading even near them. The result is None if the two are
        rather neighbours in a list ("Nevada, Ohio and Utah"), or the second is no parent.
        """
        readings, outer = self._gazetteer.readings(name), np.frombuffer(parents, schema.ENTRY)
        places, areas = (self._gazetteer.places.take(r["place"]) for r in (readings, outer))
        big, kinds = places["kind"][0] <= schema.ADMIN1, areas["kind"]
        city = kinds[0] > schema.ADMIN2 or any(areas["prominence"][kinds == schema.CITY] >= _FAMOUS)
        if (listed and (big or city)) or (big and not comma):
            return None
        county = (kinds == schema.ADMIN2) & ((outer["how"] != schema.SHORT) | (kinds == kinds[0]))
        usable = county | (kinds == schema.ADMIN1) | (kinds == schema.COUNTRY)
        above = np.array([places[level] for level in schema.PARENTS])
        holds = (above[:, :, None] == outer["place"]).any(axis=0) & usable
        holds &= readings["place"][:, None] != outer["place"]
        if big and kinds[0] == schema.COUNTRY:  # "Georgia, US", but not "Mexico, Philippines"
            holds &= places["prominence"][:, None] >= _FAMOUS
        if holds.any():
            return self._best(readings[holds.any(axis=1)]), self._best(outer[holds.any(axis=0)])
        if big or city or listed or not comma or kinds[0] not in (schema.ADMIN1, schema.COUNTRY):
            return None
        apart = distance_km(places["lat"], places["lon"], areas["lat"][0], areas["lon"][0])
        near = apart - 2 * places["radius_km"] < 1.5 * areas["radius_km"][0] + _BORDER_KM
        return None if near[0] else (b"", b"")


def pack(rows: NDArray[Any], hows: NDArray[Any]) -> Shortlist:
    readings = np.zeros(len(rows), schema.ENTRY)  # the padding too, for equal bytes
    readings["place"], readings["how"] = rows, hows
    return readings.tobytes()
