"""Event ids: `NUMBER-BRANCH`, or the number alone in a store without branches."""

from bisect import bisect_left

from streamgeo.query.values import whole
from streamgeo.store.branches import Branches

_MOST = 2**53


class Bookmark:
    """Where a client goes on. `start` is the last number that it saw and the store still has.

    `after` is the client's event id, if it has one, and `last` the last number given out.
    """

    def __init__(self, branches: Branches, after: str | int | None, last: int) -> None:
        number, dash, branch = str(last if after in (None, "") else after).partition("-")
        seen = whole("The event id", number, 0, _MOST)
        self._branch = whole("The event id's second part", branch, 1, _MOST) if dash else 0
        self._known = branches.since(self._branch)
        if self._branch and (self._known or branches.since(0)):
            ends = [each.after for each in self._known if each.time > self._branch]
            self.start = min(seen, last, *ends)
        else:
            self._branch = 0
            self.start = seen if seen <= last else 0  # the store has been emptied since

    def id(self, number: int) -> str:
        """The id of a number from `start` on."""
        earlier = bisect_left(self._known, number, key=lambda branch: branch.after)
        branch = self._known[earlier - 1].time if earlier else self._branch
        return f"{number}-{branch}" if branch else str(number)
