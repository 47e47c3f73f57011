"""The parts of `unique` and `rankdata` that no kernel does: other dtypes, and NaN that differ."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import stridewise as sw
from stridewise._numpy_sorts import dense_ranks, is_nan

Array = NDArray[Any]
# The values, the first indices, the inverse and the counts. All but the values may be None.
Groups = tuple[Array, Array | None, Array | None, Array | None]


def kernel_keys(a: Array) -> Array:
    """Keys in a dtype that the kernels take, for the items of one axis or the rows of two."""
    if a.dtype.type is np.void and a.dtype.names is None:
        return sw.ascontiguousarray(a).view(np.uint8).reshape(len(a), row_bytes(a))
    fields = [a[name] for name in a.dtype.names or ()]
    if fields and all(field.ndim == 1 and field.dtype.kind not in "cOV" for field in fields):
        return np.stack([sw.unique(field, return_inverse=True)[1] for field in fields], 1)
    if a.dtype.kind == "c":
        nans = np.isnan(a)
        a = np.where(nans, a.dtype.type(complex(np.nan, np.nan)), a) if nans.any() else a
    if a.dtype.char in "FD":
        parts = sw.ascontiguousarray(a, a.dtype.char).view(a.dtype.char.lower())
        return parts.reshape(len(a), row_bytes(a) // parts.itemsize)
    return dense_ranks(a.ravel(), 0, False, False).reshape(a.shape)


def row_bytes(a: Array) -> int:
    return a.itemsize * (a.shape[1] if a.ndim > 1 else 1)


def with_nans_of(a: Array, numbers: Array) -> Array:
    """The numbers that stand for the items of `a`, but NaN where an item is missing."""
    nans = is_nan(a)
    return np.where(nans, np.nan, numbers) if nans.any() else numbers


def with_distinct_nans(items: Array, groups: Groups) -> Groups:
    """Gives each item or row that holds a NaN a group of its own."""
    values, firsts, inverse, counts = groups
    has_nans_last = items.ndim == 1 and items.dtype.names is None
    if not is_nan(values[-1:] if has_nans_last else values).any():
        return groups
    if not has_nans_last:
        return with_distinct_rows(items)
    nans = np.flatnonzero(is_nan(items))
    if items.dtype.kind == "c":  # its NaN have an order among themselves
        nans = nans[sw.argsort(items[nans])]
    if inverse is not None:
        inverse[nans] += np.arange(len(nans))
    return (
        np.concatenate([values[:-1], items[nans]], dtype=items.dtype),
        None if firsts is None else np.concatenate([firsts[:-1], nans]),
        inverse,
        None if counts is None else np.concatenate([counts[:-1], np.ones_like(nans)]),
    )


def with_distinct_rows(rows: Array) -> Groups:
    """A row that holds a NaN is told from its equals by its own index."""
    has_nan = is_nan(rows).reshape(len(rows), -1).any(1)
    groups = sw.unique(rows, return_inverse=True, axis=0)[1]
    keys = np.stack([groups, np.where(has_nan, np.arange(len(rows)), 0)], 1)
    _, firsts, inverse, counts = sw.unique(keys, True, True, True, axis=0)
    return sw.take(rows, firsts, 0), firsts, inverse, counts
