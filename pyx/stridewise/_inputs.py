"""Turns whatever users bring into plain arrays, without dropping anything that it carries."""

import sys
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

# DLPack's numbers for main memory: plain, and pinned by CUDA or ROCm.
HOST_DEVICES = (1, 3, 11)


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
        raise TypeError(
            f"NumPy lets {kind.__name__} align its labels and skip its NaN, which stridewise does "
            "not. To use its bare values, pass x.to_numpy()."
        )


def is_sequence(value: object) -> bool:
    return isinstance(value, (list, tuple, Sequence)) and not isinstance(value, memoryview)


def require_plain_rows(rows: Any, depth: int) -> None:
    for kind in set(map(type, rows)):
        require_plain(kind, is_number=False)
    for row in rows if depth > 1 else ():
        if is_sequence(row):
            require_plain_rows(row, depth - 1)


def require_readable(tensor: Any) -> None:
    if getattr(tensor, "requires_grad", False) or not getattr(tensor, "stop_gradient", True):
        raise TypeError(
            "This tensor requires a gradient. Use stridewise.torch or stridewise.paddle to keep "
            "it, or pass x.detach()."
        )
    if getattr(tensor, "is_meta", False) or tensor.__dlpack_device__()[0] not in HOST_DEVICES:
        raise TypeError("This tensor is not in main memory. Move it there first, as with x.cpu().")


class Exported:
    """Offers NumPy a DLPack capsule that has already been made."""

    def __init__(self, capsule: object) -> None:
        self.capsule = capsule

    def __dlpack__(self, **_: object) -> object:
        return self.capsule


def from_bfloat16(tensor: Any, relabel: Callable[[object], None]) -> NDArray[Any]:
    import ml_dtypes

    capsule = tensor.__dlpack__()
    relabel(capsule)
    return np.asarray(np.from_dlpack(cast(Any, Exported(capsule))).view(ml_dtypes.bfloat16))


def from_tensor(tensor: Any, relabel_bfloat16: Callable[[object], None]) -> NDArray[Any]:
    require_readable(tensor)
    if hasattr(tensor, "resolve_neg"):
        # DLPack has no flag for PyTorch's lazy negation, conjugation and zeros.
        is_zero = tensor._is_zerotensor()
        tensor = tensor.new_zeros(tensor.shape) if is_zero else tensor.resolve_conj().resolve_neg()
    try:
        if str(getattr(tensor, "dtype", "")).endswith("bfloat16"):
            return from_bfloat16(tensor, relabel_bfloat16)
        return np.from_dlpack(tensor)
    except (BufferError, RuntimeError, TypeError):
        if not hasattr(tensor, "__array__"):
            raise
        return np.asarray(tensor)


def to_array(
    value: Any, is_number: bool, dtype: Any, relabel_bfloat16: Callable[[object], None]
) -> NDArray[Any]:
    """`dtype` applies to sequences alone, which have none of their own."""
    if is_sequence(value):
        array = np.asarray(value, dtype)
        if array.ndim > 1:
            require_plain_rows(value, array.ndim - 1)
        return array
    require_plain(type(value), is_number)
    if hasattr(value, "__dlpack__") and not getattr(value, "__array_ufunc__", None):
        return from_tensor(value, relabel_bfloat16)
    return np.asarray(value)
