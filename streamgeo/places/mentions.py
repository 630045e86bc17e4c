"""Writing a document's mentions and the places that it is about."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from streamgeo.arrays.dtypes import Records
from streamgeo.document import About, Alternative, Document, Focus, Mention, PlaceRef
from streamgeo.limits import MAX_MENTIONS
from streamgeo.places.about import Contest
from streamgeo.places.gazetteer import Gazetteer
from streamgeo.places.network import Network
from streamgeo.places.spans import FIELDS, ROWS, check_count
from streamgeo.places.votes import NAME, ROLES, VOTE, Verdicts

_MAX_ALTERNATIVES = 3
_LEAST_ALTERNATIVE = 0.08
_CACHED = 1 << 15
_COLUMNS = ("row", "start", "end", "name", "place", "area", "role", "confidence")

# Mention's fields from place_id to radius_km.
_PlaceFields = tuple[str, int | None, str, str, str | None, str | None, float, float, float]


class MentionWriter:
    def __init__(self, gazetteer: Gazetteer, about: Network, *, demonyms: bool) -> None:
        self._gazetteer, self.about, self._demonyms = gazetteer, about, demonyms
        self._pin = lru_cache(_CACHED)(self._describe)
        self._alternative = lru_cache(_CACHED)(self._describe_other)
        self._entry = lru_cache(_CACHED)(self._describe_entry)

    def write_places(
        self, documents: Sequence[Document], texts: Sequence[str], found: Verdicts, votes: Records
    ) -> None:
        votes = votes if self._demonyms else votes.compress(votes["demonym"] == 0)
        columns = [votes[column].tolist() for column in _COLUMNS]
        others, pin = self._alternatives(found, set(columns[3])), self._pin
        places: list[list[Mention]] = [[] for _ in documents]
        for row, start, end, name, place, area, role, confidence in zip(*columns, strict=True):
            text, field, own = texts[row][start:end], FIELDS[row % ROWS], others.get(name, ())
            if place >= 0:
                fields, ancestors = pin(place)
                m = Mention(
                    text, field, start, end, *fields, confidence, ancestors, own, ROLES[role]
                )
            else:
                m = Mention(text, field, start, end, confidence=confidence, role=ROLES[role])
                m.ancestors, m.alternatives = self._areas(area) if area >= 0 else (), own
            places[row // ROWS].append(m)
        if len(votes) > MAX_MENTIONS:
            check_count(max(map(len, places)))
        for document, mentions in zip(documents, places, strict=True):
            document.places = mentions

    def write_about(self, documents: Sequence[Document], votes: Records) -> None:
        places = self._gazetteer.places
        winners = contest(documents, votes, self._gazetteer).winners(self.about, places)
        entries = winners.values.tolist()
        for document in documents:
            document.about, document.focus = [], None
        for owner, (row, weight, _) in zip(winners.owners().tolist(), entries, strict=True):
            document, (focus, entry) = documents[owner], self._entry(row)
            document.about.append(entry := entry.copy())
            entry["weight"] = weight
            document.focus = document.focus or focus.copy()

    def votes_of(self, document: Document, earlier: Records) -> Records:
        """The votes of a document's edited mentions, with the evidence of its `earlier` votes."""
        known = {vote[["row", "start"]].item(): vote for vote in earlier}
        votes = np.zeros(len(document.places), VOTE)
        for i, m in enumerate(document.places):
            row, place = FIELDS.index(m.field), self._gazetteer.row(m.place_id or "")
            vote = votes[i : i + 1]
            vote[:] = known.pop((row, m.start), vote)
            if place is not None and place != vote["place"][0]:
                vote[["belief", "subject"]] = 1, 0
            if m.role != ROLES[vote["role"][0]]:
                vote[["as_actor", "as_name"]] = m.role == ROLES[1], m.role == ROLES[NAME]
            edited = row, m.start, -1 if place is None else place, m.confidence, ROLES.index(m.role)
            vote[["row", "start", "place", "confidence", "role"]] = edited
        hidden = [vote for vote in known.values() if vote["demonym"] and not self._demonyms]
        votes = np.append(votes, np.array(hidden, VOTE)).astype(VOTE)
        return votes[np.lexsort((votes["start"], votes["row"]))]

    def _alternatives(self, found: Verdicts, names: set[int]) -> dict[int, tuple[Alternative, ...]]:
        """The next likeliest places of those of the `names` that have any."""
        readings, beliefs = found.choices.readings, found.choices.beliefs
        plausible = beliefs >= _LEAST_ALTERNATIVE
        plausible[found.chosen] = False
        others: dict[int, tuple[Alternative, ...]] = {}
        if len(at := plausible.nonzero()[0]):
            at = at[(-beliefs[at]).argsort(kind="stable")]
            owners = readings.offsets.searchsorted(at, "right") - 1
            columns = owners.tolist(), readings.rows[at].tolist(), beliefs[at].tolist()
            for name, row, belief in zip(*columns, strict=True):
                if name in names and len(own := others.get(name, ())) < _MAX_ALTERNATIVES:
                    others[name] = (*own, self._alternative(row, round(100 * belief)))
        return others

    def _describe(self, row: int) -> tuple[_PlaceFields, Sequence[PlaceRef]]:
        """A place's fields in Mention's order, and its ancestors."""
        p = self._gazetteer.place(row)
        fields = (p.place_id, p.geonameid, p.name, p.kind, p.country, p.admin1, p.lat, p.lon)
        return (*fields, p.radius_km), p.ancestors

    def _areas(self, row: int) -> Sequence[PlaceRef]:
        p = self._gazetteer.place(row)
        return (PlaceRef(place_id=p.place_id, name=p.name, kind=p.kind), *p.ancestors)

    def _describe_other(self, row: int, percent: int) -> Alternative:
        p = self._gazetteer.place(row)
        return {
            "place_id": p.place_id,
            "name": p.name,
            "label": p.label,
            "lat": p.lat,
            "lon": p.lon,
            "confidence": percent / 100,
        }

    def _describe_entry(self, row: int) -> tuple[Focus, About]:
        p = self._gazetteer.place(row)
        focus: Focus = {
            "place_id": p.place_id,
            "name": p.name,
            "kind": p.kind,
            "country": p.country,
            "lat": p.lat,
            "lon": p.lon,
        }
        return focus, {**focus, "weight": 0, "radius_km": p.radius_km, "ancestors": p.ancestors}


def contest(documents: Sequence[Document], votes: Records, gazetteer: Gazetteer) -> Contest:
    lengths = np.array([len(document.text) for document in documents], np.int64)
    return Contest.of(votes, lengths, gazetteer.places)
