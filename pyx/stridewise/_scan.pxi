# Running totals.

__all__ += ["cumsum"]

cdef extern from "stridewise/ops/scan/cumsum.h" nogil:
    sw_status sw_cumsum(const sw_array *out, const sw_array *source, int axis)

# No sum of items that are scaled by this overflows.
cdef double SAFE_SCALE = 2.0 ** -64


cdef int accumulate(cnp.ndarray result, const sw_array *source, int axis) except -1:
    """Returns the floating-point flags that are raised, and lowers them."""
    cdef sw_array to
    describe(&to, result)
    cdef PyThreadState *state = release_gil(sw_items(&to))
    status = sw_cumsum(&to, source, axis)
    retake_gil(state)
    check(status)
    return take_float_flags()


cdef int mend_overflows(cnp.ndarray result, cnp.ndarray x, int axis) except -1:
    """Works out again, on a smaller scale, the sums that are not finite. Returns the flags."""
    cdef cnp.ndarray sums = np.empty_like(result, np.float64)
    cdef sw_array source
    with np.errstate(all="ignore"):
        scaled = x.astype(np.float64) * SAFE_SCALE
        describe(&source, scaled)
        take_float_flags()
        raised = accumulate(sums, &source, axis)
        mended = (sums / SAFE_SCALE).astype(result.descr)
        np.copyto(result, mended, where=~np.isfinite(result))
        return raised | (FE_OVERFLOW if (np.isfinite(sums) & np.isinf(result)).any() else 0)


def cumsum(a, axis=None, dtype=None, out=None):
    """The running totals along an axis, each as accurate as `sum`.

    The totals of items that are not negative never fall, so it is safe to search in them.

    Parameters
    ----------
    a : array_like
    axis : int, optional
        The axis to add along. By default `a` is flattened.
    dtype : dtype, optional
        The type to add in. By default, as in NumPy, small integers become 64-bit ones.
    out : ndarray, optional
        Receives the result.

    Returns
    -------
    ndarray
        It has the shape and the memory order of `a`, or one axis if `a` was flattened.

    Examples
    --------
    >>> sw.cumsum([[1, 2], [3, 4]], axis=0)
    array([[1, 2],
           [4, 6]])
    >>> sw.cumsum(np.ones(2**25, np.float32))[-1] == 2**25
    np.True_
    """
    cdef cnp.ndarray x = as_array(a, True)
    cdef bint flattens = axis is None or not x.ndim
    cdef int along = 0 if axis is None else shapes.axis_index(axis, max(x.ndim, 1))
    cdef sw_array source, summed
    describe(&source, x)
    describe(&summed, x)
    if flattens:
        summed.rank = 0
        sw_append_axis(&summed, cnp.PyArray_SIZE(x), summed.width)
    cdef cnp.ndarray result = checked_out(out, summed.shape, summed.rank)
    cdef cnp.dtype adds_in = sum_dtype(x, dtype, result)
    if adds_in is None:
        target = None if result is None else np.empty_like(result)
        return deliver(np.cumsum(x, axis, dtype, target), out)
    if not can_write(result, adds_in, ANY_DTYPE, &source):
        result = new_ordered(adds_in, summed.shape, summed.rank, &summed, &summed)
    take_float_flags()
    cdef sw_array items
    if x.ndim == 1 or not flattens:
        describe(&summed, x)
    elif not cnp.PyArray_IS_C_CONTIGUOUS(x):
        # The result is the one place to flatten a view in that costs no memory.
        describe(&items, result.reshape(shape_of(x)))
        copy_views(&items, &source)
        describe(&summed, result)
    cdef int raised = accumulate(result, &summed, along)
    # The sums of float16 are float32 until they are stored, so their overflows are real.
    if raised & FE_OVERFLOW and type_of(adds_in) != SW_F16:
        raised = mend_overflows(result, flat(x) if flattens else x, along)
    answer = deliver(result, out)
    report_float_flags("accumulate", raised)
    return answer
