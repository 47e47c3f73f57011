"""The operators in `torch.ops.stridewise`. Each returns new, contiguous tensors."""

from collections.abc import Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import torch
from torch import Tensor

import stridewise as sw
from stridewise import _torch_twins as twins
from stridewise._adapter import Array, first_in_order, sorted_values
from stridewise._torch_library import Operator, register

Shape = Sequence[int]


def padded(x: Tensor, rank: int) -> Tensor:
    """Raises the rank of a batch, with axes of size 1 just after the batch's own."""
    return x[:, *[None] * (rank - x.ndim)]


def one_set_of(counts: Tensor) -> Tensor:
    if counts.stride(0):
        raise RuntimeError("vmap cannot vary the counts of repeat, since the shape depends on them")
    return counts[0]


class Expand(Operator):
    schema = "expand(Tensor x, SymInt[] shape) -> Tensor"
    compute = staticmethod(sw.expand)
    twin = staticmethod(twins.expand)

    def fake(self, x: Tensor, shape: Shape) -> Tensor:
        return x.new_empty(x.expand(shape).shape)

    def batch(self, x: Tensor, shape: Shape) -> Any:
        return expand(padded(x, len(shape) + 1), [x.shape[0], *shape])

    def save(self, result: Tensor, x: Tensor, shape: Shape) -> Any:
        return [], [x.shape]

    def backward(self, grad: Tensor, needs: Any, x_shape: Shape) -> Any:
        return expand_grad(grad, x_shape), None


class ExpandGrad(Operator):
    schema = "expand_grad(Tensor grad, SymInt[] x_shape) -> Tensor"
    compute = staticmethod(sw.expand_grad)
    twin = staticmethod(twins.expand_grad)

    def fake(self, grad: Tensor, x_shape: Shape) -> Tensor:
        return grad.new_empty(x_shape)

    def batch(self, grad: Tensor, x_shape: Shape) -> Any:
        size, ones = grad.shape[0], [1] * (grad.ndim - 1 - len(x_shape))
        return expand_grad(grad, [size, *ones, *x_shape]).view([size, *x_shape])


class Repeat(Operator):
    schema = "repeat(Tensor x, Tensor counts, int axis) -> Tensor"
    tags = (torch.Tag.dynamic_output_shape,)
    compute = staticmethod(sw.repeat)
    twin = staticmethod(twins.repeat)

    def fake(self, x: Tensor, counts: Tensor, axis: int) -> Tensor:
        shape = list(x.shape)
        shape[axis] = torch.library.get_ctx().new_dynamic_size()
        return x.new_empty(shape)

    def batch(self, x: Tensor, counts: Tensor, axis: int) -> Any:
        return repeat(x, one_set_of(counts), axis + 1)

    def save(self, result: Tensor, x: Tensor, counts: Tensor, axis: int) -> Any:
        return [counts], [x.shape, axis]

    def backward(self, grad: Tensor, needs: Any, counts: Tensor, x_shape: Shape, axis: int) -> Any:
        return repeat_grad(grad, counts, x_shape, axis), None, None


class RepeatGrad(Operator):
    schema = "repeat_grad(Tensor grad, Tensor counts, SymInt[] x_shape, int axis) -> Tensor"
    twin = staticmethod(twins.repeat_grad)

    def compute(self, grad: Array, counts: Array, x_shape: Shape, axis: int) -> Array:
        return sw.repeat_grad(grad, x_shape, counts, axis)

    def fake(self, grad: Tensor, counts: Tensor, x_shape: Shape, axis: int) -> Tensor:
        return grad.new_empty(x_shape)

    def batch(self, grad: Tensor, counts: Tensor, x_shape: Shape, axis: int) -> Any:
        return repeat_grad(grad, one_set_of(counts), [grad.shape[0], *x_shape], axis + 1)


ORDER = "int axis, SymInt? k, bool descending, bool nans_first, ScalarType index_dtype"

indices_in_order = partial(first_in_order, wants_values=False)


class Argsort(Operator):
    """The first `k` indices of the sort."""

    schema = f"argsort(Tensor a, {ORDER}) -> Tensor"

    def compute(self, a: Array, *order: Any) -> Array:
        return indices_in_order(a, *order)[1]

    def fake(self, a: Tensor, *order: Any) -> Tensor:
        axis, k, _, _, index_dtype = order
        shape = list(a.shape)
        shape[axis] = shape[axis] if k is None else k
        return a.new_empty(shape, dtype=index_dtype)

    def batch(self, a: Tensor, axis: int, *order: Any) -> Any:
        return argsort(a, axis + 1, *order)


def gathered_top_k(a: Tensor, *order: Any) -> tuple[Tensor, Tensor]:
    indices = argsort(a, *order)
    return a.gather(order[0], indices), indices


class TopK(Operator):
    """The first `k` values and indices of the sort."""

    schema = f"top_k(Tensor a, {ORDER}) -> (Tensor, Tensor)"
    compute = staticmethod(first_in_order)
    twin = staticmethod(gathered_top_k)

    def fake(self, a: Tensor, *order: Any) -> tuple[Tensor, Tensor]:
        indices = Argsort().fake(a, *order)
        return a.new_empty(indices.shape), indices

    def batch(self, a: Tensor, axis: int, *order: Any) -> Any:
        return top_k(a, axis + 1, *order)

    def save(self, result: tuple[Tensor, Tensor], a: Tensor, axis: int, *order: Any) -> Any:
        return [result[1]], [a.shape, axis]

    def backward(self, grad: Tensor, needs: Any, indices: Tensor, x_shape: Shape, axis: int) -> Any:
        return top_k_grad(grad, indices, x_shape, axis), None, None, None, None, None


