"""The places that a name can mean, alone or with a parent after it: "Paris, Texas"."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import starmap
from struct import Struct

from streamgeo.arrays.dtypes import Records
from streamgeo.places.gazetteer import Gazetteer, schema
from streamgeo.places.resolving.respelling import similar_names
from streamgeo.places.sphere import distance_km

MAX_READINGS = 48
RESPELLED = len(schema.HOWS)  # one more way for a name to belong to a place
_MAX_DOUBTFUL = 1000
_NEVER_RESPELLED = (schema.ABBREVIATION, schema.CODE, schema.DEMONYM)
_CACHED = 1 << 15
_FAMOUS = 5.5  # the prominence of a city or region that is named without its parent
_BORDER_KM = 300  # places this near an area may be thought of as in it, as disputed ones are

# A shortlist is the bytes of some schema.ENTRY records, so that it can be a key and be joined.
Shortlist = bytes
# Unpacked, a reading is a place's row and how the name belongs to it. Most names have a few, for
# which lists are quicker than arrays.
Reading = tuple[int, int]
_ENTRY = Struct("=iB3x")


class Shortlists:
    """`readings` gives a name's ENTRY records, if they come from more than the gazetteer."""

    def __init__(
        self, gazetteer: Gazetteer, readings: Callable[[int], Records] | None = None
    ) -> None:
        self._entries = readings or gazetteer.readings
        self._gazetteer, self.places = gazetteer, gazetteer.places
        self._kind, self._obscure, self._prominence, self._country, *self._parents = (
            self.places[field].data
            for field in ("kind", "obscure", "prominence", "country", *schema.PARENTS)
        )
        self.whole = lru_cache(_CACHED)(self._whole)
        self.respelled = lru_cache(_CACHED)(self._respelled)
        self.initials = lru_cache(_CACHED)(self._initials)
        self.towns = lru_cache(_CACHED)(self._towns)
        self.within = lru_cache(_CACHED)(self._within)
        self._areas = lru_cache(_CACHED)(self._describe_areas)
        self.beside = lru_cache(_CACHED)(self._beside)

    def alone(self, name: int) -> Shortlist:
        """A name's best readings. The user's hide all others, and so do the well-known ones."""
        return self.whole(name)[0]

    def _readings(self, name: int, most: int | None = None) -> list[Reading]:
        return self._entries(name)[:most].tolist()

    def _whole(self, name: int) -> tuple[Shortlist, Shortlist]:
        """What `alone` gives, and the obscure readings that it leaves out."""
        readings = self._readings(name, MAX_READINGS + _MAX_DOUBTFUL)
        shown = self._best(readings)
        rest = readings[len(shown) // _ENTRY.size :][:_MAX_DOUBTFUL]
        if not rest or readings[0][1] == schema.USER:
            return shown, b""
        return shown, pack([reading for reading in rest if self._obscure[reading[0]]])

    def _respelled(self, text: str) -> Shortlist:
        """The towns and areas whose names are spelled nearly like `text`."""
        rows = {
            row
            for name in similar_names(text, self._gazetteer.lexicon)
            for row, how in self._readings(name, _MAX_DOUBTFUL)
            if how not in _NEVER_RESPELLED and self._kind[row] <= schema.ISLAND
        }
        if rows:
            rows -= {row for row, _ in self._readings(self._gazetteer.lookup(text))}
        best = sorted(sorted(rows), key=self._prominence.__getitem__, reverse=True)
        return pack([(row, RESPELLED) for row in best[:_MAX_DOUBTFUL]])

    def _initials(self, name: int) -> Shortlist:
        """The readings of a dotted name: "L.A." has two words, so it is not Louisiana."""
        readings, place = self._readings(name, MAX_READINGS), self._gazetteer.place
        return self._best([(row, how) for row, how in readings if " " in place(row).name])

    def _towns(self, name: int) -> Shortlist:
        """If a region and a famous city share the name, as in "New York", only its towns."""
        readings, kind = _unpack(self.alone(name)), self._kind
        towns = [(r, how) for r, how in readings if kind[r] == schema.CITY and how <= schema.ALIAS]
        shared = min((kind[row] for row, _ in readings), default=None) == schema.ADMIN1
        famous = any(self._prominence[row] >= _FAMOUS for row, _ in towns)
        return self._best(towns) if shared and famous else b""

    def _best(self, readings: list[Reading]) -> Shortlist:
        readings, obscure = readings[:MAX_READINGS], self._obscure
        if readings and readings[0][1] == schema.USER:
            readings = [(row, how) for row, how in readings if how == schema.USER]
        if readings and obscure[readings[-1][0]] > obscure[readings[0][0]]:
            readings = [reading for reading in readings if not obscure[reading[0]]]
        return pack(readings)

    def _beside(self, name: int, peers: Shortlist) -> Shortlist:
        """The reading of `name` that is a region like the best of `peers`, in its country."""
        peer, kind, country = _ENTRY.unpack_from(peers)[0], self._kind, self._country
        if kind[peer] != schema.ADMIN1:
            return b""
        own = [
            r for r, how in self._readings(name, MAX_READINGS) if how == schema.OWN and r != peer
        ]
        alike = [r for r in own if kind[r] == schema.ADMIN1 and country[r] == country[peer]]
        return self._best([(row, schema.OWN) for row in alike])

    def _within(
        self, name: int, parents: Shortlist, comma: bool, listed: bool
    ) -> tuple[Shortlist, Shortlist] | None:
        """The readings of `name` inside one of `parents`, and the parents that hold them.

        Both are empty if the name has no reading even near them. The result is None if the two are
        rather neighbours in a list ("Nevada, Ohio and Utah"), or the second is no parent.
        """
        areas, city = self._areas(parents)
        if not areas or (listed and city):
            return None
        readings, outer = self._readings(name), _unpack(parents)
        big, first = self._kind[readings[0][0]] <= schema.ADMIN1, outer[0][0]
        if big and (listed or not comma):
            return None
        # "Georgia, US", but not "Mexico, Philippines".
        only_famous = big and self._kind[first] == schema.COUNTRY
        inside, holders = [], set[int]()
        for row, how in readings:
            if only_famous and self._prominence[row] < _FAMOUS:
                continue
            if own := {level[row] for level in self._parents} & areas - {row}:
                inside.append((row, how))
                holders |= own
        if inside:
            return self._best(inside), self._best([held for held in outer if held[0] in holders])
        if big or city or listed or not comma:
            return None
        if self._kind[first] not in (schema.ADMIN1, schema.COUNTRY):
            return None
        area, places = self._gazetteer.place(first), self.places.take([row for row, _ in readings])
        apart = distance_km(places["lat"], places["lon"], area.lat, area.lon)
        near = apart[0] - 2 * places["radius_km"][0] < 1.5 * area.radius_km + _BORDER_KM
        # An import may have its own idea of the areas, so for its villages the map decides.
        near |= (apart[places["obscure"] > 0] < 1.5 * area.radius_km).any()
        return None if near else (b"", b"")

    def _describe_areas(self, shortlist: Shortlist) -> tuple[set[int], bool]:
        """The rows of the readings that can be parents, and whether it may as well mean a city."""
        readings, areas, famous = _unpack(shortlist), set(), False
        first = self._kind[readings[0][0]]
        for row, how in readings:
            kind = self._kind[row]
            county = kind == schema.ADMIN2 and (how != schema.SHORT or kind == first)
            if county or kind in (schema.ADMIN1, schema.COUNTRY):
                areas.add(row)
            famous |= kind == schema.CITY and self._prominence[row] >= _FAMOUS
        return areas, first > schema.ADMIN2 or famous


def pack(readings: Iterable[Reading]) -> Shortlist:
    return b"".join(starmap(_ENTRY.pack, readings))


def _unpack(shortlist: Shortlist) -> list[Reading]:
    return list(_ENTRY.iter_unpack(shortlist))
