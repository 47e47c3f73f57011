# How a call to NumPy comes to its route.
#
# NumPy has no public hook for these calls. Binding its names to new objects would miss the names
# that libraries have already imported, and would break the tables in which Dask and others look
# NumPy's functions up. So each object stays where it is, and only the C function behind it is
# exchanged, by storing a pointer. That is safe while other threads call it, and nothing that they
# may still be using is ever freed. All the fields are declared in CPython's headers.

cdef extern from "Python.h":
    ctypedef struct PyMethodDef:
        void *ml_meth
        int ml_flags
    ctypedef struct PyMethodDescrObject:
        PyMethodDef *d_method
    ctypedef struct PyCFunctionObject:
        PyMethodDef *m_ml
    ctypedef struct TypeObject "PyTypeObject":
        Py_ssize_t tp_vectorcall_offset
    TypeObject *type_of "Py_TYPE"(object value)
    enum: METH_FASTCALL, METH_VARARGS, METH_KEYWORDS, METH_COEXIST
    Py_ssize_t PyVectorcall_NARGS(size_t count)
    void *PyVectorcall_Function(object function)
    bint PyCFunction_Check(object function)
    PyObject **PySequence_Fast_ITEMS(object items)

# A vectorcall and a method of METH_FASTCALL differ only in what their first argument means.
ctypedef object (*FastCall)(PyObject *first, PyObject **args, size_t count, PyObject *keywords)
ctypedef object (*TupleCall)(PyObject *array, PyObject *args, PyObject *options)

cdef enum:
    MOST_FUNCTIONS = 32
    METHODS = 9


@cython.final
cdef class Hook:
    cdef Route route
    cdef object target
    cdef void *original
    # Where a function keeps its C function, or NULL for a method.
    cdef void **vectorcall
    # Where a method or a builtin function keeps its definition, which may be in read-only memory.
    cdef PyMethodDef **definition
    cdef PyMethodDef *original_definition
    cdef PyMethodDef own_definition

    cdef void copy_definition(self, PyMethodDef **definition) noexcept:
        self.definition, self.original_definition = definition, definition[0]
        self.own_definition = definition[0][0]

    cdef void attach(self) noexcept:
        if self.vectorcall:
            self.vectorcall[0] = <void *>call_function
        if self.definition:
            self.definition[0] = &self.own_definition

    cdef void detach(self) noexcept:
        if self.vectorcall:
            self.vectorcall[0] = self.original
        if self.definition:
            self.definition[0] = self.original_definition

    cdef inline object call(self, PyObject *first, PyObject **args, size_t count,
                            PyObject *keywords, FastCall original):
        # A method that was bound while the switch was on still comes here afterwards.
        if not self.route.is_on:
            return original(first, args, count, keywords)
        cdef double start = 0 if observer is None else perf_counter()
        result = self.route.offer(NULL if self.vectorcall else first, args,
                                  PyVectorcall_NARGS(count), keywords)
        cdef Reason reason = <Reason>result if type(result) is Reason else None
        if reason is not None:
            result = original(first, args, count, keywords)
        if start and observer is not None:
            observer(self.route.path, reason and reason.text, perf_counter() - start)
        return result


# HOOKS keeps these alive.
cdef PyObject *function_hooks[MOST_FUNCTIONS]
cdef PyObject *method_hooks[METHODS]


cdef object call_function(PyObject *function, PyObject **args, size_t count, PyObject *keywords):
    cdef int i = 0
    while <PyObject *>(<Hook>function_hooks[i]).target != function:
        i += 1
    cdef Hook hook = <Hook>function_hooks[i]
    return hook.call(function, args, count, keywords, <FastCall>hook.original)


cdef inline object call_method(int i, PyObject *array, PyObject **args, size_t count,
                               PyObject *keywords):
    cdef Hook hook = <Hook>method_hooks[i]
    return hook.call(array, args, count, keywords, <FastCall>hook.original)


