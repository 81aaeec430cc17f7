"""What every route shares: the cleared parameters, the ring it works in, and the cost of a step."""

import math
from typing import Any, NamedTuple, Protocol, TypeAlias

# An integer of a Ring: an mpz, or an arb ball around one.
Raw: TypeAlias = Any


class Ring(Protocol):
    """The integers, held exactly or as balls."""

    exact: bool

    def lattice(self, alpha: Any, r: Any) -> "Lattice":
        return Lattice.of(alpha, r)

    def integer(self, value: Any) -> Raw: ...

    def divide(self, dividend: Raw, divisor: Raw) -> Raw:
        """A quotient that is known to be an integer."""

    def progression(self, first: int, step: int, count: int) -> Raw:
        """first (first + step) ... (first + (count - 1) step)."""

    def linear_product(self, constants: range, length: int) -> list[Raw]:
        """The lowest `length` coefficients of the product of x + c over the constants."""

    def stored_bits(self, bits: float) -> float:
        """The memory that an integer of this size takes here."""

    def step_cost(self, bits: float, factor_bits: float = 1) -> float:
        """Nanoseconds to multiply an integer of `bits` by one of `factor_bits` and add it to another."""

    def check_room(self, entries: int, bits: float) -> None:
        """Refuse to hold so many integers of this mean size."""


class Lattice(NamedTuple):
    """alpha = step / scale and r = shift / scale, so that T(n, k) = scale^(n-k) S(n, k) is an integer.

    Irrational parameters have no such scale. Then it is 1, and `step` and `shift` are balls.
    """

    scale: int
    step: Raw
    shift: Raw

    @property
    def is_whole(self) -> bool:
        return type(self.step) is int

    @classmethod
    def of(cls, alpha: Any, r: Any) -> "Lattice":
        scale = math.lcm(int(alpha.denominator), int(r.denominator))
        return cls(scale, int(alpha * scale), int(r * scale))

    def factor_bits(self, n: int) -> float:
        """The size of the factors of the recurrence up to row n; T(n, k) has about n - k of them."""
        return math.log2(2 + abs(self.shift) + n * (self.scale + abs(self.step)))


def integer_step_cost(bits: float, factor_bits: float = 1) -> float:
    """`Ring.step_cost` for mpz, fitted to GMP on one core. Only the ratios decide a route."""
    words, factor_words = max(bits, factor_bits) / 64, math.ceil(min(bits, factor_bits) / 64)
    schoolbook = min(factor_words, 3 * factor_words**0.65, 400)
    return float(60 + 0.85 * words * (1 + schoolbook))
