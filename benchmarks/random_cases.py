"""Seeded random calls of every public function, each with its NumPy twin."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import stridewise as sw

from benchmarks import idioms
from benchmarks.cases import DISTRIBUTIONS, MOST_ROTATED, Array, Shape, dtype_named, values

T = TypeVar("T")
Call = Callable[..., Any]

FLOATS = ["f2", "bf2", "f4", "f8"]
DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", *FLOATS, "f4", "f8"]
LAYOUTS = ["C", "C", "C", "C", "Fortran", "permuted", "stepped", "reversed", "broadcast"]
OPERATIONS = [*idioms.DERIVATIVES, "floor_divide"]
# Enough different inputs that a branch predictor cannot learn a small sort.
ROTATED_ITEMS = 1 << 16


@dataclass
class Pair:
    family: str
    text: str
    ours: Call
    numpy: Call
    inputs: list[tuple[Any, ...]]


class Maker:
    def __init__(self, seed: Sequence[int], most_items: float) -> None:
        self.rng = np.random.default_rng(seed)
        self.words: list[str] = []
        # Sizes are even in their logarithm. The largest take seconds each, so they are rarer.
        low, high = self.pick([(0, 6.5)] * 290 + [(6.5, 7.3)] * 9 + [(7.3, 8)])
        self.items = min(10 ** self.rng.uniform(low, high), most_items)

    def pick(self, options: Sequence[T]) -> T:
        return options[self.rng.integers(len(options))]

    def shape(self, least_rank: int = 0) -> Shape:
        rank = self.pick([1, 1, 2, 2, 2, 3, 3, 4, 5, 6]) if self.items >= 2 or least_rank else 0
        sizes, left = [], self.items
        for share in self.rng.dirichlet([1] * rank)[1:]:
            sizes.append(max(1, round(self.items**share)))
            left /= sizes[-1]
        return tuple(map(int, self.rng.permutation([*sizes, max(1, round(left))][:rank])))

    def shrunk(self, shape: Shape) -> Shape:
        return tuple(size if self.rng.random() < 0.5 else 1 for size in shape)

    def arrays(
        self, shape: Shape, dtype: str, distribution: str = "normal", count: int = 1
    ) -> list[Array]:
        layout = self.pick(LAYOUTS) if shape else "C"
        axis, order = self.rng.integers(max(len(shape), 1)), self.rng.permutation(len(shape))
        along = (slice(None),) * axis

        def lay_out(a: Array) -> Array:
            match layout:
                case "Fortran":
                    return np.asfortranarray(a)
                case "permuted":
                    return a.transpose(order).copy().transpose(order.argsort())
                case "stepped":
                    return a.repeat(2, axis)[(*along, slice(None, None, 2))]
                case "reversed":
                    return np.flip(np.flip(a, axis).copy(), axis)
                case "broadcast":
                    return np.broadcast_to(a[(*along, slice(1))].copy(), shape)
            return a

        arrays = [lay_out(values(self.rng, shape, dtype, distribution)) for _ in range(count)]
        detail = "" if layout == "C" else f" {layout} {arrays[0].strides}"
        self.words.append(
            f"{dtype}{list(shape)}{detail}{'' if distribution == 'normal' else ' ' + distribution}"
        )
        return arrays

    def pair(self, family: str, name: str, ours: Call, numpy: Call, *inputs: list[Any]) -> Pair:
        return Pair(
            family, f"{name} {', '.join(self.words)}", ours, numpy, list(zip(*inputs, strict=True))
        )

    def out_for(self, shape: Shape, dtype: Any) -> Array | None:
        if self.rng.random() < 0.7:
            return None
        self.words.append("out=")
        return np.ones(shape, dtype)

    def tiling(self) -> tuple[Shape, Shape]:
        shape = self.shape(1)
        reps = tuple(round(size ** self.pick([0, 0.3, 0.6, 1])) for size in shape)
        self.words.append(f"reps={reps}")
        return tuple(size // count for size, count in zip(shape, reps, strict=True)), reps

    def repetition(self) -> tuple[Shape, Any, int]:
        count = self.pick([2, 2, 3, 5, 16, 100])
        self.items = max(1, self.items / count)
        shape = self.shape(1)
        axis = int(self.rng.integers(len(shape)))
        varies = self.rng.random() < 0.4
        self.words.append(f"{'about ' * varies}{count} on axis {axis}")
        return shape, self.rng.integers(1, 2 * count, shape[axis]) if varies else count, axis

    def copies(self) -> Pair:
        name = self.pick(["expand", "expand_as", "tile", "repeat", "ascontiguousarray", "copyto"])
        dtype = self.pick(DTYPES)
        other = dtype_named(self.pick([dtype, self.pick(DTYPES)]))
        if name in ("tile", "repeat"):
            shape, *rest = self.tiling() if name == "tile" else self.repetition()
            ours, numpy = getattr(sw, name), getattr(np, name)
            calls = lambda x: ours(x, *rest), lambda x: numpy(x, *rest)
            return self.pair("copies", name, *calls, self.arrays(shape, dtype))
        shape = self.shape()
        x = self.arrays(self.shrunk(shape) if "expand" in name else shape, dtype)
        if name == "ascontiguousarray":
            calls = (
                lambda x: sw.ascontiguousarray(x, other),
                lambda x: np.ascontiguousarray(x, other),
            )
            return self.pair("copies", f"{name} to {other}", *calls, x)
        if name == "copyto":
            dst = np.ones(shape, other, self.pick("CCF"))
            calls = lambda x: sw.copyto(dst, x, "unsafe"), lambda x: np.copyto(dst, x, "unsafe")
            return self.pair("copies", f"{name} {other} {dst.strides}", *calls, x)
        out = self.out_for(shape, x[0].dtype)
        function, target = getattr(sw, name), shape if name == "expand" else np.empty(shape, bool)
        numpy = (
            (lambda x: np.broadcast_to(x, shape).copy())
            if out is None
            else (lambda x: np.copyto(out, x))
        )
        return self.pair(
            "copies", f"{name} to {shape}", lambda x: function(x, target, out=out), numpy, x
        )

    def sorts(self) -> Pair:
        name = self.pick(["argsort", "argsort", "sort", "sort_with_indices", "top_k"])
        shape = self.shape(1)
        axis = self.pick([-1, -1, *range(len(shape))])
        turns = int(np.clip(ROTATED_ITEMS // math.prod(shape), 1, MOST_ROTATED))
        a = self.arrays(shape, self.pick(DTYPES), self.pick(["normal"] * 8 + DISTRIBUTIONS), turns)
        self.words.append(f"axis={axis}")
        family, function = "argsort" if name == "argsort" else "top_k, sort", getattr(sw, name)
        if name == "top_k":
            k = round(shape[axis] ** self.rng.random())
            calls = lambda a: sw.top_k(a, k, axis=axis), lambda a: np.top_k(a, k, axis=axis)
            return self.pair(family, f"top_k {k}", *calls, a)

        def both(a: Array, axis: int) -> tuple[Array, Array]:
            indices = a.argsort(axis)
            return np.take_along_axis(a, indices, axis), indices

        numpy = getattr(np, name, both)
        return self.pair(family, name, lambda a: function(a, axis), lambda a: numpy(a, axis), a)

    def operands(self, name: str, dtypes: list[str]) -> tuple[Shape, list[Any], list[Any]]:
        shape, dtype = self.shape(), self.pick(dtypes[name == "subtract" :])
        divides = name in ("floor_divide", "remainder", "power")
        x = self.arrays(shape, dtype, "positive" if name == "power" else "normal")
        if self.rng.random() < 0.2:
            y: list[Any] = [self.pick([2, 3, 7, 0.5, 1.7])]
            self.words.append(str(y[0]))
        else:
            other = self.pick([dtype, dtype, self.pick(dtypes)])
            y = self.arrays(
                self.pick([shape, self.shrunk(shape)]), other, "positive" if divides else "normal"
            )
        return shape, x, y

    def arithmetic(self) -> Pair:
        name = self.pick(OPERATIONS)
        shape, x, y = self.operands(name, DTYPES)
        ours, numpy = getattr(sw, name), getattr(np, name)
        out = self.out_for(shape, numpy(x[0], y[0]).dtype)
        if out is None:
            return self.pair("arithmetic", name, ours, numpy, x, y)
        calls = lambda x, y: ours(x, y, out=out), lambda x, y: numpy(x, y, out=out)
        return self.pair("arithmetic", name, *calls, x, y)

    def sums(self) -> Pair:
        shape = self.shape()
        axis = self.pick([None, *[idioms.summed_axes(shape, self.shrunk(shape)) or None] * 4])
        a = self.arrays(shape, self.pick(DTYPES))
        out = self.out_for(np.shape(np.sum(a[0], axis)), np.sum(a[0], axis).dtype)
        return self.pair("sums", f"sum over {axis}", sw.sum, np.sum, a, [axis], [None], [out])

    def gradients(self) -> Pair:
        name, dtype = (
            self.pick([*idioms.DERIVATIVES, *["expand", "tile", "repeat", "argsort", "top_k"] * 2]),
            self.pick(FLOATS),
        )
        ours = getattr(sw, f"{name}_grad")
        pair = partial(self.pair, "gradients", f"{name}_grad")
        if name in idioms.DERIVATIVES:
            shape, x, y = self.operands(name, FLOATS)
            grad = self.arrays(shape, x[0].dtype.str.replace("<V2", "bf2"))
            return pair(
                ours,
                idioms.numpy_gradient(name),
                grad,
                x,
                [np.asarray(y[0], getattr(y[0], "dtype", x[0].dtype))],
            )
        if name == "tile":
            shape, reps = self.tiling()
            split = [size for sizes in zip(reps, shape, strict=True) for size in sizes]
            axes, grad = (
                tuple(range(0, len(split), 2)),
                self.arrays(sw.tile_shape(shape, reps), dtype),
            )
            return pair(lambda g: ours(g, shape, reps), lambda g: g.reshape(split).sum(axes), grad)
        if name == "repeat":
            shape, counts, axis = self.repetition()
            grad = self.arrays(np.empty(shape, bool).repeat(counts, axis).shape, dtype)
            split = [*shape[: axis + 1], -1, *shape[axis + 1 :]]

            def numpy(g: Array) -> Array:
                if isinstance(counts, int):
                    return g.reshape(split).sum(axis + 1)
                return np.add.reduceat(g, counts.cumsum() - counts, axis)

            return pair(lambda g: ours(g, shape, counts, axis), numpy, grad)
        shape = self.shape(1)
        if name == "expand":
            small = self.shrunk(shape)
            axes = idioms.summed_axes(shape, small)
            self.words.append(f"to {small}")
            return pair(
                lambda g: ours(g, small),
                lambda g: g.sum(axes, keepdims=True),
                self.arrays(shape, dtype),
            )
        axis = self.pick([-1, *range(len(shape))])
        k = shape[axis] if name == "argsort" else round(shape[axis] ** self.rng.random())
        indices, rest = (
            sw.top_k(self.rng.random(shape, "f4"), k, axis=axis)[1],
            (shape,) * (name == "top_k"),
        )
        self.words.append(f"axis {axis} of {shape}")
        calls = (
            lambda g: ours(g, indices, *rest, axis),
            lambda g: idioms.numpy_scatter(g, indices, shape, axis),
        )
        return pair(*calls, self.arrays(indices.shape, dtype))


FAMILIES = ["copies", "copies", "sorts", "sorts", "arithmetic", "arithmetic", "sums", "gradients"]


def random_pair(
    seed: Sequence[int], most_items: float, families: Sequence[str] = FAMILIES
) -> Pair | None:
    """None where NumPy refuses the call that was drawn."""
    maker = Maker(seed, most_items)
    family = maker.pick(FAMILIES)
    if family not in families:
        return None
    try:
        pair: Pair = getattr(maker, family)()
        pair.numpy(*pair.inputs[0])
    except TypeError:
        return None
    return pair
