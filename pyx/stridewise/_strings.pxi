# The items of StringDType, whose text is kept by an allocator that each array has.

cdef extern from "stridewise/api.h" nogil:
    ctypedef struct sw_string:
        const char *bytes
        Py_ssize_t size

cdef extern from "numpy/arrayobject.h" nogil:
    ctypedef struct StringAllocator "npy_string_allocator"
    ctypedef struct PackedString "npy_packed_static_string"
    ctypedef struct LoadedString "npy_static_string":
        size_t size
        const char *buf
    ctypedef struct StringDescr "PyArray_StringDTypeObject":
        void *na_object
        char has_nan_na, has_string_na
        LoadedString default_string
    void NpyString_acquire_allocators(size_t count, RawDescr **dtypes, StringAllocator **allocators)
    void NpyString_release_allocators(size_t count, StringAllocator **allocators)
    int NpyString_load(StringAllocator *allocator, const PackedString *item, LoadedString *string)
    int NpyString_pack(StringAllocator *allocator, PackedString *item, const char *buf, size_t size)
    int NpyString_pack_null(StringAllocator *allocator, PackedString *item)

# What reading the strings of one StringDType array needs.
cdef struct StringSource:
    const StringDescr *dtype
    StringAllocator **allocator
    bint met_unordered_null


cdef sw_string read_string(void *context, const char *item) noexcept nogil:
    cdef StringSource *source = <StringSource *>context
    cdef LoadedString string
    if NpyString_load(source.allocator[0], <const PackedString *>item, &string):
        if source.dtype.has_nan_na:
            return sw_string(NULL, 0)
        if source.dtype.na_object and not source.dtype.has_string_na:
            source.met_unordered_null = True
        string = source.dtype.default_string
    if not string.size:
        # NumPy may give an empty string no address, which here would mean that it is missing.
        string.buf = item
    return sw_string(string.buf, string.size)


cdef Py_ssize_t adopt_strings(char *items, Py_ssize_t count, Py_ssize_t width,
                              StringAllocator *owner, StringAllocator *lender) noexcept nogil:
    """The items were copied byte for byte from an array of `lender`. This gives each its own text,
    and returns how many it did before the memory ran out."""
    cdef uint64_t borrowed[2]
    cdef LoadedString string
    cdef int found
    cdef Py_ssize_t done
    cdef PackedString *item
    for done in range(count):
        item = <PackedString *>(items + done * width)
        memcpy(borrowed, item, sizeof(borrowed))
        memset(item, 0, width)
        found = NpyString_load(lender, <PackedString *>borrowed, &string)
        if found < 0 or (
            NpyString_pack_null(owner, item) if found
            else NpyString_pack(owner, item, string.buf, string.size)
        ):
            return done
    return count
