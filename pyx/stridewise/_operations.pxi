# The arithmetic operations and their gradients, by name.

__all__ += [
    "add", "add_grad", "divide", "divide_grad", "floor_divide", "maximum", "maximum_grad",
    "minimum", "minimum_grad", "multiply", "multiply_grad", "power", "power_grad", "remainder",
    "remainder_grad", "subtract", "subtract_grad",
]

cdef Operation ADD = Operation("add")


def add(x, y, /, out=None, *, axis=-1, dtype=None,
        where=True, casting="same_kind", order="K", subok=True, signature=None):
    """`x + y`, item by item, with broadcasting.

    Parameters
    ----------
    x, y : array_like
    out : ndarray, optional
        Receives the result, converted as in NumPy. It may be an operand, or overlap one.
    axis : int
        The axis of the operand of higher rank at which the other one starts. The default, -1, lines
        their shapes up from the right, as NumPy does.
    dtype : dtype, optional
        The type to compute in. The default is NumPy's for these operands.
    where, casting, order, subok, signature
        NumPy's arguments, accepted at their defaults only.

    Returns
    -------
    ndarray or scalar
        In the memory order of the operands.

    Examples
    --------
    >>> sw.add(np.zeros((2, 3)), [1, 2], axis=0)
    array([[1., 1., 1.],
           [2., 2., 2.]])
    """
    require_ufunc_defaults(where, casting, order, subok, signature)
    return ADD.apply(x, y, out, axis, dtype)


def add_grad(grad, x, y, *, axis=-1, needs=(True, True)):
    """The gradients `(dx, dy)` of `add`: `grad`, summed over the axes that were broadcast.

    Parameters
    ----------
    grad : array_like
        The gradient of the forward result, in its shape.
    x, y : array_like
        The real operands of the forward call.
    axis : int
        As in the forward call.
    needs : pair of bools
        Whether `dx` and `dy` are wanted.

    Returns
    -------
    dx, dy : ndarray or None
        Each in the shape and dtype of its operand. An operand that `needs` leaves out, or that is
        an integer or a bool, gets None and costs nothing.

    Examples
    --------
    >>> sw.add_grad(np.ones((2, 2)), np.ones((2, 2)), np.ones(2), needs=(False, True))
    (None, array([2., 2.]))
    """
    return ADD.differentiate(grad, x, y, axis, needs)


cdef Operation SUBTRACT = Operation("subtract")


def subtract(x, y, /, out=None, *, axis=-1, dtype=None,
             where=True, casting="same_kind", order="K", subok=True, signature=None):
    """`x - y`.

    Parameters
    ----------
    x, y, out, axis, dtype
        As in `add`.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.subtract([5, 7], 2)
    array([3, 5])
    """
    require_ufunc_defaults(where, casting, order, subok, signature)
    return SUBTRACT.apply(x, y, out, axis, dtype)


def subtract_grad(grad, x, y, *, axis=-1, needs=(True, True)):
    """The gradients of `subtract`: `grad` and `-grad`.

    Parameters
    ----------
    grad, x, y, axis, needs
        As in `add_grad`.

    Returns
    -------
    dx, dy : ndarray or None

    Examples
    --------
    >>> sw.subtract_grad([1.0, 2.0], [5.0, 7.0], [2.0])
    (array([1., 2.]), array([-3.]))
    """
    return SUBTRACT.differentiate(grad, x, y, axis, needs)


cdef Operation MULTIPLY = Operation("multiply")


def multiply(x, y, /, out=None, *, axis=-1, dtype=None,
             where=True, casting="same_kind", order="K", subok=True, signature=None):
    """`x * y`.

    Parameters
    ----------
    x, y, out, axis, dtype
        As in `add`.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.multiply([5, 7], 2)
    array([10, 14])
    """
    require_ufunc_defaults(where, casting, order, subok, signature)
    return MULTIPLY.apply(x, y, out, axis, dtype)


def multiply_grad(grad, x, y, *, axis=-1, needs=(True, True)):
    """The gradients of `multiply`: `grad * y` and `grad * x`.

    Parameters
    ----------
    grad, x, y, axis, needs
        As in `add_grad`.

    Returns
    -------
    dx, dy : ndarray or None

    Examples
    --------
    >>> sw.multiply_grad([1.0, 1.0], [5.0, 7.0], [2.0])
    (array([2., 2.]), array([12.]))
    """
    return MULTIPLY.differentiate(grad, x, y, axis, needs)


cdef Operation DIVIDE = Operation("divide")


def divide(x, y, /, out=None, *, axis=-1, dtype=None,
           where=True, casting="same_kind", order="K", subok=True, signature=None):
    """`x / y`.

    Parameters
    ----------
    x, y, out, axis, dtype
        As in `add`.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.divide([5, 7], 2)
    array([2.5, 3.5])
    """
    require_ufunc_defaults(where, casting, order, subok, signature)
    return DIVIDE.apply(x, y, out, axis, dtype)


def divide_grad(grad, x, y, *, axis=-1, needs=(True, True)):
    """The gradients of `divide`: `grad / y` and `-grad * ((x / y) / y)`.

    Parameters
    ----------
    grad, x, y, axis, needs
        As in `add_grad`.

    Returns
    -------
    dx, dy : ndarray or None

    Examples
    --------
    >>> sw.divide_grad([1.0], [8.0], [2.0])
    (array([0.5]), array([-2.]))
    """
    return DIVIDE.differentiate(grad, x, y, axis, needs)


