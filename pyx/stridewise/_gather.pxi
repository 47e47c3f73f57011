# take and take_along_axis.

__all__ += ["take", "take_along_axis"]

cdef extern from "numpy/arrayobject.h":
    int PyArray_ClipmodeConverter(object name, cnp.NPY_CLIPMODE *mode) except 0

cdef enum:
    # The largest view that `take` copies along an axis, unless the view lies crosswise.
    MOST_COPIED_BYTES = 4 << 20
    # Gathering an item that misses the cache takes as long as copying this many.
    COPIES_PER_MISS = 4

cdef object RAISE = "raise"


cdef inline bint can_gather(cnp.dtype dtype) noexcept:
    return is_plain_data(dtype) or dtype.type_num == NPY_VSTRING


cdef int gather(cnp.ndarray result, cnp.ndarray x, sw_indexing *indexing, cnp.ndarray indices,
                int axis) except -1:
    """A `result` of StringDType must be a new array."""
    if x.descr.type_num != NPY_VSTRING:
        return run_indexed(sw_gather, indexing, indices, axis, result, cnp.PyArray_SIZE(result))
    cdef RawDescr *dtypes[2]
    cdef StringAllocator *allocators[2]
    own_dtype, source_dtype = result.descr, x.descr
    dtypes[0], dtypes[1] = <RawDescr *>own_dtype, <RawDescr *>source_dtype
    describe(&indexing.items, result)
    cdef char *items = indexing.items.data
    cdef Py_ssize_t count = sw_items(&indexing.items), width = indexing.items.width, adopted = 0
    cdef PyThreadState *state = release_gil(count)
    NpyString_acquire_allocators(2, dtypes, allocators)
    status = sw_gather(indexing)
    if status == SW_OK:
        adopted = adopt_strings(items, count, width, allocators[0], allocators[1])
    # After a failure, the result must not be left to free text that it only borrowed.
    memset(items + adopted * width, 0, (count - adopted) * width)
    NpyString_release_allocators(2, allocators)
    retake_gil(state)
    if status == SW_BAD_INDEX:
        raise bad_index(indexing, indices, axis)
    return check(SW_NO_MEMORY if status == SW_OK and adopted < count else status)


cdef cnp.ndarray gather_along(cnp.ndarray result, cnp.ndarray x, cnp.ndarray indices, int axis):
    cdef sw_indexing indexing
    describe_indexing(&indexing, x, axis, indices, True)
    gather(result, x, &indexing, indices, axis)
    return result


cdef inline bint is_crosswise(cnp.ndarray array) noexcept:
    """Whether the items lie closer along some axis than along the last, as in Fortran order."""
    cdef int last = array.ndim - 1, a
    for a in range(last):
        if array.shape[a] > 1 and 0 < abs(array.strides[a]) < abs(array.strides[last]):
            return True
    return False


cdef inline cnp.ndarray ready_to_take(cnp.ndarray array, int axis, cnp.ndarray indices):
    """A view is slower to take from: its slices are not dense, and finding an item in it once it is
    flattened takes divisions. So enough indices repay a dense copy."""
    if cnp.PyArray_IS_C_CONTIGUOUS(array) or array.ndim < 2 or not is_plain_data(array.descr):
        return array
    cdef Py_ssize_t size = cnp.PyArray_NBYTES(array), count = cnp.PyArray_SIZE(indices)
    if axis == SW_ALL_AXES:
        return dense_copy(array, array.descr) if size // sizeof(int64_t) <= count else array
    cdef Py_ssize_t length = array.shape[axis], step = array.strides[array.ndim - 1], least_count
    if axis < array.ndim - 1 and is_crosswise(array):
        # Each item of a slice is in a cache line of its own.
        least_count = length // COPIES_PER_MISS + 1
    elif size > MOST_COPIED_BYTES:
        return array
    elif step == array.descr.itemsize or axis == array.ndim - 1:
        least_count = length * LEAST_REUSE
    else:
        # Scattered items are several times quicker to copy than to gather one by one.
        least_count = length
    return dense_copy(array, array.descr) if count >= least_count else array


cdef inline cnp.ndarray with_real_items(cnp.ndarray x):
    """NumPy widens strings of no width when it takes them, and leaves the new bytes unwritten."""
    if cnp.PyArray_ITEMSIZE(x) or x.descr.kind not in b"SU":
        return x
    return np.broadcast_to(np.zeros((), x.descr), shape_of(x))


