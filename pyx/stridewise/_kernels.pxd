# The C kernels, as the wrappers call them.

from libc.stdint cimport int64_t


cdef extern from "stridewise/core/base.h" nogil:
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

cdef extern from "stridewise/core/plan.h" nogil:
    void sw_strides_like(Py_ssize_t *strides, const Py_ssize_t *shape, int rank, Py_ssize_t width,
                         const sw_array *x, const sw_array *y)
    bint sw_clobbers(const sw_array *out, const sw_array *source, bint elementwise)
    bint sw_overlaps_itself(const sw_array *array)

cdef extern from "stridewise/core/dispatch.h" nogil:
    ctypedef struct sw_dispatch:
        const char *isa
    sw_dispatch sw_loops
    const char *sw_supported_isa(int level)
    void sw_dispatch_init(int level)

cdef extern from "stridewise/core/parallel.h" nogil:
    enum: SW_MAX_THREADS
    void sw_parallel_init(int most, bint usable)
    int sw_openmp_version()
    int sw_get_threads()
    void sw_set_threads(int count)
    void sw_count_callers(int change)
    void sw_insist_on_teams(bint insist)

cdef extern from "stridewise/core/memory.h" nogil:
    enum: SW_LEAST_KEPT_BYTES
    void sw_memory_init(size_t most_kept)
    void *sw_allocate(size_t size)
    void *sw_reallocate(void *block, size_t size)
    void sw_free(void *block)
    size_t sw_memory_kept()
    size_t sw_memory_limit()
    void sw_memory_release()

cdef extern from "stridewise/core/runs.h" nogil:
    ctypedef struct sw_runs:
        Py_ssize_t total
    sw_status sw_runs_init(sw_runs *runs, const int64_t *lengths, Py_ssize_t count)
    void sw_runs_free(sw_runs *runs)

cdef extern from "stridewise/copy/copy.h" nogil:
    void sw_copy(const sw_array *dst, const sw_array *src)
    void sw_repeat_runs(char *dst, const char *src, Py_ssize_t rows, Py_ssize_t width,
                        const sw_runs *runs)

cdef extern from "stridewise/sort/sort.h" nogil:
    sw_status sw_sort(const sw_array *values, const sw_array *indices, const sw_array *items,
                      int axis, bint descending, bint nans_first)
    sw_status sw_scatter(const sw_array *out, const sw_array *values, const sw_array *indices,
                         int axis)

cdef extern from "stridewise/arithmetic/arithmetic.h" nogil:
    int sw_operation_named(const char *name)
    bint sw_operation_reports(int operation)
    sw_status sw_arithmetic(int operation, sw_type type, const sw_array *out, const sw_array *x,
                            const sw_array *y)
    sw_status sw_arithmetic_gradient(int operation, sw_type type, const sw_array *dx,
                                     const sw_array *dy, const sw_array *grad, const sw_array *x,
                                     const sw_array *y)

cdef extern from "stridewise/reduce/reduce.h" nogil:
    sw_status sw_sum(const sw_array *out, const sw_array *source, sw_type type)
    void sw_sum_runs(char *dst, const char *src, sw_type type, Py_ssize_t rows, Py_ssize_t inner,
                     const sw_runs *runs)

cdef extern from "stridewise/reduce/loops.h" nogil:
    sw_type sw_sum_type(sw_type type)
