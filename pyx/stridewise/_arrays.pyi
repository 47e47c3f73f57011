from collections.abc import Sequence
from typing import Any

import numpy as np

from stridewise._types import Array

def relabel_bfloat16(capsule: object) -> None: ...
def view_storage(
    owner: object,
    address: int,
    size_bytes: int,
    dtype: np.dtype[Any],
    offset: int,
    shape: Sequence[int],
    steps: Sequence[int],
) -> Array | None: ...
