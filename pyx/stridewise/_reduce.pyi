from types import EllipsisType
from typing import Any, Literal, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from stridewise._types import Array, Axis
from stridewise.shapes import ShapeLike

_Item = TypeVar("_Item", bound=np.generic)
_Float = TypeVar("_Float", bound=np.floating[Any])
_Axes: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...]
_Out: TypeAlias = Array | EllipsisType | None
_Integers: TypeAlias = NDArray[np.integer[Any] | np.bool]

# Without an axis a reduction gives a scalar, and with one it is taken to give an array.
@overload
def sum(
    a: NDArray[_Float],
    axis: None = None,
    dtype: None = None,
    out: None = None,
    keepdims: Literal[False] = False,
    initial: object = ...,
    where: bool = True,
) -> _Float: ...
@overload
def sum(
    a: NDArray[_Float],
    axis: _Axes,
    dtype: None = None,
    out: None = None,
    keepdims: bool = False,
    initial: object = ...,
    where: bool = True,
) -> NDArray[_Float]: ...
@overload
def sum(
    a: _Integers,
    axis: None = None,
    dtype: None = None,
    out: None = None,
    keepdims: Literal[False] = False,
    initial: object = ...,
    where: bool = True,
) -> np.integer[Any]: ...
@overload
def sum(
    a: _Integers,
    axis: _Axes,
    dtype: None = None,
    out: None = None,
    keepdims: bool = False,
    initial: object = ...,
    where: bool = True,
) -> NDArray[np.integer[Any]]: ...
@overload
def sum(
    a: ArrayLike,
    axis: _Axes | None = None,
    dtype: DTypeLike | None = None,
    out: _Out = None,
    keepdims: bool = False,
    initial: object = ...,
    where: bool = True,
) -> Any: ...
@overload
def mean(
    a: NDArray[_Float],
    axis: None = None,
    dtype: None = None,
    out: None = None,
    keepdims: Literal[False] = False,
    *,
    where: bool = True,
) -> _Float: ...
@overload
def mean(
    a: NDArray[_Float],
    axis: _Axes,
    dtype: None = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: bool = True,
) -> NDArray[_Float]: ...
@overload
def mean(
    a: _Integers,
    axis: None = None,
    dtype: None = None,
    out: None = None,
    keepdims: Literal[False] = False,
    *,
    where: bool = True,
) -> np.float64: ...
@overload
def mean(
    a: _Integers,
    axis: _Axes,
    dtype: None = None,
    out: None = None,
    keepdims: bool = False,
    *,
    where: bool = True,
) -> NDArray[np.float64]: ...
@overload
def mean(
    a: ArrayLike,
    axis: _Axes | None = None,
    dtype: DTypeLike | None = None,
    out: _Out = None,
    keepdims: bool = False,
    *,
    where: bool = True,
) -> Any: ...
@overload
def var(
    a: NDArray[_Float],
    axis: None = None,
    dtype: None = None,
    out: None = None,
    ddof: float = 0,
    keepdims: Literal[False] = False,
    *,
    where: bool = True,
    mean: ArrayLike = ...,
    correction: float = ...,
) -> _Float: ...
@overload
def var(
    a: NDArray[_Float],
    axis: _Axes,
    dtype: None = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: bool = True,
    mean: ArrayLike = ...,
    correction: float = ...,
) -> NDArray[_Float]: ...
@overload
def var(
    a: _Integers,
    axis: None = None,
    dtype: None = None,
    out: None = None,
    ddof: float = 0,
    keepdims: Literal[False] = False,
    *,
    where: bool = True,
    mean: ArrayLike = ...,
    correction: float = ...,
) -> np.float64: ...
@overload
def var(
    a: _Integers,
    axis: _Axes,
    dtype: None = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: bool = True,
    mean: ArrayLike = ...,
    correction: float = ...,
) -> NDArray[np.float64]: ...
@overload
def var(
    a: ArrayLike,
    axis: _Axes | None = None,
    dtype: DTypeLike | None = None,
    out: _Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: bool = True,
    mean: ArrayLike = ...,
    correction: float = ...,
) -> Any: ...
@overload
def std(
    a: NDArray[_Float],
    axis: None = None,
    dtype: None = None,
    out: None = None,
    ddof: float = 0,
    keepdims: Literal[False] = False,
    *,
    where: bool = True,
    mean: ArrayLike = ...,
    correction: float = ...,
) -> _Float: ...
@overload
def std(
    a: NDArray[_Float],
    axis: _Axes,
    dtype: None = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: bool = True,
    mean: ArrayLike = ...,
    correction: float = ...,
) -> NDArray[_Float]: ...
@overload
def std(
    a: _Integers,
    axis: None = None,
    dtype: None = None,
    out: None = None,
    ddof: float = 0,
    keepdims: Literal[False] = False,
    *,
    where: bool = True,
    mean: ArrayLike = ...,
    correction: float = ...,
) -> np.float64: ...
@overload
def std(
    a: _Integers,
    axis: _Axes,
    dtype: None = None,
    out: None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: bool = True,
    mean: ArrayLike = ...,
    correction: float = ...,
) -> NDArray[np.float64]: ...
@overload
def std(
    a: ArrayLike,
    axis: _Axes | None = None,
    dtype: DTypeLike | None = None,
    out: _Out = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: bool = True,
    mean: ArrayLike = ...,
    correction: float = ...,
) -> Any: ...
@overload
def min(
    a: NDArray[_Item],
    axis: None = None,
    out: None = None,
    keepdims: Literal[False] = False,
    initial: object = ...,
    where: bool = True,
) -> _Item: ...
@overload
def min(
    a: NDArray[_Item],
    axis: _Axes,
    out: None = None,
    keepdims: bool = False,
    initial: object = ...,
    where: bool = True,
) -> NDArray[_Item]: ...
@overload
def min(
    a: ArrayLike,
    axis: _Axes | None = None,
    out: _Out = None,
    keepdims: bool = False,
    initial: object = ...,
    where: bool = True,
) -> Any: ...
@overload
def max(
    a: NDArray[_Item],
    axis: None = None,
    out: None = None,
    keepdims: Literal[False] = False,
    initial: object = ...,
    where: bool = True,
) -> _Item: ...
@overload
def max(
    a: NDArray[_Item],
    axis: _Axes,
    out: None = None,
    keepdims: bool = False,
    initial: object = ...,
    where: bool = True,
) -> NDArray[_Item]: ...
@overload
def max(
    a: ArrayLike,
    axis: _Axes | None = None,
    out: _Out = None,
    keepdims: bool = False,
    initial: object = ...,
    where: bool = True,
) -> Any: ...
@overload
def argmin(
    a: ArrayLike, axis: None = None, out: None = None, *, keepdims: Literal[False] = False
) -> np.intp: ...
@overload
def argmin(
    a: ArrayLike, axis: SupportsIndex, out: None = None, *, keepdims: bool = False
) -> NDArray[np.intp]: ...
@overload
def argmin(a: ArrayLike, axis: Axis = None, out: _Out = None, *, keepdims: bool = False) -> Any: ...
@overload
def argmax(
    a: ArrayLike, axis: None = None, out: None = None, *, keepdims: Literal[False] = False
) -> np.intp: ...
@overload
def argmax(
    a: ArrayLike, axis: SupportsIndex, out: None = None, *, keepdims: bool = False
) -> NDArray[np.intp]: ...
@overload
def argmax(a: ArrayLike, axis: Axis = None, out: _Out = None, *, keepdims: bool = False) -> Any: ...
@overload
def expand_grad(grad: NDArray[_Item], x_shape: ShapeLike) -> NDArray[_Item]: ...
@overload
def expand_grad(grad: ArrayLike, x_shape: ShapeLike) -> Array: ...
@overload
def tile_grad(grad: NDArray[_Item], x_shape: ShapeLike, reps: ShapeLike) -> NDArray[_Item]: ...
@overload
def tile_grad(grad: ArrayLike, x_shape: ShapeLike, reps: ShapeLike) -> Array: ...
