"""The stories of one segment's rows, kept until a merge concerns them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from streamgeo.arrays.dtypes import Integers, Records
from streamgeo.store.segments import Segment
from streamgeo.store.stories.members import MEMBER, Members, Progress


@dataclass
class Grouping:
    """Row `i` is in the story `ids[codes[i]]`, which is 0 if it has none yet."""

    ids: NDArray[np.int64]  # sorted
    codes: NDArray[np.uint16]
    merged: int  # how many of `Progress.merged` it is known to agree with

    @property
    def nbytes(self) -> int:
        return self.ids.nbytes + self.codes.nbytes

    def of(self, rows: Integers | None = None) -> NDArray[np.int64]:
        return self.ids.take(self.codes if rows is None else self.codes.take(rows))

    def positions(self, stories: Integers) -> NDArray[np.intp]:
        """The codes of those of `stories` that have rows here."""
        at = self.ids.searchsorted(stories)
        return at[self.ids.take(at, mode="clip") == stories]

    def rows_in(self, stories: Integers) -> NDArray[np.bool_] | None:
        """Marks the rows of these stories. None if there are none."""
        if not len(present := self.positions(stories)):
            return None
        wanted = np.zeros(len(self.ids), np.bool_)
        wanted[present] = True
        return wanted.take(self.codes)


def members_of(segment: Segment, members: Members, progress: Progress) -> Records:
    """Each row's MEMBER, as it was written."""

    def read() -> Records:
        numbers, found = segment.column("number"), np.zeros(segment.rows, MEMBER)
        if grouped := int(numbers.searchsorted(progress.number, "right")):
            found[:grouped] = members.read(numbers[:grouped])
        return found

    return segment.derived("story members", _reach(segment, progress), read)


def grouping_of(segment: Segment, members: Members, progress: Progress) -> Grouping:
    def group() -> Grouping:
        stories = progress.merges.follow(members_of(segment, members, progress)["story"])
        ids, codes = np.unique(stories, return_inverse=True)
        return Grouping(ids, codes.astype(np.uint16), len(progress.merged))

    stamp = _reach(segment, progress), progress.edition
    grouping = segment.derived("stories", stamp, group)
    if (seen := grouping.merged) != len(progress.merged):
        if seen > len(progress.merged) or len(grouping.positions(progress.merged[seen:])):
            return segment.derived("stories", stamp, group, anew=True)
        grouping.merged = len(progress.merged)
    return grouping


def _reach(segment: Segment, progress: Progress) -> int:
    return min(progress.number, segment.last)
