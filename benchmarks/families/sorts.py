"""The sorts, top_k and their gradients."""

import importlib
from typing import Any

from benchmarks.cases import Case, Operation
from benchmarks.inputs import Array, Shape
from benchmarks.maker import DTYPES, FLOATS, Maker

AWKWARD, SEVERAL_PARTS = "awkward keys", "lexsort, strings"


def comparable(a: Array) -> Array:
    """NumPy's sort of bfloat16 does not know where NaN belongs."""
    return a.astype("f4") if a.dtype.kind == "V" else a


def numpy_sort_with_indices(np: Any, a: Array, axis: int, **options: Any) -> tuple[Array, Array]:
    indices = a.argsort(axis, **options)
    return np.take_along_axis(a, indices, axis), indices


def stable_top_k(np: Any, a: Array, how: tuple[int, int]) -> tuple[Array, Array]:
    k, axis = how
    indices = np.argsort(comparable(a), axis, stable=True, descending=True).take(range(k), axis)
    return np.take_along_axis(a, indices, axis), indices


def torch_lexsort(torch: Any, *given: Any) -> Any:
    first, *others, axis = given
    order = first.argsort(dim=axis, stable=True)
    for key in others:
        order = order.gather(axis, key.gather(axis, order).argsort(dim=axis, stable=True))
    return order


def polars_lexsort(polars: Any, *given: Any) -> Any:
    frame = polars.DataFrame({str(i): key for i, key in enumerate(given[-2::-1])})
    return frame.select(polars.arg_sort_by(frame.columns, maintain_order=True))


def numpy_scatter(np: Any, grad: Array, indices: Array, how: tuple[Shape, int]) -> Array:
    shape, axis = how
    result = (np.empty if shape == grad.shape else np.zeros)(shape, grad.dtype)
    np.put_along_axis(result, indices, grad, axis)
    return result


