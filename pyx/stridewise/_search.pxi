# Searches in sorted arrays.

from cpython.long cimport PyLong_AsLongLongAndOverflow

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
    ctypedef struct sw_string_search_call:
        const sw_key *haystack
        const sw_key *needles
        const int64_t *sorter
        bint goes_right
    sw_status sw_search_strings(int64_t *places, const sw_string_search_call *call)
    bint sw_is_half(sw_type type)
    bint sw_is_signed_integer(sw_type type)

cdef extern from "numpy/arrayobject.h":
    object PyArray_PromoteTypes "(PyObject *)PyArray_PromoteTypes"(cnp.dtype a, cnp.dtype b)
    int PyArray_SearchsideConverter(object name, void *side) except 0

cdef enum:
    # With this many needles for each value that their dtype has, it is quicker to search for every
    # value once and look the needles up.
    LEAST_REPEATS = 16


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
    return dense(indices, DTYPES[<int>SW_I64])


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
    """None if there is none, and NumPy would compare objects or refuse."""
    if a.descr.kind != b.descr.kind and a.descr.kind in b"mM" and b.descr.kind in b"mM":
        return None  # A date and a duration promote, for addition's sake, but do not compare.
    try:
        return a.descr if a.descr is b.descr else PyArray_PromoteTypes(a.descr, b.descr)
    except TypeError:
        return None


cdef sw_status search_numbers(cnp.ndarray places, cnp.ndarray a, cnp.ndarray v, bint goes_right,
                              cnp.ndarray sorter) except <sw_status>-1:
    cdef sw_array haystack, needles
    describe(&haystack, a)
    describe(&needles, v)
    if not v.ndim:
        sw_append_axis(&needles, 1, needles.width)
    cdef sw_search_call call = sw_search_call(
        &haystack, &needles, integers_of(sorter), SW_TIME, SW_TIME, goes_right
    )
    if haystack.type != SW_TIME:
        choose_compared_types(&call, haystack.type, needles.type)
    cdef int64_t *found = integers_of(places)
    cdef PyThreadState *state = release_gil(needles.shape[0])
    status = sw_search(found, &call)
    retake_gil(state)
    return status


cdef sw_status search_strings(cnp.ndarray places, cnp.ndarray a, cnp.ndarray v, bint goes_right,
                              cnp.ndarray sorter) except <sw_status>-1:
    cdef Keys both = Keys(2)
    both.append(a, 0, False, False)
    both.append(flat(v), 0, False, False)
    cdef sw_string_search_call call = sw_string_search_call(
        &both.keys[0], &both.keys[1], integers_of(sorter), goes_right
    )
    cdef int64_t *found = integers_of(places)
    # The allocators are locked only while the GIL is not awaited, so the two cannot deadlock.
    cdef PyThreadState *state = release_gil(cnp.PyArray_SIZE(v))
    NpyString_acquire_allocators(2, both.dtypes, both.allocators)
    status = sw_search_strings(found, &call)
    NpyString_release_allocators(2, both.allocators)
    retake_gil(state)
    if a.shape[0] and (both.sources[0].met_unordered_null or both.sources[1].met_unordered_null):
        raise ValueError("Cannot compare null that is not a nan-like value")
    return status


cdef cnp.ndarray comparable_as(cnp.ndarray array, cnp.dtype common):
    """`array`, if the kernels can compare its items as the common dtype, or else a copy."""
    if array.descr.kind == c"U" and not cnp.PyArray_ISBEHAVED_RO(array):
        array = array.astype(native_dtype(array))
    if common.kind in b"SU" and array.descr.kind == common.kind:
        return array
    if common.kind == c"T":
        return array if array.descr == common else array.astype(common)
    return array if can_cast(array.descr, common, cnp.NPY_EQUIV_CASTING) else array.astype(common)


cdef cnp.ndarray places_of(cnp.ndarray a, cnp.ndarray v, bint goes_right, cnp.ndarray sorter):
    cdef cnp.dtype common
    if not (is_numeric(a.descr) and is_numeric(v.descr)):
        common = common_dtype(a, v)
        if common is None or type_of(common) != SW_TIME and kind_of_key(common) == SW_NUMBERS:
            return np.asarray(a.searchsorted(v, "right" if goes_right else "left", sorter))
        a, v = comparable_as(a, common), comparable_as(v, common)
    elif v.descr.itemsize <= 2 and cnp.PyArray_SIZE(v) >> 8 * v.descr.itemsize >= LEAST_REPEATS:
        patterns = np.arange(1 << 8 * v.descr.itemsize, dtype=f"u{v.descr.itemsize}")
        table = places_of(a, patterns.view(v.descr), goes_right, sorter)
        return take(table, v.view(patterns.dtype))
    cdef cnp.ndarray places = new_array(DTYPES[<int>SW_I64], <Py_ssize_t *>v.shape, v.ndim)
    if v.ndim > 1:
        v = flat(v)
    if kind_of_key(a.descr) == SW_NUMBERS:
        status = search_numbers(places, a, v, goes_right, sorter)
    else:
        status = search_strings(places, a, v, goes_right, sorter)
    if status == SW_BAD_INDEX:
        raise ValueError("Sorter index out of range.")
    check(status)
    return places


cdef inline bint fits_a_float(number) except -1:
    cdef int overflow
    return -2.0**53 < PyLong_AsLongLongAndOverflow(number, &overflow) < 2.0**53 and not overflow


cdef inline bint may_hold_big_ints(v, cnp.ndarray needles, cnp.ndarray haystack) except -1:
    """Whether Python ints in `v` may have been rounded on their way to `needles`, or will be."""
    if type(v) is int:
        return not fits_a_float(v)
    if needles.descr.kind == c"O":
        return True
    if not isinstance(v, (list, tuple, range)) or not v:
        return False
    if needles.descr.kind == c"f":
        return type(v[0]) is not float
    return needles.descr.kind in b"iu" and sw_is_float(type_of(haystack.descr))


cdef cnp.ndarray as_needles(v):
    """NumPy takes as long to find the dtype of a Python number as the search for it takes."""
    cdef cnp.ndarray needle
    if type(v) is float:
        needle = new_array(DTYPES[<int>SW_F64], NULL, 0)
        (<double *>cnp.PyArray_DATA(needle))[0] = v
    elif type(v) is int and fits_a_float(v):
        needle = new_array(DTYPES[<int>SW_I64], NULL, 0)
        integers_of(needle)[0] = v
    else:
        needle = as_array(v)
    return needle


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
    cdef cnp.ndarray haystack = as_array(a), needles = as_needles(v), places = None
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