cdef Operation FLOOR_DIVIDE = Operation("floor_divide")


def floor_divide(x, y, /, out=None, *, axis=-1, dtype=None,
                 where=True, casting="same_kind", order="K", subok=True, signature=None):
    """`x // y`. An integer divisor of 0 raises ZeroDivisionError.

    Parameters
    ----------
    x, y, out, axis, dtype
        As in `add`.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.floor_divide([7, -7], 2)
    array([ 3, -4])
    """
    require_ufunc_defaults(where, casting, order, subok, signature)
    return FLOOR_DIVIDE.apply(x, y, out, axis, dtype)


cdef Operation REMAINDER = Operation("remainder")


def remainder(x, y, /, out=None, *, axis=-1, dtype=None,
              where=True, casting="same_kind", order="K", subok=True, signature=None):
    """`x % y`. An integer divisor of 0 raises ZeroDivisionError.

    Parameters
    ----------
    x, y, out, axis, dtype
        As in `add`.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.remainder([7, -7], 3)
    array([1, 2])
    """
    require_ufunc_defaults(where, casting, order, subok, signature)
    return REMAINDER.apply(x, y, out, axis, dtype)


def remainder_grad(grad, x, y, *, axis=-1, needs=(True, True)):
    """The gradients of `remainder`: `grad` and `-grad * (x // y)`.

    Parameters
    ----------
    grad, x, y, axis, needs
        As in `add_grad`.

    Returns
    -------
    dx, dy : ndarray or None

    Examples
    --------
    >>> sw.remainder_grad([1.0], [7.0], [3.0])
    (array([1.]), array([-2.]))
    """
    return REMAINDER.differentiate(grad, x, y, axis, needs)


cdef Operation MAXIMUM = Operation("maximum")


def maximum(x, y, /, out=None, *, axis=-1, dtype=None,
            where=True, casting="same_kind", order="K", subok=True, signature=None):
    """The larger of `x` and `y`, or NaN if either is.

    Parameters
    ----------
    x, y, out, axis, dtype
        As in `add`.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.maximum([-1.0, 2.0, np.nan], 0)
    array([ 0.,  2., nan])
    """
    require_ufunc_defaults(where, casting, order, subok, signature)
    return MAXIMUM.apply(x, y, out, axis, dtype)


def maximum_grad(grad, x, y, *, axis=-1, needs=(True, True)):
    """The gradients of `maximum`: `grad` to the larger, half to each in a tie, 0 beside a NaN.

    Parameters
    ----------
    grad, x, y, axis, needs
        As in `add_grad`.

    Returns
    -------
    dx, dy : ndarray or None

    Examples
    --------
    >>> sw.maximum_grad([1.0, 1.0], [3.0, 2.0], [2.0])
    (array([1. , 0.5]), array([0.5]))
    """
    return MAXIMUM.differentiate(grad, x, y, axis, needs)


cdef Operation MINIMUM = Operation("minimum")


def minimum(x, y, /, out=None, *, axis=-1, dtype=None,
            where=True, casting="same_kind", order="K", subok=True, signature=None):
    """The smaller of `x` and `y`, or NaN if either is.

    Parameters
    ----------
    x, y, out, axis, dtype
        As in `add`.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.minimum([-1, 2], 0)
    array([-1,  0])
    """
    require_ufunc_defaults(where, casting, order, subok, signature)
    return MINIMUM.apply(x, y, out, axis, dtype)


def minimum_grad(grad, x, y, *, axis=-1, needs=(True, True)):
    """The gradients of `minimum`: `grad` to the smaller, half to each in a tie, 0 beside a NaN.

    Parameters
    ----------
    grad, x, y, axis, needs
        As in `add_grad`.

    Returns
    -------
    dx, dy : ndarray or None

    Examples
    --------
    >>> sw.minimum_grad([1.0, 1.0], [3.0, 1.0], [2.0])
    (array([0., 1.]), array([1.]))
    """
    return MINIMUM.differentiate(grad, x, y, axis, needs)


cdef Operation POWER = Operation("power")


def power(x, y, /, out=None, *, axis=-1, dtype=None,
          where=True, casting="same_kind", order="K", subok=True, signature=None):
    """`x ** y`. An integer to a negative integer power raises ValueError.

    Parameters
    ----------
    x, y, out, axis, dtype
        As in `add`.

    Returns
    -------
    ndarray or scalar

    Examples
    --------
    >>> sw.power([2, 3], 3)
    array([ 8, 27])
    """
    require_ufunc_defaults(where, casting, order, subok, signature)
    return POWER.apply(x, y, out, axis, dtype)


def power_grad(grad, x, y, *, axis=-1, needs=(True, True)):
    """The gradients of `power`: `grad * y * x**(y - 1)` and `grad * x**y * log(x)`.

    `dx` is 0 where `y == 0`, and `dy` where `x == 0` and `y >= 0`.

    Parameters
    ----------
    grad, x, y, axis, needs
        As in `add_grad`.

    Returns
    -------
    dx, dy : ndarray or None

    Examples
    --------
    >>> sw.power_grad([1.0], [3.0], 2)
    (array([6.]), None)
    """
    return POWER.differentiate(grad, x, y, axis, needs)
