"""Every shape rule and its messages. Nothing here touches data.

This is plain Python. The build also compiles it, with the C signatures in shapes.pxd.
"""

import sys
from collections.abc import Iterable
from operator import index
from typing import Any, SupportsIndex

from numpy.exceptions import AxisError

Shape = tuple[int, ...]
ShapeLike = SupportsIndex | Iterable[SupportsIndex]

MAX_RANK = 64
MAX_SIZE = sys.maxsize


class ShapeError(ValueError):
    """A shape breaks an operator's rule. A note on the error gives the shapes involved.

    Examples
    --------
    >>> sw.tile_shape((2, 3), (-1,))  # doctest: +IGNORE_EXCEPTION_DETAIL
    Traceback (most recent call last):
    ShapeError: Every element of the input 'repeat_times' for tile op must be ...
    """


def shape_error(message: str, note: str) -> ShapeError:
    error = ShapeError(message)
    error.add_note(note)
    return error


def too_large(shape: Shape) -> ShapeError:
    return shape_error(
        f"An array of shape {shape} is too large.",
        f"An array has at most {MAX_RANK} axes and {MAX_SIZE} bytes.",
    )


def as_integers(value: Any) -> Shape:
    """One integer or several, as a tuple of ints."""
    if type(value) is int:
        return (value,)
    if type(value) is tuple:
        for item in value:
            if type(item) is not int:
                break
        else:
            return value
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if not hasattr(value, "__len__") or isinstance(value, (str, bytes, set, frozenset, dict)):
        return (index(value),)
    return tuple([index(item) for item in value])


def as_shape(value: Any) -> Shape:
    """The shape of an array that could exist."""
    shape = as_integers(value)
    for size in shape:
        if size < 0:
            raise shape_error(f"The shape {shape} has a negative size.", "Sizes start at 0.")
    return possible(shape)


def possible(shape: Shape) -> Shape:
    """As in NumPy, the other axes of an empty array must not overflow either."""
    items = 1
    for size in shape:
        if size:
            items *= size
    if items > MAX_SIZE or len(shape) > MAX_RANK:
        raise too_large(shape)
    return shape


def axis_index(axis: Any, rank: int) -> int:
    number = axis if type(axis) is int else index(axis)
    if not -rank <= number < rank:
        raise AxisError(number, rank)
    return number + rank if number < 0 else number


def summed_axes(axis: Any, rank: int) -> int:
    """The axes of a sum, as the bits of an int."""
    axes = 0
    if axis is None:
        for _ in range(rank):
            axes = axes << 1 | 1
        return axes
    if not isinstance(axis, tuple):
        if rank == 0 and index(axis) in (0, -1):
            return 0
        axis = (axis,)
    for item in axis:
        bit = 1
        bit <<= axis_index(item, rank)
        if axes & bit:
            raise ValueError("duplicate value in 'axis'")
        axes |= bit
    return axes


def expand_error(message: str, x_shape: Shape, shape: Shape) -> ShapeError:
    return shape_error(
        message,
        f"Expanding {x_shape} to {shape}. Shapes line up from the right. An existing axis takes -1 "
        "or its own size; a new axis, or one of size 1, takes any size from 0 up.",
    )


def expanded(x_shape: Shape, shape: Shape) -> Shape:
    new_axes = len(shape) - len(x_shape)
    if new_axes < 0:
        message = (
            f"The number ({len(shape)}) of elements of 'shape' for expand_v2_npu op must be "
            f"greater than or equal to the rank ({len(x_shape)}) of the input 'X'."
        )
        raise expand_error(message, x_shape, shape)
    result = shape
    for i in range(len(shape)):
        size = shape[i]
        have = 1 if i < new_axes else x_shape[i - new_axes]
        if size >= 0 and (have == 1 or have == size):
            continue
        if i < new_axes:
            message = (
                f"The expanded size ({size}) for non-existing dimensions must be positive for "
                "expand_v2 op."
            )
        elif size == -1:
            result = (*result[:i], have, *result[i + 1 :])
            continue
        elif size < -1:
            message = (
                f"The {i}th element of 'shape' for expand_v2_npu op must be greater than 0, but "
                f"the value given is {size}."
            )
        else:
            message = (
                f"The {i}-th dimension of input tensor ({have}) must match or be broadcastable to "
                f"the corresponding dimension ({size}) in shape."
            )
        raise expand_error(message, x_shape, shape)
    return possible(result)


def size_from_right(shape: Shape, back: int) -> int:
    """The size of the axis `back` places before the last, in a shape padded with 1."""
    return shape[len(shape) - 1 - back] if 0 <= back < len(shape) else 1


def tiled(x_shape: Shape, reps: Shape) -> Shape:
    if len(reps) > MAX_RANK:
        raise shape_error(
            "The number of elements of the input 'repeat_times' for tile op must be less than or "
            f"equal to {MAX_RANK}, but the value received is {len(reps)}.",
            f"Tiling {x_shape}. reps has 0 to {MAX_RANK} entries.",
        )
    for count in reps:
        if count < 0:
            raise shape_error(
                "Every element of the input 'repeat_times' for tile op must be greater than or "
                f"equal to 0, but the value given is {count}.",
                f"Tiling {x_shape} by {reps}. Each entry is 0 or more.",
            )
    result = []
    for back in range(max(len(x_shape), len(reps)) - 1, -1, -1):
        result.append(size_from_right(x_shape, back) * size_from_right(reps, back))
    return possible(tuple(result))


def negative_repeats() -> ShapeError:
    return shape_error("repeats may not contain negative values.", "Each count is 0 or more.")


