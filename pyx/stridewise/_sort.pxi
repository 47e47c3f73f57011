# The sorts.

__all__ += ["argsort", "sort", "sort_with_indices", "top_k"]

cdef extern from "stridewise/api.h" nogil:
    sw_status sw_sort(const sw_array *values, const sw_array *indices, const sw_array *items,
                      int axis, bint descending, bint nans_first)

cdef extern from "numpy/arrayobject.h":
    int PyArray_SortkindConverter(object name, cnp.NPY_SORTKIND *kind) except 0

SortResult = namedtuple("SortResult", ["values", "indices"], module=__name__)
cdef object INTP = np.intp


cdef inline object sort_result(values, indices):
    return tuple.__new__(SortResult, (values, indices))


cdef inline int check_kind(kind, order, stable) except -1:
    cdef cnp.NPY_SORTKIND unused
    require_default("order", order, None)
    if kind is not None and kind is not NO_VALUE:
        if stable is not None and stable is not NO_VALUE:
            raise ValueError("`kind` and `stable` cannot both be given")
        PyArray_SortkindConverter(kind, &unused)
    return 0


cdef bint is_second(str name, value, str first, str second) except -1:
    if value is first or value is second:
        return value is second
    if not isinstance(value, str) or value not in (first, second):
        raise ValueError(f"{name} must be {first!r} or {second!r}, not {value!r}")
    return value == second


cdef inline bint puts_nans_first(nans) except -1:
    return is_second("nans", nans, "last", "first")


cdef cnp.dtype index_dtype_for(index_dtype, Py_ssize_t length):
    if index_dtype is INTP:
        return DTYPES[<int>SW_I64]
    cdef cnp.dtype dtype = as_dtype(index_dtype)
    cdef sw_type kind = type_of(dtype)
    if kind != SW_I64 and kind != SW_I32:
        raise ValueError(f"index_dtype must be int64 or int32, not {dtype}")
    if kind == SW_I32 and length > <Py_ssize_t>1 << 31:
        raise ValueError(f"int32 cannot index an axis of {length} items")
    return dtype


cdef tuple order_other_dtypes(cnp.ndarray a, int axis, Py_ssize_t k, bint descending,
                              bint nans_first, bint wants_values, cnp.dtype index_dtype):
    """The first `k` values and indices of strings, or of what NumPy sorts, in new arrays.

    Either may be None, if it is not wanted or has no dtype.
    """
    if kind_of_key(a.descr) == SW_NUMBERS:
        values, indices = _numpy_sorts.sort(
            a, axis, k, descending, nans_first, wants_values, index_dtype is not None
        )
        return values, None if indices is None else dense(indices, index_dtype)
    cdef Keys keys = Keys(1)
    keys.append(a, axis, descending, nans_first)
    indices = keys.argsort(axis, k, DTYPES[<int>SW_I64] if index_dtype is None else index_dtype)
    return take_along_axis(a, indices, axis) if wants_values else None, indices


cdef int order_rows(cnp.ndarray values, cnp.ndarray indices, cnp.ndarray a, int axis,
                    bint descending, bint nans_first) except -1:
    """Fills `values` and `indices`, either of which may be None."""
    cdef sw_array items, value_view, index_view
    describe(&items, a)
    if items.type == SW_OPAQUE:
        k = (values if indices is None else indices).shape[axis]
        found = order_other_dtypes(a, axis, k, descending, nans_first, values is not None,
                                   None if indices is None else indices.descr)
        for result, part in zip((values, indices), found):
            if result is not None:
                transfer(result, part)
        return 0
    cdef sw_array *to_values = NULL
    cdef sw_array *to_indices = NULL
    if values is not None:
        to_values = &value_view
        describe(to_values, values)
    if indices is not None:
        to_indices = &index_view
        describe(to_indices, indices)
    cdef PyThreadState *state = release_gil(sw_items(&items))
    status = sw_sort(to_values, to_indices, &items, axis, descending, nans_first)
    retake_gil(state)
    return check(status)


