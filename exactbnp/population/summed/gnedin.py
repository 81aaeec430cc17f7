"""The posterior of N in Gnedin's model: Dirichlet(1) abundances, and a heavy-tailed prior on N.

With x and y the roots of h(i) = i^2 - gamma i + zeta, the prior is proportional to
Gamma(N - x) Gamma(N - y) / (N! (N - 1)!).
"""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from flint import acb, arb
from gmpy2 import mpq

from exactbnp.arithmetic.certify import checked_digits, enclose
from exactbnp.arithmetic.convert import rational, to_ball
from exactbnp.arithmetic.enclosure import Enclosure, precision
from exactbnp.arithmetic.evaluate import evaluate
from exactbnp.arithmetic.protocol import Arithmetic, Value
from exactbnp.errors import NotRationalError, UndecidedError
from exactbnp.limits import USE_DIGITS
from exactbnp.population.options import check_units, number_between, summary_probabilities
from exactbnp.population.result import PopulationSize
from exactbnp.population.summed.law import CertifiedTotals, SummedLaw
from exactbnp.population.summed.summation import PosteriorTerms
from exactbnp.population.summed.terms import HORIZON
from exactbnp.population.summed.vectors import BALLS, Array, Entry, VectorArithmetic
from exactbnp.priors.gnedin import Gnedin
from exactbnp.sample import Sample

# Enough for log gammas at the horizon to keep 100 digits after they cancel.
_BITS = 600


def _log_gamma_pair(model: Gnedin, centre: arb) -> arb:
    """log |Gamma(centre + d) Gamma(centre - d)|, where d is half the distance between the roots of h."""
    half = acb(to_ball(model.gamma**2 / 4 - model.zeta)).sqrt()
    return ((centre + half).lgamma() + (centre - half).lgamma()).real


def _log_none_unseen(model: Gnedin, sample: Sample) -> arb:
    """log P(N = j | data)."""
    n, j = sample.n, sample.j
    below = arb(n + j).lgamma() + to_ball(n - j + model.gamma).lgamma()
    return _log_gamma_pair(model, to_ball(n + model.gamma / 2)) - below


