# Medians and quantiles.

__all__ += ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

cdef extern from "stridewise/api.h" nogil:
    ctypedef enum sw_quantile_method:
        SW_INVERTED_CDF, SW_CLOSEST_OBSERVATION, SW_LOWER, SW_HIGHER, SW_NEAREST
        SW_AVERAGED_INVERTED_CDF, SW_INTERPOLATED_INVERTED_CDF, SW_HAZEN, SW_WEIBULL, SW_LINEAR
        SW_MEDIAN_UNBIASED, SW_NORMAL_UNBIASED, SW_MIDPOINT, SW_MEDIAN
    ctypedef struct sw_quantile_request:
        sw_quantile_method method
        const double *q
        Py_ssize_t count
        sw_type q_type
        sw_type result_type
        bint skips_nans
    ctypedef struct sw_quantile_outcome:
        sw_status status
        bint has_all_nan
    sw_quantile_outcome sw_quantiles(const sw_array *results, const sw_array *items,
                                     uint64_t axes, const sw_quantile_request *request)
    bint sw_chooses_an_item(sw_quantile_method method)

cdef dict QUANTILE_METHODS = {
    "inverted_cdf": SW_INVERTED_CDF,
    "averaged_inverted_cdf": SW_AVERAGED_INVERTED_CDF,
    "closest_observation": SW_CLOSEST_OBSERVATION,
    "interpolated_inverted_cdf": SW_INTERPOLATED_INVERTED_CDF,
    "hazen": SW_HAZEN,
    "weibull": SW_WEIBULL,
    "linear": SW_LINEAR,
    "median_unbiased": SW_MEDIAN_UNBIASED,
    "normal_unbiased": SW_NORMAL_UNBIASED,
    "lower": SW_LOWER,
    "higher": SW_HIGHER,
    "midpoint": SW_MIDPOINT,
    "nearest": SW_NEAREST,
}


cdef sw_quantile_method quantile_method(name) except <sw_quantile_method>-1:
    method = QUANTILE_METHODS.get(name)
    if method is None:
        valid = ", ".join(map(repr, QUANTILE_METHODS))
        raise ValueError(f"{name!r} is not a valid method. Use one of: {valid}")
    return method


cdef uint64_t quantile_axes(axis, int rank) except? 0:
    """The axes as bits. Unlike a sum, a quantile takes any sequence of them."""
    if axis is None:
        return shapes.summed_axes(None, rank)
    if type(axis) is int:
        return <uint64_t>1 << shapes.axis_index(axis, rank)
    return shapes.summed_axes(np.lib.array_utils.normalize_axis_tuple(axis, rank), rank)


cdef object deliver_from_numpy(answer, out):
    if out is None:
        return answer
    cdef cnp.ndarray result = np.asarray(answer)
    can_write(checked_out(out, <Py_ssize_t *>result.shape, result.ndim), result.descr, EXACT_DTYPE,
              NULL)
    return deliver(result, out)


