# Groups of equal items: their values, and their ranks.

__all__ += ["rankdata", "unique"]

cdef extern from "stridewise/api.h" nogil:
    ctypedef struct sw_records:
        Py_ssize_t count
    ctypedef struct sw_groups:
        bint wants_counts
        bint wants_only_values
        int64_t *inverse
        Py_ssize_t count
    ctypedef enum sw_rank_method:
        SW_AVERAGE, SW_LOWEST, SW_HIGHEST, SW_DENSE, SW_ORDINAL
    void sw_records_init(sw_records *records, const sw_key *key)
    sw_status sw_find_groups(sw_groups *groups, sw_records *records)
    void sw_groups_free(sw_groups *groups)
    sw_status sw_group_sorted(sw_groups *groups, const sw_records *numbers)
    void sw_write_groups(const sw_groups *groups, void *firsts, int64_t *counts)
    sw_status sw_rank(const sw_array *ranks, const sw_array *items, int axis,
                      sw_rank_method method, bint omits_nans, bint *met_nan)

cdef dict RANK_METHODS = {
    "average": SW_AVERAGE, "min": SW_LOWEST, "max": SW_HIGHEST, "dense": SW_DENSE,
    "ordinal": SW_ORDINAL,
}


cdef inline cnp.ndarray new_integers(Py_ssize_t count, bint is_wanted=True):
    return new_array(DTYPES[<int>SW_I64], &count, 1) if is_wanted else None


cdef cnp.ndarray as_records(cnp.ndarray x):
    """Keys that the kernels can read, which are ordered and tied as the items or rows of `x`."""
    if x.ndim > 1 and not x.shape[1] or not cnp.PyArray_ITEMSIZE(x):
        return np.zeros(x.shape[0], np.uint8)
    cdef sw_column_kind kind = kind_of_key(x.descr)
    if kind == SW_UTF8_STRINGS and x.ndim > 1:
        return group_numbers(x)
    if kind != SW_NUMBERS:
        return x if x.ndim == 1 else dense(x, x.descr)
    if type_of(x.descr) == SW_OPAQUE:
        x = _grouping.kernel_keys(x)
    return dense(x, native_dtype(x))


cdef int group_keys(sw_groups *groups, sw_records *records, cnp.ndarray keys,
                    bint are_sorted) except -1:
    cdef Keys table = Keys(1)
    table.append(keys, 0, False, False)
    sw_records_init(records, table.keys)
    cdef PyThreadState *state = release_gil(cnp.PyArray_SIZE(keys))
    NpyString_acquire_allocators(1, table.dtypes, table.allocators)
    status = sw_group_sorted(groups, records) if are_sorted else sw_find_groups(groups, records)
    NpyString_release_allocators(1, table.allocators)
    retake_gil(state)
    if table.sources.met_unordered_null and records.count > 1:
        raise ValueError("Cannot compare null that is not a nan-like value")
    return check(status)


cdef cnp.ndarray write_groups(const sw_groups *groups, cnp.ndarray firsts, Py_ssize_t items):
    """Fills `firsts`, unless it is None. Returns the counts, if they are wanted."""
    cdef cnp.ndarray counts = new_integers(groups.count, groups.wants_counts)
    cdef int64_t *to_firsts = integers_of(firsts)
    cdef int64_t *to_counts = integers_of(counts)
    cdef PyThreadState *state = release_gil(items)
    sw_write_groups(groups, to_firsts, to_counts)
    retake_gil(state)
    return counts


cdef tuple find_groups(cnp.ndarray x, bint wants_index, bint wants_inverse, bint wants_counts,
                       bint wants_values=True):
    """The results of `unique` for the items of one axis, or the rows of two, with NaN equal.

    Those that are not wanted may be None.
    """
    cdef Py_ssize_t items = x.shape[0]
    cdef cnp.ndarray keys = as_records(x), inverse = new_integers(items, wants_inverse), firsts
    cdef sw_records records
    cdef sw_groups groups
    memset(&groups, 0, sizeof(groups))
    groups.wants_counts, groups.inverse = wants_counts, integers_of(inverse)
    groups.wants_only_values = (
        x.ndim == 1 and type_of(x.descr) != SW_OPAQUE and not wants_index and not wants_inverse
    )
    try:
        group_keys(&groups, &records, keys, False)
        if groups.wants_only_values and not groups.count:
            ordered = new_array(keys.descr, &items, 1)
            order_rows(ordered, None, keys, 0, False, False)
            group_keys(&groups, &records, ordered, True)
            values = ordered if groups.count == items else new_array(keys.descr, &groups.count, 1)
            counts = write_groups(&groups, None if values is ordered else values, items)
            return dense(values, x.descr), None, None, counts
        firsts = new_integers(groups.count)
        counts = write_groups(&groups, firsts, items)
    finally:
        sw_groups_free(&groups)
    if not wants_values:
        return None, firsts, inverse, counts
    values = take(x, firsts, 0)
    return values, firsts, inverse, counts


cdef cnp.ndarray group_numbers(cnp.ndarray strings):
    """For each string, how many different ones are less. int32 halves the scratch, if it fits."""
    cdef cnp.ndarray items = flat(strings)
    cdef cnp.ndarray numbers = find_groups(items, False, True, False, False)[2]
    if items.shape[0] < <Py_ssize_t>1 << 31:
        numbers = dense(numbers, DTYPES[<int>SW_I32])
    return numbers.reshape(shape_of(strings))


cdef bint may_hold_nan(cnp.ndarray values) except -1:
    if values.ndim > 1 or not values.shape[0] or type_of(values.descr) == SW_OPAQUE:
        return True
    last = values[values.shape[0] - 1]
    return last != last


