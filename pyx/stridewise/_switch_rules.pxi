# What the rules share.
#
# A rule has NumPy's parameters, and serves only calls for which the kernel is sure to give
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
