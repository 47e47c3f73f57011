from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stridewise._types import Array, Axis

_Item = TypeVar("_Item", bound=np.generic)
_Float = TypeVar("_Float", bound=np.floating[Any])
_Axes: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_Method: TypeAlias = Literal[
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "midpoint",
    "nearest",
]

@overload
def partition(
    a: NDArray[_Item],
    kth: ArrayLike,
    axis: Axis = -1,
    kind: Literal["introselect"] = "introselect",
    order: None = None,
    descending: bool = False,
) -> NDArray[_Item]: ...
@overload
def partition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: Axis = -1,
    kind: Literal["introselect"] = "introselect",
    order: None = None,
    descending: bool = False,
) -> Array: ...
def argpartition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: Axis = -1,
    kind: Literal["introselect"] = "introselect",
    order: None = None,
    descending: bool = False,
) -> NDArray[np.intp]: ...

# A row reduced along its only axis gives a scalar too, which types cannot tell from an array.
@overload
def median(  # type: ignore[overload-overlap, unused-ignore]
    a: NDArray[_Float],
    axis: None = None,
    out: None = None,
    overwrite_input: bool = False,
    keepdims: Literal[False] = False,
) -> _Float: ...
@overload
def median(
    a: NDArray[_Float],
    axis: _Axes,
    out: None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> NDArray[_Float]: ...
@overload
def median(
    a: ArrayLike,
    axis: None = None,
    out: None = None,
    overwrite_input: bool = False,
    keepdims: Literal[False] = False,
) -> np.floating[Any]: ...
@overload
def median(
    a: ArrayLike,
    axis: _Axes | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array: ...
@overload
def quantile(
    a: ArrayLike,
    q: float,
    axis: None = None,
    out: None = None,
    overwrite_input: bool = False,
    method: _Method = "linear",
    keepdims: Literal[False] = False,
    *,
    weights: None = None,
) -> np.floating[Any]: ...
@overload
def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: _Axes | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: _Method = "linear",
    keepdims: bool = False,
    *,
    weights: None = None,
) -> Array: ...

nanmedian = median
nanquantile = quantile
percentile = quantile
nanpercentile = quantile
