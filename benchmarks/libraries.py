"""The libraries that are timed: how each is loaded, and how it takes a NumPy array."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from benchmarks.cases import Case, Idiom, Operation, parts
from benchmarks.families import OPERATIONS
from benchmarks.inputs import Array

Call = Callable[..., Any]


def is_dense(a: Array) -> bool:
    return a.flags.c_contiguous


@dataclass(frozen=True)
class Library:
    module: str
    convert: Callable[[Any, Array], Any] = lambda module, a: a
    # Converting any other array would rearrange it, and so do part of the work off the clock.
    keeps_layout: Callable[[Array], bool] = lambda a: True


def to_torch(torch: Any, a: Array) -> Any:
    if a.dtype.name == "bfloat16":
        return torch.from_numpy(a.view("i2")).view(torch.bfloat16)
    return torch.from_numpy(a)


def to_jax(jnp: Any, a: Array) -> Any:
    importlib.import_module("jax").config.update("jax_enable_x64", True)
    return jnp.asarray(a)


def to_polars(polars: Any, a: Array) -> Any:
    if a.ndim != 1 or a.dtype.kind == "V":
        raise TypeError("a series has one axis")
    return polars.Series(a.tolist() if a.dtype.kind == "T" else a)


PEERS = {
    "NumPy, stable": Library("numpy"),
    "PyTorch": Library("torch", to_torch, lambda a: min(a.strides, default=0) >= 0),
    "Paddle": Library("paddle", lambda paddle, a: paddle.to_tensor(a), is_dense),
    "JAX": Library("jax.numpy", to_jax, is_dense),
    "Polars": Library("polars", to_polars, is_dense),
    "pandas": Library("pandas"),
    "bottleneck": Library("bottleneck"),
}


def under_jit(idiom: Idiom, jnp: Any, argument: Any) -> Call:
    jax = importlib.import_module("jax")
    compiled = jax.jit(lambda *arrays: idiom(jnp, *arrays, argument))
    return lambda _, *given: jax.block_until_ready(compiled(*given[:-1]))


def timed_call(
    name: str, operation: Operation, case: Case, inputs: list[tuple[Any, ...]], out: bool = False
) -> tuple[Call, list[tuple[Any, ...]]] | None:
    """A call and the arguments that it takes in turn, or None if the library has no such call.

    `name` is a peer, "NumPy" or "stridewise". With `out`, the last two write to a ready array.
    """
    numpy = operation.numpy or operation.ours
    own = {"stridewise": operation.ours, "NumPy": numpy}
    own_out = {"stridewise": operation.ours_out, "NumPy": operation.numpy_out}
    idiom = (own_out if out else operation.peers | own).get(name)
    if idiom is None:
        return None
    library = PEERS.get(name) or Library(name.lower())
    if not all(library.keeps_layout(a) for a in inputs[0] if isinstance(a, np.ndarray)):
        return None
    module = importlib.import_module(library.module)
    convert, rest = partial(library.convert, module), [case.argument]
    if out:
        rest.append(np.ones_like(parts(numpy(np, *inputs[0], case.argument))[0], order="C"))
    turns = [
        (module, *(convert(a) if isinstance(a, np.ndarray) else a for a in turn), *rest)
        for turn in inputs
    ]
    return under_jit(idiom, module, case.argument) if name == "JAX" else idiom, turns


def our_call(case: Case) -> tuple[Call, list[tuple[Any, ...]]]:
    operation = OPERATIONS[case.operation]
    timed = timed_call("stridewise", operation, case, operation.inputs(case))
    assert timed
    return timed
