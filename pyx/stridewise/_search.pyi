from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

@overload
def searchsorted(  # type: ignore[overload-overlap]
    a: ArrayLike,
    v: complex | str | bytes | np.generic[Any],
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> np.intp: ...
@overload
def searchsorted(
    a: ArrayLike,
    v: ArrayLike,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> NDArray[np.intp]: ...
