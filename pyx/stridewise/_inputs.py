"""Turns whatever users bring into plain arrays, without dropping anything that it carries."""

import sys
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stridewise._tables import require_faithful_columns
from stridewise._tensors import from_tensor


def require_default(name: str, value: object, default: object) -> None:
    if isinstance(value, (str, bool, np.bool_)) and value == default:
        return
    # NumPy reads None as "the default" for a memory order and a sort kind.
    if value is None and name in ("order", "kind"):
        return
    raise TypeError(f"stridewise accepts `{name}` only at its default. Use NumPy for this call.")


@lru_cache(maxsize=256)
def has_holes(dtype: np.dtype[Any]) -> bool:
    """Whether some byte of a structured item belongs to no field."""
    if dtype.base.fields is None:
        return False
    covered = 0
    for field, offset, *_ in sorted(dtype.base.fields.values(), key=lambda entry: entry[1]):
        if offset > covered or has_holes(field):
            return True
        covered = max(covered, offset + field.itemsize)
    return covered < dtype.base.itemsize


def require_plain(kind: type, is_number: bool) -> None:
    """`is_number` says that values will be combined, so that labels would matter."""
    own_ufuncs = getattr(kind, "__array_ufunc__", None)
    if issubclass(kind, np.ndarray):
        masked = sys.modules.get("numpy.ma")
        special = (np.matrix, masked.MaskedArray) if masked else np.matrix
        if own_ufuncs is not np.ndarray.__array_ufunc__ or issubclass(kind, special):
            raise TypeError(
                f"{kind.__name__} has rules of its own, such as a mask or a unit, that would be "
                "lost. To use its bare values, pass np.asarray(x)."
            )
    elif own_ufuncs and is_number:
        if hasattr(kind, "__dask_graph__") and not hasattr(kind, "to_numpy"):
            reason, remedy = "compute lazily, chunk by chunk", "x.compute()"
        elif hasattr(kind, "to_numpy"):
            reason, remedy = "align its labels and skip its NaN", "x.to_numpy()"
        else:
            reason, remedy = "do its own arithmetic", "np.asarray(x)"
        raise TypeError(
            f"NumPy lets {kind.__name__} {reason}, which stridewise does not. To use its bare "
            f"values, pass {remedy}."
        )


def is_sequence(value: object) -> bool:
    return isinstance(value, (list, tuple, Sequence)) and not isinstance(value, memoryview)


def to_array(value: Any, is_number: bool, dtype: Any) -> NDArray[Any]:
    """For anything but a sequence. `dtype` is the one that the values are bound for, if any."""
    kind = type(value)
    if hasattr(kind, "nnz") and hasattr(kind, "todense"):
        remedy = "x.toarray()" if hasattr(kind, "toarray") else "x.todense()"
        raise TypeError(f"{kind.__name__} is sparse. To use it as a dense array, pass {remedy}.")
    require_plain(kind, is_number)
    if hasattr(value, "__dlpack__") and not getattr(value, "__array_ufunc__", None):
        return from_tensor(value)
    array = np.asarray(value)
    # A dict or a set is an ordinary item of an array of objects.
    may_be_item = dtype is not None and dtype.kind == "O"
    if not may_be_item and hasattr(kind, "__iter__") and not array.ndim and array.item() is value:
        raise TypeError(
            f"NumPy would take this {kind.__name__} for a single object. To use its items, pass "
            "list(x)."
        )
    require_faithful_columns(value, array)
    return array
