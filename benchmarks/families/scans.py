"""cumsum. The argument of a case is its axis."""

from typing import Any

from benchmarks.cases import Case, Operation
from benchmarks.maker import DTYPES, Maker


def cumsum(xp: Any, a: Any, axis: int) -> Any:
    return xp.cumsum(a, axis)


def cumsum_into(xp: Any, a: Any, axis: int, out: Any) -> Any:
    return xp.cumsum(a, axis, out=out)


OPERATIONS = {
    "cumsum": Operation(
        "mean, std, max, argmax, cumsum",
        cumsum,
        peers={
            **dict.fromkeys(["PyTorch", "Paddle", "JAX"], cumsum),
            "Polars": lambda _, a, axis: a.cum_sum(),
        },
        ours_out=cumsum_into,
        numpy_out=cumsum_into,
        rounds=True,
    )
}

MAIN = [
    Case("cumsum", "f4 (16, 50257)", 1),
    Case("cumsum", "? 5M", 0),
    Case("cumsum", "f8 (2000, 2000)", 0),
]
OTHERS = [
    Case("cumsum", "f8 5M", 0),
    Case("cumsum", "f4 200000", 0),
    Case("cumsum", "i4 2M", 0),
    Case("cumsum", "i8 1M", 0),
    Case("cumsum", "f4 (500000, 4)", 1),
    Case("cumsum", "f4 (50000, 50)", 1),
    Case("cumsum", "f4 (700000, 3)", 0),
    Case("cumsum", "f8 (30000, 60)", 0),
    Case("cumsum", "u1 (1080, 1920)", 0),
    Case("cumsum", "f4 (64, 300, 100)", 1),
    Case("cumsum", "f2 (100, 20000)", 1),
    Case("cumsum", "f8 20", 0, family="tiny"),
]


def growing(items: int) -> list[Case]:
    return [
        Case("cumsum", f"f4 {items}", 0),
        Case("cumsum", f"f8 ({max(1, items // 1000)}, 1000)", 0),
        Case("cumsum", f"f4 (16, {items // 16})", 1),
    ]


def random_case(m: Maker) -> Case:
    shape = m.shape(1)
    return Case("cumsum", m.array(shape, m.pick(DTYPES)), m.axis(shape))
