"""searchsorted. The argument is the side."""

from typing import Any

from benchmarks.cases import Case, Operation
from benchmarks.inputs import Array
from benchmarks.maker import DTYPES, Maker

FAMILY = "ranks, unique, searchsorted, quantiles"


def expected_places(np: Any, a: Array, v: Any, side: str) -> Any:
    """NumPy's search among bfloat16 does not know where NaN belongs."""
    return np.searchsorted(*(x.astype("f4") if a.dtype.kind == "V" else x for x in (a, v)), side)


OPERATIONS = {
    "searchsorted": Operation(
        FAMILY,
        lambda xp, a, v, side: xp.searchsorted(a, v, side),
        peers={
            "PyTorch": lambda torch, a, v, side: torch.searchsorted(a, v, side=side),
            "JAX": lambda jnp, a, v, side: jnp.searchsorted(a, v, side),
            "Polars": lambda _, a, v, side: a.search_sorted(v, side),
        },
        expected=expected_places,
        rotates=True,
    )
}

MAIN = [
    Case("searchsorted", "i8 1M sorted; i8 5M", "left"),
    Case("searchsorted", "f4 256 sorted; f4 5M", "left"),
    Case("searchsorted", "f8 1000 sorted; 0.5", "left", family="tiny"),
]
OTHERS = [
    Case("searchsorted", "f8 10 sorted; f8 3M", "right"),
    Case("searchsorted", "f8 256 sorted; u1 (1500, 2000)", "right"),
    Case("searchsorted", "f8 20000 sorted; f4 2M", "left"),
    Case("searchsorted", "f8 2M lognormal sorted; f8 1M lognormal", "right"),
    Case("searchsorted", "i8 2M zipf sorted; i8 1M zipf", "left"),
    Case("searchsorted", "i8 1M sorted; i8 3M sorted", "left"),
    Case("searchsorted", "i4 20M sorted; i4 1M", "left"),
    Case("searchsorted", "f8 10M sorted; f8 30000", "left"),
    Case("searchsorted", "f4 5000 sorted; f4 2000", "left"),
    Case("searchsorted", "S11 300000 sorted; S11 300000", "left"),
    Case("searchsorted", "U51 50000 urls 50000 sorted; U51 100000 urls 100000", "right"),
    Case("searchsorted", "T 100000 sorted; T 200000", "left"),
    Case("searchsorted", "i8 5M sorted; 12345", "left", family="tiny"),
    Case("searchsorted", "f8 30 sorted; f8 20", "right", family="tiny"),
]


def growing(items: int) -> list[Case]:
    return [
        Case("searchsorted", f"i8 {items // 4} sorted; i8 {items}", "left"),
        Case("searchsorted", f"f4 256 sorted; f4 {items}", "right"),
        Case("searchsorted", f"f8 {items} sorted; f8 {items // 100}", "left"),
        Case("searchsorted", f"S11 {items // 20} sorted; S11 {items // 10}", "left"),
    ]


def random_case(m: Maker) -> Case:
    dtype, words, shape = m.pick(DTYPES), m.pick(["", m.column()]), m.shape(1)
    if m.rng.random() < 0.1 and m.items < 1e6:
        dtype = m.pick(["S8", "S60", "U12", "U51", "T"])
        words = f"{m.pick(['words', 'urls'])} {m.up_to(m.items)}"
    a, v = f"{dtype} {m.up_to(m.items)} {words} sorted", m.array(shape, dtype, words)
    if m.rng.random() < 0.25:
        a, v = f"{dtype} {round(m.items)} {words} sorted", f"{dtype} {m.up_to(m.items)} {words}"
    return Case("searchsorted", f"{a}; {v}", m.pick(["left", "right"]))
