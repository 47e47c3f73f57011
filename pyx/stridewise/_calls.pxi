# Around a call to C: the GIL, floating-point flags, and failures.

cdef extern from "stridewise/api.h" nogil:
    void sw_count_callers(int change)
    void sw_set_threads(int count)

cdef extern from "Python.h":
    PyThreadState *PyEval_SaveThread()
    void PyEval_RestoreThread(PyThreadState *state)

cdef extern from "<fenv.h>" nogil:
    enum: FE_DIVBYZERO, FE_OVERFLOW, FE_INVALID
    int fetestexcept(int flags)
    int feclearexcept(int flags)

cdef extern from "numpy/ufuncobject.h":
    enum: NPY_FPE_DIVIDEBYZERO, NPY_FPE_OVERFLOW, NPY_FPE_INVALID
    int PyUFunc_GiveFloatingpointErrors(const char *name, int flags) except -1

cdef enum:
    # Getting the GIL back from a busy thread takes far longer than a smaller call does.
    LEAST_ITEMS_WITHOUT_GIL = 2048

cdef bint may_be_data_loader = False
cdef dict loaded_modules = sys.modules


cdef void notice_data_loader() noexcept:
    """The workers of a DataLoader fill the cores between them, so each of them gets one thread.

    A process becomes one only after it has started, and nothing tells us when. So a process that
    may be a child keeps asking.
    """
    global may_be_data_loader
    if not may_be_data_loader:
        return
    for name in ("torch.utils.data", "paddle.io"):
        module = loaded_modules.get(name)
        if module is not None:
            get_worker_info = getattr(module, "get_worker_info", None)
            if get_worker_info is not None and get_worker_info() is not None:
                may_be_data_loader = False
                sw_set_threads(1)


cdef inline PyThreadState *release_gil(Py_ssize_t items) noexcept:
    """Cython does not know of this, so only C values may be used until `retake_gil`."""
    if items < LEAST_ITEMS_WITHOUT_GIL:
        return NULL
    notice_data_loader()
    sw_count_callers(1)
    return PyEval_SaveThread()


cdef inline void retake_gil(PyThreadState *state) noexcept:
    if state:
        sw_count_callers(-1)
        PyEval_RestoreThread(state)


cdef inline int take_float_flags() noexcept:
    """Returns the flags that np.errstate rules over, and lowers them."""
    cdef int raised = fetestexcept(FE_DIVBYZERO | FE_OVERFLOW | FE_INVALID)
    if raised:
        feclearexcept(raised)
    return raised


cdef inline int report_float_flags(const char *name, int raised) except -1:
    if not raised:
        return 0
    return PyUFunc_GiveFloatingpointErrors(
        name,
        (NPY_FPE_DIVIDEBYZERO if raised & FE_DIVBYZERO else 0)
        | (NPY_FPE_OVERFLOW if raised & FE_OVERFLOW else 0)
        | (NPY_FPE_INVALID if raised & FE_INVALID else 0),
    )


cdef int check(sw_status status) except -1:
    if status == SW_OK:
        return 0
    if status == SW_ZERO_DIVISOR:
        raise ZeroDivisionError("integer division or modulo by zero")
    if status == SW_NEGATIVE_POWER:
        raise ValueError("Integers to negative integer powers are not allowed.")
    if status == SW_BAD_INDEX:
        raise IndexError("an index is negative, or beyond the end of its axis")
    if status == SW_NEGATIVE_COUNT:
        raise shapes.negative_repeats()
    if status == SW_TOO_LARGE:
        raise shapes.repeats_overflow()
    raise MemoryError("cannot allocate scratch memory")