# A method is not told which method it is, so each needs an entry point of its own.
cdef extern from *:
    """
    static PyObject *(*enter_method)(int, PyObject *, PyObject **, size_t, PyObject *);
    #define ENTRY(i) \\
        static PyObject *entry_##i(PyObject *a, PyObject **args, size_t count, PyObject *names) \\
        { return enter_method(i, a, args, count, names); }
    ENTRY(0) ENTRY(1) ENTRY(2) ENTRY(3) ENTRY(4) ENTRY(5) ENTRY(6) ENTRY(7) ENTRY(8)
    static void *method_entries[] = {
        entry_0, entry_1, entry_2, entry_3, entry_4, entry_5, entry_6, entry_7, entry_8
    };
    """
    object (*enter_method)(int i, PyObject *array, PyObject **args, size_t count, PyObject *names)
    void *method_entries[METHODS]

enter_method = call_method

# In older versions of NumPy, `repeat` takes its arguments as a tuple and a dict.
cdef Hook old_repeat = None


cdef object call_old_repeat(PyObject *array, PyObject *args, PyObject *options):
    cdef tuple values = <tuple>args, keywords = None
    if options:
        values, keywords = values + tuple((<dict>options).values()), tuple(<dict>options)
    return old_repeat.call(array, PySequence_Fast_ITEMS(values), PyTuple_GET_SIZE(args),
                           <PyObject *>keywords if options else NULL, pass_old_repeat)


cdef object pass_old_repeat(PyObject *array, PyObject **args, size_t count, PyObject *keywords):
    cdef tuple values = tuple([<object>args[i] for i in range(count)])
    cdef dict options = None
    if keywords:
        options = {name: <object>args[count + i] for i, name in enumerate(<tuple>keywords)}
    return (<TupleCall>old_repeat.original)(
        array, <PyObject *>values, <PyObject *>options if keywords else NULL
    )


cdef int keep(PyObject **hooks, Hook hook) noexcept:
    cdef int i = 0
    while hooks[i]:
        i += 1
    hooks[i] = <PyObject *>hook
    return i


cdef Hook hook_function(Hook hook):
    hook.original = PyVectorcall_Function(hook.target)
    if not hook.original:
        return None
    cdef char *function = <char *><PyObject *>hook.target
    hook.vectorcall = <void **>(function + type_of(hook.target).tp_vectorcall_offset)
    if PyCFunction_Check(hook.target):
        # The interpreter goes straight to a builtin's `ml_meth` if its flags are the usual ones.
        # That field must stay, since it is the function's hash. This flag changes nothing else.
        hook.copy_definition(&(<PyCFunctionObject *>function).m_ml)
        hook.own_definition.ml_flags |= METH_COEXIST
    keep(function_hooks, hook)
    return hook


cdef Hook hook_method(Hook hook):
    global old_repeat
    hook.copy_definition(&(<PyMethodDescrObject *>hook.target).d_method)
    hook.original = hook.own_definition.ml_meth
    cdef int flags = hook.own_definition.ml_flags
    if flags == METH_FASTCALL | METH_KEYWORDS:
        hook.own_definition.ml_meth = method_entries[keep(method_hooks, hook)]
    elif flags == METH_VARARGS | METH_KEYWORDS and hook.route.name == "repeat":
        old_repeat, hook.own_definition.ml_meth = hook, <void *>call_old_repeat
    else:
        return None
    return hook


def hook_for(Route route):
    """None if this NumPy lacks the name, or has something unknown there."""
    cdef Hook hook = Hook()
    hook.route = route
    if route.path != route.name:
        hook.target = vars(np.ndarray).get(route.name)
        return hook_method(hook) if type(hook.target) is MethodDescriptorType else None
    hook.target = getattr(np, route.name, None)
    is_known = PyCFunction_Check(hook.target) or type(hook.target).__module__ == "numpy"
    return hook_function(hook) if is_known else None
