# The rules for gathers, stores, counts and copies.

def take(Route route, a, indices, axis=None, out=None, mode="raise"):
    if not cnp.PyArray_CheckExact(indices):
        return TOO_SMALL if cnp.PyArray_IsAnyScalar(indices) else NOT_PLAIN
    if not cnp.PyArray_CheckExact(a):
        return NOT_PLAIN
    if not (axis is None or is_axis(axis, a)):
        return ARGUMENT
    cdef double slice_items = cnp.PyArray_SIZE(a) // max(length_along(a, axis), 1)
    cdef double items = slice_items * cnp.PyArray_SIZE(indices)
    reason = route.check(a, <Py_ssize_t>min(items, MOST_ITEMS))
    if reason is not None:
        return reason
    if not are_indices(indices):
        return DTYPE
    if out is not None or not is_one_of(mode, ("raise", "wrap", "clip")) or items > MOST_ITEMS:
        return ARGUMENT
    if cnp.PyArray_NDIM(a) + cnp.PyArray_NDIM(indices) > cnp.NPY_MAXDIMS:
        return ARGUMENT
    return route.run(a, indices, axis, None, mode)


cdef inline Reason check_along(Route route, arr, indices, axis):
    if not cnp.PyArray_CheckExact(indices):
        return NOT_PLAIN
    cdef Reason reason = route.check(arr, cnp.PyArray_SIZE(indices))
    if reason is not None:
        return reason
    if not are_indices(indices):
        return DTYPE
    cdef int rank = cnp.PyArray_NDIM(arr), other
    # NumPy's indexing fails on its full number of axes.
    if not is_axis(axis, arr) or cnp.PyArray_NDIM(indices) != rank or rank >= cnp.NPY_MAXDIMS // 2:
        return ARGUMENT
    for other in range(rank):
        if other != axis % rank and cnp.PyArray_DIM(indices, other) != cnp.PyArray_DIM(arr, other):
            return ARGUMENT
    # NumPy goes through the indices in their memory order. That decides the order of its result,
    # which bad index it names, and which of repeated ones wins.
    return None if cnp.PyArray_IS_C_CONTIGUOUS(indices) or has_c_order(indices) else LAYOUT


cdef bint has_c_order(cnp.ndarray a) noexcept:
    """Whether the strides are positive and fall from each axis to the next, as in a slice."""
    for axis in range(a.ndim):
        if a.strides[axis] <= (a.strides[axis + 1] if axis + 1 < a.ndim else 0):
            return False
    return True


def take_along_axis(Route route, arr, indices, axis=-1):
    reason = check_along(route, arr, indices, axis)
    return route.run(arr, indices, axis) if reason is None else reason


def put_along_axis(Route route, arr, indices, values, axis):
    reason = check_along(route, arr, indices, axis)
    if reason is not None:
        return reason
    if route.weighs_gain and cnp.PyArray_NDIM(arr) == 1 and len(indices) < LEAST_FLAT_STORES:
        return TOO_SMALL
    if not can_update(arr):
        return LAYOUT
    if cnp.PyArray_CheckExact(values):
        if values.dtype != arr.dtype:
            return DTYPE
        if not cnp.PyArray_SAMESHAPE(values, indices) or not has_c_order(values):
            return LAYOUT
        if np.may_share_memory(arr, values):
            return LAYOUT
    elif not (type(values) is int or type(values) is float or is_flag(values)):
        return NOT_PLAIN
    elif not cnp.PyArray_ISNUMBER(arr):
        return DTYPE
    return LAYOUT if np.may_share_memory(arr, indices) else route.run(arr, indices, values, axis)


def bincount(Route route, x, /, weights=None, minlength=0):
    x = route.bare(x)
    reason = route.check(x)
    if reason is not None:
        return reason
    # Sums of weights would be rounded in another order than NumPy's.
    if weights is not None or cnp.PyArray_NDIM(x) != 1:
        return ARGUMENT
    if is_uint64(x):
        return DTYPE
    cdef double most_bins = MOST_BINS_PER_ITEM * len(x) if route.weighs_gain else MOST_ITEMS
    if not is_int_within(minlength, 0, most_bins):
        return ARGUMENT
    can_be_bad = kind_of(x) == c"i" or cnp.PyArray_ITEMSIZE(x) > 1
    if can_be_bad and largest_count(x) > most_bins:
        return VALUES
    return route.run(x, None, minlength)


def tile(Route route, A, reps):
    if not cnp.PyArray_CheckExact(A):
        return NOT_PLAIN
    cdef double copies = 1
    counts = reps if type(reps) is tuple or type(reps) is list else (reps,)
    for count in counts:
        if not is_int_within(count, 0, MOST_ITEMS):
            return ARGUMENT
        copies *= <double>count
    cdef double items = copies * cnp.PyArray_SIZE(A)
    # NumPy makes a lone copy in the memory order of `A`.
    if not items <= MOST_ITEMS or copies == 1 or len(counts) > cnp.NPY_MAXDIMS:
        return ARGUMENT
    return route.check(A, <Py_ssize_t>items) or route.run(A, counts)


def repeat(Route route, a, repeats, axis=None):
    if not cnp.PyArray_CheckExact(a):
        return NOT_PLAIN
    cdef bint has_one_count = is_int_within(repeats, 0, MOST_ITEMS)
    # Counts for each item are not read before the call is known to be large without them.
    cdef double most = <Py_ssize_t>repeats if has_one_count else 1
    reason = route.check(a, <Py_ssize_t>min(most * cnp.PyArray_SIZE(a), MOST_ITEMS))
    if reason is not None:
        return reason
    if not (axis is None or is_axis(axis, a)):
        return ARGUMENT
    if not has_one_count:
        if not are_indices(repeats) or repeats.shape != (length_along(a, axis),):
            return ARGUMENT
        most = largest_count(repeats)
    return VALUES if most * cnp.PyArray_SIZE(a) > MOST_ITEMS else route.run(a, repeats, axis)


def ascontiguousarray(Route route, a, dtype=None):
    reason = route.check(a)
    if reason is not None:
        return reason
    if dtype is not None and dtype is not (<cnp.ndarray>a).descr:
        if dtype is not <object>(<cnp.ndarray>a).descr.typeobj or not cnp.PyArray_ISNUMBER(a):
            return DTYPE
    return NO_WORK if cnp.PyArray_IS_C_CONTIGUOUS(a) else route.run(a)
