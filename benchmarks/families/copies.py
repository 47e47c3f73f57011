"""expand, tile, repeat and plain copies."""

from typing import Any

from benchmarks.cases import Case, Operation
from benchmarks.inputs import Array, Shape, dtype_named
from benchmarks.maker import DTYPES, Maker


def tile_into(xp: Any, x: Array, reps: Shape, out: Array) -> None:
    pairs = [n for pair in zip(reps, x.shape, strict=True) for n in pair]
    xp.copyto(out.reshape(pairs), x.reshape([n for size in x.shape for n in (1, size)]))


def repeat_into(xp: Any, x: Array, how: tuple[int, int], out: Array) -> None:
    count, axis = how
    view = out.reshape(*x.shape[: axis + 1], count, *x.shape[axis + 1 :])
    xp.copyto(view, xp.expand_dims(x, axis + 1))


def copy_to(xp: Any, dst: Array, src: Array, _: None) -> Array:
    xp.copyto(dst, src, "unsafe")
    return dst


def tensor_libraries(idiom: Any) -> dict[str, Any]:
    return {"PyTorch": idiom, "Paddle": idiom}


OPERATIONS = {
    "expand": Operation(
        "copies",
        lambda sw, x, shape: sw.expand(x, shape),
        lambda np, x, shape: np.broadcast_to(x, shape).copy(),
        {
            **tensor_libraries(lambda _, x, shape: x.expand(shape).clone().contiguous()),
            "PyTorch": lambda _, x, shape: x.new_empty(shape).copy_(x),
            "JAX": lambda jnp, x, shape: jnp.broadcast_to(x, shape),
        },
        ours_out=lambda sw, x, shape, out: sw.expand(x, shape, out=out),
        numpy_out=lambda np, x, shape, out: np.copyto(out, x),
    ),
    "expand_as": Operation(
        "copies",
        lambda sw, x, other, _: sw.expand_as(x, other),
        lambda np, x, other, _: np.broadcast_to(x, other.shape).copy(),
    ),
    "tile": Operation(
        "copies",
        lambda xp, x, reps: xp.tile(x, reps),
        peers=dict.fromkeys(["PyTorch", "Paddle", "JAX"], lambda xp, x, reps: xp.tile(x, reps)),
        ours_out=lambda sw, x, reps, out: sw.tile(x, reps, out=out),
        numpy_out=tile_into,
    ),
    # The argument is the count and the axis.
    "repeat": Operation(
        "copies",
        lambda xp, x, how: xp.repeat(x, *how),
        peers={
            **tensor_libraries(lambda _, x, how: x.repeat_interleave(*how)),
            "JAX": lambda jnp, x, how: jnp.repeat(x, *how),
        },
        ours_out=lambda sw, x, how, out: sw.repeat(x, *how, out=out),
        numpy_out=repeat_into,
    ),
    "repeat each": Operation(
        "copies",
        lambda xp, x, counts, axis: xp.repeat(x, counts, axis),
        peers=tensor_libraries(lambda _, x, counts, axis: x.repeat_interleave(counts, axis)),
    ),
    "transpose": Operation(
        "copies",
        lambda xp, x, axes: xp.ascontiguousarray(x.transpose(axes)),
        peers={
            "PyTorch": lambda _, x, axes: x.permute(axes).contiguous(),
            "Paddle": lambda _, x, axes: x.transpose(axes).contiguous(),
            "JAX": lambda jnp, x, axes: jnp.copy(x.transpose(axes)),
        },
        ours_out=lambda xp, x, axes, out: xp.copyto(out, x.transpose(axes)),
        numpy_out=lambda xp, x, axes, out: xp.copyto(out, x.transpose(axes)),
    ),
    "ascontiguousarray": Operation("copies", lambda xp, x, dtype: xp.ascontiguousarray(x, dtype)),
    "copyto": Operation("copies", copy_to),
}

