"""The signatures and argument rules that stridewise.torch and stridewise.paddle share.

`torch.compile` traces through this module, so the adapter calls no compiled code itself.
"""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from functools import cache, wraps
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    Literal,
    NamedTuple,
    ParamSpec,
    Protocol,
    SupportsIndex,
    TypeVar,
    cast,
)

import numpy as np
from numpy.exceptions import AxisError
from numpy.typing import NDArray

import stridewise as sw

Tensor = TypeVar("Tensor")
DType = TypeVar("DType")
Requested = TypeVar("Requested", contravariant=True)
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])
Parameters = ParamSpec("Parameters")

Array = NDArray[Any]
Integers = SupportsIndex | Iterable[SupportsIndex]
Nans = Literal["last", "first"] | None

NO_VALUE: object = vars(np)["_NoValue"]
# Each kind of number can stand for those before it.
KINDS = ("bool", "int", "float", "complex")
BAD_OPERANDS = "operands must be two tensors, or a tensor and a Python number"

if TYPE_CHECKING:

    class SortResult(NamedTuple, Generic[Tensor]):
        values: Tensor
        indices: Tensor

else:
    from stridewise._core import SortResult


class Order(NamedTuple):
    """Which items a sort gives. `axis` is not negative, and `k` is None for all of them."""

    axis: int
    k: int | None
    descending: bool
    nans_first: bool
    index_dtype: Any


def sorted_values(a: Array, axis: int, descending: bool, nans_first: bool) -> Array:
    return sw.sort(a, axis, descending=descending, nans="first" if nans_first else "last")


def first_in_order(
    a: Array,
    axis: int,
    k: int | None,
    descending: bool,
    nans_first: bool,
    index_dtype: Any,
    wants_values: bool = True,
) -> tuple[Any, Array]:
    """The values and indices that an `Order` names. Values that are not wanted may be None."""
    nans: Any = "first" if nans_first else "last"
    dtype = numpy_index_dtype(index_dtype)
    if k is None and not wants_values:
        return None, sw.argsort(a, axis, descending=descending, nans=nans, index_dtype=dtype)
    mode: Any = "largest" if descending else "smallest"
    k = a.shape[axis] if k is None else k
    return sw.top_k(a, k, axis=axis, mode=mode, nans=nans, index_dtype=dtype)


@cache
def numpy_index_dtype(dtype: Any) -> type[np.signedinteger[Any]]:
    return np.int32 if str(dtype).endswith("32") else np.intp


def with_axis(a: Any, axis: int | None) -> tuple[Any, int]:
    """A tensor of one axis or more, and the index of the axis to work along."""
    rank = a.ndim
    if axis is None or not rank:
        a, axis, rank = a.reshape([-1]), axis or 0, 1
    axis = operator.index(axis)
    if not -rank <= axis < rank:
        raise AxisError(axis, rank)
    return a, axis % rank


def shaped_like(result: Tensor, a: Any, axis: int | None) -> Tensor:
    """The sort of a 0-d tensor along an axis is 0-d too."""
    return result if a.ndim or axis is None else cast(Tensor, cast(Any, result).reshape([]))


def is_second(name: str, value: object, first: str, second: str) -> bool:
    if value != first and value != second:
        raise ValueError(f"{name} must be {first!r} or {second!r}, not {value!r}")
    return value == second


def check_kind(kind: str | None, stable: bool | None) -> None:
    if kind is not None:
        if stable is not None:
            raise ValueError("`kind` and `stable` cannot both be given")
        if kind not in ("quicksort", "heapsort", "mergesort", "stable"):
            raise ValueError(f"kind must be one of NumPy's sort kinds, not {kind!r}")


def kind_named(name: str) -> int:
    """The place in `KINDS` of a dtype or a type of number, by its name."""
    return max([place for place, kind in enumerate(KINDS) if kind in name.lower()] + [0])


def kind_of(operand: Any) -> int:
    return kind_named(str(operand.dtype) if hasattr(operand, "dtype") else type(operand).__name__)


class Arithmetic(Protocol[Tensor, Requested]):
    def __call__(
        self,
        x: Tensor | float,
        y: Tensor | float,
        /,
        *,
        axis: int = -1,
        dtype: Requested | None = None,
    ) -> Tensor: ...


