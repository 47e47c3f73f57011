cimport cython

cdef Py_ssize_t MAX_RANK
cdef object MAX_SIZE

cdef object shape_error(str message, str note)
cdef object too_large(tuple shape)
cdef tuple as_integers(value)
cdef tuple as_shape(value)
cdef tuple possible(tuple shape)
cdef int axis_index(axis, int rank) except -1


@cython.locals(axes=cython.ulonglong, bit=cython.ulonglong)
cdef unsigned long long summed_axes(axis, int rank) except? 0


@cython.locals(i=Py_ssize_t, new_axes=Py_ssize_t, result=tuple)
cdef tuple expanded(tuple x_shape, tuple shape)
cdef object size_from_right(tuple shape, Py_ssize_t back)


@cython.locals(back=Py_ssize_t, result=list)
cdef tuple tiled(tuple x_shape, tuple reps)
cdef object negative_repeats()
cdef object repeats_overflow()
cdef require_counts(tuple counts_shape, length)
cdef tuple with_size(tuple shape, Py_ssize_t axis, size)
cdef tuple repeated(tuple x_shape, count, Py_ssize_t axis)


@cython.locals(low=Py_ssize_t, high=Py_ssize_t)
cdef int trailing_axes(tuple x_shape, tuple y_shape, axis) except -1


@cython.locals(i=Py_ssize_t, rank=Py_ssize_t, trailing=int, x_trailing=int, x_size=Py_ssize_t,
               y_size=Py_ssize_t, longer=tuple, result=tuple)
cdef tuple broadcast(tuple x_shape, tuple y_shape, axis)
cdef require_shape(str name, tuple shape, tuple expected)


@cython.locals(fits=bint, back=Py_ssize_t, size=Py_ssize_t)
cdef require_broadcastable(str name, tuple shape, str target_name, tuple target)
cdef require_first_items(tuple grad_shape, tuple x_shape, Py_ssize_t axis)
