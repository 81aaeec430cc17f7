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
    """The Good-Turing estimate of the probability that the next draw is of a species seen k times.

    It is (k + 1) c(k+1) / n, where c(i) species were seen i times. It uses no prior.

    Parameters
    ----------
    sample : Sample
    k : int
        The frequency; 0 is a new species.
    digits : int, optional
        Certify so many digits, in place of an exact value.

    Returns
    -------
    mpq or Enclosure
        The exact value of the estimator, or that value certified with `digits`.

    Raises
    ------
    InputError
        If k is not a whole number, 0 or more.

    Examples
    --------
    >>> import exactbnp as eb
    >>> sample = eb.Sample.from_abundances([2, 1, 1])
    >>> print(eb.good_turing(sample))
    1/2
    """
    sample, k = checked_sample(sample), count(k, "k")
    return evaluate(lambda ar: ar.number(mpq((k + 1) * sample.frequencies.get(k + 1, 0), sample.n)), digits, False)


def good_toulmin(sample: Sample, m: Number, *, digits: int | None = None) -> Result:
    """The Good-Toulmin estimate of the number of new species in m more draws.

    It is -sum_i (-m/n)^i c(i), where c(i) species were seen i times. It is erratic for m > n: use `forecast` there.

    Parameters
    ----------
    sample : Sample
    m : int
        The further draws.
    digits : int, optional
        Certify so many digits, in place of an exact value.

    Returns
    -------
    mpq or Enclosure
        The exact value of the estimator, or that value certified with `digits`.

    Raises
    ------
    InputError
        If m is not a whole number, 0 or more.
    LimitError
        If the value or the work is too large. The message says what to do instead.

    Examples
    --------
    >>> import exactbnp as eb
    >>> sample = eb.Sample.from_abundances([2, 1, 1])
    >>> print(eb.good_toulmin(sample, 2))
    3/4
    """
    sample, m = checked_sample(sample), count(m, "m")
    return evaluate(lambda ar: _series(ar, sample, m, [(i, -c) for i, c in sample.counts]), digits, False)


def good_toulmin_discovery(sample: Sample, m: Number, *, digits: int | None = None) -> Result:
    """The Good-Toulmin estimate of the probability that draw n + m + 1 is a new species.

    It is sum_i (-m/n)^(i-1) i c(i) / n, the derivative of `good_toulmin` in m, and is likewise erratic for m > n.

    Parameters
    ----------
    sample : Sample
    m : int
        The further draws.
    digits : int, optional
        Certify so many digits, in place of an exact value.

    Returns
    -------
    mpq or Enclosure
        The exact value of the estimator, or that value certified with `digits`.

    Raises
    ------
    InputError
        If m is not a whole number, 0 or more.
    LimitError
        If the value or the work is too large. The message says what to do instead.

    Examples
    --------
    >>> import exactbnp as eb
    >>> sample = eb.Sample.from_abundances([2, 1, 1])
    >>> print(eb.good_toulmin_discovery(sample, 2))
    1/4
    """
    sample, m = checked_sample(sample), count(m, "m")
    terms = [(i - 1, mpq(i * c, sample.n)) for i, c in sample.counts]
    return evaluate(lambda ar: _series(ar, sample, m, terms), digits, False)


def _series(ar: Arithmetic, sample: Sample, m: int, terms: list[tuple[int, mpq]]) -> Value:
    return ar.total(ar.number(weight) * ar.rising(mpq(-m, sample.n), power, 0) for power, weight in terms)


def rarefaction(sample: Sample, size: Number, *, digits: int | None = None) -> Result:
    """The expected number of species among some of the n individuals, drawn without replacement.

    It is j - sum_i c(i) binomial(n - size, i) / binomial(n, i), where c(i) species were seen i times.

    Parameters
    ----------
    sample : Sample
    size : int
        The individuals drawn, from 0 to n.
    digits : int, optional
        Certify so many digits, in place of an exact value.

    Returns
    -------
    mpq or Enclosure
        Exact, or certified with `digits`.

    Raises
    ------
    InputError
        If the size is above n.
    LimitError
        If the value or the work is too large. The message says what to do instead.

    Examples
    --------
    >>> import exactbnp as eb
    >>> sample = eb.Sample.from_abundances([2, 1, 1])
    >>> print(eb.rarefaction(sample, 2))
    11/6
    """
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
