# What the functions that take indices share.

cdef extern from "stridewise/api.h" nogil:
    enum: SW_ALL_AXES
    ctypedef enum sw_index_mode:
        SW_INDEX_STRICT, SW_INDEX_FROM_END, SW_INDEX_WRAP, SW_INDEX_CLIP
    ctypedef struct sw_indexing:
        sw_array table, indices, items, indexed
        sw_index_mode mode
    void sw_index_along(sw_indexing *indexing, const sw_array *array, int axis,
                        const sw_array *indices, sw_index_mode mode)
    void sw_index_across(sw_indexing *indexing, const sw_array *array, int axis,
                         const sw_array *indices, sw_index_mode mode)
    sw_status sw_highest_index(uint64_t *highest, const sw_array *indices)
    sw_status sw_check_indices(const sw_indexing *indexing)
    sw_status sw_gather(const sw_indexing *indexing)
    sw_status sw_scatter(const sw_indexing *indexing)
    sw_status sw_scatter_into_zeros(const sw_indexing *indexing)
    bint sw_can_add_at(sw_type table, sw_type items)
    sw_status sw_add_at(const sw_indexing *indexing)
    sw_status sw_bincount(const sw_array *bins, const sw_array *indices, const sw_array *weights)

ctypedef sw_status (*IndexKernel)(const sw_indexing *indexing) noexcept nogil

cdef enum:
    # Values this rare leave most huge pages untouched, and the system's zeros then cost nothing.
    BYTES_PER_RARE_VALUE = 4 << 20


cdef cnp.ndarray as_indices(value, bint takes_bools=False, error=TypeError):
    """`error` is the one that NumPy's function of the same name raises for other dtypes."""
    cdef cnp.ndarray indices = as_array(value)
    cdef sw_type kind = type_of(indices.descr)
    if SW_I8 <= kind <= SW_U64 or kind == SW_BOOL and takes_bools:
        return indices
    if not cnp.PyArray_SIZE(indices):
        return np.empty(shape_of(indices), np.intp)
    if indices.descr.type_num == cnp.NPY_OBJECT:
        return _indexing.from_python_integers(indices)
    raise error(f"indices must be integers, not {indices.dtype}")


cdef int indexed_axis(axis, cnp.ndarray array) except -2:
    return SW_ALL_AXES if axis is None else shapes.axis_index(axis, array.ndim)


cdef int shape_across(Py_ssize_t *sizes, cnp.ndarray array, int axis,
                      cnp.ndarray indices) except -1:
    """The array's shape with that of the indices in place of `axis`. Returns the rank."""
    cdef int before = max(axis, 0), after = 0 if axis == SW_ALL_AXES else array.ndim - 1 - axis
    cdef int rank = before + indices.ndim + after
    if rank > SW_MAX_RANK:
        shapes.possible(shape_of(array)[:axis] + shape_of(indices) + shape_of(array)[axis + 1:])
    cdef int a
    for a in range(before):
        sizes[a] = array.shape[a]
    for a in range(indices.ndim):
        sizes[before + a] = indices.shape[a]
    for a in range(after):
        sizes[rank - after + a] = array.shape[axis + 1 + a]
    return rank


cdef int shape_along(Py_ssize_t *sizes, cnp.ndarray array, int axis,
                     cnp.ndarray indices) except -1:
    """The shape of the indices, broadcast against the array's other axes. Returns the rank."""
    if indices.ndim != (1 if axis == SW_ALL_AXES else array.ndim):
        raise _indexing.mismatched_indices(
            (cnp.PyArray_SIZE(array),) if axis == SW_ALL_AXES else shape_of(array),
            shape_of(indices), axis,
        )
    cdef int a
    for a in range(indices.ndim):
        sizes[a] = indices.shape[a]
        if a == axis or axis == SW_ALL_AXES or array.shape[a] in (1, sizes[a]):
            continue
        if sizes[a] != 1:
            raise _indexing.mismatched_indices(shape_of(array), shape_of(indices), axis)
        sizes[a] = array.shape[a]
    return indices.ndim


cdef int describe_indexing(sw_indexing *indexing, cnp.ndarray array, int axis, cnp.ndarray indices,
                           bint along, sw_index_mode mode=SW_INDEX_FROM_END) except -1:
    cdef sw_array table, positions
    describe(&table, array)
    describe(&positions, indices)
    if along:
        sw_index_along(indexing, &table, axis, &positions, mode)
    else:
        sw_index_across(indexing, &table, axis, &positions, mode)
    return 0


cdef object bad_index(const sw_indexing *indexing, cnp.ndarray indices, int axis):
    cdef Py_ssize_t length = sw_items(&indexing.indexed)
    return _indexing.out_of_bounds(indices, max(axis, 0), length, indexing.mode != SW_INDEX_STRICT)


cdef int require_valid(const sw_indexing *indexing, cnp.ndarray indices, int axis) except -1:
    cdef PyThreadState *state = release_gil(cnp.PyArray_SIZE(indices))
    status = sw_check_indices(indexing)
    retake_gil(state)
    if status == SW_BAD_INDEX:
        raise bad_index(indexing, indices, axis)
    return check(status)


cdef int run_indexed(IndexKernel kernel, sw_indexing *indexing, cnp.ndarray indices, int axis,
                     cnp.ndarray items, Py_ssize_t work) except -1:
    describe(&indexing.items, items)
    cdef PyThreadState *state = release_gil(work)
    status = kernel(indexing)
    retake_gil(state)
    if status == SW_BAD_INDEX:
        raise bad_index(indexing, indices, axis)
    return check(status)
