"""What a formula is said to be: the quantity, the priors and the hypotheses."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.convert import describe, to_sympy
from exactbnp.auditing import notation, trials
from exactbnp.auditing.equality import Prover
from exactbnp.auditing.linear import ONE, is_call, terms
from exactbnp.auditing.targets import priors_of
from exactbnp.auditing.trials import Trial
from exactbnp.errors import InputError, NotRationalError
from exactbnp.families import Family, all_families
from exactbnp.oracle.cases import Case
from exactbnp.priors.base import Prior
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.claim import Verdict
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import Relation, parse_relations
from exactbnp.quantities.declaration import Quantity
from exactbnp.sample import SymbolicSample


def own_priors(prior: Any) -> tuple[Prior, ...]:
    """The priors that the user listed, if any."""
    if prior is None or isinstance(prior, str | type):
        return ()
    listed = list(prior) if isinstance(prior, Iterable) else [prior]
    if not listed or not all(isinstance(one, Prior) and not one.symbolic for one in listed):
        names = ", ".join(each.name for each in all_families())
        raise InputError(f"prior = {describe(prior)} must be one of {names}, gibbs, or priors without symbols")
    for one in listed:
        try:
            one.V(2, 1)
        except NotRationalError:
            raise InputError(
                f"enumeration is exact, and {one} has irrational coefficients; write the formula in V instead"
            ) from None
    return tuple(listed)


@dataclass(frozen=True)
class Problem:
    quantity: Quantity
    family: Family
    hypotheses: tuple[str, ...]
    own_priors: tuple[Prior, ...] = ()

    def __str__(self) -> str:
        priors = ", ".join(map(repr, self.own_priors)) or self.family.title
        return f"{self.quantity.meaning} under {priors}" + (
            f", for {', '.join(self.hypotheses)}" if self.hypotheses else ""
        )

    @property
    def integers(self) -> tuple[str, ...]:
        return self.quantity.indices

    @property
    def parameters(self) -> tuple[str, ...]:
        """Every prior has alpha, even a family that fixes it."""
        return tuple(dict.fromkeys(("alpha", *self.family.parameters)))

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.parameters, "n", "j", *self.integers)

    @cached_property
    def relations(self) -> list[Relation]:
        return [relation for text in self.hypotheses for relation in parse_relations(text)]

    @cached_property
    def pinned(self) -> dict[str, mpq]:
        """The parameters, and the order of a moment, that a hypothesis such as alpha = 0 fixes."""
        found = {}
        for difference, sign in self.relations:
            multiples = terms(difference)
            constant = multiples.pop(ONE, 0)
            for name in {*self.family.parameters, "s"} if sign == "==" and len(multiples) == 1 else ():
                if ex.Symbol(name) in multiples:
                    found[name] = -mpq(constant) / mpq(multiples[ex.Symbol(name)])
        return found

    @cached_property
    def priors(self) -> Sequence[Prior]:
        for prior in self.own_priors:
            if missing := [name for name in self.parameters if not hasattr(prior, name)]:
                raise InputError(f"the formula uses {missing[0]}, which {prior} does not have")
        return self.own_priors or priors_of(self.family, self.pinned)

    def trials_in(self, cases: Iterable[Case]) -> Iterator[Trial]:
        return trials.trials(cases, self.quantity, self.parameters, self.relations)

    @cached_property
    def trials(self) -> list[Trial]:
        return list(self.trials_in(trials.standard_cases(self.priors)))

    @cached_property
    def _posterior(self) -> Any:
        prior = self.family.make(*map(self._symbol, self.family.parameters))
        return prior.given(SymbolicSample(self._symbol("n"), self._symbol("j")))

    def _symbol(self, name: str) -> Any:
        import sympy

        return to_sympy(self.pinned[name]) if name in self.pinned else sympy.Symbol(name)

    @cached_property
    def reference(self) -> Expr:
        """The library's formula."""
        formula = self.quantity.values(self._posterior, [tuple(map(self._symbol, self.integers))], None)[0]
        return notation.read(formula, self.integers, ()).expr

    @cached_property
    def _fixed(self) -> dict[str, Expr]:
        fixed = self.pinned | ({} if "alpha" in self.family.parameters else {"alpha": self._posterior.prior.alpha})
        return {name: notation.read(value, (), ()).expr for name, value in fixed.items()}

    def specialised(self, expr: Expr) -> Expr:
        """With the fixed parameters put in, and the family's own V."""

        def with_coefficients(node: Expr) -> Expr:
            node = ex.with_children(node, [with_coefficients(child) for child in ex.children(node)])
            if not is_call(node, "V") or not self.family.examples:
                return node
            coefficient = notation.read(self._posterior.prior.V(self._symbol("n"), self._symbol("j")), (), ()).expr
            return ex.substitute(coefficient, dict(zip("nj", ex.children(node), strict=True)))

        return with_coefficients(ex.substitute(expr, self._fixed))

    def prover(self, seconds: float) -> Prover:
        hypotheses = []
        for text in dict.fromkeys((*self.quantity.support, *self.hypotheses)):
            relations = parse_relations(text)
            if not any(ex.free_names(difference) & self._fixed.keys() for difference, _ in relations):
                hypotheses.append(text)
                continue
            fixed = [(ex.substitute(difference, self._fixed), sign) for difference, sign in relations]
            hypotheses += [f"{show(difference)} {sign} 0" for difference, sign in fixed if ex.free_names(difference)]
        return Prover([name for name in self.integers if name not in self._fixed], hypotheses, seconds)

    def verdicts(self, expr: Expr, seconds: float) -> list[Verdict]:
        return self.prover(seconds).verdicts(self.specialised(expr), self.reference)
