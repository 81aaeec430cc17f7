"""The mean of Shannon's entropy of the population, -sum p log p, after a sample. docs/statistics.md derives it."""

from collections.abc import Callable
from functools import singledispatch
from typing import TYPE_CHECKING

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.convert import to_ball, to_sympy
from exactbnp.arithmetic.protocol import Arithmetic, Scalar, Size, Value
from exactbnp.arithmetic.working_precision import precision
from exactbnp.errors import InputError, NotRationalError
from exactbnp.formulas.gibbs_sums import components_given
from exactbnp.formulas.moments import open_count
from exactbnp.limits import USE_DIGITS
from exactbnp.sample import Sample, SymbolicSample

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior


def mean_entropy(ar: Arithmetic, prior: "Prior", sample: Sample | SymbolicSample) -> Value:
    """`digamma_term` + V(n+1, j) / V(n, j) (1 - sum_i c_i (i - alpha) (psi(i + 1 - alpha) - psi(1 - alpha)))."""
    n, j, alpha = sample.n, sample.j, ar.scalar(prior.alpha)
    first = ar.total(weight * digamma_term(each, ar, n, j) for weight, each in components_given(prior, ar, n, j))

    def of_size(i: Size, species: Scalar) -> Value:
        return ar.number(species * (i - alpha)) * digamma_gap(ar, i + 1 - alpha, 1 - alpha)

    if isinstance(sample, Sample):
        old = ar.total(of_size(i, c) for i, c in sample.counts)
    else:
        assert ar.symbolic
        old = ar.sum(lambda i: of_size(i, open_count(i)), "i", 1, n)
    return first + prior.ratio(ar, n, j, 1, 0) * (ar.number(1) - old)


@singledispatch
def digamma_term(prior: "Prior", ar: Arithmetic, n: Size, j: Size) -> Value:
    """-d/dn log V(n, j) - psi(1 - alpha). The derivative is the posterior mean of psi(theta + n)."""
    raise InputError(
        f"the mean of Shannon needs V between whole n, which {prior} does not give; "
        "take a built-in prior, or 1 - PowerSum(2), the Gini-Simpson index"
    )


def digamma_gap(ar: Arithmetic, x: Scalar, y: Scalar) -> Value:
    """psi(x) - psi(y), for x, y > 0. It is a fraction where x - y is whole."""
    if ar.symbolic:
        import sympy

        gap: Value = sympy.digamma(to_sympy(x), evaluate=False) - sympy.digamma(to_sympy(y), evaluate=False)
        return gap
    if x == y:
        return ar.number(0)
    if not ar.exact:
        return to_ball(x).digamma() - to_ball(y).digamma()
    if (x - y).denominator != 1:
        raise no_fraction()
    return ar.harmonic(y, int(x - y), 1) if x > y else ar.number(-1) * ar.harmonic(x, int(y - x), 1)


def no_fraction() -> NotRationalError:
    return NotRationalError(
        f"the mean of Shannon has digamma functions here, so it need not be a fraction; {USE_DIGITS}"
    )


def digamma_term_by_secants(prior: "Prior", ar: Arithmetic, n: Size, j: Size, V: Callable[[mpq, int], arb]) -> arb:
    """From V(size, goal), which is proportional to V(size, j) at a real size, to so many bits.

    Gamma(r + s) V(n + s, j) is proportional to E (1 - D(0))^s, where r = n - j alpha. So its logarithm is convex in s,
    and its slope at 0 lies between the secants on either side.
    """
    if ar.symbolic:
        raise InputError(f"under {prior} the mean of Shannon has no closed form; give numbers and digits=")
    if not isinstance(ar, Balls):
        raise no_fraction()
    r = n - j * prior.alpha
    bits = ar.aim + int(1 / r // 1).bit_length()
    step = mpq(1, 2**bits)
    with precision(2 * bits + 64 + n.bit_length()):
        before, at, after = (to_ball(r + s).gamma() * V(n + s, 2 * bits + 8) for s in (-step, mpq(0), step))
        slope = (at / before).log().union((after / at).log()) / to_ball(step)
        return to_ball(r).digamma() - slope - to_ball(1 - prior.alpha).digamma()
