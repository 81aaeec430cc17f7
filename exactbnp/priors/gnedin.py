"""Gnedin's model (2010): finitely many species, their number random and heavy-tailed."""

from dataclasses import dataclass, field
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.convert import any_symbols, describe, parameter
from exactbnp.arithmetic.protocol import Scalar, Size, Value
from exactbnp.errors import InputError
from exactbnp.priors.base import Prior, constrained


@dataclass(frozen=True, init=False, repr=False)
class Gnedin(Prior):
    """alpha = -1, gamma > 0 and i^2 - gamma i + zeta > 0 for all i >= 1. With zeta = 0 that is 0 < gamma < 1."""

    alpha: Scalar = field(repr=False)
    gamma: Scalar
    zeta: Scalar

    def __init__(self, gamma: Any, zeta: Any = 0) -> None:
        g, z = constrained(gamma, "gamma", lambda g: g > 0, "must satisfy gamma > 0"), parameter(zeta, "zeta")
        if not any_symbols(g, z):
            lowest = max(1, (g + 1) // 2)
            if lowest * lowest - g * lowest + z <= 0:
                raise InputError(
                    f"gamma = {describe(gamma)} and zeta = {describe(zeta)} must satisfy i^2 - gamma i + zeta > 0 "
                    f"for every i >= 1, which fails at i = {describe(lowest)}; with zeta = 0 the rule is 0 < gamma < 1"
                )
        self._store(alpha=mpq(-1), gamma=g, zeta=z)

    def ratio(self, ar: Any, n: Size, j: Size, m: Size, l: Size) -> Value:
        """From V(n, j) = (gamma)_{n-j} prod_{i<j} (i^2 - gamma i + zeta) / prod_{i<n} (i^2 + gamma i + zeta)."""
        gamma, zeta = ar.scalar(self.gamma), ar.scalar(self.zeta)
        new = ar.quadratic_product(-gamma, zeta, j, l)
        return ar.rising(gamma + n - j, m - l) * new / ar.quadratic_product(gamma, zeta, n, m)