cdef int describe_quantiles(sw_array *view, cnp.ndarray result, int q_rank,
                            Py_ssize_t count) except -1:
    """As the kernel wants them. The axes of `q` become one, so `result` must be dense."""
    sw_view_of(view, cnp.PyArray_DATA(result), type_of(result.descr))
    sw_append_axis(view, count, cnp.PyArray_SIZE(result) // count * view.width)
    for axis in range(q_rank, result.ndim):
        if result.shape[axis] > 1:
            sw_append_axis(view, result.shape[axis], result.strides[axis])
    return 0


cdef object take_quantiles(cnp.ndarray x, sw_quantile_request *request, cnp.ndarray q,
                           cnp.dtype dtype, axis, out, bint keepdims):
    """`q` gives the leading axes of the result, and may be None."""
    cdef uint64_t axes = quantile_axes(axis, x.ndim)
    cdef sw_array items, remaining, results
    describe(&items, x)
    sw_view_like(&remaining, &items, items.data)
    for a in range(items.rank):
        if keepdims or not axes >> a & 1:
            sw_append_axis(&remaining, 1 if axes >> a & 1 else items.shape[a], items.strides[a])
    cdef Py_ssize_t sizes[SW_MAX_RANK + 2]
    cdef int q_rank = 0 if q is None else q.ndim, rank = q_rank + remaining.rank
    for a in range(rank):
        sizes[a] = q.shape[a] if a < q_rank else remaining.shape[a - q_rank]

    cdef cnp.ndarray result = checked_out(out, sizes, rank)
    if not (can_write(result, dtype, EXACT_DTYPE, &items) and cnp.PyArray_ISCARRAY(result)):
        # As in NumPy, a median keeps the memory order of its input, and a quantile does not.
        if request.method == SW_MEDIAN:
            result = new_ordered(dtype, sizes, rank, &remaining, &remaining)
        else:
            result = new_array(dtype, sizes, rank)
    describe_quantiles(&results, result, q_rank, request.count)
    request.result_type = results.type

    take_float_flags()
    cdef PyThreadState *state = release_gil(sw_items(&items))
    outcome = sw_quantiles(&results, &items, axes, request)
    retake_gil(state)
    cdef int raised = take_float_flags()
    check(outcome.status)
    answer = deliver(result, out) if keepdims else deliver_number(result, out)
    if outcome.has_all_nan:
        missing = "NaT" if items.type == SW_TIME else "NaN"
        warnings.warn(f"All-{missing} slice encountered", RuntimeWarning)
    # These are the operations that NumPy would name.
    report_float_flags(b"reduce" if request.method == SW_MEDIAN else b"subtract", raised)
    return answer


cdef inline cnp.dtype dtype_between_items(cnp.ndarray x, sw_type kind):
    return native_dtype(x) if sw_is_float(kind) or kind == SW_TIME else DTYPES[<int>SW_F64]


cdef object median_of(a, axis, out, keepdims, bint skips_nans):
    cdef cnp.ndarray x = as_array(a)
    cdef sw_type kind = type_of(x.descr)
    if kind > SW_TIME or x.descr.type_num == cnp.NPY_DATETIME or not cnp.PyArray_SIZE(x):
        answer = (np.nanmedian if skips_nans else np.median)(x, axis, keepdims=is_set(keepdims))
        return deliver_from_numpy(answer, out)
    cdef sw_quantile_request request = sw_quantile_request(
        SW_MEDIAN, NULL, 1, SW_F64, SW_F64, skips_nans
    )
    return take_quantiles(x, &request, None, dtype_between_items(x, kind), axis, out,
                          is_set(keepdims))


cdef cnp.ndarray fractions_of(cnp.ndarray q, bint in_percent):
    """A float64 copy of `q`, from 0 to 1. A narrower float is divided in its own precision."""
    cdef cnp.dtype wide = <cnp.dtype>DTYPES[<int>SW_F64]
    if in_percent and q.descr.kind == c"f" and q.descr.itemsize < 8:
        return dense_copy(as_array(q / 100), wide)
    cdef cnp.ndarray fractions = dense_copy(q, wide)
    cdef double *values = <double *>cnp.PyArray_DATA(fractions)
    for i in range(cnp.PyArray_SIZE(fractions) if in_percent else 0):
        values[i] /= 100
    return fractions


cdef int require_fractions(const sw_quantile_request *request, bint in_percent) except -1:
    for i in range(request.count):
        if not 0 <= request.q[i] <= 1:
            raise ValueError(
                "Percentiles must be in the range [0, 100]"
                if in_percent
                else "Quantiles must be in the range [0, 1]"
            )
    return 0


cdef cnp.dtype quantile_dtype(cnp.ndarray x, sw_quantile_method method, sw_type q, bint is_weak):
    """NumPy's dtype for the result, or None if the call is left to NumPy."""
    cdef sw_type kind = type_of(x.descr)
    if sw_chooses_an_item(method):
        return native_dtype(x)
    if kind == SW_BOOL:
        return None
    if is_weak or kind == SW_TIME:
        return dtype_between_items(x, kind)
    # These methods work out positions from an integer `q` without a float.
    cdef bint stays_integer = method in (
        SW_AVERAGED_INVERTED_CDF, SW_INTERPOLATED_INVERTED_CDF, SW_WEIBULL
    )
    if q == SW_F64 or not (sw_is_float(q) or stays_integer):
        return DTYPES[<int>SW_F64]
    dtype = np.multiply.resolve_dtypes((x.descr, DTYPES[<int>(q or SW_I64)], None))[2]
    return None if dtype.kind in "iu" else dtype


cdef inline bint has_quantile_kernel(cnp.ndarray x, cnp.ndarray q) except -1:
    if type_of(x.descr) > SW_TIME or not cnp.PyArray_SIZE(x):
        return False
    return q is None or q.descr.kind in b"biuf" and is_numeric(q.descr) and q.ndim <= 2 and q.size


cdef object quantile_of(a, q, axis, out, method, keepdims, weights, bint in_percent,
                        bint skips_nans):
    require_default("weights", weights, None)
    cdef cnp.ndarray x = as_array(a), fractions = None
    # As in arithmetic, a Python number has no say in the dtype of the result.
    cdef bint is_weak = type(q) is float or type(q) is int and 0 <= q <= 100
    if not is_weak:
        q = as_array(q)
    cdef sw_quantile_request request
    cdef sw_type q_kind
    cdef double single
    cdef cnp.dtype dtype = None
    if has_quantile_kernel(x, None if is_weak else q):
        if is_weak:
            single = <double>q / 100 if in_percent else <double>q
            request.q, request.count = &single, 1
            q_kind = SW_F64 if type(q) is float else SW_I64
        else:
            fractions = fractions_of(q, in_percent)
            request.q = <double *>cnp.PyArray_DATA(fractions)
            request.count = cnp.PyArray_SIZE(fractions)
            q_kind = type_of((<cnp.ndarray>q).descr)
        require_fractions(&request, in_percent)
        request.q_type = q_kind if sw_is_float(q_kind) else SW_F64
        request.method, request.skips_nans = quantile_method(method), skips_nans
        if in_percent:
            q_kind = request.q_type
        elif request.method == SW_LINEAR and not sw_is_float(q_kind):
            request.method = SW_LOWER  # NumPy gives the least or the greatest item as it is
        dtype = quantile_dtype(x, request.method, q_kind, is_weak)
    if dtype is None:
        name = ("nan" if skips_nans else "") + ("percentile" if in_percent else "quantile")
        answer = getattr(np, name)(x, q, axis, method=method, keepdims=is_set(keepdims))
        return deliver_from_numpy(answer, out)
    return take_quantiles(x, &request, fractions, dtype, axis, out, is_set(keepdims))


def median(a, axis=None, out=None, overwrite_input=False, keepdims=False):
    """The middle item along `axis`, or the mean of the middle two. It is NaN if any item is.

    Parameters
    ----------
    a : array_like
    axis : int, sequence of ints or None
        The axes to reduce. None means all.
    out : ndarray, optional
        Of the result's shape and dtype.
    overwrite_input : bool
        Changes nothing: `a` is never modified.
    keepdims : bool
        Keeps the reduced axes, with size 1.

    Returns
    -------
    ndarray or scalar
        Of the dtype of `a`, but float64 for integers and bools.

    Examples
    --------
    >>> sw.median([[1, 9, 4], [8, 2, 6]], axis=0)
    array([4.5, 5.5, 5. ])
    """
    return median_of(a, axis, out, keepdims, False)


def nanmedian(a, axis=None, out=None, overwrite_input=False, keepdims=False):
    """The median of the items that are not NaN or NaT.

    Parameters
    ----------
    a, axis, out, overwrite_input, keepdims
        As in `median`.

    Returns
    -------
    ndarray or scalar
        NaN, with a RuntimeWarning, where every item is NaN.

    Examples
    --------
    >>> sw.nanmedian([1.0, np.nan, 4.0])
    np.float64(2.5)
    """
    return median_of(a, axis, out, keepdims, True)


def quantile(a, q, axis=None, out=None, overwrite_input=False, method="linear", keepdims=False, *,
             weights=None):
    """The values below which the shares `q` of the items lie. They are NaN if any item is.

    Parameters
    ----------
    a : array_like
    q : float or array_like of floats
        From 0 to 1, in any order.
    axis, out, overwrite_input, keepdims
        As in `median`.
    method : str
        Any of NumPy's thirteen, such as "linear", "lower", "nearest" or "hazen".
    weights : None
        NumPy's argument, accepted at its default.

    Returns
    -------
    ndarray or scalar
        The axes of `q` come first, and then those of `a` that remain. The dtype is NumPy's.

    Examples
    --------
    >>> sw.quantile([1, 2, 3, 4, 10], [0.25, 0.9])
    array([2. , 7.6])
    """
    return quantile_of(a, q, axis, out, method, keepdims, weights, False, False)


def nanquantile(a, q, axis=None, out=None, overwrite_input=False, method="linear",
                keepdims=False, *, weights=None):
    """The quantiles of the items that are not NaN or NaT.

    Parameters
    ----------
    q : float or array_like of floats
        From 0 to 1, in any order.
    a, axis, out, overwrite_input, method, keepdims, weights
        As in `quantile`.

    Returns
    -------
    ndarray or scalar
        NaN, with a RuntimeWarning, where every item is NaN.

    Examples
    --------
    >>> sw.nanquantile([1.0, np.nan, 5.0], 0.25)
    np.float64(2.0)
    """
    return quantile_of(a, q, axis, out, method, keepdims, weights, False, True)


def percentile(a, q, axis=None, out=None, overwrite_input=False, method="linear",
               keepdims=False, *, weights=None):
    """`quantile`, with `q` in percent.

    Parameters
    ----------
    q : float or array_like of floats
        From 0 to 100, in any order.
    a, axis, out, overwrite_input, method, keepdims, weights
        As in `quantile`.

    Returns
    -------
    ndarray or scalar
        As in `quantile`.

    Examples
    --------
    >>> sw.percentile([1, 2, 3, 4, 10], [25, 90])
    array([2. , 7.6])
    """
    return quantile_of(a, q, axis, out, method, keepdims, weights, True, False)


def nanpercentile(a, q, axis=None, out=None, overwrite_input=False, method="linear",
                  keepdims=False, *, weights=None):
    """`nanquantile`, with `q` in percent.

    Parameters
    ----------
    q : float or array_like of floats
        From 0 to 100, in any order.
    a, axis, out, overwrite_input, method, keepdims, weights
        As in `quantile`.

    Returns
    -------
    ndarray or scalar
        NaN, with a RuntimeWarning, where every item is NaN.

    Examples
    --------
    >>> sw.nanpercentile([1.0, np.nan, 5.0], 25)
    np.float64(2.0)
    """
    return quantile_of(a, q, axis, out, method, keepdims, weights, True, True)
