"""The expected unseen mass, and the search for the m that brings it down to a target."""

from dataclasses import replace

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.certify import certify, sign
from exactbnp.arithmetic.convert import describe, rational
from exactbnp.arithmetic.protocol import Arithmetic, Number, Value
from exactbnp.errors import InputError, LimitError
from exactbnp.formulas import discovery
from exactbnp.posterior.draws import Draws
from exactbnp.progress import busy

# A search evaluates about 30 times, so one evaluation gets this share of the limit on work.
_SEARCH_STEP_SECONDS = limits.MAX_SECONDS / 30


def unseen_mass(ar: Arithmetic, draws: Draws) -> Value:
    """The mean of D(0), which is (4) at k = 0."""
    return draws.averaged(ar, 1, lambda sums: [discovery.new_species(sums, draws.m, 0)])[0]


@busy()
def least_draws(draws: Draws, target: Number) -> int:
    """The least m at which the expected coverage is `target` or more."""
    draws.numeric_sample("a search for m")
    goal = rational(target, "target")
    if not 0 <= goal <= 1:
        raise InputError(f"target = {describe(target)} must be a coverage between 0 and 1")

    def reached(m: int) -> bool:
        return sign(lambda ar: ar.number(1 - goal) - unseen_mass(ar, replace(draws, m=m))) >= 0

    if reached(0):
        return 0
    if goal == 1:
        raise InputError("no m reaches target = 1: a new species stays possible after any number of draws")
    short, enough = 0, 1
    while not reached(enough):
        short, enough = enough, 2 * enough
        if enough > limits.MAX_COUNT or replace(draws, m=enough).sum_cost(Balls(128)) > _SEARCH_STEP_SECONDS * 1e9:
            [there] = certify(lambda ar: [ar.number(1) - unseen_mass(ar, replace(draws, m=short))], 6)  # noqa: B023
            raise LimitError(
                f"no m up to {short:,} reaches target = {describe(target)}, and that is as far as the search "
                f"goes under this prior; the coverage there is {there}"
            )
    # Coverage never falls as m grows, because the unseen mass can only shrink.
    while enough - short > 1:
        middle = (short + enough) // 2
        short, enough = (short, middle) if reached(middle) else (middle, enough)
    return enough
