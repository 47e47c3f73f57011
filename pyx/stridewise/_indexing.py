"""The rules of the functions that take indices, and NumPy's part in them for other dtypes."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stridewise.shapes import Shape, ShapeError

Array = NDArray[Any]

MOST_INDEXED_AXES = 31
CORRUPTS_STRINGS = np.lib.NumpyVersion(np.__version__) < "2.2.6"


def out_of_bounds(indices: Array, axis: int, length: int, from_end: bool) -> IndexError:
    """The error for the first bad index."""
    # NumPy 2.0.0 crashes when it compares a view with a Python int that is beyond its dtype.
    lowest = np.int64(-length if from_end else 0)
    bad = indices[(indices >= np.int64(length)) | (indices < lowest)]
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


def is_indexed_in_place(a: Array) -> bool:
    """`take` and `put` copy a view whole. Indexing does not, but it fails on many axes, and in old
    NumPy it corrupts long StringDType items."""
    is_fragile = a.ndim > MOST_INDEXED_AXES or (a.dtype.kind == "T" and CORRUPTS_STRINGS)
    return not (a.flags.c_contiguous or is_fragile)


def take_flat(a: Array, positions: Array) -> Array:
    if is_indexed_in_place(a):
        return np.asarray(a[np.unravel_index(positions % a.size, a.shape)])
    return np.asarray(a.take(positions))


def take(a: Array, indices: Array, axis: int | None, mode: str) -> Array:
    """The indices are valid."""
    length = a.size if axis is None else a.shape[axis]
    if mode == "wrap":
        indices = indices.astype(np.uint64 if indices.dtype.kind == "u" else np.int64) % length
    elif mode == "clip" and indices.dtype.kind == "u":
        indices = np.minimum(indices, np.uint64(length))
    # With an axis of indices at least, NumPy returns an array even of one object.
    positions = np.atleast_1d(indices).astype(np.intp)
    if mode == "clip":
        positions = positions.clip(0, length - 1)
    if axis is None:
        return take_flat(a, positions)
    if is_indexed_in_place(a):
        where: tuple[Any, ...] = (*(slice(None),) * axis, positions)
        return np.asarray(a[where])
    return np.asarray(a.take(positions, axis))


def flat_positions(shape: Shape, indices: Array, axis: int) -> Array:
    """Where valid indices along an axis point, counting through the whole array in C order."""
    inner = math.prod(shape[axis + 1 :])
    starts = np.arange(math.prod(shape[:axis]))[:, None] * (shape[axis] * inner) + np.arange(inner)
    starts = starts.reshape(*shape[:axis], 1, *shape[axis + 1 :])
    return np.asarray(starts + indices.astype(np.intp) % shape[axis] * inner)


def take_along_axis(a: Array, indices: Array, axis: int) -> Array:
    return take_flat(a, flat_positions(a.shape, indices, axis))


def put_along_axis(a: Array, indices: Array, values: Array, axis: int | None) -> None:
    places = indices.astype(np.intp) if axis is None else flat_positions(a.shape, indices, axis)
    if is_indexed_in_place(a):
        where = np.unravel_index(places.ravel() % a.size, a.shape)
        a[where] = np.broadcast_to(values, places.shape).ravel()
        return
    # `put` goes through the places in C order, so the last one wins. In old NumPy it too corrupts
    # long strings, which therefore pass through objects.
    target = a.astype(object) if a.dtype.kind == "T" and CORRUPTS_STRINGS else a
    target.put(places, np.broadcast_to(values.astype(target.dtype, copy=False), places.shape))
    if target is not a:
        np.copyto(a, target.astype(a.dtype))


def add_at(a: Array, indices: Array, values: Any, axis: int) -> None:
    """The indices are valid."""
    before: tuple[Any, ...] = (slice(None),) * axis
    if not a.dtype.hasobject and np.asarray(values).dtype != object:
        np.add.at(a, (*before, indices), values)
        return
    # Adding objects may fail half-way, so it is done in a copy of the slices that it touches.
    touched, slots = np.unique(indices.astype(np.intp) % a.shape[axis], return_inverse=True)
    sums = take(a, touched, axis, "raise")
    np.add.at(sums, (*before, slots.reshape(indices.shape)), values)
    spread = touched.reshape(-1, *(1,) * (a.ndim - 1 - axis))[(None,) * axis]
    put_along_axis(a, spread, sums, axis)
