# Histograms of integers.

__all__ += ["bincount"]

cdef enum:
    # `bincount` samples so many items, if it has enough for that to cost little.
    SAMPLED_ITEMS = 256
    LEAST_GUESSED_ITEMS = 16384
    # With fewer items for each bin, the spare bins cost more than the guess saves.
    LEAST_ITEMS_PER_GUESSED_BIN = 32

# The size in bytes of more bins than this would overflow.
cdef Py_ssize_t MOST_BINS = sys.maxsize // sizeof(int64_t)


cdef Py_ssize_t count_bins(cnp.ndarray numbers) except -1:
    cdef sw_array view
    describe(&view, numbers)
    cdef uint64_t highest
    cdef PyThreadState *state = release_gil(sw_items(&view))
    status = sw_highest_index(&highest, &view)
    retake_gil(state)
    check(status)
    if numbers.descr.kind == c"i" and highest >> (8 * view.width - 1):
        raise ValueError("'x' must have no negative elements")
    if highest >= <uint64_t>MOST_BINS:
        raise MemoryError(f"cannot allocate {numbers.max()} bins or more")
    return highest + 1


cdef cnp.ndarray fill_bins(Py_ssize_t length, cnp.ndarray numbers, cnp.ndarray weights):
    """None if some number has no bin."""
    cdef sw_type kind = SW_I64 if weights is None else SW_F64
    cdef cnp.ndarray result
    if numbers.shape[0] <= length * <Py_ssize_t>sizeof(int64_t) // BYTES_PER_RARE_VALUE:
        result = np.zeros(length, DTYPES[<int>kind])
        add_at(result, numbers.astype(np.intp), 1 if weights is None else weights)
        return result
    result = new_array(<cnp.dtype>DTYPES[<int>kind], &length, 1)
    cdef sw_array bins, indices, items
    describe(&bins, result)
    describe(&indices, numbers)
    cdef sw_array *given = NULL
    if weights is not None:
        describe(&items, weights)
        given = &items
    cdef PyThreadState *state = release_gil(numbers.shape[0] + length)
    status = sw_bincount(&bins, &indices, given)
    retake_gil(state)
    if status == SW_BAD_INDEX:
        return None
    check(status)
    return result


cdef cnp.ndarray count_in_one_pass(cnp.ndarray numbers, Py_ssize_t least):
    """Guesses from a sample how many bins are enough, which saves the pass that finds the largest
    number. None if that would not pay, or the guess was too low."""
    cdef Py_ssize_t count = numbers.shape[0], length = 256
    if count < LEAST_GUESSED_ITEMS:
        return None
    if numbers.descr.itemsize > 1:
        length = count_bins(numbers[::-(count // SAMPLED_ITEMS)])
        length += length // 4 + 16
    length = max(length, least)
    if length > count // LEAST_ITEMS_PER_GUESSED_BIN:
        return None
    cdef cnp.ndarray bins = fill_bins(length, numbers, None)
    if bins is None:
        return None
    cdef const int64_t *counts = <int64_t *>cnp.PyArray_DATA(bins)
    while length > least and not counts[length - 1]:
        length -= 1
    return dense_copy(bins[:length], bins.descr)


def bincount(x, /, weights=None, minlength=0):
    """Counts how often each number from 0 up occurs, or sums the weights that go with it.

    Parameters
    ----------
    x : array_like of integers or bools
        One axis of numbers that are not negative.
    weights : array_like, optional
        One for each item of `x`.
    minlength : int
        The result has at least this many bins.

    Returns
    -------
    ndarray
        A bin for each number up to the largest: int64 counts, or float64 sums of weights.

    Examples
    --------
    >>> sw.bincount([2, 0, 2])
    array([1, 0, 2])
    >>> sw.bincount([2, 0, 2], weights=[0.5, 1.0, 2.0], minlength=4)
    array([1. , 0. , 2.5, 0. ])
    """
    cdef cnp.ndarray numbers = as_array(x), amounts = None
    if numbers.descr.type_num == cnp.NPY_OBJECT:
        # Python ints beyond int64 are refused below, as its own extremes are.
        numbers = numbers.clip(-1, sys.maxsize)
    numbers = as_indices(numbers, True)
    if numbers.ndim != 1:
        raise ValueError(f"'x' must have one axis, not {numbers.ndim}")
    if weights is not None:
        amounts = as_array(weights)
        if not is_numeric(amounts.descr):
            raise TypeError(f"weights of dtype {amounts.dtype} cannot be cast to float64 safely")
        if not has_shape(amounts, <Py_ssize_t *>numbers.shape, 1):
            shapes.require_shape("weights", shape_of(amounts), shape_of(numbers))
    least = index(minlength)
    if least < 0:
        raise ValueError("'minlength' must not be negative")
    if least > MOST_BINS:
        raise MemoryError(f"cannot allocate {least} bins")
    if not numbers.shape[0]:
        return np.zeros(least, np.intp)  # NumPy too gives integers here, whatever the weights
    cdef cnp.ndarray result = count_in_one_pass(numbers, least) if amounts is None else None
    if result is None:
        result = fill_bins(max(least, count_bins(numbers)), numbers, amounts)
    if result is None:
        raise IndexError("'x' was changed during the call")
    return result