class Adapter(ABC, Generic[Tensor, DType]):
    """A subclass supplies the framework. Its module exports the methods that bear our names."""

    library: ClassVar[Any]
    number_types: ClassVar[tuple[type, ...]] = (int, float, complex)
    integer: Callable[[Any], Any] = staticmethod(operator.index)

    @abstractmethod
    def expanded(self, x: Any, shape: Any) -> Tensor: ...

    @abstractmethod
    def tiled(self, x: Any, reps: Any) -> Tensor: ...

    @abstractmethod
    def repeated(self, x: Any, repeats: Any, axis: int) -> Tensor: ...

    @abstractmethod
    def values_of(self, a: Any, order: Order) -> Tensor: ...

    @abstractmethod
    def indices_of(self, a: Any, order: Order) -> Tensor: ...

    @abstractmethod
    def values_and_indices_of(self, a: Any, order: Order) -> tuple[Tensor, Tensor]: ...

    @abstractmethod
    def combined(self, name: str, x: Any, y: Any, axis: int, dtype: DType | None) -> Tensor:
        """Runs an arithmetic operation on two tensors, or on a tensor and a Python number."""

    def expand(self, x: Tensor, shape: Integers) -> Tensor:
        """As `stridewise.expand`: a broadcast into memory of its own."""
        return self.expanded(self.tensor(x), shape)

    def tile(self, A: Tensor, reps: Integers) -> Tensor:
        """As `stridewise.tile`."""
        return self.tiled(self.tensor(A), reps)

    def repeat(self, a: Tensor, repeats: Integers, axis: int | None = None) -> Tensor:
        """As `stridewise.repeat`, which the frameworks call `repeat_interleave`."""
        rows, along = with_axis(self.tensor(a), axis)
        return self.repeated(rows, repeats, along)

    def argsort(
        self,
        a: Tensor,
        axis: int | None = -1,
        kind: str | None = None,
        *,
        stable: bool | None = None,
        descending: bool = False,
        nans: Nans = None,
        index_dtype: DType | None = None,
    ) -> Tensor:
        """As `stridewise.argsort`. By default NaN is the greatest value."""
        check_kind(kind, stable)
        rows, order = self.plan(a, axis, None, descending, nans, index_dtype)
        return shaped_like(self.indices_of(rows, order), a, axis)

    def sort(
        self,
        a: Tensor,
        axis: int | None = -1,
        kind: str | None = None,
        *,
        stable: bool | None = None,
        descending: bool = False,
        nans: Nans = None,
    ) -> Tensor:
        """As `stridewise.sort`: the values alone. By default NaN is the greatest value."""
        check_kind(kind, stable)
        rows, order = self.plan(a, axis, None, descending, nans, None)
        return shaped_like(self.values_of(rows, order), a, axis)

    def sort_with_indices(
        self,
        a: Tensor,
        axis: int | None = -1,
        *,
        stable: bool | None = None,
        descending: bool = False,
        nans: Nans = None,
        index_dtype: DType | None = None,
    ) -> "SortResult[Tensor]":
        """As `stridewise.sort_with_indices`. By default NaN is the greatest value."""
        rows, order = self.plan(a, axis, None, descending, nans, index_dtype)
        values, indices = self.values_and_indices_of(rows, order)
        return SortResult(shaped_like(values, a, axis), shaped_like(indices, a, axis))

    def top_k(
        self,
        a: Tensor,
        k: int,
        /,
        *,
        axis: int | None = -1,
        mode: Literal["largest", "smallest"] = "largest",
        sorted: bool = True,
        nans: Nans = None,
        index_dtype: DType | None = None,
    ) -> "SortResult[Tensor]":
        """As `stridewise.top_k`. By default NaN is the greatest value."""
        descending = not is_second("mode", mode, "largest", "smallest")
        rows, order = self.plan(a, axis, k, descending, nans, index_dtype)
        return SortResult(*self.values_and_indices_of(rows, order))

    def plan(
        self, a: Any, axis: int | None, k: Any, descending: Any, nans: Nans, index_dtype: Any
    ) -> tuple[Any, Order]:
        """Checks the arguments of a sort. Both frameworks take NaN for the greatest value."""
        a, axis = with_axis(self.tensor(a), axis)
        if k is not None:
            k = self.integer(k)
            if not 0 <= k <= a.shape[axis]:
                raise ValueError(f"k must be 0 to {a.shape[axis]}, the length of the axis, not {k}")
        descending = descending is not NO_VALUE and bool(descending)
        nans_first = descending if nans is None else is_second("nans", nans, "last", "first")
        return a, Order(axis, k, descending, nans_first, self.index_type(index_dtype))

    def tensor(self, value: Any) -> Any:
        if not isinstance(value, self.library.Tensor):
            raise TypeError(
                f"{type(self).__module__} takes tensors, not {type(value).__name__}. For other "
                "inputs, use the function of this name in stridewise."
            )
        return value

    def index_type(self, dtype: Any) -> Any:
        wide, narrow = self.library.int64, self.library.int32
        if dtype is None:
            return wide
        if not isinstance(dtype, type(wide)):
            dtype = getattr(self.library, np.dtype(dtype).name, dtype)
        if dtype != wide and dtype != narrow:
            raise ValueError(f"index_dtype must be int64 or int32, not {dtype}")
        return dtype

    def operand(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if not isinstance(value, (self.library.Tensor, *self.number_types)):
            raise TypeError(BAD_OPERANDS)
        return value

    def require_fit(self, name: str, x: Any, y: Any, dtype: Any) -> None:
        """As in NumPy, `dtype` may narrow the operands, but not drop a fraction or the like."""
        needed = max(kind_of(x), kind_of(y), KINDS.index("float") if name == "divide" else 0)
        if kind_named(str(dtype)) < needed:
            raise TypeError(f"{name} of these operands is of kind {KINDS[needed]}, not {dtype}")

    def arithmetic(self, name: str) -> Arithmetic[Tensor, DType]:
        tensor_type = self.library.Tensor

        def function(x: Any, y: Any, /, *, axis: int = -1, dtype: DType | None = None) -> Tensor:
            if not isinstance(x, tensor_type):
                if not isinstance(y, tensor_type):
                    raise TypeError(BAD_OPERANDS)
                x = self.operand(x)
            elif not isinstance(y, tensor_type):
                y = self.operand(y)
            if dtype is not None:
                self.require_fit(name, x, y, dtype)
            return self.combined(name, x, y, axis, dtype)

        function.__doc__ = f"As `stridewise.{name}`, with the framework's result dtype."
        return self.named(function, name)

    def export(self, method: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        @wraps(method)
        def function(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
            return method(*arguments, **options)

        return self.named(function, method.__name__)

    def named(self, function: Function, name: str) -> Function:
        """Makes a function pickle as a member of the subclass's module."""
        function.__name__ = function.__qualname__ = name
        function.__module__ = type(self).__module__
        # torch.compile limits the compilations of each code object, so none may be shared.
        function.__code__ = function.__code__.replace(co_name=name)
        return function
