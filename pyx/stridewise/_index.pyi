from numpy.typing import ArrayLike

from stridewise._types import Array, Axis
from stridewise.shapes import ShapeLike

def argsort_grad(grad: ArrayLike, indices: ArrayLike, axis: Axis = -1) -> Array: ...
def top_k_grad(
    grad: ArrayLike, indices: ArrayLike, x_shape: ShapeLike, axis: Axis = -1
) -> Array: ...
