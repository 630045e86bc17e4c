"""The lookup step: each document's distinct names, and the places that each can mean."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.ragged import Ragged
from streamgeo.places.gazetteer import schema
from streamgeo.places.resolving.backing import with_backed
from streamgeo.places.resolving.grouping import FIRST_NUMBER, NOWHERE, group
from streamgeo.places.resolving.shortlists import Shortlist, Shortlists
from streamgeo.places.spans import DATELINE, HAS_PARENT, IS_PARENT, LEADS, ROWS, TEXT, Spans

_COMMAS = {",", "(", ".,"}
_OTHER_LINKS = {"", "#", "in"}
_LIST_LINKS = {",", ".,", "and", ", and", "or", ", or", "&"}
_OF = "of"  # links only a name with its kind: "Nuwakot district of Nepal"
_LEADING = _COMMAS | {"in", _OF}
_ALL_LINKS = _LEADING | _OTHER_LINKS | _LIST_LINKS
_LONGEST_DATELINE = 8  # spans
_LONGEST_LINK = 7
_LEAST_RESPELLED = 0.35  # the weight of a span whose other spellings are worth seeking
_LIKELY = 0.3  # the weight that both spans need, if no comma links them
_CLOSED = re.compile(r"\s*($|[.,;:!?)(—–-])|\s+(on|at|in|after|last|this)\b")
_DATELINE = re.compile(r"(?:, \w{3,5}\.? \d\d?)? ?(?:\([\w ]{2,30}\) ?[—–-]|[—–]|--| - )")
_OPENING_DATELINE = re.compile(
    r"(?:[^\Wa-z][\w.'’]*+[,/-]? ?){1,7}+(?:\([\w ]{2,30}\) ?[—–:-]|[—–]|--|(?<= )- )"
)
_DOTTED = re.compile(r"(?:\w\.)+\w\b")

# For each span that another closely follows: that span, and the text between them.
Links = dict[int, tuple[int, str]]


@dataclass(frozen=True, slots=True)
class Names:
    """Name `i` is of `documents[i]` and has `readings[i]`. A span's "name" is such an `i`, or -1.

    Within a document, mentions of one name mean one place, unless they have different parents.
    """

    spans: Spans
    documents: Integers
    readings: Ragged


def look_up(spans: Spans, texts: Sequence[str], shortlists: Shortlists) -> Names:
    """Group the spans, whose "name" is rewritten and whose "link" and "listed" are set."""
    dotted, openings, capitals, unlisted = _unusual(spans)
    settling = _narrow_initials(spans, texts, shortlists, dotted)
    if len(spans) > 1:
        _narrow_by_parents(spans, texts, _links(spans, texts), shortlists, settling)
    _note_datelines(spans, texts, openings)
    # Each span's own readings and doubtful readings, where they are not just its name's.
    own = {i: (towns, b"") for i, towns in _dateline_towns(spans, texts, shortlists, capitals)}
    own |= {i: (shortlist, b"") for i, shortlist in settling.items()}
    unlisted += [i for i, shortlist in settling.items() if not shortlist]
    own |= {i: (b"", others) for i, others in _respelled(spans, texts, shortlists, unlisted)}
    numbers: dict[tuple[Shortlist, Shortlist], int] = {}
    special = [
        (i, numbers.setdefault(pair, len(numbers)) if any(pair) else NOWHERE, i in settling)
        for i, pair in own.items()
    ]
    keys, documents = group(spans, special)
    pairs, whole = list(numbers), shortlists.whole
    lists = [whole(key) if key >= 0 else pairs[FIRST_NUMBER - key] for key in keys]
    readings, doubtful = zip(*lists, strict=True) if lists else ((), ())
    found = Names(spans, documents, Ragged.from_bytes(readings, schema.ENTRY))
    return _with_doubtful(found, doubtful, shortlists.places) if any(doubtful) else found


def _unusual(spans: Spans) -> list[list[int]]:
    """The spans that may be dotted, open a text, be a dateline, and be spelled another way."""
    found, counts = np.empty((4, len(spans)), np.int32), np.zeros(4, np.int64)
    _find_unusual(spans, found, counts)
    return [row[:count].tolist() for row, count in zip(found, counts.tolist(), strict=True)]


@kernel
def _find_unusual(spans: Spans, found: Integers, counts: Integers) -> None:
    for i in range(len(spans)):
        span = spans[i]
        capitals, length = span.upper != 0 and span.name >= 0, span.end - span.start
        tests = (
            capitals and length >= 3,
            span.start == 0 and span.row % ROWS == TEXT,
            capitals and length >= 4,
            span.name < 0 and span.weight >= _LEAST_RESPELLED,
        )
        for k in range(len(counts)):
            found[k, counts[k]] = i
            counts[k] += tests[k]


def _with_doubtful(names: Names, doubtful: Sequence[Shortlist], places: Records) -> Names:
    """Add the doubtful readings that are backed, and drop the names that are left with none."""
    lists = Ragged.from_bytes(doubtful, schema.ENTRY)
    subjects = np.zeros(len(lists) + 1, np.uint16)  # the last is for the spans of no name
    subjects[names.spans["name"]] = names.spans["subject"][:, 0]
    readings = with_backed(names.readings, lists, names.documents, subjects, places)
    some = readings.lengths() > 0
    numbers = np.append(np.where(some, some.cumsum() - 1, -1), -1)
    names.spans["name"] = numbers[names.spans["name"]]
    offsets = np.append(readings.offsets[:-1][some], readings.offsets[-1])
    return Names(names.spans, names.documents[some], Ragged(offsets, readings.values))


def _respelled(
    spans: Spans, texts: Sequence[str], shortlists: Shortlists, wanted: list[int]
) -> Iterator[tuple[int, Shortlist]]:
    """Other spellings' readings. Only the confidence model can tell whether they are meant."""
    for i, (row, start, end, suffix, tentative) in _fields(spans, wanted, "suffix", "tentative"):
        if tentative and (shortlist := shortlists.respelled(texts[row][start : end - suffix])):
            yield i, shortlist


