from typing import Any, Literal, TypeAlias, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stridewise._types import Axis

_Item = TypeVar("_Item", bound=np.generic)
_Indices: TypeAlias = NDArray[np.intp]

def rankdata(
    a: ArrayLike,
    method: Literal["average", "min", "max", "dense", "ordinal"] = "average",
    *,
    axis: Axis = None,
    nan_policy: Literal["propagate", "omit", "raise"] = "propagate",
) -> NDArray[np.float64]: ...
@overload
def unique(
    ar: NDArray[_Item],
    return_index: Literal[False] = False,
    return_inverse: Literal[False] = False,
    return_counts: Literal[False] = False,
    axis: Axis = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> NDArray[_Item]: ...
@overload
def unique(
    ar: NDArray[_Item],
    return_index: Literal[False] = False,
    return_inverse: Literal[False] = False,
    *,
    return_counts: Literal[True],
    axis: Axis = None,
    equal_nan: bool = True,
    sorted: bool = True,
) -> tuple[NDArray[_Item], _Indices]: ...
@overload
def unique(
    ar: NDArray[_Item],
    return_index: Literal[False] = False,
    *,
    return_inverse: Literal[True],
    return_counts: Literal[False] = False,
    axis: Axis = None,
    equal_nan: bool = True,
    sorted: bool = True,
) -> tuple[NDArray[_Item], _Indices]: ...
@overload
def unique(
    ar: NDArray[_Item],
    return_index: Literal[True],
    return_inverse: Literal[False] = False,
    return_counts: Literal[False] = False,
    axis: Axis = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> tuple[NDArray[_Item], _Indices]: ...
@overload
def unique(
    ar: NDArray[_Item],
    return_index: Literal[False] = False,
    *,
    return_inverse: Literal[True],
    return_counts: Literal[True],
    axis: Axis = None,
    equal_nan: bool = True,
    sorted: bool = True,
) -> tuple[NDArray[_Item], _Indices, _Indices]: ...
@overload
def unique(
    ar: NDArray[_Item],
    return_index: Literal[True],
    return_inverse: Literal[False] = False,
    *,
    return_counts: Literal[True],
    axis: Axis = None,
    equal_nan: bool = True,
    sorted: bool = True,
) -> tuple[NDArray[_Item], _Indices, _Indices]: ...
@overload
def unique(
    ar: NDArray[_Item],
    return_index: Literal[True],
    return_inverse: Literal[True],
    return_counts: Literal[False] = False,
    axis: Axis = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> tuple[NDArray[_Item], _Indices, _Indices]: ...
@overload
def unique(
    ar: NDArray[_Item],
    return_index: Literal[True],
    return_inverse: Literal[True],
    return_counts: Literal[True],
    axis: Axis = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> tuple[NDArray[_Item], _Indices, _Indices, _Indices]: ...
@overload
def unique(
    ar: ArrayLike,
    return_index: Literal[False] = False,
    return_inverse: Literal[False] = False,
    return_counts: Literal[False] = False,
    axis: Axis = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> NDArray[Any]: ...
@overload
def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Axis = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any: ...
