"""Start and tune the chains of the Dirichlet-process mixture of Poissons."""

import math
from collections.abc import Sequence

import numpy as np

from exactbnp.population.sampled import dp_kernel as kernel
from exactbnp.population.sampled.chains import CHAINS, annealing
from exactbnp.population.sampled.diagnostics import Floats
from exactbnp.population.sampled.size_update import SizeTarget

# The rest of an iteration costs about as much as 15 leapfrog steps.
_SECONDS_A_LEAPFROG, _ITERATION_OVERHEAD = 5e-7, 15


class DirichletChains:
    most_seconds = 200.0

    def __init__(
        self,
        counts: Sequence[int],
        mass: float,
        shape: float,
        base_rate: float | None,
        likelihood_power: float,
        target: SizeTarget,
        rng: np.random.Generator,
    ) -> None:
        """`counts` is f_1..f_K; the other species seen are pooled. With `base_rate` None it is Exponential(1)."""
        self._rng, self._target = rng, target
        species = likelihood_power * target.seen
        # The weight behind atom h is about exp(-h / mass). Leading atoms hold at least a species or so, and
        # the last one, which stands for all later atoms, typically under a millionth of one.
        leading = max(math.ceil(mass * math.log(species)) - 1, 2)
        atoms = max(math.ceil(mass * math.log(4e6 * target.seen)), leading) + 2
        # Start on that scale. The last atom never changes places, so a start that made it heavy could last for ever.
        self._weights = rng.dirichlet(np.ones(atoms), CHAINS) * np.exp(-np.arange(atoms) / mass)
        self._weights /= self._weights.sum(axis=1, keepdims=True)
        self._rates = rng.exponential(max(len(counts) / 4, 1), (CHAINS, atoms))
        self._scalars = np.tile([math.inf, 0.15, base_rate or 1.0], (CHAINS, 1))

        for power in annealing(species):
            cells = power * likelihood_power * np.array([0, *counts, target.seen - sum(counts)])
            exponents = np.append(cells, -(power * species + 1 - target.power))
            # The data pin down the rates of the heavy atoms. Slowing those lets the whole trajectory take longer steps.
            stiffness = 1 + power * species * np.exp(-np.arange(leading) / mass) / 100
            mobility = np.append(np.ones(leading), stiffness ** (-1 / 6))
            self._model = kernel.DirichletModel(exponents, mass, shape, base_rate is None, leading, mobility)
            self._advance(30, gain=0.25)
        self.tune(60)

    def _advance(self, count: int, gain: float) -> Floats:
        sizes = np.empty((CHAINS, count))
        for chain in range(CHAINS):
            state = self._weights[chain], self._rates[chain], self._scalars[chain]
            kernel.advance(self._rng, self._model, self._target, *state, gain, sizes[chain])
        return sizes

    def tune(self, effort: int) -> None:
        self._advance(effort, gain=0.1)
        # A step tuned in a flat region would stall its chain in a stiff one, so all take the median.
        self._scalars[:, kernel.STEP] = np.median(self._scalars[:, kernel.STEP])

    def draw(self, count: int) -> Floats:
        return self._advance(count, gain=0.0)

    def seconds_a_draw(self) -> float:
        leapfrogs = min(kernel.TRAJECTORY_LENGTH / float(self._scalars[0, kernel.STEP]), kernel.MAX_LEAPFROGS)
        return _SECONDS_A_LEAPFROG * (leapfrogs + _ITERATION_OVERHEAD)
