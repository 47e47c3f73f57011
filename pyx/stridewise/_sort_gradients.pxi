# The gradients of the sorts, which are scatters.

__all__ += ["argsort_grad", "top_k_grad"]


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

    Parameters
    ----------
    grad : array_like
        The gradient of the forward values.
    indices : array_like of integers
        The forward indices, in the shape of `grad`.
    axis : int or None
        As in the forward call.

    Returns
    -------
    ndarray
        The gradient of the forward input, with the dtype of `grad`.

    Examples
    --------
    >>> sw.argsort_grad([1.0, 2.0, 3.0], sw.argsort([30.0, 10.0, 20.0]))
    array([3., 1., 2.])
    """
    cdef cnp.ndarray g = as_array(grad)
    shape = (cnp.PyArray_SIZE(g),) if axis is None else shape_of(g)
    return scatter_gradient(g, indices, shape, axis)


def top_k_grad(grad, indices, x_shape, axis=-1):
    """The gradient of the values of `top_k`: `grad` where `indices` point, and zero elsewhere.

    Parameters
    ----------
    grad : array_like
        The gradient of the forward values.
    indices : array_like of integers
        The forward indices, in the shape of `grad`.
    x_shape : int or sequence of ints
        The shape of the forward input.
    axis : int or None
        As in the forward call.

    Returns
    -------
    ndarray
        The gradient of the forward input, with the dtype of `grad`.

    Examples
    --------
    >>> sw.top_k_grad([1.0, 2.0], [2, 0], (3,))
    array([2., 0., 1.])
    """
    return scatter_gradient(as_array(grad), indices, shapes.as_shape(x_shape), axis)
