"""Start and tune the chains of the moment-based Poisson mixture."""

import math
from collections.abc import Sequence

import numpy as np

from exactbnp.population.sampled import moment_kernel as kernel
from exactbnp.population.sampled.chains import CHAINS, annealing
from exactbnp.population.sampled.diagnostics import Floats
from exactbnp.population.sampled.jeffreys import LOG_RATE_GRID, log_normalisers
from exactbnp.population.sampled.size_update import SizeTarget

_TARGET_ACCEPTANCE = np.array([0.2, 0.2, 0.35])
_ROUND = 100
_SECONDS_A_SWEEP = 2e-6


def _covariance_root(points: Floats) -> Floats:
    """By QR, and with no ridge: the covariance of q is nearly singular by nature."""
    return np.asarray(np.linalg.qr((points - points.mean(axis=0)) / math.sqrt(len(points)), mode="r")).T


class MomentChains:
    most_seconds = 20.0

    def __init__(
        self,
        counts: Sequence[int],
        max_rate: float | None,
        normalised: bool,
        target: SizeTarget,
        rng: np.random.Generator,
    ) -> None:
        """`counts` is f_1..f_M. With `max_rate` None, u is exponential with mean 3 M."""
        order = len(counts)
        self._rng, self._target = rng, target
        self._sweeps = max(order - 2, 2)
        self._learns_rate = max_rate is None
        log_rates = LOG_RATE_GRID if max_rate is None else np.log([max_rate])
        log_prior = log_rates - np.exp(log_rates) / (3 * order)
        if max_rate is None and normalised:
            log_prior = log_prior - log_normalisers(order)

        self._cells, self._z = np.empty((CHAINS, order)), np.empty((CHAINS, order - 1))
        self._scalars = np.empty((CHAINS, 3))
        for cells, z, scalars in zip(self._cells, self._z, self._scalars, strict=True):
            u = max_rate or order * rng.uniform(0.5, 3)
            logits = rng.normal(-math.log1p(u / order), 0.3, order - 1)
            scalars[:] = math.inf, 2 * kernel.start(logits, u, z, cells), math.log(u)
        self._roots = [np.zeros((order - 1, order - 1)), 0.1 * np.eye(order), np.ones(())]
        self._scales = np.array([0.5, 1.0, 0.5])

        for power in annealing(sum(counts)):
            exponents = power * np.array(counts, dtype=float) - 0.5
            self._model = kernel.MomentModel(exponents, order / 2 - 1 + target.power, log_rates, log_prior)
            self._adapt(_ROUND)
        self.tune(4 * _ROUND)

    def _advance(self, count: int, sweeps: int) -> tuple[Floats, Floats]:
        """The traces of the chains, and the share of steps that each walk had accepted."""
        cells, canonical, rate = (scale * root for scale, root in zip(self._scales, self._roots, strict=True))
        if not self._learns_rate:
            canonical[-1], rate = 0, np.zeros(())
        proposals = kernel.Proposals(np.ascontiguousarray(cells), np.ascontiguousarray(canonical), float(rate))
        traces, accepted = np.empty((CHAINS, count, 2 * self._cells.shape[1])), np.zeros(3)
        for chain in range(CHAINS):
            state = self._cells[chain], self._z[chain], self._scalars[chain]
            kernel.advance(self._rng, self._model, self._target, proposals, *state, sweeps, traces[chain], accepted)
        return traces, accepted / (CHAINS * count * sweeps)

    def _adapt(self, count: int) -> None:
        order = self._cells.shape[1]
        traces, acceptance = self._advance(count, self._sweeps // 2)
        self._scales *= np.exp(2 * (acceptance - _TARGET_ACCEPTANCE))
        self._scales = np.minimum(self._scales, [2.4 / math.sqrt(order)] * 2 + [3])
        points = traces[:, count // 4 :].reshape(-1, 2 * order)
        self._roots[kernel.CELL_WALK] = _covariance_root(points[:, 1:order])
        self._roots[kernel.CANONICAL_WALK] = _covariance_root(points[:, order:])

    def tune(self, effort: int) -> None:
        for _ in range(6):
            self._adapt(max(effort // 3, _ROUND))

    def draw(self, count: int) -> Floats:
        return self._advance(count, self._sweeps)[0][:, :, 0]

    def seconds_a_draw(self) -> float:
        return _SECONDS_A_SWEEP * self._sweeps
