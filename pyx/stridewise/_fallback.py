"""The same rules in NumPy's terms, for the dtypes that have no kernel."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def as_rows(a: Array, axis: int) -> Array:
    """Three axes, with `axis` in the middle, since NumPy's indexing fails or crashes on many."""
    return a.reshape(math.prod(a.shape[:axis]), a.shape[axis], math.prod(a.shape[axis + 1 :]))


def add_up(a: Array, axis: Any, dtype: Any, out: Any, keepdims: bool) -> Any:
    """np.sum, but a complex sum is two real ones, which do not drift."""
    from stridewise import sum as accurate_sum

    dtypes = [a.dtype, *([] if out is None else [out.dtype])]
    are_numbers = all(each.kind in "biufc" for each in dtypes)
    wanted = np.result_type(*dtypes) if dtype is None and are_numbers else np.dtype(dtype or object)
    if not are_numbers or wanted.char not in "FD":
        return np.sum(a, axis, dtype, out, keepdims)
    real = wanted.char.lower()
    result = np.array(accurate_sum(a.real, axis, real, keepdims=keepdims), wanted.char)
    if a.dtype.kind == "c":
        result.imag = accurate_sum(a.imag, axis, real, keepdims=keepdims)
    if out is None:
        return result if result.ndim else result[()]
    out[...] = result
    return out


@np.errstate(all="ignore")
def sum_to(grad: Array, shape: tuple[int, ...]) -> Array:
    padded = (1,) * (grad.ndim - len(shape)) + shape
    axes = tuple(axis for axis, size in enumerate(padded) if size == 1)
    return np.asarray(add_up(grad, axes, None, None, True), grad.dtype).reshape(shape)


def tile_grad(grad: Array, x_shape: tuple[int, ...], reps: tuple[int, ...]) -> Array:
    sizes = (1,) * (grad.ndim - len(x_shape)) + x_shape
    counts = (1,) * (grad.ndim - len(reps)) + reps
    pairs = [(count, size) for count, size in zip(counts, sizes, strict=True) if count * size != 1]
    split = grad.reshape([n for pair in pairs for n in pair])
    return sum_to(split, tuple(n for _, size in pairs for n in (1, size))).reshape(x_shape)


@np.errstate(all="ignore")
def repeat_grad(grad: Array, length: int, counts: Any, axis: int) -> Array:
    from stridewise import repeat_grad as accurate_grad

    result = np.zeros((*grad.shape[:axis], length, *grad.shape[axis + 1 :]), grad.dtype)
    if grad.dtype.char in "FD":
        result.real = accurate_grad(grad.real, result.shape, counts, axis)
        result.imag = accurate_grad(grad.imag, result.shape, counts, axis)
        return result
    owners = np.repeat(np.arange(length), counts)
    np.add.at(as_rows(result, axis).swapaxes(0, 1), owners, as_rows(grad, axis).swapaxes(0, 1))
    return result


def share(own: Array, other: Array, g: Array) -> Array:
    return np.where(own > other, g, np.where(own == other, g / 2, 0))


def lower_power(x: Array, y: Array) -> Array:
    """`x ** (y - 1)`, even where `y - 1` rounds."""
    exponent = y - 1
    is_huge = np.isfinite(y) & (y - exponent != 1)  # and so even
    rounds = is_huge | (np.isfinite(y) & (exponent + 1 != y))
    power = np.where(rounds & np.isfinite(x) & (x != 0), x**y / x, x**exponent)
    return np.asarray(np.where(is_huge, np.copysign(power, x), power))


# Long double has no lanes, so these restate the derivatives in arithmetic/operations.h.
DERIVATIVES: dict[str, Callable[[Array, Array, Array], tuple[Array, Array]]] = {
    "add": lambda g, x, y: (g, g),
    "subtract": lambda g, x, y: (g, -g),
    "multiply": lambda g, x, y: (g * y, g * x),
    "divide": lambda g, x, y: (g / y, -g * ((x / y) / y)),
    "remainder": lambda g, x, y: (g, -g * (x // y)),
    "maximum": lambda g, x, y: (share(x, y, g), share(y, x, g)),
    "minimum": lambda g, x, y: (share(y, x, g), share(x, y, g)),
    "power": lambda g, x, y: (
        np.where(y == 0, 0, g * y * lower_power(x, y)),
        np.where((x == 0) & (y >= 0), 0, g * x**y * np.log(x)),
    ),
}


@np.errstate(all="ignore")
def gradients(name: str, grad: Array, x: Any, y: Any, results: list[Array | None]) -> None:
    """`x` and `y` are aligned for NumPy's broadcasting, and either may be a Python number."""
    operands = [np.asarray(value, np.result_type(x, y)) for value in (x, y)]
    terms = DERIVATIVES[name](*(a.astype(np.longdouble) for a in (grad, *operands)))
    for result, term, operand in zip(results, terms, operands, strict=True):
        if result is not None:
            result[...] = sum_to(np.asarray(term), operand.shape).reshape(result.shape)
