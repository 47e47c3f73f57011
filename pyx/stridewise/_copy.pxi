# expand, tile and plain copies.

__all__ += ["ascontiguousarray", "copyto", "expand", "expand_as", "tile"]

cdef extern from "stridewise/api.h" nogil:
    void sw_copy(const sw_array *dst, const sw_array *src)

cdef enum:
    # With fewer items in the result, or fewer copies of each, a pass costs more than it saves.
    LEAST_GATHERED = 2048
    LEAST_REUSE = 3


cdef void copy_views(const sw_array *dst, const sw_array *src) noexcept:
    cdef PyThreadState *state = release_gil(sw_items(dst))
    sw_copy(dst, src)
    retake_gil(state)


cdef inline bint can_transfer(cnp.dtype to, cnp.dtype source) except -1:
    return (is_numeric(to) and is_numeric(source)) or (is_plain_data(to) and same_dtype(to, source))


cdef int transfer(cnp.ndarray dst, cnp.ndarray src) except -1:
    """Broadcasts `src` into `dst`, whatever their dtypes and whatever memory they share."""
    if not has_holes(dst.descr):
        return transfer_whole_items(dst, src)
    src = apart_from(src.astype(dst.descr, copy=False), dst)
    for name in dst.dtype.names:
        transfer(dst[name], src[name])
    return 0


cdef int transfer_whole_items(cnp.ndarray dst, cnp.ndarray src) except -1:
    cdef sw_array to, source
    describe(&to, dst)
    describe(&source, src)
    if not can_transfer(dst.descr, src.descr):
        # Converting first leaves `dst` untouched if an item cannot be converted.
        src = src.astype(dst.descr, copy=False)
        describe(&source, src)
    if not is_plain_data(dst.descr) or overlaps_itself(dst, &to):
        np.copyto(dst, src, "unsafe")
        return 0
    cdef bint converts = to.type != source.type
    if sw_clobbers(&to, &source, False):
        if not (converts or to.swapped != source.swapped or sw_clobbers(&to, &source, True)):
            return 0
        src = dense_copy(src, src.descr)
        describe(&source, src)
    if converts:
        take_float_flags()
    copy_views(&to, &source)
    return report_float_flags("cast", take_float_flags()) if converts else 0


cdef cnp.ndarray dense_copy(cnp.ndarray array, cnp.dtype dtype):
    cdef cnp.ndarray result = new_array(dtype, <Py_ssize_t *>array.shape, array.ndim)
    transfer_whole_items(result, array)
    return result


cdef cnp.ndarray dense(cnp.ndarray array, cnp.dtype dtype):
    """C-contiguous, aligned and of `dtype`; a copy only if need be."""
    if cnp.PyArray_CHKFLAGS(array, cnp.NPY_ARRAY_CARRAY_RO) and same_dtype(array.descr, dtype):
        return array
    return dense_copy(array, dtype)


cdef cnp.ndarray flat(cnp.ndarray array):
    if array.ndim == 1:
        return array
    return cnp.PyArray_Ravel(dense(array, array.descr), cnp.NPY_CORDER)


cdef inline cnp.ndarray ready_for_reuse(cnp.ndarray x, cnp.ndarray result):
    """An input that is to be copied several times is gathered only once."""
    cdef Py_ssize_t items = cnp.PyArray_SIZE(result)
    if items < LEAST_GATHERED or cnp.PyArray_SIZE(x) > items // LEAST_REUSE:
        return x
    return dense(x, x.descr) if x.ndim and x.strides[x.ndim - 1] else x


cdef void append_split(sw_array *large, sw_array *small, Py_ssize_t large_stride,
                       Py_ssize_t small_stride, Py_ssize_t size, Py_ssize_t copies,
                       bint copies_inside) noexcept:
    """Appends an axis of `size` items to both views, and one of `copies` to the large one, along
    which the small one is broadcast. Axes of size 1 are left out, so that 64 are enough."""
    if size != 1:
        sw_append_axis(large, size, large_stride * copies if copies_inside else large_stride)
        sw_append_axis(small, size, small_stride)
    if copies != 1:
        sw_append_axis(large, copies, large_stride if copies_inside else large_stride * size)
        sw_append_axis(small, 1, 0)


