"""The lookup step: each document's distinct names, and the places that each can mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamgeo.places.gazetteer import schema
from streamgeo.places.resolving.shortlists import Shortlist, Shortlists
from streamgeo.places.spans import HAS_PARENT, IS_PARENT, Spans
from streamgeo.text.ragged import Ragged

_COMMAS = {",", "(", ".,"}
_OTHER_LINKS = {"", "#", "in"}
_LIST_LINKS = {",", ".,", "and", ", and", "or", ", or", "&"}
_LONGEST_LINK = 7
_LIKELY = 0.3  # the weight that both spans need, if no comma links them
_CLOSED = re.compile(r"\s*($|[.,;:!?)(—–-])|\s+(on|at|in|after|last|this)\b")


@dataclass(frozen=True, slots=True)
class Names:
    """Name `i` is of `documents[i]` and has `readings[i]`. A span's "name" is such an `i`, or -1.

    Within a document, mentions of one name mean one place, unless they have different parents.
    """

    spans: Spans
    documents: NDArray[np.int64]
    readings: Ragged

    @classmethod
    def of(cls, spans: Spans, names: Sequence[tuple[int, Shortlist]]) -> "Names":
        documents = np.array([document for document, _ in names], np.int64)
        return cls(spans, documents, Ragged.from_bytes([s for _, s in names], schema.ENTRY))


def look_up(spans: Spans, texts: Sequence[str], shortlists: Shortlists) -> Names:
    """Group the spans, whose "name" and "link" are rewritten."""
    names, documents = spans["name"].tolist(), (spans["row"] >> 1).tolist()
    narrowed = _narrow_by_parents(spans, texts, shortlists)
    settled = {(documents[i], names[i]): shortlist for i, shortlist in narrowed.items()}
    groups: dict[tuple[int, Shortlist], int] = {}
    for i, key in enumerate(zip(documents, names, strict=True)):
        if key[1] >= 0:
            shortlist = narrowed.get(i, settled.get(key))
            if shortlist is None:
                shortlist = shortlists.alone(key[1])
            names[i] = groups.setdefault((key[0], shortlist), len(groups)) if shortlist else -1
    spans["name"] = names
    return Names.of(spans, list(groups))


def _narrow_by_parents(
    spans: Spans, texts: Sequence[str], shortlists: Shortlists
) -> dict[int, Shortlist]:
    """The shortlists of spans that have a parent or are one, from the last span to the first."""
    links, narrowed = _links(spans, texts), dict[int, Shortlist]()
    in_list = {j for j, link in links.values() if link in _LIST_LINKS}
    names, weights, roles = spans["name"], spans["weight"], spans["link"]
    for i, (j, link) in reversed(links.items()):
        comma = link in _COMMAS
        if not comma and (link not in _OTHER_LINKS or min(weights[i], weights[j]) < _LIKELY):
            continue
        continued = j in links and links[j][1] in _LIST_LINKS and not roles[j] & HAS_PARENT
        parents = narrowed.get(j) or shortlists.alone(int(names[j]))
        found = parents and shortlists.within(
            int(names[i]), parents, comma, continued or i in in_list
        )
        if found and found[0]:
            narrowed[i], narrowed[j] = found
            roles[i] |= HAS_PARENT
            roles[j] |= IS_PARENT
        elif found and _CLOSED.match(texts[spans["row"][j]], spans["end"][j]):
            narrowed[i] = b""  # a namesake that the gazetteer lacks
    return narrowed


def _links(spans: Spans, texts: Sequence[str]) -> dict[int, tuple[int, str]]:
    """For each span that another closely follows: that span, and the text between them."""
    named = np.flatnonzero(spans["name"] >= 0)
    if len(named) < 2:
        return {}
    rows, starts, ends = (spans[field][named] for field in ("row", "start", "end"))
    bases = rows.astype(np.int64) << 32
    following = np.searchsorted(bases + starts, bases + ends).clip(max=len(named) - 1)
    gaps = (bases + starts)[following] - (bases + ends)
    close = np.array([named, named[following], rows, ends, starts[following]]).T
    return {
        i: (j, texts[row][end:start].strip(" \xa0").lower())
        for i, j, row, end, start in close[(gaps >= 0) & (gaps <= _LONGEST_LINK)].tolist()
    }
