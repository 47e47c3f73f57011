"""Puts our kernels behind PyTorch's own CPU `sort` and `topk`, and so behind all that uses them."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from stridewise import _core
from stridewise._handle import Handle, Switch, Undo
from stridewise._tensors import view_torch_storage
from stridewise._torch_bridge import KERNEL_DTYPES, MOST_AXES, on_torch_threads

Pair = tuple[Tensor, Tensor]

# With fewer items, PyTorch's kernel is done before ours has been set up.
LEAST_SORTED_ITEMS = 512
LEAST_TOP_K_ITEMS = 16384
# PyTorch's topk refuses the other dtypes, and so must its replacement.
TOP_K_DTYPES = KERNEL_DTYPES - {torch.bool, torch.uint16, torch.uint32, torch.uint64}


def can_serve(a: Tensor, dim: int) -> bool:
    return a.dtype in KERNEL_DTYPES and -a.ndim <= dim < a.ndim <= MOST_AXES


def fill(name: str, results: Pair, a: Tensor, dim: int, descending: bool) -> Pair:
    """Sorts by PyTorch's rule that NaN is the greatest value."""
    values, indices, items = map(view_torch_storage, (*results, a))
    if np.may_share_memory(values, items) or np.may_share_memory(indices, items):
        items = items.copy()
    on_torch_threads(_core.sort_into, values, indices, items, dim % a.ndim, descending, descending)
    SWITCH.count(name)
    return results


def is_fit(out: Tensor, dtype: torch.dtype, shape: Any) -> bool:
    """Whether PyTorch would take this `out` without a word, and no two of its items overlap."""
    if out.dtype != dtype or out.is_neg():
        return False
    return not out.numel() or (out.shape == shape and is_dense(out))


def is_dense(out: Tensor) -> bool:
    return bool(out.permute(out.dim_order()).is_contiguous())


def are_fit(a: Tensor, shape: Any, values: Tensor, indices: Tensor) -> bool:
    are_apart = values.untyped_storage() is not indices.untyped_storage()
    return are_apart and is_fit(values, a.dtype, shape) and is_fit(indices, torch.int64, shape)


def sort(
    a: Tensor,
    *,
    stable: bool | None,
    dim: int = -1,
    descending: bool = False,
    values: Tensor | None = None,
    indices: Tensor | None = None,
) -> Pair | None:
    if not can_serve(a, dim):
        return None
    if values is None or indices is None:
        values, indices = torch.empty_like(a), torch.empty_like(a, dtype=torch.int64)
    elif are_fit(a, a.shape, values, indices):
        for out in (values, indices):
            if out.shape != a.shape:
                strides = torch.empty_like(a, device="meta").stride()
                out.resize_(a.shape).as_strided_(a.shape, strides)
    else:
        return None
    return fill("sort", (values, indices), a, dim, descending)


def topk(
    a: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    values: Tensor | None = None,
    indices: Tensor | None = None,
) -> Pair | None:
    if not can_serve(a, dim) or a.dtype not in TOP_K_DTYPES or not 0 < k <= a.shape[dim]:
        return None
    shape = list(a.shape)
    shape[dim] = k
    if values is None or indices is None:
        values, indices = a.new_empty(shape), a.new_empty(shape, dtype=torch.int64)
    elif are_fit(a, tuple(shape), values, indices):
        values.resize_(shape)
        indices.resize_(shape)
    else:
        return None
    return fill("topk", (values, indices), a, dim, largest)


def replacement(ours: Callable[..., Pair | None], original: Any, least: int) -> Callable[..., Any]:
    """`ours` returns None for a call that it leaves to the original kernel."""

    def kernel(keys: Any, a: Tensor, *arguments: Any, **options: Any) -> Any:
        result = ours(a, *arguments, **options) if a.numel() >= least else None
        return result or original.call_boxed(keys, a, *arguments, **options)

    return kernel


def install(min_items: int | None) -> Undo:
    library = torch.library.Library("aten", "IMPL")
    for names, ours, least in (
        (("sort.stable", "sort.values_stable"), sort, LEAST_SORTED_ITEMS),
        (("topk", "topk.values"), topk, LEAST_TOP_K_ITEMS),
    ):
        for name in names:
            original = torch.library.get_kernel(f"aten::{name}", "CPU")
            kernel = replacement(ours, original, least if min_items is None else max(min_items, 1))
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
                library.impl(name, kernel, "CPU", with_keyset=True)
    undo: Undo = library._destroy
    return undo


SWITCH = Switch(install)


def accelerate(*, min_items: int | None = None) -> Handle:
    """Runs PyTorch's own CPU `sort`, `argsort` and `topk` on stridewise's kernels.

    This takes effect at once, for the whole process, and reaches whatever is built on them, such as
    `torch.quantile`. Results, gradients and errors are PyTorch's. Only what PyTorch leaves
    unspecified may differ, such as which of several equal items `topk` picks.

    Parameters
    ----------
    min_items : int, optional
        Tensors with fewer items are left to PyTorch. By default, those that are too small to gain.

    Returns
    -------
    Handle
        Its `undo()`, or leaving its `with` block, restores PyTorch's kernels. Its `served` counts
        the calls that ours ran, as "sort" (which includes `argsort`) and "topk".

    Examples
    --------
    >>> with stridewise.torch.accelerate() as handle:
    ...     median = torch.quantile(torch.arange(10_001.0), 0.5)
    >>> median, handle.served
    (tensor(5000.), Counter({'sort': 1}))
    """
    return SWITCH.turn_on(min_items)
