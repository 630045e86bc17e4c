"""The matching documents along a timeline."""

import numpy as np

from streamgeo.document import from_millis
from streamgeo.query.results import Period, Timeline
from streamgeo.query.selection import Selection

DAY = 86_400

_DATED_SHARE = 0.1  # of documents with a date alone, from which periods are whole days
_HOUR = 3600
_STEPS = (1, 5, 15, 60, 300, 900, _HOUR, 3 * _HOUR, 6 * _HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY)


def timeline(selection: Selection, buckets: int) -> Timeline:
    """Counts in at most `buckets` equal periods of a round length, from the first to the last."""
    seconds = selection.times() // 1000
    if not len(seconds):
        return Timeline(0, DAY, [])
    first, last = int(seconds.min()), int(seconds.max())
    years = -(-(last - first + 1) // ((buckets - 1) * _STEPS[-1]))
    # A date without an hour is stored as midnight, which hourly periods would show as its time.
    shortest = DAY if np.mean(seconds // DAY * DAY == seconds) >= _DATED_SHARE else 1
    fitting = (s for s in _STEPS if s >= shortest and last // s - first // s < buckets)
    step = next(fitting, years * _STEPS[-1])
    tally = np.bincount(seconds // step - first // step).tolist()
    earliest = -62_135_596_800  # year 1, before which Python has no dates
    starts = (max((first // step + i) * step, earliest) for i in range(len(tally)))
    periods = [Period(from_millis(start * 1000), n) for start, n in zip(starts, tally, strict=True)]
    return Timeline(len(seconds), step, periods)
