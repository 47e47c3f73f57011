"""Times forward plus backward beside a framework's own operators.

Whether glibc gives a large tensor fresh pages depends on what was freed before it, and can change a
time severalfold. MALLOC_TRIM_THRESHOLD_=1000000000 with MALLOC_MMAP_THRESHOLD_=33000000 makes it
reuse them, which steadies the figures and is the framework's best case.
"""

import argparse
import importlib
import time
from collections.abc import Callable
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import numpy as np

Call = Callable[..., Any]
Shapes = list[tuple[int, ...]]

# The two sides take turns, so that they meet the same state of the allocator and the machine.
TURNS = 5


class Case(NamedTuple):
    shapes: Callable[[int], Shapes]  # of the operands, for about that many items
    ours: Call
    theirs: Call


def rows(items: int, length: int) -> tuple[int, int]:
    length = min(length, items // 4)
    return items // length, length


def two_alike(items: int) -> Shapes:
    return [rows(items, 1024)] * 2


def with_row(items: int) -> Shapes:
    return [rows(items, 1024), rows(items, 1024)[1:]]


def with_channels(items: int) -> Shapes:
    return [(2, 16, items // 32), (16, 1)]


def operation(name: str, shapes: Callable[[int], Shapes]) -> Case:
    theirs = {"power": "pow"}.get(name, name)
    return Case(shapes, lambda o, *x: getattr(o, name)(*x), lambda f, *x: getattr(f, theirs)(*x))


CASES = {
    "expand": Case(
        lambda n: [(n // 3, 1)],
        lambda o, x: o.expand(x, (-1, 3)),
        lambda _, x: x.expand((-1, 3)).contiguous(),
    ),
    "tile": Case(
        lambda n: [rows(n // 16, 256)],
        lambda o, x: o.tile(x, (4, 4)),
        lambda f, x: f.tile(x, (4, 4)),
    ),
    "repeat": Case(
        lambda n: [(n // 2,)], lambda o, x: o.repeat(x, 2), lambda _, x: x.repeat_interleave(2)
    ),
    "sort": Case(lambda n: [(n,)], lambda o, x: o.sort(x), lambda f, x: f.sort(x)),
    "sort rows": Case(lambda n: [rows(n, 1024)], lambda o, x: o.sort(x), lambda f, x: f.sort(x)),
    "top_k": Case(
        lambda n: [rows(n, 128256)], lambda o, x: o.top_k(x, 10), lambda f, x: f.topk(x, 10)
    ),
    "add": operation("add", with_channels),
    "subtract": operation("subtract", two_alike),
    "multiply": operation("multiply", with_channels),
    "divide": operation("divide", lambda n: [(n // 3, 3), (n // 3, 1)]),
    "remainder": operation("remainder", with_row),
    "maximum": operation("maximum", with_row),
    "power": operation("power", two_alike),
    # The framework's operators and ours take turns.
    "mixed": Case(
        with_row,
        lambda o, x, y: o.multiply(x.tanh(), y).sin(),
        lambda _, x, y: (x.tanh() * y).sin(),
    ),
    "mixed, divide": Case(
        with_row,
        lambda o, x, y: o.divide(x.tanh(), y).sin(),
        lambda _, x, y: (x.tanh() / y).sin(),
    ),
}


def seconds_in_turns(calls: list[Callable[[], object]], budget: float) -> list[float]:
    """The median time of each call. The first run of each turn warms up."""
    samples: list[list[float]] = [[] for _ in calls]
    for _ in range(TURNS):
        for call, own in zip(calls, samples, strict=True):
            call()
            deadline = (start := time.perf_counter()) + budget / TURNS
            while start < deadline:
                call()
                own.append((end := time.perf_counter()) - start)
                start = end
    return [median(own) for own in samples]


def training_step(framework: Any, operators: Any, call: Call, shapes: Shapes) -> Callable[[], Any]:
    rng = np.random.default_rng(0)
    tensors = [
        framework.from_dlpack(rng.random(shape, "f4") + 0.5).clone().requires_grad_()
        for shape in shapes
    ]
    grad_of = getattr(framework, "grad", None) or framework.autograd.grad

    def forward() -> Any:
        result = call(operators, *tensors)
        return result[0] if isinstance(result, tuple) else result

    grad = framework.rand(forward().shape)
    return lambda: grad_of([forward()], tensors, [grad])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("framework", choices=["torch", "paddle"])
    parser.add_argument("--items", type=float, nargs="+", default=[256, 1 << 20])
    parser.add_argument("--seconds", type=float, default=0.3, help="for each side of a case")
    options = parser.parse_args()
    framework = importlib.import_module(options.framework)
    ours = importlib.import_module(f"stridewise.{options.framework}")
    for items in map(int, options.items):
        print(f"{items:<14,}{options.framework:>12}{'stridewise':>13}{'difference':>13}")
        ratios = []
        for name, case in CASES.items():
            steps = [
                training_step(framework, operators, call, case.shapes(items))
                for operators, call in ((framework, case.theirs), (ours, case.ours))
            ]
            theirs, own = (1e6 * each for each in seconds_in_turns(steps, options.seconds))
            ratios.append(theirs / own)
            print(
                f"{name:14}{theirs:9.1f} µs{own:10.1f} µs{own - theirs:+10.1f} µs{ratios[-1]:8.2f}x"
            )
        print(f"geometric mean {geometric_mean(ratios):.2f}x\n")


if __name__ == "__main__":
    main()