def repeats_overflow() -> ShapeError:
    return shape_error("The sum of repeats is too large.", f"An axis has at most {MAX_SIZE} items.")


def require_counts(counts_shape: Shape, length: int) -> None:
    if counts_shape != (length,):
        raise shape_error(
            f"repeats of shape {counts_shape} does not fit an axis of {length} items.",
            "Give one count, or one for each item.",
        )


def with_size(shape: Shape, axis: int, size: int) -> Shape:
    sizes = list(shape)
    sizes[axis] = size
    return possible(tuple(sizes))


def repeated(x_shape: Shape, count: int, axis: int) -> Shape:
    if count < 0:
        raise negative_repeats()
    if count > MAX_SIZE:
        raise repeats_overflow()
    return with_size(x_shape, axis, x_shape[axis] * count)


def operand_error(message: str, x_shape: Shape, y_shape: Shape, axis: int) -> ShapeError:
    gap = abs(len(x_shape) - len(y_shape))
    return shape_error(
        message, f"x has shape {x_shape} and y {y_shape}. axis is {axis}, and may be -1 to {gap}."
    )


def trailing_axes(x_shape: Shape, y_shape: Shape, axis: int) -> int:
    """How many axes of size 1 follow the operand of lower rank."""
    if axis == -1:
        return 0
    low, high = min(len(x_shape), len(y_shape)), max(len(x_shape), len(y_shape))
    if 0 <= axis <= high - low:
        return high - low - axis
    if axis < -1:
        message = f"Axis should be great than or equal to 0, but received axis is {axis}."
    elif axis >= high:
        message = f"Axis should be less than {max(high, 1)}, but received axis is {axis}."
    else:
        message = (
            f"Axis ({axis}) plus the lower rank ({low}) must not exceed the higher rank ({high})."
        )
    raise operand_error(message, x_shape, y_shape, axis)


def broadcast(x_shape: Shape, y_shape: Shape, axis: int) -> Shape:
    trailing = trailing_axes(x_shape, y_shape, axis)
    rank = max(len(x_shape), len(y_shape))
    x_trailing = trailing if len(x_shape) < rank else 0
    longer = result = x_shape if len(x_shape) == rank else y_shape
    for i in range(rank):
        x_size = size_from_right(x_shape, rank - 1 - i - x_trailing)
        y_size = size_from_right(y_shape, rank - 1 - i - (trailing - x_trailing))
        if x_size != 1 and y_size != 1 and x_size != y_size:
            message = (
                "Broadcast dimension mismatch. Operands could not be broadcast together with the "
                f"shape of X = {list(x_shape)} and the shape of Y = {list(y_shape)}. Received "
                f"[{x_size}] in X is not equal to [{y_size}] in Y at i:{i}."
            )
            raise operand_error(message, x_shape, y_shape, axis)
        if longer[i] == 1 and x_size != y_size:
            result = (*result[:i], x_size * y_size, *result[i + 1 :])
    return result if result is longer else possible(result)


def require_shape(name: str, shape: Shape, expected: Shape) -> None:
    if shape != expected:
        raise shape_error(
            f"{name} has shape {shape}, but must have shape {expected}.",
            f"{name} is neither broadcast nor reshaped.",
        )


def require_broadcastable(name: str, shape: Shape, target_name: str, target: Shape) -> None:
    fits = len(shape) <= len(target)
    for back in range(len(shape)):
        size = size_from_right(shape, back)
        fits = fits and (size == 1 or size == size_from_right(target, back))
    if not fits:
        raise shape_error(
            f"{name} {shape} cannot be broadcast to the shape of {target_name}, {target}.",
            "Shapes line up from the right, and only an axis of size 1 stretches.",
        )


def require_first_items(grad_shape: Shape, x_shape: Shape, axis: int) -> None:
    k = grad_shape[axis] if len(grad_shape) == len(x_shape) else 0
    require_shape("grad", grad_shape, with_size(x_shape, axis, min(k, x_shape[axis])))


def expand_shape(x_shape: ShapeLike, shape: ShapeLike) -> Shape:
    """The shape of `expand(x, shape)`, or the error that it would raise.

    Parameters
    ----------
    x_shape : int or sequence of ints
        The shape of `x`.
    shape : int or sequence of ints
        As in `expand`.

    Returns
    -------
    tuple of ints

    Examples
    --------
    >>> sw.expand_shape((3, 1), (2, -1, 4))
    (2, 3, 4)
    """
    return expanded(as_shape(x_shape), as_integers(shape))


def tile_shape(x_shape: ShapeLike, reps: ShapeLike) -> Shape:
    """The shape of `tile(x, reps)`, or the error that it would raise.

    Parameters
    ----------
    x_shape : int or sequence of ints
        The shape of `x`.
    reps : int or sequence of ints
        As in `tile`.

    Returns
    -------
    tuple of ints

    Examples
    --------
    >>> sw.tile_shape((2, 3), (4, 1, 2))
    (4, 2, 6)
    """
    return tiled(as_shape(x_shape), as_integers(reps))


def broadcast_shape(x_shape: ShapeLike, y_shape: ShapeLike, axis: SupportsIndex = -1) -> Shape:
    """The shape of `add(x, y, axis=axis)`, or the error that it would raise.

    Parameters
    ----------
    x_shape, y_shape : int or sequence of ints
        The shapes of the operands.
    axis : int
        As in `add`.

    Returns
    -------
    tuple of ints

    Examples
    --------
    >>> sw.broadcast_shape((8, 3, 4, 4), (3,), axis=1)
    (8, 3, 4, 4)
    """
    return broadcast(as_shape(x_shape), as_shape(y_shape), index(axis))
