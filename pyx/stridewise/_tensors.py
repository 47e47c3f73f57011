"""Reads the tensors of other libraries in place, and refuses those that have nothing to read."""

import sys
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

import stridewise as sw

# DLPack's numbers for main memory: plain, and pinned by CUDA or ROCm.
HOST_DEVICES = (1, 3, 11)


def no_storage(tensor: Any) -> TypeError:
    return TypeError(
        f"This {type(tensor).__name__} has no plain storage that holds its values. Pass an "
        "ordinary dense tensor, as from x.full_tensor(), x.to_dense() or x.dequantize(). Inside "
        "PyTorch's transforms, use stridewise.torch."
    )


@cache
def numpy_dtype(torch_dtype: Any) -> np.dtype[Any]:
    name = str(torch_dtype).removeprefix("torch.")
    return bfloat16() if name == "bfloat16" else np.dtype(name)


def bfloat16() -> np.dtype[Any]:
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return dtype


def view_torch_storage(tensor: Any) -> NDArray[Any]:
    """The bytes of a strided PyTorch tensor.

    DLPack would export a tensor whose storage is missing or too short, and `tensor.numpy()` would
    forbid the storage ever to be resized.
    """
    try:
        storage = tensor.untyped_storage()
        memory = storage, storage.data_ptr(), storage.nbytes(), numpy_dtype(tensor.dtype)
    except RuntimeError:
        raise no_storage(tensor) from None
    array = sw._core.view_storage(*memory, tensor.storage_offset(), tensor.shape, tensor.stride())
    if array is None:
        raise no_storage(tensor)
    return array


def from_torch(tensor: Any) -> NDArray[Any]:
    plain_dispatch = sys.modules["torch"].Tensor.__torch_dispatch__
    is_wrapper = type(tensor).__torch_dispatch__ is not plain_dispatch
    if is_wrapper or tensor.is_nested or tensor.is_quantized:
        raise no_storage(tensor)
    # Zeros, negation and conjugation may be flags that PyTorch has yet to apply.
    if tensor._is_zerotensor():
        tensor = tensor.new_zeros(tensor.shape)
    return view_torch_storage(tensor.resolve_conj().resolve_neg())


def is_in_main_memory(tensor: Any) -> bool:
    if hasattr(tensor, "is_cpu"):
        return bool(tensor.is_cpu)
    if hasattr(tensor, "sharding"):
        # DLPack cannot name the devices of a JAX array that is spread over several.
        return all(device.platform == "cpu" for device in tensor.devices())
    return tensor.__dlpack_device__()[0] in HOST_DEVICES


def require_readable(tensor: Any) -> None:
    if getattr(tensor, "requires_grad", False) or not getattr(tensor, "stop_gradient", True):
        raise TypeError(
            "This tensor requires a gradient. Use stridewise.torch or stridewise.paddle to keep "
            "it, or pass x.detach()."
        )
    if hasattr(tensor, "stop_gradient"):  # Paddle's
        is_dense = tensor.is_dense() and not tensor.is_dist()
        if not is_dense or not (tensor._is_initialized() or 0 in tensor.shape):
            raise no_storage(tensor)
    if not is_in_main_memory(tensor):
        raise TypeError("This tensor is not in main memory. Move it there first, as with x.cpu().")


class Relabelled:
    """Offers NumPy a tensor of bfloat16 as one of int16."""

    def __init__(self, tensor: Any) -> None:
        self.capsule = tensor.__dlpack__()
        sw._core.relabel_bfloat16(self.capsule)

    def __dlpack__(self, *_: object, **options: object) -> Any:
        return self.capsule


def from_tensor(tensor: Any) -> NDArray[Any]:
    require_readable(tensor)
    if hasattr(tensor, "__torch_dispatch__"):
        return from_torch(tensor)
    is_bfloat16 = str(getattr(tensor, "dtype", "")).endswith("bfloat16")
    try:
        array = np.from_dlpack(Relabelled(tensor) if is_bfloat16 else tensor)
    except (BufferError, RuntimeError, TypeError):
        if not hasattr(tensor, "__array__"):
            raise
        return np.asarray(tensor)
    if array.size and array.flags.owndata:
        raise no_storage(tensor)  # NumPy answers a null pointer with fresh memory
    return array.view(bfloat16()) if is_bfloat16 else array
