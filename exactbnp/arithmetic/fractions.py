"""Plain fractions, for the many small weights of an expansion, where a `Product` would only add overhead."""

from typing import Literal

from gmpy2 import comb, mpq

from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.product import as_fraction
from exactbnp.arithmetic.protocol import Products, Scalar, Size, Sizes


class Fractions(Products):
    symbolic: Literal[False] = False

    def number(self, x: Scalar) -> mpq:
        return mpq(x)

    def rising(self, x: Scalar, count: Sizes, step: Scalar = 1) -> mpq:
        return as_fraction(EXACT.rising(x, count, step))

    def binomial(self, n: Size, k: Sizes) -> mpq:
        return comb(n, k)

    def is_zero(self, value: mpq) -> bool:
        return not value


FRACTIONS = Fractions()