class Sort(Operator):
    """The values alone, which are quicker to find if no derivative needs the indices."""

    schema = "sort(Tensor a, int axis, bool descending, bool nans_first) -> Tensor"
    compute = staticmethod(sorted_values)

    def twin(self, a: Tensor, axis: int, descending: bool, nans_first: bool) -> Any:
        return top_k(a, axis, None, descending, nans_first, torch.int64)[0]

    def fake(self, a: Tensor, *_: Any) -> Tensor:
        return a.new_empty(a.shape)

    def batch(self, a: Tensor, axis: int, descending: bool, nans_first: bool) -> Any:
        return sort(a, axis + 1, descending, nans_first)


class TopKGrad(Operator):
    schema = "top_k_grad(Tensor grad, Tensor indices, SymInt[] x_shape, int axis) -> Tensor"
    compute = staticmethod(sw.top_k_grad)
    twin = staticmethod(twins.top_k_grad)

    def fake(self, grad: Tensor, indices: Tensor, x_shape: Shape, axis: int) -> Tensor:
        return grad.new_empty(x_shape)

    def batch(self, grad: Tensor, indices: Tensor, x_shape: Shape, axis: int) -> Any:
        return top_k_grad(grad, indices, [grad.shape[0], *x_shape], axis + 1)


# The operations whose derivatives, by x and by y, are constants.
SLOPES = {"add": (1, 1), "subtract": (1, -1), "floor_divide": (0, 0)}


def scaled_sum(grad: Tensor, slope: int, shape: Shape) -> Tensor:
    if not slope:
        return grad.new_zeros(shape)
    total: Tensor = grad if grad.shape == shape else expand_grad(grad, shape)
    return total if slope > 0 else -total


class Arithmetic(Operator):
    """An arithmetic operation, by our name for it, on two tensors of one dtype."""

    schema = "arithmetic(str name, Tensor x, Tensor y) -> Tensor"
    twin = staticmethod(twins.arithmetic)

    @np.errstate(all="ignore")
    def compute(self, name: str, x: Array, y: Array) -> Any:
        return getattr(sw, name)(x, y, out=...)

    def fake(self, name: str, x: Tensor, y: Tensor) -> Tensor:
        return x.new_empty(torch.broadcast_shapes(x.shape, y.shape))

    def batch(self, name: str, x: Tensor, y: Tensor) -> Any:
        return arithmetic(name, padded(x, y.ndim), padded(y, x.ndim))

    def save(self, result: Tensor, name: str, x: Tensor, y: Tensor) -> Any:
        # As in PyTorch, an operand that the derivative does not read may be changed in place.
        return [None, None] if name in SLOPES else [x, y], [name, x.shape, y.shape]

    def backward(
        self, grad: Tensor, needs: Any, x: Tensor, y: Tensor, name: str, *shapes: Shape
    ) -> Any:
        if name in SLOPES:
            dx, dy = (
                need and scaled_sum(grad, slope, shape)
                for need, slope, shape in zip(needs[1:], SLOPES[name], shapes, strict=True)
            )
        else:
            dx, dy = arithmetic_grad(name, grad, x, y, needs[1:])
        return None, dx if needs[1] else None, dy if needs[2] else None


class ArithmeticGrad(Operator):
    """For the operations that are not in SLOPES. A gradient that `needs` leaves out is empty."""

    schema = (
        "arithmetic_grad(str name, Tensor grad, Tensor x, Tensor y, bool[2] needs) "
        "-> (Tensor, Tensor)"
    )
    twin = staticmethod(twins.arithmetic_grad)

    def compute(self, name: str, grad: Array, x: Array, y: Array, needs: Any) -> Any:
        found = getattr(sw, f"{name}_grad")(grad, x, y, needs=needs)
        results = [d if n else np.empty(0, grad.dtype) for d, n in zip(found, needs, strict=True)]
        if name in ("maximum", "minimum") and (may_have_nan(x) or may_have_nan(y)):
            # Beside a NaN our kernel gives the gradient to neither operand, and PyTorch to both.
            missing = np.where((x != x) | (y != y), grad, np.zeros((), grad.dtype))
            for result in compress(results, needs):
                result += sw.expand_grad(missing, result.shape)
        return tuple(results)

    def fake(self, name: str, grad: Tensor, x: Tensor, y: Tensor, needs: Any) -> Any:
        return x.new_empty(x.shape if needs[0] else 0), y.new_empty(y.shape if needs[1] else 0)

    def batch(self, name: str, grad: Tensor, x: Tensor, y: Tensor, needs: Any) -> Any:
        found = arithmetic_grad(name, grad, padded(x, grad.ndim), padded(y, grad.ndim), needs)
        return tuple(
            result.view(operand.shape if need else (grad.shape[0], 0))
            for result, operand, need in zip(found, (x, y), needs, strict=True)
        )


@np.errstate(all="ignore")
def may_have_nan(a: Array) -> bool:
    return bool(np.isnan(sw.sum(a, dtype=np.result_type(a, np.float32))))


expand = register(Expand())
expand_grad = register(ExpandGrad())
repeat = register(Repeat())
repeat_grad = register(RepeatGrad())
argsort = register(Argsort())
top_k = register(TopK())
sort = register(Sort())
top_k_grad = register(TopKGrad())
arithmetic = register(Arithmetic())
arithmetic_grad = register(ArithmeticGrad())
