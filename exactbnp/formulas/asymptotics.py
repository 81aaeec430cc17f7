"""The leading term of a closed form as a size grows, from Stirling's series for its Gamma functions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import sympy
from sympy import Expr, gamma

from exactbnp.arithmetic.convert import describe, parameter, to_sympy
from exactbnp.arithmetic.sympy_base import bound
from exactbnp.arithmetic.sympy_collecting import in_factors
from exactbnp.arithmetic.sympy_notation import use_the_notation_of_the_papers
from exactbnp.errors import InputError, UndecidedError

# Leading coefficients may cancel. The search for one that does not takes so many terms of each series in turn.
_ORDERS = (1, 2, 4)
_SMALL, _LOG = sympy.Dummy("small"), sympy.Dummy("log")
_DISCOUNTS = ("alpha", "sigma", "\N{GREEK SMALL LETTER ALPHA}", "\N{GREEK SMALL LETTER SIGMA}")
_AS_GAMMAS: dict[type, Callable[..., Expr]] = {
    sympy.RisingFactorial: lambda x, n: gamma(x + n) / gamma(x),
    sympy.FallingFactorial: lambda x, n: gamma(x + 1) / gamma(x - n + 1),
    sympy.binomial: lambda x, k: gamma(x + 1) / (sympy.factorial(k) * gamma(x - k + 1)),
    sympy.factorial: lambda n: gamma(n + 1),
    sympy.harmonic: lambda n, power=1: _power_sum(sympy.S.One, n + 1, power),
}


class _Growth(NamedTuple):
    """m^exponent times a power series in 1/m, of which these first coefficients are known. They may hold log m."""

    exponent: Expr
    series: list[Expr]


def leading_term(formula: Expr, size: sympy.Symbol | str = "m") -> Expr:
    """The term that a closed form is asymptotic to, as a size grows and all else stays fixed.

    It takes sums of products of rational functions, rising factorials, binomials, Gamma functions and harmonic sums,
    which is what means and covariances are under Pitman-Yor and its edges. It is derived, and has no certificate.

    Parameters
    ----------
    formula : sympy expression
        A symbol called alpha or sigma is taken to lie strictly between 0 and 1.
    size : sympy symbol or str
        What grows.

    Returns
    -------
    sympy expression
        A coefficient times a power of the size, and perhaps of its logarithm. The formula divided by it tends to 1
        wherever the coefficient is finite and not zero.

    Raises
    ------
    UndecidedError
        If the formula is of another kind, or if which term leads depends on the symbols.

    Examples
    --------
    >>> import exactbnp as eb, sympy
    >>> alpha, theta, n, j, m = sympy.symbols("alpha theta n j m")
    >>> post = eb.PitmanYor(alpha, theta).given(eb.SymbolicSample(n, j))
    >>> eb.leading_term(post.expected_new_species(m), m)
    m**alpha*(j + theta/alpha)*gamma(n + theta)/gamma(alpha + n + theta)
    >>> eb.leading_term(eb.Dirichlet(theta).expected_species(n), n)
    theta*log(n)
    """
    use_the_notation_of_the_papers()
    if not isinstance(size, str | sympy.Symbol):
        raise InputError(f"size = {describe(size)} must be a sympy symbol, or the name of one")
    whole = to_sympy(parameter(formula, "formula"))
    named = [x for x in whole.free_symbols if (x.name == size if isinstance(size, str) else x == size)]
    if not named:
        return whole
    [m] = named
    terms = _terms(_in_gammas(whole, m), m)
    for orders in _ORDERS:
        growths = [growth for term in terms for growth in _growths(term, m, orders)]
        if (found := _first_nonzero(growths, m)) is not None:
            return found
    raise UndecidedError(f"no term of this formula is seen to lead as {m} grows; give numbers for more symbols")


def _first_nonzero(growths: list[_Growth], m: sympy.Symbol) -> Expr | None:
    coefficients: dict[Expr, Expr] = defaultdict(lambda: sympy.S.Zero)
    for exponent, series in growths:
        for order, coefficient in enumerate(series):
            coefficients[sympy.expand(exponent - order)] += coefficient
    unknown = [exponent - len(series) for exponent, series in growths]
    while True:
        top = next((a for a in coefficients if all(_exceeds(a, b) for b in coefficients if b != a)), None)
        if top is None or not all(_exceeds(top, error) for error in unknown):
            return None
        total = coefficients.pop(top)
        if len(total.atoms(sympy.Sum)) > 1:
            return None  # they might cancel unseen
        by_logs = sympy.Poly(total, _LOG).terms() if total.has(_LOG) else [((0,), total)]
        for (power,), coefficient in by_logs:
            # A rational function of unrelated Gamma values is zero only if it cancels.
            parts = sympy.Add.make_args(_at_common_arguments(coefficient))
            if (reduced := reduce(lambda x, y: sympy.cancel(x + y), parts, sympy.S.Zero)) != 0:
                forms = sympy.factor_terms(coefficient), in_factors(reduced)
                return min(forms, key=sympy.count_ops) * m**top * sympy.log(m) ** power


def _power_sum(first: Expr, stop: Expr, power: int) -> Expr:
    """The sum of 1 / x^power over x = first, first + 1, ..., stop - 1."""
    difference = sympy.polygamma(power - 1, stop) - sympy.polygamma(power - 1, first)
    return (-1) ** (power - 1) * difference / sympy.factorial(power - 1)


def _in_gammas(formula: Expr, m: sympy.Symbol) -> Expr:
    def rewritten(node: Expr) -> Expr:
        if isinstance(node, sympy.Piecewise):
            holding = (value for value, condition in node.args if condition.subs(m, sympy.oo) is not sympy.false)
            decided = all(condition.free_symbols <= {m} for _, condition in node.args)
            return next(holding) if decided else node
        if isinstance(node, sympy.Sum) and len(node.limits) == 1 and node.limits[0].has(m):
            (i, first, last), (factor, moving) = node.limits[0], node.function.as_independent(node.variables[0])
            x, power = moving.as_base_exp()
            if power.is_Integer and power < 0 and not (x - i).has(i):
                return factor * _power_sum(x.subs(i, first), x.subs(i, last + 1), -power)
        return _AS_GAMMAS[type(node)](*node.args) if type(node) in _AS_GAMMAS else node

    return formula.replace(lambda node: isinstance(node, Expr) and node.has(m), rewritten)


def _terms(formula: Expr, m: sympy.Symbol) -> list[Expr]:
    """Multiplied out as far as the functions of m."""
    if formula.is_rational_function(m) and not any(total.has(m) for total in formula.atoms(sympy.Sum)):
        return [formula]
    if formula.is_Add:
        return [term for part in formula.args for term in _terms(part, m)]
    repeated = formula.is_Pow and formula.exp.is_Integer and formula.exp > 1
    products = [sympy.S.One if formula.is_Mul or repeated else formula]
    for factor in formula.args if formula.is_Mul else [formula.base] * formula.exp if repeated else ():
        products = [left * right for left in products for right in _terms(factor, m)]
    return products


def _growths(term: Expr, m: sympy.Symbol, orders: int) -> list[_Growth]:
    """One for each term that it has, once a sum whose limits are free of m is opened."""
    total = next((f for f in sympy.Mul.make_args(term) if isinstance(f, sympy.Sum) and f.has(m)), None)
    if total is None:
        return [_growth(term, m, orders)]
    (i, first, last), *others = total.limits
    if others or first.has(m) or last.has(m):
        raise UndecidedError(f"{describe(total)} has no closed form here, so its growth is not known")
    index, found = sympy.Dummy(i.name), []
    for part in _terms(term / total * total.function.subs(i, index), m):
        exponent, series = _growth(part, m, orders)
        if not exponent.has(index):
            sums = [
                bound(sympy.Sum, partial(x.subs, index), i.name.strip("_"), first, last) if x else x for x in series
            ]
            found.append(_Growth(exponent, sums))
        elif exponent.diff(index).is_nonpositive:
            found.append(_Growth(exponent.subs(index, first), []))
        else:
            raise UndecidedError(f"the terms of {describe(total)} grow ever faster")
    return found


def _growth(term: Expr, m: sympy.Symbol, orders: int) -> _Growth:
    constant, moving = term.as_independent(m, as_Add=False)
    exponent, gammas, series = sympy.S.Zero, 0, sympy.S.One
    for base, power in (factor.as_base_exp() for factor in sympy.Mul.make_args(moving) if factor.has(m)):
        a = sympy.expand(base.args[-1] - m) if isinstance(base, gamma | sympy.polygamma) else m
        if power.is_Integer and not a.has(m) and isinstance(base, gamma):
            exponent, gammas = exponent + a * power, gammas + power
            series *= sympy.exp(power * _log_gamma_correction(a, orders))
        elif power.is_Integer and power > 0 and not a.has(m):
            # A derivative in a of the same series.
            x = sympy.Dummy("a")
            series *= (x * _LOG + _log_gamma_correction(x, orders)).diff(x, base.args[0] + 1).subs(x, a) ** power
        elif base.is_rational_function(m) and power.is_Integer:
            for part, times in zip(sympy.together(base).as_numer_denom(), (power, -power), strict=True):
                lead, *rest = sympy.Poly(part, m).all_coeffs()
                exponent, constant = exponent + len(rest) * times, constant * in_factors(lead) ** times
                series *= (1 + sum(x / lead * _SMALL**k for k, x in enumerate(rest[: orders - 1], 1))) ** times
        elif base == m and not power.has(m):
            exponent += power
        else:
            raise UndecidedError(f"the growth of {describe(base**power)} in {m} is not known")
    if gammas:
        raise UndecidedError(f"{describe(term)} grows or falls faster than any power of {m}")
    taylor = [series.diff(_SMALL, k).subs(_SMALL, 0) / sympy.factorial(k) for k in range(orders)]
    return _Growth(sympy.expand(exponent), [constant * coefficient for coefficient in taylor])


def _log_gamma_correction(a: Expr, orders: int) -> Expr:
    """log Gamma(m + a) - log Gamma(m) - a log m, by Stirling's series with Bernoulli's polynomials."""
    differences = ((k, sympy.bernoulli(k + 1, a) - sympy.bernoulli(k + 1, 0)) for k in range(1, orders))
    return sum((-1) ** (k + 1) * x * _SMALL**k / (k * (k + 1)) for k, x in differences)


def _exceeds(a: Expr, b: Expr) -> bool:
    """For every discount in (0, 1). The gap is affine in it, so the two ends decide."""
    gap = sympy.expand(a - b)
    discounts = [x for x in gap.free_symbols if x.name in _DISCOUNTS]
    if len(discounts) == 1 and gap.diff(discounts[0]).is_number:
        return gap != 0 and all(gap.subs(discounts[0], end).is_nonnegative for end in (0, 1))
    return bool(gap.is_positive)


def _at_common_arguments(coefficient: Expr) -> Expr:
    """Gamma values whose arguments differ by whole numbers, in terms of the first of them.

    `expand_func` alone would step all the way down to 0, and so write out Gamma(theta + n) as n factors.
    """
    classes: dict[Expr, list[Expr]] = defaultdict(list)
    for call in coefficient.atoms(gamma, sympy.polygamma):
        constant, rest = sympy.expand(call.args[-1]).as_coeff_Add()
        classes[rest + constant % 1].append(call)
    values = {}
    for calls in classes.values():
        first, start = (
            min((call.args[-1] for call in calls), key=lambda x: sympy.expand(x).as_coeff_Add()[0]),
            sympy.Dummy(),
        )
        for call in calls:
            stepped = call.func(*call.args[:-1], start + sympy.expand(call.args[-1] - first))
            values[call] = sympy.expand_func(stepped).xreplace({start: first})
    return coefficient.xreplace(values)