MAIN = [
    Case("expand", "f4 (1, 1024)", (1024, 1024)),
    Case("expand", "f4 (1, 4096)", (4096, 4096)),
    Case("expand", "f4 (4096, 1)", (4096, 4096)),
    Case("expand", "f4 (2M, 1)", (2000000, 3)),
    Case("expand", "u1 (1080, 1920, 1)", (1080, 1920, 3)),
    Case("expand", "f4 (1, 3)", (2000000, 3)),
    Case("expand", "f2 (4, 8, 1, 2048, 128)", (4, 8, 4, 2048, 128)),
    Case("tile", "f4 3", (2000000,)),
    Case("tile", "f4 (512, 512)", (4, 4)),
    Case("tile", "f8 (1024, 1024)", (4, 4)),
    Case("tile", "f4 (500000, 2)", (1, 4)),
    Case("repeat", "f4 3M", (2, 0)),
    Case("transpose", "f4 (4096, 4096)", (1, 0)),
    Case("transpose", "f8 (3000, 3000)", (1, 0)),
    Case("transpose", "u1 (1080, 1920, 3)", (2, 0, 1)),
    Case("transpose", "u1 (3, 1080, 1920)", (1, 2, 0)),
    Case("transpose", "f4 (32, 64, 56, 56)", (0, 2, 3, 1)),
    Case("expand", "f4 (1, 4)", (3, 4), family="tiny"),
    Case("tile", "f4 (2, 3)", (2, 2), family="tiny"),
]
OTHERS = [
    Case("expand", "f8 (1, 777)", (3000, 777)),
    Case("expand", "i2 (900000, 1)", (900000, 7)),
    Case("expand", "f4 (1, 11)", (400000, 11)),
    Case("expand", "i8 (6000, 1)", (6000, 2500)),
    Case("expand", "u1 (3M, 1)", (3000000, 16)),
    Case("tile", "i2 (700000, 5)", (1, 3)),
    Case("tile", "f4 (1500, 1100)", (3, 5)),
    Case("tile", "u1 13", (900000,)),
    Case("repeat", "u1 (720, 1280, 3)", (2, 1)),
    Case("repeat", "f8 900000", (5, 0)),
    Case("transpose", "i2 (5000, 3100)", (1, 0)),
    Case("transpose", "u1 (4096, 8192)", (1, 0)),
    Case("transpose", "f4 (1200000, 5)", (1, 0)),
    Case("transpose", "f8 (60, 70, 80, 30)", (3, 1, 0, 2)),
    Case("repeat", "i8 6", (3, 0), family="tiny"),
    Case("transpose", "f8 (4, 5)", (1, 0), family="tiny"),
    Case("expand", "u1 (1024, 1)", (1024, 33)),
    Case("tile", "f4 (4, 5, 6, 3)", (9, 8, 7, 10)),
]


def growing(items: int) -> list[Case]:
    return [
        Case("expand", "f4 (1, 1000)", (items // 1000, 1000)),
        Case("expand_as", f"f4 ({items // 3}, 1); ? ({items // 3}, 3)"),
        Case("tile", f"f4 ({items // 8}, 2)", (1, 4)),
        Case("repeat", f"f4 {items // 4}", (4, 0)),
        Case("repeat each", f"f4 {items // 4}; i8 {items // 4} below 9", 0),
        Case("transpose", f"f4 ({items // 1000}, 1000)", (1, 0)),
        Case("copyto", f"f8 {items}; i2 {items}"),
    ]


def random_tiling(m: Maker) -> tuple[Shape, Shape]:
    """The shape of an input, and its reps."""
    shape = m.shape(1)
    reps = tuple(round(size ** m.pick([0, 0.3, 0.6, 1])) for size in shape)
    return tuple(size // count for size, count in zip(shape, reps, strict=True)), reps


def random_repetition(m: Maker) -> tuple[Shape, int, int]:
    """The shape of an input, a count and an axis."""
    count = m.pick([2, 2, 3, 5, 16, 100])
    m.items = max(1, m.items / count)
    shape = m.shape(1)
    return shape, count, int(m.rng.integers(len(shape)))


def random_case(m: Maker) -> Case:
    name = m.pick(["expand", "expand_as", "tile", "repeat", "ascontiguousarray", "copyto"])
    dtype = m.pick(DTYPES)
    other = m.pick([dtype, m.pick(DTYPES)])
    if name == "tile":
        shape, reps = random_tiling(m)
        return Case(name, m.array(shape, dtype), reps)
    if name == "repeat":
        shape, count, axis = random_repetition(m)
        if m.rng.random() < 0.6:
            return Case(name, m.array(shape, dtype), (count, axis))
        counts = f"i8 {shape[axis]} below {2 * count + 1}"
        return Case("repeat each", f"{m.array(shape, dtype)}; {counts}", axis)
    shape = m.shape()
    if name == "expand":
        return Case(name, m.array(m.shrunk(shape), dtype), shape)
    if name == "expand_as":
        return Case(name, f"{m.array(m.shrunk(shape), dtype)}; ? {shape}")
    if name == "copyto":
        order = m.pick(["", "", " fortran"]) if shape else ""
        return Case(name, f"{other} {shape}{order}; {m.array(shape, dtype)}")
    return Case(name, m.array(shape, dtype), dtype_named(other))
