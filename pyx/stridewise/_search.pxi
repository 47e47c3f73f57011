# Searches in sorted arrays.

__all__ += ["searchsorted"]

cdef extern from "stridewise/api.h" nogil:
    ctypedef struct sw_search_call:
        const sw_array *haystack
        const sw_array *needles
        const int64_t *sorter
        sw_type haystack_as
        sw_type needles_as
        bint goes_right
    sw_status sw_search(int64_t *places, const sw_search_call *call)
    bint sw_is_half(sw_type type)
    bint sw_is_signed_integer(sw_type type)

cdef extern from "numpy/arrayobject.h":
    object PyArray_PromoteTypes "(PyObject *)PyArray_PromoteTypes"(cnp.dtype a, cnp.dtype b)
    int PyArray_SearchsideConverter(object name, void *side) except 0

from stridewise import _big_needles


cdef bint is_right_side(side) except -1:
    cdef cnp.NPY_SEARCHSIDE found
    PyArray_SearchsideConverter(side, &found)
    return found == cnp.NPY_SEARCHRIGHT


cdef cnp.ndarray read_sorter(sorter, Py_ssize_t length):
    cdef cnp.ndarray indices = as_array(sorter)
    if indices.ndim != 1:
        raise TypeError("could not parse sorter argument")
    if indices.descr.kind not in b"iu":
        raise TypeError("sorter must only contain integers")
    if indices.shape[0] != length:
        raise ValueError("sorter.size must equal a.size")
    cdef cnp.dtype wide = <cnp.dtype>DTYPES[<int>SW_I64]
    is_ready = cnp.PyArray_ISCARRAY_RO(indices) and same_dtype(indices.descr, wide)
    return indices if is_ready else dense_copy(indices, wide)


cdef int choose_compared_types(sw_search_call *call, sw_type haystack, sw_type needles) except -1:
    """NumPy's common type of two numeric ones, or one that orders their items as exactly."""
    if haystack != needles:
        haystack = SW_F32 if sw_is_half(haystack) else haystack
        needles = SW_F32 if sw_is_half(needles) else needles
    cdef sw_type common = haystack
    if haystack != needles:
        common = type_of(PyArray_PromoteTypes(DTYPES[<int>haystack], DTYPES[<int>needles]))
    call.haystack_as = call.needles_as = SW_U8 if common == SW_BOOL else common
    if sw_is_float(common) and not (sw_is_float(haystack) or sw_is_float(needles)):
        call.haystack_as = SW_I64 if sw_is_signed_integer(haystack) else SW_U64
        call.needles_as = SW_I64 if sw_is_signed_integer(needles) else SW_U64
    return 0


cdef cnp.dtype common_dtype(cnp.ndarray a, cnp.ndarray b):
    """None if there is none, and NumPy would compare objects."""
    try:
        return a.descr if a.descr is b.descr else PyArray_PromoteTypes(a.descr, b.descr)
    except TypeError:
        return None


cdef cnp.ndarray places_of(cnp.ndarray a, cnp.ndarray v, bint goes_right, cnp.ndarray sorter):
    cdef sw_search_call call
    cdef cnp.dtype common
    if is_numeric(a.descr) and is_numeric(v.descr):
        choose_compared_types(&call, type_of(a.descr), type_of(v.descr))
    else:
        common = common_dtype(a, v)
        if common is None or type_of(common) != SW_TIME:
            return np.asarray(a.searchsorted(v, "right" if goes_right else "left", sorter))
        a = a if can_cast(a.descr, common, cnp.NPY_EQUIV_CASTING) else a.astype(common)
        v = v if can_cast(v.descr, common, cnp.NPY_EQUIV_CASTING) else v.astype(common)
        call.haystack_as = call.needles_as = SW_TIME

    cdef cnp.ndarray places = new_array(DTYPES[<int>SW_I64], <Py_ssize_t *>v.shape, v.ndim)
    cdef sw_array haystack, needles
    if v.ndim > 1:
        v = flat(v)
    describe(&haystack, a)
    describe(&needles, v)
    if not v.ndim:
        sw_append_axis(&needles, 1, needles.width)
    call.haystack, call.needles, call.goes_right = &haystack, &needles, goes_right
    call.sorter = NULL if sorter is None else <int64_t *>cnp.PyArray_DATA(sorter)
    cdef PyThreadState *state = release_gil(needles.shape[0])
    status = sw_search(<int64_t *>cnp.PyArray_DATA(places), &call)
    retake_gil(state)
    if status == SW_BAD_INDEX:
        raise ValueError("Sorter index out of range.")
    check(status)
    return places


def searchsorted(a, v, side="left", sorter=None):
    """The places at which to insert `v` into the sorted `a` so that it stays sorted.

    Comparisons between int64 and uint64, and with Python ints of any size, are exact.

    Parameters
    ----------
    a : array_like
        Of one axis, ascending, with NaN and NaT last. If it is not, results are still in range.
    v : array_like
        The values to find places for.
    side : {"left", "right"}
        Whether a value goes before or after the items that equal it.
    sorter : array_like of ints, optional
        The indices that sort `a`, if it is not sorted itself.

    Returns
    -------
    ndarray of intp, or one intp
        Of the shape of `v`.

    Examples
    --------
    >>> sw.searchsorted([10, 20, 20, 30], [5, 20, 25])
    array([0, 1, 3])
    >>> sw.searchsorted([10, 20, 20, 30], 20, side="right")
    np.int64(3)
    """
    cdef cnp.ndarray haystack = as_array(a), needles = as_array(v), places = None
    cdef bint goes_right = is_right_side(side)
    if haystack.ndim != 1:
        depth = "too deep" if haystack.ndim else "of too small depth"
        raise ValueError(f"object {depth} for desired array")
    cdef cnp.ndarray order = None if sorter is None else read_sorter(sorter, haystack.shape[0])
    if is_numeric(haystack.descr) and may_hold_big_ints(v, needles, haystack):
        places = _big_needles.search(searchsorted, haystack, v, needles, side, order)
    if places is None:
        places = places_of(haystack, needles, goes_right, order)
    return scalar_if_0d(places)


cdef inline bint may_hold_big_ints(v, cnp.ndarray needles, cnp.ndarray haystack) except -1:
    """Whether Python ints in `v` may have been rounded on their way to `needles`, or will be."""
    if type(v) is int:
        return not -(1 << 53) <= v <= 1 << 53
    if needles.descr.kind == c"O":
        return True
    if not isinstance(v, (list, tuple, range)) or not v:
        return False
    if needles.descr.kind == c"f":
        return type(v[0]) is not float
    return needles.descr.kind in b"iu" and sw_is_float(type_of(haystack.descr))
