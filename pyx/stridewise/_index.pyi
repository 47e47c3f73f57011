from types import EllipsisType
from typing import Any, Literal, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from stridewise._types import Array, Axis
from stridewise.shapes import ShapeLike

_Item = TypeVar("_Item", bound=np.generic)
_Float = TypeVar("_Float", bound=np.inexact[Any])
_Mode: TypeAlias = Literal["raise", "wrap", "clip"]

@overload
def take(  # type: ignore[overload-overlap, unused-ignore]
    a: NDArray[_Item],
    indices: int | np.integer[Any],
    axis: None = None,
    out: None = None,
    mode: _Mode = "raise",
) -> _Item: ...
@overload
def take(
    a: NDArray[_Item],
    indices: ArrayLike,
    axis: Axis = None,
    out: EllipsisType | None = None,
    mode: _Mode = "raise",
) -> NDArray[_Item]: ...
@overload
def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: Axis = None,
    out: Array | EllipsisType | None = None,
    mode: _Mode = "raise",
) -> Array: ...
@overload
def take_along_axis(arr: NDArray[_Item], indices: ArrayLike, axis: Axis = -1) -> NDArray[_Item]: ...
@overload
def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: Axis = -1) -> Array: ...
def put_along_axis(arr: Array, indices: ArrayLike, values: ArrayLike, axis: Axis) -> None: ...
def add_at(a: Array, indices: ArrayLike, values: ArrayLike, axis: SupportsIndex = 0) -> None: ...
@overload
def bincount(
    x: ArrayLike, /, weights: None = None, minlength: SupportsIndex = 0
) -> NDArray[np.intp]: ...
@overload
def bincount(
    x: ArrayLike, /, weights: ArrayLike, minlength: SupportsIndex = 0
) -> NDArray[np.float64]: ...
@overload
def argsort_grad(grad: NDArray[_Item], indices: ArrayLike, axis: Axis = -1) -> NDArray[_Item]: ...
@overload
def argsort_grad(grad: ArrayLike, indices: ArrayLike, axis: Axis = -1) -> Array: ...
@overload
def top_k_grad(
    grad: NDArray[_Item], indices: ArrayLike, x_shape: ShapeLike, axis: Axis = -1
) -> NDArray[_Item]: ...
@overload
def top_k_grad(
    grad: ArrayLike, indices: ArrayLike, x_shape: ShapeLike, axis: Axis = -1
) -> Array: ...
@overload
def cumsum(
    a: NDArray[_Float], axis: Axis = None, dtype: None = None, out: None = None
) -> NDArray[_Float]: ...
@overload
def cumsum(
    a: ArrayLike, axis: Axis = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array: ...
