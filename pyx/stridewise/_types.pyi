from typing import Any, Literal, SupportsIndex, TypeAlias

from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Axis: TypeAlias = SupportsIndex | None
Nans: TypeAlias = Literal["last", "first"]
