"""stridewise's operators on Paddle's CPU tensors, differentiable once, in dynamic graphs."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import paddle

import stridewise as sw
from stridewise._adapter import Adapter, Order, first_in_order, sorted_values
from stridewise._core import asarray

__all__ = [
    "add",
    "argsort",
    "divide",
    "expand",
    "floor_divide",
    "maximum",
    "minimum",
    "multiply",
    "power",
    "remainder",
    "repeat",
    "sort",
    "sort_with_indices",
    "subtract",
    "tile",
    "top_k",
]

HALVES = (paddle.float16, paddle.bfloat16)
NO_SECOND_DERIVATIVE = (
    "stridewise.paddle has first derivatives only, so it cannot be used with create_graph=True. "
    "Use Paddle's own operator there."
)


def is_tensor(value: object) -> bool:
    return isinstance(value, paddle.Tensor)


def wants_grad(value: Any) -> bool:
    return is_tensor(value) and not value.stop_gradient


def read(value: Any) -> Any:
    return asarray(value.detach()) if is_tensor(value) else value


def to_tensor(result: Any) -> Any:
    array = np.asarray(result)
    if array.dtype.kind == "V":
        return paddle.from_dlpack(array.view(np.int16)).view(paddle.bfloat16)
    return paddle.from_dlpack(array)


def outline(value: Any) -> Any:
    """An array of the same shape and dtype that holds no memory."""
    if not isinstance(value, np.ndarray):
        return value
    return np.ndarray(value.shape, value.dtype, bytes(value.itemsize), strides=(0,) * value.ndim)


def versions(tensors: Sequence[Any]) -> list[int]:
    return [tensor.inplace_version for tensor in tensors]


@dataclass(frozen=True)
class Step:
    """`forward(*operands)` returns an array, or values and indices.

    `backward(grad, *operands)` returns a gradient for each operand. It is given the indices too, if
    there are any.
    """

    forward: Callable[..., Any]
    backward: Callable[..., Sequence[Any]]
    reads_operands: bool = False  # otherwise `backward` gets only their shapes and dtypes

    def compute(self, arrays: Sequence[Any]) -> Any:
        result = self.forward(*arrays)
        return tuple(map(to_tensor, result)) if isinstance(result, tuple) else to_tensor(result)

    def run(self, *operands: Any) -> Any:
        if paddle.is_grad_enabled() and any(map(wants_grad, operands)):
            return Recorded.apply(self, *operands)
        return self.compute([read(value) for value in operands])


class Recorded(paddle.autograd.PyLayer):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, step: Step, *operands: Any) -> Any:
        arrays = [read(value) for value in operands]
        result = step.compute(arrays)
        context.step, context.outlines = step, [outline(array) for array in arrays]
        context.needs = {i: wants_grad(v) for i, v in enumerate(operands) if is_tensor(v)}
        saved = [operands[i] for i in context.needs] if step.reads_operands else []
        if isinstance(result, tuple):
            context.mark_non_differentiable(result[1])
            saved = [result[1]]
        context.save_for_backward(*saved)
        context.versions = versions(saved)
        return result

    @staticmethod
    def backward(context: Any, grad: Any, *_: object) -> tuple[Any, ...]:
        saved = context.saved_tensor()
        if versions(saved) != context.versions:
            raise RuntimeError("A tensor that the gradient needs has been changed in place.")
        if paddle.is_grad_enabled():
            raise RuntimeError(NO_SECOND_DERIVATIVE)
        operands, kept = list(context.outlines), [read(tensor) for tensor in saved]
        if context.step.reads_operands:
            for i in context.needs:
                operands[i] = kept.pop(0)
        results = context.step.backward(read(grad), *operands, *kept)
        return tuple(to_tensor(results[i]) if need else None for i, need in context.needs.items())


@cache
def result_dtype(default: Any, divides: bool, *kinds: Any) -> Any:
    """Asks Paddle, with stand-ins for the operands. Its answer depends on `default`."""
    dtypes = {kind[0] for kind in kinds if isinstance(kind, tuple)}
    if (len(dtypes) == 1 and dtypes <= set(HALVES)) or (kinds[0] == kinds[1] and not divides):
        return dtypes.pop()  # for some of these there is no CPU kernel to ask
    arrays = {kind[0] for kind in kinds if isinstance(kind, tuple) and kind[1]}
    if len(arrays) == 1 and arrays <= set(HALVES):
        return arrays.pop()  # a 0-d tensor counts as a number
    x, y = (
        paddle.ones([1] * kind[1], dtype=kind[0]) if isinstance(kind, tuple) else kind(1)
        for kind in kinds
    )
    return (operator.truediv if divides else operator.add)(x, y).dtype


def is_scale(value: Any, dtype: Any) -> bool:
    """Whether an operand is one number that the 16 bits of `dtype` might not hold."""
    return not is_tensor(value) or (value.ndim == 0 and value.dtype != dtype)


def arithmetic_step(name: str, axis: int, needs: Sequence[bool]) -> Step:
    def backward(grad: Any, x: Any, y: Any) -> Any:
        if name == "floor_divide":
            return np.zeros_like(x), np.zeros_like(y)
        return getattr(sw, f"{name}_grad")(grad, x, y, axis=axis, needs=needs)

    reads_operands = name not in ("add", "subtract", "floor_divide")
    return Step(lambda x, y: getattr(sw, name)(x, y, axis=axis), backward, reads_operands)


class PaddleAdapter(Adapter[paddle.Tensor, paddle.dtype]):
    library = paddle
    number_types = (int, float)

    def expanded(self, x: Any, shape: Any) -> Any:
        return Step(lambda x: sw.expand(x, shape), lambda g, x: [sw.expand_grad(g, x.shape)]).run(x)

    def tiled(self, x: Any, reps: Any) -> Any:
        reps = np.array(read(reps)).tolist()
        return Step(lambda x: sw.tile(x, reps), lambda g, x: [sw.tile_grad(g, x.shape, reps)]).run(
            x
        )

    def repeated(self, x: Any, repeats: Any, axis: int) -> Any:
        counts = repeats if isinstance(repeats, int) else np.array(read(repeats))
        return Step(
            lambda x: sw.repeat(x, counts, axis),
            lambda g, x: [sw.repeat_grad(g, x.shape, counts, axis)],
        ).run(x)

    def values_of(self, a: Any, order: Order) -> Any:
        if paddle.is_grad_enabled() and wants_grad(a):
            return self.values_and_indices_of(a, order)[0]
        return to_tensor(sorted_values(read(a), order.axis, order.descending, order.nans_first))

    def indices_of(self, a: Any, order: Order) -> Any:
        return to_tensor(first_in_order(read(a), *order, wants_values=False)[1])

    def values_and_indices_of(self, a: Any, order: Order) -> Any:
        def backward(grad: Any, x: Any, indices: Any) -> Any:
            return [sw.top_k_grad(grad, indices, x.shape, order.axis)]

        return Step(lambda x: first_in_order(x, *order), backward).run(a)

    def combined(self, name: str, x: Any, y: Any, axis: int, dtype: Any) -> Any:
        operands = [x, y]
        if dtype is None:
            kinds: Any = [(v.dtype, min(v.ndim, 1)) if is_tensor(v) else type(v) for v in operands]
            dtype = result_dtype(paddle.get_default_dtype(), name == "divide", *kinds)
        widens = dtype in HALVES and any(is_scale(value, dtype) for value in operands)
        for i, value in enumerate(operands):
            wanted = paddle.float32 if widens and is_scale(value, dtype) else dtype
            if is_tensor(value):
                operands[i] = value if value.dtype == wanted else value.to(wanted)
            elif widens:
                operands[i] = np.float32(value)
        result = arithmetic_step(name, axis, [wants_grad(v) for v in operands]).run(*operands)
        return result.to(dtype) if widens else result


_adapter = PaddleAdapter()

expand = _adapter.export(_adapter.expand)
tile = _adapter.export(_adapter.tile)
repeat = _adapter.export(_adapter.repeat)
argsort = _adapter.export(_adapter.argsort)
sort = _adapter.export(_adapter.sort)
sort_with_indices = _adapter.export(_adapter.sort_with_indices)
top_k = _adapter.export(_adapter.top_k)
add = _adapter.arithmetic("add")
subtract = _adapter.arithmetic("subtract")
multiply = _adapter.arithmetic("multiply")
divide = _adapter.arithmetic("divide")
floor_divide = _adapter.arithmetic("floor_divide")
remainder = _adapter.arithmetic("remainder")
maximum = _adapter.arithmetic("maximum")
minimum = _adapter.arithmetic("minimum")
power = _adapter.arithmetic("power")
