"""rankdata and unique. The argument is the axis."""

import importlib
from typing import Any

from benchmarks.cases import Case, Operation
from benchmarks.families.searches import FAMILY
from benchmarks.inputs import Array
from benchmarks.maker import DTYPES, Maker


def widened(a: Array) -> Array:
    """NumPy does not know where the NaN of bfloat16 belong, and SciPy rounds narrow ranks."""
    return a.astype("f8") if a.dtype.kind in "fV" else a


def scipys_ranks(a: Array, axis: int, **options: str) -> Any:
    return importlib.import_module("scipy.stats").rankdata(a, axis=axis, **options)


def ranking(nan_policy: str, bottleneck_name: str) -> Operation:
    return Operation(
        FAMILY,
        lambda sw, a, axis: sw.rankdata(a, axis=axis, nan_policy=nan_policy),
        lambda _, a, axis: scipys_ranks(a, axis, nan_policy=nan_policy),
        peers={
            "bottleneck": lambda bn, a, axis: getattr(bn, bottleneck_name)(a, axis),
            "pandas": lambda pd, a, axis: pd.DataFrame(a, copy=False).rank(axis=axis),
            "Polars": lambda _, a, axis: a.rank(),
        },
        expected=lambda _, a, axis: scipys_ranks(widened(a), axis, nan_policy=nan_policy),
        rotates=True,
    )


def grouping(inverse: bool, counts: bool, **peers: Any) -> Operation:
    def by_torch(torch: Any, a: Any, axis: int | None) -> Any:
        return torch.unique(a, True, inverse, counts, axis)

    def expected(np: Any, a: Array, axis: int | None) -> Any:
        return np.unique(widened(a), False, inverse, counts, axis)

    return Operation(
        FAMILY,
        lambda xp, a, axis: xp.unique(a, False, inverse, counts, axis),
        peers={"PyTorch": by_torch, **peers},
        expected=expected,
        canonical=lambda found, a, axis: found if inverse or counts else widened(found),
        rotates=True,
    )


def sorted_in_place(a: Array) -> Array:
    a.sort()
    return a


def factorize_and_count(pd: Any, a: Array, axis: None) -> Any:
    codes, values = pd.factorize(a, sort=True)
    return values, codes, importlib.import_module("numpy").bincount(codes)


OPERATIONS = {
    "rankdata": ranking("propagate", "rankdata"),
    "rankdata, omitting NaN": ranking("omit", "nanrankdata"),
    "unique": grouping(
        False,
        False,
        pandas=lambda pd, a, _: sorted_in_place(pd.unique(a)),
        Polars=lambda _, a, axis: a.unique().sort(),
    ),
    "unique, counts": grouping(
        False,
        True,
        pandas=lambda pd, a, _: pd.Series(a, copy=False).value_counts(sort=False).sort_index(),
        Polars=lambda _, a, axis: a.alias("a").value_counts(parallel=True).sort("a"),
    ),
    "unique, inverse and counts": grouping(True, True, pandas=factorize_and_count),
}

MAIN = [
    Case("rankdata", "f8 2M", 0),
    Case("rankdata", "f4 (2500, 3000) prices 2000", 1),
    Case("unique", "i8 5M below 2"),
    Case("unique", "f8 2M"),
    Case("unique, inverse and counts", "i8 5M below 300000"),
    Case("unique, inverse and counts", "U12 1M words 50000"),
    Case("unique", "i8 20 below 10", family="tiny"),
]
OTHERS = [
    Case("rankdata", "i4 3M below 100", 0),
    Case("rankdata", "f4 (20000, 50)", 0),
    Case("rankdata", "f8 (200000, 6)", 1),
    Case("rankdata", "f8 5000", 0),
    Case("rankdata, omitting NaN", "f8 (2000, 500) nan", 1),
    Case("unique", "f4 3M"),
    Case("unique", "f8 3M prices 5000"),
    Case("unique", "i8 2M zipf"),
    Case("unique", "i4 3000 below 1000"),
    Case("unique", "T 300000 urls 20000"),
    Case("unique, counts", "u1 8M"),
    Case("unique, counts", "f4 4M below 10"),
    Case("unique, counts", "i8 2M step 100000 400M"),
    Case("unique, counts", "u1 (500000, 3) below 40", 0),
    Case("unique, inverse and counts", "f8 1M"),
    Case("unique, inverse and counts", "i8 4M distinct 1000"),
    Case("unique, inverse and counts", "i8 4M distinct 200000"),
    Case("unique, inverse and counts", "S11 500000"),
    Case("unique, inverse and counts", "f4 (200000, 3) below 60", 0),
    Case("rankdata", "f8 20", 0, family="tiny"),
    Case("unique, inverse and counts", "f8 20", family="tiny"),
]


def growing(items: int) -> list[Case]:
    return [
        Case("rankdata", f"f8 {items}", 0),
        Case("rankdata", f"f4 ({items // 1000}, 1000) prices 2000", 1),
        Case("unique", f"i8 {items} below 2"),
        Case("unique", f"f8 {items}"),
        Case("unique, inverse and counts", f"i8 {items} below {items // 16}"),
        Case("unique, inverse and counts", f"U12 {items // 4} words {items // 100}"),
    ]


def random_case(m: Maker) -> Case:
    operation, shape = m.pick(list(OPERATIONS)), m.shape(1)
    inputs = m.array(shape, m.pick(DTYPES), m.pick(["", m.column()]))
    if operation.startswith("unique"):
        return Case(operation, inputs)
    return Case(operation, inputs, int(m.rng.integers(len(shape))))
