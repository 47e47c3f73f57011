"""The rules of the functions that take indices, and NumPy's part in them for other dtypes."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stridewise.shapes import Shape, ShapeError

Array = NDArray[Any]

CORRUPTS_STRINGS = np.lib.NumpyVersion(np.__version__) < "2.2.6"


def out_of_bounds(indices: Array, axis: int, length: int, from_end: bool) -> IndexError:
    """The error for the first bad index."""
    bad = indices[(indices >= length) | (indices < (-length if from_end else 0))]
    if not bad.size:
        return IndexError("the indices were changed during the call")
    return IndexError(f"index {bad.flat[0]} is out of bounds for axis {axis} with size {length}")


def from_python_integers(indices: Array) -> Array:
    """NumPy leaves a list as objects if it holds an int that no dtype can."""
    if not all(isinstance(each, (int, np.integer)) for each in indices.flat):
        raise TypeError(f"indices must be integers, not {indices.dtype}")
    for each in indices.flat:
        if not -(2**63) <= each < 2**63:
            raise IndexError(f"index {each} is out of bounds for an axis of any size")
    return indices.astype(np.int64)


def mismatched_indices(shape: Shape, indices_shape: Shape, axis: int) -> Exception:
    """Why indices cannot be used along an axis. The types are those of NumPy's errors."""
    if len(shape) != len(indices_shape):
        return ShapeError(
            "`indices` and `arr` must have the same number of dimensions, not the shapes "
            f"{indices_shape} and {shape}"
        )
    return IndexError(
        f"shape mismatch: indices {indices_shape} cannot be broadcast against {shape} on the axes "
        f"other than {axis}"
    )


def take(a: Array, indices: Array, axis: int | None, mode: str) -> Array:
    """The indices are valid."""
    length = a.size if axis is None else a.shape[axis]
    if mode == "wrap":
        indices = indices.astype(np.uint64 if indices.dtype.kind == "u" else np.int64) % length
    elif mode == "clip" and indices.dtype.kind == "u":
        indices = np.minimum(indices, np.uint64(length))
    # With an axis of indices at least, NumPy returns an array even of one object.
    positions = np.atleast_1d(indices).astype(np.intp)
    return np.asarray(a.take(positions, axis, mode="clip" if mode == "clip" else "raise"))


def flat_positions(shape: Shape, indices: Array, axis: int) -> Array:
    """Where valid indices along an axis point, counting through the whole array in C order.

    NumPy's own indexing fails on many axes, and in NumPy 2.0 it corrupts long StringDType items.
    """
    inner = math.prod(shape[axis + 1 :])
    starts = np.arange(math.prod(shape[:axis]))[:, None] * (shape[axis] * inner) + np.arange(inner)
    starts = starts.reshape(*shape[:axis], 1, *shape[axis + 1 :])
    return np.asarray(starts + indices.astype(np.intp) % shape[axis] * inner)


def take_along_axis(a: Array, indices: Array, axis: int) -> Array:
    return np.asarray(a.take(flat_positions(a.shape, indices, axis)))


def put_along_axis(a: Array, indices: Array, values: Array, axis: int | None) -> None:
    places = indices.astype(np.intp) if axis is None else flat_positions(a.shape, indices, axis)
    # `put` goes through the places in C order, so the last one wins. In old NumPy it too corrupts
    # long strings, which therefore pass through objects.
    target = a.astype(object) if a.dtype.kind == "T" and CORRUPTS_STRINGS else a
    target.put(places, np.broadcast_to(values.astype(target.dtype, copy=False), places.shape))
    if target is not a:
        np.copyto(a, target.astype(a.dtype))


def add_at(a: Array, indices: Array, values: Any, axis: int) -> None:
    """NumPy may fail half-way, as on objects that cannot be added, so it works on a copy."""
    result = a.copy()
    np.add.at(result, (*(slice(None),) * axis, indices), values)
    np.copyto(a, result)
