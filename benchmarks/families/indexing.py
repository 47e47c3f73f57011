"""Gathers, scatters and histograms. The argument of a case is its axis."""

import math
from typing import Any

from benchmarks.cases import Case, Operation
from benchmarks.inputs import Array
from benchmarks.maker import DTYPES, Maker

FAMILY = "take, add_at, bincount"


def along(axis: int, indices: Any) -> tuple[Any, ...]:
    return (*(slice(None),) * axis, indices)


def torch_take(torch: Any, a: Any, indices: Any, axis: int) -> Any:
    indices = indices if indices.dtype in (torch.int32, torch.int64) else indices.int()
    return a.index_select(axis, indices.flatten())


def paddle_take(paddle: Any, a: Any, indices: Any, axis: int) -> Any:
    if indices.dtype not in (paddle.int32, paddle.int64):
        raise TypeError("Paddle reads no other indices, and does not always say so")
    return paddle.gather(a, indices, axis)


def put_along_axis(xp: Any, a: Array, indices: Array, values: Array, axis: int) -> Array:
    xp.put_along_axis(a, indices, values, axis)
    return a


def our_add_at(sw: Any, a: Array, indices: Array, values: Array, axis: int) -> Array:
    sw.add_at(a, indices, values, axis)
    return a


def numpy_add_at(np: Any, a: Array, indices: Array, values: Array, axis: int) -> Array:
    np.add.at(a, along(axis, indices), values)
    return a


def bincount(xp: Any, x: Any, *rest: Any) -> Any:
    return xp.bincount(x, *rest[:-1])


OPERATIONS = {
    "take": Operation(
        FAMILY,
        lambda xp, a, indices, axis: xp.take(a, indices, axis),
        peers={
            "PyTorch": torch_take,
            "Paddle": paddle_take,
            "JAX": lambda jnp, a, indices, axis: jnp.take(a, indices, axis, mode="clip"),
            "Polars": lambda _, a, indices, axis: a.gather(indices),
        },
        ours_out=lambda sw, a, indices, axis, out: sw.take(a, indices, axis, out),
        numpy_out=lambda np, a, indices, axis, out: np.take(a, indices, axis, out),
    ),
    "take_along_axis": Operation(
        FAMILY,
        lambda xp, a, indices, axis: xp.take_along_axis(a, indices, axis),
        peers={
            "PyTorch": lambda _, a, indices, axis: a.gather(axis, indices),
            "JAX": lambda jnp, a, indices, axis: jnp.take_along_axis(a, indices, axis, "clip"),
        },
    ),
    "put_along_axis": Operation(
        FAMILY,
        put_along_axis,
        peers={"PyTorch": lambda _, a, indices, values, axis: a.scatter_(axis, indices, values)},
    ),
    "add_at": Operation(
        FAMILY,
        our_add_at,
        numpy_add_at,
        {
            "PyTorch": lambda _, a, indices, values, axis: a.index_add_(axis, indices, values),
            "JAX": lambda _, a, indices, values, axis: a.at[along(axis, indices)].add(values),
        },
        rounds=True,
    ),
    "bincount": Operation(
        FAMILY, bincount, peers=dict.fromkeys(["PyTorch", "Paddle"], bincount), rounds=True
    ),
}

