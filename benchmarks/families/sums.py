"""sum, and the gradients of the copies."""

from typing import Any

from benchmarks.cases import Case, Operation
from benchmarks.families.copies import random_repetition, random_tiling
from benchmarks.inputs import Array, Shape
from benchmarks.maker import DTYPES, FLOATS, Maker

ARRAY_LIBRARIES = ["PyTorch", "Paddle", "JAX"]


def summed_axes(shape: Shape, target: Shape) -> tuple[int, ...]:
    padded = (1,) * (len(shape) - len(target)) + tuple(target)
    return tuple(axis for axis, size in enumerate(padded) if size != shape[axis])


def sum_to(terms: Any, shape: Shape) -> Any:
    axes = summed_axes(tuple(terms.shape), shape)
    return terms.sum(axes).reshape(shape) if axes else terms


def sum_copies(_: Any, grad: Any, shape: Shape) -> Any:
    return grad * 1 if tuple(grad.shape) == shape else sum_to(grad, shape)


def sum_tiles(_: Any, grad: Any, how: tuple[Shape, Shape]) -> Any:
    shape, reps = how
    split = [size for pair in zip(reps, shape, strict=True) for size in pair]
    return grad.reshape(split).sum(tuple(range(0, len(split), 2)))


def sum_repeats(_: Any, grad: Any, how: tuple[Shape, int, int]) -> Any:
    shape, count, axis = how
    return grad.reshape([*shape[: axis + 1], count, *shape[axis + 1 :]]).sum(axis + 1)


def repeated_grad(x: Array, counts: Array, axis: int) -> tuple[Array, Array, Shape]:
    return x.repeat(counts + 1, axis), counts + 1, x.shape


OPERATIONS = {
    "sum": Operation(
        "sums, gradients",
        lambda xp, a, axis: xp.sum(a, axis),
        peers=dict.fromkeys(ARRAY_LIBRARIES, lambda _, a, axis: a.sum(axis)),
        ours_out=lambda xp, a, axis, out: xp.sum(a, axis, out=out),
        numpy_out=lambda xp, a, axis, out: xp.sum(a, axis, out=out),
        rounds=True,
    ),
    "expand_grad": Operation(
        "sums, gradients",
        lambda sw, grad, shape: sw.expand_grad(grad, shape),
        sum_copies,
        dict.fromkeys(ARRAY_LIBRARIES, sum_copies),
        rounds=True,
    ),
    # The arguments of these two are those of the function.
    "tile_grad": Operation(
        "sums, gradients",
        lambda sw, grad, how: sw.tile_grad(grad, *how),
        sum_tiles,
        dict.fromkeys(ARRAY_LIBRARIES, sum_tiles),
        rounds=True,
    ),
    "repeat_grad": Operation(
        "sums, gradients",
        lambda sw, grad, how: sw.repeat_grad(grad, *how),
        sum_repeats,
        dict.fromkeys(ARRAY_LIBRARIES, sum_repeats),
        rounds=True,
    ),
    # The described inputs are those of the forward call, with each count less one.
    "repeat_grad each": Operation(
        "sums, gradients",
        lambda sw, grad, counts, shape, axis: sw.repeat_grad(grad, shape, counts, axis),
        lambda np, grad, counts, _, axis: np.add.reduceat(grad, counts.cumsum() - counts, axis),
        rounds=True,
        prepare=repeated_grad,
    ),
}

MAIN = [
    Case("sum", "f4 (4096, 4096)", (0,)),
    Case("sum", "f4 (4096, 4096)", (1,)),
    Case("sum", "f4 (2M, 3)", (0,)),
    Case("sum", "f4 (2M, 3)", (1,)),
    Case("sum", "f4 (32, 64, 56, 56)", (0, 2, 3)),
    Case("sum", "f2 (4096, 1024)", (0,)),
    Case("sum", "f4 (8, 8)", (0,), family="tiny"),
]
OTHERS = [
    Case("sum", "f8 (3000, 3500)", (0,)),
    Case("sum", "f4 30M", (0,)),
    Case("sum", "f4 (3M, 2)", (1,)),
    Case("sum", "f8 (500, 400, 7)", (1,)),
    Case("sum", "u1 (1080, 1920, 3)", (0, 1)),
    Case("sum", "bf2 (20000, 300)", (1,)),
    Case("expand_grad", "f4 (64, 300, 200)", (300, 1)),
    Case("sum", "f8 (300, 500, 40)", (1,)),
]


def growing(items: int) -> list[Case]:
    return [
        Case("sum", f"f4 {items}"),
        Case("sum", f"f4 ({items // 1000}, 1000)", (0,)),
        Case("expand_grad", f"f4 ({items // 4}, 4)", (4,)),
        Case("tile_grad", f"f4 ({items // 8}, 8)", ((items // 8, 2), (1, 4))),
        Case("repeat_grad", f"f4 {items // 4 * 4}", ((items // 4,), 4, 0)),
        Case("repeat_grad each", f"f4 1000; i8 1000 below {items // 500}", 0),
    ]


def random_case(m: Maker) -> Case:
    name, dtype = m.pick(["sum"] * 4 + ["expand_grad", "tile_grad", "repeat_grad"]), m.pick(FLOATS)
    if name == "tile_grad":
        shape, reps = random_tiling(m)
        tiled = tuple(size * count for size, count in zip(shape, reps, strict=True))
        return Case(name, m.array(tiled, dtype), (shape, reps))
    if name == "repeat_grad":
        shape, count, axis = random_repetition(m)
        if m.rng.random() < 0.4:
            counts = f"i8 {shape[axis]} below {2 * count}"
            return Case("repeat_grad each", f"{dtype} {shape}; {counts}", axis)
        repeated = (*shape[:axis], shape[axis] * count, *shape[axis + 1 :])
        return Case(name, m.array(repeated, dtype), (shape, count, axis))
    shape = m.shape(1)
    if name == "expand_grad":
        return Case(name, m.array(shape, dtype), m.shrunk(shape))
    axes = m.pick([None, *[summed_axes(shape, m.shrunk(shape)) or None] * 4])
    return Case(name, m.array(shape, m.pick(DTYPES)), axes)
