"""Draws the parts of a random case."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from benchmarks.inputs import Shape

T = TypeVar("T")

FLOATS = ["f2", "bf2", "f4", "f8"]
DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", *FLOATS, "f4", "f8"]
LAYOUTS = ["", "", "", "", "fortran", "permuted", "stepped {}", "flipped {}", "broadcast {}"]


class Maker:
    def __init__(self, seed: Sequence[int], most_items: float) -> None:
        self.rng = np.random.default_rng(seed)
        # Sizes are even in their logarithm. The largest take seconds each, so they are rarer.
        low, high = self.pick([(0, 6.5)] * 290 + [(6.5, 7.3)] * 9 + [(7.3, 8)])
        self.items = min(10 ** self.rng.uniform(low, high), most_items)

    def pick(self, options: Sequence[T]) -> T:
        return options[self.rng.integers(len(options))]

    def up_to(self, most: float) -> int:
        """A number from 1 to `most`, even in its logarithm."""
        return round(float(max(most, 1) ** self.rng.random()))

    def shape(self, least_rank: int = 0) -> Shape:
        """A shape of about `self.items` items."""
        rank = self.pick([1, 1, 2, 2, 2, 3, 3, 4, 5, 6]) if self.items >= 2 or least_rank else 0
        sizes, left = [], self.items
        for share in self.rng.dirichlet([1] * rank)[1:]:
            sizes.append(max(1, round(self.items**share)))
            left /= sizes[-1]
        return tuple(map(int, self.rng.permutation([*sizes, max(1, round(left))][:rank])))

    def shrunk(self, shape: Shape) -> Shape:
        """A shape that broadcasts to this one."""
        return tuple(size if self.rng.random() < 0.5 else 1 for size in shape)

    def axis(self, shape: Shape) -> int:
        return self.pick([len(shape) - 1] * 2 + list(range(len(shape))))

    def column(self) -> str:
        """The words for a distribution with structure, such as the columns of real tables have."""
        count, step = self.up_to(self.items), self.up_to(2**40)
        return self.pick(
            [
                *(f"below {count}", f"step {count} {step}", f"prices {count}", f"distinct {count}"),
                *(f"clusters {self.up_to(1000)}", f"low_bits {self.up_to(32)}", "packed", "zipf"),
                *(f"zeros {self.rng.integers(100)}", "lognormal", "outliers", "nan", "sorted"),
                *(f"appended {self.up_to(self.items / 10)}", f"runs {self.up_to(100)}"),
                *("reversed", "nearly_sorted", f"below {count} sorted"),
            ]
        )

    def array(self, shape: Shape, dtype: str, words: str = "") -> str:
        """Describes an array in a random layout."""
        layout = self.pick(LAYOUTS).format(self.rng.integers(len(shape))) if shape else ""
        return " ".join(filter(None, [dtype, str(shape), words, layout]))
