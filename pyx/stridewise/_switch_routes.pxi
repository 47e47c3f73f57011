# A route decides, for one of NumPy's functions or methods, who answers each call.

cdef extern from "Python.h":
    object PyObject_Vectorcall(object function, PyObject **args, size_t count, PyObject *keywords)
    Py_ssize_t PyTuple_GET_SIZE(PyObject *items)
    PyObject *PyTuple_GET_ITEM(PyObject *items, Py_ssize_t i)
    PyObject *PyEval_GetGlobals()

cdef extern from *:
    """
    static _Thread_local int is_serving;
    """
    # Whatever a kernel's wrapper asks of NumPy goes to NumPy.
    bint is_serving

cdef enum:
    MOST_PARAMETERS = 16


@cython.final
cdef class Reason:
    """Why a call goes to NumPy. A rule returns one in place of a result."""

    cdef str text

    def __init__(self, str text):
        self.text = text


cdef Reason TOO_SMALL = Reason("too small")
cdef Reason NOT_PLAIN = Reason("not a plain ndarray")
cdef Reason DTYPE = Reason("dtype")
cdef Reason ARGUMENT = Reason("an argument")
cdef Reason LAYOUT = Reason("memory layout")
cdef Reason VALUES = Reason("NaN or extreme values")
cdef Reason NO_WORK = Reason("nothing to do")
cdef Reason OWN_CALL = Reason("called by stridewise")

cdef object observer = None


def observe(callback):
    """Has `callback(name, reason, seconds)` called after each call, with None for a served one."""
    global observer
    observer = callback


cdef bint is_own_call() except -1:
    if is_serving:
        return True
    cdef PyObject *caller = PyEval_GetGlobals()
    return caller != NULL and str((<object>caller).get("__name__")).startswith("stridewise.")


cdef dict MODULES = sys.modules


cdef inline bint is_column(value) except -1:
    """Whether it is a Series or an Index of pandas, which NumPy reads as its bare values."""
    if cnp.PyArray_Check(value) or type(value) is list or "pandas" not in MODULES:
        return False
    kind, pandas = type(value), MODULES["pandas"]
    return kind is getattr(pandas, "Series", None) or kind is getattr(pandas, "Index", None)


cdef list parameters_of(function):
    """Older versions of NumPy give no signature for a function in C. Then the list is empty."""
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return []


