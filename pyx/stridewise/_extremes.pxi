# min, max, argmin and argmax.

__all__ += ["argmax", "argmin", "max", "min"]

cdef extern from "stridewise/api.h" nogil:
    sw_status sw_extreme_value(const sw_array *out, const sw_array *source, bint largest)
    sw_status sw_extreme_position(const sw_array *out, const sw_array *source, bint largest)


cdef object extreme_value(a, axis, out, keepdims, bint largest):
    cdef cnp.ndarray x = as_array(a, True)
    cdef Reduction how
    plan_reduction(&how, x, axis, keepdims)
    cdef cnp.ndarray target = reduction_out(&how, out)
    if not suits_kernels(x, axis) or target is not None and not is_numeric(target.descr):
        return reduce_in_numpy(np.max if largest else np.min, &how, x, axis, out, {})
    target = reduction_target(&how, DTYPES[<int>how.source.type], target)
    cdef PyThreadState *state = release_gil(sw_items(&how.source))
    status = sw_extreme_value(&how.results, &how.source, largest)
    retake_gil(state)
    check(status)
    return deliver_number(target, out)


cdef object extreme_position(a, axis, out, keepdims, bint largest):
    cdef cnp.ndarray x = as_array(a, True)
    if axis is not None and type(axis) is not int:
        axis = index(axis)
    cdef Reduction how
    plan_reduction(&how, x, axis, keepdims)
    cdef cnp.ndarray target = reduction_out(&how, out)
    cdef cnp.dtype intp = DTYPES[<int>SW_I64]
    if (not suits_kernels(x, axis)
            or target is not None and not can_cast(target.descr, intp, cnp.NPY_SAFE_CASTING)):
        return reduce_in_numpy(np.argmax if largest else np.argmin, &how, x, axis, out, {})
    target = reduction_target(&how, intp, target, in_c_order=True)
    cdef PyThreadState *state = release_gil(sw_items(&how.source))
    status = sw_extreme_position(&how.results, &how.source, largest)
    retake_gil(state)
    check(status)
    return deliver_number(target, out)


def amax(a, axis=None, out=None, keepdims=False, initial=NO_VALUE, where=True):
    """The largest item, or NaN if there is one. Of equal items, it gives the first.

    Parameters
    ----------
    a : array_like
    axis : int or tuple of ints, optional
        The axes to reduce. The default is all of them.
    out : ndarray, optional
        Receives the result.
    keepdims : bool, optional
        Whether the reduced axes stay in the result, with size 1.
    initial, where
        NumPy's arguments, accepted at their defaults only.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.max([[1, 7], [3, 6]], axis=0)
    array([3, 7])
    """
    require_default("initial", initial, NO_VALUE)
    require_default("where", where, True)
    return extreme_value(a, axis, out, keepdims, True)


def amin(a, axis=None, out=None, keepdims=False, initial=NO_VALUE, where=True):
    """The smallest item, or NaN if there is one. Of equal items, it gives the first.

    Parameters
    ----------
    a : array_like
    axis : int or tuple of ints, optional
        The axes to reduce. The default is all of them.
    out : ndarray, optional
        Receives the result.
    keepdims : bool, optional
        Whether the reduced axes stay in the result, with size 1.
    initial, where
        NumPy's arguments, accepted at their defaults only.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.min([[1, 7], [3, 6]], axis=0)
    array([1, 6])
    """
    require_default("initial", initial, NO_VALUE)
    require_default("where", where, True)
    return extreme_value(a, axis, out, keepdims, False)


def argmax(a, axis=None, out=None, *, keepdims=False):
    """The index of the first largest item, or of the first NaN if there is one.

    Parameters
    ----------
    a : array_like
    axis : int, optional
        The axis to search along. By default, the index is into the flattened array.
    out : ndarray, optional
        Receives the result.
    keepdims : bool, optional
        Whether the reduced axes stay in the result, with size 1.

    Returns
    -------
    ndarray or scalar of intp

    Examples
    --------
    >>> sw.argmax([[1, 7], [3, 6]], axis=0)
    array([1, 0])
    """
    return extreme_position(a, axis, out, keepdims, True)


def argmin(a, axis=None, out=None, *, keepdims=False):
    """The index of the first smallest item, or of the first NaN if there is one.

    Parameters
    ----------
    a : array_like
    axis : int, optional
        The axis to search along. By default, the index is into the flattened array.
    out : ndarray, optional
        Receives the result.
    keepdims : bool, optional
        Whether the reduced axes stay in the result, with size 1.

    Returns
    -------
    ndarray or scalar of intp

    Examples
    --------
    >>> sw.argmin([[1, 7], [3, 6]], axis=0)
    array([0, 1])
    """
    return extreme_position(a, axis, out, keepdims, False)


# Functions defined as `min` and `max` would hide the builtins from every wrapper in this module.
# The compiler binds those by itself, so the public names are given only at run time.
amax.__name__ = amax.__qualname__ = "max"
amin.__name__ = amin.__qualname__ = "min"
globals().update(max=globals().pop("amax"), min=globals().pop("amin"))
