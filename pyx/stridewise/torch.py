"""stridewise's operators on PyTorch's tensors, and a switch for PyTorch's own sorts.

Each function applies our rules to its arguments. Then it calls one of our registered operators
where that is the faster, and PyTorch's own everywhere else.
"""

import math
import operator
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.compiler import is_compiling

import stridewise as sw
from stridewise import _torch_operators as ours
from stridewise import _torch_routes as routes
from stridewise import _torch_twins as twins
from stridewise._adapter import Adapter, Order
from stridewise._torch_routes import is_concrete, is_plain
from stridewise._torch_switch import accelerate
from stridewise._torch_twins import as_operand

__all__ = [
    "accelerate",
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


def as_integers(value: Any) -> Any:
    """As the top-level functions read a shape, but symbolic sizes stay symbolic."""
    if isinstance(value, (tuple, list)):
        return [as_integer(item) for item in value]
    if isinstance(value, (int, torch.SymInt)):
        return [value]
    return [as_integer(item) for item in np.atleast_1d(value).tolist()]


def as_integer(value: Any) -> Any:
    return value if isinstance(value, (int, torch.SymInt)) else operator.index(value)


def interleaved(outer: Sequence[int], inner: Sequence[int]) -> list[int]:
    """Two shapes, each padded with 1 on the left, with their axes taking turns."""
    pairs = list(zip_longest(reversed(outer), reversed(inner), fillvalue=1))
    return [size for pair in reversed(pairs) for size in pair]


def require_counts(counts: Any, length: int) -> int:
    """Applies the rules of `repeat`, and returns the length of the result."""
    return len(sw.repeat(np.empty((length, 0)), counts, 0))


def as_counts(repeats: Any, x: Tensor, axis: int) -> tuple[Tensor, int | None]:
    """The counts as a tensor, and their total if it is known without reading one."""
    if isinstance(repeats, Tensor):
        if repeats.is_floating_point() or repeats.is_complex():
            raise TypeError(f"repeats must be integers, not {repeats.dtype}")
        return repeats.long(), None
    if is_concrete(x.numel()):
        total = require_counts(repeats, x.shape[axis])
        return torch.from_numpy(np.array(repeats, np.int64)).to(x.device), total
    is_full_list = isinstance(repeats, (tuple, list)) and len(repeats) > 1
    return torch.tensor(repeats, device=x.device), sum(repeats) if is_full_list else None


def repeat_each(x: Tensor, repeats: Any, axis: int) -> Any:
    counts, total = as_counts(repeats, x, axis)
    if routes.repeat_gains(x, axis, total) and is_plain(counts):
        # The backward pass needs the counts as they are now.
        return ours.repeat(x, counts.clone(), axis)
    try:
        return x.repeat_interleave(counts, axis, output_size=total)
    except RuntimeError:
        if is_concrete(x.numel()) and type(counts) is Tensor and counts.is_cpu:
            require_counts(counts, x.shape[axis])
        raise


def aligned(x: Any, y: Any, x_rank: int, y_rank: int, axis: int) -> tuple[Any, Any]:
    """Gives the operand of lower rank the trailing axes that the `axis` rule calls for."""
    trailing = abs(x_rank - y_rank) - axis
    if trailing < 0 or axis < 0:
        sw.broadcast_shape((1,) * x_rank, (1,) * y_rank, axis)
    if not (trailing and x_rank and y_rank):
        return x, y
    index = (..., *[None] * trailing)
    return (x[index], y) if x_rank < y_rank else (x, y[index])


class TorchAdapter(Adapter[Tensor, torch.dtype]):
    library = torch
    number_types = (int, float, complex, torch.SymInt, torch.SymFloat)
    integer = staticmethod(as_integer)

    def expanded(self, x: Tensor, shape: Any) -> Any:
        shape = as_integers(shape)
        if is_concrete(x.numel(), *shape):
            shape = sw.expand_shape(tuple(x.shape), tuple(shape))
            if routes.copy_gains("expand", x, x.shape, shape):
                return ours.expand(x, shape)
        return twins.expand(x, shape)

    def tiled(self, x: Tensor, reps: Any) -> Any:
        reps = as_integers(reps)
        if is_concrete(x.numel(), *reps):
            shape = sw.tile_shape(tuple(x.shape), tuple(reps))
            if math.prod(shape) >= routes.FEWEST_ITEMS:
                source, split = interleaved((), x.shape), interleaved(reps, x.shape)
                if routes.copy_gains("tile", x, source, split):
                    return ours.expand(x.reshape(source), split).view(shape)
        return x.tile(reps)

    def repeated(self, x: Tensor, repeats: Any, axis: int) -> Any:
        if not isinstance(repeats, (int, torch.SymInt)):
            return repeat_each(x, repeats, axis)
        if is_concrete(x.numel(), repeats):
            before, after = x.shape[: axis + 1], x.shape[axis + 1 :]
            total = require_counts(repeats, before[-1])
            split = (*before, repeats, *after)
            if routes.copy_gains("repeat", x, (*before, 1, *after), split):
                return ours.expand(x.unsqueeze(axis + 1), split).view(*before[:-1], total, *after)
        return x.repeat_interleave(repeats, axis)

    def values_of(self, a: Tensor, order: Order) -> Any:
        if is_plain(a) and not a.requires_grad and routes.sort_gains(a, order.axis, None):
            return ours.sort(a, order.axis, order.descending, order.nans_first)
        return self.values_and_indices_of(a, order)[0]

    def indices_of(self, a: Tensor, order: Order) -> Any:
        return ours.argsort(a, *order) if is_plain(a) else twins.top_k(a.detach(), order)[1]

    def values_and_indices_of(self, a: Tensor, order: Order) -> Any:
        if not is_plain(a):
            return twins.top_k(a, order)
        if routes.sort_gains(a, order.axis, order.k):
            return ours.top_k(a, *order)
        return ours.gathered_top_k(a, *order)

    def combined(self, name: str, x: Any, y: Any, axis: int, dtype: Any) -> Any:
        x_shape, y_shape = getattr(x, "shape", ()), getattr(y, "shape", ())
        try:
            # A compiler can fuse only PyTorch's own operators.
            may_gain = not is_compiling() and routes.may_gain(name, x_shape, y_shape, axis)
        except TypeError:  # symbolic sizes cannot be hashed
            may_gain = False
        if axis != -1:
            x, y = aligned(x, y, len(x_shape), len(y_shape), operator.index(axis))
        if dtype is not None:
            x, y = (v.to(dtype) if isinstance(v, Tensor) else v for v in (x, y))
        if may_gain and routes.arithmetic_gains(name, x, y):
            return ours.arithmetic(name, as_operand(x, y), as_operand(y, x))
        try:
            return twins.ARITHMETIC[name](x, y)
        except NotImplementedError:
            x, y = as_operand(x, y), as_operand(y, x)
            if x.dtype == y.dtype in routes.WIDE_UNSIGNED and name != "divide":
                return ours.arithmetic(name, x, y)
            raise


_adapter = TorchAdapter()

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
