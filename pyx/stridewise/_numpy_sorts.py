"""The sorts of the dtypes that have no kernel: complex, long double, objects and records."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

import stridewise as sw
from stridewise._fallback import as_rows

Array = NDArray[Any]

# In a smaller array, the extra passes of a presort cost more than NumPy's comparisons.
LEAST_PRESORTED_ITEMS = 768
# Shorter rows are left to NumPy, whose cost for each row is the least.
LEAST_LONG_ROW = 24


def sort(
    a: Array,
    axis: int,
    k: int,
    descending: bool,
    nans_first: bool,
    wants_values: bool = True,
    wants_indices: bool = True,
) -> tuple[Array | None, Array | None]:
    """The first `k` values and indices of the sort, as new arrays, or None where not wanted."""
    shape = (*a.shape[:axis], k, *a.shape[axis + 1 :])
    rows = as_rows(a, axis)
    is_numpys_order = is_number(rows) and not descending and not nans_first
    nans = None if is_numpys_order else missing(rows)
    if not wants_indices and nans is None and not can_presort(rows):
        return first(sort_values(rows, descending), k).reshape(shape), None
    indices = first(argsort(rows, nans, descending, nans_first), k)
    return (
        take(rows, indices).reshape(shape) if wants_values else None,
        indices.reshape(shape) if wants_indices else None,
    )


def first(rows: Array, k: int) -> Array:
    """The first `k` of each row, in memory that holds nothing else."""
    return np.ascontiguousarray(rows) if k == rows.shape[1] else rows[:, :k].copy()


def dense_ranks(a: Array, axis: int, descending: bool, nans_first: bool) -> Array:
    """Integers that sort upwards along `axis` as `a` does in the given order, with its ties."""
    rows = as_rows(a, axis)
    nans = missing(rows)
    order = argsort(rows, nans, descending, nans_first)
    items = take(without_nans(rows, nans), order)
    before, after = items[:, :-1], items[:, 1:]
    steps = np.zeros(rows.shape, bool)
    steps[:, 1:] = differs(after, before) if descending else differs(before, after)
    if nans is not None:
        steps[:, 1:] |= np.diff(take(nans, order), axis=1)
    ranks = np.empty(rows.shape, np.intp)
    np.put_along_axis(ranks, order, steps.cumsum(1), 1)
    return ranks.reshape(a.shape)


def differs(low: Array, high: Array) -> Array:
    """Whether neighbours in an ascending sort are not tied. A NaN ties with a NaN."""
    if low.dtype.names is not None:
        result = np.zeros(low.shape, bool)
        for name in low.dtype.names:
            items = differs(low[name], high[name])
            result |= items.any(tuple(range(low.ndim, items.ndim)))
        return result
    if low.dtype.kind == "c":
        return np.asarray(differs(low.real, high.real) | differs(low.imag, high.imag))
    if low.dtype.kind == "O":
        return np.asarray(low < high)  # a sortable object need not define equality
    return np.asarray((low != high) & ((low == low) | (high == high)))


def is_nan(a: Array) -> Array:
    """Also true of NaT, of a missing string, and of a record that has any such field."""
    if a.dtype.kind in "biuSU":
        return np.zeros(a.shape, bool)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.isnan(a) if a.dtype.kind == "T" else a != a)


def missing(a: Array) -> Array | None:
    """Where the NaNs are, or None if there are none."""
    if issubclass(a.dtype.type, np.void):
        return None
    nans = is_nan(a)
    return nans if nans.any() else None


def is_number(a: Array) -> bool:
    """For these, NumPy's own order has the NaNs last, and negation reverses the rest."""
    return a.dtype.char in "gFDG"


def can_presort(rows: Array) -> bool:
    is_long = rows.shape[1] >= LEAST_LONG_ROW and rows.size >= LEAST_PRESORTED_ITEMS
    return is_long and is_number(rows)


def suits_python(rows: Array) -> bool:
    """Python's own sort makes fewer and cheaper comparisons of objects than NumPy's does."""
    return rows.dtype.kind == "O" and rows.shape[1] >= LEAST_LONG_ROW


def take(rows: Array, indices: Array) -> Array:
    """`take_along_axis` on axis 1, through flat indices, which NumPy follows much sooner."""
    outer, length, inner = rows.shape
    if outer * inner > 1:
        starts = np.arange(outer)[:, None, None] * (length * inner) + np.arange(inner)
        indices = indices * inner + starts
    return rows.take(indices)


def without_nans(rows: Array, nans: Array | None) -> Array:
    """Replaces the NaNs that cannot be compared. Any other item will do, since they all tie."""
    if nans is None or is_number(rows):
        return rows
    rows = rows.copy()
    rows[nans] = np.zeros(1, rows.dtype) if nans.all() else rows[~nans][:1]
    return rows


def sort_values(rows: Array, descending: bool) -> Array:
    """Sorts along axis 1 of three, where no NaN needs moving."""
    if suits_python(rows):
        lists = as_lists(rows)
        for row in lists:
            row.sort(reverse=descending)
        return from_lists(lists, rows, object)
    step = -1 if descending else 1
    return np.sort(rows[:, ::step], 1, stable=True)[:, ::step]


def argsort(rows: Array, nans: Array | None, descending: bool, nans_first: bool) -> Array:
    """Sorts along axis 1 of three."""
    if is_number(rows):
        order = argsort_numbers(-rows if descending else rows)
    elif suits_python(rows):
        order = argsort_objects(without_nans(rows, nans), descending)
    elif descending:
        backwards = without_nans(rows, nans)[:, ::-1].argsort(1, stable=True)
        order = rows.shape[1] - 1 - backwards[:, ::-1]
    else:
        order = without_nans(rows, nans).argsort(1, stable=True)
    if nans is not None:
        order = take(order, sw.argsort(take(nans, order), 1, descending=nans_first))
    return order


def argsort_numbers(rows: Array) -> Array:
    """The kernels sort by the real part, rounded to float64 if need be. That leaves NumPy's merge
    sort with only the ties and the NaNs to put right, and it passes over the rest in one sweep."""
    if not can_presort(rows):
        return rows.argsort(1, stable=True)
    with np.errstate(all="ignore"):
        key = rows.real.astype(np.float64) if rows.dtype.char in "gG" else rows.real
    order: Array = sw.argsort(key, 1)
    return take(order, take(rows, order).argsort(1, stable=True))


def argsort_objects(rows: Array, descending: bool) -> Array:
    places = list(range(rows.shape[1]))
    orders = (sorted(places, key=row.__getitem__, reverse=descending) for row in as_lists(rows))
    return from_lists(orders, rows, np.intp)


def as_lists(rows: Array) -> list[list[Any]]:
    outer, length, inner = rows.shape
    lists: list[list[Any]] = rows.swapaxes(1, 2).reshape(outer * inner, length).tolist()
    return lists


def from_lists(lists: Iterable[list[Any]], like: Array, dtype: type) -> Array:
    items: Array = np.fromiter(chain.from_iterable(lists), dtype, like.size)
    return items.reshape(like.swapaxes(1, 2).shape).swapaxes(1, 2)
