"""A statement that is still to be proved, and the statements about its parts. Trusted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import require
from exactbnp.proof.kernel.expansion import Scope
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.rational import Ring
from exactbnp.proof.kernel.reduction import residue
from exactbnp.proof.kernel.region import Region, integer_form
from exactbnp.proof.kernel.terms import Pieces, stretches
from exactbnp.proof.kernel.theory import Equation, Theory


@dataclass(frozen=True)
class Goal:
    """`expr` is defined and zero at each point of `region`, for generic parameters.

    The region is one case of `whole`, and the goal may be assumed at the earlier points of `whole`: those with a
    smaller `measure`, or without one, those at which no integer is larger. If it failed anywhere in `whole`, it would
    fail at a point with no earlier failure. `equations` are lemmas that the normal form uses.
    """

    expr: Expr
    region: Region
    whole: Region
    theory: Theory
    equations: tuple[Equation, ...] = ()
    measure: Expr | None = None

    @classmethod
    def on(cls, expr: Expr, ring: Ring, forms: Iterable[Expr], theory: Theory) -> "Goal":
        """The goal at all whole numbers that make each of the forms nonnegative."""
        everywhere = Scope(ring.symbols, Region(ring), theory)
        region = everywhere.region.where(*map(everywhere.integer, forms))
        return cls(expr, region, region, theory)

    def about(self, expr: Expr, region: Region | None = None) -> "Goal":
        """A new statement, with nothing assumed."""
        return Goal(expr, region or self.region, region or self.region, self.theory, self.equations)

    def within(self, region: Region) -> "Goal":
        """One case of the same statement."""
        return replace(self, region=region)

    @property
    def ring(self) -> Ring:
        return self.region.ring

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.ring.symbols | self.region.solved, self.region, self.theory)

    @cached_property
    def unsolved(self) -> Scope:
        """Reads a formula for all integers at once, without the region's equalities and signs."""
        return Scope(self.ring.symbols, Region(self.ring), self.theory)

    @cached_property
    def stretches(self) -> Pieces:
        return {} if self.region.is_empty else stretches(self.scope.expand(self.expr), self.region)

    @cached_property
    def residue(self) -> Pieces:
        return residue(self.stretches, self.scope, self.equations)

    def with_integers(self, names: Sequence[str]) -> "Goal":
        """The same statement with further integers, each of which may be anything."""
        require(len({*self.ring.names, *names}) == len(self.ring.names) + len(names), "an index hides a name")
        ring = self.ring.relative((*self.ring.variables, *names), self.ring.parameters)
        return self.about(self.expr, Region(ring).where(*self.region.forms_at(ring.symbols, ring)))

    def inside(self) -> "Goal":
        """The body of a sum or product, on a region that has its index among the integers."""
        assert isinstance(self.expr, ex.Ranged)
        require(self.expr.index not in self.ring.names, "an index hides a name")
        ends = [self.scope.integer(end) for end in (self.expr.lower, self.expr.upper)]
        ring = self.ring.relative((*self.ring.variables, self.expr.index), self.ring.parameters)
        lower, upper = (ring.affine(end.ring, integer_form(end), ring.symbols) for end in ends)
        index = ring.symbols[self.expr.index]
        region = Region(ring).where(*self.region.forms_at(ring.symbols, ring), index - lower, upper - index)
        return self.about(self.expr.body, region)

    def part(self, path: Sequence[int]) -> "Goal":
        """The part that `path` leads to, at each point at which it is read."""
        goal = self.about(self.expr)
        for position in path:
            expr = goal.expr
            require(type(position) is int and 0 <= position < len(ex.children(expr)), "no such part")
            if isinstance(expr, ex.Ranged) and position == 0:
                length = goal.scope.integer(expr.upper) - goal.scope.integer(expr.lower) + 1
                require(goal.region.decide(length), "a sum has reversed limits")
                goal = goal.inside()
            else:
                goal = goal.about(ex.children(expr)[position])
        return goal
