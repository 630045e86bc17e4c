"""Numba, less the work that kernels do not need: the first run waits for all of them to compile."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import typed_passes, types, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder

# Numba takes in new operators only before it starts on a kernel.
import streamgeo.arrays.instructions  # noqa: F401

# These are for inner functions, comprehensions and expressions over whole arrays.
_NEEDLESS_PASSES = (
    untyped_passes.InlineClosureLikes,
    typed_passes.InlineOverloads,
    typed_passes.NopythonRewrites,
)


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Leave that to the pass over the whole module, which would do it all again."""
        module.data_layout = self._codegen._data_layout


_Function: Any = types.Function
_call_type, _call_types = _Function.get_call_type, dict[Any, Any]()


def _known_call_type(function: Any, context: Any, arguments: Any, keywords: Any) -> Any:
    """Numba asks dozens of templates about every `+` and `[]`, anew in each of its passes."""
    if keywords:
        return _call_type(function, context, arguments, keywords)
    if (key := (function, *arguments)) not in _call_types:
        _call_types[key] = _call_type(function, context, arguments, keywords)
    return _call_types[key]


class _Compiler(CompilerBase):
    def compile_extra(self, function: Any) -> Any:
        # Numba compiles under one lock, so no other code meets the replacement.
        before, _Function.get_call_type = _Function.get_call_type, _known_call_type
        try:
            return super().compile_extra(function)
        finally:
            _Function.get_call_type = before

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = _Library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [step for step in pipeline.passes if step[0] not in _NEEDLESS_PASSES]
        pipeline.finalize()
        return [pipeline]


def _jit(function: Callable[..., Any], **options: Any) -> Any:
    options |= {"no_cfunc_wrapper": True, "_nrt": False}  # less to compile, and to do in each call
    return numba.njit(pipeline_class=_Compiler, error_model="numpy", **options)(function)


def for_python(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """The function as Python calls it, with its machine code kept on disk."""
    try:
        return _jit(function, nogil=True, cache=True, **options)
    except RuntimeError:  # no folder to keep the machine code in: each process compiles it
        return _jit(function, nogil=True, **options)


def for_kernels(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """The function as other kernels call it. It becomes part of their machine code."""
    callee = _jit(function, no_cpython_wrapper=True, **options)
    specialise = callee.get_call_template
    # Numba would compile it again for each constant that it is given.
    callee.get_call_template = lambda arguments, keywords: specialise(
        tuple(map(types.unliteral, arguments)), keywords
    )
    return callee