MAIN = [
    Case("take", "f8 5M; i8 5M below 5M", 0),
    Case("take", "f4 (50257, 768); i8 8192 below 50257", 0),
    Case("take", "f4 (1M, 3); i4 1M below 1M", 0),
    Case("take", "f4 256; u1 (2000, 2000)", 0),
    Case("take_along_axis", "f4 (2048, 1024); i8 (2048, 1024) below 1024", 1),
    Case("add_at", "f4 (50257, 768); i8 8192 below 50257; f4 (8192, 768)", 0),
    Case("add_at", "f8 1000; i8 5M below 1000; f8 5M", 0),
    Case("bincount", "u1 8M"),
    Case("bincount", "i8 5M below 500000; f8 5M"),
]
OTHERS = [
    Case("take", "i4 300000; i8 2M below 300000", 0),
    Case("take", "f8 5000; i4 100000 below 5000", 0),
    Case("take", "u1 256; u1 (1080, 1920, 3)", 0),
    Case("take", "u1 (200, 3); u1 (1080, 1920) below 200", 0),
    Case("take", "f4 (100000, 32); i8 200000 below 100000", 0),
    Case("take", "f8 (200000, 12); i8 5 below 12", 1),
    Case("take", "f4 (64, 1000, 20); i8 700 below 1000", 1),
    Case("take", "f8 (2000, 1000) fortran; i8 1000 below 2000", 0),
    Case("take_along_axis", "f8 (2000, 1000); i8 (2000, 1000) below 2000", 0),
    Case("take_along_axis", "f4 (400000, 5); i8 (400000, 5) below 5", 1),
    Case("take_along_axis", "f4 (4096, 1000); i8 (4096, 1) below 1000", 1),
    Case("put_along_axis", "f4 (2000, 1000); i8 (2000, 1000) below 1000; f4 (2000, 1000)", 1),
    Case("put_along_axis", "f4 (2000, 1000); i8 (2000, 1000) below 2000; f4 (2000, 1000)", 0),
    Case("put_along_axis", "f8 3M; i8 3M below 3M; f8 3M", 0),
    Case("add_at", "f4 2M; i8 2M below 2M; f4 2M", 0),
    Case("add_at", "f4 (100000, 3); i4 600000 below 100000; f4 (600000, 3)", 0),
    Case("add_at", "f4 (20000, 64); i8 100000 below 20000; f4 (100000, 64)", 0),
    Case("add_at", "f8 (10, 50); i8 100000 below 10; f8 (100000, 50)", 0),
    Case("add_at", "i8 (500, 300); i8 2000 below 300; i8 (500, 2000)", 1),
    Case("bincount", "i8 4M below 10"),
    Case("bincount", "i4 4M below 20000; f4 4M"),
    Case("bincount", "i8 3M below 1M"),
    Case("bincount", "i8 50000 below 100"),
    Case("take", "f8 100; i8 10 below 100", 0, family="tiny"),
    Case("bincount", "i8 50 below 10", family="tiny"),
]


def growing(items: int) -> list[Case]:
    rows, few = max(1, items // 1000), max(1, items // 256)
    matrix = f"({rows}, 1000)"
    return [
        Case("take", f"f8 {items}; i8 {items} below {items}", 0),
        Case("take_along_axis", f"f4 {matrix}; i8 {matrix} below 1000", 1),
        Case("put_along_axis", f"f4 {matrix}; i8 {matrix} below 1000; f4 {matrix}", 1),
        Case("add_at", f"f4 ({few}, 256); i8 {few} below {few}; f4 ({few}, 256)", 0),
        Case("add_at", f"f8 {items}; i8 {items} below {items}; f8 {items}", 0),
        Case("bincount", f"i8 {items} below 1000"),
    ]


def random_case(m: Maker) -> Case:
    name = m.pick([*OPERATIONS, "take"])
    shape = m.shape(1)
    axis = m.axis(shape)
    length = m.up_to(4 * shape[axis])
    if name == "bincount":
        shape, length = (math.prod(shape),), m.up_to(m.items)
    kinds = ["i8", "i8", "i4", *(["u2"] * (length <= 1 << 16)), *(["u1"] * (length <= 1 << 8))]
    indices = m.array(
        shape if name.endswith("axis") or name == "bincount" else (shape[axis],),
        m.pick(kinds),
        f"below {length}",
    )
    if name == "bincount":
        return Case(name, indices + m.pick(["", f"; {m.array(shape, m.pick(['f4', 'f8']))}"]))
    # Narrow floats that are added one by one drift too far for the result to be checked.
    dtype = m.pick(["i4", "i8", "f4", "f8"] if name == "add_at" else DTYPES)
    table_shape = (*shape[:axis], length, *shape[axis + 1 :])
    if name.startswith("take"):
        return Case(name, f"{m.array(table_shape, dtype)}; {indices}", axis)
    return Case(name, f"{dtype} {table_shape}; {indices}; {m.array(shape, dtype)}", axis)
