# repeat and its gradient.

__all__ += ["repeat", "repeat_grad"]

cdef extern from "stridewise/ops/copy/repeat.h" nogil:
    ctypedef struct sw_tally:
        Py_ssize_t total
    ctypedef struct sw_repeats:
        sw_tally tally
    sw_status sw_repeats_init(sw_repeats *repeats, const int64_t *counts, Py_ssize_t items)
    void sw_tally_free(sw_tally *tally)
    void sw_repeat(char *dst, const char *src, Py_ssize_t rows, Py_ssize_t width,
                   const sw_repeats *repeats)
    sw_status sw_sum_copies(char *dst, const char *src, sw_type type, Py_ssize_t rows,
                            Py_ssize_t inner, const sw_repeats *repeats)


@cython.final
@cython.freelist(4)
cdef class Repeats:
    """A `repeats` argument, checked against the axis that it repeats."""

    cdef int axis
    cdef tuple x_shape, shape
    cdef Py_ssize_t count  # the one count for all items, unless there are `counts`
    cdef cnp.ndarray counts
    cdef sw_repeats tallied

    def __dealloc__(self):
        sw_tally_free(&self.tallied.tally)

    cdef int measure(self) except -1:
        cdef const int64_t *counts = <int64_t *>cnp.PyArray_DATA(self.counts)
        cdef Py_ssize_t items = self.counts.shape[0]
        cdef PyThreadState *state = release_gil(items)
        status = sw_repeats_init(&self.tallied, counts, items)
        retake_gil(state)
        return check(status)

    cdef int describe(self, sw_array *large, sw_array *small, cnp.ndarray repeated,
                      cnp.ndarray x) except -1:
        """For one count, views in which `x` is broadcast to its repetition, which is not empty."""
        describe(large, repeated)
        describe(small, x)
        large.rank = small.rank = 0
        for axis in range(x.ndim):
            append_split(large, small, repeated.strides[axis], x.strides[axis], x.shape[axis],
                         self.count if axis == self.axis else 1, True)
        return 0

    cdef (Py_ssize_t, Py_ssize_t) around_axis(self, cnp.ndarray x) noexcept:
        """The products of the sizes before the axis, and after it."""
        return (cnp.PyArray_MultiplyList(x.shape, self.axis),
                cnp.PyArray_MultiplyList(x.shape + self.axis + 1, x.ndim - self.axis - 1))


cdef Repeats as_repeats(value, tuple x_shape, axis):
    cdef Repeats repeats = Repeats.__new__(Repeats)
    repeats.axis = 0 if axis is None else shapes.axis_index(axis, len(x_shape))
    repeats.x_shape = x_shape
    cdef cnp.ndarray counts
    if type(value) is not int:
        counts = as_array(value)
        if counts.descr.type_num == cnp.NPY_OBJECT:
            counts = np.array([min(max(n, -1), sys.maxsize) for n in shapes.as_integers(counts)])
        if cnp.PyArray_SIZE(counts) and type_of(counts.descr) > SW_U64:
            raise TypeError(f"repeats must be integers, not {counts.dtype}")
        if counts.ndim > 1 or cnp.PyArray_SIZE(counts) != 1:
            shapes.require_counts(shape_of(counts), x_shape[repeats.axis])
            repeats.counts = dense(counts, DTYPES[<int>SW_I64])
            repeats.measure()
            repeats.shape = shapes.with_size(x_shape, repeats.axis, repeats.tallied.tally.total)
            return repeats
        value = index(cnp.PyArray_GETITEM(counts, cnp.PyArray_DATA(counts)))
    repeats.shape = shapes.repeated(x_shape, value, repeats.axis)
    repeats.count = value
    return repeats


cdef int repeat_each(cnp.ndarray result, cnp.ndarray x, Repeats repeats) except -1:
    cdef sw_array written, counts
    describe(&written, result)
    describe(&counts, repeats.counts)
    cdef cnp.ndarray target = result
    if not cnp.PyArray_IS_C_CONTIGUOUS(result) or sw_clobbers(&written, &counts, False):
        target = new_shaped(x.descr, repeats.shape)
    x = dense(x, x.descr)
    cdef Py_ssize_t rows, inner
    rows, inner = repeats.around_axis(x)
    cdef PyThreadState *state = release_gil(sw_items(&written))
    sw_repeat(cnp.PyArray_BYTES(target), cnp.PyArray_BYTES(x), rows, inner * written.width,
              &repeats.tallied)
    retake_gil(state)
    deliver(target, result)
    return 0


