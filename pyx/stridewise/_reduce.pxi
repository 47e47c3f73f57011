# sum, and the gradients of expand and tile.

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


def sum(a, axis=None, dtype=None, out=None, keepdims=False):
    """The sum over `axis`: None for all, an int, or a tuple of ints. It is accurate along any axis.

    >>> sw.sum([[1, 2], [3, 4]], axis=0)
    array([4, 6])
    """
    cdef cnp.ndarray x = as_array(a, True), target = None, result
    cdef uint64_t summed = shapes.summed_axes(axis, x.ndim)
    cdef bint keeps = keepdims
    cdef sw_array source, kept, sums
    describe(&source, x)
    sw_view_like(&kept, &source, NULL)
    cdef int i, own = 0
    for i in range(source.rank):
        if not summed >> i & 1:
            sw_append_axis(&kept, source.shape[i], source.strides[i])
        elif keeps:
            sw_append_axis(&kept, 1, 0)
    cdef bint keeps_array = out is Ellipsis
    out = sole(out)
    if out is not None:
        target = checked_out(out, kept.shape, kept.rank)
    cdef cnp.dtype adds_in = sum_dtype(x, dtype, target)
    if adds_in is None:
        result = None if out is None else np.empty_like(target)
        found = _fallback.add_up(x, axis, dtype, result, keeps)
        if keeps_array:
            return np.asarray(found)
        return found if out is None else deliver(found, out)

    if target is not None:
        describe(&sums, target)
    if target is None or sums.type != type_of(adds_in) or is_unsafe(target, &sums, &source):
        result = new_ordered(adds_in, kept.shape, kept.rank, &kept, &kept)
        describe(&sums, result)
    else:
        result = target
    if not keeps:
        sums.rank = 0
        for i in range(source.rank):
            if summed >> i & 1:
                sw_append_axis(&sums, 1, 0)
            else:
                sw_append_axis(&sums, result.shape[own], result.strides[own])
                own += 1
    take_float_flags()
    sum_views(&sums, &source, sums.type)
    cdef int raised = take_float_flags()
    answer = deliver(result, out) if out is not None or keeps_array else scalar_if_0d(result)
    report_float_flags("reduce", raised)
    return answer


def expand_grad(grad, x_shape):
    """The gradient of `expand`: `grad`, summed over the axes that were broadcast.

    >>> sw.expand_grad(np.ones((2, 3)), (2, 1))
    array([[3.],
           [3.]])
    """
    cdef cnp.ndarray g = as_array(grad, True)
    cdef tuple shape = shapes.as_shape(x_shape)
    shapes.require_broadcastable("x_shape", shape, "grad", shape_of(g))
    if not is_numeric(g.descr):
        return _fallback.sum_to(g, shape)
    cdef cnp.ndarray result = new_shaped(g.descr, shape)
    cdef sw_array large, small
    describe(&large, g)
    describe(&small, result)
    sum_copies(&small, &large)
    return result


def tile_grad(grad, x_shape, reps):
    """The gradient of `tile(x, reps)`: the tiles of `grad`, summed.

    >>> sw.tile_grad([1, 2, 10, 20], (2,), 2)
    array([11, 22])
    """
    cdef cnp.ndarray g = as_array(grad, True)
    cdef tuple shape = shapes.as_shape(x_shape), counts = shapes.as_integers(reps)
    shapes.require_shape("grad", shape_of(g), shapes.tiled(shape, counts))
    cdef cnp.ndarray result = new_shaped(g.descr, shape)
    cdef sw_array large, small
    if not cnp.PyArray_SIZE(g):
        clear(result)
    elif is_numeric(g.descr):
        describe_tiles(&large, &small, g, result)
        sum_copies(&small, &large)
    else:
        transfer(result, _fallback.tile_grad(g, shape, counts))
    return result
