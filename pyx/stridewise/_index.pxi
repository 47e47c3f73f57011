# Moving items by index, and the gradients of the sorts.

from stridewise import _indexing

__all__ += [
    "add_at", "argsort_grad", "bincount", "put_along_axis", "take", "take_along_axis", "top_k_grad"
]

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
    void sw_index_bounds(int64_t *bounds, const sw_array *indices)
    bint sw_indices_are_valid(const sw_indexing *indexing)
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
    # `bincount` samples so many items, if it has enough for that to cost little.
    SAMPLED_ITEMS = 256
    LEAST_GUESSED_ITEMS = 16384
    # With fewer items for each bin, the spare bins cost more than the guess saves.
    LEAST_ITEMS_PER_GUESSED_BIN = 32

# The size in bytes of more bins than this would overflow.
cdef Py_ssize_t MOST_BINS = sys.maxsize // sizeof(int64_t)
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
    cdef bint valid = sw_indices_are_valid(indexing)
    retake_gil(state)
    if not valid:
        raise bad_index(indexing, indices, axis)
    return 0


cdef int run_indexed(IndexKernel kernel, sw_indexing *indexing, cnp.ndarray indices, int axis,
                     cnp.ndarray items, Py_ssize_t work) except -1:
    describe(&indexing.items, items)
    cdef PyThreadState *state = release_gil(work)
    status = kernel(indexing)
    retake_gil(state)
    if status == SW_BAD_INDEX:
        raise bad_index(indexing, indices, axis)
    return check(status)


cdef inline cnp.ndarray ready_to_flatten(cnp.ndarray array, int axis, cnp.ndarray indices):
    """Finding an item of a flattened view takes divisions, so many indices repay a dense copy."""
    if axis != SW_ALL_AXES or array.ndim < 2 or not is_plain_data(array.descr):
        return array
    cdef bint is_small = cnp.PyArray_NBYTES(array) // sizeof(int64_t) <= cnp.PyArray_SIZE(indices)
    return flat(array) if is_small else array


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
    x = ready_to_flatten(x, along, positions)
    cdef sw_indexing indexing
    describe_indexing(&indexing, x, along, positions, False, rule)

    cdef sw_array source
    describe(&source, x)
    cdef bint writes_out = can_write(result, x.descr, EXACT_DTYPE, &source, &indexing.indices)
    if not writes_out:
        result = new_array(x.descr, sizes, rank)
    cdef bint has_kernel = is_plain_data(x.descr) and cnp.PyArray_SIZE(result)
    if writes_out or not has_kernel:
        require_valid(&indexing, positions, along)
    if has_kernel:
        run_indexed(sw_gather, &indexing, positions, along, result, cnp.PyArray_SIZE(result))
    elif cnp.PyArray_SIZE(result):
        name = "raise" if clip == cnp.NPY_RAISE else "wrap" if clip == cnp.NPY_WRAP else "clip"
        taken = _indexing.take(x, positions, None if axis is None else along, name)
        transfer(result, taken.reshape(shape_of(result)))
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
    cdef int along = indexed_axis(axis, x)
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    cdef int rank = shape_along(sizes, x, along, positions)
    if along == SW_ALL_AXES:
        return take(x, positions)
    cdef sw_indexing indexing
    describe_indexing(&indexing, x, along, positions, True)
    cdef cnp.ndarray result = new_array(x.descr, sizes, rank)
    if is_plain_data(x.descr):
        run_indexed(sw_gather, &indexing, positions, along, result, cnp.PyArray_SIZE(result))
    elif cnp.PyArray_SIZE(result):
        require_valid(&indexing, positions, along)
        transfer(result, _indexing.take_along_axis(x, positions, along))
    return result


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
        Positions along `axis`, in any shape. Negative ones count from the end.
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
    cdef cnp.ndarray array = as_writable(a, "a"), positions = as_indices(indices, False, IndexError)
    cdef int along = shapes.axis_index(axis, array.ndim)
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    cdef int rank = shape_across(sizes, array, along, positions)
    cdef cnp.ndarray items = as_addends(values, array.descr)
    cdef Py_ssize_t count = require_fit(items, sizes, rank)
    cdef sw_indexing indexing
    if not count or not sw_can_add_at(type_of(array.descr), type_of(items.descr)):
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


cdef Py_ssize_t count_bins(cnp.ndarray numbers) except -1:
    cdef sw_array view
    describe(&view, numbers)
    cdef int64_t bounds[2]
    cdef PyThreadState *state = release_gil(sw_items(&view))
    sw_index_bounds(bounds, &view)
    retake_gil(state)
    if bounds[0] < 0 and view.type != SW_U64:
        raise ValueError("'x' must have no negative elements")
    if bounds[0] < 0 or bounds[1] >= MOST_BINS:
        raise MemoryError(f"cannot allocate a bin for every number up to {numbers.max()}")
    return bounds[1] + 1


cdef cnp.ndarray fill_bins(Py_ssize_t length, cnp.ndarray numbers, cnp.ndarray weights):
    """None if some number has no bin."""
    cdef sw_type kind = SW_I64 if weights is None else SW_F64
    cdef cnp.ndarray result = new_array(<cnp.dtype>DTYPES[<int>kind], &length, 1)
    cdef sw_array bins, indices, items
    describe(&bins, result)
    describe(&indices, numbers)
    cdef sw_array *given = NULL
    if weights is not None:
        describe(&items, weights)
        given = &items
    cdef PyThreadState *state = release_gil(numbers.shape[0] + length)
    status = sw_bincount(&bins, &indices, given)
    retake_gil(state)
    if status == SW_BAD_INDEX:
        return None
    check(status)
    return result


