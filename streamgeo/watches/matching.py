"""Which watches some changes set off."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import orjson

from streamgeo.arrays.dtypes import Integers, Mask
from streamgeo.errors import StreamgeoError, UnavailableError
from streamgeo.query.condition import Condition
from streamgeo.query.filters import Filters
from streamgeo.query.results import Taken
from streamgeo.query.selection import Selection
from streamgeo.query.view import View
from streamgeo.settings import Settings
from streamgeo.store.log import Changes
from streamgeo.store.rows import Rows
from streamgeo.store.segments import Snapshot
from streamgeo.store.segments.segment import FreshSegment
from streamgeo.store.store import Store
from streamgeo.store.stories.members import Members, Merges
from streamgeo.store.watches import SavedWatch, WatchStore
from streamgeo.watches.novelty import Fired, asked_for, news_of, on_stories


def places_of(watch: SavedWatch) -> list[Taken]:
    fields: list[Any] = watch.places
    return [Taken(**place) for place in fields]


class Matcher:
    def __init__(self, store: Store, settings: Settings, watches: WatchStore) -> None:
        self._store, self._settings, self._watches = store, settings, watches
        self._members = Members(store)
        self._conditions: dict[str, Condition] = {}
        self.errors: dict[str, str] = {}  # of the watches that could not be tested, by key

    def fired(self, watches: Mapping[str, SavedWatch], changes: Changes) -> dict[str, Fired]:
        """By the watch's key. The changes' documents must have their stories."""
        added = changes.added
        if len(changes.removed):
            added = added.take(np.flatnonzero(~np.isin(added.numbers, changes.removed.numbers)))
        if watches.keys() != self._conditions.keys():
            self._conditions = _conditions(watches, self._conditions)
        self.errors = {}
        if not len(added) or not (matches := self._new_matches(watches, added, changes.removed)):
            return {}
        members, merges = self._members.read(added.numbers), self._members.progress().merges
        stories = merges.follow(members["story"])
        news, former = news_of(added, stories, members["copy"]), _former_ids(merges, stories)
        found = {key: [news[i] for i in rows] for key, rows in matches.items()}
        by_story = {key: own for key, own in found.items() if watches[key].every == "story"}
        memories = self._watches.recall(
            {key: asked_for(own, former) for key, own in by_story.items()}
        )
        return {
            key: on_stories(own, memories[key], former)
            if key in by_story
            else Fired([each.alert for each in own])
            for key, own in found.items()
        }

    def _new_matches(
        self, watches: Mapping[str, SavedWatch], added: Rows, removed: Rows
    ) -> dict[str, list[int]]:
        """Each watch's rows. An edit counts only if its document did not match before."""
        matches = {
            key: np.flatnonzero(mask & (added.numbers > watches[key].after)).tolist()
            for key, mask in self._masks(added, list(watches))
        }
        # A removed row that was added in these same changes has never been tested.
        before = removed.take(np.flatnonzero(removed.numbers < added.numbers[0]))
        edited = set(before.ids) & {added.ids[i] for rows in matches.values() for i in rows}
        if edited:
            before = before.take([i for i in before.numbers.argsort() if before.ids[i] in edited])
            matched = dict(self._masks(before, list(matches)))
            arrivals = self._arrivals(list(edited))
            for key, rows in matches.items():
                known = {before.ids[i] for i in np.flatnonzero(matched.get(key, ()))}
                # `reindex` gives new rows to documents from before the watch, which are no news.
                known |= {id_ for id_ in edited if arrivals.get(id_, 0) < watches[key].created}
                rows[:] = [i for i in rows if added.ids[i] not in known]
        return {key: rows for key, rows in matches.items() if rows}

    def _masks(self, rows: Rows, keys: list[str]) -> Iterator[tuple[str, Mask]]:
        """The rows that pass each watch's filters, by the same code as a search."""
        segment = FreshSegment([rows])
        models = self._store.models.current()
        stamp = self._members.progress().stamp
        snapshot = Snapshot([segment], [None], [], models, segment.last, segment.rows, stamp)
        view = View(self._store, self._settings, snapshot, {}, self._members)
        present = set(segment.column("places.keys").tolist())
        for key in keys:
            condition = self._conditions[key]
            if condition.keys and present.isdisjoint(condition.keys):
                continue
            try:
                found = list(Selection(view, condition).each())
            except UnavailableError:
                raise
            except StreamgeoError as error:  # such as a section that has been removed since
                self.errors[key] = str(error)
                continue
            for matches in found:
                yield key, np.ones(segment.rows, np.bool_) if matches.mask is None else matches.mask

    def _arrivals(self, ids: list[str]) -> dict[str, int]:
        records = map(orjson.loads, filter(None, self._store.documents.json(ids)))
        return {record["id"]: record["received"] for record in records}


def _conditions(
    watches: Mapping[str, SavedWatch], known: Mapping[str, Condition]
) -> dict[str, Condition]:
    """Watches with the same words share them, so that the words are looked up once."""
    conditions = {key: known.get(key) or _condition(watch) for key, watch in watches.items()}
    firsts: dict[object, Condition] = {}
    for each in conditions.values():
        each.words = firsts.setdefault((each.filters.words, each.filters.lang), each).words
    return conditions


def _condition(watch: SavedWatch) -> Condition:
    places = {place.query: place for place in places_of(watch)}
    return Condition(Filters.of(watch.filters), places.__getitem__)


def _former_ids(merges: Merges, stories: Integers) -> dict[int, list[int]]:
    """The stories that have been merged into each of these."""
    former: dict[int, list[int]] = {}
    for old, new in merges.pairs()[np.isin(merges.new, stories)].tolist():
        former.setdefault(new, []).append(old)
    return former
