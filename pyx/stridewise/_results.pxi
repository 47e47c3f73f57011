# Arrays on their way out: new results, and the caller's `out`.

cdef extern from "stridewise/api.h" nogil:
    enum: SW_LEAST_KEPT_BYTES
    void *sw_allocate(size_t size)
    void *sw_reallocate(void *block, size_t size)
    void sw_free(void *block)

cdef extern from "numpy/arrayobject.h":
    ctypedef struct PyDataMemAllocator:
        void *ctx
        void *(*malloc)(void *context, size_t size) noexcept nogil
        void *(*calloc)(void *context, size_t count, size_t width) noexcept nogil
        void *(*realloc)(void *context, void *block, size_t size) noexcept nogil
        void (*free)(void *context, void *block, size_t size) noexcept nogil
    ctypedef struct PyDataMem_Handler:
        char name[127]
        uint8_t version
        PyDataMemAllocator allocator
    object PyDataMem_SetHandler(object handler)
    object PyArray_NewFromDescr(void *kind, cnp.dtype dtype, int rank, const Py_ssize_t *sizes,
                                const Py_ssize_t *strides, void *data, int flags, void *base)
    object PyArray_ToScalar(void *data, cnp.ndarray array)

cdef extern from *:
    bint product_overflows "__builtin_mul_overflow"(Py_ssize_t a, Py_ssize_t b, Py_ssize_t *product)


cdef void *pool_malloc(void *context, size_t size) noexcept nogil:
    return sw_allocate(size)


cdef void *pool_calloc(void *context, size_t count, size_t width) noexcept nogil:
    cdef void *block = sw_allocate(count * width)
    return memset(block, 0, count * width) if block else NULL


cdef void *pool_realloc(void *context, void *block, size_t size) noexcept nogil:
    return sw_reallocate(block, size)


cdef void pool_free(void *context, void *block, size_t size) noexcept nogil:
    sw_free(block)


cdef PyDataMem_Handler pool_handler
memcpy(pool_handler.name, b"stridewise", len(b"stridewise"))
pool_handler.version = 1
pool_handler.allocator = PyDataMemAllocator(NULL, pool_malloc, pool_calloc, pool_realloc, pool_free)
cdef object POOL = PyCapsule_New(&pool_handler, "mem_handler", NULL)


cdef inline Py_ssize_t checked_bytes(cnp.dtype dtype, const Py_ssize_t *sizes, int rank) except -1:
    """Axes of size 0 are left out, since NumPy refuses an overflow among the others too."""
    cdef Py_ssize_t size = dtype.itemsize
    for axis in range(rank):
        if sizes[axis] and product_overflows(size, sizes[axis], &size):
            raise shapes.too_large(sizes_as_tuple(sizes, rank))
    return size


cdef cnp.ndarray new_array(cnp.dtype dtype, const Py_ssize_t *sizes, int rank,
                           const Py_ssize_t *strides=NULL):
    """A large array takes its memory from the pool, and gives it back there."""
    cdef Py_ssize_t size = checked_bytes(dtype, sizes, rank)
    previous = PyDataMem_SetHandler(POOL) if size >= SW_LEAST_KEPT_BYTES else None
    try:
        Py_INCREF(dtype)
        return <cnp.ndarray>PyArray_NewFromDescr(<void *>cnp.ndarray, dtype, rank, sizes, strides,
                                                 NULL, 0, NULL)
    finally:
        if previous is not None:
            PyDataMem_SetHandler(previous)


cdef int unpack_shape(Py_ssize_t *sizes, tuple shape) except -1:
    """Returns the rank. The shape rules have seen to it that it fits."""
    for axis in range(len(shape)):
        sizes[axis] = shape[axis]
    return <int>len(shape)


cdef cnp.ndarray new_shaped(cnp.dtype dtype, tuple shape):
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    return new_array(dtype, sizes, unpack_shape(sizes, shape))


cdef cnp.ndarray new_ordered(cnp.dtype dtype, const Py_ssize_t *sizes, int rank, const sw_array *x,
                             const sw_array *y):
    """An array whose memory order follows x and y."""
    cdef Py_ssize_t strides[SW_MAX_RANK]
    if rank < 2:
        return new_array(dtype, sizes, rank)
    sw_strides_like(strides, sizes, rank, dtype.itemsize, x, y)
    return new_array(dtype, sizes, rank, strides)


cdef inline object scalar_if_0d(cnp.ndarray array):
    return array if array.ndim else PyArray_ToScalar(cnp.PyArray_DATA(array), array)


cdef cnp.ndarray as_writable(out, str name):
    if not cnp.PyArray_CheckExact(out):
        if not cnp.PyArray_Check(out):
            raise TypeError(f"{name} must be a NumPy array, not {type(out).__name__}")
        _inputs.require_plain(type(out), False)
        out = np.asarray(out)
    if not cnp.PyArray_ISWRITEABLE(out):
        raise ValueError(f"{name} is read-only")
    return <cnp.ndarray>out


cdef inline object sole(out):
    """Ufuncs take their `out` in a tuple too, and `...` to ask for an array of any rank."""
    if out is Ellipsis:
        return None
    return out[0] if type(out) is tuple and len(out) == 1 else out


cdef cnp.ndarray checked_out(out, const Py_ssize_t *sizes, int rank):
    cdef cnp.ndarray array = as_writable(out, "out")
    if not has_shape(array, sizes, rank):
        shapes.require_shape("out", shape_of(array), sizes_as_tuple(sizes, rank))
    return array


cdef inline bint overlaps_itself(cnp.ndarray array, const sw_array *view) noexcept:
    return not cnp.PyArray_ISONESEGMENT(array) and sw_overlaps_itself(view)


cdef inline bint is_unsafe(cnp.ndarray out, const sw_array *view, const sw_array *source) noexcept:
    return sw_clobbers(view, source, False) or overlaps_itself(out, view)


cdef cnp.ndarray target_for(out, cnp.dtype dtype, tuple shape, const sw_array *source):
    """Where a copy or a sort of `source` is to write: in `out` itself, if that is safe."""
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    cdef int rank = unpack_shape(sizes, shape)
    if out is None:
        return new_array(dtype, sizes, rank)
    cdef cnp.ndarray array = checked_out(out, sizes, rank)
    if not can_cast(dtype, array.descr, cnp.NPY_EQUIV_CASTING):
        raise TypeError(f"out has dtype {array.dtype}, but must have dtype {dtype}")
    cdef sw_array view
    describe(&view, array)
    if not same_dtype(dtype, array.descr) or is_unsafe(array, &view, source):
        return new_array(dtype, sizes, rank)
    return array


cdef object deliver(cnp.ndarray result, out):
    """What a call returns, once `out` holds the result."""
    if out is None:
        return result
    if result is not out:
        transfer(as_array(out), result)
    return out
