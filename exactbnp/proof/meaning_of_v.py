"""What `prior=` says about V: a declaration for the certificate, and priors to refute with.

No family is named here. Each gives its own symbolic V, and the checker takes that formula as V's definition.
"""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import TYPE_CHECKING, cast

from gmpy2 import mpq

from exactbnp.arithmetic.convert import describe, is_sympy
from exactbnp.errors import ExactBNPError, InputError, NotRationalError
from exactbnp.families import Family, all_families, declared_by, family_named
from exactbnp.names import known_name
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import ordered, show
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.sequences import Declaration
from exactbnp.proof.refutation.evaluation import Evaluator, NotExact, Undefined, Value
from exactbnp.proof.refutation.priors import ANY_GIBBS_PRIOR, SomePrior
from exactbnp.proof.search.trees import counting_names

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior

EVERY_PRIOR = "gibbs"
_ALPHA = ("alpha", "\N{GREEK SMALL LETTER ALPHA}", "sigma", "\N{GREEK SMALL LETTER SIGMA}")
_CHECKED_ROWS = 6


@dataclass(frozen=True)
class MeaningOfV:
    """`values` are those that the prior gives to names in the claim. A counterexample must be one that it `admits`."""

    declaration: Declaration
    values: dict[str, Expr] = field(default_factory=dict)
    examples: tuple[SomePrior, ...] = ()
    admits: Callable[[Mapping[str, Value]], bool] = lambda point: True
    discount: Expr = field(default_factory=lambda: ex.Symbol("alpha"))
    # None for every Gibbs prior. Where it has symbols, `given` has a formula for each parameter of its family.
    prior: "Prior | None" = None
    given: Mapping[str, Expr] = field(default_factory=dict)


@dataclass(frozen=True)
class ImpliedPrior:
    """One whose own V stands in the claim. It was not named, so it gives no value to a name such as alpha."""

    prior: "Prior"


def by_recursion(alpha: Expr) -> Declaration:
    names = sorted(ex.free_names(alpha))
    n, j = (ex.fresh_name(name, set(names)) for name in "nj")
    arguments = ", ".join([n, j, *(f"{name}={name}" for name in names)])
    return Declaration(f"V({arguments})", (n, j), (f"gibbs({n}, {j}, {show(alpha)})",))


def _by_formula(formula: Expr, n: str, j: str) -> Declaration:
    arguments = [n, j, *(f"{name}={name}" for name in sorted(ex.free_names(formula) - {n, j}))]
    return Declaration(
        f"V({', '.join(arguments)})", (n, j), (f"{show(ordered(formula))} if 1 <= {j} <= {n}", f"unknown({n}, {j})")
    )


def _spelling(name: str, aliases: Mapping[str, str], written: Collection[str]) -> str:
    """The parameter's name as the claim spells it."""
    others = [alias for alias, meant in aliases.items() if meant == name]
    return next((word for word in (name, *others) if word in written), name)


def _symbolic_v(prior: "Prior", read: Callable[[object], Expr]) -> Declaration | None:
    """None if the prior has no formula in the prover's language, or one that is not its V at small numbers."""
    import sympy

    taken = {symbol.name for value in prior.parameters.values() if is_sympy(value) for symbol in value.free_symbols}
    n, j = (ex.fresh_name(name, taken) for name in "nj")
    try:
        formula = parse(show(read(prior.V(sympy.Symbol(n), sympy.Symbol(j)))))
    except Exception:  # a user's own V may do anything when it meets a symbol
        return None
    # A series, or a sum up to a parameter, has a limit that is neither n nor j.
    if any(ex.is_call(node, "V") for node in ex.walk(formula)) or counting_names(formula) - {n, j}:
        return None
    # A family's sum over its number of species gives the prover less to work with than the recursion does.
    if declared_by(type(prior)) and any(isinstance(node, ex.Sum) for node in ex.walk(formula)):
        return None
    for row in range(1, _CHECKED_ROWS + 1) if not prior.symbolic else ():
        for column in range(1, row + 1):
            with suppress(NotExact, NotRationalError, KeyError), suppress(Undefined):
                if Evaluator().value(formula, {n: mpq(row), j: mpq(column)}) != prior.V(row, column):
                    return None
    return _by_formula(formula, n, j)


