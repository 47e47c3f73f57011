"""Reads the tensors of other libraries in place, and refuses those that have nothing to read."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

# DLPack's numbers for main memory: plain, and pinned by CUDA or ROCm.
HOST_DEVICES = (1, 3, 11)


def has_storage(tensor: Any) -> bool:
    """Whether each item of a PyTorch tensor is in its storage. DLPack exports it regardless."""
    if type(tensor).__torch_dispatch__ is not sys.modules["torch"].Tensor.__torch_dispatch__:
        return False
    try:
        storage = tensor.untyped_storage()
        address = storage.data_ptr()
    except RuntimeError:
        return False
    last = tensor.storage_offset()
    for size, stride in zip(tensor.shape, tensor.stride(), strict=True):
        last += (size - 1) * stride
    return not tensor.numel() or (address != 0 and last < storage.nbytes() // tensor.itemsize)


def no_storage(tensor: Any) -> TypeError:
    return TypeError(
        f"This {type(tensor).__name__} has no plain storage that holds its values. Pass an "
        "ordinary dense tensor, as from x.full_tensor(), x.to_dense() or x.dequantize(). Inside "
        "PyTorch's transforms, use stridewise.torch."
    )


def readable_torch_tensor(tensor: Any) -> Any:
    if tensor._is_zerotensor():
        return tensor.new_zeros(tensor.shape)
    if tensor.is_nested or tensor.is_quantized or not has_storage(tensor):
        raise no_storage(tensor)
    # DLPack has no flag for PyTorch's lazy negation and conjugation.
    return tensor.resolve_conj().resolve_neg()


def is_in_main_memory(tensor: Any) -> bool:
    if hasattr(tensor, "is_cpu"):
        return bool(tensor.is_cpu)
    if hasattr(tensor, "sharding"):
        # DLPack cannot name the devices of a JAX array that is spread over several.
        return all(device.platform == "cpu" for device in tensor.devices())
    return tensor.__dlpack_device__()[0] in HOST_DEVICES


def readable(tensor: Any) -> Any:
    if getattr(tensor, "requires_grad", False) or not getattr(tensor, "stop_gradient", True):
        raise TypeError(
            "This tensor requires a gradient. Use stridewise.torch or stridewise.paddle to keep "
            "it, or pass x.detach()."
        )
    if hasattr(tensor, "_is_dense_tensor_hold_allocation"):
        is_dense = tensor.is_dense() and not tensor.is_dist()
        if not is_dense or not (tensor._is_initialized() or 0 in tensor.shape):
            raise no_storage(tensor)
    if not is_in_main_memory(tensor):
        raise TypeError("This tensor is not in main memory. Move it there first, as with x.cpu().")
    return readable_torch_tensor(tensor) if hasattr(tensor, "__torch_dispatch__") else tensor


class Relabelled:
    """Offers NumPy a tensor of bfloat16 as one of int16."""

    def __init__(self, tensor: Any, relabel: Callable[[object], None]) -> None:
        self.capsule = tensor.__dlpack__()
        relabel(self.capsule)

    def __dlpack__(self, *_: object, **options: object) -> Any:
        return self.capsule


def from_tensor(tensor: Any, relabel_bfloat16: Callable[[object], None]) -> NDArray[Any]:
    tensor = readable(tensor)
    is_bfloat16 = str(getattr(tensor, "dtype", "")).endswith("bfloat16")
    try:
        array = np.from_dlpack(Relabelled(tensor, relabel_bfloat16) if is_bfloat16 else tensor)
    except (BufferError, RuntimeError, TypeError):
        if not hasattr(tensor, "__array__"):
            raise
        return np.asarray(tensor)
    if array.size and array.flags.owndata:
        raise no_storage(tensor)  # NumPy answers a null pointer with fresh memory
    if is_bfloat16:
        import ml_dtypes

        return np.asarray(array.view(ml_dtypes.bfloat16))
    return array
