# What all reductions share, sum, and the gradients of expand and tile.

__all__ += ["expand_grad", "sum", "tile_grad"]

cdef extern from "stridewise/api.h" nogil:
    sw_status sw_sum(const sw_array *out, const sw_array *source, sw_type type)
    sw_type sw_sum_type(sw_type type)

cdef int sum_views(const sw_array *out, const sw_array *source, sw_type kind) except -1:
    cdef PyThreadState *state = release_gil(sw_items(source))
    status = sw_sum(out, source, kind)
    retake_gil(state)
    return check(status)


cdef int sum_copies(const sw_array *small, const sw_array *large) except -1:
    if sw_items(small) != sw_items(large):
        return sum_views(small, large, large.type)
    copy_views(small, large)
    return 0


cdef cnp.ndarray new_like_grad(cnp.ndarray grad, tuple shape):
    """Sums are several times slower to write in another memory order than that of their terms."""
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    cdef sw_array terms
    describe(&terms, grad)
    return new_ordered(grad.descr, sizes, unpack_shape(sizes, shape), &terms, &terms)


cdef int clear(cnp.ndarray array) except -1:
    return transfer(array, np.zeros((), array.descr))


cdef cnp.dtype sum_dtype(cnp.ndarray x, dtype, cnp.ndarray out):
    """The dtype in which NumPy would add, or None if the kernels do not."""
    cdef sw_type kind = type_of(x.descr), wanted
    if kind >= SW_NUMERIC_TYPES or out is not None and not is_numeric(out.descr):
        return None
    if dtype is not None:
        wanted = type_of(as_dtype(dtype))
    elif out is None:
        wanted = kind if sw_is_float(kind) else SW_U64 if x.descr.kind == c"u" else SW_I64
    elif out.descr is x.descr:
        wanted = kind
    else:
        wanted = loop_type(np.add, out.descr, x.descr, None)
    # Items that lose their fractions, or become bools, must do so one by one, before the sum.
    cdef bint truncates = sw_is_float(kind) and not sw_is_float(wanted)
    if wanted >= SW_NUMERIC_TYPES or truncates or (wanted == SW_BOOL and kind != SW_BOOL):
        return None
    return DTYPES[<int>wanted]


cdef struct Reduction:
    sw_array source
    uint64_t axes  # those that are reduced, as bits
    bint keepdims
    sw_array kept  # the shape of the result, with the strides that the source has along it
    sw_array results  # where the kernel writes, with the rank of the source


cdef int plan_reduction(Reduction *how, cnp.ndarray x, axis, keepdims) except -1:
    cdef uint64_t axes = <uint64_t>-1 if axis is None else shapes.summed_axes(axis, x.ndim)
    describe(&how.source, x)
    how.axes, how.keepdims = axes, is_set(keepdims)
    sw_view_like(&how.kept, &how.source, NULL)
    cdef int i
    for i in range(how.source.rank):
        if not axes >> i & 1:
            sw_append_axis(&how.kept, how.source.shape[i], how.source.strides[i])
        elif how.keepdims:
            sw_append_axis(&how.kept, 1, 0)
    return 0


cdef inline bint suits_kernels(cnp.ndarray x, axis) except -1:
    """NumPy has its own errors and warnings for no items, and for an axis of a 0-d array."""
    cdef bint has_its_axes = x.ndim or axis is None or type(axis) is tuple
    return is_numeric(x.descr) and cnp.PyArray_SIZE(x) and has_its_axes


cdef inline cnp.ndarray reduction_out(const Reduction *how, out):
    return checked_out(out, how.kept.shape, how.kept.rank)


cdef cnp.ndarray reduction_target(Reduction *how, cnp.dtype dtype, cnp.ndarray out,
                                  bint in_c_order=False):
    """The array that the kernel is to fill, which `how.results` then describes."""
    cdef cnp.ndarray result
    if can_write(out, dtype, ANY_DTYPE, &how.source):
        result = out
    elif in_c_order:
        result = new_array(dtype, how.kept.shape, how.kept.rank)
    else:
        result = new_ordered(dtype, how.kept.shape, how.kept.rank, &how.kept, &how.kept)
    describe(&how.results, result)
    if how.keepdims:
        return result
    how.results.rank = 0
    cdef int i, own = 0
    for i in range(how.source.rank):
        if how.axes >> i & 1:
            sw_append_axis(&how.results, 1, 0)
        else:
            sw_append_axis(&how.results, result.shape[own], result.strides[own])
            own += 1
    return result