def _own_values(prior: "Prior") -> SomePrior:
    @cache
    def value(n: int, j: int, alpha: Value) -> Value:
        try:
            return mpq(prior.V(n, j))
        except NotRationalError:
            return prior.V(n, j, digits=110).ball()

    return SomePrior(f"V is that of {prior!r}", value)


def _is_in_family(family: Family | None, given: Mapping[str, Expr], point: Mapping[str, Value]) -> bool:
    """Whether the formulas that are given for its parameters make a prior at the point."""
    if family is None or not given:
        return True
    # A parameter that the claim does not depend on may be anything, so it takes its value from an example.
    for example in family.examples:
        with suppress(ExactBNPError, NotExact, Undefined):
            known = {name: Evaluator().value(x, point) for name, x in given.items() if ex.free_names(x) <= point.keys()}
            family.make(**dict(zip(family.parameters, example, strict=False)) | known)
            return True
    return False


def _of_prior(
    prior: "Prior", family: Family | None, written: Collection[str], read: Callable[[object], Expr]
) -> MeaningOfV:
    aliases = dict.fromkeys(_ALPHA[:2], "alpha") | (family.aliases if family else {})
    parameters = {"alpha": prior.alpha} | {name: getattr(prior, name) for name in (family.parameters if family else ())}
    spelled = {_spelling(name, aliases, written): value for name, value in parameters.items()}
    alpha, formula = next(iter(spelled)), _symbolic_v(prior, read)
    values = {
        name: read(value) for name, value in spelled.items() if name in written or (name == alpha and not formula)
    }
    values = {name: value for name, value in values.items() if value != ex.Symbol(name)}

    given = {name: read(parameters[name]) for name in family.parameters} if family and prior.symbolic else {}
    admits = partial(_is_in_family, family, given)
    if formula:
        return MeaningOfV(formula, values, (), admits, read(prior.alpha), prior, given)
    examples = () if prior.symbolic else (_own_values(prior),)
    return MeaningOfV(by_recursion(ex.Symbol(alpha)), values, examples, admits, ex.Symbol(alpha), prior, given)


def meaning_of_v(prior: object, written: Collection[str], read: Callable[[object], Expr]) -> MeaningOfV:
    """`written` are the names in the claim, and `read` takes a number or a sympy expression to a formula."""
    if isinstance(prior, str):
        names = [EVERY_PRIOR, *(family.name for family in all_families())]
        if known_name(prior, names, "prior", {f.make.__name__: f.name for f in all_families()}) == EVERY_PRIOR:
            alpha = next((word for word in _ALPHA if word in written), "alpha")
            return MeaningOfV(by_recursion(ex.Symbol(alpha)), {}, ANY_GIBBS_PRIOR, discount=ex.Symbol(alpha))
    if isinstance(prior, ImpliedPrior):
        meaning, discount = _of_prior(prior.prior, declared_by(type(prior.prior)), (), read), read(prior.prior.alpha)
        return replace(meaning, declaration=by_recursion(discount), values={}, discount=discount)
    if isinstance(prior, str | type):
        import sympy

        family = family_named(prior, "prior")
        symbols = (sympy.Symbol(_spelling(name, family.aliases, written)) for name in family.parameters)
        return _of_prior(family.make(*symbols), family, written, read)
    if not all(hasattr(prior, name) for name in ("V", "alpha", "parameters", "symbolic")):
        raise InputError(f'prior = {describe(prior)} must be "{EVERY_PRIOR}", the name of a family, or a Prior')
    return _of_prior(cast("Prior", prior), declared_by(type(prior)), written, read)
