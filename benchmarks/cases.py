"""The table of cases, and their inputs."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

COPIES = ("expand", "tile", "repeat", "transpose")
SORTS = ("argsort", "sort", "top_k")
# A branch predictor learns the order of a small input, so sorts take turns among several.
ROTATED_ITEMS = 1 << 19
MOST_ROTATED = 64


@dataclass(frozen=True)
class Case:
    operation: str
    dtype: str
    shape: Shape
    # The target shape, reps, (count, axis), permutation, axis, k, or the other operand's shape.
    argument: Any
    distribution: str = "normal"

    @property
    def family(self) -> str:
        if np.prod(self.shape) <= 100 and np.prod(self.argument) <= 100:
            return "tiny"
        if self.operation in COPIES:
            return "copies"
        if self.operation in SORTS:
            return "argsort" if self.operation == "argsort" else "top_k, sort"
        if self.operation == "argsort_grad":
            return "scatter"
        return "sums" if self.operation == "sum" or "_grad" in self.operation else "arithmetic"

    def __str__(self) -> str:
        kind = "" if self.distribution == "normal" else f" {self.distribution}"
        return f"{self.operation} {self.dtype} {self.shape} {self.argument}{kind}"


def dtype_named(name: str) -> np.dtype[Any]:
    return np.dtype(ml_dtypes.bfloat16 if name == "bf2" else name)


def values(
    rng: np.random.Generator, shape: Shape, name: str, distribution: str = "normal"
) -> Array:
    """`normal` is standard normal for floats, and the full range for integers."""
    dtype, count = dtype_named(name), int(np.prod(shape))
    if dtype.kind == "b":
        a = rng.integers(0, 2, count, dtype)
    elif dtype.kind in "iu":
        a = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, count, dtype, endpoint=True)
    else:
        a = rng.standard_normal(count, "f8" if dtype == "f8" else "f4").astype(dtype, copy=False)
    rare = rng.integers(0, max(count, 1), count // 100)
    bits = np.dtype(f"u{dtype.itemsize}")
    match distribution:
        case "few" | "constant":
            a = rng.choice(a[: 10 if distribution == "few" else 1], count)
        case "nan":
            a[rare] = np.nan if dtype.kind in "fV" else 0
        case "sorted" | "reversed" | "nearly sorted":
            strays = a[rare]
            a = np.sort(a.reshape(-1, shape[-1] if shape else 1))
            a = (a[:, ::-1] if distribution == "reversed" else a).ravel()
            if distribution == "nearly sorted":
                a[rare] = strays
        case "zipf":
            a = np.minimum(rng.zipf(1.3, count), 60000 if dtype.itemsize <= 2 else 2**30).astype(
                dtype
            )
        case "lognormal":
            a = np.minimum(
                rng.lognormal(0, 3, count), 60000 if dtype.itemsize <= 2 else 2**30
            ).astype(dtype)
        case "narrow":
            a = rng.integers(0, 50000, count).astype(dtype)
        case "low bits" | "outliers":
            outliers = a[rare]
            spread = 2**20 if distribution == "low bits" else 2**30
            a = (a[:1].view(bits) ^ rng.integers(0, spread, count).astype(bits)).view(dtype)
            if distribution == "outliers":
                a[rare] = outliers
        case "pairs":
            a = rng.choice(a[: count // 2 + 1], count)
        case "positive":
            a = (abs(a) + dtype.type(0.5) if dtype.kind in "fV" else a % 7 + 1).astype(dtype)
    return a.reshape(shape)


def inputs(case: Case) -> list[tuple[Array, ...]]:
    rng = np.random.default_rng(0)

    def make(shape: Shape) -> Array:
        return values(rng, shape, case.dtype, case.distribution)

    if case.operation in SORTS:
        turns = np.clip(ROTATED_ITEMS // np.prod(case.shape), 1, MOST_ROTATED)
        return [(make(case.shape),) for _ in range(turns)]
    if case.operation in (*COPIES, "sum", "expand_grad"):
        return [(make(case.shape),)]
    if case.operation == "argsort_grad":
        return [(make(case.shape), make(case.shape).argsort(case.argument))]
    operands = (make(case.shape), make(case.argument))
    if case.operation.endswith("_grad"):
        return [(make(np.broadcast_shapes(case.shape, case.argument)), *operands)]
    return [operands]


# The cases that the targets are set on.
MAIN = [
    Case("expand", "f4", (1, 1024), (1024, 1024)),
    Case("expand", "f4", (1, 4096), (4096, 4096)),
    Case("expand", "f4", (4096, 1), (4096, 4096)),
    Case("expand", "f4", (2000000, 1), (2000000, 3)),
    Case("expand", "u1", (1080, 1920, 1), (1080, 1920, 3)),
    Case("expand", "f4", (1, 3), (2000000, 3)),
    Case("expand", "f2", (4, 8, 1, 2048, 128), (4, 8, 4, 2048, 128)),
    Case("tile", "f4", (3,), (2000000,)),
    Case("tile", "f4", (512, 512), (4, 4)),
    Case("tile", "f8", (1024, 1024), (4, 4)),
    Case("tile", "f4", (500000, 2), (1, 4)),
    Case("repeat", "f4", (3000000,), (2, 0)),
    Case("transpose", "f4", (4096, 4096), (1, 0)),
    Case("transpose", "f8", (3000, 3000), (1, 0)),
    Case("transpose", "u1", (1080, 1920, 3), (2, 0, 1)),
    Case("transpose", "u1", (3, 1080, 1920), (1, 2, 0)),
    Case("transpose", "f4", (32, 64, 56, 56), (0, 2, 3, 1)),
    Case("argsort", "f4", (10000,), -1),
    Case("argsort", "f4", (1000000,), -1),
    Case("argsort", "f8", (1000000,), -1),
    Case("argsort", "i8", (1000000,), -1),
    Case("argsort", "i2", (1000000,), -1),
    Case("argsort", "f2", (1000000,), -1),
    Case("argsort", "f4", (10000000,), -1),
    Case("argsort", "f8", (10000000,), -1),
    Case("argsort", "f4", (250000, 8), -1),
    Case("argsort", "f4", (32768, 64), -1),
    Case("argsort", "f4", (2048, 1024), -1),
    Case("argsort", "f8", (2048, 1024), 0),
    Case("argsort", "f4", (32, 50257), -1),
    Case("argsort", "f8", (1000000,), -1, "sorted"),
    Case("argsort", "i8", (1000000,), -1, "few"),
    Case("argsort", "f8", (1000000,), -1, "nan"),
    Case("top_k", "f4", (32, 128256), 50),
    Case("top_k", "f4", (1000, 10000), 10),
    Case("top_k", "f4", (100000, 64), 4),
    Case("top_k", "f4", (10, 60000), 100, "sorted"),
    Case("sort", "f4", (1000000,), -1),
    Case("sort", "f8", (2048, 1024), 0),
    Case("multiply", "f4", (4096, 4096), (4096,)),
    Case("multiply", "f4", (4096, 4096), (4096, 1)),
    Case("multiply", "f4", (2000000, 3), (3,)),
    Case("multiply", "f4", (2000000, 3), (2000000, 1)),
    Case("add", "f4", (32, 64, 56, 56), (64, 1, 1)),
    Case("multiply", "f2", (4096, 1024), (1024,)),
    Case("subtract", "f8", (1000, 1, 3), (1, 1000, 3)),
    Case("sum", "f4", (4096, 4096), (0,)),
    Case("sum", "f4", (4096, 4096), (1,)),
    Case("sum", "f4", (2000000, 3), (0,)),
    Case("sum", "f4", (2000000, 3), (1,)),
    Case("sum", "f4", (32, 64, 56, 56), (0, 2, 3)),
    Case("sum", "f2", (4096, 1024), (0,)),
    Case("multiply_grad", "f4", (32, 64, 56, 56), (64, 1, 1)),
    Case("multiply_grad", "f4", (2000000, 3), (3,)),
    Case("expand", "f4", (1, 4), (3, 4)),
    Case("tile", "f4", (2, 3), (2, 2)),
    Case("argsort", "f4", (100,), -1),
    Case("multiply", "f4", (8, 8), (8,)),
    Case("sum", "f4", (8, 8), (0,)),
]

# Cases of the same kinds, in other shapes and dtypes.
OTHERS = [
    Case("expand", "f8", (1, 777), (3000, 777)),
    Case("expand", "i2", (900000, 1), (900000, 7)),
    Case("expand", "f4", (1, 11), (400000, 11)),
    Case("expand", "i8", (6000, 1), (6000, 2500)),
    Case("expand", "u1", (3000000, 1), (3000000, 16)),
    Case("tile", "i2", (700000, 5), (1, 3)),
    Case("tile", "f4", (1500, 1100), (3, 5)),
    Case("tile", "u1", (13,), (900000,)),
    Case("repeat", "u1", (720, 1280, 3), (2, 1)),
    Case("repeat", "f8", (900000,), (5, 0)),
    Case("transpose", "i2", (5000, 3100), (1, 0)),
    Case("transpose", "u1", (4096, 8192), (1, 0)),
    Case("transpose", "f4", (1200000, 5), (1, 0)),
    Case("transpose", "f8", (60, 70, 80, 30), (3, 1, 0, 2)),
    Case("argsort", "f4", (200000,), -1),
    Case("argsort", "i4", (3000000,), -1),
    Case("argsort", "u1", (2000000,), -1),
    Case("argsort", "bf2", (500000,), -1),
    Case("argsort", "f8", (400000, 5), -1),
    Case("argsort", "i4", (70000, 25), -1),
    Case("argsort", "f8", (10000, 200), -1),
    Case("argsort", "f4", (600, 3000), -1),
    Case("argsort", "i8", (150, 12000), -1),
    Case("argsort", "f4", (300, 5000), 0),
    Case("argsort", "f4", (2000000,), -1, "lognormal"),
    Case("argsort", "i8", (2000000,), -1, "zipf"),
    Case("argsort", "f4", (2000000,), -1, "reversed"),
    Case("argsort", "f8", (2000000,), -1, "nearly sorted"),
    Case("top_k", "f8", (5000000,), 1000),
    Case("top_k", "f2", (64, 150000), 40),
    Case("top_k", "i4", (20000, 500), 20),
    Case("top_k", "f4", (300, 20000), 2000),
    Case("sort", "i8", (3000000,), -1),
    Case("sort", "f4", (50000, 40), -1),
    Case("sort", "f4", (700, 3000), 0),
    Case("add", "f8", (3000, 3500), (3500,)),
    Case("add", "f4", (20000000,), (20000000,)),
    Case("divide", "f4", (1000000, 5), (1000000, 1)),
    Case("subtract", "i2", (1500000, 7), (7,)),
    Case("maximum", "bf2", (3000, 1500), (3000, 1)),
    Case("remainder", "f4", (3000000,), (3000000,)),
    Case("floor_divide", "i4", (3000000,), (3000000,), "positive"),
    Case("power", "f4", (2000, 1500), (1500,), "positive"),
    Case("sum", "f8", (3000, 3500), (0,)),
    Case("sum", "f4", (30000000,), (0,)),
    Case("sum", "f4", (3000000, 2), (1,)),
    Case("sum", "f8", (500, 400, 7), (1,)),
    Case("sum", "u1", (1080, 1920, 3), (0, 1)),
    Case("sum", "bf2", (20000, 300), (1,)),
    Case("expand_grad", "f4", (64, 300, 200), (300, 1)),
    Case("divide_grad", "f8", (600000, 5), (600000, 1)),
    Case("maximum_grad", "f4", (2000, 1500), (1500,)),
    Case("argsort_grad", "f4", (2000000,), -1),
    Case("argsort_grad", "f4", (2048, 1024), -1),
    Case("argsort_grad", "f8", (2048, 1024), 0),
    Case("argsort_grad", "f4", (250000, 8), -1),
    Case("add", "f8", (10,), (10,)),
    Case("sort", "f8", (20,), -1),
    Case("top_k", "f4", (50,), 5),
    Case("repeat", "i8", (6,), (3, 0)),
    Case("transpose", "f8", (4, 5), (1, 0)),
    Case("multiply_grad", "f8", (4, 5), (5,)),
]

DISTRIBUTIONS = [
    *("normal", "sorted", "reversed", "nearly sorted", "constant", "few", "pairs", "narrow"),
    *("zipf", "lognormal", "outliers", "low bits", "nan"),
]