cdef object reduce_in_numpy(function, const Reduction *how, cnp.ndarray x, axis, out, dict options):
    """NumPy fills an `out` of our own, so that the caller's is untouched if it raises."""
    cdef cnp.ndarray target = reduction_out(how, out)
    if target is not None:
        target = np.empty_like(target)
        function(x, axis, out=target, keepdims=how.keepdims, **options)
        return deliver(target, out)
    if out is not Ellipsis:
        return function(x, axis, out=None, keepdims=how.keepdims, **options)
    # An array with all its axes keeps its dtype, where a scalar of dtype object would not.
    if not x.ndim:
        x, axis = x[None], None
    found = function(x, axis, out=None, keepdims=True, **options)
    return found.reshape(sizes_as_tuple(how.kept.shape, how.kept.rank))


def sum(a, axis=None, dtype=None, out=None, keepdims=False, initial=NO_VALUE, where=True):
    """Add up the items of an array, accurately along any axis and at any length.

    Parameters
    ----------
    a : array_like
    axis : int or tuple of ints, optional
        The axes to add along. The default is all of them.
    dtype : dtype, optional
        The type to add in. By default, as in NumPy, small integers become 64-bit ones.
    out : ndarray, optional
        Receives the result.
    keepdims : bool, optional
        Whether the reduced axes stay in the result, with size 1.
    initial, where
        NumPy's arguments, accepted at their defaults only.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.sum([[1, 2], [3, 4]], axis=0)
    array([4, 6])
    """
    require_default("initial", initial, NO_VALUE)
    require_default("where", where, True)
    cdef cnp.ndarray x = as_array(a, True)
    cdef Reduction how
    plan_reduction(&how, x, axis, keepdims)
    cdef cnp.ndarray target = reduction_out(&how, out)
    cdef cnp.dtype adds_in = sum_dtype(x, dtype, target)
    if adds_in is None:
        return reduce_in_numpy(_fallback.add_up, &how, x, axis, out, {"dtype": dtype})
    target = reduction_target(&how, adds_in, target)
    take_float_flags()
    sum_views(&how.results, &how.source, how.results.type)
    return deliver_reporting(target, out)


cdef inline object deliver_reporting(cnp.ndarray result, out):
    """Delivers a result, then reports the floating-point flags that its kernel left raised."""
    cdef int raised = take_float_flags()
    answer = deliver_number(result, out)
    report_float_flags("reduce", raised)
    return answer


def expand_grad(grad, x_shape):
    """The gradient of `expand`: `grad`, summed over the axes that were broadcast.

    Parameters
    ----------
    grad : array_like
        The gradient of the forward result.
    x_shape : int or sequence of ints
        The shape of the forward input.

    Returns
    -------
    ndarray
        An array of `x_shape`, with the dtype of `grad`.

    Examples
    --------
    >>> sw.expand_grad(np.ones((2, 3)), (2, 1))
    array([[3.],
           [3.]])
    """
    cdef cnp.ndarray g = as_array(grad, True)
    cdef tuple shape = shapes.as_shape(x_shape)
    shapes.require_broadcastable("x_shape", shape, "grad", shape_of(g))
    if not is_numeric(g.descr):
        return _fallback.sum_to(g, shape)
    cdef cnp.ndarray result = new_like_grad(g, shape)
    cdef sw_array large, small
    describe(&large, g)
    describe(&small, result)
    sum_copies(&small, &large)
    return result


def tile_grad(grad, x_shape, reps):
    """The gradient of `tile(x, reps)`: the tiles of `grad`, summed.

    Parameters
    ----------
    grad : array_like
        The gradient of the forward result.
    x_shape : int or sequence of ints
        The shape of the forward input.
    reps : int or sequence of ints
        As in the forward call.

    Returns
    -------
    ndarray
        An array of `x_shape`, with the dtype of `grad`.

    Examples
    --------
    >>> sw.tile_grad([1, 2, 10, 20], (2,), 2)
    array([11, 22])
    """
    cdef cnp.ndarray g = as_array(grad, True)
    cdef tuple shape = shapes.as_shape(x_shape), counts = shapes.as_integers(reps)
    shapes.require_shape("grad", shape_of(g), shapes.tiled(shape, counts))
    cdef cnp.ndarray result = new_like_grad(g, shape)
    cdef sw_array large, small
    if not cnp.PyArray_SIZE(g):
        clear(result)
    elif is_numeric(g.descr):
        describe_tiles(&large, &small, g, result)
        sum_copies(&small, &large)
    else:
        transfer(result, _fallback.tile_grad(g, shape, counts))
    return result