class GnedinTerms:
    kinks: tuple[int, ...] = ()

    def __init__(self, model: Gnedin) -> None:
        self._model = model
        # pi(N + 1) / pi(N) = h(N) / (N (N + 1)).
        self.peak = max(int(model.zeta // (1 + model.gamma)) + 1, 1)
        self._root_bound = int(model.gamma) + math.isqrt(int(abs(model.zeta))) + 2

    def log_mass(self, ar: VectorArithmetic, sizes: Array) -> Array:
        with precision(_BITS):
            shift = to_ball(self._model.gamma / 2)
            return ar.array(
                _log_gamma_pair(self._model, size - shift) - 2 * size.lgamma() - size.log()
                for size in BALLS.array(sizes)
            )

    def log_ceiling(self, ar: VectorArithmetic, low: int, high: int, reach: int) -> Array | Entry:
        """By Euler's product, |d log pi / dz| <= (2 X + 1) / (Re z - X - 1) if X bounds the roots."""
        clearance = low - reach - self._root_bound - 1
        if clearance <= 0:
            return ar.number(math.inf)
        change = mpq(2 * self._root_bound + 1, clearance) * (mpq(high - low, 2) + reach)
        return self.log_mass(ar, ar.array([mpq(low + high, 2)])) + ar.number(change)


class GnedinLaw(SummedLaw):
    """The sum of all terms has a closed form, so the sum need only run past the upper limit."""

    def __init__(self, sample: Sample, model: Gnedin, highest_probability: mpq) -> None:
        super().__init__(sample, [mpq(1)], GnedinTerms(model), None, with_mean=False)
        self._model, self._tail = model, float(1 - highest_probability)

    def _log_total(self, terms: PosteriorTerms) -> Entry:
        ar = terms.likelihood.ar
        first = ar.array([self._sample.j])
        log_first = terms.likelihood.log(np.arange(1), first) + terms.prior.log_mass(ar, first)
        with precision(_BITS):
            first_term: Entry = log_first[0]
            return first_term - ar.number(_log_none_unseen(self._model, self._sample))

    def log_total(self) -> float:
        return float(self._log_total(self._guide))

    def scale(self) -> tuple[float, float]:
        n, j = self._sample.n, self._sample.j
        return self.log_total(), float(j + (j * j + self._model.zeta) / (n - j + 1))

    def last(self, guide: PosteriorTerms, tolerance: float, typical: float) -> int:
        """Far out the terms fall like N^-(1 + decay), which tells roughly what is left. Balls check it later."""
        decay = float(self._sample.n - self._sample.j + self._model.gamma)
        last = self._sample.j**2 + guide.prior.peak + int(self._model.gamma)
        while (last := 16 * last) < HORIZON:
            if guide.at(np.arange(1), np.array([float(last)]))[0] * last / decay < self._tail / 4:
                return last
        raise UndecidedError(f"the upper limit lies beyond {HORIZON:.0e}; use a larger gamma or a lower level")

    def completed(self, totals: CertifiedTotals) -> CertifiedTotals:
        terms = totals.sums.terms
        return replace(totals, total=arb(self._log_total(terms) - terms.log_scale).exp())


def _probability(model: Gnedin, sample: Sample, size: int, digits: int | None) -> mpq | Enclosure:
    """P(N + 1) / P(N) = h(N) / ((N + 1 - j) (N + n)), starting from N = j."""
    n, j, unseen = sample.n, sample.j, size - sample.j
    if digits is None and model.zeta != 0:
        raise NotRationalError(f"P(N = {size}) is in general irrational unless zeta = 0; {USE_DIGITS}")

    def compute(ar: Arithmetic) -> Value:
        if unseen < 0:
            return ar.number(0)
        if model.zeta == 0:
            first = ar.rising(n - j + model.gamma, j) / ar.rising(n, j)
        elif getattr(ar, "exact", False):
            raise NotRationalError(USE_DIGITS)
        else:
            first = _log_none_unseen(model, sample).exp()
        growth = ar.quadratic_product(-model.gamma, model.zeta, j, unseen)
        return first * growth / (ar.rising(1, unseen) * ar.rising(n + j, unseen))

    return evaluate(compute, digits, False)


def gnedin(
    sample: Sample, level: mpq, *, gamma: object = "1/2", zeta: object = 0, digits: object = None
) -> PopulationSize:
    check_units(sample.n, "n")
    model = Gnedin(rational(gamma, "gamma"), rational(zeta, "zeta"))
    number_between(model.gamma, "gamma", 1e-3, 1e3)
    number_between(model.zeta, "zeta", -1, 1e6)
    wanted = None if digits is None else checked_digits(digits)
    j, excess = sample.j, sample.n - sample.j + model.gamma - 1
    mean = j + (j * j - model.gamma * j + model.zeta) / excess if excess > 0 else None
    if mean is not None and wanted is not None:
        mean = enclose(mean, wanted)

    probabilities = summary_probabilities(level)
    law = GnedinLaw(sample, model, probabilities[-1])
    summary = law.summary(probabilities, 0)
    low, median, high = summary.quantiles
    notes = ["The model fixes Dirichlet(1) abundances, and its interval allows for no other spread."]
    if mean is None:
        notes.append("The posterior mean is infinite, since n - j + gamma is at most 1.")
    return PopulationSize(
        "gnedin",
        "certified",
        j,
        median,
        (low, high),
        level,
        prior=f"Gnedin's, with gamma = {model.gamma} and zeta = {model.zeta}",
        mean=mean,
        notes=(*notes, *summary.notes),
        _probability=partial(_probability, model, sample),
        curve=law.curve,
    )
