"""Real Gibbs priors, to refute a claim about every V. Trusted for refutations."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import NamedTuple

from gmpy2 import mpq

from exactbnp.errors import LimitError
from exactbnp.proof.refutation.evaluation import MAX_LENGTH, Arbitrary, NotExact, Value

_SPECIES = 12


class SomePrior(NamedTuple):
    """`V` takes n, j and alpha."""

    description: str
    V: Callable[[int, int, Value], Value]

    def value(self, n: Value, j: Value, alpha: Value) -> Value:
        if n.denominator != 1 or j.denominator != 1 or not 1 <= j <= n:
            raise Arbitrary("V has no value outside 1 <= j <= n")
        if n > MAX_LENGTH:
            raise LimitError(f"an index of V is past the limit of {MAX_LENGTH:,}")
        return self.V(int(n), int(j), alpha)


def _mixed(strengths: tuple[int, ...], n: int, j: int, alpha: Value) -> Value:
    if alpha >= 1:
        raise NotExact("no prior has this alpha")
    thetas = [mpq(s) if alpha >= 0 else -alpha * (_SPECIES + s - 1) for s in strengths]
    weights = [
        prod((t + i * alpha for i in range(1, j)), start=mpq(1)) / prod(t + i for i in range(1, n)) for t in thetas
    ]
    return sum(weights) / len(weights)


ANY_GIBBS_PRIOR = (
    SomePrior(
        f"V is that of the Pitman-Yor prior with strength 1 (for a negative discount, of {_SPECIES} species)",
        partial(_mixed, (1,)),
    ),
    SomePrior(
        "V is that of an equal mixture of the Pitman-Yor priors with strengths 1 and 3 "
        f"(for a negative discount, of {_SPECIES} and {_SPECIES + 2} species)",
        partial(_mixed, (1, 3)),
    ),
)
