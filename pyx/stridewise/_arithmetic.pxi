# What all arithmetic operations and their gradients share.

cdef extern from "stridewise/api.h" nogil:
    int sw_operation_named(const char *name)
    bint sw_operation_reports(int operation)
    sw_status sw_arithmetic(int operation, sw_type type, const sw_array *out, const sw_array *x,
                            const sw_array *y)
    sw_status sw_arithmetic_gradient(int operation, sw_type type, const sw_array *dx,
                                     const sw_array *dy, const sw_array *grad, const sw_array *x,
                                     const sw_array *y)

cdef enum:
    # Beside the types of arrays, the kinds of operand are Python's numbers, which have no dtype.
    WEAK_INT = 15
    WEAK_FLOAT
    WEAK_COMPLEX
    KINDS
    UNRESOLVED = 255
    LARGEST_HALF = 65504

cdef struct Operand:
    int kind
    sw_array view
    uint64_t item  # a Python number, once its dtype is known


@lru_cache(maxsize=1024)
def loop_type(ufunc, x_dtype, y_dtype, dtype):
    """The one numeric type in which NumPy would compute, or SW_OPAQUE."""
    signature = (None, None, None if dtype is None else type(dtype))
    x, y, result = ufunc.resolve_dtypes((x_dtype, y_dtype, None), signature=signature)
    cdef sw_type kind = type_of(result)
    return kind if kind < SW_NUMERIC_TYPES and type_of(x) == type_of(y) == kind else SW_OPAQUE


cdef object read_operand(Operand *operand, value):
    """Returns an ndarray, or the Python number itself."""
    if not cnp.PyArray_CheckExact(value):
        kind = type(value)
        if kind is float or kind is int or kind is complex:
            operand.kind = (
                WEAK_FLOAT if kind is float else WEAK_INT if kind is int else WEAK_COMPLEX
            )
            operand.view.rank = 0
            return value
        value = as_array(value, True)
    describe(&operand.view, <cnp.ndarray>value)
    operand.kind = operand.view.type
    return value


cdef inline int give_type(Operand *operand, value, sw_type kind) except -1:
    if operand.kind >= WEAK_INT:
        PyArray_Pack(DTYPES[<int>kind], &operand.item, value)
        sw_view_of(&operand.view, &operand.item, kind)
    return 0


cdef inline int give_type_quietly(Operand *operand, value, sw_type kind) except -1:
    if operand.kind < WEAK_INT or abs(value) <= LARGEST_HALF:
        return give_type(operand, value, kind)
    with np.errstate(over="ignore"):
        give_type(operand, value, kind)
    return 0


cdef int align(Py_ssize_t *sizes, sw_array *x, sw_array *y, axis) except -1:
    """Lines the views up by the `axis` rule. Returns the rank of the result, and sets its sizes."""
    if type(axis) is not int:
        axis = index(axis)
    cdef size_t size_bytes = x.rank * sizeof(sizes[0])
    if axis == -1 and (not y.rank or x.rank == y.rank and not memcmp(x.shape, y.shape, size_bytes)):
        memcpy(sizes, x.shape, size_bytes)
        return x.rank
    cdef tuple x_shape = sizes_as_tuple(x.shape, x.rank), y_shape = sizes_as_tuple(y.shape, y.rank)
    cdef int rank = unpack_shape(sizes, shapes.broadcast(x_shape, y_shape, axis))
    cdef sw_array *lower = x if x.rank < y.rank else y
    for _ in range(shapes.trailing_axes(x_shape, y_shape, axis) if lower.rank else 0):
        sw_append_axis(lower, 1, 0)
    return rank


cdef object aligned(value, const Operand *operand):
    """The operand as NumPy must see it."""
    if operand.kind >= WEAK_INT:
        return value
    return value.reshape(sizes_as_tuple(operand.view.shape, operand.view.rank))


cdef cnp.ndarray new_gradient(value, const Operand *operand, bint needed, const sw_array *grad):
    if not needed or operand.kind == WEAK_INT or operand.kind <= SW_U64:
        return None
    if operand.kind == WEAK_FLOAT:
        return new_array(DTYPES[<int>SW_F64], NULL, 0)
    cdef cnp.ndarray array = <cnp.ndarray>value
    return new_ordered(array.descr, <Py_ssize_t *>array.shape, array.ndim, grad, grad)


cdef sw_array *describe_gradient(sw_array *view, cnp.ndarray result,
                                 const Operand *operand) except? NULL:
    if result is None:
        return NULL
    describe(view, result)
    while view.rank < operand.view.rank:
        sw_append_axis(view, 1, 0)
    return view


cdef int require_real(value, int kind) except -1:
    if kind == WEAK_COMPLEX or SW_NUMERIC_TYPES <= kind < WEAK_INT and value.dtype.char != "g":
        raise TypeError(f"gradients need real numbers, not {np.asarray(value).dtype}")
    return 0


cdef inline int require_ufunc_defaults(where, casting, order, subok, signature) except -1:
    require_default("where", where, True)
    require_default("casting", casting, "same_kind")
    require_default("order", order, "K")
    require_default("subok", subok, True)
    return require_default("signature", signature, None)


