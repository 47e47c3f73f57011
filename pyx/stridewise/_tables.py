"""Checks that the columns of pandas, Polars and Arrow come through NumPy as they were."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray


def column_types(container: Any) -> list[Any]:
    """The types that a column or a table of pandas, Polars or Arrow declares."""
    kind = type(container)  # a table's columns are among the attributes of the instance
    if hasattr(kind, "dtype"):
        return [container.dtype]
    if hasattr(kind, "dtypes"):
        return list(container.dtypes)
    if hasattr(kind, "schema"):
        return list(getattr(container.schema, "types", ()))
    return [container.type] if hasattr(kind, "type") else []


def has_own_order(declared: Any) -> bool:
    """Whether a categorical type orders its categories otherwise than by their values."""
    name = type(declared).__name__
    if name not in ("CategoricalDtype", "Enum"):
        arrow_type = getattr(declared, "pyarrow_dtype", declared)
        return type(arrow_type).__name__ == "DictionaryType" and bool(arrow_type.ordered)
    try:
        return not all(low < high for low, high in pairwise(declared.categories))
    except TypeError:
        return True


def has_rounded(declared: Any, values: NDArray[Any]) -> bool:
    """Whether a column of integers has become floats that are too large to be exact."""
    declared = getattr(getattr(declared, "categories", None), "dtype", declared)
    if values.dtype.kind != "f" or "int" not in str(declared).lower():
        return False
    return bool((abs(values) >= 2.0 ** (np.finfo(values.dtype).nmant + 1)).any())


def require_faithful_columns(container: Any, array: NDArray[Any]) -> None:
    types = column_types(container)
    is_table = array.ndim == 2 and array.shape[1] == len(types)
    for declared, values in zip(types, array.T if is_table else [array], strict=False):
        if has_own_order(declared):
            raise TypeError(
                "A categorical has an order of its own, which would be lost. Pass its codes "
                "(x.cat.codes), or x.to_numpy() for its bare values."
            )
        if has_rounded(declared, values):
            raise TypeError(
                f"A column of {declared} would be rounded to floats, because of missing values or "
                "other columns. Fill or drop those first, or pass x.to_numpy() to accept that."
            )
