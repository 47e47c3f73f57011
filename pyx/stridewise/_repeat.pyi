from typing import TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stridewise._types import Array, Axis
from stridewise.shapes import ShapeLike

_Item = TypeVar("_Item", bound=np.generic)

@overload
def repeat(
    a: NDArray[_Item], repeats: ArrayLike, axis: Axis = None, *, out: Array | None = None
) -> NDArray[_Item]: ...
@overload
def repeat(
    a: ArrayLike, repeats: ArrayLike, axis: Axis = None, *, out: Array | None = None
) -> Array: ...
@overload
def repeat_grad(
    grad: NDArray[_Item], x_shape: ShapeLike, repeats: ArrayLike, axis: Axis = None
) -> NDArray[_Item]: ...
@overload
def repeat_grad(
    grad: ArrayLike, x_shape: ShapeLike, repeats: ArrayLike, axis: Axis = None
) -> Array: ...
