"""A claim about the process: about the sample's counts c(i), and the means and chances after m more draws. Trusted."""

import re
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
from exactbnp.proof.kernel.names import refuse_look_alikes
from exactbnp.proof.kernel.parser import CHANCE, parse
from exactbnp.proof.kernel.sequences import Declaration
from exactbnp.proof.kernel.theory import Function, Theory

# What the parser needs to know of these. They never enter a theory, as `Means` writes them out.
NOTATION = {
    declared.name: declared
    for declared in (
        *(CHANCE, Declaration("E(x)"), Declaration("Var(x)"), Declaration("Cov(x, y)")),
        *(Declaration(f"{name}(k)", ("k",)) for name in (*OF_ONE_SIZE, "PowerSum")),
    )
}
_HAS_A_MEANING = "has a meaning in a claim about the process"


def has_operators(expr: Expr) -> bool:
    return any(ex.is_call(node, *OPERATORS) for node in ex.walk(expr))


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
        """Refuses what could be read in two ways."""
        if clash := NOTATION.keys() & self.theory.functions.keys():
            raise InputError(f"{min(clash)} {_HAS_A_MEANING}, so no sequence can have that name")
        refuse_look_alikes((*NOTATION, *self.theory.functions))
        super().__post_init__()
        both, names = ex.call("+", *self.sides), {*self.integers, *self.parameters, *self.indices}
        refuse_look_alikes((*names, *PLAIN, "Shannon"))
        if has_indexed_statistic(ex.rewrite(both, lambda node: ex.number(0) if ex.is_call(node, *OPERATORS) else None)):
            raise InputError("a statistic such as M(1) is random, so it must stand inside E, Var, Cov or Pr")
        if bare := {"Shannon", *OF_ONE_SIZE, "PowerSum"} & names:
            raise InputError(
                f"{min(bare)} cannot be a plain name in a claim about the process; a proof takes the statistics "
                "K, L, R, M(k), Old(k), New(k), D(k) and PowerSum(q)"
            )
        if taken := self.indices_as_written & {"n", "j", *PLAIN, *ex.free_names(self._of_the_prior)}:
            raise InputError(f"{min(taken)} {_HAS_A_MEANING}, so no sum can run over it")
        assumed = ex.free_names(ex.call("+", *(relation.difference for relation in self.relations)))
        if random := assumed.intersection(PLAIN) - ex.free_names(without_operators(both)):
            raise InputError(
                f"{min(random)} is random, and a hypothesis is no event to condition on; "
                "E(M(1)*binomial(0, K - l)) is the mean of M(1) on the event K = l"
            )
        defaults = {default for declared in self.sequences for _, default in declared.arguments}
        if taken := (defaults | ex.free_names(self.alpha)).intersection(PLAIN):
            raise InputError(f"{min(taken)} {_HAS_A_MEANING}, so it cannot be a parameter of the prior or a sequence")
        # A reader renames an index that clashes with another name, and a sum over m_ would move no draws.
        around_means = {node.index for node in ex.walk(both) if isinstance(node, ex.Ranged) and has_operators(node)}
        if renamed := {index[0] for index in around_means if re.fullmatch("[mnj]_+", index)}:
            raise InputError(
                f"a sum of means over {min(renamed)} is ambiguous here: that name is also another index, "
                "or a parameter of the prior or a sequence"
            )

    @cached_property
    def sides(self) -> tuple[Expr, Expr]:
        known = self.theory.declarations | NOTATION
        return parse(self.lhs, known=known), parse(self.rhs, known=known)

    @cached_property
    def alpha(self) -> Expr:
        return parse(self.discount, known=self.theory.declarations)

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
        difference = ex.subtract(*self.sides)
        require("m" in self.integers or not has_operators(difference), "m must be among the integers")
        if "m" in self.indices_as_written:
            # No hypothesis bounds an index. This zero is defined only where m is a number of draws.
            zero = parse("0*m!" if self.has_sample else "0*(m - 1)!")
            difference = ex.rewrite(
                difference, lambda node: ex.add(node, zero) if ex.is_call(node, *OPERATORS) else None
            )
        return self.means.written_out(difference)

    def plain_goal(self) -> Goal:
        """One that has the claim's points and functions, and says nothing."""
        return Goal(ex.number(0), self.region, self.region, self.theory)

    def goals_of_the_rule(self, first: Goal) -> Iterator[Goal]:
        """That the chances of the first draw add up to 1, and so do those of each later one. `first` is `goal()`."""
        n, j = (ex.fresh_name(name, set(first.ring.names)) for name in "nj")
        wide = first.with_integers((n, j))
        triangle = wide.region.where(wide.ring.symbols[j] - 1, wide.ring.symbols[n] - wide.ring.symbols[j])
        next_draw = f"V({n}, {j}) - ({n} - {j}*({self.discount}))*V({n} + 1, {j}) - V({n} + 1, {j} + 1)"
        for text, region in (("V(1, 1) - 1", first.region), (next_draw, triangle)):
            yield first.about(ex.substitute(parse(text, known=self.theory.declarations), self.pinned), region)

    def _poles(self) -> list[str]:
        """A mean is here a function of which nothing is known, and a K inside it is not a K of the claim's own."""
        unknown = {name: Function(declared, NOTATION) for name, declared in NOTATION.items()}
        goal = Goal(ex.number(0), self.region, self.region, Theory(self.theory.functions | unknown))
        marked = {name: ex.Symbol(f"{name}#") for name in PLAIN}
        parts = ex.rewrite(
            ex.call("+", *self.sides, self.alpha),
            lambda node: ex.substitute(node, marked) if ex.is_call(node, *OPERATORS) else None,
        )
        return [line.replace("#", "") for line in poles(parts, goal)]

    @property
    def conditions(self) -> tuple[str, ...]:
        both, lines = ex.call("+", *self.sides), []
        if has_operators(both):
            rule = f"m draws follow by the prediction rule of V, with the discount {show(self.alpha)}"
            lines.append(f"{rule}; V is finite, and V(n, j) != 0" if self.has_sample else f"{rule}; V is finite")
        if any(ex.is_call(node, "c") for node in ex.walk(both)):
            lines.append("c(i) of the j species have size i; a term with c(i) is 0 unless 1 <= i <= n - j + 1")
        return tuple(dict.fromkeys([*self.assumptions, *lines, *self._poles()]))

    def __reduce__(self) -> tuple[Any, ...]:
        return ProcessClaim, (self.lhs, self.rhs, self.integers, self.hypotheses, self.sequences, self.discount)
