"""The model of the rare species: from its parameters to the expected frequency counts.

Species are drawn at Poisson rates. The rates are a smooth spread plus up to three classes of equal rates. On
u = log(rate), the logarithm of the smooth part's mass is

    slope u - tilt e^u - bend (u - centre)^2 / 2 - (fall u + floor e^(4 (centre - u))) + g(u).

The first two terms are the generalized gamma process with discount 1 - slope, and the third makes a log-normal
population. The fourth piles species up above a least rate, as Zipf's law does on a finite list. g is a Gaussian
process, written as a sum of sines.
"""

import numpy as np
from scipy.special import gammaln, softmax

from exactbnp.forecasting.logarithms import Floats
from exactbnp.forecasting.rates import Rates, negative_binomial
from exactbnp.sample import Sample

# Only the species seen at most RARE times are fitted, with their counts pooled between these edges.
RARE = 40
EDGES = np.array([1, 2, 3, 4, 5, 6, 7, 9, 11, 14, 18, 23, 30, RARE + 1])
FREQUENCIES = np.arange(1.0, RARE + 1)
_POOL = np.eye(len(EDGES) - 1)[np.searchsorted(EDGES, FREQUENCIES, side="right") - 1]
_LOG_FACTORIALS = gammaln(FREQUENCIES + 1)

SINES, CLASSES = 24, 3
_NODES, _DEPTH, _TOP_RATE, _MARGIN = 48, 7.0, 70.0, 3.0
# A class is a gamma law so narrow that it counts as one rate.
_CLASS_SHAPE = 1e6

# A row of parameters: the logarithms of the smooth part's rare species, slope, tilt, bend, fall and floor; the
# coefficients of g; and the logarithms of each class's rare species, and of its rate.
SPECIES, SLOPE, TILT, BEND, FALL, FLOOR = range(6)
_POSITIVE, WIGGLE = slice(SLOPE, FLOOR + 1), slice(6, 6 + SINES)
CLASS_SPECIES = slice(WIGGLE.stop, WIGGLE.stop + CLASSES)
CLASS_RATE = slice(CLASS_SPECIES.stop, CLASS_SPECIES.stop + CLASSES)
PARAMETERS = CLASS_RATE.stop
# The logarithm of a term, or of a class, that is not there.
ABSENT = -200.0


