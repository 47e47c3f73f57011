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


cdef inline cnp.ndarray as_writable(out, str name):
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


cdef inline cnp.ndarray checked_out(out, const Py_ssize_t *sizes, int rank):
    """The caller's `out` as a writable array of the result's shape, or None if there is none."""
    if out is not None:
        out = sole(out)
    if out is None:
        return None
    cdef cnp.ndarray array = as_writable(out, "out")
    if not has_shape(array, sizes, rank):
        shapes.require_shape("out", shape_of(array), sizes_as_tuple(sizes, rank))
    return array


cdef inline bint overlaps_itself(cnp.ndarray array, const sw_array *view) noexcept:
    return not cnp.PyArray_ISONESEGMENT(array) and sw_overlaps_itself(view)


cdef inline bint has_holes(cnp.dtype dtype) except -1:
    """Whether an item has bytes that no field names, which may be other columns of a table."""
    return dtype.type_num == cnp.NPY_VOID and _inputs.has_holes(dtype)


cdef inline bint owns_its_bytes(cnp.ndarray array, const sw_array *view) except -1:
    """Whether whole items can be stored in any order without touching anything else."""
    return not overlaps_itself(array, view) and not has_holes(array.descr)


# What a function accepts as `out`, and what its kernel can write to directly.
cdef enum OutRule:
    # `out` must have the result's dtype, in either byte order.
    EXACT_DTYPE
    # `out` may have any dtype, as in NumPy's reductions. The kernel stores only the result's own.
    ANY_DTYPE
    # `out` may have any dtype of the same kind, as in NumPy's ufuncs. The kernel converts, and it
    # reads each item before it stores that item, so an input may be `out` itself.
    ELEMENTWISE


cdef int require_out_dtype(cnp.dtype given, cnp.dtype dtype, OutRule rule) except -1:
    if rule == EXACT_DTYPE and not can_cast(dtype, given, cnp.NPY_EQUIV_CASTING):
        raise TypeError(f"out has dtype {given}, but must have dtype {dtype}")
    if rule == ELEMENTWISE and not can_cast(dtype, given, cnp.NPY_SAME_KIND_CASTING):
        raise TypeError(
            f"Cannot cast the output from {dtype!r} to {given!r} with casting rule 'same_kind'"
        )
    return 0


cdef inline bint can_write(cnp.ndarray out, cnp.dtype dtype, OutRule rule, const sw_array *x,
                           const sw_array *y=NULL, const sw_array *z=NULL) except -1:
    """Whether a kernel that reads x, y and z may store results of `dtype` straight in `out`.

    `out` comes from `checked_out`. If the answer is no, compute into a new array and `deliver` it.
    """
    if out is None:
        return False
    cdef bint elementwise = rule == ELEMENTWISE
    if out.descr is not dtype:
        require_out_dtype(out.descr, dtype, rule)
        if not (is_numeric(out.descr) if elementwise else same_dtype(dtype, out.descr)):
            return False
    cdef sw_array view
    describe(&view, out)
    return owns_its_bytes(out, &view) and not (
        x and sw_clobbers(&view, x, elementwise)
        or y and sw_clobbers(&view, y, elementwise)
        or z and sw_clobbers(&view, z, elementwise)
    )


cdef cnp.ndarray target_for(out, cnp.dtype dtype, tuple shape, const sw_array *x,
                            const sw_array *y=NULL, const sw_array *z=NULL):
    """Where to store a result of an exact dtype: in `out` if that is safe, else in a new array."""
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    cdef int rank = unpack_shape(sizes, shape)
    cdef cnp.ndarray array = checked_out(out, sizes, rank)
    if array is not None and can_write(array, dtype, EXACT_DTYPE, x, y, z):
        return array
    return new_array(dtype, sizes, rank)


cdef inline cnp.ndarray target_in_place(cnp.ndarray array):
    """Where to update some items of `array`: in itself if that is safe, else in a copy of it.

    Pass each input through `apart_from`, and `deliver` the target to `array` at the end.
    """
    cdef sw_array view
    describe(&view, array)
    return array if owns_its_bytes(array, &view) else dense_copy(array, array.descr)


cdef cnp.ndarray apart_from(cnp.ndarray source, cnp.ndarray target):
    """`source`, or a copy of it if writing to `target` could change it."""
    cdef sw_array read, written
    describe(&read, source)
    describe(&written, target)
    return dense_copy(source, source.descr) if sw_clobbers(&written, &read, False) else source


cdef inline object deliver(cnp.ndarray result, out):
    """Sees to it that the caller's `out`, if any, holds the result. Returns what the call does."""
    if out is None or out is result:
        return result
    out = sole(out)
    if out is None:
        return result
    if result is not out:
        transfer(as_array(out), result)
    return out


cdef inline object deliver_number(cnp.ndarray result, out):
    """As `deliver`, but a new 0-d result becomes a scalar, unless `out` is `...`."""
    if out is result:
        return result
    if out is None or out is not Ellipsis and sole(out) is None:
        return scalar_if_0d(result)
    return deliver(result, out)
