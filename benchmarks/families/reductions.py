"""mean, var, std, min, max, argmin and argmax."""

from typing import Any

from benchmarks.cases import Case, Operation
from benchmarks.families.sums import summed_axes
from benchmarks.maker import DTYPES, Maker

STATISTICS = ["mean", "var", "std"]
NAMES = [*STATISTICS, "min", "max", "argmin", "argmax"]


def reduction(name: str) -> Operation:
    def numpy_like(xp: Any, a: Any, axis: Any) -> Any:
        return getattr(xp, name)(a, axis)

    def with_out(xp: Any, a: Any, axis: Any, out: Any) -> Any:
        return getattr(xp, name)(a, axis, out=out)

    def torch(xp: Any, a: Any, axis: Any) -> Any:
        if name in ("min", "max"):
            return getattr(xp, f"a{name}")(a, () if axis is None else axis)
        if name in STATISTICS and not a.is_floating_point():
            a = a.double()
        return getattr(xp, name)(a, axis, **({"correction": 0} if name in ("var", "std") else {}))

    def paddle(xp: Any, a: Any, axis: Any) -> Any:
        if name in STATISTICS and not a.is_floating_point():
            a = a.astype("float64")
        return getattr(xp, name)(a, axis, **({"unbiased": False} if name in ("var", "std") else {}))

    def bottleneck(bn: Any, a: Any, axis: Any) -> Any:
        return getattr(bn, f"nan{name}")(a, axis=axis)

    return Operation(
        "mean, std, max, argmax, cumsum",
        numpy_like,
        peers={"PyTorch": torch, "Paddle": paddle, "JAX": numpy_like, "bottleneck": bottleneck},
        ours_out=with_out,
        numpy_out=with_out,
        rounds=name in STATISTICS,
    )


OPERATIONS = {name: reduction(name) for name in NAMES}

MAIN = [
    Case("mean", "u1 (64, 224, 224, 3)", (0, 1, 2)),
    Case("mean", "f4 (32, 112, 2, 112, 2, 3)", (2, 4)),
    Case("std", "f4 (4096, 1024)", 0),
    Case("std", "f8 (4096, 768)", 1),
    Case("max", "f4 (2M, 3)", 0),
    Case("max", "f4 (16, 50257)", 1),
    Case("argmax", "f4 (21, 512, 512)", 0),
    Case("argmax", "f4 (1M, 10)", 1),
    Case("mean", "f8 (8, 8)", 0, family="tiny"),
]
OTHERS = [
    Case("mean", "f8 (500000, 12)", 0),
    Case("mean", "f2 (3000, 1500)", 1),
    Case("std", "u1 (1080, 1920, 3)", (0, 1)),
    Case("var", "f4 (32, 64, 56, 56)", (0, 2, 3)),
    Case("var", "f8 (400000, 6)", 1),
    Case("min", "u1 (1080, 1920, 3)", 2),
    Case("max", "f4 (16, 56, 2, 56, 2, 64) zeros 50", (2, 4)),
    Case("min", "f8 3M"),
    Case("argmin", "f8 (100000, 50)", 1),
    Case("argmin", "i2 (3000, 2000)", 0),
    Case("argmax", "f4 (1500, 2000) fortran"),
    Case("argmax", "f4 20", family="tiny"),
]


def growing(items: int) -> list[Case]:
    return [
        *(Case(name, f"f4 ({items // 1000}, 1000)", 0) for name in NAMES),
        Case("std", f"f8 {items}"),
        Case("argmax", f"f4 ({items // 10}, 10)", 1),
    ]


def random_case(m: Maker) -> Case:
    name, shape = m.pick(NAMES), m.shape(1)
    axes = m.axis(shape) if name.startswith("arg") else summed_axes(shape, m.shrunk(shape)) or None
    words = m.pick(["", "", "", "zeros 50", "nan"])
    return Case(name, m.array(shape, m.pick(DTYPES), words), m.pick([None, *[axes] * 4]))