OPERATIONS = {
    "argsort": Operation(
        "argsort",
        lambda xp, a, axis: xp.argsort(a, axis),
        peers={
            **dict.fromkeys(["PyTorch", "Paddle", "JAX"], lambda _, a, axis: a.argsort(axis)),
            "NumPy, stable": lambda np, a, axis: np.argsort(a, axis, stable=True),
            "Polars": lambda _, a, axis: a.arg_sort(),
        },
        ours_out=lambda sw, a, axis, out: sw.argsort(a, axis, out=out),
        expected=lambda np, a, axis: np.argsort(comparable(a), axis, stable=True),
        rotates=True,
    ),
    "sort": Operation(
        "top_k, sort",
        lambda xp, a, axis: xp.sort(a, axis),
        peers={
            **dict.fromkeys(["PyTorch", "Paddle", "JAX"], lambda _, a, axis: a.sort(axis)),
            "NumPy, stable": lambda np, a, axis: np.sort(a, axis, stable=True),
            "Polars": lambda _, a, axis: a.sort(),
        },
        ours_out=lambda sw, a, axis, out: sw.sort(a, axis, out=out),
        rotates=True,
    ),
    "sort_with_indices": Operation(
        "top_k, sort",
        lambda sw, a, axis: sw.sort_with_indices(a, axis),
        numpy_sort_with_indices,
        {"PyTorch": lambda _, a, axis: a.sort(axis)},
        expected=lambda np, a, axis: numpy_sort_with_indices(np, a, axis, stable=True),
        rotates=True,
    ),
    # The argument is k and the axis.
    "top_k": Operation(
        "top_k, sort",
        lambda xp, a, how: xp.top_k(a, how[0], axis=how[1]),
        peers={
            **dict.fromkeys(["PyTorch", "Paddle"], lambda _, a, how: a.topk(*how)),
            "JAX": lambda _, a, how: importlib.import_module("jax.lax").top_k(
                a, how[0], axis=how[1]
            ),
        },
        expected=stable_top_k,
        rotates=True,
    ),
    "lexsort": Operation(
        SEVERAL_PARTS,
        lambda xp, *given: xp.lexsort(given[:-1], given[-1]),
        peers={"PyTorch": torch_lexsort, "Polars": polars_lexsort},
        rotates=True,
    ),
    "argsort_grad": Operation(
        "scatter",
        lambda sw, grad, indices, axis: sw.argsort_grad(grad, indices, axis),
        lambda np, grad, indices, axis: numpy_scatter(np, grad, indices, (grad.shape, axis)),
        {"PyTorch": lambda torch, g, i, axis: torch.empty_like(g).scatter_(axis, i, g)},
    ),
    # The argument is the shape of the forward input, and the axis.
    "top_k_grad": Operation(
        "scatter",
        lambda sw, grad, indices, how: sw.top_k_grad(grad, indices, *how),
        numpy_scatter,
        {"PyTorch": lambda _, g, i, how: g.new_zeros(how[0]).scatter_(how[1], i, g)},
        prepare=lambda grad, indices, how: (grad, indices * (how[0][how[1]] // grad.shape[how[1]])),
    ),
}

MAIN = [
    Case("argsort", "f4 10000", -1),
    Case("argsort", "f4 1M", -1),
    Case("argsort", "f8 1M", -1),
    Case("argsort", "i8 1M", -1),
    Case("argsort", "i2 1M", -1),
    Case("argsort", "f2 1M", -1),
    Case("argsort", "f4 10M", -1),
    Case("argsort", "f8 10M", -1),
    Case("argsort", "f4 (250000, 8)", -1),
    Case("argsort", "f4 (32768, 64)", -1),
    Case("argsort", "f4 (2048, 1024)", -1),
    Case("argsort", "f8 (2048, 1024)", 0),
    Case("argsort", "f4 (32, 50257)", -1),
    Case("argsort", "f8 1M sorted", -1),
    Case("argsort", "i8 1M distinct 10", -1),
    Case("argsort", "f8 1M nan", -1),
    Case("top_k", "f4 (32, 128256)", (50, -1)),
    Case("top_k", "f4 (1000, 10000)", (10, -1)),
    Case("top_k", "f4 (100000, 64)", (4, -1)),
    Case("top_k", "f4 (10, 60000) sorted", (100, -1)),
    Case("sort", "f4 1M", -1),
    Case("sort", "f8 (2048, 1024)", 0),
    Case("argsort", "f4 100", -1, family="tiny"),
    Case("argsort", "i8 1M step 600 400M", -1, AWKWARD),
    Case("argsort", "f8 10M prices 5000", -1, AWKWARD),
    Case("argsort", "f8 4M clusters 19", -1, AWKWARD),
    Case("argsort", "i8 4M packed", -1, AWKWARD),
    Case("argsort", "i8 2M zipf", -1, AWKWARD),
    Case("argsort", "f8 2M appended 100", -1, AWKWARD),
    Case("argsort", "f8 2M runs 2", -1, AWKWARD),
    Case("argsort", "f8 (500, 4000) below 12", -1, AWKWARD),
    Case("sort", "f8 2M appended 100", -1, AWKWARD),
    Case("sort", "u1 1M", -1, AWKWARD),
    Case("sort", "f8 8192", -1, AWKWARD),
    Case("lexsort", "i4 5M below 365; i8 5M below 500000", -1),
    Case("lexsort", "f8 2M prices 9000; i4 2M below 365; i8 2M zipf", -1),
    Case("lexsort", "f4 100000; ? 100000", -1),
    Case("argsort", "S8 1M words 200000", -1, SEVERAL_PARTS),
    Case("argsort", "U12 1M words 200000", -1, SEVERAL_PARTS),
    Case("argsort", "T 1M urls 500000", -1, SEVERAL_PARTS),
]
OTHERS = [
    Case("argsort", "f4 200000", -1),
    Case("argsort", "i4 3M", -1),
    Case("argsort", "u1 2M", -1),
    Case("argsort", "bf2 500000", -1),
    Case("argsort", "f8 (400000, 5)", -1),
    Case("argsort", "i4 (70000, 25)", -1),
    Case("argsort", "f8 (10000, 200)", -1),
    Case("argsort", "f4 (600, 3000)", -1),
    Case("argsort", "i8 (150, 12000)", -1),
    Case("argsort", "f4 (300, 5000)", 0),
    Case("argsort", "f4 2M lognormal", -1),
    Case("argsort", "i8 2M zipf", -1),
    Case("argsort", "f4 2M reversed", -1),
    Case("argsort", "f8 2M nearly_sorted", -1),
    Case("top_k", "f8 5M", (1000, -1)),
    Case("top_k", "f2 (64, 150000)", (40, -1)),
    Case("top_k", "i4 (20000, 500)", (20, -1)),
    Case("top_k", "f4 (300, 20000)", (2000, -1)),
    Case("sort", "i8 3M", -1),
    Case("sort", "f4 (50000, 40)", -1),
    Case("sort", "f4 (700, 3000)", 0),
    Case("argsort_grad", "f4 2M; i8 2M permutation -1", -1),
    Case("argsort_grad", "f4 (2048, 1024); i8 (2048, 1024) permutation -1", -1),
    Case("argsort_grad", "f8 (2048, 1024); i8 (2048, 1024) permutation 0", 0),
    Case("argsort_grad", "f4 (250000, 8); i8 (250000, 8) permutation -1", -1),
    Case("sort", "f8 20", -1, family="tiny"),
    Case("top_k", "f4 50", (5, -1), family="tiny"),
    Case("argsort", "i8 3M step 600 832040", -1, AWKWARD),
    Case("argsort", "f8 3M prices 300000", -1, AWKWARD),
    Case("argsort", "i8 3M distinct 100000", -1, AWKWARD),
    Case("argsort", "f8 700000 clusters 300", -1, AWKWARD),
    Case("argsort", "f4 3M zeros 90", -1, AWKWARD),
    Case("argsort", "i4 3M runs 40", -1, AWKWARD),
    Case("argsort", "f8 (100, 20000) prices 700", -1, AWKWARD),
    Case("sort", "i2 1M", -1, AWKWARD),
    Case("lexsort", "f8 1M; f8 1M below 1000", -1),
    Case("lexsort", "; ".join(["i8 500000 below 5"] * 12), -1),
    Case("lexsort", "i8 (2000, 500); i1 (2000, 500) below 9", -1),
    Case("lexsort", "f4 500000; U11 500000 words 3000", -1),
    Case("argsort", "S64 500000 urls 20", -1, SEVERAL_PARTS),
    Case("argsort", "U60 300000 urls 300000", -1, SEVERAL_PARTS),
    Case("sort", "S11 700000", -1, SEVERAL_PARTS),
    Case("argsort", "T 600000 words 5000", -1, SEVERAL_PARTS),
]


def growing(items: int) -> list[Case]:
    rows = f"({max(1, items // 10000)}, 10000)"
    return [
        Case("argsort", f"f4 {items}", -1),
        Case("argsort", f"f8 {items} prices 5000", -1),
        Case("argsort", f"f4 {rows}", -1),
        Case("argsort", f"f4 (10000, {max(1, items // 10000)})", 0),
        Case("argsort", f"f4 (60, {items // 60})", -1),
        Case("argsort", f"S11 {items // 4} words {items // 20}", -1),
        Case("sort", f"f4 {items}", -1),
        Case("sort_with_indices", f"f8 {items}", -1),
        Case("top_k", f"f4 {items}", (100, -1)),
        Case("lexsort", f"f4 {items // 2}; i4 {items // 2} below 365", -1),
        Case("argsort_grad", f"f4 {items}; i8 {items} permutation 0", 0),
        Case("top_k_grad", "f4 1000; i8 1000 permutation 0", ((items,), 0)),
    ]


def random_keys(m: Maker, shape: Shape) -> str:
    if m.rng.random() < 0.1 and m.items < 1e6:
        words = f"{m.pick(['words', 'urls'])} {m.up_to(m.items)}"
        return m.array(shape, m.pick(["S8", "S60", "U12", "U51", "T"]), words)
    return m.array(shape, m.pick(DTYPES), m.pick(["", m.column()]))


def random_case(m: Maker) -> Case:
    name = m.pick([*OPERATIONS, "argsort", "argsort", "sort", "top_k"])
    shape = m.shape(1)
    axis = m.axis(shape)
    k = m.up_to(shape[axis])
    if name == "lexsort":
        return Case(name, "; ".join(random_keys(m, shape) for _ in range(m.up_to(4))), axis)
    if name.endswith("_grad"):
        taken = shape if name == "argsort_grad" else (*shape[:axis], k, *shape[axis + 1 :])
        inputs = f"{m.array(taken, m.pick(FLOATS))}; i8 {taken} permutation {axis}"
        return Case(name, inputs, axis if name == "argsort_grad" else (shape, axis))
    return Case(name, random_keys(m, shape), (k, axis) if name == "top_k" else axis)
