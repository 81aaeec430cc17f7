"""Start and tune the chains of the Dirichlet-process mixture of Poissons."""

import math
from collections.abc import Sequence

import numpy as np

from exactbnp.population.sampled import dp_kernel as kernel
from exactbnp.population.sampled.chains import CHAINS, annealing
from exactbnp.population.sampled.size_update import Floats, SizeTarget

_MAX_LEAPFROGS = 30_000
_DEFAULT_LEAPFROGS = 2 * 10**8
# The rest of an iteration costs about as much as this many leapfrog steps.
_ITERATION_OVERHEAD = 15


class DirichletChains:
    def __init__(
        self,
        counts: Sequence[int],
        target: SizeTarget,
        mass: float,
        shape: float,
        base_rate: float | None,
        rng: np.random.Generator,
    ) -> None:
        """`counts` is f_1..f_K; the other species seen are pooled. With `base_rate` None it is Exponential(1)."""
        self._rng, self._target = rng, target
        # The weight behind atom h is about exp(-h / mass). Leading atoms hold at least a species or so, and
        # the last one, which stands for all later atoms, typically under a millionth of one.
        leading = max(math.ceil(mass * math.log(target.seen)) - 1, 2)
        atoms = max(math.ceil(mass * math.log(4e6 * target.seen)), leading) + 2
        # Start on that scale. The last atom never changes places, so a start that made it heavy could last for ever.
        self._weights = rng.dirichlet(np.ones(atoms), CHAINS) * np.exp(-np.arange(atoms) / mass)
        self._weights /= self._weights.sum(axis=1, keepdims=True)
        self._rates = rng.exponential(max(len(counts) / 4, 1), (CHAINS, atoms))
        self._scalars = np.tile([math.inf, 0.15, base_rate or 1.0], (CHAINS, 1))

        factorials = [math.factorial(k) for k in range(len(counts) + 1 + kernel.TAIL_TERMS)]
        for power in annealing(target.seen):
            self._model = kernel.Model(
                counts=power * np.array([0, *counts], dtype=float),
                pooled=power * (target.seen - sum(counts)),
                exponent=power * target.seen + 1 - target.power,
                inverse_factorials=1 / np.array(factorials, dtype=float),
                mass=mass,
                shape=shape,
                learns_base_rate=base_rate is None,
                leading=leading,
                max_leapfrogs=_MAX_LEAPFROGS,
            )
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

    def affordable(self) -> int:
        leapfrogs = min(kernel.TRAJECTORY_LENGTH / self._scalars[0, kernel.STEP], _MAX_LEAPFROGS)
        return int(_DEFAULT_LEAPFROGS / (CHAINS * (leapfrogs + _ITERATION_OVERHEAD)))
