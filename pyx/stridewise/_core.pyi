from collections.abc import Iterable
from types import EllipsisType
from typing import Any, Literal, NamedTuple, Protocol, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from stridewise.shapes import ShapeLike

_Array: TypeAlias = NDArray[Any]
_Axis: TypeAlias = SupportsIndex | None
_Nans: TypeAlias = Literal["last", "first"]
_Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
_Gradients: TypeAlias = tuple[_Array | None, _Array | None]

class SortResult(NamedTuple):
    values: _Array
    indices: NDArray[np.signedinteger[Any]]

def expand(x: ArrayLike, shape: ShapeLike, *, out: _Array | None = None) -> _Array: ...
def expand_as(x: ArrayLike, other: ArrayLike, *, out: _Array | None = None) -> _Array: ...
def tile(A: ArrayLike, reps: ShapeLike, *, out: _Array | None = None) -> _Array: ...
def repeat(
    a: ArrayLike, repeats: ArrayLike, axis: _Axis = None, *, out: _Array | None = None
) -> _Array: ...
def ascontiguousarray(a: ArrayLike, dtype: DTypeLike | None = None) -> _Array: ...
def copyto(dst: _Array, src: ArrayLike, casting: _Casting = "same_kind") -> None: ...
def argsort(
    a: ArrayLike,
    axis: _Axis = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    nans: _Nans = "last",
    index_dtype: DTypeLike = ...,
    out: _Array | None = None,
) -> NDArray[np.signedinteger[Any]]: ...
def sort(
    a: ArrayLike,
    axis: _Axis = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    nans: _Nans = "last",
    out: _Array | None = None,
) -> _Array: ...
def sort_with_indices(
    a: ArrayLike,
    axis: _Axis = -1,
    *,
    descending: bool = False,
    nans: _Nans = "last",
    index_dtype: DTypeLike = ...,
) -> SortResult: ...
def top_k(
    a: ArrayLike,
    k: SupportsIndex,
    /,
    *,
    axis: _Axis = -1,
    mode: Literal["largest", "smallest"] = "largest",
    sorted: bool = True,
    nans: _Nans = "last",
    index_dtype: DTypeLike = ...,
) -> SortResult: ...
def sum(
    a: ArrayLike,
    axis: _Axis | tuple[SupportsIndex, ...] = None,
    dtype: DTypeLike | None = None,
    out: _Array | EllipsisType | None = None,
    keepdims: bool = False,
) -> Any: ...
def expand_grad(grad: ArrayLike, x_shape: ShapeLike) -> _Array: ...
def tile_grad(grad: ArrayLike, x_shape: ShapeLike, reps: ShapeLike) -> _Array: ...
def repeat_grad(
    grad: ArrayLike, x_shape: ShapeLike, repeats: ArrayLike, axis: _Axis = None
) -> _Array: ...
def argsort_grad(grad: ArrayLike, indices: ArrayLike, axis: _Axis = -1) -> _Array: ...
def top_k_grad(
    grad: ArrayLike, indices: ArrayLike, x_shape: ShapeLike, axis: _Axis = -1
) -> _Array: ...

class _Operation(Protocol):
    def __call__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        /,
        out: _Array | EllipsisType | None = None,
        *,
        axis: SupportsIndex = -1,
        dtype: DTypeLike | None = None,
    ) -> Any: ...

class _Gradient(Protocol):
    def __call__(
        self,
        grad: ArrayLike,
        x: ArrayLike,
        y: ArrayLike,
        *,
        axis: SupportsIndex = -1,
        needs: Iterable[bool] = (True, True),
    ) -> _Gradients: ...

add: _Operation
subtract: _Operation
multiply: _Operation
divide: _Operation
floor_divide: _Operation
remainder: _Operation
maximum: _Operation
minimum: _Operation
power: _Operation
add_grad: _Gradient
subtract_grad: _Gradient
multiply_grad: _Gradient
divide_grad: _Gradient
remainder_grad: _Gradient
maximum_grad: _Gradient
minimum_grad: _Gradient
power_grad: _Gradient

def get_num_threads() -> int: ...
def set_num_threads(n: SupportsIndex) -> None: ...
def release_memory() -> None: ...
def show_config() -> None: ...

# For this package's own modules and tests.
def asarray(value: object) -> _Array: ...
def config() -> dict[str, Any]: ...
def use_isa(name: str) -> None: ...
def insist_on_teams(insist: bool) -> None: ...
