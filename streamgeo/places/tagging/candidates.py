"""Candidates: the gazetteer's names in a text, and the runs of capitalised words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamgeo.places.gazetteer import Gazetteer, schema
from streamgeo.places.gazetteer.matching import longest_match
from streamgeo.places.spans import SPAN, Spans
from streamgeo.places.tagging import words as w
from streamgeo.places.tagging.hashtags import IN_HASHTAG
from streamgeo.text import tokens as t
from streamgeo.text.kernel import kernel

UNLISTED = 31  # the `how` and `kind` of a run that is no name, or only an obscure place's

# `first` to `last` are the tokens, both included; `run_first` to `run_last` the run around them.
# `how`, `kind` and `prominence` are those of the name's first reading.
_INDEXES = ("row", "first", "last", "run_first", "run_last", "name", "how", "kind", "nested")
CANDIDATE = np.dtype([*((field, "i4") for field in _INDEXES), ("prominence", "f4")])

_LONGEST_RUN = 8
_KNOWN_IN_LOWER_CASE = 3.7  # the least prominence of a place that is found without its capital
_HIDES_SHORTER_NAMES = 5.3  # "York" in "New York" is not worth a thought

# Bits of a token's role.
_WORD, _CAPITAL, _NAMELIKE, _JOINS, _STARTS, _PLAIN, _ENDS_NO_RUN = (1 << bit for bit in range(7))


@dataclass(frozen=True, slots=True)
class Candidates:
    words: w.Words
    found: NDArray[Any]  # CANDIDATE records, by first token and then the longest first

    def spans(self, keep: NDArray[Any]) -> Spans:
        """The candidates at the positions `keep`, as spans that are sure to be places."""
        found, tokens, cues = self.found.take(keep), self.words.tokens, w.vocabulary().cues
        first, last = tokens.take(found["first"]), tokens.take(found["last"])
        spans = np.zeros(len(found), SPAN)
        spans["row"], spans["name"], spans["weight"] = found["row"], found["name"], 1
        spans["start"], spans["end"] = first["start"], last["end"]
        spans["upper"] = first["shape"] & last["shape"] & t.UPPER > 0
        after, before = self.neighbours(found, found["last"] + 1, found["first"] - 2)
        spans["cue"] = np.where(cues[after], cues[after], cues[before])
        dotted = (self.words.traits.take(found["last"] + 1, mode="clip") & w.DOT > 0) & (
            found["how"] == schema.ABBREVIATION
        )
        spans["end"] += dotted & (after >= 0) & (last["shape"] & t.UPPER == 0)  # "Calif."
        return spans

    def neighbours(self, found: NDArray[Any], *tokens: NDArray[Any]) -> NDArray[np.int32]:
        """The vocabulary's rows for these tokens, or -1 outside each candidate's own text."""
        at, bounds = np.array(tokens), self.words.bounds
        inside = (at >= bounds[found["row"]]) & (at < bounds[1:][found["row"]])
        return np.where(inside, self.words.entries.take(at, mode="clip"), -1)


def find_candidates(words: w.Words, gazetteer: Gazetteer) -> Candidates:
    roles = np.empty(len(words.tokens), np.uint8)
    _assign_roles(words.tokens, words.bounds, words.traits, words.styles, roles)
    # Pages that are never written cost nothing. Past four a token, names are left out.
    found = np.empty(4 * len(roles), CANDIDATE)
    count = _scan(words.tokens, words.bounds, roles, *gazetteer.lexicon, gazetteer.places, found)
    return Candidates(words, found[:count])


@kernel
def _assign_roles(
    tokens: NDArray[Any],
    bounds: NDArray[Any],
    traits: NDArray[Any],
    styles: NDArray[Any],
    roles: NDArray[Any],
) -> None:
    for row in range(len(styles)):
        careless = styles[row] >= w.SHORT or styles[row] == w.NO_CAPITALS
        headline = styles[row] % w.SHORT >= w.TITLE_CASE
        for i in range(bounds[row], bounds[row + 1]):
            shape, trait = tokens[i].shape, traits[i]
            word = shape & (t.WORD | t.HANDLE) == t.WORD
            capital = word & (shape & t.CAPITAL != 0)
            stop, common = trait & w.STOP != 0, trait & w.COMMON != 0
            tagged = shape & (t.HASHTAG | IN_HASHTAG) != 0
            initial = (trait & w.DOT != 0) & (tokens[i - 1].end - tokens[i - 1].start <= 2)
            dash = (shape & (t.WORD | t.SPACED) == t.SPACED) & (trait & w.COMMON != 0)
            roles[i] = (
                _WORD * word
                | _CAPITAL * capital
                | _NAMELIKE * (capital & ~stop & ~(common & (headline | tagged)))
                | _JOINS * (initial | ((trait & w.JOINER != 0) & ~dash))
                | _STARTS * (capital | (word & ~stop & (careless | tagged)))
                | _PLAIN * ((common & ~capital) | (stop & (shape & t.UPPER == 0)))
                | _ENDS_NO_RUN * (trait & w.ENDS_NO_PLACE != 0)
            )


@kernel
def _scan(
    tokens: NDArray[Any],
    bounds: NDArray[Any],
    roles: NDArray[Any],
    slots: NDArray[Any],
    keys: NDArray[Any],
    names: NDArray[Any],
    entries: NDArray[Any],
    places: NDArray[Any],
    found: NDArray[Any],
) -> int:
    n = 0
    run_first = run_last = covered = hidden = -1
    for row in range(len(bounds) - 1):
        stop = bounds[row + 1]
        for i in range(bounds[row], stop):
            if not roles[i] & _WORD:
                continue
            run = -1  # the end of a run that starts here and is still to be written
            if i > run_last and roles[i] & _NAMELIKE:
                run_first = run_last = j = i
                while j + 1 < stop and j - i < _LONGEST_RUN and j <= run_last + 1:
                    j += 1
                    if tokens[j].shape & (t.LINE_START | t.HASHTAG):
                        break
                    if roles[j] & _NAMELIKE:
                        run_last = j
                    elif not roles[j] & _JOINS:
                        break
                if i >= hidden and not roles[run_last] & _ENDS_NO_RUN:
                    run = run_last + 1
            name, end = longest_match(slots, keys, names, tokens, i, stop)
            while n < len(found) and (name >= 0 or run >= 0):
                last = (run if run > end else end) - 1
                how, kind, prominence = UNLISTED, UNLISTED, 0.0
                wanted = last == run - 1
                if last == end - 1 and names[name].blocked:
                    wanted, hidden = False, end if end > hidden else hidden
                elif last == end - 1:
                    reading = entries[names[name].start]
                    place = places[reading.place]
                    if not place.obscure:
                        how, kind, prominence = reading.how, place.kind, place.prominence
                        known = prominence >= _KNOWN_IN_LOWER_CASE and how != schema.ALTERNATE
                        usual = roles[i] & _STARTS != 0 and (roles[i] & _CAPITAL != 0 or known)
                        plain = last == i and roles[i] & _PLAIN != 0
                        wanted = (usual or how == schema.USER) and not plain
                if wanted and (last >= hidden or how == schema.USER):
                    new = found[n]
                    new.row, new.first, new.last = row, i, last
                    new.run_first = run_first if i <= run_last else i
                    new.run_last = run_last if last <= run_last else last
                    new.name = name if last == end - 1 else -1
                    new.how, new.kind, new.prominence = how, kind, prominence
                    new.nested = last <= covered
                    n += 1
                    if how != UNLISTED and last > covered:
                        covered = last
                        if prominence >= _HIDES_SHORTER_NAMES and how <= schema.ALIAS:
                            hidden = last + 1
                if last == run - 1:
                    run = -1
                if last == end - 1:
                    name, end = longest_match(slots, keys, names, tokens, i, last)
    return n
