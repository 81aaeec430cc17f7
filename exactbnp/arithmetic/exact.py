"""Exact fractions, on GMP."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

from flint import fmpz_poly
from gmpy2 import divexact, gcd, lcm, mpq, mpz

from exactbnp import limits
from exactbnp.arithmetic import product
from exactbnp.arithmetic.convert import coprime_fraction
from exactbnp.arithmetic.numeric import Numeric, linear_product, quadratic_factors
from exactbnp.arithmetic.product import Product, as_fraction
from exactbnp.arithmetic.protocol import Scalar, Size, Value
from exactbnp.arithmetic.rows import Row
from exactbnp.recurrences.lattice import Lattice, Raw, integer_step_cost


class Exact(Numeric):
    exact = True
    advice = limits.USE_DIGITS

    def number(self, x: Scalar) -> Product:
        return Product(mpz(x.numerator), x.denominator)

    def _nonzero_rising(self, first: int, step: int, count: int, scale: int) -> Product:
        return Product.rising(first, step, count, scale)

    def _irreducible_quadratic_product(self, b: Scalar, c: Scalar, first: int, count: int) -> Product:
        lattice = Lattice.of(b, c)
        limits.check_fraction(2 * count * lattice.factor_bits(first + count))
        return Product(product.tree_product(quadratic_factors(lattice, first, count)), mpz(lattice.scale) ** count)

    def harmonic(self, x: Scalar, count: Size, power: int) -> Product:
        first, step = int(x.numerator), int(x.denominator)
        limits.check_fraction(2 * power * count * (first + count * step).bit_length())

        def partial(low: int, high: int) -> tuple[mpz, mpz]:
            if high - low <= 1:
                return mpz(high - low), mpz(first + low * step) ** power
            (a, b), (c, d) = partial(low, (low + high) // 2), partial((low + high) // 2, high)
            return a * d + b * c, b * d

        return Product(*partial(0, count)) * Product(step**power)

    def row_of(self, values: Sequence[Product]) -> Row:
        values = [value.expanded() for value in values]
        common = reduce(lambda a, b: a if a % b == 0 else lcm(a, b), (value.denominator for value in values))
        integers = [value.numerator * divexact(common, value.denominator) for value in values]
        return Row(self, integers, Product(mpz(1), common))

    def integer(self, value: Any) -> Raw:
        return mpz(value)

    def divide(self, dividend: Raw, divisor: Raw) -> Raw:
        return divexact(dividend, divisor)

    def progression(self, first: int, step: int, count: int) -> Raw:
        return product.progression(first, step, count)

    def linear_product(self, constants: range, length: int) -> list[Raw]:
        return [mpz(int(c)) for c in linear_product(fmpz_poly, constants, length)]

    def times(self, raw: Raw, factor: Product) -> Product:
        return Product(raw * factor.numerator, factor.denominator, factor.runs)

    def settled(self, value: Value, uses: int) -> Product:
        fraction = as_fraction(value)
        self.check_room(uses, 2 * fraction.denominator.bit_length())
        return self.number(fraction)

    def common_factor(self, old: Product, new: Product) -> tuple[Product, Raw | None, Raw]:
        if not old.numerator:
            return new, mpz(0), mpz(1)
        ratio = (new / old).fraction()
        if ratio.denominator == 1:
            return old, None, ratio.numerator
        return old / Product(ratio.denominator), ratio.denominator, ratio.numerator

    def bit_length(self, raw: Raw) -> int:
        return int(raw.bit_length())

    def stored_bits(self, bits: float) -> float:
        return bits + 500

    def step_cost(self, bits: float, factor_bits: float = 1) -> float:
        return integer_step_cost(bits, factor_bits)

    def check_room(self, entries: int, bits: float) -> None:
        limits.check_fraction(bits)
        super().check_room(entries, bits)


EXACT = Exact()


def unscale(downwards: Iterable[Raw], scale: int) -> list[mpq]:
    """The fractions T / scale^e for e = 0, 1, 2, ..., in lowest terms.

    Only primes of the scale can cancel, so a gcd with a small power of it finds the whole common factor.
    """
    if scale == 1:
        return list(map(mpq, downwards))
    fractions, denominator = [], 1
    first_try = max(2, 64 // scale.bit_length())
    for e, integer in enumerate(downwards):
        power = min(e, first_try)
        # A common factor that already divides the power below would be no larger in any power above.
        while scale ** max(power - 1, 0) % (common := gcd(integer, scale**power)) and power < e:
            power = min(e, 4 * power)
        if common == 1:
            fractions.append(coprime_fraction(integer, denominator))
        else:
            fractions.append(coprime_fraction(divexact(integer, common), denominator // int(common)))
        denominator *= scale
    return fractions