cdef cnp.ndarray count_in_one_pass(cnp.ndarray numbers, Py_ssize_t least):
    """Guesses from a sample how many bins are enough, which saves the pass that finds the largest
    number. None if that would not pay, or the guess was too low."""
    cdef Py_ssize_t count = numbers.shape[0], length = 256
    if count < LEAST_GUESSED_ITEMS:
        return None
    if numbers.descr.itemsize > 1:
        length = count_bins(numbers[::-(count // SAMPLED_ITEMS)])
        length += length // 4 + 16
    length = max(length, least)
    if length > count // LEAST_ITEMS_PER_GUESSED_BIN:
        return None
    cdef cnp.ndarray bins = fill_bins(length, numbers, None)
    if bins is None:
        return None
    cdef const int64_t *counts = <int64_t *>cnp.PyArray_DATA(bins)
    while length > least and not counts[length - 1]:
        length -= 1
    return dense_copy(bins[:length], bins.descr)


def bincount(x, /, weights=None, minlength=0):
    """Counts how often each number from 0 up occurs, or sums the weights that go with it.

    Parameters
    ----------
    x : array_like of integers or bools
        One axis of numbers that are not negative.
    weights : array_like, optional
        One for each item of `x`.
    minlength : int
        The result has at least this many bins.

    Returns
    -------
    ndarray
        A bin for each number up to the largest: int64 counts, or float64 sums of weights.

    Examples
    --------
    >>> sw.bincount([2, 0, 2])
    array([1, 0, 2])
    >>> sw.bincount([2, 0, 2], weights=[0.5, 1.0, 2.0], minlength=4)
    array([1. , 0. , 2.5, 0. ])
    """
    cdef cnp.ndarray numbers = as_indices(x, True), amounts = None
    if numbers.ndim != 1:
        raise ValueError(f"'x' must have one axis, not {numbers.ndim}")
    if weights is not None:
        amounts = as_array(weights)
        if not is_numeric(amounts.descr):
            raise TypeError(f"weights of dtype {amounts.dtype} cannot be cast to float64 safely")
        if not has_shape(amounts, <Py_ssize_t *>numbers.shape, 1):
            shapes.require_shape("weights", shape_of(amounts), shape_of(numbers))
    least = index(minlength)
    if least < 0:
        raise ValueError("'minlength' must not be negative")
    if least > MOST_BINS:
        raise MemoryError(f"cannot allocate {least} bins")
    if not numbers.shape[0]:
        return np.zeros(least, np.intp)  # NumPy too gives integers here, whatever the weights
    cdef cnp.ndarray result = count_in_one_pass(numbers, least) if amounts is None else None
    if result is None:
        result = fill_bins(max(least, count_bins(numbers)), numbers, amounts)
    if result is None:
        raise IndexError("'x' was changed during the call")
    return result


cdef cnp.ndarray scatter_gradient(cnp.ndarray grad, indices, tuple x_shape, axis):
    cdef cnp.ndarray positions = as_indices(indices)
    if not has_shape(grad, <Py_ssize_t *>positions.shape, positions.ndim):
        shapes.require_shape("grad", shape_of(grad), shape_of(positions))
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    cdef int rank = unpack_shape(sizes, x_shape)
    cdef Py_ssize_t most_rare = checked_bytes(grad.descr, sizes, rank) // BYTES_PER_RARE_VALUE
    cdef bint has_kernel = is_plain_data(grad.descr)
    cdef bint is_cleared = not has_kernel or cnp.PyArray_SIZE(grad) <= most_rare
    cdef cnp.ndarray result = (
        np.zeros(x_shape, grad.descr) if is_cleared else new_array(grad.descr, sizes, rank)
    )
    cdef cnp.ndarray dx = result
    if axis is None or not (dx.ndim or grad.ndim):
        dx, grad, positions = flat(dx), flat(grad), flat(positions)
    cdef int along = 0 if axis is None else shapes.axis_index(axis, dx.ndim)
    if not has_shape(grad, <Py_ssize_t *>dx.shape, dx.ndim):
        shapes.require_first_items(shape_of(grad), shape_of(dx), along)
    cdef sw_indexing indexing
    describe_indexing(&indexing, dx, along, positions, True, SW_INDEX_STRICT)
    if has_kernel:
        run_indexed(sw_scatter if is_cleared else sw_scatter_into_zeros, &indexing, positions,
                    along, grad, cnp.PyArray_SIZE(grad if is_cleared else dx))
    elif cnp.PyArray_SIZE(grad):
        require_valid(&indexing, positions, along)
        _indexing.put_along_axis(dx, positions, grad, along)
    return result


def argsort_grad(grad, indices, axis=-1):
    """The gradient of the sorted values: `dx[indices[j]] = grad[j]` along `axis`.

    >>> sw.argsort_grad([1.0, 2.0, 3.0], sw.argsort([30.0, 10.0, 20.0]))
    array([3., 1., 2.])
    """
    cdef cnp.ndarray g = as_array(grad)
    shape = (cnp.PyArray_SIZE(g),) if axis is None else shape_of(g)
    return scatter_gradient(g, indices, shape, axis)


def top_k_grad(grad, indices, x_shape, axis=-1):
    """The gradient of the values of `top_k`: `grad` where `indices` point, and zero elsewhere.

    >>> sw.top_k_grad([1.0, 2.0], [2, 0], (3,))
    array([2., 0., 1.])
    """
    return scatter_gradient(as_array(grad), indices, shapes.as_shape(x_shape), axis)


include "_scan.pxi"
