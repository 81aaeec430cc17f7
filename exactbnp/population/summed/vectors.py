"""Arrays of floats, or of balls, with the special functions that the finite models need.

The sums over N are planned in floats and then certified in balls by the same code. numpy's `log` and `exp`
serve both, since on an array of objects they call the method of that name.
"""

# numpy types its functions of an array of objects as Any.
# mypy: warn-return-any=False
from collections.abc import Iterable
from typing import Any, Protocol, TypeAlias

import numpy as np
from flint import arb, arb_mat, fmpq
from gmpy2 import mpq
from numpy.typing import NDArray
from scipy import special

from exactbnp.arithmetic.convert import to_ball

# The entries are floats, or balls in an array of objects.
Array: TypeAlias = NDArray[Any]
Entry: TypeAlias = float | arb
# From here on, one term of Stirling's series is good to 3e-15.
_STIRLING_FROM = 1e4


class VectorArithmetic(Protocol):
    def array(self, values: Iterable[mpq | Entry]) -> Array:
        """From ints, fractions, floats or balls."""

    def number(self, value: mpq | Entry) -> Entry: ...

    def log_rising(self, x: Array, count: Array | int) -> Array:
        """log of x (x + 1) ... (x + count - 1)."""

    def harmonic(self, x: Array, count: Array | int) -> Array:
        """The derivative of `log_rising` by x."""

    def chebyshev_nodes(self, count: int) -> Array: ...

    def inverse(self, matrix: Array) -> Array: ...


class FloatVectors:
    def array(self, values: Iterable[mpq | Entry]) -> Array:
        return np.asarray(values, float) if isinstance(values, np.ndarray) else np.fromiter(map(float, values), float)

    def number(self, value: mpq | Entry) -> Entry:
        return np.float64(float(value))

    def log_rising(self, x: Array, count: Array | int) -> Array:
        # A difference of two log gammas loses all its digits once x is far above count.
        end = x + count
        stirling = (x - 0.5) * np.log1p(count / x) + count * (np.log(end) - 1 - 1 / (12 * x * end))
        if np.min(x) >= _STIRLING_FROM:
            return stirling
        return np.where(x < _STIRLING_FROM, special.gammaln(end) - special.gammaln(x), stirling)

    def harmonic(self, x: Array, count: Array | int) -> Array:
        end = x + count
        stirling = np.log1p(count / x) + count / (2 * x * end) * (1 + (1 / x + 1 / end) / 6)
        if np.min(x) >= _STIRLING_FROM:
            return stirling
        return np.where(x < _STIRLING_FROM, special.digamma(end) - special.digamma(x), stirling)

    def chebyshev_nodes(self, count: int) -> Array:
        return np.polynomial.chebyshev.chebpts1(count)

    def inverse(self, matrix: Array) -> Array:
        return np.linalg.inv(matrix)


_log_gamma = np.frompyfunc(arb.lgamma, 1, 1)
_digamma = np.frompyfunc(arb.digamma, 1, 1)


class BallVectors:
    """Use it only inside `enclosure.precision`."""

    def array(self, values: Iterable[mpq | Entry]) -> Array:
        return np.array([self.number(value) for value in values], dtype=object)

    def number(self, value: mpq | Entry) -> arb:
        return arb(value) if isinstance(value, float | arb) else to_ball(value)

    def log_rising(self, x: Array, count: Array | int) -> Array:
        return np.asarray(_log_gamma(x + count) - _log_gamma(x))

    def harmonic(self, x: Array, count: Array | int) -> Array:
        return np.asarray(_digamma(x + count) - _digamma(x))

    def chebyshev_nodes(self, count: int) -> Array:
        return self.array(arb.cos_pi_fmpq(fmpq(2 * i + 1, 2 * count)) for i in range(count))

    def inverse(self, matrix: Array) -> Array:
        return np.array(arb_mat(matrix.tolist()).inv().tolist(), dtype=object)


FLOATS, BALLS = FloatVectors(), BallVectors()
