# The rules for medians and quantiles.
#
# The kernels are more careful than NumPy where its arithmetic overflows or meets an infinity, so
# the range of the items is checked first. A call that is passed on still gains, because NumPy then
# calls `partition`.

# Older versions round a Python number to the dtype of the items, and some of their methods differ.
cdef bint HAS_CURRENT_QUANTILES = NUMPY >= "2.4.6"
cdef tuple STEADY_METHODS = ("linear", "lower", "higher", "nearest", "midpoint")
cdef tuple NEWER_METHODS = (
    "inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf",
    "hazen", "weibull", "median_unbiased", "normal_unbiased",
) if HAS_CURRENT_QUANTILES else ()


cdef int count_kept_axes(a, axis) except -2:
    """-1 if NumPy would refuse `axis`."""
    if axis is None:
        return 0
    cdef int rank = cnp.PyArray_NDIM(a)
    axes = axis if type(axis) is tuple else (axis,)
    for each in axes:
        if not is_axis(each, a):
            return -1
    return rank - len(axes) if 0 < len({each % rank for each in axes}) == len(axes) else -1


cdef inline Reason check_reduction(Route route, a, axis, out, overwrite_input, keepdims):
    cdef Reason reason = route.check(a)
    if reason is not None:
        return reason
    if (<cnp.ndarray>a).descr.type_num == cnp.NPY_FLOAT16:
        return DTYPE
    cdef int kept = count_kept_axes(a, axis)
    if kept < 0 or out is not None or not (is_flag(keepdims) or keepdims is NO_VALUE):
        return ARGUMENT
    if overwrite_input is not False and not (overwrite_input is True and can_update(a)):
        return ARGUMENT
    if cnp.PyArray_NDIM(a) >= cnp.NPY_MAXDIMS // 2:
        return ARGUMENT
    # The memory order of NumPy's result follows that of `a`.
    return None if kept < 2 or cnp.PyArray_IS_C_CONTIGUOUS(a) else LAYOUT


cdef inline object gathered(a):
    """The items are read three times, and a column of a matrix is slow to read."""
    return _core.ascontiguousarray(a) if cnp.PyArray_NDIM(a) == 1 else a


cdef bint has_tame_values(Route route, a, axis) except -1:
    """Whether NumPy's sums and differences of any two items are finite, and it has no warning."""
    if kind_of(a) == c"u":
        return True
    high = _core.max(a)
    if kind_of(a) == c"i":
        return int(high) - int(_core.min(a)) <= np.iinfo(a.dtype).max
    if np.geterr()["under"] != "ignore":
        return False
    if high == high or not route.name.startswith("nan"):
        low = _core.min(a)
    else:
        # This is still NaN if some row has nothing else, of which NumPy warns once for each row.
        high, low = _core.max(np.fmax.reduce(a, axis)), np.fmin.reduce(a, None)
    limit = np.finfo(a.dtype).max / 2
    return -limit < low and high < limit


def median(Route route, a, axis=None, out=None, overwrite_input=False, keepdims=False):
    a = route.bare(a)
    reason = check_reduction(route, a, axis, out, overwrite_input, keepdims)
    if reason is not None:
        return reason
    a = gathered(a)
    if not has_tame_values(route, a, axis):
        return VALUES
    return route.run(a, axis, keepdims=keepdims)


cdef bint are_shares(q, bint in_percent) except -1:
    """Whether `q` is a number or one axis of them, in range, and NumPy computes it as float64."""
    if cnp.PyArray_CheckExact(q) and cnp.PyArray_NDIM(q) == 1:
        if q.dtype != np.float64 and q.dtype != np.intp:
            return False
        q = q.tolist()
    elif type(q) is not list and type(q) is not tuple:
        q = (q,)
    cdef bint has_float = False
    for share in q:
        if type(share) not in (float, np.float64, int, np.intp):
            return False
        if not 0 <= share <= (100 if in_percent else 1):
            return False
        has_float |= in_percent or isinstance(share, float)
    return has_float


def quantile(Route route, a, q, axis=None, out=None, overwrite_input=False, method="linear",
             keepdims=False, *, weights=None):
    a = route.bare(a)
    reason = check_reduction(route, a, axis, out, overwrite_input, keepdims)
    if reason is not None:
        return reason
    if weights is not None or not are_shares(q, route.name.endswith("percentile")):
        return ARGUMENT
    if not is_one_of(method, STEADY_METHODS) and not is_one_of(method, NEWER_METHODS):
        return ARGUMENT
    if not HAS_CURRENT_QUANTILES and a.dtype == np.float32:
        return DTYPE
    a = gathered(a)
    if not has_tame_values(route, a, axis):
        return VALUES
    result = route.run(a, q, axis, method=method, keepdims=keepdims)
    if route.name.startswith("nan") and np.ndim(q) and np.ndim(result) > 1:
        # NumPy goes row by row here, so the quantiles of a row are neighbours in memory.
        return np.moveaxis(_core.ascontiguousarray(np.moveaxis(result, 0, -1)), -1, 0)
    return result