def unique(ar, return_index=False, return_inverse=False, return_counts=False, axis=None, *,
           equal_nan=True, sorted=True):
    """The different items of an array, in ascending order. Each is its first occurrence.

    Parameters
    ----------
    ar : array_like
        Numbers, times, strings, or anything else that NumPy can sort.
    return_index : bool
        Whether to give the index of each value's first occurrence too.
    return_inverse : bool
        Whether to give, for each item of `ar`, the index of its value too.
    return_counts : bool
        Whether to give the number of times that each value occurs too.
    axis : int or None
        With an axis, the slices along it are compared as wholes, by their items in C order. With
        None, `ar` is flattened.
    equal_nan : bool
        Whether all NaN, NaT or missing strings count as one value, along an axis too.
    sorted : bool
        Changes nothing. The values are always in order.

    Returns
    -------
    values : ndarray
        Alone if nothing else is asked for, and otherwise the first of a tuple.
    index, inverse, counts : ndarray of intp
        Those that were asked for. Without an axis, `inverse` has the shape of `ar`.

    Examples
    --------
    >>> sw.unique([30, 10, 30, 20], return_inverse=True, return_counts=True)
    (array([10, 20, 30]), array([2, 0, 2, 1]), array([1, 1, 2]))
    >>> sw.unique([[1, 0], [0, 9], [1, 0]], axis=0)
    array([[0, 9],
           [1, 0]])
    """
    cdef cnp.ndarray x = as_array(ar), items
    cdef bint wants_index = is_set(return_index), wants_inverse = is_set(return_inverse)
    cdef bint wants_counts = is_set(return_counts)
    cdef int along = 0 if axis is None else shapes.axis_index(axis, x.ndim)
    if not cnp.PyArray_ITEMSIZE(x):
        x = np.zeros(shape_of(x), x.descr)  # as in NumPy, strings of no bytes are given one
    cdef bint takes_slices = axis is not None and x.ndim > 1
    if takes_slices:
        slices = np.moveaxis(x, along, 0) if along else x
        items = dense(slices, x.descr).reshape(x.shape[along], math.prod(slices.shape[1:]))
    else:
        items = flat(x)
    found = find_groups(items, wants_index, wants_inverse, wants_counts)
    if not is_set(equal_nan, True) and may_hold_nan(found[0]):
        found = _grouping.with_distinct_nans(items, found)
    values, firsts, inverse, counts = found
    if takes_slices:
        values = values.reshape(len(values), *slices.shape[1:])
        values = np.moveaxis(values, 0, along) if along else values
        values = dense(values, x.descr)
    if not (wants_index or wants_inverse or wants_counts):
        return values
    cdef list results = [values]
    if wants_index:
        results.append(firsts)
    if wants_inverse:
        results.append(inverse if takes_slices or x.ndim == 1 else inverse.reshape(shape_of(x)))
    if wants_counts:
        results.append(counts)
    return tuple(results)


def rankdata(a, method="average", *, axis=None, nan_policy="propagate"):
    """The rank of each item, from 1 for the least, as in `scipy.stats.rankdata`.

    Parameters
    ----------
    a : array_like
        Numbers, times, strings, or anything else that NumPy can sort.
    method : {"average", "min", "max", "dense", "ordinal"}
        What tied items get: the average, the lowest or the highest of the ranks that they span;
        one more than the next lesser item has; or each of those ranks, in input order.
    axis : int or None
        The axis to rank along. With None, `a` is flattened.
    nan_policy : {"propagate", "omit", "raise"}
        What a NaN, a NaT or a missing string does: it makes all ranks of its row NaN; it gets NaN,
        and the others are ranked without it; or it raises ValueError.

    Returns
    -------
    ndarray of float64
        The ranks, in the shape of `a`, or flat if there is no axis.

    Examples
    --------
    >>> sw.rankdata([0, 2, 3, 2])
    array([1. , 2.5, 4. , 2.5])
    >>> sw.rankdata([5, np.nan, 2, 5], "min", nan_policy="omit")
    array([ 2., nan,  1.,  2.])
    """
    if not isinstance(method, str) or method not in RANK_METHODS:
        raise ValueError(f'unknown method "{method}"')
    if not isinstance(nan_policy, str) or nan_policy not in ("propagate", "omit", "raise"):
        raise ValueError("nan_policy must be one of {'propagate', 'omit', 'raise'}.")
    cdef sw_rank_method rule = RANK_METHODS[method]
    cdef bint omits_nans = nan_policy == "omit", met_nan
    cdef cnp.ndarray x = as_array(a)
    if axis is None:
        x = flat(x)
    cdef int along = 0 if axis is None else shapes.axis_index(axis, x.ndim)
    if type_of(x.descr) == SW_OPAQUE:
        is_text = kind_of_key(x.descr) != SW_NUMBERS
        numbers = group_numbers(x) if is_text else _numpy_sorts.dense_ranks(x, along, False, False)
        x = _grouping.with_nans_of(x, numbers)
    cdef cnp.ndarray ranks = new_array(DTYPES[<int>SW_F64], <Py_ssize_t *>x.shape, x.ndim)
    cdef sw_array items, view
    describe(&items, x)
    describe(&view, ranks)
    cdef PyThreadState *state = release_gil(sw_items(&items))
    status = sw_rank(&view, &items, along, rule, omits_nans, &met_nan)
    retake_gil(state)
    check(status)
    if met_nan and nan_policy == "raise":
        raise ValueError("The input contains nan values")
    return ranks
