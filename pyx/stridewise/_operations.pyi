from collections.abc import Iterable
from types import EllipsisType
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias

from numpy.typing import ArrayLike, DTypeLike

from stridewise._types import Array

_Gradients: TypeAlias = tuple[Array | None, Array | None]

class _Operation(Protocol):
    def __call__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        /,
        out: Array | EllipsisType | None = None,
        *,
        axis: SupportsIndex = -1,
        dtype: DTypeLike | None = None,
        where: Literal[True] = True,
        casting: Literal["same_kind"] = "same_kind",
        order: Literal["K"] | None = "K",
        subok: Literal[True] = True,
        signature: None = None,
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
