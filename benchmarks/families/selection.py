"""Medians, quantiles and partitions."""

from typing import Any

import numpy as np

from benchmarks.cases import Case, Operation
from benchmarks.inputs import Array
from benchmarks.maker import FLOATS, Maker

FAMILY = "ranks, unique, searchsorted, quantiles"
QUANTILES, PERCENTILES = [0.05, 0.25, 0.5, 0.75, 0.95], [1, 99]
NUMBERS = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", *FLOATS, "f4", "f8"]


def torch_median(a: Any, axis: int | None, name: str) -> Any:
    """It gives the lower of two middle items, which is less work than their mean."""
    return getattr(a, name)() if axis is None or a.ndim == 1 else getattr(a, name)(axis)


def polars_quantiles(polars: Any, a: Any, q: list[float]) -> Any:
    columns = [polars.first().quantile(each, "linear").alias(str(each)) for each in q]
    return a.to_frame().select(columns)


def median_operation(name: str) -> Operation:
    return Operation(
        FAMILY,
        lambda xp, a, axis: getattr(xp, name)(a, axis),
        peers={
            "bottleneck": lambda bn, a, axis: getattr(bn, name)(a, axis),
            "PyTorch": lambda _, a, axis: torch_median(a, axis, name),
            "Polars": lambda _, a, axis: (a.drop_nans() if name == "nanmedian" else a).median(),
        },
        expected=lambda np, a, axis: getattr(np, name)(roomy(a), axis).astype(
            a.dtype if a.dtype.kind in "fV" else float
        ),
        rotates=True,
    )


def roomy(a: Array) -> Array:
    """NumPy overflows between integers that are far apart, and knows no NaN among bfloat16."""
    return a.astype("f4") if a.dtype.kind == "V" else a.astype("f8") if a.dtype.kind == "i" else a


def quantile_operation(name: str) -> Operation:
    q = QUANTILES if name.endswith("quantile") else PERCENTILES
    shares = [each / 100 for each in q] if q is PERCENTILES else q
    in_torch = name.replace("percentile", "quantile")
    return Operation(
        FAMILY,
        lambda xp, a, axis: getattr(xp, name)(a, q, axis),
        peers={
            "PyTorch": lambda _, a, axis: getattr(a, in_torch)(a.new_tensor(shares), axis),
            "Polars": lambda polars, a, axis: polars_quantiles(polars, a, shares),
        },
        expected=lambda np, a, axis: getattr(np, name)(roomy(a), q, axis),
        rounds=True,
        rotates=True,
    )


def sorted_between(values: Array, kth: Any) -> Array:
    """Many partitions are right, but all have the same items between any two `kth`."""
    pieces = np.split(roomy(values), np.sort([*np.ravel(kth), *(np.ravel(kth) + 1)]), -1)
    return np.concatenate([np.sort(piece) for piece in pieces], -1)


OPERATIONS = {
    **{name: median_operation(name) for name in ("median", "nanmedian")},
    **{
        name: quantile_operation(name)
        for name in ("quantile", "nanquantile", "percentile", "nanpercentile")
    },
    # The argument is kth, along the last axis.
    "partition": Operation(
        "partition",
        lambda xp, a, kth: xp.partition(a, kth),
        peers={"bottleneck": lambda bn, a, kth: bn.partition(a, kth)},
        canonical=lambda values, a, kth: sorted_between(values, kth),
        rotates=True,
    ),
    "argpartition": Operation(
        "partition",
        lambda xp, a, kth: xp.argpartition(a, kth),
        peers={
            "bottleneck": lambda bn, a, kth: bn.argpartition(a, kth),
            "PyTorch": lambda _, a, kth: a.topk(kth + 1, largest=False, sorted=False),
        },
        canonical=lambda indices, a, kth: sorted_between(np.take_along_axis(a, indices, -1), kth),
        rotates=True,
    ),
}

MAIN = [
    Case("median", "f8 5M", 0),
    Case("median", "f4 (25, 512, 512)", 0),
    Case("nanmedian", "f8 (3000, 1000) nan", 1),
    Case("quantile", "f8 (1M, 4) lognormal", 0),
    Case("argpartition", "f4 (256, 20000)", 100),
    Case("median", "f8 21", 0, family="tiny"),
]
OTHERS = [
    Case("median", "f4 30000", 0),
    Case("median", "u1 (3000, 2000)", None),
    Case("median", "i8 2M zipf", 0),
    Case("median", "f4 (700000, 5)", 1),
    Case("median", "f8 (20000, 120)", 1),
    Case("median", "f4 (400, 6000)", 1),
    Case("median", "f8 (1500, 1500)", 0),
    Case("median", "u2 (9, 700, 900)", 0),
    Case("median", "u1 (101, 120, 160, 3)", 0),
    Case("median", "f4 (300, 3, 400, 3)", (1, 3)),
    Case("median", "f4 (40, 3, 160, 160)", (0, 2, 3)),
    Case("nanmedian", "f4 (12, 500, 500) nan", 0),
    Case("quantile", "f4 3M", 0),
    Case("quantile", "f8 (365, 5000)", 0),
    Case("nanquantile", "f4 (50, 2000) nan", 0),
    Case("percentile", "u2 (2048, 2048)", None),
    Case("nanpercentile", "f8 (100000, 20) nan", 0),
    Case("partition", "f8 3M", 1500000),
    Case("partition", "f4 (2000, 1000)", 500),
    Case("partition", "i4 2M", (1000, 500000, 1900000)),
    Case("argpartition", "f8 3M", 1500000),
    Case("argpartition", "f8 (5000, 400)", 5),
    Case("argpartition", "f4 (30000, 70)", 10),
    Case("quantile", "f8 100", 0, family="tiny"),
    Case("partition", "f8 50", 10, family="tiny"),
]


def growing(items: int) -> list[Case]:
    rows = f"({max(1, items // 1000)}, 1000)"
    return [
        Case("median", f"f8 {items}", 0),
        Case("median", f"f4 (25, {items // 25})", 0),
        Case("nanmedian", f"f8 {rows} nan", 1),
        Case("quantile", f"f8 ({items // 4}, 4) lognormal", 0),
        Case("nanquantile", f"f4 {items} nan", 0),
        Case("percentile", f"u2 {items}", 0),
        Case("nanpercentile", f"f4 {rows} nan", 1),
        Case("partition", f"f8 {items}", items // 2),
        Case("argpartition", f"f4 {items}", items // 100),
    ]


def random_case(m: Maker) -> Case:
    name, shape = m.pick([*OPERATIONS, "median", "median"]), m.shape(1)
    a = m.array(shape, m.pick(NUMBERS), m.pick(["", m.column()]))
    if name.endswith("partition"):
        return Case(name, a, m.up_to(shape[-1]) - 1)
    # NumPy makes a call for each row when it skips NaN, so those rows are the longest.
    axis = shape.index(max(shape)) if name.startswith("nan") else m.axis(shape)
    return Case(name, a, m.pick([axis, axis, axis, None]))
