"""The differentiable operators, written once for PyTorch and Paddle."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial, wraps
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

import stridewise as sw
from stridewise._core import SortResult, asarray

Tensor = Any
Array = NDArray[Any]

NO_SECOND_DERIVATIVE = (
    "stridewise has first derivatives only, so it cannot be used with create_graph=True. "
    "Use the framework's own operator there."
)


@dataclass(frozen=True)
class Pair:
    """`forward(*operands, **options)` returns an array, or values and indices.

    `backward(grad, *operands, **options)` gets the indices too, if there are any, or `needs`, if
    there are two operands.
    """

    forward: Callable[..., Any]
    backward: Callable[..., Any]
    reads_operands: bool = False  # otherwise only their shapes and dtypes are kept
    passes_grad: tuple[bool, bool] = (False, False)  # to an operand that was not broadcast


def arithmetic(name: str, *details: Any) -> Pair:
    return Pair(getattr(sw, name), getattr(sw, f"{name}_grad"), *details)


def scatter(grad: Array, x: Array, indices: Array, axis: int | None, **_: object) -> Array:
    return sw.top_k_grad(grad, indices, x.shape, axis)


PAIRS = {
    "expand": Pair(sw.expand, lambda grad, x, shape: sw.expand_grad(grad, x.shape)),
    "tile": Pair(sw.tile, lambda grad, x, reps: sw.tile_grad(grad, x.shape, reps)),
    "repeat": Pair(sw.repeat, lambda grad, x, **options: sw.repeat_grad(grad, x.shape, **options)),
    "sort": Pair(sw.sort_with_indices, scatter),
    "top_k": Pair(lambda x, k, **options: sw.top_k(x, k, **options), scatter),
    "add": arithmetic("add", False, (True, True)),
    "subtract": arithmetic("subtract", False, (True, False)),
    "multiply": arithmetic("multiply", True),
    "divide": arithmetic("divide", True),
    "remainder": arithmetic("remainder", True, (True, False)),
    "maximum": arithmetic("maximum", True),
    "minimum": arithmetic("minimum", True),
    "power": arithmetic("power", True),
    "floor_divide": Pair(
        sw.floor_divide, lambda grad, x, y, **_: (np.zeros_like(x), np.zeros_like(y))
    ),
}


class Operators(ABC):
    """A subclass supplies the framework; the public methods are the functions of its module."""

    library: ClassVar[Any]
    # Whether the framework copies a gradient that it was given back, before it adds to it.
    may_pass_grads: ClassVar[bool]

    @staticmethod
    @abstractmethod
    def wrap(array: Array) -> Tensor:
        """A tensor on the memory of an array that is not bfloat16."""

    @staticmethod
    @abstractmethod
    def wants_grad(tensor: Tensor) -> bool: ...

    @abstractmethod
    def record(self, step: "Step", *operands: Any) -> Any:
        """Runs `step.forward` in the framework's graph."""

    def is_tensor(self, value: object) -> bool:
        return isinstance(value, self.library.Tensor)

    def read(self, value: Any) -> Any:
        return asarray(value.detach()) if self.is_tensor(value) else value

    def tensor(self, result: Any) -> Tensor:
        array = np.asarray(result)
        if array.dtype.kind == "V":
            return self.wrap(array.view(np.int16)).view(self.library.bfloat16)
        return self.wrap(array)

    def tracks(self, *operands: Any) -> bool:
        wanted = (self.is_tensor(value) and self.wants_grad(value) for value in operands)
        return bool(self.library.is_grad_enabled()) and any(wanted)

    def run(self, name: str, *operands: Any, **options: Any) -> Any:
        step = Step(self, PAIRS[name], options)
        return self.record(step, *operands) if self.tracks(*operands) else step.forward(*operands)

    def order(self, descending: bool, nans: str | None, index_dtype: Any) -> dict[str, Any]:
        """Both frameworks take NaN for the greatest value."""
        names = {None: "int64", self.library.int64: "int64", self.library.int32: "int32"}
        return {
            "nans": nans or ("first" if descending else "last"),
            "index_dtype": names.get(index_dtype, index_dtype),
        }

    def expand(self, x: Tensor, shape: Any) -> Tensor:
        """As `stridewise.expand`."""
        return self.run("expand", x, shape=shape)

    def tile(self, A: Tensor, reps: Any) -> Tensor:
        """As `stridewise.tile`."""
        return self.run("tile", A, reps=np.array(self.read(reps)).tolist())

    def repeat(self, a: Tensor, repeats: Any, axis: int | None = None) -> Tensor:
        """As `stridewise.repeat`."""
        counts = repeats if isinstance(repeats, int) else np.array(self.read(repeats))
        return self.run("repeat", a, repeats=counts, axis=axis)

    def argsort(
        self,
        a: Tensor,
        axis: int | None = -1,
        kind: Any = None,
        *,
        stable: bool | None = None,
        descending: bool = False,
        nans: str | None = None,
        index_dtype: Any = None,
    ) -> Tensor:
        """As `stridewise.argsort`. By default NaN is the greatest value."""
        order = self.order(descending, nans, index_dtype)
        found = sw.argsort(self.read(a), axis, kind, stable=stable, descending=descending, **order)
        return self.tensor(found if a.ndim or axis is None else found[0])

    def sort(
        self,
        a: Tensor,
        axis: int | None = -1,
        kind: Any = None,
        *,
        stable: bool | None = None,
        descending: bool = False,
        nans: str | None = None,
    ) -> Tensor:
        """As `stridewise.sort`. By default NaN is the greatest value."""
        if self.tracks(a) or not a.ndim:
            return self.sort_with_indices(a, axis, descending=descending, nans=nans).values
        place = self.order(descending, nans, None)["nans"]
        return self.tensor(
            sw.sort(self.read(a), axis, kind, stable=stable, descending=descending, nans=place)
        )

    def sort_with_indices(
        self,
        a: Tensor,
        axis: int | None = -1,
        *,
        descending: bool = False,
        nans: str | None = None,
        index_dtype: Any = None,
    ) -> Any:
        """As `stridewise.sort_with_indices`. By default NaN is the greatest value."""
        order = self.order(descending, nans, index_dtype)
        return SortResult(*self.run("sort", a, axis=axis, descending=descending, **order))

    def top_k(
        self,
        a: Tensor,
        k: int,
        /,
        *,
        axis: int | None = -1,
        mode: str = "largest",
        sorted: bool = True,
        nans: str | None = None,
        index_dtype: Any = None,
    ) -> Any:
        """As `stridewise.top_k`. By default NaN is the greatest value."""
        order = self.order(mode == "largest", nans, index_dtype)
        return SortResult(*self.run("top_k", a, k=k, axis=axis, mode=mode, **order))

    def arithmetic(
        self, name: str, x: Any, y: Any, /, *, axis: int = -1, dtype: Any = None
    ) -> Tensor:
        """As the function of this name in `stridewise`, with the framework's result dtype."""
        operands = [v.item() if isinstance(v, np.generic) else v for v in (x, y)]
        kinds: list[Any] = [
            (v.dtype, min(v.ndim, 1)) if self.is_tensor(v) else type(v) for v in operands
        ]
        if dtype is None:
            default = self.library.get_default_dtype()
            dtype = result_dtype(self.library, default, name == "divide", *kinds)
        operands = [v.to(dtype) if self.is_tensor(v) and v.dtype != dtype else v for v in operands]
        if dtype in (self.library.float16, self.library.bfloat16) and not all(
            map(self.is_tensor, operands)
        ):
            # The frameworks do not round a Python number to 16 bits.
            operands = [v if self.is_tensor(v) else np.float32(v) for v in operands]
            return self.run(name, *operands, axis=axis).to(dtype)
        return self.run(name, *operands, axis=axis)

    def function(self, name: str) -> Callable[..., Any]:
        """One operator, as a function that pickles as a member of the subclass's module."""
        method = getattr(self, name, None) or partial(self.arithmetic, name)

        @wraps(method)
        def function(*arguments: Any, **options: Any) -> Any:
            return method(*arguments, **options)

        function.__name__ = function.__qualname__ = name
        function.__module__ = type(self).__module__
        function.__doc__ = getattr(self, name, self.arithmetic).__doc__
        return function


