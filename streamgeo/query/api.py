"""The queries, as the methods that `Index` offers."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from threading import Event as Signal
from typing import TYPE_CHECKING

from streamgeo.document import Document
from streamgeo.errors import InputError
from streamgeo.query import results
from streamgeo.query.catalog import Catalog
from streamgeo.query.counts import crossing, maps, timeline, trending
from streamgeo.query.filters import Filters, merged
from streamgeo.query.related import graph, neighbours
from streamgeo.query.related.neighbours import Weights
from streamgeo.query.results import MAX_K, MAX_RELATED, MODES
from streamgeo.query.search import follow, ranked
from streamgeo.query.search.suggestions import MAX_SUGGESTIONS, suggestions
from streamgeo.query.values import MAX_LENGTH, choice, number, whole

MAX_BUCKETS = 1000
MIN_CELL, MAX_CELL = 0.0001, 180  # degrees
MIN_HOURS, MAX_HOURS = 0.01, 24 * 366
_PAUSE = 0.05  # seconds between the polls of an idle standing query


class Queries:
    """Each query takes `filters`, or the fields of `Filters` as keywords, or both."""

    catalog: Catalog

    if TYPE_CHECKING:

        def enrich(self, documents: Sequence[Mapping[str, object]]) -> list[Document]: ...

    def search(
        self,
        places: str | Sequence[str] = (),
        *,
        k: int = 10,
        order: str | None = None,
        cursor: str | None = None,
        filters: Filters | None = None,
        **where: object,
    ) -> results.Results:
        """One page of the documents that pass the filters, the best first.

        Args:
            places: Names or ids. A document must name each, or something in it.
            k: How many hits.
            order: "score", "time" (newest first) or "oldest". Without places or words, "time".
            cursor: The previous page's `cursor`.

        >>> index = getfixture("sample_index")
        >>> {hit.country for hit in index.search(about="France", words="-football").hits}
        {'FR'}
        """
        chosen, k = merged(filters, where), whole("k", k, 0, MAX_K)
        chosen = chosen.but(places=Filters(places=places).places + chosen.places)
        order = choice("order", order, ranked.ORDERS) if order else None
        return self.catalog.read(lambda view: ranked.search(view, chosen, k, order, cursor))

    def related(
        self,
        id: str | Document | None = None,
        *,
        text: str | None = None,
        title: str | None = None,
        by: str = "story",
        k: int = 10,
        weights: Weights = None,
        collapse: bool = True,
        filters: Filters | None = None,
        **where: object,
    ) -> results.Related:
        """The documents most related to one, each with its reasons.

        Args:
            id: A stored document's id, or an enriched `Document`.
            text, title: A new document instead, which is not stored.
            by: What to compare: story, place, section, lda, context or combined.
            k: How many hits.
            weights: Replaces some of the mode's own, as {"place": 0.5} or "place=0.5".
            collapse: Fold near-duplicates into one hit.

        >>> index = getfixture("sample_index")
        >>> index.related(text="A cyclone is nearing Chennai.", k=1).hits[0].country
        'IN'
        """
        options = _options(by, weights, whole("k", k, 0, MAX_RELATED), collapse)
        if (id is None) == (text is None):
            raise InputError("Give either a document's id or a text to find related documents of.")
        if id is None:
            [id] = self.enrich([{"text": text, "title": title}])
        subject = id if isinstance(id, Document) else str(id)
        return self.catalog.select(
            merged(filters, where), lambda s: neighbours.related(s, subject, options)
        )

    def graph(
        self,
        id: str,
        *,
        by: str = "story",
        k: int = 8,
        depth: int = 1,
        weights: Weights = None,
        filters: Filters | None = None,
        **where: object,
    ) -> results.Graph:
        """A document, its most related ones, and theirs in turn.

        Args:
            id: The stored document at the centre.
            by, weights: As for `related`.
            k: How many neighbours of each document.
            depth: How many steps to go from the centre.

        >>> index = getfixture("sample_index")
        >>> [node.depth for node in index.graph("sample-001", k=2).nodes]
        [0, 1, 1]
        """
        options = _options(by, weights, whole("k", k, 1, graph.MAX_K), True)
        depth = whole("depth", depth, 1, graph.MAX_DEPTH)
        return self.catalog.select(
            merged(filters, where), lambda s: graph.graph(s, str(id), options, depth)
        )

    def counts(
        self,
        by: str | Sequence[str],
        *,
        k: int | None = None,
        cell_degrees: float = 1.0,
        filters: Filters | None = None,
        **where: object,
    ) -> results.Counts:
        """How many matching documents there are by one group, or by each pair of two.

        Args:
            by: One or two of place, admin2, admin1, country, cell, day, section, source, lang
                and story.
            k: How many of the first group's values: the largest, or the last days.
            cell_degrees: The side of a cell.

        >>> index = getfixture("sample_index")
        >>> list(index.counts(["admin1", "day"], places="France").to_frame().columns[:3])
        ['admin1', 'day', 'documents']
        """
        chosen, degrees = _groups(by), _degrees(cell_degrees)
        most = None if k is None else whole("k", k, 1, MAX_K)
        return self.catalog.select(
            merged(filters, where), lambda s: crossing.counts(s, chosen, most, degrees)
        )

    def clusters(
        self, *, cell_degrees: float, k: int = 500, filters: Filters | None = None, **where: object
    ) -> results.Clusters:
        """The matching documents' points on a map, one cluster for each of the busiest cells.

        Args:
            cell_degrees: The side of a cell.
            k: How many clusters.

        >>> index = getfixture("sample_index")
        >>> index.clusters(cell_degrees=1, near="Lyon", k=1).clusters[0].name
        'Lyon'
        """
        degrees, k = _degrees(cell_degrees), whole("k", k, 1, MAX_K)
        return self.catalog.select(merged(filters, where), lambda s: maps.clusters(s, degrees, k))

    def timeline(
        self, *, buckets: int = 60, filters: Filters | None = None, **where: object
    ) -> results.Timeline:
        """How many matching documents there are in each of a row of equal periods.

        Args:
            buckets: The most periods to give.

        >>> index = getfixture("sample_index")
        >>> sum(period.count for period in index.timeline(buckets=10).counts) == len(index)
        True
        """
        buckets = whole("buckets", buckets, 2, MAX_BUCKETS)
        return self.catalog.select(merged(filters, where), lambda s: timeline.timeline(s, buckets))

    def suggest(self, prefix: str, *, k: int = 8) -> list[results.Suggestion]:
        """Up to `k` places whose name starts with `prefix`, those with most documents first.

        Once a whole name is typed, its namesakes come before longer names. An id gives its place.

        >>> index = getfixture("sample_index")
        >>> index.suggest("Lyo", k=1)[0].name
        'Lyon'
        """
        k = whole("k", k, 1, MAX_SUGGESTIONS)
        return self.catalog.read(lambda view: suggestions(view, prefix[:MAX_LENGTH])[:k])

    def trending(
        self,
        *,
        hours: float | None = None,
        k: int = 10,
        filters: Filters | None = None,
        **where: object,
    ) -> results.Trending:
        """Places that are named far more often now than usual.

        Args:
            hours: How long "now" lasts, up to the newest document. Default: 24, or less in a
                young store.
            k: How many places.

        >>> index = getfixture("sample_index")
        >>> index.trending(about="Antarctica", hours=48).places
        []
        """
        period = None if hours is None else number("hours", hours, MIN_HOURS, MAX_HOURS)
        chosen, k = merged(filters, where), whole("k", k, 1, MAX_RELATED)
        return self.catalog.read(lambda view: trending.trending(view, chosen, period, k))

    def poll(
        self,
        filters: Filters | None = None,
        *,
        after: str | None = None,
        k: int = 256,
        **where: object,
    ) -> results.Events:
        """The events that are there now: matching documents, and tombstones of those to forget.

        Args:
            filters: What a document must match. Its fields may be keywords instead.
            after: The `last` of the poll before. None starts from now, "0" from the beginning.
            k: The most events to return.

        >>> from streamgeo import Index
        >>> with Index(namespace="poll") as index:
        ...     _ = index.add({"id": "hail", "text": "Hail fell on Lyon overnight."})
        ...     after = index.poll().last
        ...     index.delete("hail")
        ...     found = index.poll(places="France", after=after)
        >>> [(event.document_id, event.deleted) for event in found.events]
        [('hail', True)]
        """
        chosen, k = merged(filters, where), whole("k", k, 1, MAX_K)
        return self.catalog.read(lambda view: follow.poll(view, chosen, after, k))

    def follow(
        self,
        filters: Filters | None = None,
        *,
        after: str | None = None,
        stop: Signal | None = None,
        **where: object,
    ) -> Iterator[results.Event]:
        """The events of `poll` as they happen, from this call on.

        Args:
            filters: What a document must match. Its fields may be keywords instead.
            after: An event's id, to resume behind it, or "0" for the beginning.
            stop: Setting it ends the iterator.

        >>> from streamgeo import Index
        >>> with Index(namespace="follow") as index:
        ...     events = index.follow(places="France")
        ...     _ = index.add({"id": "hail", "text": "Hail fell on Lyon overnight."})
        ...     next(events).document.id
        'hail'
        """
        follower = follow.Follower(partial(self.poll, merged(filters, where)), after)
        stop = stop or Signal()

        def events(batch: list[results.Event]) -> Iterator[results.Event]:
            while True:
                yield from batch
                if stop.wait(_PAUSE if follower.caught_up else 0):
                    return
                batch = follower.next()

        return events(follower.next())


def _options(by: str, weights: Weights, k: int, collapse: bool) -> neighbours.Options:
    by = choice("mode", by, MODES)
    return neighbours.Options(by, neighbours.weights_of(by, weights), k, collapse)


def _groups(by: str | Sequence[str]) -> list[str]:
    given = ",".join([by] if isinstance(by, str) else map(str, by)).split(",")
    names = [choice("grouping", name, results.GROUPS) for name in given]
    if len(names) > 2 or len(set(names)) < len(names):
        raise InputError(f"Count by one group or by two different ones, not by {', '.join(names)}.")
    return names


def _degrees(value: float) -> float:
    return number("cell_degrees", value, MIN_CELL, MAX_CELL)
