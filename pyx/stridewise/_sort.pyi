from collections.abc import Sequence
from typing import Any, Generic, Literal, NamedTuple, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from stridewise._types import Array, Axis, Nans

_Item = TypeVar("_Item", bound=np.generic)
_Indices: TypeAlias = NDArray[np.signedinteger[Any]]
_Mode: TypeAlias = Literal["largest", "smallest"]

class SortResult(NamedTuple, Generic[_Item]):
    values: NDArray[_Item]
    indices: _Indices

def argsort(
    a: ArrayLike,
    axis: Axis = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    nans: Nans = "last",
    index_dtype: DTypeLike = ...,
    out: Array | None = None,
) -> _Indices: ...
def lexsort(
    keys: ArrayLike | Sequence[ArrayLike],
    axis: SupportsIndex = -1,
    *,
    descending: bool | Sequence[bool] = False,
    nans: Nans | Sequence[Nans] = "last",
    index_dtype: DTypeLike = ...,
) -> _Indices: ...
@overload
def sort(
    a: NDArray[_Item],
    axis: Axis = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    nans: Nans = "last",
    out: Array | None = None,
) -> NDArray[_Item]: ...
@overload
def sort(
    a: ArrayLike,
    axis: Axis = -1,
    kind: str | None = None,
    order: None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    nans: Nans = "last",
    out: Array | None = None,
) -> Array: ...
@overload
def sort_with_indices(
    a: NDArray[_Item],
    axis: Axis = -1,
    *,
    stable: bool | None = None,
    descending: bool = False,
    nans: Nans = "last",
    index_dtype: DTypeLike = ...,
) -> SortResult[_Item]: ...
@overload
def sort_with_indices(
    a: ArrayLike,
    axis: Axis = -1,
    *,
    stable: bool | None = None,
    descending: bool = False,
    nans: Nans = "last",
    index_dtype: DTypeLike = ...,
) -> SortResult[Any]: ...
@overload
def top_k(
    a: NDArray[_Item],
    k: SupportsIndex,
    /,
    *,
    axis: Axis = -1,
    mode: _Mode = "largest",
    sorted: bool = True,
    nans: Nans = "last",
    index_dtype: DTypeLike = ...,
) -> SortResult[_Item]: ...
@overload
def top_k(
    a: ArrayLike,
    k: SupportsIndex,
    /,
    *,
    axis: Axis = -1,
    mode: _Mode = "largest",
    sorted: bool = True,
    nans: Nans = "last",
    index_dtype: DTypeLike = ...,
) -> SortResult[Any]: ...

# For this package's own modules.
def sort_into(
    values: Array | None,
    indices: Array | None,
    a: Array,
    axis: int,
    descending: bool,
    nans_first: bool,
) -> None: ...
