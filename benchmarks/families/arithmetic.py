"""Broadcasting arithmetic and its gradients."""

import importlib
from collections.abc import Callable
from typing import Any

from benchmarks.cases import Case, Operation
from benchmarks.families.sums import ARRAY_LIBRARIES, sum_to
from benchmarks.inputs import Array
from benchmarks.maker import DTYPES, FLOATS, Maker


def share(own: Array, other: Array, g: Array) -> Array:
    return g * (own > other) + g / 2 * (own == other)


def passed(g: Array, operand: Array) -> Array:
    """The gradient itself, in memory of its own unless a sum follows."""
    return g * 1 if g.shape == operand.shape else g


DERIVATIVES: dict[str, Callable[..., Any]] = {
    "add": lambda xp, g, x, y: (passed(g, x), passed(g, y)),
    "subtract": lambda xp, g, x, y: (passed(g, x), -g),
    "multiply": lambda xp, g, x, y: (g * y, g * x),
    "divide": lambda xp, g, x, y: (g / y, -g * (x / y / y)),
    "remainder": lambda xp, g, x, y: (passed(g, x), -g * (x // y)),
    "maximum": lambda xp, g, x, y: (share(x, y, g), share(y, x, g)),
    "minimum": lambda xp, g, x, y: (share(y, x, g), share(x, y, g)),
    "power": lambda xp, g, x, y: (g * y * x ** (y - 1), g * x**y * xp.log(x)),
}
NAMES = [*DERIVATIVES, "floor_divide"]


def forward(name: str) -> Operation:
    peer_name = "pow" if name == "power" else name
    return Operation(
        "arithmetic",
        lambda xp, x, y, _: getattr(xp, name)(x, y),
        peers=dict.fromkeys(ARRAY_LIBRARIES, lambda xp, x, y, _: getattr(xp, peer_name)(x, y)),
        ours_out=lambda xp, x, y, _, out: getattr(xp, name)(x, y, out),
        numpy_out=lambda xp, x, y, _, out: getattr(xp, name)(x, y, out),
        rounds=name == "power",
    )


def backward(name: str) -> Operation:
    def by_hand(xp: Any, g: Any, x: Any, y: Any, _: None) -> tuple[Any, Any]:
        dx, dy = DERIVATIVES[name](xp, g, x, y)
        return sum_to(dx, tuple(x.shape)), sum_to(dy, tuple(y.shape))

    def numpy(np: Any, g: Array, x: Array, y: Array, _: None) -> tuple[Array, Array]:
        dx, dy = by_hand(np, g, x, y, None)
        return dx.astype(x.dtype, copy=False), dy.astype(y.dtype, copy=False)

    def jax(jnp: Any, g: Any, x: Any, y: Any, _: None) -> Any:
        return importlib.import_module("jax").vjp(getattr(jnp, name), x, y)[1](g)

    ours = f"{name}_grad"
    return Operation(
        "sums, gradients",
        lambda sw, g, x, y, _: getattr(sw, ours)(g, x, y),
        numpy,
        {"PyTorch": by_hand, "Paddle": by_hand, "JAX": jax},
        rounds=True,
    )


OPERATIONS = {name: forward(name) for name in NAMES} | {
    f"{name}_grad": backward(name) for name in DERIVATIVES
}

MAIN = [
    Case("multiply", "f4 (4096, 4096); f4 4096"),
    Case("multiply", "f4 (4096, 4096); f4 (4096, 1)"),
    Case("multiply", "f4 (2M, 3); f4 3"),
    Case("multiply", "f4 (2M, 3); f4 (2M, 1)"),
    Case("add", "f4 (32, 64, 56, 56); f4 (64, 1, 1)"),
    Case("multiply", "f2 (4096, 1024); f2 1024"),
    Case("subtract", "f8 (1000, 1, 3); f8 (1, 1000, 3)"),
    Case("multiply_grad", "f4 (32, 64, 56, 56); f4 (32, 64, 56, 56); f4 (64, 1, 1)"),
    Case("multiply_grad", "f4 (2M, 3); f4 (2M, 3); f4 3"),
    Case("multiply", "f4 (8, 8); f4 8", family="tiny"),
]
OTHERS = [
    Case("add", "f8 (3000, 3500); f8 3500"),
    Case("add", "f4 20M; f4 20M"),
    Case("divide", "f4 (1M, 5); f4 (1M, 1)"),
    Case("subtract", "i2 (1500000, 7); i2 7"),
    Case("maximum", "bf2 (3000, 1500); bf2 (3000, 1)"),
    Case("remainder", "f4 3M; f4 3M"),
    Case("floor_divide", "i4 3M positive; i4 3M positive"),
    Case("power", "f4 (2000, 1500) positive; f4 1500 positive"),
    Case("divide_grad", "f8 (600000, 5); f8 (600000, 5); f8 (600000, 1)"),
    Case("maximum_grad", "f4 (2000, 1500); f4 (2000, 1500); f4 1500"),
    Case("add", "f8 10; f8 10", family="tiny"),
    Case("multiply_grad", "f8 (4, 5); f8 (4, 5); f8 5", family="tiny"),
]


def growing(items: int) -> list[Case]:
    x, y = f"f4 ({items // 4}, 4) positive", "f4 4 positive"
    return [
        *(Case(name, f"{x}; {y}") for name in NAMES),
        *(Case(f"{name}_grad", f"{x}; {x}; {y}") for name in DERIVATIVES),
    ]


def random_case(m: Maker) -> Case:
    differentiates = m.rng.random() < 0.25
    name = m.pick(list(DERIVATIVES) if differentiates else NAMES)
    dtypes = FLOATS if differentiates else DTYPES[name == "subtract" :]
    shape, dtype = m.shape(), m.pick(dtypes)
    x = m.array(shape, dtype, "positive" * (name == "power"))
    y = m.array(
        m.pick([shape, m.shrunk(shape)]),
        m.pick([dtype, dtype, m.pick(dtypes)]),
        "positive" * (name in ("floor_divide", "remainder", "power")),
    )
    if differentiates:
        return Case(f"{name}_grad", f"{m.array(shape, dtype)}; {x}; {y}")
    return Case(name, f"{x}; {m.pick([2, 3, 7, 0.5, 1.7]) if m.rng.random() < 0.2 else y}")
