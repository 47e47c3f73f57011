"""The public face of the switch, which is not loaded until it is used."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stridewise._handle import Handle


def accelerate(*, min_items: int | None = None) -> "Handle":
    """Runs NumPy's own sorts, searches, quantiles, gathers and copies on stridewise's kernels.

    This takes effect at once, for the whole process, and reaches the libraries that are built on
    NumPy, even those that are already imported. Results, errors and warnings are NumPy's. Only what
    NumPy leaves unspecified may differ, such as the order of ties in an unstable sort.

    Parameters
    ----------
    min_items : int, optional
        Calls on fewer items are left to NumPy. By default, those that are too small to gain.

    Returns
    -------
    Handle
        Its `undo()`, or leaving its `with` block, restores NumPy. Its `served` counts the calls
        that the kernels ran, by NumPy's name.

    Examples
    --------
    >>> with sw.accelerate() as handle:
    ...     order = np.argsort(-np.arange(100_000))
    >>> order[:3], handle.served
    (array([99999, 99998, 99997]), Counter({'argsort': 1}))
    """
    from stridewise._switch import SWITCH

    return SWITCH.turn_on(min_items)
