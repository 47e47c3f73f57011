# The rules for sorts, partitions and searches.

cdef inline Reason check_sort(Route route, a, axis, kind, order, stable, descending):
    cdef Reason reason = route.check(a)
    if reason is not None:
        return reason
    if order is not None or not (axis is None or is_axis(axis, a)):
        return ARGUMENT
    if kind is not None:
        is_valid = is_one_of(kind, SORT_KINDS) and stable is None and descending is None
    else:
        is_valid = is_flag_or_none(stable) and is_flag_or_none(descending)
    return None if is_valid else ARGUMENT


def argsort(Route route, a, axis=-1, kind=None, order=None, *, stable=None, descending=None):
    reason = check_sort(route, a, axis, kind, order, stable, descending)
    if reason is not None:
        return reason
    return route.run(a, axis, descending=descending is True)


def sort(Route route, a, axis=-1, kind=None, order=None, *, stable=None, descending=None):
    reason = check_sort(route, a, axis, kind, order, stable, descending)
    if reason is not None:
        return reason
    if not copies_like_numpy(a, axis):
        return LAYOUT
    return route.run(a, axis, descending=descending is True)


cdef object store(a, result):
    """`a` changes only once the whole result is there, so a lack of memory loses no item."""
    if type(result) is Reason:
        return result
    _core.copyto(a, result)


def sort_in_place(Route route, a, axis=-1, kind=None, order=None, *, stable=None, descending=None):
    reason = check_sort(route, a, axis, kind, order, stable, descending)
    if reason is not None:
        return reason
    if axis is None or not can_update(a):
        return ARGUMENT if axis is None else LAYOUT
    return store(a, route.run(a, axis, descending=descending is True))


