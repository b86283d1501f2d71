"""Names for the array types, and the one way that kernels are compiled."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
# OpenCV's annotations promise no element type, so pictures and masks cannot carry one.
Image = NDArray[Any]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile with numba. Kernels that call each other share a file, or the cache goes stale."""
    import numba  # here, so that the service can name these types without loading it

    compiler = partial(numba.njit, nogil=True, fastmath=True, error_model="numpy")
    try:
        compiled = compiler(cache=True)(function)
    except RuntimeError:  # a read-only install with no home folder has nowhere to cache
        return cast(_Function, compiler()(function))
    cache = vars(compiled)["_cache"]  # numba has no public way to get past a damaged file
    load = cache.load_overload

    def load_unless_damaged(*arguments: object) -> object:
        """A power cut can leave a cache file empty or cut short. Then compile it again."""
        try:
            return load(*arguments)
        except Exception:
            cache.flush()
            return None

    cache.load_overload = load_unless_damaged
    return cast(_Function, compiled)
