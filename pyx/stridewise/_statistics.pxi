# mean, var and std.

__all__ += ["mean", "std", "var"]

cdef extern from "stridewise/api.h" nogil:
    sw_status sw_mean(const sw_array *out, const sw_array *source, sw_type type)
    sw_status sw_variance(const sw_array *out, const sw_array *source, const sw_array *mean,
                          double divisor, bint takes_root)


cdef cnp.dtype statistic_dtype(cnp.ndarray x, dtype, cnp.ndarray out):
    """The floating-point dtype of a mean or a variance, or None if it is to have another kind."""
    cdef sw_type kind = type_of(x.descr)
    if out is not None and not sw_is_float(type_of(out.descr)):
        return None
    if dtype is not None:
        kind = type_of(as_dtype(dtype))
    elif not sw_is_float(kind) or out is not None and type_of(out.descr) != kind:
        kind = SW_F64
    return DTYPES[<int>kind] if sw_is_float(kind) else None


def mean(a, axis=None, dtype=None, out=None, keepdims=False, *, where=True):
    """The arithmetic mean. It is accurate at any length, and finite if the items are.

    Parameters
    ----------
    a : array_like
    axis : int or tuple of ints, optional
        The axes to reduce. The default is all of them.
    dtype : dtype, optional
        The type of the result. The default is that of `a`, or float64 for integers.
    out : ndarray, optional
        Receives the result.
    keepdims : bool, optional
        Whether the reduced axes stay in the result, with size 1.
    where
        NumPy's argument, accepted at its default only.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.mean([[1, 2], [3, 6]], axis=0)
    array([2., 4.])
    """
    require_default("where", where, True)
    cdef cnp.ndarray x = as_array(a, True)
    cdef Reduction how
    plan_reduction(&how, x, axis, keepdims)
    cdef cnp.ndarray target = reduction_out(&how, out)
    cdef cnp.dtype result_dtype = statistic_dtype(x, dtype, target)
    if result_dtype is None or not suits_kernels(x, axis):
        return reduce_in_numpy(np.mean, &how, x, axis, out, {"dtype": dtype})
    target = reduction_target(&how, result_dtype, target)
    take_float_flags()
    cdef PyThreadState *state = release_gil(sw_items(&how.source))
    status = sw_mean(&how.results, &how.source, how.results.type)
    retake_gil(state)
    check(status)
    return deliver_reporting(target, out)


cdef object spread(a, axis, dtype, out, ddof, keepdims, given_mean, correction, bint takes_root):
    """A variance, or its square root."""
    if correction is not NO_VALUE:
        if ddof != 0:
            raise ValueError("ddof and correction can't be provided simultaneously.")
        ddof = correction
    cdef cnp.ndarray x = as_array(a, True), centre = None
    cdef Reduction how
    plan_reduction(&how, x, axis, keepdims)
    cdef cnp.ndarray target = reduction_out(&how, out)
    cdef cnp.dtype result_dtype = statistic_dtype(x, dtype, target)
    if given_mean is not NO_VALUE and given_mean is not None:
        centre = as_array(given_mean, True)
        shapes.require_broadcastable("mean", shape_of(centre), "a", shape_of(x))
    if (result_dtype is None or not suits_kernels(x, axis)
            or centre is not None and not is_numeric(centre.descr)):
        options = {"dtype": dtype, "ddof": ddof, "mean": NO_VALUE if centre is None else centre}
        return reduce_in_numpy(np.std if takes_root else np.var, &how, x, axis, out, options)

    cdef double divisor = sw_items(&how.source) // sw_items(&how.kept) - <double>ddof
    if divisor <= 0:
        warnings.warn("Degrees of freedom <= 0 for slice", RuntimeWarning, stacklevel=1)
        divisor = 0
    cdef sw_array centres
    if centre is not None:
        if dtype is None and target is None:
            is_weak = type(given_mean) is float or type(given_mean) is int
            result_dtype = np.result_type(result_dtype, given_mean if is_weak else centre.descr)
        if target is not None:
            centre = apart_from(centre, target)
        describe(&centres, centre)
    target = reduction_target(&how, result_dtype, target)
    cdef sw_array *to_centres = NULL if centre is None else &centres
    take_float_flags()
    cdef PyThreadState *state = release_gil(sw_items(&how.source))
    status = sw_variance(&how.results, &how.source, to_centres, divisor, takes_root)
    retake_gil(state)
    check(status)
    return deliver_reporting(target, out)


def var(a, axis=None, dtype=None, out=None, ddof=0, keepdims=False, *, where=True, mean=NO_VALUE,
        correction=NO_VALUE):
    """The variance. It is accurate however far the mean is from zero.

    Parameters
    ----------
    a : array_like
    axis : int or tuple of ints, optional
        The axes to reduce. The default is all of them.
    dtype : dtype, optional
        The type of the result. The default is that of `a`, or float64 for integers.
    out : ndarray, optional
        Receives the result.
    ddof : float, optional
        The sum of squares is divided by the number of items less `ddof`.
    keepdims : bool, optional
        Whether the reduced axes stay in the result, with size 1.
    where
        NumPy's argument, accepted at its default only.
    mean : array_like, optional
        Stands in for the mean of `a`, and must broadcast to it. It saves no time.
    correction : float, optional
        Another name for `ddof`.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.var([[1, 2], [3, 6]], axis=0)
    array([1., 4.])
    """
    require_default("where", where, True)
    return spread(a, axis, dtype, out, ddof, keepdims, mean, correction, False)


def std(a, axis=None, dtype=None, out=None, ddof=0, keepdims=False, *, where=True, mean=NO_VALUE,
        correction=NO_VALUE):
    """The standard deviation, which is the square root of `var`.

    Parameters
    ----------
    a : array_like
    axis : int or tuple of ints, optional
        The axes to reduce. The default is all of them.
    dtype : dtype, optional
        The type of the result. The default is that of `a`, or float64 for integers.
    out : ndarray, optional
        Receives the result.
    ddof : float, optional
        The sum of squares is divided by the number of items less `ddof`.
    keepdims : bool, optional
        Whether the reduced axes stay in the result, with size 1.
    where
        NumPy's argument, accepted at its default only.
    mean : array_like, optional
        Stands in for the mean of `a`, and must broadcast to it. It saves no time.
    correction : float, optional
        Another name for `ddof`.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.std([[1, 2], [3, 6]], axis=0)
    array([1., 2.])
    """
    require_default("where", where, True)
    return spread(a, axis, dtype, out, ddof, keepdims, mean, correction, True)
