from typing import Literal, TypeAlias

from numpy.typing import ArrayLike, DTypeLike

from stridewise._types import Array
from stridewise.shapes import ShapeLike

_Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]

def expand(x: ArrayLike, shape: ShapeLike, *, out: Array | None = None) -> Array: ...
def expand_as(x: ArrayLike, other: ArrayLike, *, out: Array | None = None) -> Array: ...
def tile(A: ArrayLike, reps: ShapeLike, *, out: Array | None = None) -> Array: ...
def ascontiguousarray(
    a: ArrayLike, dtype: DTypeLike | None = None, *, like: None = None
) -> Array: ...
def copyto(
    dst: Array, src: ArrayLike, casting: _Casting = "same_kind", where: Literal[True] = True
) -> None: ...
