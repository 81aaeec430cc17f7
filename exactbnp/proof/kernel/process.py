"""A claim about the process: about the sample's counts c(i), and the means and chances after m more draws. Trusted."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from exactbnp.errors import InputError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import require
from exactbnp.proof.kernel.claim import Claim
from exactbnp.proof.kernel.conditions import poles
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.means import OF_ONE_SIZE, OPERATORS, PLAIN, Means, has_indexed_statistic
from exactbnp.proof.kernel.parser import CHANCE, parse
from exactbnp.proof.kernel.sequences import Declaration

# What the parser needs to know of these. They never enter a theory, as `Means` writes them out.
NOTATION = {
    declared.name: declared
    for declared in (
        *(CHANCE, Declaration("E(x)"), Declaration("Var(x)"), Declaration("Cov(x, y)")),
        *(Declaration(f"{name}(k)", ("k",)) for name in (*OF_ONE_SIZE, "PowerSum")),
    )
}


def without_operators(expr: Expr) -> Expr:
    """Only its parts and its names mean anything: K, L and R are left where they stand outside E and its kin."""

    def parts(node: Expr) -> Expr | None:
        if not ex.is_call(node, *OPERATORS):
            return None
        return ex.substitute(ex.call("+", *ex.children(node)), dict.fromkeys(PLAIN, ex.number(1)))

    return ex.rewrite(expr, parts)


@dataclass(frozen=True)
class ProcessClaim(Claim):
    """It holds for every sample of n individuals in j species, under the prior with this `discount` and its V."""

    discount: str = "alpha"

    def __post_init__(self) -> None:
        if clash := NOTATION.keys() & self.theory.functions.keys():
            raise InputError(
                f"{min(clash)} has a meaning in a claim about the process, so no sequence can have that name"
            )
        super().__post_init__()
        both = ex.call("+", *self.sides)
        if has_indexed_statistic(ex.rewrite(both, lambda node: ex.number(0) if ex.is_call(node, *OPERATORS) else None)):
            raise InputError("a statistic such as M(1) is random, so it must stand inside E, Var, Cov or Pr")
        if bare := {"Shannon", *OF_ONE_SIZE, "PowerSum"} & {*self.integers, *self.parameters, *self.indices}:
            raise InputError(
                f"{min(bare)} cannot be a plain name in a claim about the process; a proof takes the statistics "
                "K, L, R, M(k), Old(k), New(k), D(k) and PowerSum(q)"
            )
        if taken := set(self.indices_as_written) & {"n", "j", *PLAIN, *ex.free_names(self._of_the_prior)}:
            raise InputError(f"{min(taken)} has a meaning in a claim about the process, so no sum can run over it")

    @cached_property
    def sides(self) -> tuple[Expr, Expr]:
        known = self.theory.declarations | NOTATION
        return parse(self.lhs, known=known), parse(self.rhs, known=known)

    @cached_property
    def alpha(self) -> Expr:
        return parse(self.discount)

    @cached_property
    def _of_the_prior(self) -> Expr:
        return ex.add(self.alpha, parse("V(0, 0)", known=self.theory.declarations))

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        parts = (*map(without_operators, self.sides), self._of_the_prior, *(r.difference for r in self.relations))
        return tuple(sorted(ex.free_names(ex.call("+", *parts)).difference(self.integers)))

    @cached_property
    def indices_as_written(self) -> set[str]:
        return ex.indices(ex.call("+", *self.sides))

    @cached_property
    def indices(self) -> tuple[str, ...]:
        return tuple(sorted(self.indices_as_written.difference(self.integers, self.parameters)))

    @cached_property
    def has_sample(self) -> bool:
        """Otherwise n = j = 0, and the m draws are the first."""
        require({"n", "j"} <= set(self.integers), "n and j must be among the integers")
        n, j = self.region.ring.symbols["n"], self.region.ring.symbols["j"]
        if self.region.implies(j - 1) and self.region.implies(n - j):
            return True
        has_draws = "m" in self.integers and self.region.implies(self.region.ring.symbols["m"] - 1)
        require(self.region.implies(-n - j) and has_draws, "it needs 1 <= j <= n, or else n = j = 0 and m >= 1")
        return False

    @cached_property
    def means(self) -> Means:
        return Means(self.theory, self.alpha, self.has_sample, {*self.integers, *self.parameters, *self.indices})

    @cached_property
    def difference(self) -> Expr:
        require(ex.free_names(self._of_the_prior).isdisjoint(PLAIN), "a parameter of the prior is named K, L or R")
        if self._has_operators:
            require("m" in self.integers, "m must be among the integers")
            require(self.has_sample or "m" not in self.indices_as_written, "before any data no sum can run over m")
        return self.means.written_out(ex.subtract(*self.sides))

    @property
    def _has_operators(self) -> bool:
        return any(ex.is_call(node, *OPERATORS) for side in self.sides for node in ex.walk(side))

    def plain_goal(self) -> Goal:
        """One that has the claim's points and functions, and says nothing."""
        return Goal(ex.number(0), self.region, self.region, self.theory)

    def goals_of_the_rule(self, first: Goal) -> Iterator[Goal]:
        """That the chances of the first draw add up to 1, and so do those of each later one. `first` is `goal()`."""
        n, j = (ex.fresh_name(name, set(first.ring.names)) for name in "nj")
        wide = first.with_integers((n, j))
        triangle = wide.region.where(wide.ring.symbols[j] - 1, wide.ring.symbols[n] - wide.ring.symbols[j])
        next_draw = f"V({n}, {j}) - ({n} - {j}*({show(self.alpha)}))*V({n} + 1, {j}) - V({n} + 1, {j} + 1)"
        for text, region in (("V(1, 1) - 1", first.region), (next_draw, triangle)):
            yield first.about(ex.substitute(parse(text, known=self.theory.declarations), self.pinned), region)

    @property
    def conditions(self) -> tuple[str, ...]:
        both, lines = ex.call("+", *self.sides), []
        if self._has_operators:
            rule = f"m draws follow by the prediction rule of V, with the discount {show(self.alpha)}"
            lines.append(f"{rule}; V is finite, and V(n, j) != 0" if self.has_sample else f"{rule}; V is finite")
        if any(ex.is_call(node, "c") for node in ex.walk(both)):
            lines.append("c(i) of the j species have size i; a term with c(i) is 0 unless 1 <= i <= n - j + 1")
        return tuple(dict.fromkeys([*self.assumptions, *lines, *poles(both, self.plain_goal())]))

    def __reduce__(self) -> tuple[Any, ...]:
        return ProcessClaim, (self.lhs, self.rhs, self.integers, self.hypotheses, self.sequences, self.discount)
