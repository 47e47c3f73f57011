# Moving items by index.

from stridewise import _indexing

__all__ += ["add_at", "put_along_axis", "take", "take_along_axis"]

cdef extern from "stridewise/api.h" nogil:
    enum: SW_ALL_AXES
    ctypedef enum sw_index_mode:
        SW_INDEX_STRICT, SW_INDEX_FROM_END, SW_INDEX_WRAP, SW_INDEX_CLIP
    ctypedef struct sw_indexing:
        sw_array table, indices, items, indexed
        sw_index_mode mode
    void sw_index_along(sw_indexing *indexing, const sw_array *array, int axis,
                        const sw_array *indices, sw_index_mode mode)
    void sw_index_across(sw_indexing *indexing, const sw_array *array, int axis,
                         const sw_array *indices, sw_index_mode mode)
    sw_status sw_highest_index(uint64_t *highest, const sw_array *indices)
    sw_status sw_check_indices(const sw_indexing *indexing)
    sw_status sw_gather(const sw_indexing *indexing)
    sw_status sw_scatter(const sw_indexing *indexing)
    sw_status sw_scatter_into_zeros(const sw_indexing *indexing)
    bint sw_can_add_at(sw_type table, sw_type items)
    sw_status sw_add_at(const sw_indexing *indexing)
    sw_status sw_bincount(const sw_array *bins, const sw_array *indices, const sw_array *weights)

cdef extern from "numpy/arrayobject.h":
    int PyArray_ClipmodeConverter(object name, cnp.NPY_CLIPMODE *mode) except 0

ctypedef sw_status (*IndexKernel)(const sw_indexing *indexing) noexcept nogil

cdef enum:
    # Values this rare leave most huge pages untouched, and the system's zeros then cost nothing.
    BYTES_PER_RARE_VALUE = 4 << 20
    # The largest view that `take` copies along an axis, which bounds its scratch.
    MOST_COPIED_BYTES = 4 << 20

cdef object RAISE = "raise"


cdef cnp.ndarray as_indices(value, bint takes_bools=False, error=TypeError):
    """`error` is the one that NumPy's function of the same name raises for other dtypes."""
    cdef cnp.ndarray indices = as_array(value)
    cdef sw_type kind = type_of(indices.descr)
    if SW_I8 <= kind <= SW_U64 or kind == SW_BOOL and takes_bools:
        return indices
    if not cnp.PyArray_SIZE(indices):
        return np.empty(shape_of(indices), np.intp)
    if indices.descr.type_num == cnp.NPY_OBJECT:
        return _indexing.from_python_integers(indices)
    raise error(f"indices must be integers, not {indices.dtype}")


cdef int indexed_axis(axis, cnp.ndarray array) except -2:
    return SW_ALL_AXES if axis is None else shapes.axis_index(axis, array.ndim)


cdef int shape_across(Py_ssize_t *sizes, cnp.ndarray array, int axis,
                      cnp.ndarray indices) except -1:
    """The array's shape with that of the indices in place of `axis`. Returns the rank."""
    cdef int before = max(axis, 0), after = 0 if axis == SW_ALL_AXES else array.ndim - 1 - axis
    cdef int rank = before + indices.ndim + after
    if rank > SW_MAX_RANK:
        shapes.possible(shape_of(array)[:axis] + shape_of(indices) + shape_of(array)[axis + 1:])
    cdef int a
    for a in range(before):
        sizes[a] = array.shape[a]
    for a in range(indices.ndim):
        sizes[before + a] = indices.shape[a]
    for a in range(after):
        sizes[rank - after + a] = array.shape[axis + 1 + a]
    return rank


cdef int shape_along(Py_ssize_t *sizes, cnp.ndarray array, int axis,
                     cnp.ndarray indices) except -1:
    """The shape of the indices, broadcast against the array's other axes. Returns the rank."""
    if indices.ndim != (1 if axis == SW_ALL_AXES else array.ndim):
        raise _indexing.mismatched_indices(
            (cnp.PyArray_SIZE(array),) if axis == SW_ALL_AXES else shape_of(array),
            shape_of(indices), axis,
        )
    cdef int a
    for a in range(indices.ndim):
        sizes[a] = indices.shape[a]
        if a == axis or axis == SW_ALL_AXES or array.shape[a] in (1, sizes[a]):
            continue
        if sizes[a] != 1:
            raise _indexing.mismatched_indices(shape_of(array), shape_of(indices), axis)
        sizes[a] = array.shape[a]
    return indices.ndim


cdef int describe_indexing(sw_indexing *indexing, cnp.ndarray array, int axis, cnp.ndarray indices,
                           bint along, sw_index_mode mode=SW_INDEX_FROM_END) except -1:
    cdef sw_array table, positions
    describe(&table, array)
    describe(&positions, indices)
    if along:
        sw_index_along(indexing, &table, axis, &positions, mode)
    else:
        sw_index_across(indexing, &table, axis, &positions, mode)
    return 0


cdef object bad_index(const sw_indexing *indexing, cnp.ndarray indices, int axis):
    cdef Py_ssize_t length = sw_items(&indexing.indexed)
    return _indexing.out_of_bounds(indices, max(axis, 0), length, indexing.mode != SW_INDEX_STRICT)


cdef int require_valid(const sw_indexing *indexing, cnp.ndarray indices, int axis) except -1:
    cdef PyThreadState *state = release_gil(cnp.PyArray_SIZE(indices))
    status = sw_check_indices(indexing)
    retake_gil(state)
    if status == SW_BAD_INDEX:
        raise bad_index(indexing, indices, axis)
    return check(status)


cdef int run_indexed(IndexKernel kernel, sw_indexing *indexing, cnp.ndarray indices, int axis,
                     cnp.ndarray items, Py_ssize_t work) except -1:
    describe(&indexing.items, items)
    cdef PyThreadState *state = release_gil(work)
    status = kernel(indexing)
    retake_gil(state)
    if status == SW_BAD_INDEX:
        raise bad_index(indexing, indices, axis)
    return check(status)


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


cdef inline cnp.ndarray ready_to_take(cnp.ndarray array, int axis, cnp.ndarray indices):
    """A view is slower to take from: its slices are not dense, and finding an item in it once it is
    flattened takes divisions. So enough indices repay a dense copy."""
    if cnp.PyArray_IS_C_CONTIGUOUS(array) or array.ndim < 2 or not is_plain_data(array.descr):
        return array
    cdef Py_ssize_t size = cnp.PyArray_NBYTES(array), count = cnp.PyArray_SIZE(indices)
    # Scattered items are several times quicker to copy than to gather one by one.
    cdef bint has_dense_cells = array.strides[array.ndim - 1] == array.descr.itemsize
    cdef Py_ssize_t reuse = LEAST_REUSE if has_dense_cells or axis == array.ndim - 1 else 1
    cdef bint repays = (
        size // sizeof(int64_t) <= count if axis == SW_ALL_AXES
        else size <= MOST_COPIED_BYTES and count // reuse >= array.shape[axis]
    )
    return dense_copy(array, array.descr) if repays else array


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


include "_bincount.pxi"
include "_sort_gradients.pxi"
include "_scan.pxi"
