"""Rissanen's universal prior on the integers, for floats, arrays, balls and compiled code alike."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Sizes = TypeVar("Sizes", float, NDArray[Any])

# The prior gains a factor after each of 2, 4, 16 and this value, and next after 2^65536.
LAST_KINK = 65536


def rissanen_divisor(size: Sizes) -> Sizes:
    """1 / (N pi(N)): the product of those of log2 N, log2 log2 N, ... that exceed 1."""
    log_two = np.log(size * 0 + 2)  # in the number system of `size`
    product: Sizes = size * 0 + 1
    for _ in range(4):
        size = np.log(size) / log_two
        size = (size + 1 + abs(size - 1)) / 2  # max(size, 1), without a comparison that a ball cannot decide
        product = product * size
    return product
