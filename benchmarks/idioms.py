"""How each library does each case, in its best idiom."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.cases import Array, Case, Shape

Call = Callable[..., Any]


def summed_axes(shape: Shape, target: Shape) -> tuple[int, ...]:
    padded = (1,) * (len(shape) - len(target)) + tuple(target)
    return tuple(axis for axis, size in enumerate(padded) if size != shape[axis])


def sum_to(terms: Array, shape: Shape) -> Array:
    return (
        terms if terms.shape == shape else terms.sum(summed_axes(terms.shape, shape)).reshape(shape)
    )


def share(own: Array, other: Array, g: Array) -> Array:
    return g * (own > other) + g / 2 * (own == other)


DERIVATIVES: dict[str, Call] = {
    "add": lambda g, x, y: (
        g.copy() if g.shape == x.shape else g,
        g.copy() if g.shape == y.shape else g,
    ),
    "subtract": lambda g, x, y: (g.copy() if g.shape == x.shape else g, -g),
    "multiply": lambda g, x, y: (g * y, g * x),
    "divide": lambda g, x, y: (g / y, -g * (x / y) / y),
    "remainder": lambda g, x, y: (g.copy() if g.shape == x.shape else g, -g * (x // y)),
    "maximum": lambda g, x, y: (share(x, y, g), share(y, x, g)),
    "minimum": lambda g, x, y: (share(y, x, g), share(x, y, g)),
    "power": lambda g, x, y: (g * y * x ** (y - 1), g * x**y * np.log(x)),
}


def numpy_gradient(name: str) -> Call:
    def gradient(g: Array, x: Array, y: Array) -> tuple[Array, Array]:
        dx, dy = DERIVATIVES[name](g, x, y)
        return (
            sum_to(dx, x.shape).astype(x.dtype, copy=False),
            sum_to(dy, y.shape).astype(y.dtype, copy=False),
        )

    return gradient


def numpy_scatter(grad: Array, indices: Array, shape: Shape, axis: int) -> Array:
    result = (np.empty if shape == grad.shape else np.zeros)(shape, grad.dtype)
    np.put_along_axis(result, indices, grad, axis)
    return result


def numpy_like(xp: Any, case: Case) -> Call:
    """The cases that NumPy, JAX and stridewise spell alike."""
    name, argument = case.operation, case.argument
    if name == "transpose":
        function = getattr(xp, "ascontiguousarray", None) or xp.copy
        return lambda x: function(x.transpose(argument))
    function = getattr(xp, name)
    if name == "repeat":
        count, axis = argument
        return lambda x: function(x, count, axis)
    if name in ("tile", "argsort", "sort", "sum", "top_k", "expand", "expand_grad"):
        return lambda x: function(x, argument)
    if name == "argsort_grad":
        return lambda grad, indices: function(grad, indices, argument)
    return function


def numpy(case: Case) -> Call:
    name, argument = case.operation, case.argument
    if name == "expand":
        return lambda x: np.broadcast_to(x, argument).copy()
    if name == "expand_grad":
        return lambda grad: sum_to(grad, argument)
    if name == "argsort_grad":
        return lambda grad, indices: numpy_scatter(grad, indices, grad.shape, argument)
    return numpy_gradient(name[:-5]) if name.endswith("_grad") else numpy_like(np, case)


def numpy_stable(case: Case) -> Call | None:
    if case.operation not in ("argsort", "sort"):
        return None
    return lambda x: getattr(np, case.operation)(x, case.argument, stable=True)


def numpy_out(case: Case, out: Array) -> Call | None:
    name, argument = case.operation, case.argument
    if name in ("expand", "transpose"):
        return lambda x: np.copyto(out, x if name == "expand" else x.transpose(argument))
    if name == "tile":
        pairs = [n for pair in zip(argument, case.shape, strict=True) for n in pair]
        view, source = out.reshape(pairs), [n for size in case.shape for n in (1, size)]
        return lambda x: np.copyto(view, x.reshape(source))
    if name == "repeat":
        count, axis = argument
        view = out.reshape(*case.shape[: axis + 1], count, *case.shape[axis + 1 :])
        return lambda x: np.copyto(view, np.expand_dims(x, axis + 1))
    if case.family == "arithmetic":
        return lambda x, y: getattr(np, name)(x, y, out)
    return None


def stridewise(case: Case) -> Call:
    import stridewise as sw

    return numpy_like(sw, case)


def stridewise_out(case: Case, out: Array) -> Call | None:
    import stridewise as sw

    name, argument = case.operation, case.argument
    if name == "transpose":
        return lambda x: sw.copyto(out, x.transpose(argument))
    if name == "top_k" or name.endswith("_grad"):
        return None
    function = getattr(sw, name)
    if name in ("expand", "tile", "argsort", "sort", "sum", "repeat"):
        rest = argument if name == "repeat" else (argument,)
        return lambda x: function(x, *rest, out=out)
    return lambda x, y: function(x, y, out)


def tensor_library(xp: Any, case: Case, own: dict[str, Call]) -> Call:
    """The cases that PyTorch and Paddle spell alike, and those in `own`."""
    name, argument = case.operation, case.argument
    shared: dict[str, Call] = {
        "expand": lambda x: x.expand(argument).contiguous(),
        "tile": lambda x: x.tile(argument),
        "repeat": lambda x: x.repeat_interleave(*argument),
        "argsort": lambda x: x.argsort(argument),
        "sort": lambda x: x.sort(argument),
        "top_k": lambda x: x.topk(argument),
        "sum": lambda x: x.sum(argument),
        "expand_grad": lambda g: g.sum(summed_axes(case.shape, argument)),
        "power": xp.pow,
    }
    if name in shared | own:
        return (shared | own)[name]
    if not name.endswith("_grad"):
        return getattr(xp, name)

    def reduced(terms: Any, like: Any) -> Any:
        axes = summed_axes(tuple(terms.shape), tuple(like.shape))
        return terms.sum(axes) if axes else terms

    derivative = DERIVATIVES[name[:-5]]
    return lambda g, x, y: tuple(map(reduced, derivative(g, x, y), (x, y)))


def torch(case: Case) -> tuple[Call, Call]:
    import torch

    def convert(a: Array) -> Any:
        is_bfloat16 = a.dtype.name == "bfloat16"
        return torch.tensor(a.view("i2")).view(torch.bfloat16) if is_bfloat16 else torch.tensor(a)

    own: dict[str, Call] = {
        "transpose": lambda x: x.permute(case.argument).contiguous(),
        "argsort_grad": lambda g, indices: torch.empty_like(g).scatter_(case.argument, indices, g),
    }
    return convert, tensor_library(torch, case, own)


def paddle(case: Case) -> tuple[Call, Call]:
    import paddle

    own: dict[str, Call] = {
        "transpose": lambda x: x.transpose(case.argument).contiguous(),
        "argsort_grad": lambda g, i: paddle.empty_like(g).put_along_axis_(i, g, case.argument),
    }
    return paddle.to_tensor, tensor_library(paddle, case, own)


def jax(case: Case) -> tuple[Call, Call]:
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    name, argument = case.operation, case.argument
    own: dict[str, Call] = {
        "expand": lambda x: jnp.broadcast_to(x, argument),
        "top_k": lambda x: jax.lax.top_k(x, argument),
        "expand_grad": lambda g: g.sum(summed_axes(case.shape, argument)),
        "argsort_grad": lambda g, i: jnp.put_along_axis(
            jnp.zeros_like(g), i, g, argument, inplace=False
        ),
    }
    if name in own or not name.endswith("_grad"):
        function = jax.jit(own.get(name) or numpy_like(jnp, case))
    else:
        function = jax.jit(lambda g, x, y: jax.vjp(getattr(jnp, name[:-5]), x, y)[1](g))
    return jnp.asarray, lambda *arrays: jax.block_until_ready(function(*arrays))


def polars(case: Case) -> tuple[Call, Call] | None:
    import polars

    if case.operation != "argsort" or len(case.shape) != 1 or case.dtype == "bf2":
        return None
    return polars.Series, polars.Series.arg_sort


PEERS = {"PyTorch": torch, "Paddle": paddle, "JAX": jax, "Polars": polars}
