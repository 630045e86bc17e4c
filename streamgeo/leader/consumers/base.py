"""What the leader asks of a consumer of the change log."""

from abc import ABC, abstractmethod

from streamgeo.store.lease import Lease


class Consumer(ABC):
    """Follows the log, and saves its position in the same fenced transaction as its effects.

    Each change then counts exactly once. The leader trims the log behind the slowest consumer.
    """

    # Whether it goes on, in another thread, while a model is learned and published. It must then
    # write nothing that learning does.
    prompt = False

    @abstractmethod
    def position(self) -> int:
        """The last log position that it has no more need of."""

    @abstractmethod
    def advance(self, fence: Lease, final: bool) -> None:
        """Do what is due; with `final`, all that the log holds. Called at every step."""

    def reset(self) -> None:  # noqa: B027 (only a consumer with state in memory needs it)
        """Forget what is in memory: a transaction failed, or another process may have led."""
