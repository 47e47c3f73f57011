# Arguments on their way in: from any object to an ndarray, and from there to an sw_array.

cdef extern from "numpy/arrayobject.h":
    enum: NPY_USERDEF, NPY_VSTRING
    bint PyArray_IsAnyScalar(object value)
    int PyArray_Pack(cnp.dtype dtype, void *item, object value) except -1
    int PyArray_CastingConverter(object name, cnp.NPY_CASTING *casting) except 0
    bint PyArray_CanCastTypeTo(cnp.dtype source, cnp.dtype target, cnp.NPY_CASTING casting)
    ctypedef struct RawDescr "PyArray_Descr"
    int PyArray_DescrConverter(object name, RawDescr **dtype) except 0
    bint PyDataType_REFCHK(cnp.dtype dtype)

cdef extern from "Python.h":
    bint PyObject_CheckBuffer(object value)

cdef struct DLTensorHead:
    void *data
    int device[2]
    int rank
    uint8_t code

cdef enum:
    DL_INT = 0
    DL_BFLOAT = 4

# The native dtype of each numeric type. That of bfloat16 is filled in when one is first seen.
cdef list DTYPES = [name and np.dtype(name) for name in (*"?bBhHiIlLe", None, *"fd")]


def relabel_bfloat16(capsule):
    """Makes a DLPack capsule of bfloat16 claim int16, which every NumPy takes."""
    cdef DLTensorHead *tensor = <DLTensorHead *>PyCapsule_GetPointer(capsule, "dltensor")
    if tensor.code == DL_BFLOAT:
        tensor.code = DL_INT


cdef inline cnp.ndarray as_array(value, bint is_number=False, dtype=None):
    if cnp.PyArray_CheckExact(value):
        return <cnp.ndarray>value
    if PyArray_IsAnyScalar(value):
        return cnp.PyArray_FROM_O(value) if dtype is None else np.asarray(value, dtype)
    if is_sequence(value):
        return np.asarray(with_plain_items(value, 1), dtype)
    return _inputs.to_array(value, is_number, dtype)


cdef inline bint is_sequence(value) except -1:
    return isinstance(value, (list, tuple)) or _inputs.is_sequence(value)


cdef object with_plain_items(items, int depth):
    """The sequence, or a copy in which the tensors and other containers have become arrays.

    NumPy would read those itself, without our checks, even where they have no storage.
    """
    if depth > SW_MAX_RANK:
        raise ValueError(f"sequences may be nested at most {SW_MAX_RANK} deep")
    if type(items) is range or PyObject_CheckBuffer(items):
        return items
    cdef list copy = None
    cdef Py_ssize_t place = -1
    harmless = None  # the last type that was found to need nothing
    for item in items:
        place += 1
        kind = type(item)
        if kind is harmless:
            continue
        is_plain = cnp.PyArray_CheckExact(item) or PyArray_IsAnyScalar(item)
        if not is_plain and is_sequence(item):
            plain = with_plain_items(item, depth + 1)
        elif not is_plain and (hasattr(kind, "__array__") or hasattr(kind, "__dlpack__")):
            plain = _inputs.to_array(item, False, None)
        else:
            harmless = kind
            continue
        if plain is not item:
            if copy is None:
                copy = list(items)
            with cython.boundscheck(True):
                copy[place] = plain
    if copy is None:
        return items
    return tuple(copy) if isinstance(items, tuple) else copy  # a tuple may stand for a record


def view_storage(owner, size_t address, Py_ssize_t size_bytes, cnp.dtype dtype, Py_ssize_t offset,
                 shape, steps):
    """An array on memory that `owner` keeps alive, or None if an item would lie outside it.

    `offset` and `steps` count items and are not negative, as in PyTorch.
    """
    cdef Py_ssize_t sizes[SW_MAX_RANK]
    cdef Py_ssize_t strides[SW_MAX_RANK]
    cdef Py_ssize_t rank = len(shape), last = offset * dtype.itemsize
    if rank > SW_MAX_RANK:
        raise shapes.too_large(tuple(shape))
    for axis in range(rank):
        sizes[axis], strides[axis] = shape[axis], <Py_ssize_t>steps[axis] * dtype.itemsize
        if not sizes[axis]:
            return np.empty(shape, dtype)
        last += (sizes[axis] - 1) * strides[axis]
    if not address or last + dtype.itemsize > size_bytes:
        return None
    Py_INCREF(dtype)
    array = PyArray_NewFromDescr(<void *>cnp.ndarray, dtype, rank, sizes, strides,
                                 <char *>address + offset * dtype.itemsize,
                                 cnp.NPY_ARRAY_WRITEABLE, NULL)
    cnp.set_array_base(array, owner)
    return array


