"""How hot loops are compiled."""

import os
from collections.abc import Callable, Iterator
from functools import cached_property, update_wrapper
from operator import attrgetter
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numpy as np
from xxhash import xxh3_64_hexdigest

F = TypeVar("F", bound=Callable[..., Any])


class _Kernel:
    """Puts off importing Numba, which takes half a second, until a kernel is called."""

    def __init__(self, function: Any, **options: Any) -> None:
        self._function, self._options = function, options
        update_wrapper(self, function)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the code, and of every constant and kernel that is compiled into it."""
        function = self._function
        names = list(dict.fromkeys(_names(function.__code__)))
        scopes = [function.__globals__]
        used = [function.__code__, function.__defaults__, self._options]
        used.append(os.environ.get("NUMBA_BOUNDSCHECK"))
        for scope in scopes:  # grows, as with `schema` in `schema.CITY`
            for value in (scope[name] for name in names if name in scope):
                if isinstance(value, ModuleType):
                    ours = not value.__name__.startswith(("numpy", "numba"))
                    if ours and not any(vars(value) is known for known in scopes):
                        scopes.append(vars(value))
                elif value is not self:
                    used.append(value)
        return xxh3_64_hexdigest(_described(used).encode())

    @cached_property
    def _compiled(self) -> Any:
        from streamgeo.arrays.compiler import for_python

        return for_python(self._named, self._options)

    @cached_property
    def _callee(self) -> Any:
        from streamgeo.arrays.compiler import for_kernels

        return for_kernels(self._named, self._options)

    @cached_property
    def _named(self) -> Any:
        # Numba notices only changes to the kernel's own file, but names its cache after this.
        self._function.__qualname__ += f"_{self.fingerprint}"
        return self._function

    @property
    def _numba_type_(self) -> Any:  # lets one kernel call another
        return self._callee._numba_type_

    __call__ = property(attrgetter("_compiled"))  # no Python frame between caller and kernel


def _names(code: CodeType) -> Iterator[str]:
    """The globals and attributes that some code reads."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _described(value: object) -> str:
    """Text that differs when the value does, and is the same in every process."""
    match value:
        case _Kernel():
            return value.fingerprint
        case CodeType():
            return _described((value.co_code, value.co_names, value.co_consts))
        case FunctionType():
            return _described(value.__code__)
        case np.ndarray():
            return f"{value.dtype}{value.shape}{xxh3_64_hexdigest(value.tobytes())}"
        case list() | tuple():
            return f"({','.join(map(_described, value))})"
        case dict():
            return _described(list(value.items()))
        case set() | frozenset():
            return _described(sorted(map(_described, value)))
        case type():
            return f"{value.__name__}{getattr(value, '_fields', '')}"
    return repr(value).partition(" at 0x")[0]


def kernel(function: F) -> F:
    """Compile `function` on its first call and keep the machine code on disk.

    It takes positional arguments only and cannot allocate arrays. It runs without the GIL and
    without bounds or zero-division checks, unless NUMBA_BOUNDSCHECK=1 is set. It is compiled again
    when it changes, or when a constant or a kernel that it uses does, in whichever file.
    """
    return cast(F, _Kernel(function))


def summing_kernel(function: F) -> F:
    """A `kernel` that may reorder sums of floats, so that dot products use vector instructions."""
    return cast(F, _Kernel(function, fastmath={"reassoc", "contract"}))
