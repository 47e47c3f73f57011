from typing import Any, Literal, NamedTuple, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from stridewise._types import Array, Axis, Nans

class SortResult(NamedTuple):
    values: Array
    indices: NDArray[np.signedinteger[Any]]

def argsort(
    a: ArrayLike,
    axis: Axis = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    nans: Nans = "last",
    index_dtype: DTypeLike = ...,
    out: Array | None = None,
) -> NDArray[np.signedinteger[Any]]: ...
def sort(
    a: ArrayLike,
    axis: Axis = -1,
    kind: str | None = None,
    *,
    stable: bool | None = None,
    descending: bool = False,
    nans: Nans = "last",
    out: Array | None = None,
) -> Array: ...
def sort_with_indices(
    a: ArrayLike,
    axis: Axis = -1,
    *,
    descending: bool = False,
    nans: Nans = "last",
    index_dtype: DTypeLike = ...,
) -> SortResult: ...
def top_k(
    a: ArrayLike,
    k: SupportsIndex,
    /,
    *,
    axis: Axis = -1,
    mode: Literal["largest", "smallest"] = "largest",
    sorted: bool = True,
    nans: Nans = "last",
    index_dtype: DTypeLike = ...,
) -> SortResult: ...
