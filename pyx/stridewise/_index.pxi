# Moving items by index, and the gradients of the sorts.

__all__ += ["argsort_grad", "top_k_grad"]

cdef extern from "stridewise/api.h" nogil:
    sw_status sw_scatter(const sw_array *out, const sw_array *values, const sw_array *indices,
                         int axis)

cdef enum:
    # Values this rare leave most huge pages untouched, and the system's zeros then cost nothing.
    BYTES_PER_RARE_VALUE = 4 << 20


cdef cnp.ndarray scatter(cnp.ndarray grad, indices, tuple x_shape, axis):
    cdef cnp.ndarray places = as_array(indices)
    if cnp.PyArray_SIZE(places) and not SW_I8 <= type_of(places.descr) <= SW_U64:
        raise TypeError(f"indices must be integers, not {places.dtype}")
    if not has_shape(grad, <Py_ssize_t *>places.shape, places.ndim):
        shapes.require_shape("grad", shape_of(grad), shape_of(places))
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    cdef int rank = unpack_shape(sizes, x_shape)
    cdef Py_ssize_t most_rare = checked_bytes(grad.descr, sizes, rank) // BYTES_PER_RARE_VALUE
    cdef bint by_numpy = not is_plain_data(grad.descr) or cnp.PyArray_SIZE(grad) <= most_rare
    cdef cnp.ndarray result = (
        np.zeros(x_shape, grad.descr) if by_numpy else new_array(grad.descr, sizes, rank)
    )
    cdef cnp.ndarray dx = result
    if axis is None or not (dx.ndim or grad.ndim):
        dx, grad, places = flat(dx), flat(grad), flat(places)
    cdef int along = 0 if axis is None else shapes.axis_index(axis, dx.ndim)
    if not has_shape(grad, <Py_ssize_t *>dx.shape, dx.ndim):
        shapes.require_first_items(shape_of(grad), shape_of(dx), along)
    if not cnp.PyArray_SIZE(grad):
        return result
    if by_numpy:
        check(SW_OK if _fallback.scatter(dx, grad, places, along) else SW_BAD_INDEX)
        return result
    cdef sw_array to, values, positions
    describe(&to, dx)
    describe(&values, grad)
    describe(&positions, places)
    to.type = values.type = SW_OPAQUE
    to.swapped = values.swapped = False
    cdef PyThreadState *state = release_gil(sw_items(&to))
    status = sw_scatter(&to, &values, &positions, along)
    retake_gil(state)
    check(status)
    return result


def argsort_grad(grad, indices, axis=-1):
    """The gradient of the sorted values: `dx[indices[j]] = grad[j]` along `axis`.

    >>> sw.argsort_grad([1.0, 2.0, 3.0], sw.argsort([30.0, 10.0, 20.0]))
    array([3., 1., 2.])
    """
    cdef cnp.ndarray g = as_array(grad)
    return scatter(g, indices, (cnp.PyArray_SIZE(g),) if axis is None else shape_of(g), axis)


def top_k_grad(grad, indices, x_shape, axis=-1):
    """The gradient of the values of `top_k`: `grad` where `indices` point, and zero elsewhere.

    >>> sw.top_k_grad([1.0, 2.0], [2, 0], (3,))
    array([2., 0., 1.])
    """
    return scatter(as_array(grad), indices, shapes.as_shape(x_shape), axis)
