"""Estimators that use no prior, for comparison. Each is the exact value of its formula."""

from __future__ import annotations

from gmpy2 import mpq

from exactbnp.arithmetic.convert import count
from exactbnp.arithmetic.evaluate import evaluate, evaluate_numbers
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Arithmetic, Number, Result, Value
from exactbnp.errors import InputError
from exactbnp.sample import Sample, checked_sample


def good_turing(sample: Sample, k: Number = 0, *, digits: int | None = None) -> Result:
    """(k + 1) c_{k+1} / n: Good's estimate of the probability that the next draw was seen k times."""
    sample, k = checked_sample(sample), count(k, "k")
    return evaluate(lambda ar: ar.number(mpq((k + 1) * sample.frequencies.get(k + 1, 0), sample.n)), digits, False)


def good_toulmin(sample: Sample, m: Number, *, digits: int | None = None) -> Result:
    """-sum_i (-m/n)^i c_i: Good and Toulmin's estimate of the new species in m draws. Erratic for m > n."""
    sample, m = checked_sample(sample), count(m, "m")
    return evaluate(lambda ar: _series(ar, sample, m, [(i, -c) for i, c in sample.counts]), digits, False)


def good_toulmin_discovery(sample: Sample, m: Number, *, digits: int | None = None) -> Result:
    """The derivative of `good_toulmin` in m: the probability that draw n + m + 1 is a new species."""
    sample, m = checked_sample(sample), count(m, "m")
    terms = [(i - 1, mpq(i * c, sample.n)) for i, c in sample.counts]
    return evaluate(lambda ar: _series(ar, sample, m, terms), digits, False)


def _series(ar: Arithmetic, sample: Sample, m: int, terms: list[tuple[int, mpq]]) -> Value:
    return ar.total(ar.number(weight) * ar.rising(mpq(-m, sample.n), power, 0) for power, weight in terms)


def rarefaction(sample: Sample, size: Number, *, digits: int | None = None) -> Result:
    """The expected number of species among `size` of the n individuals, drawn without replacement."""
    sample, size = checked_sample(sample), count(size, "size")
    if size > sample.n:
        raise InputError(f"size = {size} must be at most n = {sample.n}; to extrapolate, use accumulation_curve")
    return evaluate_numbers(lambda ar: [expected_in_subsample(ar, sample, size)], digits)[0]


def expected_in_subsample(ar: Numeric, sample: Sample, size: int) -> Value:
    n, previous = sample.n, 0
    missed, total = ar.number(1), ar.number(sample.j if size else 0)
    for i, c in sample.counts if size else ():
        # A species of i individuals is missed with probability binomial(n - size, i) / binomial(n, i).
        gap = i - previous
        missed = missed * ar.rising(n - size - previous, gap, -1) / ar.rising(n - previous, gap, -1)
        if (at_most := ar.negligible(missed)) is not None:
            # Commoner species are missed more rarely still.
            return total - ar.number(sample.j) * at_most
        total, previous = total - ar.number(c) * missed, i
    return total