cdef int describe_tiles(sw_array *large, sw_array *small, cnp.ndarray tiled,
                        cnp.ndarray x) except -1:
    """Views in which `x` is broadcast to its tiling, which is not empty."""
    describe(large, tiled)
    describe(small, x)
    large.rank = small.rank = 0
    cdef int axis, own
    cdef Py_ssize_t size
    for axis in range(tiled.ndim):
        own = axis - (tiled.ndim - x.ndim)
        size = x.shape[own] if own >= 0 else 1
        append_split(large, small, tiled.strides[axis], x.strides[own] if own >= 0 else 0, size,
                     tiled.shape[axis] // size, False)
    return 0


cdef object expand_to(cnp.ndarray x, tuple shape, out):
    cdef sw_array source, to
    describe(&source, x)
    cdef cnp.ndarray result = target_for(out, x.descr, shapes.expanded(shape_of(x), shape), &source)
    if is_plain_data(x.descr):
        ready = ready_for_reuse(x, result)
        if ready is not x:
            describe(&source, ready)
        describe(&to, result)
        copy_views(&to, &source)
    else:
        transfer(result, x)
    return deliver(result, out)


def expand(x, shape, *, out=None):
    """Broadcasts `x` to `shape`, into memory of its own.

    Parameters
    ----------
    x : array_like
    shape : int or sequence of ints
        Lines up with the shape of `x` from the right. An existing axis takes its own size, or -1
        for the same. A new axis, or one of size 1, takes any size from 0 up.
    out : ndarray, optional
        Receives the result, and has its shape and dtype. It may overlap `x`.

    Returns
    -------
    ndarray
        Of the dtype of `x`. Unlike `np.broadcast_to`, it is writable and never a view.

    Examples
    --------
    >>> sw.expand([[1], [2]], (-1, 3))
    array([[1, 1, 1],
           [2, 2, 2]])
    """
    return expand_to(as_array(x), shapes.as_integers(shape), out)


def expand_as(x, other, *, out=None):
    """Broadcasts `x` to the shape of `other`, whose values are not read.

    Parameters
    ----------
    x, out
        As in `expand`.
    other : array_like
        Anything that has a shape.

    Returns
    -------
    ndarray
        Of the shape of `other` and the dtype of `x`.

    Examples
    --------
    >>> sw.expand_as([1, 2], np.empty((2, 2)))
    array([[1, 2],
           [1, 2]])
    """
    if cnp.PyArray_CheckExact(other):
        return expand_to(as_array(x), shape_of(<cnp.ndarray>other), out)
    return expand_to(as_array(x), shapes.as_integers(np.shape(other)), out)


def tile(A, reps, *, out=None):
    """Repeats the whole of `A`, `reps` times along each axis.

    Parameters
    ----------
    A : array_like
    reps : int or sequence of ints
        The number of copies along each axis, from 0 up. The shorter of `reps` and the shape of `A`
        is padded with 1 on the left.
    out : ndarray, optional
        Receives the result, and has its shape and dtype. It may overlap `A`.

    Returns
    -------
    ndarray
        Of the dtype of `A`, and never a view.

    Examples
    --------
    >>> sw.tile([1, 2], (2, 2))
    array([[1, 2, 1, 2],
           [1, 2, 1, 2]])
    """
    cdef cnp.ndarray x = as_array(A)
    cdef tuple counts = shapes.as_integers(reps)
    cdef sw_array large, small
    describe(&small, x)
    cdef cnp.ndarray result = target_for(out, x.descr, shapes.tiled(shape_of(x), counts), &small)
    if not cnp.PyArray_SIZE(result):
        pass
    elif is_plain_data(x.descr):
        x = ready_for_reuse(x, result)
        describe_tiles(&large, &small, result, x)
        copy_views(&large, &small)
    else:
        transfer(result, np.tile(x.astype(result.descr), counts))
    return deliver(result, out)


def ascontiguousarray(a, dtype=None, *, like=None):
    """`a` as a C-contiguous array, copied only if need be.

    Parameters
    ----------
    a : array_like
    dtype : dtype, optional
        The dtype to convert to. The default is that of `a`.
    like
        NumPy's argument, accepted at its default only.

    Returns
    -------
    ndarray
        With at least one axis. It is `a` itself if there is nothing to do.

    Examples
    --------
    >>> sw.ascontiguousarray(np.arange(4).reshape(2, 2).T, np.float32)
    array([[0., 2.],
           [1., 3.]], dtype=float32)
    """
    require_default("like", like, None)
    cdef cnp.dtype wanted = None if dtype is None else as_dtype(dtype)
    cdef cnp.ndarray array
    if wanted is None or cnp.PyArray_CheckExact(a):
        array = as_array(a)
    else:
        array = as_array(a, False, wanted.base)
    if wanted is None:
        wanted = array.descr
    if not array.ndim:
        array = cnp.PyArray_Ravel(array, cnp.NPY_CORDER)
    if cnp.PyArray_IS_C_CONTIGUOUS(array) and same_dtype(wanted, array.descr):
        return array
    if not can_transfer(wanted, array.descr):
        return np.ascontiguousarray(array, wanted)
    return dense_copy(array, wanted)


cdef cnp.ndarray scalar_for(cnp.ndarray dst, value, casting, cnp.NPY_CASTING rule):
    """A Python number takes the dtype of `dst`, if NumPy says that it may."""
    cdef cnp.ndarray item = new_array(dst.descr, NULL, 0)
    cdef sw_type kind = type_of(dst.descr)
    cdef bint fits_integer = type(value) is int and SW_I8 <= kind <= SW_U64
    cdef bint fits_float = type(value) is not complex and kind in (SW_F16, SW_F32, SW_F64)
    if rule == cnp.NPY_SAME_KIND_CASTING and (fits_integer or fits_float):
        PyArray_Pack(item.descr, cnp.PyArray_DATA(item), value)
    else:
        np.copyto(item, value, casting)
    return item


def copyto(dst, src, casting="same_kind", where=True):
    """Copies `src`, broadcast and converted, into `dst`.

    Parameters
    ----------
    dst : ndarray
        The array to fill. It is left untouched if `src` does not fit or cannot be converted.
    src : array_like
        It may overlap `dst`.
    casting : {"no", "equiv", "safe", "same_kind", "unsafe"}
        Which conversions are allowed, as in NumPy.
    where
        NumPy's argument, accepted at its default only.

    Examples
    --------
    >>> dst = np.zeros((2, 2))
    >>> sw.copyto(dst, [1, 2])
    >>> dst
    array([[1., 2.],
           [1., 2.]])
    """
    require_default("where", where, True)
    cdef cnp.ndarray target = as_writable(dst, "dst"), source
    cdef cnp.NPY_CASTING rule
    PyArray_CastingConverter(casting, &rule)
    if type(src) in (int, float, complex):
        source = scalar_for(target, src, casting, rule)
    elif cnp.PyArray_CheckExact(src) or PyArray_IsAnyScalar(src) or is_sequence(src):
        source = as_array(src)  # in its own dtype, which `casting` is to judge
    else:
        source = as_array(src, False, target.descr)
    if not can_cast(source.descr, target.descr, rule):
        raise TypeError(
            f"Cannot cast array data from {source.dtype!r} to {target.dtype!r} according to the "
            f"rule {casting!r}"
        )
    while source.ndim > target.ndim and source.shape[0] == 1:
        source = source[0, ...]
    if source.ndim and not has_shape(source, <Py_ssize_t *>target.shape, target.ndim):
        shapes.require_broadcastable("src", shape_of(source), "dst", shape_of(target))
    transfer(target, source)
