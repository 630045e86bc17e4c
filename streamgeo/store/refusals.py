"""A server's failures as one-line errors that name the server and the fix."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from redis import exceptions

from streamgeo.errors import UnavailableError
from streamgeo.store.gate import PausedError, RestoringError
from streamgeo.store.pool import Pool
from streamgeo.store.url import Node

REPLICA = "is a replica, which takes no writes. Point STREAMGEO_REDIS_URL at the primary"


class LoadingError(UnavailableError):
    """The server has just started, and is still reading its data."""


class RefusedError(UnavailableError):
    """The server does not have a command, or not for this user."""


class MovedError(UnavailableError):
    """The server is not the primary, and did nothing. The next command looks for the primary."""


@dataclass(frozen=True)
class Explainer:
    address: str
    why_unreachable: Callable[[str], str]  # makes a message of the socket's error
    pool: Pool

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except exceptions.RedisError as error:
            raise self._explain(error) from None

    def _explain(self, error: exceptions.RedisError) -> Exception:
        address = self.address
        # In a pipeline, redis-py puts the failed command, with its data, before the cause.
        cause = str(error).rpartition("caused error: ")[2].rstrip(".")
        match error:
            case exceptions.BusyLoadingError():
                return LoadingError(f"{address} is still loading its data. Try again shortly.")
            case exceptions.AuthenticationError():
                fix = "Check the user and password in STREAMGEO_REDIS_URL"
                return UnavailableError(f"{address} refused access ({cause}). {fix}.")
            case exceptions.NoPermissionError():
                fix = "Give the user in STREAMGEO_REDIS_URL the rights that docs/failover.md lists"
                return RefusedError(f"{address} refused access ({cause}). {fix}.")
            case exceptions.MovedError():
                if self.pool.locator and error.host:
                    self.pool.locator.prefer(Node(error.host, error.port))
                return self._moved("has moved the store to another node. Try again shortly")
            case exceptions.ReadOnlyError() | exceptions.MasterDownError():
                return self._moved(REPLICA)
            case exceptions.AskError() | exceptions.TryAgainError():
                return UnavailableError(f"{address} is resharding the store. Try again shortly.")
            case exceptions.ClusterDownError():
                self.pool.end_era()
                return UnavailableError(f"The cluster of {address} is down ({cause}).")
            case exceptions.ResponseError():
                return self._refusal(cause)
            case exceptions.DataError():  # a fault of the caller
                return error
        return UnavailableError(self.why_unreachable(cause.rpartition(". ")[2]))

    def _moved(self, problem: str) -> MovedError:
        self.pool.end_era()
        return MovedError(f"{self.address} {problem}.")

    def _refusal(self, cause: str) -> UnavailableError:
        if cause.startswith(RestoringError.REPLY):
            return RestoringError(self.address)
        if cause.startswith(PausedError.REPLY):
            return PausedError(f"Writes to {self.address} wait until a backup has been made.")
        if "maxmemory" in cause:
            problem = "is full. Raise its maxmemory, or set keep_days or keep_documents"
        elif "max-db-size" in cause:
            problem = "is full. Raise its max-db-size"
        elif "No space left" in cause:
            problem = "has a full disk. Free some space on it"
        else:
            return RefusedError(f"{self.address} refused a command: {cause}.")
        return UnavailableError(f"{self.address} {problem}.")
