"""Decides whether a call of stridewise.torch goes to our operator or to PyTorch's own.

A call of ours costs about 20 µs in Python, and 90 µs with its backward pass, so it must gain that
much first. `python -m benchmarks.frameworks torch --items N` shows the outcome at any size.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor
from torch._subclasses import FakeTensor
from torch.compiler import is_compiling

from stridewise._torch_bridge import KERNEL_DTYPES, MOST_AXES
from stridewise.shapes import broadcast_shape

Shape = Sequence[int]

PLAIN_TYPES = (Tensor, torch.nn.Parameter)
# PyTorch has almost no kernels for these, so ours serve them at any size.
WIDE_UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)
WIDEST_FLOAT = torch.float64.itemsize

NEVER = 1 << 63
# The fewest items of a result from which our operator is the faster: without a backward pass, and
# with one. For anything else, PyTorch runs at the speed of memory just as we do.
LEAST_ITEMS = {
    "short rows": (1 << 18, 1 << 19),
    "tile": (1 << 20, 1 << 17),
    "repeat each": (NEVER, 1 << 20),
    "sort": (1 << 13, 1 << 17),
    "multiply with a broadcast": (NEVER, 1 << 22),
    "divide": (NEVER, 1 << 19),
    "floor_divide": (1 << 16, 1 << 19),
    "remainder": (1 << 16, 1 << 17),
    "maximum": (NEVER, 1 << 14),
    "minimum": (NEVER, 1 << 14),
    "power": (1 << 14, 1 << 16),
}
FEWEST_ITEMS = min(map(min, LEAST_ITEMS.values()))
# PyTorch starts its inner loop afresh for each row of a broadcast. Up to this length, that shows.
LONGEST_SHORT_ROW = 8
# From this size, glibc maps fresh pages for every result of PyTorch's, while we reuse ours.
LEAST_UNCACHED_BYTES = 32 << 20
# PyTorch raises to these powers by multiplying, dividing and taking roots.
QUICK_EXPONENTS = (-2, -1, -0.5, 0, 0.5, 1, 2, 3)


def is_concrete(*sizes: Any) -> bool:
    """Whether sizes may be looked at. While a program is traced, that would tie it to them."""
    return not is_compiling() and set(map(type, sizes)) <= {int}


def is_plain(x: Tensor) -> bool:
    """Whether `x` is, or stands for, an ordinary tensor in main memory."""
    is_ordinary = type(x) in PLAIN_TYPES or isinstance(x, FakeTensor)
    return is_ordinary and x.is_cpu and x.layout is torch.strided and not x.is_nested


def row_length(shape: Shape, *operand_shapes: Shape) -> int:
    """The items of the last axes, as far as each operand is broadcast along all of them or none."""
    length, pattern = 1, None
    for back in range(1, len(shape) + 1):
        if shape[-back] != 1:
            stretched = [back > len(own) or own[-back] == 1 for own in operand_shapes]
            if pattern not in (None, stretched):
                break
            length, pattern = length * shape[-back], stretched
    return length


def is_enough(name: str, items: int, row: int, item_bytes: int, has_backward: bool) -> bool:
    """`items` and `row` are the lengths of the result and of the rows of its inner loop."""
    return (
        items >= LEAST_ITEMS.get(name, (NEVER, NEVER))[has_backward]
        or (row <= LONGEST_SHORT_ROW and items >= LEAST_ITEMS["short rows"][has_backward])
        or items * item_bytes >= LEAST_UNCACHED_BYTES
    )


def gains(name: str, items: int, row: int, *tensors: Tensor) -> bool:
    has_backward = torch.is_grad_enabled() and any(x.requires_grad for x in tensors)
    return is_enough(name, items, row, tensors[0].itemsize, has_backward) and all(
        is_plain(x) and x.dtype in KERNEL_DTYPES and x.ndim <= MOST_AXES for x in tensors
    )


def copy_gains(name: str, x: Tensor, x_shape: Shape, shape: Shape) -> bool:
    """For a copy that is a broadcast of `x`, seen in `x_shape`, to `shape`."""
    items = math.prod(shape)
    if items < FEWEST_ITEMS or len(shape) > MOST_AXES:
        return False
    return gains(name, items, row_length(shape, x_shape), x)


def repeat_gains(x: Tensor, axis: int, total: int | None) -> bool:
    """For a count to each item. Their `total` is None if it is not known yet."""
    if x.dtype in WIDE_UNSIGNED:
        return is_plain(x)
    if not is_concrete(x.numel()) or not x.numel():
        return False
    items = x.numel() if total is None else x.numel() // x.shape[axis] * total
    return items >= FEWEST_ITEMS and gains("repeat each", items, math.prod(x.shape[axis + 1 :]), x)


def sort_gains(a: Tensor, axis: int, k: int | None) -> bool:
    """Whether our kernel should give the values too. For few, PyTorch's gather costs less."""
    items = a.numel()
    if type(items) is not int or is_compiling() or a.dtype in WIDE_UNSIGNED:
        return True
    if items < FEWEST_ITEMS:
        return False
    if not is_concrete(k or 0):
        return True
    if k is not None and items:
        items = items // a.shape[axis] * k
    return gains("sort", items, items, a)


@lru_cache(maxsize=1024)
def may_gain(name: str, x_shape: Shape, y_shape: Shape, axis: int) -> bool:
    """Applies the shape rules, and rules out what it can by the shapes alone.

    Large tensors push Python out of the processor's caches, so that even the checks of a call that
    goes to PyTorch could add a tenth to its time. Hence the answer is remembered.
    """
    if not is_concrete(*x_shape, *y_shape):
        return False
    shape = broadcast_shape(x_shape, y_shape, axis)
    items = math.prod(shape)
    if items < FEWEST_ITEMS:
        return False
    name = name_in_table(name, x_shape, y_shape)
    row = row_length(shape, x_shape, y_shape) if axis == -1 else 1
    return any(is_enough(name, items, row, WIDEST_FLOAT, each) for each in (False, True))


def name_in_table(name: str, x_shape: Shape, y_shape: Shape) -> str:
    has_broadcast = x_shape and y_shape and x_shape != y_shape
    return "multiply with a broadcast" if name == "multiply" and has_broadcast else name


def arithmetic_gains(name: str, x: Any, y: Any) -> bool:
    """For operands that are lined up by NumPy's rule, and for which `may_gain` holds."""
    tensor, other = (x, y) if isinstance(x, Tensor) else (y, x)
    dtype = tensor.dtype
    # Our operators give contiguous results, where PyTorch's follow the layout of the operands.
    if not (dtype.is_floating_point and is_plain(tensor) and tensor.is_contiguous()):
        return False
    if isinstance(other, Tensor):
        if not (other.dtype == dtype and is_plain(other) and other.is_contiguous()):
            return False
        shape = broadcast_shape(x.shape, y.shape)
        row = row_length(shape, x.shape, y.shape)
        return gains(name_in_table(name, x.shape, y.shape), math.prod(shape), row, x, y)
    # Beside 16-bit floats, PyTorch keeps more of a number's precision than their dtype has.
    if dtype.itemsize <= 2 or isinstance(other, complex):
        return False
    is_quick = other is y and (name == "divide" or (name == "power" and y in QUICK_EXPONENTS))
    return not is_quick and gains(name, tensor.numel(), tensor.numel(), tensor)
