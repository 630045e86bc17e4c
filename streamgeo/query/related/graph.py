"""The relevance graph around a document (Zhang 2014, 6)."""

from contextlib import suppress

import numpy as np

from streamgeo.errors import NotFoundError
from streamgeo.query.hits import load
from streamgeo.query.related.neighbours import Found, Options, nearest, query_of, shared_places
from streamgeo.query.results import Edge, Graph, Node
from streamgeo.query.selection import Selection

MAX_K, MAX_DEPTH = 50, 3
MAX_NODES = 200


def graph(selection: Selection, id_: str, options: Options, depth: int) -> Graph:
    """Join each document fewer than `depth` steps from the centre to its related ones.

    A node's `score` is that of the edge by which it was first reached.
    """
    view = selection.view
    reached = {id_: (0, query_of(view, id_)[1], 1.0)}  # steps, address and score
    links: dict[frozenset[str], tuple[str, Found]] = {}
    for step in range(depth):
        for source in [node for node, (steps, *_) in reached.items() if steps == step]:
            with suppress(NotFoundError):  # deleted a moment ago
                for hit in nearest(selection, *query_of(view, source), options):
                    if len(reached) < MAX_NODES:
                        reached.setdefault(hit.id, (step + 1, hit.address, hit.score))
                    links.setdefault(frozenset((source, hit.id)), (source, hit))

    _, addresses, scores = zip(*reached.values(), strict=True)
    loaded = {d.hit.id: d for d in load(view, np.array(addresses), scores) if d}
    rows = view.store.documents.rows(list(loaded))
    places = rows.features.places
    named = dict(
        zip(rows.ids, places.where(places.values["named"] > 0).lengths().tolist(), strict=True)
    )
    nodes = [
        Node(**vars(hit), places=named.get(hit.id, 0), depth=reached[hit.id][0])
        for hit, _ in loaded.values()
    ]
    edges = [
        Edge(
            source,
            hit.id,
            hit.score,
            shared_places(hit, loaded[hit.id]),
            hit.section,
            dict(hit.topics),
        )
        for ends, (source, hit) in links.items()
        if ends <= loaded.keys()
    ]
    return Graph(id_, options.by, nodes, edges)