def _fields(spans: Spans, wanted: list[int], *more: str) -> Iterator[tuple[int, Sequence[int]]]:
    """Each of the `wanted` positions, with its span's row, start, end and `more` fields."""
    if wanted:
        columns = [spans[field][wanted].tolist() for field in ("row", "start", "end", *more)]
        yield from zip(wanted, zip(*columns, strict=True), strict=True)


def _columns(spans: Spans, *fields: str) -> list[Any]:
    """Views of some fields that give and take plain numbers, which is quicker than NumPy's."""
    return [spans[field].data for field in fields]


def _note_datelines(spans: Spans, texts: Sequence[str], openings: list[int]) -> None:
    """Mark the spans of an opening such as "SALEM, Ore. (AP) —"."""
    for i, (row, *_) in _fields(spans, openings):
        if opening := _OPENING_DATELINE.match(texts[row]):
            for span in spans[i : i + _LONGEST_DATELINE]:
                if span["row"] == row and span["end"] < opening.end():
                    span["link"] |= DATELINE


def _narrow_initials(
    spans: Spans, texts: Sequence[str], shortlists: Shortlists, wanted: list[int]
) -> dict[int, Shortlist]:
    """The shortlists of dotted names. One that fits no place, such as "M.A.", loses its weight."""
    narrowed = {}
    for i, (row, start, _, name) in _fields(spans, wanted, "name"):
        if _DOTTED.match(texts[row], start):
            narrowed[i] = shortlists.initials(name)
            if not narrowed[i]:
                spans["weight"][i] = 0
    return narrowed


def _dateline_towns(
    spans: Spans, texts: Sequence[str], shortlists: Shortlists, wanted: list[int]
) -> Iterator[tuple[int, Shortlist]]:
    """The dateline "WASHINGTON (AP) —" is the city, even in an article about the state."""
    for i, (row, _, end, name) in _fields(spans, wanted, "name"):
        if _DATELINE.match(texts[row], end) and (towns := shortlists.towns(name)):
            yield i, towns


def _narrow_by_parents(
    spans: Spans,
    texts: Sequence[str],
    links: Links,
    shortlists: Shortlists,
    narrowed: dict[int, Shortlist],
) -> None:
    """Add to `narrowed`, from the last span to the first, so that a parent's parent counts."""
    in_list = {j for j, link in links.values() if link in _LIST_LINKS}
    names, weights, marks, cues = _columns(spans, "name", "weight", "link", "cue")
    for i, (j, link) in sorted(links.items(), reverse=True):
        comma = link in _COMMAS
        loose = link in _OTHER_LINKS or (link == _OF and cues[i])
        if not comma and (not loose or min(weights[i], weights[j]) < _LIKELY):
            continue
        continued = j in links and links[j][1] in _LIST_LINKS and not marks[j] & HAS_PARENT
        parents = narrowed.get(j) or shortlists.alone(names[j])
        if not parents:
            continue
        name, listed = names[i], continued or i in in_list
        if comma and listed and (region := shortlists.beside(name, parents)):
            narrowed[i] = region  # "Wyoming, Michigan and Maine"
            continue
        found = shortlists.within(name, parents, comma, listed)
        if found and found[0]:
            narrowed[i], narrowed[j] = found
            marks[i] |= HAS_PARENT
            marks[j] |= IS_PARENT
        elif found and _CLOSED.match(texts[spans["row"][j]], spans["end"][j] + spans["trailer"][j]):
            narrowed[i] = b""  # a namesake that the gazetteer lacks


def _links(spans: Spans, texts: Sequence[str]) -> Links:
    """The links between names. Any span is also marked by what follows it."""
    gaps = np.empty((len(spans), 6), np.int32)
    (weights, listed, marks), links = _columns(spans, "weight", "listed", "link"), {}
    for i, j, row, start, end, named in gaps[: _find_gaps(spans, gaps)].tolist():
        link = texts[row][start:end].strip(" \xa0").lower()
        if link in _LIST_LINKS:
            listed[i] = max(listed[i], weights[j])
            listed[j] = max(listed[j], weights[i])
        if link in _LEADING:
            marks[i] |= LEADS
        if named and link in _ALL_LINKS:
            links[i] = j, link
    return links


@kernel
def _find_gaps(spans: Spans, gaps: Integers) -> int:
    """List each span that another closely follows: the two, their row, the gap's offsets, and
    whether both are names. Of the spans that follow, the first name is taken, or else the first.
    """
    count = 0
    for i in range(len(spans)):
        span, best = spans[i], -1
        end = span.end + span.trailer
        for j in range(i + 1, len(spans)):
            other = spans[j]
            if other.row != span.row or other.start > end + _LONGEST_LINK:
                break
            if other.start >= end and (best < 0 or other.name >= 0):
                best = j
                if other.name >= 0:
                    break
        if best >= 0:
            gaps[count, 0], gaps[count, 1], gaps[count, 2] = i, best, span.row
            gaps[count, 3], gaps[count, 4] = end, spans[best].start
            gaps[count, 5] = span.name >= 0 and spans[best].name >= 0
            count += 1
    return count