@cache
def result_dtype(library: Any, default: Any, divides: bool, *kinds: Any) -> Any:
    """Asks the framework, with stand-ins for the operands. Its answer depends on `default`."""
    dtypes = {kind[0] for kind in kinds if isinstance(kind, tuple)}
    if not dtypes or not all(
        isinstance(kind, tuple) or kind in (bool, int, float) for kind in kinds
    ):
        raise TypeError("operands must be two tensors, or a tensor and a Python number")
    if (len(dtypes) == 1 and dtypes <= {library.float16, library.bfloat16}) or (
        kinds[0] == kinds[1] and not divides
    ):
        return dtypes.pop()  # for some of these there is no CPU kernel to ask
    x, y = (
        library.ones([1] * kind[1], dtype=kind[0]) if isinstance(kind, tuple) else kind(1)
        for kind in kinds
    )
    return (operator.truediv if divides else operator.add)(x, y).dtype


@dataclass
class Step:
    """One call, from its forward pass to its backward one."""

    operators: Operators
    pair: Pair
    options: dict[str, Any]
    outlines: Sequence[Any] = ()

    def forward(self, *operands: Any) -> Any:
        arrays = [self.operators.read(value) for value in operands]
        self.outlines = [outline(value) for value in arrays]
        result = self.pair.forward(*arrays, **self.options)
        if isinstance(result, tuple):
            return tuple(map(self.operators.tensor, result))
        return self.operators.tensor(result)

    def to_save(self, operands: Sequence[Any], result: Any) -> list[Tensor]:
        """The tensors that must not be changed in place before the backward pass."""
        if isinstance(result, tuple):
            return [result[1]]
        return [v for v in operands if self.pair.reads_operands and self.operators.is_tensor(v)]

    def backward(
        self, grad: Tensor, saved: Sequence[Tensor], needs: Sequence[bool]
    ) -> list[Tensor]:
        if self.operators.library.is_grad_enabled():
            raise RuntimeError(NO_SECOND_DERIVATIVE)
        g, *kept = map(self.operators.read, (grad, *saved))
        operands = list(self.outlines)
        if len(operands) == 1:
            return [self.operators.tensor(self.pair.backward(g, *operands, *kept, **self.options))]
        if kept:
            operands = [
                kept.pop(0) if isinstance(value, np.ndarray) else value for value in operands
            ]
        passed = [
            need and passes and self.operators.may_pass_grads and value.shape == g.shape
            for need, passes, value in zip(needs, self.pair.passes_grad, operands, strict=True)
        ]
        computed = [need and not passes for need, passes in zip(needs, passed, strict=True)]
        results = self.pair.backward(g, *operands, needs=computed, **self.options)
        return [
            grad if passed[i] else self.operators.tensor(results[i]) if needs[i] else None
            for i in range(2)
        ]


def outline(value: Any) -> Any:
    """An array of the same shape and dtype that holds no memory."""
    if not isinstance(value, np.ndarray):
        return value
    return np.ndarray(value.shape, value.dtype, bytes(value.itemsize), strides=(0,) * value.ndim)
