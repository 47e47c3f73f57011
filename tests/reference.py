"""Plain, slow twins of the public functions."""

import numpy as np


def is_float(dtype):
    return dtype.kind == "f" or dtype.name == "bfloat16"


def native(a):
    return a.copy() if a.dtype.isnative else a.astype(a.dtype.newbyteorder("="))


def ranks(a):
    """Equal items get equal ranks, and NaN and NaT get none."""
    if a.dtype.kind in "mM":
        missing, a = np.isnat(a), native(a).view("i8")
    else:
        a = a.astype("f8") if is_float(a.dtype) and a.itemsize < 8 else native(a)
        missing = a != a
    result = np.zeros(a.shape, "i8")
    result[~missing] = np.unique(a[~missing], return_inverse=True)[1]
    return result, missing


def argsort(a, axis=-1, descending=False, nans="last"):
    with np.errstate(invalid="ignore"):
        keys, missing = ranks(np.atleast_1d(a))
    keys = -keys if descending else keys
    keys[missing] = a.size if nans == "last" else -a.size
    return np.argsort(keys, axis, kind="stable")


def take(a, indices, axis):
    return np.take_along_axis(np.atleast_1d(a), indices, axis)


def scatter(grad, indices, shape, axis):
    result = np.zeros(shape, grad.dtype)
    np.put_along_axis(result, indices, grad, axis)
    return result


def align(x, y, axis):
    """Paddle's axis rule, as reshapes."""
    if axis == -1 or np.ndim(x) == 0 or np.ndim(y) == 0:
        return x, y
    pad = (1,) * (abs(x.ndim - y.ndim) - axis)
    return (x.reshape(x.shape + pad), y) if x.ndim < y.ndim else (x, y.reshape(y.shape + pad))


def widened(a):
    return a.astype("f8").astype(np.longdouble) if a.itemsize < 8 else a.astype(np.longdouble)


def sum_to(terms, shape):
    padded = (1,) * (terms.ndim - len(shape)) + tuple(shape)
    axes = tuple(i for i, size in enumerate(padded) if size == 1)
    return terms.sum(axes, keepdims=True).reshape(shape)


def sum_tiles(terms, x_shape, reps):
    sizes = (1,) * (terms.ndim - len(x_shape)) + x_shape
    reps = (1,) * (terms.ndim - len(reps)) + reps
    split = terms.reshape([n for pair in zip(reps, sizes, strict=True) for n in pair])
    return split.sum(tuple(range(0, split.ndim, 2))).reshape(x_shape)


def sum_repeats(terms, x_shape, repeats, axis):
    result = np.zeros(x_shape, terms.dtype)
    owners = np.repeat(np.arange(result.size).reshape(x_shape), repeats, axis)
    np.add.at(result.reshape(-1), owners.ravel(), terms.ravel())
    return result


def derivatives(name, g, x, y):
    if name in ("maximum", "minimum"):
        x_wins, y_wins = (x > y, y > x) if name == "maximum" else (x < y, y < x)
        tie = np.where(x == y, g / 2, 0)
        return np.where(x_wins, g, tie), np.where(y_wins, g, tie)
    if name == "power":
        return (
            np.where(y == 0, 0, g * y * x ** (y - 1)),
            np.where((x == 0) & (y >= 0), 0, g * x**y * np.log(x)),
        )
    return {
        "add": lambda: (g, g),
        "subtract": lambda: (g, -g),
        "multiply": lambda: (g * y, g * x),
        "divide": lambda: (g / y, -g * ((x / y) / y)),
        "remainder": lambda: (g, -g * np.floor_divide(x, y)),
    }[name]()
