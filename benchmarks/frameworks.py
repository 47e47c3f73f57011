"""Times forward plus backward beside a framework's own: python -m benchmarks.frameworks torch"""

import importlib
import sys
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks.idioms import Call
from benchmarks.timing import median_seconds

NCHW = (32, 64, 56, 56)
# The operands' shapes, our call, and the framework's.
CASES: dict[str, tuple[list[tuple[int, ...]], Call, Call]] = {
    "expand": (
        [(1000000, 1)],
        lambda o, x: o.expand(x, (-1, 3)),
        lambda _, x: x.expand((-1, 3)).contiguous(),
    ),
    "tile": ([(512, 512)], lambda o, x: o.tile(x, (4, 4)), lambda f, x: f.tile(x, (4, 4))),
    "repeat": ([(1000000,)], lambda o, x: o.repeat(x, 2), lambda _, x: x.repeat_interleave(2)),
    "sort": ([(1000000,)], lambda o, x: o.sort(x), lambda f, x: f.sort(x)),
    "sort rows": ([(2048, 1024)], lambda o, x: o.sort(x), lambda f, x: f.sort(x)),
    "top_k": ([(32, 128256)], lambda o, x: o.top_k(x, 50), lambda f, x: f.topk(x, 50)),
    "add": ([NCHW, (64, 1, 1)], lambda o, x, y: o.add(x, y), lambda _, x, y: x + y),
    "subtract": ([(1000, 1000)] * 2, lambda o, x, y: o.subtract(x, y), lambda _, x, y: x - y),
    "multiply": ([NCHW, (64, 1, 1)], lambda o, x, y: o.multiply(x, y), lambda _, x, y: x * y),
    "divide": ([(1000000, 3), (1000000, 1)], lambda o, x, y: o.divide(x, y), lambda _, x, y: x / y),
    "maximum": (
        [(2048, 1024), (1024,)],
        lambda o, x, y: o.maximum(x, y),
        lambda f, x, y: f.maximum(x, y),
    ),
    "power": ([(1000, 1000)] * 2, lambda o, x, y: o.power(x, y), lambda _, x, y: x**y),
    # The framework's threads and ours take turns.
    "mixed": (
        [(2048, 1024), (1024,)],
        lambda o, x, y: o.multiply(x.tanh(), y).sin(),
        lambda _, x, y: (x.tanh() * y).sin(),
    ),
}


def step_seconds(
    framework: Any, operators: Any, call: Call, shapes: list[tuple[int, ...]]
) -> float:
    rng = np.random.default_rng(0)
    tensors = [
        framework.from_dlpack(rng.random(shape, "f4") + 0.5).requires_grad_() for shape in shapes
    ]
    grad_of = getattr(framework, "grad", None) or framework.autograd.grad

    def forward() -> Any:
        result = call(operators, *tensors)
        return result[0] if isinstance(result, tuple) else result

    grad = framework.rand(forward().shape)
    return median_seconds(lambda: grad_of([forward()], tensors, [grad]), budget=0.5)


def main(name: str) -> None:
    ours, framework = importlib.import_module(f"stridewise.{name}"), importlib.import_module(name)
    ratios = []
    for case, (shapes, our_call, their_call) in CASES.items():
        theirs = step_seconds(framework, framework, their_call, shapes)
        own = step_seconds(framework, ours, our_call, shapes)
        ratios.append(theirs / own)
        print(f"{case:12}{theirs * 1e3:9.2f} ms{own * 1e3:9.2f} ms{ratios[-1]:8.1f}x")
    print(f"geometric mean {geometric_mean(ratios):.1f}x")


if __name__ == "__main__":
    main(sys.argv[1])
