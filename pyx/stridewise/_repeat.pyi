from numpy.typing import ArrayLike

from stridewise._types import Array, Axis
from stridewise.shapes import ShapeLike

def repeat(
    a: ArrayLike, repeats: ArrayLike, axis: Axis = None, *, out: Array | None = None
) -> Array: ...
def repeat_grad(
    grad: ArrayLike, x_shape: ShapeLike, repeats: ArrayLike, axis: Axis = None
) -> Array: ...
