from types import EllipsisType
from typing import Any, SupportsIndex

from numpy.typing import ArrayLike, DTypeLike

from stridewise._types import Array, Axis
from stridewise.shapes import ShapeLike

def sum(
    a: ArrayLike,
    axis: Axis | tuple[SupportsIndex, ...] = None,
    dtype: DTypeLike | None = None,
    out: Array | EllipsisType | None = None,
    keepdims: bool = False,
    initial: object = ...,
    where: bool = True,
) -> Any: ...
def expand_grad(grad: ArrayLike, x_shape: ShapeLike) -> Array: ...
def tile_grad(grad: ArrayLike, x_shape: ShapeLike, reps: ShapeLike) -> Array: ...
