"""What every compiled kernel shares: Numba's settings, and random numbers that do not depend on the thread.

A random number is a hash of a key and a counter (SplitMix64). Kernels inline this file, and Numba's cache does not see
a change in it: after editing, delete the `__pycache__` folders.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
Word = np.uint64

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def compiled(function: Function) -> Function:
    # No `fastmath`: sums that may be reordered differ in their last bits from one run to the next.
    try:
        return cast(Function, numba.njit(function, cache=True, nogil=True, error_model="numpy"))
    except RuntimeError:  # neither the package nor the user's cache folder can be written
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy"))


def inlined(function: Function) -> Function:
    return cast(Function, numba.njit(function, inline="always", error_model="numpy"))


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_context: Any, _mask: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, True))

    return numba.uint64(numba.uint64), generate


@inlined
def mix(word: Word) -> Word:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@inlined
def substream(key: Word, index: int) -> Word:
    return mix(key + np.uint64(index) * GOLDEN)


@inlined
def uniform(key: Word, index: int) -> float:
    return float((substream(key, index) >> np.uint64(11)) * 2.0**-53)
