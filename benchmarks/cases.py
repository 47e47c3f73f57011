"""What a benchmark is made of. The modules in `families` fill in the tables."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from benchmarks.inputs import Array, make, parse

# How one library does an operation: idiom(module, *inputs, argument). The inputs are of the
# library's own kind. An idiom that works in place returns the array that it changed.
Idiom = Callable[..., Any]

# A branch predictor learns a small input, so some operations take turns among several.
ROTATED_ITEMS = 1 << 17
MOST_ROTATED = 64


@dataclass(frozen=True)
class Case:
    operation: str
    inputs: str  # see benchmarks.inputs
    argument: Any = None  # such as an axis; the operation's idioms give it its meaning
    family: str = ""  # the row of the report, if not that of the operation

    def __str__(self) -> str:
        argument = "" if self.argument is None else f" | {self.argument}"
        return f"{self.operation} {self.inputs}{argument}"

    @property
    def items(self) -> int:
        """Of the largest input."""
        arrays = filter(None, map(parse, self.inputs.split(";")))
        return max((math.prod(shape) for _, shape, _ in arrays), default=1)


def parts(result: Any) -> tuple[Array, ...]:
    return tuple(result) if isinstance(result, tuple) else (result,)


@dataclass(frozen=True)
class Operation:
    family: str
    ours: Idiom
    # The baseline, if NumPy does not spell it as we do. It may import SciPy.
    numpy: Idiom | None = None
    # By the names in benchmarks.libraries. A peer that raises on a case is left out of it.
    peers: dict[str, Idiom] = field(default_factory=dict)
    # These take a ready result after the argument.
    ours_out: Idiom | None = None
    numpy_out: Idiom | None = None
    # What our result must equal, if that is not the baseline's. It is called with NumPy.
    expected: Idiom | None = None
    # Whether the result is rounded, and so is compared with that of float64 inputs.
    rounds: bool = False
    rotates: bool = False
    # Where there are many right results, makes them alike: canonical(result, *inputs, argument).
    canonical: Callable[..., Any] | None = None
    # Turns the described inputs into those of the idioms, untimed: prepare(*inputs, argument).
    prepare: Callable[..., tuple[Any, ...]] | None = None

    def inputs(self, case: Case) -> list[tuple[Any, ...]]:
        """The sets of inputs that the calls take in turn. They are the same every time."""
        rng = np.random.default_rng(0)
        turns = np.clip(ROTATED_ITEMS // max(case.items, 1), 1, MOST_ROTATED) if self.rotates else 1
        made = [tuple(make(rng, each) for each in case.inputs.split(";")) for _ in range(turns)]
        return [self.prepare(*each, case.argument) for each in made] if self.prepare else made

    def verify(self, case: Case, stridewise: Any) -> None:
        given, copies = self.inputs(case)[0], self.inputs(case)[0]
        if self.rounds:
            copies = tuple(a.astype("f8") if is_narrow_float(a) else a for a in copies)
        expected = (self.expected or self.numpy or self.ours)(np, *copies, case.argument)
        found = self.ours(stridewise, *given, case.argument)
        if self.canonical:
            found, expected = (self.canonical(x, *given, case.argument) for x in (found, expected))
        for got, exact in zip(parts(found), parts(expected), strict=True):
            if self.rounds:
                tolerance = 1e-2 if got.itemsize == 2 else 1e-4
                floor = tolerance * np.abs(exact).mean()
                np.testing.assert_allclose(got.astype("f8"), exact, tolerance, floor)
            else:
                assert np.array_equal(got, exact, equal_nan=got.dtype.kind == "f"), case


def is_narrow_float(a: Any) -> bool:
    return isinstance(a, np.ndarray) and a.dtype.kind in "fV" and a.itemsize < 8