def sort_into(values, indices, a, int axis, bint descending, bint nans_first):
    """For this package's own modules, which see to it that the arrays fit and do not overlap."""
    order_rows(values, indices, a, axis, descending, nans_first)


cdef object first_in_order(cnp.ndarray a, int axis, Py_ssize_t k, bint descending, nans,
                           index_dtype):
    cdef bint nans_first = puts_nans_first(nans)
    cdef cnp.dtype dtype = index_dtype_for(index_dtype, a.shape[axis])
    if type_of(a.descr) == SW_OPAQUE:
        values, indices = order_other_dtypes(a, axis, k, descending, nans_first, True, dtype)
        return sort_result(values, indices)
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    memcpy(sizes, a.shape, a.ndim * sizeof(sizes[0]))
    sizes[axis] = k
    values, indices = new_array(a.descr, sizes, a.ndim), new_array(dtype, sizes, a.ndim)
    order_rows(values, indices, a, axis, descending, nans_first)
    return sort_result(values, indices)


def argsort(a, axis=-1, kind=None, order=None, *, stable=None, descending=False, nans="last",
            index_dtype=np.intp, out=None):
    """The indices that sort `a` along `axis`. Equal items keep their order, descending too.

    Parameters
    ----------
    a : array_like
        Numbers, times, strings, or anything else that NumPy can sort.
    axis : int or None
        The axis to sort along. With None, `a` is flattened.
    kind, order, stable
        Accepted for NumPy's sake. The sort is always stable, and `order` must be None.
    descending : bool
        Whether the greatest item comes first.
    nans : {"last", "first"}
        Where NaN, NaT and missing strings go, in either direction.
    index_dtype : {int64, int32}
        The dtype of the indices.
    out : ndarray, optional
        Receives the result. It may overlap `a`.

    Returns
    -------
    ndarray
        Indices along `axis`, in the shape of `a`.

    Examples
    --------
    >>> sw.argsort([1, 2, 1, 2, 1], descending=True)
    array([1, 3, 0, 2, 4])
    """
    cdef cnp.ndarray x = as_array(a)
    check_kind(kind, order, stable)
    cdef bint nans_first = puts_nans_first(nans), falls = is_set(descending)
    if axis is None or not x.ndim:
        x = flat(x)
    cdef int along = 0 if axis is None else shapes.axis_index(axis, x.ndim)
    cdef cnp.dtype dtype = index_dtype_for(index_dtype, x.shape[along])
    cdef sw_array items
    cdef cnp.ndarray result
    if out is None and type_of(x.descr) == SW_OPAQUE:
        return order_other_dtypes(x, along, x.shape[along], falls, nans_first, False, dtype)[1]
    if out is None:
        result = new_array(dtype, <Py_ssize_t *>x.shape, x.ndim)
    else:
        describe(&items, x)
        result = target_for(out, dtype, shape_of(x), &items)
    order_rows(None, result, x, along, falls, nans_first)
    return deliver(result, out)


def sort(a, axis=-1, kind=None, order=None, *, stable=None, descending=False, nans="last",
         out=None):
    """The items of `a` in the order that `argsort` gives, bit for bit.

    Parameters
    ----------
    a : array_like
        Numbers, times, strings, or anything else that NumPy can sort.
    axis : int or None
        The axis to sort along. With None, `a` is flattened.
    kind, order, stable
        Accepted for NumPy's sake. The sort is always stable, and `order` must be None.
    descending : bool
        Whether the greatest item comes first.
    nans : {"last", "first"}
        Where NaN, NaT and missing strings go, in either direction.
    out : ndarray, optional
        Receives the result. It may overlap `a`.

    Returns
    -------
    ndarray
        A sorted copy, in the memory order of `a`.

    Examples
    --------
    >>> sw.sort([2.0, np.nan, 3.0], descending=True)
    array([ 3.,  2., nan])
    """
    cdef cnp.ndarray x = as_array(a)
    check_kind(kind, order, stable)
    cdef bint nans_first = puts_nans_first(nans), falls = is_set(descending)
    if axis is None:
        x = flat(x)
    cdef int along = 0 if axis is None else shapes.axis_index(axis, x.ndim)
    cdef sw_array items
    describe(&items, x)
    cdef cnp.ndarray result
    if out is None and items.type == SW_OPAQUE and cnp.PyArray_IS_C_CONTIGUOUS(x):
        return order_other_dtypes(x, along, x.shape[along], falls, nans_first, True, None)[0]
    if out is None and kind_of_key(x.descr) != SW_NUMBERS and items.width:
        indices = order_other_dtypes(x, along, x.shape[along], falls, nans_first, False, None)[1]
        result = new_ordered(x.descr, items.shape, items.rank, &items, &items)
        return gather_along(result, x, indices, along)
    if out is None:
        result = new_ordered(x.descr, items.shape, items.rank, &items, &items)
    else:
        result = target_for(out, x.descr, shape_of(x), &items)
    order_rows(result, None, x, along, falls, nans_first)
    return deliver(result, out)


