"""A proof in the making: steps that each leave one goal open."""

from collections.abc import Callable
from dataclasses import dataclass

from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.rules import Step, apply

# From a goal to its proof. It raises Stuck if it finds none.
Route = Callable[[Goal], Step]


class Abandoned(Exception):
    """No other move can help: the goal fails at a single point, or too many goals were tried."""


@dataclass(frozen=True)
class Chain:
    """Each step is taken through the checker's own rule, and holds the proofs of all but its last goal."""

    goal: Goal
    steps: tuple[Step, ...] = ()

    def then(self, step: Step, side: Route | None = None) -> "Chain":
        *others, rest = apply(self.goal, step)
        return Chain(rest, (*self.steps, step | {"then": [side(goal) for goal in others if side]}))

    def followed_by(self, other: "Chain") -> "Chain":
        return Chain(other.goal, self.steps + other.steps)

    def closed_by(self, route: Route) -> Step:
        proof = route(self.goal)
        for step in reversed(self.steps):
            proof = step | {"then": [*step["then"], proof]}
        return proof