@cython.final
cdef class Operation:
    cdef str name
    cdef bytes c_name
    cdef object ufunc
    cdef int number
    cdef uint8_t resolved[KINDS][KINDS]

    def __cinit__(self, str name):
        self.name, self.c_name, self.ufunc = name, name.encode(), getattr(np, name)
        self.number = sw_operation_named(self.c_name)
        memset(self.resolved, UNRESOLVED, sizeof(self.resolved))

    cdef sw_type resolve(self, x, int x_kind, y, int y_kind, dtype) except <sw_type>-1:
        if SW_NUMERIC_TYPES <= x_kind < WEAK_INT or SW_NUMERIC_TYPES <= y_kind < WEAK_INT:
            return SW_OPAQUE
        if dtype is None and self.resolved[x_kind][y_kind] != UNRESOLVED:
            return <sw_type>self.resolved[x_kind][y_kind]
        cdef sw_type kind = loop_type(self.ufunc, type(x) if x_kind >= WEAK_INT else DTYPES[x_kind],
                                      type(y) if y_kind >= WEAK_INT else DTYPES[y_kind],
                                      None if dtype is None else as_dtype(dtype))
        if dtype is None:
            self.resolved[x_kind][y_kind] = kind
        return kind

    cdef object delegate(self, x, y, cnp.ndarray target, out, dtype):
        if target is not None:
            return deliver(self.ufunc(x, y, out=np.empty_like(target), dtype=dtype), out)
        if out is not Ellipsis or np.ndim(x) or np.ndim(y):
            return self.ufunc(x, y, dtype=dtype)
        # NumPy takes `out=...` only from 2.3 on. An extra axis makes it keep the array too.
        if cnp.PyArray_Check(x):
            return self.ufunc(x[None], y, dtype=dtype).reshape(())
        return self.ufunc(x, y[None] if cnp.PyArray_Check(y) else [y], dtype=dtype).reshape(())

    cdef object apply(self, x, y, out, axis, dtype):
        cdef Operand a, b
        x, y = read_operand(&a, x), read_operand(&b, y)
        cdef Py_ssize_t sizes[SW_MAX_RANK]
        cdef int rank = align(sizes, &a.view, &b.view, axis)
        cdef cnp.ndarray result = checked_out(out, sizes, rank)
        cdef sw_type kind = self.resolve(x, a.kind, y, b.kind, dtype)
        if kind == SW_OPAQUE:
            return self.delegate(aligned(x, &a), aligned(y, &b), result, out, dtype)
        cdef cnp.dtype computed = <cnp.dtype>DTYPES[<int>kind]
        give_type(&a, x, kind)
        give_type(&b, y, kind)
        if not can_write(result, computed, ELEMENTWISE, &a.view, &b.view):
            result = new_ordered(computed, sizes, rank, &a.view, &b.view)
        cdef sw_array to
        describe(&to, result)

        cdef bint reports = sw_is_float(to.type)
        if reports:
            take_float_flags()
        cdef PyThreadState *state = release_gil(sw_items(&to))
        status = sw_arithmetic(self.number, kind, &to, &a.view, &b.view)
        retake_gil(state)
        cdef int raised = take_float_flags() if reports else 0
        if raised and not sw_operation_reports(self.number):
            raised &= FE_OVERFLOW  # from a cast
        check(status)
        answer = deliver_number(result, out)
        report_float_flags(self.c_name, raised)
        return answer

    cdef tuple differentiate(self, grad, x, y, axis, needs):
        cdef cnp.ndarray g = as_array(grad, True)
        cdef Operand a, b
        x, y = read_operand(&a, x), read_operand(&b, y)
        cdef sw_array terms, x_view, y_view
        describe(&terms, g)
        require_real(g, terms.type)
        require_real(x, a.kind)
        require_real(y, b.kind)
        cdef Py_ssize_t sizes[SW_MAX_RANK]
        cdef int rank = align(sizes, &a.view, &b.view, axis)
        if not has_shape(g, sizes, rank):
            shapes.require_shape("grad", shape_of(g), sizes_as_tuple(sizes, rank))
        needs_dx, needs_dy = needs
        dx, dy = new_gradient(x, &a, needs_dx, &terms), new_gradient(y, &b, needs_dy, &terms)
        if dx is None and dy is None:
            return None, None
        cdef sw_type kind = self.resolve(x, a.kind, y, b.kind, None)
        if kind == SW_OPAQUE or terms.type == SW_OPAQUE:
            _fallback.gradients(self.name, g, aligned(x, &a), aligned(y, &b), [dx, dy])
            return dx, dy
        give_type_quietly(&a, x, kind)
        give_type_quietly(&b, y, kind)
        if kind != SW_F64:
            kind = SW_F64 if terms.type == SW_F64 or SW_I32 <= terms.type <= SW_U64 else SW_F32
        cdef sw_array *to_dx = describe_gradient(&x_view, dx, &a)
        cdef sw_array *to_dy = describe_gradient(&y_view, dy, &b)
        cdef PyThreadState *state = release_gil(sw_items(&terms))
        status = sw_arithmetic_gradient(self.number, kind, to_dx, to_dy, &terms, &a.view, &b.view)
        retake_gil(state)
        check(status)
        return dx, dy