def sort_with_indices(a, axis=-1, *, stable=None, descending=False, nans="last",
                      index_dtype=np.intp):
    """`sort` and `argsort` in one call, as a named tuple.

    Parameters
    ----------
    a : array_like
        Numbers, times, strings, or anything else that NumPy can sort.
    axis : int or None
        The axis to sort along. With None, `a` is flattened.
    stable
        Changes nothing. The sort is always stable.
    descending : bool
        Whether the greatest item comes first.
    nans : {"last", "first"}
        Where NaN, NaT and missing strings go, in either direction.
    index_dtype : {int64, int32}
        The dtype of the indices.

    Returns
    -------
    values, indices : ndarray
        Both in the shape of `a`.

    Examples
    --------
    >>> sw.sort_with_indices([30, 10, 20])
    SortResult(values=array([10, 20, 30]), indices=array([1, 2, 0]))
    """
    cdef cnp.ndarray x = as_array(a)
    cdef bint stays_0d = not x.ndim and axis is not None
    if axis is None or stays_0d:
        x = flat(x)
    cdef int along = 0 if axis is None else shapes.axis_index(axis, x.ndim)
    result = first_in_order(x, along, x.shape[along], is_set(descending), nans, index_dtype)
    return sort_result(result[0].reshape(()), result[1].reshape(())) if stays_0d else result


def top_k(a, k, /, *, axis=-1, mode="largest", sorted=True, nans="last", index_dtype=np.intp):
    """The `k` largest or smallest items along `axis` and their indices, as a named tuple.

    They are the first `k` values and indices of the sort. To split an array near its middle
    without ordering either side, `partition` and `argpartition` are quicker.

    Parameters
    ----------
    a : array_like
        Numbers, times, strings, or anything else that NumPy can sort.
    k : int
        From 0 to the length of the axis.
    axis : int or None
        The axis to sort along. With None, `a` is flattened.
    mode : {"largest", "smallest"}
        Which end to take.
    sorted : bool
        Changes nothing. The results are always in order.
    nans : {"last", "first"}
        Where NaN, NaT and missing strings go, in either direction.
    index_dtype : {int64, int32}
        The dtype of the indices.

    Returns
    -------
    values, indices : ndarray
        Both in the shape of `a`, with `k` items along `axis`.

    Examples
    --------
    >>> sw.top_k([6, 0, 9], 2)
    SortResult(values=array([9, 6]), indices=array([2, 0]))
    """
    cdef cnp.ndarray x = as_array(a)
    cdef bint smallest = is_second("mode", mode, "largest", "smallest")
    if axis is None:
        x = flat(x)
    cdef int along = 0 if axis is None else shapes.axis_index(axis, x.ndim)
    if type(k) is not int:
        k = index(k)
    if not 0 <= k <= x.shape[along]:
        raise ValueError(f"k must be 0 to {x.shape[along]}, the length of the axis, not {k}")
    return first_in_order(x, along, k, not smallest, nans, index_dtype)
