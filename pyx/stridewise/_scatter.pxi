# put_along_axis and add_at.

__all__ += ["add_at", "put_along_axis"]


cdef Py_ssize_t require_fit(cnp.ndarray values, const Py_ssize_t *sizes, int rank) except -1:
    """Checks that `values` broadcast to the places that the indices name, and counts those."""
    if values.ndim and not has_shape(values, sizes, rank):
        shapes.require_broadcastable(
            "values", shape_of(values), "the indexed items", sizes_as_tuple(sizes, rank)
        )
    checked_bytes(<cnp.dtype>DTYPES[<int>SW_U8], sizes, rank)
    return cnp.PyArray_MultiplyList(<cnp.npy_intp *>sizes, rank)


def put_along_axis(arr, indices, values, axis):
    """Stores values in each row along an axis, by indices of that row's own.

    Parameters
    ----------
    arr : ndarray
        The array to change. It is left untouched if an index is out of range.
    indices : array_like of integers
        As in `take_along_axis`. If several name one place, the last of them wins.
    values : array_like
        Broadcast to the indices, and converted to the dtype of `arr` as in an assignment.
    axis : int or None
        The axis that `indices` count along. With None they count through `arr` in C order.

    Examples
    --------
    >>> a = np.zeros((2, 3), int)
    >>> sw.put_along_axis(a, [[2], [0]], [[7], [8]], axis=1)
    >>> a
    array([[0, 0, 7],
           [8, 0, 0]])
    """
    cdef cnp.ndarray array = as_writable(arr, "arr")
    cdef cnp.ndarray positions = as_indices(indices, False, IndexError)
    cdef int along = indexed_axis(axis, array)
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    cdef int rank = shape_along(sizes, array, along, positions)
    cdef cnp.ndarray items = as_array(values, False, array.descr)
    while items.ndim > rank and items.shape[0] == 1:
        items = items[0, ...]
    cdef Py_ssize_t count = require_fit(items, sizes, rank)
    if not count:
        return
    if not same_dtype(items.descr, array.descr) and not can_transfer(array.descr, items.descr):
        items = items.astype(array.descr)

    cdef cnp.ndarray target = target_in_place(array)
    positions, items = apart_from(positions, target), apart_from(items, target)
    cdef sw_indexing indexing
    describe_indexing(&indexing, target, along, positions, True)
    if not is_plain_data(target.descr):
        require_valid(&indexing, positions, along)
        _indexing.put_along_axis(target, positions, items, None if axis is None else along)
    else:
        if not same_dtype(items.descr, target.descr):
            items = dense_copy(items, target.descr)
        run_indexed(sw_scatter, &indexing, positions, along, items, count)
    deliver(target, array)


cdef cnp.ndarray as_addends(values, cnp.dtype dtype):
    """A Python number takes the dtype that NumPy's addition would give it beside `dtype`."""
    if type(values) in (int, float) and is_numeric(dtype):
        if sw_is_float(type_of(dtype)) or type(values) is int and dtype.kind != c"b":
            return np.asarray(values, dtype)
    return as_array(values, True)


def add_at(a, indices, values, axis=0):
    """Adds values to the items or slices that indices name, in place, once for each index.

    This is `np.add.at(a, indices, values)` along any one axis, and the gradient of `take`. The sums
    have the same bits on any number of threads.

    Parameters
    ----------
    a : ndarray
        The array to change. It is left untouched if an index is out of range.
    indices : array_like of integers
        Positions along `axis`, in any shape, but not as a tuple. Negative ones count from the end.
    values : array_like
        Broadcast to the shape of `take(a, indices, axis)`.
    axis : int
        The axis that `indices` count along.

    Examples
    --------
    >>> a = np.zeros(3)
    >>> sw.add_at(a, [2, 0, 2], [1.0, 2.0, 4.0])
    >>> a
    array([2., 0., 5.])
    """
    if isinstance(indices, tuple):
        raise TypeError(
            "np.add.at reads a tuple as one index for each axis, but add_at indexes one axis. Pass "
            "a list or an array, or use np.ravel_multi_index on a flat view."
        )
    cdef cnp.ndarray array = as_writable(a, "a"), positions = as_indices(indices, False, IndexError)
    cdef int along = shapes.axis_index(axis, array.ndim)
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    cdef int rank = shape_across(sizes, array, along, positions)
    cdef cnp.ndarray items = as_addends(values, array.descr)
    cdef Py_ssize_t count = require_fit(items, sizes, rank)
    cdef sw_indexing indexing
    # NumPy adds a few items to a byte-swapped array sooner than we could copy it.
    cdef bint is_few = not cnp.PyArray_ISNOTSWAPPED(array) and count < cnp.PyArray_SIZE(array) // 16
    if not count or is_few or not sw_can_add_at(type_of(array.descr), type_of(items.descr)):
        describe_indexing(&indexing, array, along, positions, False)
        require_valid(&indexing, positions, along)
        if count:
            is_weak = type(values) in (int, float, complex)
            _indexing.add_at(array, positions, values if is_weak else items, along)
        return

    cdef cnp.ndarray target = (
        target_in_place(array) if cnp.PyArray_ISNOTSWAPPED(array)
        else dense_copy(array, <cnp.dtype>DTYPES[<int>type_of(array.descr)])
    )
    positions, items = apart_from(positions, target), apart_from(items, target)
    describe_indexing(&indexing, target, along, positions, False)
    take_float_flags()
    run_indexed(sw_add_at, &indexing, positions, along, items, count)
    cdef int raised = take_float_flags()
    deliver(target, array)
    report_float_flags("add", raised)
