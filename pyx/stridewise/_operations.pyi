from collections.abc import Iterable
from types import EllipsisType
from typing import (
    Any,
    Literal,
    Protocol,
    SupportsIndex,
    TypeAlias,
    TypedDict,
    TypeVar,
    Unpack,
    overload,
)

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from stridewise._types import Array

_Item = TypeVar("_Item", bound=np.generic)
_Float = TypeVar("_Float", bound=np.floating[Any])
_Other = TypeVar("_Other", bound=np.floating[Any])
_Out = TypeVar("_Out", bound=Array)
_Number: TypeAlias = complex | np.number[Any] | np.bool

class _Options(TypedDict, total=False):
    axis: SupportsIndex
    where: Literal[True]
    casting: Literal["same_kind"]
    order: Literal["K"] | None
    subok: Literal[True]
    signature: None

# A result's dtype is known where it is given, or where floats meet Python numbers or each other.
# An array of no axes gives a scalar, which types cannot tell from an array.
class _Operation(Protocol):
    @overload
    def __call__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        /,
        out: _Out,
        *,
        dtype: DTypeLike | None = None,
        **options: Unpack[_Options],
    ) -> _Out: ...
    @overload
    def __call__(
        self,
        x: _Number,
        y: _Number,
        /,
        out: None = None,
        *,
        dtype: DTypeLike | None = None,
        **options: Unpack[_Options],
    ) -> Any: ...
    @overload
    def __call__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        /,
        out: None = None,
        *,
        dtype: type[_Item] | np.dtype[_Item],
        **options: Unpack[_Options],
    ) -> NDArray[_Item]: ...
    @overload
    def __call__(
        self,
        x: NDArray[_Float],
        y: NDArray[_Other],
        /,
        out: None = None,
        *,
        dtype: None = None,
        **options: Unpack[_Options],
    ) -> NDArray[_Float | _Other]: ...
    @overload
    def __call__(
        self,
        x: NDArray[_Float],
        y: float,
        /,
        out: None = None,
        *,
        dtype: None = None,
        **options: Unpack[_Options],
    ) -> NDArray[_Float]: ...
    @overload
    def __call__(
        self,
        x: float,
        y: NDArray[_Float],
        /,
        out: None = None,
        *,
        dtype: None = None,
        **options: Unpack[_Options],
    ) -> NDArray[_Float]: ...
    @overload
    def __call__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        /,
        out: EllipsisType | None = None,
        *,
        dtype: DTypeLike | None = None,
        **options: Unpack[_Options],
    ) -> Array: ...

# A gradient is an array for certain if its operand is one of floats, and `needs` is not given.
class _Gradient(Protocol):
    @overload
    def __call__(
        self, grad: ArrayLike, x: NDArray[_Float], y: NDArray[_Other], *, axis: SupportsIndex = -1
    ) -> tuple[NDArray[_Float], NDArray[_Other]]: ...
    @overload
    def __call__(
        self,
        grad: ArrayLike,
        x: ArrayLike,
        y: ArrayLike,
        *,
        axis: SupportsIndex = -1,
        needs: Iterable[bool] = (True, True),
    ) -> tuple[Array | None, Array | None]: ...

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
