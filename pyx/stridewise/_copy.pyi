from typing import Literal, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from stridewise._types import Array
from stridewise.shapes import ShapeLike

_Item = TypeVar("_Item", bound=np.generic)
_Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]

@overload
def expand(x: NDArray[_Item], shape: ShapeLike, *, out: Array | None = None) -> NDArray[_Item]: ...
@overload
def expand(x: ArrayLike, shape: ShapeLike, *, out: Array | None = None) -> Array: ...
@overload
def expand_as(
    x: NDArray[_Item], other: ArrayLike, *, out: Array | None = None
) -> NDArray[_Item]: ...
@overload
def expand_as(x: ArrayLike, other: ArrayLike, *, out: Array | None = None) -> Array: ...
@overload
def tile(A: NDArray[_Item], reps: ShapeLike, *, out: Array | None = None) -> NDArray[_Item]: ...
@overload
def tile(A: ArrayLike, reps: ShapeLike, *, out: Array | None = None) -> Array: ...
@overload
def ascontiguousarray(
    a: NDArray[_Item], dtype: None = None, *, like: None = None
) -> NDArray[_Item]: ...
@overload
def ascontiguousarray(
    a: ArrayLike, dtype: type[_Item] | np.dtype[_Item], *, like: None = None
) -> NDArray[_Item]: ...
@overload
def ascontiguousarray(
    a: ArrayLike, dtype: DTypeLike | None = None, *, like: None = None
) -> Array: ...
def copyto(
    dst: Array, src: ArrayLike, casting: _Casting = "same_kind", where: Literal[True] = True
) -> None: ...