class RateModel:
    """The model on a grid of rates that suits one sample. Frequencies below `least` are taken as missing."""

    def __init__(self, sample: Sample, least: int) -> None:
        table = sample.frequencies
        self.rare = np.array([table.get(k, 0) for k in range(1, RARE + 1)], float)
        self.all_distinct = sample.j == sample.n
        self.recorded = least <= EDGES[:-1]
        self.counts = self.rare @ _POOL * self.recorded
        singletons, doubletons = self.counts[:2]
        if singletons and not doubletons:
            self.counts[1] = 0.5  # as under Jeffreys's prior: none seen does not mean none expected
        # The mean rate of an unseen individual's species is about 2 f_2 / f_1.
        self.log_unseen_rate = float(np.log((2 * doubletons + 1) / (singletons + 1))) if least == 1 else 0.0

        centre = min(self.log_unseen_rate, 0.0)
        u = np.linspace(centre - _DEPTH, np.log(_TOP_RATE), _NODES)
        self._rates, self._step = np.exp(u), u[1] - u[0]
        # Each node is a gamma law just wide enough to join its neighbours without ripples.
        self._shape = 2 / self._step**2
        drawn = negative_binomial(FREQUENCIES - 1, self._shape, self._rates[:, None] / self._shape) / FREQUENCIES
        self._rare_per_mass = drawn.sum(axis=1)
        self._pooled = drawn @ _POOL / self._rare_per_mass[:, None]

        self.span = u[-1] - u[0] + 2 * _MARGIN
        self.waves = np.pi * np.arange(1, SINES + 1) / self.span
        sines = np.sin(self.waves * (u[:, None] - u[0] + _MARGIN))
        self._terms = np.column_stack(
            [u, -self._rates, -((u - centre) ** 2) / 2, -u, -np.exp(4 * (centre - u)), sines, u == u[0]]
        )
        self._pooled_terms = (self._pooled[:, :, None] * self._terms[:, None, :]).reshape(_NODES, -1)

    def _node_shares(self, parameters: Floats) -> Floats:
        """How the smooth part's rare species divide among the nodes."""
        positive = np.exp(parameters[:, _POSITIVE])
        # The first node stands for all below it too: a geometric series.
        lump = -np.log(-np.expm1(-positive[:, 0] * self._step))
        log_mass = np.column_stack([positive, parameters[:, WIGGLE], lump]) @ self._terms.T
        return np.asarray(softmax(log_mass + np.log(self._rare_per_mass), axis=1))

    def expected(self, parameters: Floats) -> tuple[Floats, Floats]:
        """For each row of parameters, the expected pooled counts and their derivatives."""
        shares, species = self._node_shares(parameters), np.exp(parameters[:, SPECIES, None])
        counts = species * shares @ self._pooled
        by_term = (species * shares @ self._pooled_terms).reshape(*counts.shape, -1)
        by_term -= counts[:, :, None] * (shares @ self._terms)[:, None, :]

        slopes = np.zeros((*counts.shape, PARAMETERS))
        slopes[:, :, SPECIES] = counts
        slopes[:, :, SLOPE : WIGGLE.stop] = by_term[:, :, :-1]
        ratio = np.exp(parameters[:, SLOPE, None]) * self._step
        slopes[:, :, SLOPE] += by_term[:, :, -1] * self._step * np.exp(-ratio) / np.expm1(-ratio)
        slopes[:, :, _POSITIVE] *= np.exp(parameters[:, None, _POSITIVE])

        rows = np.flatnonzero(parameters[:, CLASS_SPECIES.start] > ABSENT)
        chances = softmax(FREQUENCIES * parameters[rows, CLASS_RATE, None] - _LOG_FACTORIALS, axis=2)
        in_classes = np.exp(parameters[rows, CLASS_SPECIES, None]) * chances
        excess = FREQUENCIES - (chances @ FREQUENCIES)[:, :, None]
        slopes[rows, :, CLASS_SPECIES] = (in_classes @ _POOL).swapaxes(1, 2)
        slopes[rows, :, CLASS_RATE] = (in_classes * excess @ _POOL).swapaxes(1, 2)
        counts[rows] += in_classes.sum(axis=1) @ _POOL
        return counts + 1e-12, slopes

    def rates(self, parameters: Floats, far_factor: Floats) -> Rates:
        """The populations that the parameters describe. Below the grid, the slope is multiplied by `far_factor`."""
        mass = np.exp(parameters[:, SPECIES, None]) * self._node_shares(parameters) / self._rare_per_mass
        shape = np.full_like(mass, self._shape)
        scale = self._rates / shape
        # The first group is a power law of all the rates up to the grid, with their mass and their mean.
        slope = np.exp(parameters[:, _POSITIVE]) @ [1, 0, _DEPTH, -1, 4 * np.exp(4 * _DEPTH)]
        shape[:, 0] = np.clip(slope * far_factor, 1e-3, self._shape)
        scale[:, 0] = self._rates[0] * np.exp(self._step / 2) / (shape[:, 0] + 1)

        rate = np.exp(np.minimum(parameters[:, CLASS_RATE], np.log(_TOP_RATE)))
        rare = np.exp(FREQUENCIES * np.log(rate[:, :, None]) - rate[:, :, None] - _LOG_FACTORIALS).sum(axis=2)
        return Rates(
            np.hstack([mass, np.exp(parameters[:, CLASS_SPECIES]) / rare * rate]),
            np.hstack([shape, np.full_like(rate, _CLASS_SHAPE)]),
            np.hstack([scale, rate / _CLASS_SHAPE]),
        )
