"""A user's stage, run in a process of its own so that no document can kill or hang the worker.

A document is blamed only by a worker that has seen it end that process, so killing workers blames
none, and nothing has to be written down before a batch.
"""

import faulthandler
import inspect
import os
import signal
import subprocess
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pkgutil import resolve_name
from time import monotonic
from typing import Any

from streamgeo.document import Document
from streamgeo.errors import InputError, SettingsError, UnavailableError

_TRIES_ALONE = 3  # something other than the document may have ended the process
_POLL_SECONDS = 0.5
_EXIT_SECONDS = 2


class ProcessEndedError(InputError):
    """The stage's process died, or was ended for taking too long."""


class OwnStage:
    """Imports `name`, a "module:function", and gives each call to it `seconds` to return."""

    def __init__(self, name: str, seconds: float) -> None:
        self._name, self._seconds = name, seconds
        self._start()

    def __call__(self, documents: list[Document]) -> list[Document]:
        """Changed copies, so that a failure halfway leaves nothing done twice on the next try."""
        request = [document.to_json() for document in documents]
        for _ in range(_TRIES_ALONE - 1 if len(documents) == 1 else 0):
            with suppress(ProcessEndedError):
                return self._run(request)
        return self._run(request)

    def _run(self, request: list[bytes]) -> list[Document]:
        if self._process.poll() is not None:
            self._stop()
            self._start()
        started = monotonic()
        with suppress(OSError):  # then there is no reply either
            self._connection.send(request)
        reply = self._reply()
        if reply is None:
            hung = monotonic() - started >= self._seconds
            how = f"took over {self._seconds:g} s" if hung else f"ended its process ({self._end()})"
            raise ProcessEndedError(f"The {self._name} stage {how}.")
        if isinstance(reply, str):
            raise InputError(f"The {self._name} stage failed: {reply}")
        return [Document.from_json(data) for data in reply]

    def _start(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            arguments = self._name, str(self._seconds), str(theirs.fileno())
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, *arguments],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )
        self._stop = weakref.finalize(self, _stop, self._process, self._connection)
        if (problem := self._reply()) is None:
            raise UnavailableError(
                f"Importing the stage {self._name!r} ended its process ({self._end()})."
            )
        if problem:
            self._stop()
            raise SettingsError(problem)

    def _reply(self) -> Any:
        """The process's next message, or None once it has ended."""
        with suppress(EOFError, OSError):
            # Processes that the stage has forked may hold the connection open after it.
            while self._process.poll() is None or self._connection.poll():
                if self._connection.poll(_POLL_SECONDS):
                    return self._connection.recv()
        self._stop()
        return None

    def _end(self) -> str:
        status = self._process.returncode
        return f"status {status}" if status >= 0 else signal.strsignal(-status) or "a signal"


def _stop(process: subprocess.Popen[bytes], connection: Connection) -> None:
    connection.close()
    with suppress(subprocess.TimeoutExpired):
        process.wait(_EXIT_SECONDS)
    process.kill()
    process.wait()


def _import(name: str) -> Callable[[list[Document]], object]:
    try:
        function = resolve_name(name)
    except Exception as error:
        fix = " Install its module, or set PYTHONPATH." if isinstance(error, ImportError) else ""
        raise SettingsError(f"Cannot import the stage {name!r}: {_describe(error)}.{fix}") from None
    deferred = inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction
    if not callable(function) or any(test(function) for test in deferred):
        raise SettingsError(f"The stage {name!r} must be a plain function, without async or yield.")
    return function


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def _serve(name: str, seconds: float, connection: Connection) -> None:
    """Reply first to the import and then to each request. A reply that is text is an error."""
    try:
        function = _import(name)
    except SettingsError as error:
        connection.send(str(error))
        return
    connection.send("")
    while True:
        documents = [Document.from_json(data) for data in connection.recv()]
        # This needs neither the GIL nor a living worker, and shows where the stage was stuck.
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            function(list(documents))
            reply: list[bytes] | str = [document.to_json() for document in documents]
        except Exception as error:
            reply = _describe(error)
        faulthandler.cancel_dump_traceback_later()
        connection.send(reply)


if __name__ == "__main__":
    faulthandler.enable()
    for number in (signal.SIGINT, signal.SIGTERM):  # a stopping worker still finishes its batch
        signal.signal(number, lambda *_: None)
    with suppress(EOFError, ConnectionError):
        _serve(sys.argv[1], float(sys.argv[2]), Connection(int(sys.argv[3])))
    signal.alarm(_EXIT_SECONDS)  # in case the stage has left a thread running