def repeat(a, repeats, axis=None, *, out=None):
    """Repeats each item along `axis`, by one count or by a count of its own.

    Parameters
    ----------
    a : array_like
    repeats : int or array_like of integers
        One count for all items, or one for each item along `axis`.
    axis : int, optional
        By default `a` is flattened.
    out : ndarray, optional
        Receives the result.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> sw.repeat([[1, 2], [3, 4]], [2, 1], axis=1)
    array([[1, 1, 2],
           [3, 3, 4]])
    """
    cdef cnp.ndarray x = as_array(a)
    if axis is None or not x.ndim:
        x = flat(x)
    cdef Repeats how = as_repeats(repeats, shape_of(x), axis)
    cdef sw_array large, small
    describe(&small, x)
    cdef cnp.ndarray result = target_for(out, x.descr, how.shape, &small)
    if not cnp.PyArray_SIZE(result):
        pass
    elif not is_plain_data(x.descr):
        x = x.astype(result.descr)
        transfer(result, x.repeat(how.count if how.counts is None else how.counts, how.axis))
    elif how.counts is None:
        x = ready_for_reuse(x, result)
        how.describe(&large, &small, result, x)
        copy_views(&large, &small)
    else:
        repeat_each(result, x, how)
    return deliver(result, out)


cdef int sum_each(cnp.ndarray result, cnp.ndarray grad, Repeats repeats, sw_type kind) except -1:
    cdef cnp.dtype dtype = DTYPES[<int>kind]
    cdef cnp.ndarray sums = result
    if not same_dtype(dtype, result.descr):
        sums = new_shaped(dtype, repeats.x_shape)
    cdef cnp.ndarray terms = dense(grad, dtype)
    cdef Py_ssize_t rows, inner
    rows, inner = repeats.around_axis(grad)
    cdef PyThreadState *state = release_gil(cnp.PyArray_SIZE(grad))
    status = sw_sum_copies(cnp.PyArray_BYTES(sums), cnp.PyArray_BYTES(terms), kind, rows, inner,
                           &repeats.tallied)
    retake_gil(state)
    check(status)
    cdef sw_array to, source
    if sums is not result:
        describe(&to, result)
        describe(&source, sums)
        take_float_flags()
        copy_views(&to, &source)
        # The rounding of a float32 sum can push a total that fits 16 bits over the edge.
        if take_float_flags() & FE_OVERFLOW and kind == SW_F32:
            return sum_each(result, grad, repeats, SW_F64)
    return 0


def repeat_grad(grad, x_shape, repeats, axis=None):
    """The gradient of `repeat(x, repeats, axis)`: each item's copies, summed.

    Parameters
    ----------
    grad : array_like
        The gradient of the forward result.
    x_shape : int or sequence of ints
        The shape of the forward input.
    repeats, axis
        As in the forward call.

    Returns
    -------
    ndarray
        An array of `x_shape`, with the dtype of `grad`.

    Examples
    --------
    >>> sw.repeat_grad([1.0, 2.0, 4.0], (2,), [2, 1])
    array([3., 4.])
    """
    cdef cnp.ndarray g = as_array(grad, True)
    cdef tuple shape = shapes.as_shape(x_shape)
    cdef bint flattens = axis is None or not shape
    cdef Repeats how = as_repeats(repeats, (math.prod(shape),) if flattens else shape, axis)
    shapes.require_shape("grad", shape_of(g), how.shape)
    cdef bint in_c_order = flattens or how.counts is not None
    cdef cnp.ndarray result = new_shaped(g.descr, shape) if in_c_order else new_like_grad(g, shape)
    cdef cnp.ndarray dx = flat(result) if flattens else result
    cdef sw_array large, small
    if not cnp.PyArray_SIZE(g):
        clear(result)
    elif not is_numeric(g.descr):
        counts = how.count if how.counts is None else how.counts
        transfer(dx, _fallback.repeat_grad(g, dx.shape[how.axis], counts, how.axis))
    elif how.counts is None:
        how.describe(&large, &small, g, dx)
        sum_copies(&small, &large)
    else:
        sum_each(dx, g, how, sw_sum_type(type_of(g.descr)))
    return result