@cython.final
cdef class Route:
    """A row of the table.

    The rule is called with the route and NumPy's arguments. It returns NumPy's answer, or a Reason.
    """

    cdef readonly str path, name
    cdef readonly Py_ssize_t default_least
    cdef object rule, kernel
    cdef bint is_on, weighs_gain, is_sized_by_first
    cdef Py_ssize_t least
    cdef bint takes_kind[128]
    # The parameters that both the rule and this version of NumPy have. One that cannot be given by
    # name is None.
    cdef tuple parameters
    cdef Py_ssize_t positional, required

    def __init__(self, str path, rule, str kinds, Py_ssize_t least, str counted):
        self.path, self.name = path, path.removeprefix("ndarray.")
        self.rule, self.kernel, self.default_least = rule, getattr(_core, self.name), least
        self.is_sized_by_first = counted == "input"
        for kind in kinds.encode():
            self.takes_kind[kind] = True
        ours = parameters_of(rule)[1:]
        theirs = parameters_of(getattr(np, self.name, None)) or ours
        for own, other in zip(ours, theirs):
            if own.name != other.name or own.KEYWORD_ONLY in (own.kind, other.kind):
                break
            self.positional += 1
        self.required = sum([each.default is each.empty for each in theirs])
        names = [each.name for each in theirs if each.kind != each.POSITIONAL_ONLY]
        self.parameters = tuple([each.name if each.name in names else None for each in ours])

    cdef int turn_on(self, min_items) except -1:
        self.weighs_gain = min_items is None
        # Empty arrays have rules of their own in NumPy, and there is nothing to gain.
        self.least = self.default_least if min_items is None else min(max(min_items, 1), 2**62)
        self.is_on = True
        return 0

    cdef inline Reason check(self, a, Py_ssize_t items=-1):
        """None if the kernels take `a`, and `items` are enough. By default those are its own."""
        if not cnp.PyArray_CheckExact(a):
            return NOT_PLAIN
        if (cnp.PyArray_SIZE(a) if items < 0 else items) < self.least:
            return TOO_SMALL
        if not cnp.PyArray_NDIM(a) or not cnp.PyArray_SIZE(a):
            return TOO_SMALL
        cdef cnp.dtype dtype = (<cnp.ndarray>a).descr
        if dtype.kind == c"T":
            return None if self.takes_kind[c"T"] and not hasattr(dtype, "na_object") else DTYPE
        if not 0 <= dtype.type_num < cnp.NPY_NTYPES_LEGACY or dtype.type_num == cnp.NPY_LONGDOUBLE:
            return DTYPE
        is_taken = self.takes_kind[<int>dtype.kind] and dtype.itemsize
        return None if is_taken and cnp.PyArray_ISNOTSWAPPED(a) else DTYPE

    cdef inline object bare(self, value):
        """The values of a large column, if they need no copy. Anything else stays as it is."""
        if cnp.PyArray_CheckExact(value) or not is_column(value) or len(value) < self.least:
            return value
        return np.asarray(value) if isinstance(value.dtype, cnp.dtype) else value

    def run(self, *args, **options):
        """Calls the kernel, once the rule has agreed to."""
        global is_serving
        if is_own_call():
            return OWN_CALL
        is_serving = True
        try:
            return self.kernel(*args, **options)
        finally:
            is_serving = False
            SWITCH.count(self.name)

    cdef inline bint binds(self, Py_ssize_t given, PyObject *keywords) noexcept:
        """Whether NumPy and the rule both accept `given` positional arguments and these keywords.

        Python interns the names in a program's source, so comparing addresses finds them.
        """
        if given > self.positional:
            return False
        cdef PyObject *known = <PyObject *>self.parameters
        cdef Py_ssize_t missing = self.required - given, k, place
        for k in range(PyTuple_GET_SIZE(keywords) if keywords else 0):
            for place in range(given, PyTuple_GET_SIZE(known)):
                if PyTuple_GET_ITEM(known, place) == PyTuple_GET_ITEM(keywords, k):
                    missing -= place < self.required
                    break
            else:
                return False
        return missing <= 0

    cdef inline Reason glance(self, a, PyObject *second):
        """Settles most small calls in a few nanoseconds, by their first two arguments."""
        if not cnp.PyArray_CheckExact(a):
            return NOT_PLAIN if self.is_sized_by_first and not is_column(a) else None
        # No call does more work than the product of its first two arguments' sizes or counts.
        cdef double most = cnp.PyArray_SIZE(a)
        if self.is_sized_by_first:
            pass
        elif second and cnp.PyArray_CheckExact(<object>second):
            most *= cnp.PyArray_SIZE(<cnp.ndarray>second)
        elif second and is_int_within(<object>second, 0, self.least):
            most *= <Py_ssize_t><object>second
        else:
            return None
        return TOO_SMALL if most < self.least else None

    cdef inline object offer(self, PyObject *array, PyObject **args, Py_ssize_t count,
                             PyObject *keywords):
        """The answer to a call, or a Reason. `array` is the owner of a method, or NULL."""
        cdef Py_ssize_t first = 2 if array else 1, given = first - 1 + count, i
        cdef Reason reason = None
        if given:
            reason = self.glance(<object>(array if array else args[0]),
                                 args[2 - first] if given > 1 else NULL)
        if reason is not None:
            return reason
        if not self.binds(given, keywords):
            return ARGUMENT
        cdef PyObject *stack[MOST_PARAMETERS]
        stack[0], stack[1] = <PyObject *>self, array
        for i in range(count + (PyTuple_GET_SIZE(keywords) if keywords else 0)):
            stack[first + i] = args[i]
        return PyObject_Vectorcall(self.rule, stack, first + count, keywords)
