"""How well attested a story is, and how fast it is growing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Floats, Integers, Mask, Records
from streamgeo.arrays.ragged import Ragged
from streamgeo.document import now_millis, to_millis
from streamgeo.query.filters import Filters
from streamgeo.query.selection import Matches

HOUR = 3_600_000
_SHORTEST = 60_000
_SLOWER = 6  # how many times longer a document counts towards a story's usual pace
_FIRST_REPORT = 0.1  # what one report is worth until another bears it out

# One of the documents that a listing is about.
REPORT = np.dtype(
    [("story", "i8"), ("address", "i8"), ("time", "i8"), ("source", "u8"), ("text", "u4")],
    align=True,
)


class Period(NamedTuple):
    """What "now" is: the `length` milliseconds that end with `end`."""

    end: int
    length: int

    @classmethod
    def of(cls, selection: Iterable[Matches], filters: Filters, hours: float | None) -> Self:
        """It ends with the newest document, or at `until`. A young store gets a shorter one."""
        clock = now_millis()
        times = np.concatenate([_extremes(matches, clock) for matches in selection])
        past = times[times <= clock]  # one wrong date must not carry "now" into the future
        past = past if len(past) else times
        end = min(to_millis(filters.until) - 1, clock) if filters.until else int(past.max())
        length = min(24 * HOUR, max((end - int(past.min())) // 4, _SHORTEST))
        return cls(end, int(hours * HOUR) if hours else length)

    def freshness(self, times: Integers, slower: float = 1) -> Floats:
        """1 for a document of this moment, and a quarter for one at the period's start."""
        return np.exp2(np.abs(self.end - times) * (-2 / (self.length * slower)))

    def holds(self, times: Integers, back: int) -> int:
        """How many of the times are in this period, or in the one `back` periods before it."""
        return int(np.count_nonzero((self.end - times) // self.length == back))


def _extremes(matches: Matches, clock: int) -> Integers:
    """Some of the matches' times, with the first, the last, and the last that has passed."""
    if matches.mask is None and matches.segment.period[1] <= clock:
        return np.array(matches.segment.period)
    times = matches.of(matches.segment.column("time"))
    return np.array([times.min(), last]) if (last := times.max()) <= clock else times


@dataclass(frozen=True)
class Reports:
    """A row of REPORTs for each of some stories, in order of time."""

    ids: Integers
    every: Ragged
    originals: Ragged  # the earliest report of each text

    @classmethod
    def of(cls, reports: Records) -> Self:
        """From reports in order of address. The stories come in order of id."""
        reports = reports.take(np.lexsort((reports["time"], reports["story"])))
        starts = np.flatnonzero(_changes(reports["story"]))
        every = Ragged(np.append(starts, len(reports)), reports)
        first = _turns(reports["story"], reports["text"]) == 1
        return cls(reports["story"][starts], every, every.where(first))

    def take(self, rows: Integers) -> Self:
        return type(self)(self.ids[rows], self.every.take(rows), self.originals.take(rows))

    def rising(self, period: Period) -> Floats:
        """The fresh weight of each story's originals, scaled down if that is only its usual.

        The nth report of one source weighs 1/√n, counted from its latest. Reports without a source
        each weigh 1.
        """
        reports, owners = self.originals.values, self.originals.owners()
        turns = _turns(owners[::-1], reports["source"][::-1])[::-1]
        weights = np.where(reports["source"] == 0, 1, 1 / np.sqrt(turns))
        weights[self.originals.offsets[:-1]] *= _FIRST_REPORT
        fresh, usual = (
            np.bincount(owners, weights * period.freshness(reports["time"], slower))
            for slower in (1, _SLOWER)
        )
        return np.sqrt(fresh / np.where(fresh > 0, usual, 1)) * fresh


def _turns(groups: Integers, keys: Integers) -> NDArray[np.intp]:
    """For each, how often its key has come so far in its group.

    >>> _turns(np.array([1, 1, 1, 1, 2, 2]), np.array([7, 0, 7, 7, 9, 7])).tolist()
    [1, 1, 2, 3, 1, 1]
    """
    order, counted = np.lexsort((keys, groups)), np.arange(len(keys))
    starts = _changes(groups[order]) | _changes(keys[order])
    turns = np.empty(len(keys), np.intp)
    turns[order] = counted + 1 - np.maximum.accumulate(counted * starts)
    return turns


def _changes(values: Integers) -> Mask:
    """Marks the first value, and each that differs from the one before."""
    changes = np.ones(len(values), np.bool_)
    changes[1:] = values[1:] != values[:-1]
    return changes
