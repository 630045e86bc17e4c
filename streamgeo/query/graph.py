"""The relevance graph around a document (Zhang 2014, 6)."""

from streamgeo.query.hits import describe, load
from streamgeo.query.related import Options, related
from streamgeo.query.results import Edge, Graph, Node
from streamgeo.query.selection import Selection

MAX_K, MAX_DEPTH = 50, 3
MAX_NODES = 200


def graph(selection: Selection, id_: str, options: Options, depth: int) -> Graph:
    """Join each document fewer than `depth` steps from the centre to its related ones.

    A node's `score` is that of the edge by which it was first reached.
    """
    reached = {id_: (0, 1.0)}
    edges: dict[frozenset[str], Edge] = {}
    for step in range(depth):
        for source in [node for node, (steps, _) in reached.items() if steps == step]:
            if step and not selection.view.store.documents.rows([source]):
                continue  # deleted a moment ago
            for hit in related(selection, source, options).hits:
                if len(reached) < MAX_NODES:
                    reached.setdefault(hit.id, (step + 1, hit.score))
                if hit.id in reached:
                    edge = Edge(source, hit.id, hit.score, hit.shared_places)
                    edges.setdefault(frozenset((source, hit.id)), edge)

    documents, nodes = load(selection.view, list(reached)), []
    for node, (document, section) in documents.items():
        steps, score = reached[node]
        places = len({mention.place_id for mention in document.places} - {None})
        nodes.append(Node(**vars(describe(document, section, score)), places=places, depth=steps))
    return Graph(
        id_, options.by, nodes, [e for ends, e in edges.items() if ends <= documents.keys()]
    )
