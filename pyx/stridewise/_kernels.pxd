# The C types and helpers that all wrappers share. Each family declares its own kernels.

cdef extern from "stridewise/api.h" nogil:
    enum: SW_MAX_RANK
    ctypedef enum sw_type:
        SW_BOOL, SW_I8, SW_U8, SW_I16, SW_U16, SW_I32, SW_U32, SW_I64, SW_U64
        SW_F16, SW_BF16, SW_F32, SW_F64, SW_NUMERIC_TYPES, SW_TIME, SW_OPAQUE
    ctypedef enum sw_status:
        SW_OK, SW_NO_MEMORY, SW_TOO_LARGE, SW_NEGATIVE_COUNT, SW_BAD_INDEX, SW_ZERO_DIVISOR
        SW_NEGATIVE_POWER
    ctypedef struct sw_array:
        char *data
        sw_type type
        Py_ssize_t width
        bint swapped
        int rank
        Py_ssize_t shape[SW_MAX_RANK]
        Py_ssize_t strides[SW_MAX_RANK]
    bint sw_is_float(sw_type type)
    sw_type sw_signed_type(Py_ssize_t width)
    Py_ssize_t sw_items(const sw_array *array)
    void sw_view_of(sw_array *view, void *data, sw_type type)
    void sw_view_like(sw_array *view, const sw_array *like, char *data)
    void sw_append_axis(sw_array *array, Py_ssize_t size, Py_ssize_t stride)
    void sw_strides_like(Py_ssize_t *strides, const Py_ssize_t *shape, int rank, Py_ssize_t width,
                         const sw_array *x, const sw_array *y)
    bint sw_clobbers(const sw_array *out, const sw_array *source, bint elementwise)
    bint sw_overlaps_itself(const sw_array *array)
