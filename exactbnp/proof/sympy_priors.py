"""A prior's own symbolic V that holds an integral or a series, as NGG's does, read as V(n, j) of that prior.

The prior and (n, j) are guessed, and a guess counts only if that prior's V gives back the very same integral.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, combinations, islice, product
from typing import TYPE_CHECKING, Any, cast

import sympy
from sympy import Expr

from exactbnp.arithmetic.convert import is_sympy
from exactbnp.arithmetic.sympy_functions import GibbsV
from exactbnp.errors import ExactBNPError
from exactbnp.families import Family, all_families, family_named
from exactbnp.proof.kernel.budget import tick

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior

_N, _J = sympy.Dummy("n"), sympy.Dummy("j")
_MAX_GUESSES = 100
_MAX_NAMES_IN_J = 3


def _infinite_parts(formula: Expr) -> list[Expr]:
    parts = (x for x in formula.atoms(sympy.Integral, sympy.Sum) if x.limits[0][-1] is sympy.oo and len(x.limits) == 1)
    return sorted(parts, key=sympy.default_sort_key)


def _is_an_index(value: Expr) -> bool:
    """A combination of names with whole, positive coefficients, plus a whole number."""
    terms = value.as_coefficients_dict().items()
    return all(c.is_Integer and (x == 1 or (x.is_Symbol and c > 0)) for x, c in terms) and not value.is_nonpositive


def _arguments(part: Expr, core: Expr) -> dict[Expr, Expr] | None:
    """n and j at which the core is the part. If it depends only on 2 n - j or the like, any such pair will do."""
    (variable, *limits), (own, *own_limits) = core.limits[0], part.limits[0]
    given = sympy.Tuple(part.function.xreplace({own: variable}), *own_limits)
    general, names = sympy.Tuple(core.function, *limits), sorted(part.free_symbols - core.free_symbols, key=str)
    n, j = (sympy.Wild(name, exclude=[variable]) for name in "nj")
    if limits != own_limits and not sympy.Tuple(*limits).has(_J):
        return None
    subsets = (chosen for size in range(_MAX_NAMES_IN_J + 1) for chosen in combinations(names, size))
    for column in chain((sympy.Add(*chosen, gap) for chosen in subsets for gap in (0, 1, 2)), [j]):
        tick()
        found = given.match(general.xreplace({_N: n, _J: column})) or {}
        at = {_N: sympy.expand(found.get(n, 0)), _J: sympy.expand(found.get(j, 0) if column is j else column)}
        if variable not in part.free_symbols and all(map(_is_an_index, at.values())) and general.xreplace(at) == given:
            return at
    return None


def _own_v(prior: "Prior") -> Expr:
    try:
        return sympy.sympify(prior.V(_N, _J), strict=True)
    except Exception:  # a user's own V may do anything when it meets a symbol
        return GibbsV(_N, _J)


def _values(parts: Sequence[Expr], prior: "Prior") -> dict[Expr, Expr]:
    """Each of the parts that is the one in this prior's V, as a multiple of V(n, j)."""
    whole = _own_v(prior)
    cores = [core for core in _infinite_parts(whole) if core.has(_N, _J) and not (whole / core).has(core)]
    return {
        part: GibbsV(at[_N], at[_J]) / (whole / core).xreplace(at)
        for core, part in product(cores, parts)
        if core.func is part.func and core.free_symbols - {_N, _J} <= part.free_symbols
        if (at := _arguments(part, core))
    }


def _by_name(family: Family, part: Expr) -> Iterator["Prior"]:
    symbols = {family.aliases.get(symbol.name, symbol.name): symbol for symbol in part.free_symbols}
    with suppress(KeyError, ExactBNPError):
        yield family.make(*(symbols[name] for name in family.parameters))


def _by_numbers(family: Family, part: Expr) -> Iterator["Prior"]:
    """Priors whose parameters are among the limits, exponents, coefficients and symbols of an integral."""
    powers = [sign / power.exp for power in part.atoms(sympy.Pow) for sign in (1, -1)]
    pool = [*part.limits[0][1:], *powers, *part.atoms(sympy.Symbol, sympy.Rational)]
    pool = [x for x in dict.fromkeys(pool) if x in part.free_symbols or (x.is_Rational and x > 0)]
    if len(family.parameters) <= 2 and any(_own_v(prior).has(sympy.Integral) for prior in family.example_priors()[:1]):
        for setting in islice(product(pool, repeat=len(family.parameters)), _MAX_GUESSES):
            with suppress(ExactBNPError):
                yield family.make(*setting)


def _candidates(parts: Sequence[Expr], prior: object) -> Iterator["Prior"]:
    if hasattr(prior, "symbolic") and not isinstance(prior, type):
        yield cast("Prior", prior)
    elif prior is None:
        for guess, family in product((_by_name, _by_numbers), all_families()):
            yield from guess(family, parts[-1])
    else:
        with suppress(ExactBNPError):
            yield from _by_name(family_named(prior), parts[-1])


def _with_constants_outside(total: Expr) -> Expr:
    """So that exp(beta) in a sum meets the one in its divisor."""
    factors = sympy.Mul.make_args(total.function)
    outside = [x for x in factors if x.has(sympy.exp, sympy.E, sympy.oo) and x.free_symbols.isdisjoint(total.variables)]
    return sympy.Mul(*outside, sympy.Sum(total.function / sympy.Mul(*outside), *total.limits)) if outside else total


def _tidied(formula: Expr) -> Expr:
    """With the factors that stood beside each integral cancelled."""
    formula = formula.replace(lambda node: isinstance(node, sympy.Sum), _with_constants_outside)
    return formula.replace(lambda node: node.is_Mul and node.has(GibbsV), partial(sympy.powsimp, combine="exp"))


def with_v_for_integrals(formulas: Sequence[Any], prior: object) -> tuple[list[Any], "Prior | None"]:
    """The formulas in terms of V, and its prior: the one that `prior` names, or any if that is None."""
    parts = [part for formula in formulas if is_sympy(formula) for part in _infinite_parts(formula)]
    parts.sort(key=lambda part: len(part.free_symbols))
    for candidate in _candidates(parts, prior) if parts else ():
        tick()
        if values := _values(parts, candidate):
            return [_tidied(x.xreplace(values)) if is_sympy(x) else x for x in formulas], candidate
    return list(formulas), None
