"""Candidates: the gazetteer's names in a text, and the runs of capitalised words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.arrays.hash_table import find_all, first_slot
from streamgeo.arrays.kernel import kernel
from streamgeo.arrays.lanes import prefetch
from streamgeo.languages import tokens as t
from streamgeo.places.gazetteer import Gazetteer, schema
from streamgeo.places.gazetteer.matching import extend, longest_match
from streamgeo.places.spans import SPAN, Spans
from streamgeo.places.tagging import kind_words as k
from streamgeo.places.tagging import words as w
from streamgeo.places.tagging.hashtags import IN_HASHTAG

UNLISTED = 31  # the `name_kind` and `kind` of a run that is no name, or only an obscure place's

# `first` to `last` are the tokens, both included; `run_first` to `run_last` the run around them.
# `name_kind`, `kind`, `capital` and `prominence` are those of the name's first reading. `nested`
# is whether it lies inside a longer name. The other fields are a span's.
_FIELDS = (
    "row", "start", "end", "name", "cue", "upper", "in_hashtag", "announced", "suffix", "trailer",
    "first", "last", "run_first", "run_last", "name_kind", "kind", "capital", "nested",
)  # fmt: skip
CANDIDATE = np.dtype([*((field, "i4") for field in _FIELDS), ("prominence", "f4")])

_HASHTAGS = t.HASHTAG | IN_HASHTAG  # a hashtag's first word has both
_THE, _OF, _AND, _OR, _COMMA = map(w.key_of, ("the", "of", "and", "or", ","))
_AHEAD = 4  # tokens
_LONGEST_RUN = 8
_LONGEST_LIST = 24  # tokens
_LONGEST_KIND = 60  # characters
_KNOWN_IN_LOWER_CASE = 3.7  # the least prominence of a place that is found without its capital
_HIDES_SHORTER_NAMES = 5.3  # "York" in "New York" is not worth a thought


@dataclass(frozen=True, slots=True)
class Candidates:
    words: w.Words
    found: Records  # of CANDIDATE, by first token and then the longest first
    kinds: NDArray[np.uint8]  # for each token at an end of a name, its kind of place plus one

    def take(self, keep: Integers) -> "Candidates":
        return Candidates(self.words, self.found.take(keep), self.kinds)

    def spans(self) -> Spans:
        """The candidates as spans that are sure to be places."""
        spans = np.zeros(len(self.found), SPAN)
        _copy(self.found, spans)
        return spans


@kernel
def _copy(found: Records, spans: Spans) -> None:
    for n in range(len(found)):
        c, span = found[n], spans[n]
        span.row, span.start, span.end, span.name, span.weight = c.row, c.start, c.end, c.name, 1
        span.cue, span.upper, span.suffix, span.trailer = c.cue, c.upper, c.suffix, c.trailer
        span.in_hashtag, span.announced = c.in_hashtag, c.announced


def find_candidates(words: w.Words, gazetteer: Gazetteer) -> Candidates:
    # Pages that are never written cost nothing. Past four a token, names are left out.
    found, kinds = np.empty(4 * len(words.roles), CANDIDATE), np.zeros(len(words.roles), np.uint8)
    text = (words.tokens, words.bounds, words.roles, w.vocabulary().kinds.take(words.entries))
    lexicon, role = gazetteer.lexicon, w.MAY_START if gazetteer.has_users_names else w.STARTS
    starts = (words.roles & role > 0).nonzero()[0]
    firsts = find_all(lexicon.slots, lexicon.keys, words.tokens["key"][starts])
    found = found[: _scan(*text, starts, firsts, *lexicon, gazetteer.places, found, kinds)]
    _read_kinds(*text, found)
    return Candidates(words, found, kinds)


@kernel
def _scan(
    tokens: Records,
    bounds: Integers,
    roles: Integers,
    codes: Integers,
    starts: Integers,
    firsts: Integers,
    slots: NDArray[np.int32],
    keys: NDArray[np.uint64],
    names: Records,
    entries: Records,
    places: Records,
    found: Records,
    kinds: Integers,
) -> int:
    """Write the candidates to `found`, and give their number.

    `codes` are those of kind words. A name may start at the tokens `starts`, whose own positions
    in the lexicon are `firsts`.
    """
    n = row = 0
    run_first = run_last = covered = hidden = -1
    for at in range(len(starts)):
        if at + 3 * _AHEAD < len(starts):  # the gazetteer is far larger than the processor's cache
            prefetch(names, firsts[at + 3 * _AHEAD])
            prefetch(entries, names[firsts[at + 2 * _AHEAD]].start)
            coming = starts[at + 2 * _AHEAD]  # and its name may have a second word
            prefetch(slots, first_slot(slots, extend(tokens[coming].key, tokens[coming + 1].key)))
            prefetch(places, entries[names[firsts[at + _AHEAD]].start].place)
        i = starts[at]
        if (firsts[at] < 0) & (roles[i] & w.NAMELIKE == 0):
            continue
        while i >= bounds[row + 1]:
            row += 1
        stop = bounds[row + 1]
        run = -1  # the last token of a run that starts here and is still to be written
        if (i > run_last) & (roles[i] & w.NAMELIKE != 0):
            run_first, run_last = i, _run_end(tokens, roles, i, stop)
            ends_a_name = (roles[run_last] & w.ENDS_NO_RUN == 0) | (
                (run_last > i) & (codes[run_last] & k.FOLLOWS != 0)
            )
            if (i >= hidden) & ends_a_name:
                run = run_last
        limit = stop  # the names that start here, and the run, from the longest down
        while n < len(found):
            name, end = longest_match(slots, keys, names, tokens, i, limit)
            if (name < 0) & (run < 0):
                break
            last = end - 1
            if (name >= 0) & (last < run_last) & (run_last > covered):
                with_kind = _kind_end(codes, last, stop) == run_last
                if with_kind and _takes_kind(names[name], entries, places):
                    last = run_last
            if run > last:
                last, name = run, -1
            limit = last if name < 0 else end - 1
            name_kind, kind, prominence, seat, wanted = UNLISTED, UNLISTED, 0.0, 0, last == run
            run = -1 if wanted else run
            plain = (end - 1 == i) & (roles[i] & w.PLAIN != 0)
            if name >= 0 and names[name].blocked:
                wanted, hidden = False, end if end > hidden else hidden
            elif name >= 0 and places[entries[names[name].start].place].obscure:
                wanted |= (roles[i] & roles[last] & w.CAPITALISED != 0) & (last > covered) & (
                    (last > i) | (roles[i] & (w.NAMELIKE | w.ENDS_NO_RUN) == w.NAMELIKE)
                )  # fmt: skip
            elif name >= 0:
                reading = entries[names[name].start]
                place = places[reading.place]
                name_kind, kind = reading.how, place.kind
                prominence, seat = place.prominence, place.seat
                known = (prominence >= _KNOWN_IN_LOWER_CASE) & (name_kind != schema.ALTERNATE)
                known &= (name_kind != schema.CODE) | (kind != schema.AIRPORT)
                usual = (roles[i] & w.CAPITALISED != 0) | ((roles[i] & w.STARTS != 0) & known)
                wanted = (usual | (name_kind == schema.USER)) & ~plain
            if (last == i) & (codes[i] & (k.FOLLOWS | k.PRECEDES) != 0):  # "District" alone
                wanted &= (name_kind == schema.USER) | (prominence >= _HIDES_SHORTER_NAMES)
            if not wanted & ((last >= hidden) | (name_kind == schema.USER)):
                continue
            new = found[n]
            new.row, new.first, new.last, new.name = row, i, last, name
            new.run_first = run_first if i <= run_last else i
            new.run_last = run_last if last <= run_last else last
            new.name_kind, new.kind, new.prominence = name_kind, kind, prominence
            new.capital, new.nested = seat == schema.CAPITAL, last <= covered
            new.suffix = tokens[last].end - tokens[end - 1].end if name >= 0 else 0
            n += 1
            if (name_kind != UNLISTED) & (last > covered):
                covered = last
                kinds[i] = kinds[last] = kind + 1
                if (prominence >= _HIDES_SHORTER_NAMES) & (name_kind <= schema.ALIAS):
                    hidden = last + 1
    return n


@kernel
def _run_end(tokens: Records, roles: Integers, first: int, stop: int) -> int:
    """The last token of the run of capitalised words that starts at `first`."""
    last = j = first
    while (j + 1 < stop) & (j - first < _LONGEST_RUN) & (j <= last + 1):
        j += 1
        linked = roles[j] & (w.NAMELIKE | w.JOINS) != 0
        if ~linked | (tokens[j].shape & (t.LINE_START | t.HASHTAG) != 0):
            break
        if roles[j] & w.NAMELIKE:
            last = j
    return last


@kernel
def _kind_end(codes: Integers, last: int, stop: int) -> int:
    """The last token of a kind that follows `last`, as "Local Government Area"; else `last`."""
    j = last + 1
    while j < stop and j < last + 3 and codes[j] == k.MODIFIER:
        j += 1
    return j if j < stop and codes[j] & k.FOLLOWS else last


@kernel
def _takes_kind(name: np.void, entries: Records, places: Records) -> bool:
    """Whether a name's first reading is a region or a town, and no demonym."""
    if name["blocked"]:
        return False
    reading = entries[name["start"]]
    local = schema.ADMIN1 <= places[reading.place].kind <= schema.ISLAND
    return local and reading.how != schema.DEMONYM


