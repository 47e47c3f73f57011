# The rules. Each has NumPy's parameters, and serves only calls for which the kernel is sure to give
# NumPy's answer. A call that NumPy refuses is passed on, so that the error is NumPy's own. The one
# exception is an index out of range, for which the kernels raise the very same error.

cdef object NO_VALUE = np._NoValue, INTP = np.intp, OMITTED = object()
cdef object NUMPY = np.lib.NumpyVersion(np.__version__)
cdef tuple SORT_KINDS = ("quicksort", "stable", "mergesort", "heapsort")
cdef tuple SELECT_KINDS = ("introselect",)
# That release gave the inverse of `unique` along an axis another shape than later ones do.
cdef bint HAS_ODD_INVERSE = NUMPY < "2.0.1"

cdef enum:
    # NumPy writes to a result of `broadcast_arrays` with a warning. The flag is not in its headers.
    WARNS_ON_WRITE_BIT = 31
    # NumPy leaves bins untouched that nothing falls into, and so is quicker if most are empty.
    MOST_BINS_PER_ITEM = 4
    # NumPy partitions the values at a single place with vectors too, and in place without a copy.
    LEAST_FOR_ONE_PLACE = 1 << 17
    LEAST_FOR_ONE_PLACE_IN_PLACE = 1 << 20
    # NumPy's loop for one axis of indices is as quick as one thread of ours.
    LEAST_FLAT_STORES = 1 << 20
    # NumPy's argmax reads dense rows this long with vectors too, so only more threads can gain.
    LEAST_LONG_ROW = 256
    LEAST_SHARED_SEARCH_BYTES = 4 << 20

# A larger result is left to NumPy, which has its own errors for sizes that overflow.
cdef double MOST_ITEMS = 2.0**40


cdef inline bint is_int_within(value, double low, double end) except -1:
    if type(value) is not int and type(value) is not INTP:
        return False
    cdef int overflows
    cdef long long number = PyLong_AsLongLongAndOverflow(value, &overflows)
    return not overflows and low <= number < end


cdef inline bint is_axis(axis, a) except -1:
    return is_int_within(axis, -cnp.PyArray_NDIM(a), cnp.PyArray_NDIM(a))


cdef inline Py_ssize_t length_along(a, axis) except -1:
    if axis is None:
        return cnp.PyArray_SIZE(a)
    cdef int along = axis
    return cnp.PyArray_DIM(a, along + cnp.PyArray_NDIM(a) if along < 0 else along)


cdef inline bint is_flag(value) noexcept:
    return value is True or value is False


cdef inline bint is_flag_or_none(value) noexcept:
    return value is None or is_flag(value)


cdef inline bint is_one_of(value, tuple words) except -1:
    return type(value) is str and value in words


cdef inline char kind_of(a) noexcept:
    return (<cnp.ndarray>a).descr.kind


cdef inline bint is_uint64(a) noexcept:
    return kind_of(a) == c"u" and cnp.PyArray_ITEMSIZE(a) == 8


cdef inline bint are_indices(value) noexcept:
    """NumPy wraps a uint64 round or refuses it, depending on the function and the version."""
    if not cnp.PyArray_CheckExact(value) or not cnp.PyArray_ISINTEGER(value):
        return False
    return cnp.PyArray_NDIM(value) and cnp.PyArray_ISNOTSWAPPED(value) and not is_uint64(value)


cdef double largest_count(cnp.ndarray counts) except -1:
    """The largest of some integers, or infinity if any is negative. One pass finds both."""
    cdef int width = cnp.PyArray_ITEMSIZE(counts)
    cdef double largest = _core.max(counts.view(f"u{width}"))
    return np.inf if kind_of(counts) == c"i" and largest >= 2.0 ** (8 * width - 1) else largest


cdef bint can_update(cnp.ndarray a) noexcept:
    """Whether NumPy writes to `a` without a word, and its items lie apart from each other."""
    if not cnp.PyArray_ISWRITEABLE(a) or <unsigned>cnp.PyArray_FLAGS(a) >> WARNS_ON_WRITE_BIT:
        return False
    cdef Py_ssize_t step
    for inner in range(a.ndim):
        step = abs(a.strides[inner])
        if a.shape[inner] > 1 and step < cnp.PyArray_ITEMSIZE(a):
            return False
        for outer in range(a.ndim):
            if outer == inner or a.shape[outer] == 1:
                continue
            if step <= abs(a.strides[outer]) < step * a.shape[inner]:
                return False
    return True


cdef inline bint copies_like_numpy(a, axis) noexcept:
    """For other layouts NumPy makes the copy, in its own order, and then calls the method."""
    return axis is None or cnp.PyArray_NDIM(a) == 1 or cnp.PyArray_ISONESEGMENT(a)


# Sorts and partitions.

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


# Moving items.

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
