"""The handle that a switch returns, and the rule by which switches nest."""

import operator
import threading
from collections import Counter
from collections.abc import Callable
from typing import Self

Undo = Callable[[], None]


class Handle:
    """Keeps a switch on until `undo` is called, or its `with` block is left.

    Attributes
    ----------
    served : collections.Counter
        The calls that stridewise's kernels ran while this handle was active, by name.
    min_items : int or None
        The size from which calls are served, or None for the sizes at which the kernels gain.
    """

    def __init__(self, switch: "Switch", min_items: int | None) -> None:
        self._switch = switch
        self.min_items = min_items
        self.served: Counter[str] = Counter()

    def undo(self) -> None:
        """Restores the library, unless another handle is still active. Repeating it is harmless."""
        self._switch.remove(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()


class Switch:
    """Replaces parts of one library for as long as any of its handles is active.

    Handles may be undone in any order, and the newest active one sets `min_items`. At each change,
    the replacements are taken out and `install(min_items)` puts them back, so that they need not
    look the setting up on every call. It returns the function that takes them out.
    """

    def __init__(self, install: Callable[[int | None], Undo]) -> None:
        self._install = install
        self._uninstall: Undo | None = None
        self._lock = threading.RLock()
        self.handles: tuple[Handle, ...] = ()

    def turn_on(self, min_items: int | None) -> Handle:
        if min_items is not None and (min_items := operator.index(min_items)) < 0:
            raise ValueError(f"min_items must be 0 or more, not {min_items}")
        handle = Handle(self, min_items)
        with self._lock:
            self._activate((*self.handles, handle))
        return handle

    def remove(self, handle: Handle) -> None:
        with self._lock:
            if handle in self.handles:
                self._activate(tuple(other for other in self.handles if other is not handle))

    def count(self, name: str) -> None:
        """Records a call that the kernels ran."""
        # No lock is taken here, because a child that was forked meanwhile would inherit it held.
        for handle in self.handles:
            handle.served[name] += 1

    def _activate(self, handles: tuple[Handle, ...]) -> None:
        if self._uninstall:
            self._uninstall()
            self._uninstall = None
        if handles:
            self._uninstall = self._install(handles[-1].min_items)
        self.handles = handles