def lexsort(Route route, keys, axis=-1):
    cdef Reason reason
    if cnp.PyArray_CheckExact(keys) and cnp.PyArray_NDIM(keys) > 1:
        reason = route.check(keys, cnp.PyArray_SIZE(keys) // max(cnp.PyArray_DIM(keys, 0), 1))
        if reason is not None:
            return reason
        keys = tuple(keys)
    if type(keys) is not tuple and type(keys) is not list or not keys:
        return NOT_PLAIN
    if cnp.PyArray_CheckExact(keys[0]) and cnp.PyArray_SIZE(keys[0]) < route.least:
        return TOO_SMALL
    cdef list arrays = []
    for key in keys:
        key = route.bare(key)
        reason = route.check(key)
        if reason is not None:
            return reason
        arrays.append(key)
        if not cnp.PyArray_SAMESHAPE(key, arrays[0]):
            return ARGUMENT
    return route.run(arrays, axis) if is_axis(axis, arrays[0]) else ARGUMENT


cdef Py_ssize_t count_places(kth, Py_ssize_t length) except -1:
    """0 if NumPy might refuse `kth`."""
    if cnp.PyArray_CheckExact(kth) and cnp.PyArray_NDIM(kth) == 1 and are_indices(kth):
        kth = kth.tolist()
    elif type(kth) is not list and type(kth) is not tuple:
        kth = (kth,)
    for place in kth:
        if not is_int_within(place, -length, length):
            return 0
    return len(kth)


cdef inline Reason check_partition(Route route, a, kth, axis, kind, order, descending,
                                   Py_ssize_t least_for_one_place):
    cdef Reason reason = check_sort(route, a, axis, None, order, None, descending)
    if reason is not None:
        return reason
    cdef Py_ssize_t places = count_places(kth, length_along(a, axis))
    if not places or not (kind is OMITTED or descending is None and is_one_of(kind, SELECT_KINDS)):
        return ARGUMENT
    is_small = route.weighs_gain and places == 1 and cnp.PyArray_SIZE(a) < least_for_one_place
    return TOO_SMALL if is_small else None


def argpartition(Route route, a, kth, axis=-1, kind=OMITTED, order=None, descending=None):
    reason = check_partition(route, a, kth, axis, kind, order, descending, 0)
    if reason is not None:
        return reason
    return route.run(a, kth, axis, descending=descending is True)


def partition(Route route, a, kth, axis=-1, kind=OMITTED, order=None, descending=None):
    reason = check_partition(route, a, kth, axis, kind, order, descending, LEAST_FOR_ONE_PLACE)
    if reason is not None:
        return reason
    if not copies_like_numpy(a, axis):
        return LAYOUT
    return route.run(a, kth, axis, descending=descending is True)


def partition_in_place(Route route, a, kth, axis=-1, kind=OMITTED, order=None, descending=None):
    reason = check_partition(route, a, kth, axis, kind, order, descending,
                             LEAST_FOR_ONE_PLACE_IN_PLACE)
    if reason is not None:
        return reason
    if axis is None or not can_update(a):
        return ARGUMENT if axis is None else LAYOUT
    return store(a, route.run(a, kth, axis, descending=descending is True))


# What sorting is used for.

def unique(Route route, ar, return_index=False, return_inverse=False, return_counts=False,
           axis=None, *, equal_nan=True, sorted=True):
    ar = route.bare(ar)
    reason = route.check(ar)
    if reason is not None:
        return reason
    for flag in (return_index, return_inverse, return_counts, equal_nan, sorted):
        if not is_flag(flag):
            return ARGUMENT
    cdef char kind = kind_of(ar)
    # Whether NumPy tells one NaT from another depends on its version and on the other arguments.
    if not equal_nan and kind in b"mM":
        return DTYPE
    if axis is None:
        return route.run(ar, return_index, return_inverse, return_counts, equal_nan=equal_nan)
    if not is_axis(axis, ar) or return_inverse and HAS_ODD_INVERSE:
        return ARGUMENT
    if kind in b"mMT":
        return DTYPE
    if kind == c"f" and np.isnan(_core.max(ar)):
        return VALUES
    # NumPy's values are C-contiguous with `axis` moved to the front.
    found = route.run(np.moveaxis(ar, axis, 0), return_index, return_inverse, return_counts, 0)
    if type(found) is tuple:
        return (np.moveaxis(found[0], 0, axis), *found[1:])
    return found if type(found) is Reason else np.moveaxis(found, 0, axis)


cdef bint compare_like_numpy(cnp.ndarray a, cnp.ndarray v) except -1:
    if kind_of(a) in b"mM" or kind_of(v) in b"mM":
        return a.descr == v.descr
    if kind_of(a) in b"SU" or kind_of(v) in b"SU":
        return kind_of(a) == kind_of(v)
    # NumPy rounds such a pair to float64, and the kernels do not.
    return not (is_uint64(a) and kind_of(v) == c"i" or is_uint64(v) and kind_of(a) == c"i")


def searchsorted(Route route, a, v, side="left", sorter=None):
    if cnp.PyArray_IsAnyScalar(v):
        return TOO_SMALL
    v = route.bare(v)
    reason = route.check(v) or route.check(a, cnp.PyArray_SIZE(v))
    if reason is not None:
        return reason
    if cnp.PyArray_NDIM(a) != 1 or not is_one_of(side, ("left", "right")):
        return ARGUMENT
    if not compare_like_numpy(a, v):
        return DTYPE
    if sorter is not None:
        if not are_indices(sorter) or not cnp.PyArray_SAMESHAPE(sorter, a):
            return ARGUMENT
        if route.weighs_gain and len(a) > cnp.PyArray_SIZE(v):
            return TOO_SMALL
        if largest_count(sorter) >= len(a):
            return VALUES
    return route.run(a, v, side, sorter)


cdef inline bint has_dense_rows(a, axis) except -1:
    is_last = axis is None or axis == -1 or axis == cnp.PyArray_NDIM(a) - 1
    return is_last and cnp.PyArray_IS_C_CONTIGUOUS(a)


def extreme_position(Route route, a, axis=None, out=None, *, keepdims=False):
    reason = route.check(a)
    if reason is not None:
        return reason
    if out is not None or not is_flag(keepdims) or not (axis is None or is_axis(axis, a)):
        return ARGUMENT
    cdef Py_ssize_t length = length_along(a, axis)
    if route.weighs_gain and length >= LEAST_LONG_ROW and has_dense_rows(a, axis):
        # NumPy stops at the first True or False, which is how programs find the first match.
        if kind_of(a) == c"b":
            return DTYPE
        if cnp.PyArray_NBYTES(a) < LEAST_SHARED_SEARCH_BYTES:
            return TOO_SMALL
    result = route.run(a, axis, keepdims=keepdims)
    return _core.ascontiguousarray(result) if cnp.PyArray_CheckExact(result) else result
