"""The logarithm of (1), in balls: floats would lose it to cancellation once n is in the billions."""

from operator import mul

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.certify import refine
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.priors.base import Prior
from exactbnp.sample import Sample

# The search takes second differences of the log-likelihood, so it needs it to within 2^-90.
_BITS = 90


class Likelihood:
    """log V(n, j) plus a term in alpha alone. That term is the only loop over the frequencies, so it is kept."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self._repeats = [arb(i - 1) for i, _ in sample.counts]
        self._species = [c for _, c in sample.counts]
        self._of_alpha: dict[tuple[mpq, int], arb] = {}
        self._of_prior: dict[Prior, mpq] = {}

    def ball(self, ar: Numeric, prior: Prior) -> arb:
        assert isinstance(ar, Balls), "a logarithm is no fraction"
        key = prior.alpha, ar.bits
        if key not in self._of_alpha:
            rest = ar.number(1 - prior.alpha)
            logs = [(repeats + rest).lgamma() for repeats in self._repeats]
            self._of_alpha[key] = sum(map(mul, logs, self._species), -self.sample.j * rest.lgamma())
        return as_ball(prior.coefficient(ar, self.sample.n, self.sample.j)).log() + self._of_alpha[key]

    def __call__(self, prior: Prior) -> mpq:
        """A fraction within 2^-90 of the log-likelihood."""

        def attempt(ar: Balls) -> mpq | None:
            ball = self.ball(ar, prior)
            if not ball.is_finite() or not ball.rad() < 2.0**-_BITS:
                return None
            mantissa, exponent = map(int, ball.mid().man_exp())
            return mantissa * mpq(2) ** exponent

        if prior not in self._of_prior:
            # With the guard bits that `refine` adds, this is nearly always enough at the first try.
            self._of_prior[prior] = refine(attempt, _BITS - 32 + self.sample.n.bit_length())
        return self._of_prior[prior]