def asarray(value):
    """A plain array on the memory of any input."""
    return as_array(value)


cdef cnp.dtype as_dtype(value):
    """As np.dtype, in a fraction of the time."""
    cdef RawDescr *found
    PyArray_DescrConverter(value, &found)
    dtype = <cnp.dtype>found
    Py_DECREF(dtype)
    return dtype


cdef sw_type type_of(cnp.dtype dtype) except <sw_type>-1:
    cdef int number = dtype.type_num
    if number == cnp.NPY_FLOAT:
        return SW_F32
    if number == cnp.NPY_DOUBLE:
        return SW_F64
    if number == cnp.NPY_BOOL:
        return SW_BOOL
    if number <= cnp.NPY_ULONGLONG and number > 0:
        return <sw_type>(sw_signed_type(dtype.itemsize) + (dtype.kind == c"u"))
    if number == cnp.NPY_FLOAT16:
        return SW_F16
    if number == cnp.NPY_DATETIME or number == cnp.NPY_TIMEDELTA:
        return SW_TIME
    return SW_BF16 if number >= NPY_USERDEF and is_bfloat16(dtype) else SW_OPAQUE


cdef bint is_bfloat16(cnp.dtype dtype) except -1:
    """Goes by the type's identity, since its name differs between versions of ml_dtypes."""
    if DTYPES[<int>SW_BF16] is None:
        bfloat16 = getattr(sys.modules.get("ml_dtypes"), "bfloat16", None)
        if bfloat16 is None:
            return False
        DTYPES[<int>SW_BF16] = np.dtype(bfloat16)
    return dtype.type_num == (<cnp.dtype>DTYPES[<int>SW_BF16]).type_num


cdef inline bint is_numeric(cnp.dtype dtype) except -1:
    return type_of(dtype) < SW_NUMERIC_TYPES


cdef inline bint is_plain_data(cnp.dtype dtype) noexcept:
    """Whether copying an item's bytes copies the item. NumPy widens a string of no bytes."""
    return 0 <= dtype.type_num < NPY_VSTRING and dtype.itemsize and not PyDataType_REFCHK(dtype)


cdef inline bint same_dtype(cnp.dtype a, cnp.dtype b) noexcept:
    return a is b or a.itemsize == b.itemsize and a.kind == b.kind and cnp.PyArray_EquivTypes(a, b)


cdef inline bint can_cast(cnp.dtype source, cnp.dtype target, cnp.NPY_CASTING rule) noexcept:
    return source is target or PyArray_CanCastTypeTo(source, target, rule)


cdef inline cnp.dtype native_dtype(cnp.ndarray x):
    return x.descr if cnp.PyArray_ISNOTSWAPPED(x) else x.dtype.newbyteorder("=")


cdef inline int64_t *integers_of(cnp.ndarray array) noexcept:
    """The items of a dense int64 array, or NULL for None."""
    return NULL if array is None else <int64_t *>cnp.PyArray_DATA(array)


cdef int describe(sw_array *view, cnp.ndarray array) except -1:
    view.data = cnp.PyArray_BYTES(array)
    view.type = type_of(array.descr)
    view.width = cnp.PyArray_ITEMSIZE(array)
    view.swapped = not cnp.PyArray_ISNOTSWAPPED(array)
    view.rank = 0
    for axis in range(array.ndim):
        sw_append_axis(view, array.shape[axis], array.strides[axis])
    return 0


cdef tuple shape_of(cnp.ndarray array):
    return sizes_as_tuple(<Py_ssize_t *>array.shape, array.ndim)


cdef tuple sizes_as_tuple(const Py_ssize_t *sizes, int rank):
    cdef tuple shape = PyTuple_New(rank)
    cdef object size
    for axis in range(rank):
        size = sizes[axis]
        Py_INCREF(size)
        PyTuple_SET_ITEM(shape, axis, size)
    return shape


cdef inline bint has_shape(cnp.ndarray array, const Py_ssize_t *sizes, int rank) noexcept:
    cdef size_t size = rank * sizeof(sizes[0])
    return array.ndim == rank and (not rank or not memcmp(array.shape, sizes, size))


# Arguments other than arrays.

cdef object NO_VALUE = np._NoValue


cdef inline bint is_set(flag, bint default=False) except -1:
    """Reads a flag for which NumPy's callers may pass np._NoValue, which is truthy."""
    return default if flag is NO_VALUE else flag


cdef inline int require_default(str name, value, default) except -1:
    """For an argument of NumPy's that is accepted only where it would change nothing."""
    if value is not default and value is not NO_VALUE:
        _inputs.require_default(name, value, default)
    return 0
