# partition and argpartition.

__all__ += ["argpartition", "partition"]

cdef extern from "stridewise/api.h" nogil:
    sw_status sw_partition_rows(const sw_array *values, const sw_array *indices,
                                const sw_array *items, int axis, const Py_ssize_t *kth,
                                Py_ssize_t kth_count, bint descending)


cdef cnp.ndarray ranks_of(cnp.ndarray kth, Py_ssize_t length, bint is_empty):
    """The distinct places that `kth` names, ascending. NumPy checks no range in an empty array."""
    if kth.ndim > 1:
        raise ValueError("kth must be an integer or a sequence of integers")
    if kth.descr.kind == c"b":
        raise ValueError("Booleans unacceptable as partition index")
    if kth.descr.kind not in b"iu":
        raise TypeError("Partition index must be integer")
    cdef list ranks = [] if is_empty else flat(kth).tolist()
    ranks = sorted({rank + length if rank < 0 else rank for rank in ranks})
    for rank in ranks:
        if not 0 <= rank < length:
            raise ValueError(f"kth(={rank}) out of bounds ({length})")
    return np.array(ranks, INTP)


cdef cnp.ndarray partitioned(cnp.ndarray x, kth, axis, kind, order, descending, bint gives_indices):
    require_default("kind", kind, "introselect")
    require_default("order", order, None)
    if axis is None or gives_indices and not x.ndim:
        x = flat(x)
    cdef int along = 0 if axis is None else shapes.axis_index(axis, x.ndim)
    cdef bint descends = is_set(descending)
    cdef sw_array items, view
    describe(&items, x)

    cdef Py_ssize_t length = items.shape[along], single, count = 1
    cdef const Py_ssize_t *ranks = &single
    cdef cnp.ndarray several
    if type(kth) is int and -length <= kth < length:
        single = kth + length if kth < 0 else kth
    else:
        several = ranks_of(as_array(kth), length, sw_items(&items) == 0)
        ranks, count = <Py_ssize_t *>cnp.PyArray_DATA(several), several.shape[0]

    if items.type > SW_TIME:
        return (argsort if gives_indices else sort)(x, along, descending=descends)
    cdef cnp.ndarray result
    if gives_indices:
        result = new_array(<cnp.dtype>DTYPES[<int>SW_I64], items.shape, items.rank)
    else:
        result = new_ordered(x.descr, items.shape, items.rank, &items, &items)
    describe(&view, result)
    cdef PyThreadState *state = release_gil(sw_items(&items))
    status = sw_partition_rows(NULL if gives_indices else &view, &view if gives_indices else NULL,
                               &items, along, ranks, count, descends)
    retake_gil(state)
    check(status)
    return result


def partition(a, kth, axis=-1, kind="introselect", order=None, descending=False):
    """A copy of `a` in which the item at `kth` is the one that a sort would put there.

    No item before it is greater, and none after it is less. The order on each side is unspecified,
    but it is the same on every run, thread count and instruction set. NaN and NaT go last.

    Parameters
    ----------
    a : array_like
    kth : int or sequence of ints
        One place or several. Negative ones count from the end.
    axis : int or None
        None flattens `a` first.
    kind, order
        NumPy's arguments, accepted at their defaults.
    descending : bool
        Puts the greater items first.

    Returns
    -------
    ndarray
        Of the shape and dtype of `a`.

    Examples
    --------
    >>> sw.partition([7, 1, 9, 4, 3], 2)[2]
    np.int64(4)
    """
    return partitioned(as_array(a), kth, axis, kind, order, descending, False)


def argpartition(a, kth, axis=-1, kind="introselect", order=None, descending=False):
    """The indices that partition `a` along `axis`.

    Parameters
    ----------
    a, kth, axis, kind, order, descending
        As in `partition`.

    Returns
    -------
    ndarray of intp
        Of the shape of `a`. Use it with `take_along_axis`.

    Examples
    --------
    The places of the two greatest items:

    >>> sorted(sw.argpartition([7, 1, 9, 4, 3], 1, descending=True)[:2].tolist())
    [0, 2]
    """
    return partitioned(as_array(a), kth, axis, kind, order, descending, True)