cdef cnp.ndarray as_own_result(cnp.ndarray taken, cnp.ndarray blank):
    """What NumPy has taken, if it can stand for a new array. Otherwise `blank`, filled with it."""
    if (cnp.PyArray_CHKFLAGS(taken, cnp.NPY_ARRAY_OWNDATA | cnp.NPY_ARRAY_C_CONTIGUOUS)
            and taken.descr == blank.descr):
        return taken
    transfer(blank, taken)
    return blank


def take(a, indices, axis=None, out=None, mode="raise"):
    """Picks items, or whole slices, along an axis.

    Parameters
    ----------
    a : array_like
        The source, in any layout.
    indices : array_like of integers
        The positions to pick, in any shape.
    axis : int, optional
        The axis that `indices` count along. By default they count through all of `a` in C order.
    out : ndarray, optional
        Where to store the result. It is left untouched if an index is out of range.
    mode : {"raise", "wrap", "clip"}
        "raise" counts negative indices from the end, and raises IndexError beyond the axis. "wrap"
        takes indices modulo the axis's length. "clip" moves them to the nearer end.

    Returns
    -------
    ndarray or scalar
        Its shape is that of `a`, with the shape of `indices` in place of `axis`.

    Examples
    --------
    >>> sw.take([[1, 2], [3, 4], [5, 6]], [2, 0], axis=0)
    array([[5, 6],
           [1, 2]])
    >>> sw.take([10, 20, 30], [-1, 4], mode="clip")
    array([10, 30])
    """
    cdef cnp.ndarray x = as_array(a), positions = as_indices(indices, True)
    if not x.ndim:
        x = flat(x)
    x = with_real_items(x)
    cdef int along = indexed_axis(axis, x)
    cdef cnp.NPY_CLIPMODE clip = cnp.NPY_RAISE
    if mode is not RAISE:
        PyArray_ClipmodeConverter(mode, &clip)
    cdef sw_index_mode rule = (
        SW_INDEX_FROM_END if clip == cnp.NPY_RAISE
        else SW_INDEX_WRAP if clip == cnp.NPY_WRAP else SW_INDEX_CLIP
    )
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    cdef int rank = shape_across(sizes, x, along, positions)
    cdef cnp.ndarray result = checked_out(out, sizes, rank)
    x = ready_to_take(x, along, positions)
    cdef sw_indexing indexing
    describe_indexing(&indexing, x, along, positions, False, rule)

    cdef sw_array source
    describe(&source, x)
    cdef bint writes_out = (
        can_write(result, x.descr, EXACT_DTYPE, &source, &indexing.indices)
        and is_plain_data(x.descr)
    )
    if not writes_out:
        result = new_array(x.descr, sizes, rank)
    cdef bint has_kernel = can_gather(x.descr) and cnp.PyArray_SIZE(result)
    if writes_out or not has_kernel:
        require_valid(&indexing, positions, along)
    if has_kernel:
        gather(result, x, &indexing, positions, along)
    elif cnp.PyArray_SIZE(result):
        name = "raise" if clip == cnp.NPY_RAISE else "wrap" if clip == cnp.NPY_WRAP else "clip"
        taken = _indexing.take(x, positions, None if axis is None else along, name)
        if taken.shape != shape_of(result):
            taken = taken.reshape(shape_of(result))
        result = as_own_result(taken, result)
    return deliver_number(result, out)


def take_along_axis(arr, indices, axis=-1):
    """Picks items from each row along an axis, by indices of that row's own.

    Parameters
    ----------
    arr : array_like
        The source, in any layout.
    indices : array_like of integers
        As many axes as `arr`. The two broadcast against each other on every axis but `axis`.
        Negative indices count from the end.
    axis : int or None
        The axis that `indices` count along. With None, `arr` is flattened.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> a = np.array([[30, 10, 20], [5, 7, 6]])
    >>> sw.take_along_axis(a, sw.argsort(a))
    array([[10, 20, 30],
           [ 5,  6,  7]])
    """
    cdef cnp.ndarray x = as_array(arr), positions = as_indices(indices, False, IndexError)
    x = with_real_items(x)
    cdef int along = indexed_axis(axis, x)
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    cdef int rank = shape_along(sizes, x, along, positions)
    if along == SW_ALL_AXES:
        return take(x, positions)
    cdef cnp.ndarray result = new_array(x.descr, sizes, rank)
    if not cnp.PyArray_SIZE(result):
        return result
    if can_gather(x.descr):
        return gather_along(result, x, positions, along)
    cdef sw_indexing indexing
    describe_indexing(&indexing, x, along, positions, True)
    require_valid(&indexing, positions, along)
    return as_own_result(_indexing.take_along_axis(x, positions, along), result)
