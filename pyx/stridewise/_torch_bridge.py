"""Runs our kernels on PyTorch's memory and on PyTorch's threads."""

import ctypes
import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from stridewise import _core

MOST_AXES = 64
KERNEL_DTYPES = {
    *(torch.bool, torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.uint8, torch.uint16, torch.uint32, torch.uint64),
    *(torch.float16, torch.float32, torch.float64),
    *([torch.bfloat16] if find_spec("ml_dtypes") else []),
}


def to_tensor(array: NDArray[Any]) -> torch.Tensor:
    """A contiguous tensor on the memory of a new result."""
    if not array.flags.c_contiguous:
        array = _core.ascontiguousarray(array)
    if array.dtype.kind == "V":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def find_parallel_entry() -> int:
    """The address of the function that starts a team in PyTorch's OpenMP runtime, or 0."""
    # A library's handle finds the symbols of the libraries that it depends on, too.
    entry = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
    return (ctypes.cast(entry, ctypes.c_void_p).value or 0) if entry else 0


parallel_entry = find_parallel_entry()


def stop_borrowing() -> None:
    """A forked child has the parent's pool of threads in name only, and would hang in it."""
    global parallel_entry
    parallel_entry = 0


os.register_at_fork(after_in_child=stop_borrowing)


def on_torch_threads(kernel: Callable[..., Any], *arguments: Any) -> Any:
    """PyTorch's threads spin for milliseconds after each of its operations. Our own would have to
    compete with them for the cores, so we give our work to them instead."""
    _core.borrow_team(parallel_entry, torch.get_num_threads())
    try:
        return kernel(*arguments)
    finally:
        _core.borrow_team(0, 0)
