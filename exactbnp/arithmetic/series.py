"""Power series and matrices of fractions or of balls, on FLINT."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from flint import arb, arb_mat, arb_poly, ctx, fmpq, fmpq_mat, fmpq_poly
from gmpy2 import mpz

from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.product import Product, as_fraction
from exactbnp.arithmetic.protocol import Value

# An fmpq or an arb, and a polynomial of either. The two kinds have the same methods, but no common type.
Entry = Any
Series = Any


class Flint(NamedTuple):
    """FLINT's types for one arithmetic, and the crossings between its values and their entries."""

    entry: Callable[[Value], Entry]
    value: Callable[[Entry], Value]
    series: Callable[[list[Entry]], Series]
    matrix: Callable[[list[list[Entry]]], Any]


def _to_fmpq(value: Value) -> fmpq:
    fraction = as_fraction(value)
    return fmpq(int(fraction.numerator), int(fraction.denominator))


def flint_types(ar: Numeric) -> Flint:
    if ar.exact:
        return Flint(_to_fmpq, lambda x: Product(mpz(int(x.numerator)), mpz(int(x.denominator))), fmpq_poly, fmpq_mat)
    return Flint(lambda ball: ball, arb, arb_poly, arb_mat)


@contextmanager
def series_length(length: int) -> Iterator[None]:
    """python-flint cuts every series at one shared length. Use this inside `precision`, which holds the lock."""
    before, ctx.cap = ctx.cap, length
    try:
        yield
    finally:
        ctx.cap = before