@kernel
def _read_kinds(
    tokens: Records, bounds: Integers, roles: Integers, codes: Integers, found: Records
) -> None:
    """Give the candidates their offsets, their shapes, and what the words beside them announce."""
    for n in range(len(found)):
        c = found[n]
        first, last, start, stop = c.first + 0, c.last + 0, bounds[c.row], bounds[c.row + 1]
        after = last + (last + 1 < stop)
        c.upper = tokens[first].shape & tokens[last].shape & t.UPPER != 0
        dot = (roles[after] & w.IS_DOT != 0) & (tokens[after].start == tokens[last].end)
        short = (tokens[last].end - tokens[first].start <= 5) & (c.upper == 0)
        abbreviated = (c.name_kind > schema.OWN) & (c.name_kind != schema.SHORT)
        dot &= short & (c.kind == schema.ADMIN1) & abbreviated
        c.start, c.end = tokens[first].start, tokens[last].end + dot  # "Calif."
        more = (after > last) & (tokens[after].shape & _HASHTAGS == IN_HASHTAG)
        c.in_hashtag = more | (tokens[first].shape & _HASHTAGS == IN_HASHTAG)

        kind_end = _kind_end(codes, last, stop)  # "Ranau district"
        if (kind_end == last) & (codes[after] & k.PLURAL != 0):
            kind_end = after
        c.trailer = max(tokens[kind_end].end - c.end, 0)
        code = codes[kind_end if kind_end > last else after] * (after > last)
        if (c.name < 0) & (last > first) & (codes[last] & k.FOLLOWS != 0):  # "Qorvath District"
            c.suffix = tokens[last].end - tokens[last - 1].end
        if c.suffix:
            code = codes[last]
        if max(c.suffix, c.trailer) > _LONGEST_KIND:
            c.suffix = c.trailer = 0
        before = 0
        if first > start and codes[first - 1] & k.PRECEDES:  # "Barangay Budlaan"
            before = codes[first - 1]
        elif first - 2 >= start:  # "state of Georgia", "Brgy. Budlaan"
            gap, short = roles[first - 1], tokens[first - 2].end - tokens[first - 2].start <= 4
            joined = short if gap & w.IS_DOT else gap & w.PLAIN != 0
            before = codes[first - 2] * (joined & (tokens[first - 1].key != _COMMA))
        if c.kind == schema.COUNTRY and before & k.KIND > schema.ADMIN1 + 1:  # "districts of Nepal"
            before = 0
        code = code if code and code != k.MODIFIER else before
        if not code or code == k.MODIFIER:
            code = _shared_kind(tokens, roles, codes, last, 1, stop)
            code = code or _shared_kind(tokens, roles, codes, first, -1, start - 1)
        c.cue = code & k.KIND
        named = before != 0 and (before & k.PRECEDES != 0 or tokens[first - 1].key == _OF)
        c.announced = named & (before & k.KIND == schema.CITY + 1) & (c.name_kind == UNLISTED)
        c.announced &= (c.first <= c.run_first) & (c.last >= c.run_last)
        if (c.kind == schema.COUNTRY) & (c.name_kind == schema.ABBREVIATION) & (first > start):
            article = (tokens[first - 1].key == _THE) & (tokens[first - 1].shape & t.UPPER == 0)
            c.announced = article & (c.upper != 0) & (c.last >= c.run_last)


@kernel
def _shared_kind(
    tokens: Records, roles: Integers, codes: Integers, edge: int, step: int, stop: int
) -> int:
    """The code of a plural kind at one end of a list, walking by `step` from an item's `edge`."""
    j, listed = edge + step, False
    while j != stop and abs(j - edge) < _LONGEST_LIST:
        key = tokens[j].key
        if codes[j] & k.PLURAL:
            return codes[j] * listed
        if (key == _COMMA) | (key == _AND) | (key == _OR):
            listed = True
        elif not listed or not (roles[j] & (w.NAMELIKE | w.JOINS) or (key == _OF and step < 0)):
            break
        j += step
    return 0
