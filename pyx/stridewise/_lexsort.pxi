# Sorts by keys that are more than one number: several columns, or strings.

from cpython.mem cimport PyMem_Free, PyMem_Malloc

__all__ += ["lexsort"]

cdef extern from "stridewise/api.h" nogil:
    ctypedef enum sw_column_kind:
        SW_NUMBERS, SW_BYTE_STRINGS, SW_UCS4_STRINGS, SW_UTF8_STRINGS
    ctypedef struct sw_key:
        sw_array array
        sw_column_kind kind
        bint descending
        bint nans_first
        sw_string (*read)(void *context, const char *item) noexcept nogil
        void *context
    sw_status sw_lexsort(const sw_array *indices, const sw_key *keys, Py_ssize_t count, int axis)


cdef inline sw_column_kind kind_of_key(cnp.dtype dtype) noexcept:
    if dtype.type_num == cnp.NPY_STRING:
        return SW_BYTE_STRINGS
    if dtype.type_num == cnp.NPY_UNICODE:
        return SW_UCS4_STRINGS
    return SW_UTF8_STRINGS if dtype.type_num == NPY_VSTRING else SW_NUMBERS


@cython.final
cdef class Keys:
    """Arrays of one shape to sort by, the most significant first."""

    cdef list arrays
    cdef sw_key *keys
    cdef StringSource *sources
    cdef RawDescr **dtypes
    cdef StringAllocator **allocators

    def __cinit__(self, Py_ssize_t room):
        self.arrays = []
        self.keys = <sw_key *>PyMem_Malloc(
            room * (sizeof(sw_key) + sizeof(StringSource) + 2 * sizeof(void *))
        )
        if not self.keys:
            raise MemoryError()
        self.sources = <StringSource *>(self.keys + room)
        self.dtypes = <RawDescr **>(self.sources + room)
        self.allocators = <StringAllocator **>(self.dtypes + room)

    def __dealloc__(self):
        PyMem_Free(self.keys)

    cdef int append(self, cnp.ndarray array, int axis, bint descending, bint nans_first) except -1:
        cdef Py_ssize_t i = len(self.arrays)
        cdef sw_key *key = &self.keys[i]
        key.kind = kind_of_key(array.descr)
        if key.kind == SW_NUMBERS and type_of(array.descr) == SW_OPAQUE:
            array = _numpy_sorts.dense_ranks(array, axis, descending, nans_first)
            descending = False
        describe(&key.array, array)
        key.descending, key.nans_first = descending, nans_first
        key.read, key.context = read_string, &self.sources[i]
        dtype = array.descr
        self.dtypes[i] = <RawDescr *>dtype
        self.sources[i] = StringSource(<StringDescr *>dtype, &self.allocators[i], False)
        self.arrays.append(array)
        return 0

    cdef cnp.ndarray argsort(self, int axis, Py_ssize_t k, cnp.dtype index_dtype):
        """The indices of the first `k` keys along `axis`."""
        cdef Py_ssize_t count = len(self.arrays), i
        cdef sw_array view = self.keys.array
        view.shape[axis] = k
        cdef cnp.ndarray indices = new_array(index_dtype, view.shape, view.rank)
        describe(&view, indices)
        # The allocators are locked only while the GIL is not awaited, so the two cannot deadlock.
        cdef PyThreadState *state = release_gil(sw_items(&self.keys.array))
        NpyString_acquire_allocators(count, self.dtypes, self.allocators)
        status = sw_lexsort(&view, self.keys, count, axis)
        NpyString_release_allocators(count, self.allocators)
        retake_gil(state)
        check(status)
        for i in range(count):
            if self.sources[i].met_unordered_null and self.keys.array.shape[axis] > 1:
                raise ValueError("Cannot compare null that is not a nan-like value")
        return indices


cdef list one_for_each_key(str name, value, Py_ssize_t count):
    """None if `value` is one for all."""
    if type(value) is bool or isinstance(value, str) or not np.ndim(value):
        return None
    if len(value) != count:
        raise ValueError(f"{name} has {len(value)} entries, but there are {count} keys")
    return list(value)


cdef list as_keys(keys):
    """The keys of a lexsort as arrays, each in its own dtype."""
    if type(keys) is not tuple and type(keys) is not list:
        if hasattr(keys, "__array__") or hasattr(keys, "__dlpack__"):
            keys = as_array(keys)
            keys = [keys[i, ...] for i in range(len(keys))] if keys.ndim else ()
        elif not hasattr(keys, "__len__") or not hasattr(keys, "__getitem__"):
            keys = ()
    cdef list arrays = [as_array(keys[i]) for i in range(len(keys))]
    if not arrays:
        raise TypeError("need sequence of keys with len > 0 in lexsort")
    cdef cnp.ndarray first = arrays[0], other
    for other in arrays:
        if not has_shape(other, <Py_ssize_t *>first.shape, first.ndim):
            raise ValueError("all keys need to be the same shape")
    return arrays


def lexsort(keys, axis=-1, *, descending=False, nans="last", index_dtype=np.intp):
    """The indices that sort by several keys. As in NumPy, the last key leads.

    Items whose keys are all equal keep their input order.

    Parameters
    ----------
    keys : sequence of array_like, or array_like
        Keys of one shape, each in any dtype that `sort` takes. The first axis of an array counts
        the keys.
    axis : int
        The axis of each key to sort along.
    descending : bool or sequence of bool
        The direction of all keys, or of each.
    nans : {"last", "first"} or sequence of them
        Where NaN, NaT and missing strings go, for all keys or for each.
    index_dtype : {int64, int32}
        The dtype of the result.

    Returns
    -------
    ndarray
        Indices, in the shape of a key.

    Examples
    --------
    >>> city, price = ["Oslo", "Lima", "Oslo"], [5.0, 7.0, 9.0]
    >>> sw.lexsort((price, city), descending=(True, False))
    array([1, 2, 0])
    """
    cdef list arrays = as_keys(keys)
    cdef Py_ssize_t count = len(arrays), i
    cdef list directions = one_for_each_key("descending", descending, count)
    cdef list places = one_for_each_key("nans", nans, count)
    cdef cnp.ndarray first = arrays[0]
    if not first.ndim and index(axis) in (0, -1):
        return np.zeros((), index_dtype_for(index_dtype, 1))[()]
    cdef int along = shapes.axis_index(axis, first.ndim)
    cdef cnp.dtype dtype = index_dtype_for(index_dtype, first.shape[along])
    cdef Keys table = Keys(count)
    for i in reversed(range(count)):
        table.append(arrays[i], along, is_set(descending if directions is None else directions[i]),
                     puts_nans_first(nans if places is None else places[i]))
    return table.argsort(along, first.shape[along], dtype)
