"""The LLVM code behind lanes.py. Only the compiling of a kernel imports this."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

_INT32 = ir.IntType(32)
_ARITHMETIC = {"add": "add", "sub": "sub", "mul": "mul", "truediv": "div"}
_COMPARISONS = {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}
_FUNCTION_TYPES: dict[str, Any] = {}
function_type = _FUNCTION_TYPES.__getitem__


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


class _Call:
    """One call that is being compiled: its arguments' `values` and `kinds`, and its `result`."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.kinds, self.result = signature.args, signature.return_type

    def lanes(self, argument: int, wanted: Lanes) -> Any:
        """An argument as the `wanted` type. A plain number goes into every lane."""
        value, kind, builder = self.values[argument], self.kinds[argument], self.builder
        vector = self.context.get_value_type(wanted)
        if not isinstance(kind, Lanes):
            return self.spread(self.context.cast(builder, value, kind, wanted.dtype), wanted.count)
        if kind.dtype == wanted.dtype:
            return value
        widen = builder.sitofp if wanted.dtype == types.float32 else builder.sext
        return widen(value, vector)

    def spread(self, value: Any, count: int) -> Any:
        one = self.builder.insert_element(ir.VectorType(value.type, 1)(None), value, _INT32(0))
        return self.pick(one, [0] * count)

    def pick(self, vector: Any, lanes: Any) -> Any:
        mask = ir.VectorType(_INT32, len(lanes))([*map(_INT32, lanes)])
        return self.builder.shuffle_vector(vector, vector, mask)

    def pointer(self, target: Any, checked: int) -> Any:
        """Where the first two arguments, an array and an index, point at `checked` values."""
        context, builder, (kind, index) = self.context, self.builder, self.kinds[:2]
        if kind.layout != "C":
            raise TypeError("Lanes need a contiguous array.")
        array, parts = context.make_array(kind)(context, builder, self.values[0]), self.values[1:2]
        if isinstance(index, types.BaseTuple):
            parts = cgutils.unpack_tuple(builder, self.values[1])
        kinds = getattr(index, "types", [index])
        at = [context.cast(builder, *part, types.intp) for part in zip(parts, kinds, strict=True)]
        if checked and context.enable_boundscheck:
            last = [*at[:-1], builder.add(at[-1], at[-1].type(checked - 1))]
            cgutils.get_item_pointer(context, builder, kind, array, last, True, True)
        pointer = cgutils.get_item_pointer(context, builder, kind, array, at, wraparound=True)
        return builder.bitcast(pointer, target.as_pointer())

    def intrinsic(self, name: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, values)


def _define(
    key: Any, result: Callable[..., Any], emit: Callable[[_Call], Any], *shapes: Any
) -> Any:
    """Teach Numba a function. `result` gives its type from its arguments', or None to decline."""

    def generic(_: object, arguments: Any, __: object) -> Any:
        kind = result(*arguments)
        return None if kind is None else kind(*map(types.unliteral, arguments))

    def lower(context: Any, *state: Any) -> Any:
        return emit(_Call(context, *state)) or context.get_dummy_value()

    members = {"key": staticmethod(key), "generic": generic, "prefer_literal": True}
    template = type("Template", (AbstractTemplate,), members)
    infer_global(key, types.Function(template))
    for shape in shapes:
        lower_builtin(key, *shape)(lower)
    return types.Function(template)


def _function(result: Callable[..., Any]) -> Callable[[Callable[[_Call], Any]], None]:
    def define(emit: Callable[[_Call], Any]) -> None:
        _FUNCTION_TYPES[emit.__name__] = _define(emit, result, emit, [types.VarArg(types.Any)])

    return define


@_function(lambda array, index, count: Lanes(array.dtype, count.literal_value))
def load(call: _Call) -> Any:
    vector = call.context.get_value_type(call.result)
    return call.builder.load(call.pointer(vector, call.result.count), align=1)


@_function(lambda array, index, lanes: types.none)
def store(call: _Call) -> Any:
    value = call.lanes(2, Lanes(call.kinds[0].dtype, call.kinds[2].count))
    call.builder.store(value, call.pointer(value.type, value.type.count), align=1)


@_function(lambda array, index, numbers: types.none)
def store_each(call: _Call) -> Any:
    builder, (array, _, kinds) = call.builder, call.kinds
    first = call.pointer(call.context.get_value_type(array.dtype), len(kinds))
    for i, number in enumerate(cgutils.unpack_tuple(builder, call.values[2])):
        value = call.context.cast(builder, number, kinds[i], array.dtype)
        builder.store(value, builder.gep(first, [_INT32(i)]))


@_function(lambda array, index, several, mask: types.none)
def add_each(call: _Call) -> Any:
    builder, several = call.builder, cgutils.unpack_tuple(call.builder, call.values[2])
    first = call.pointer(several[0].type, checked=1)
    for i, lanes in enumerate(several):
        pointer = builder.gep(first, [_INT32(i)])
        before = builder.load(pointer, align=1)
        after = builder.select(call.values[3], builder.fadd(before, lanes), before)
        builder.store(after, pointer, align=1)


@_function(lambda mask, chosen, other: Lanes(types.float32, mask.count))
def where(call: _Call) -> Any:
    return call.builder.select(call.values[0], *(call.lanes(i, call.result) for i in (1, 2)))


@_function(lambda lanes: Lanes(types.float32, lanes.count))
def floats(call: _Call) -> Any:
    return call.lanes(0, call.result)


@_function(lambda lanes: lanes)
def sqrt(call: _Call) -> Any:
    return call.intrinsic(f"sqrt.v{call.result.count}f32", call.values[0].type, *call.values)


@_function(lambda lanes: types.float32)
def total(call: _Call) -> Any:
    name, zero = f"vector.reduce.fadd.v{call.kinds[0].count}f32", ir.FloatType()(0)
    summed = call.intrinsic(name, zero.type, zero, *call.values)
    summed.fastmath.add("reassoc")
    return summed


@_function(lambda lanes, pair: Lanes(types.int32, lanes.count // 2))
def dot_pairs(call: _Call) -> Any:
    # In this very form, LLVM makes it one instruction on x86.
    builder, (lanes, pair), count = call.builder, call.values, call.kinds[0].count
    pairs, wide = (
        builder.bitcast(call.spread(pair, count // 2), lanes.type),
        ir.VectorType(_INT32, count),
    )
    products = builder.mul(builder.sext(lanes, wide), builder.sext(pairs, wide))
    return builder.add(*(call.pick(products, range(first, count, 2)) for first in (0, 1)))


@_function(lambda array, index: types.none)
def prefetch(call: _Call) -> Any:
    reading, keeping, data = map(_INT32, (0, 3, 1))
    pointer = call.pointer(ir.IntType(8), checked=0)
    call.intrinsic("prefetch.p0", ir.VoidType(), pointer, reading, keeping, data)


def _operator(name: str) -> None:
    def operands(*kinds: Any) -> Any:
        return next((kind for kind in kinds if isinstance(kind, Lanes)), None)

    def result(*kinds: Any) -> Any:
        lanes = operands(*kinds)
        return Lanes(types.boolean, lanes.count) if lanes and name in _COMPARISONS else lanes

    def emit(call: _Call) -> Any:
        lanes, builder = operands(*call.kinds), call.builder
        left, right, real = call.lanes(0, lanes), call.lanes(1, lanes), lanes.dtype == types.float32
        if name in _COMPARISONS:
            compare = builder.fcmp_ordered if real else builder.icmp_signed
            return compare(_COMPARISONS[name], left, right)
        if real:  # a product and a sum may be fused
            return getattr(builder, f"f{_ARITHMETIC[name]}")(left, right, flags=["contract"])
        return getattr(builder, name)(left, right)

    _define(getattr(operator, name), result, emit, (Lanes, types.Any), (types.Number, Lanes))


for _name in (*_ARITHMETIC, *_COMPARISONS, "and_", "or_"):
    _operator(_name)
