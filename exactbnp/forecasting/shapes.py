"""The prior on the model's parameters: a mixture of normal laws, one for each shape that a population may have.

The constants were chosen on the tuning tables and the simulated populations of benchmarks/forecasting.py.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from exactbnp.forecasting import model
from exactbnp.forecasting.logarithms import Floats
from exactbnp.forecasting.model import RateModel

# The mean and the standard deviation of a parameter's logarithm.
Normal = tuple[float, float]


@dataclass(frozen=True)
class Shape:
    """One part of the prior. `wiggle` is the standard deviation and the length scale of g.

    `classes` gives the mean logarithms of each class's share of the rare species, and of its rate.
    """

    weight: float
    # Whether the smooth part only takes the few counts that the classes cannot explain.
    faint: bool = False
    slope: Normal = (-0.3, 0.8)
    tilt: Normal = (-2.7, 1.5)
    bend: Normal = (-6.0, 1.0)
    fall: Normal = (model.ABSENT, 0.0)
    floor: Normal = (model.ABSENT, 0.0)
    wiggle: tuple[float, float] = (0.2, 3.0)
    classes: tuple[tuple[float, float], ...] = ()

    def normal_law(self, fitted: RateModel) -> tuple[Floats, Floats]:
        """The means and the standard deviations of the parameters."""
        law = np.zeros((model.PARAMETERS, 2))
        log_species = math.log(fitted.counts.sum() + 0.5)
        law[model.SPECIES] = (-1.0, 2.5) if self.faint else (log_species, 1.5)
        law[model.SLOPE : model.FLOOR + 1] = self.slope, self.tilt, self.bend, self.fall, self.floor
        # The spectral density of Matern's covariance of order 3/2.
        deviation, decay = self.wiggle[0], math.sqrt(3) / self.wiggle[1]
        law[model.WIGGLE, 1] = deviation * math.sqrt(8 * decay**3 / fitted.span) / (decay**2 + fitted.waves**2)
        law[model.CLASS_SPECIES, 0] = model.ABSENT
        for place, (log_share, log_rate) in enumerate(self.classes):
            law[model.CLASS_SPECIES][place] = log_species + log_share, 1.5
            law[model.CLASS_RATE][place] = log_rate, _doubt(fitted)
        return law[:, 0], law[:, 1]


def _doubt(fitted: RateModel) -> float:
    """The standard deviation of a log rate that is centred on the sample's, which few repeats hardly show."""
    return float(1.2 + 3 / (1 + fitted.rare[1:].sum()))


def _of_classes(weight: float, *classes: tuple[float, float]) -> Shape:
    return Shape(weight, faint=True, slope=(1.2, 0.3), tilt=(-2.0, 0.5), wiggle=(0.7, 2.0), classes=classes)


def shapes(fitted: RateModel) -> list[Shape]:
    """The parts of the prior. Those that have a typical rate are centred on the sample's."""
    mean_count = (fitted.rare @ model.FREQUENCIES + model.RARE / 2) / (fitted.rare.sum() + 1)
    rate = fitted.log_unseen_rate if fitted.counts[0] > 2 else math.log(mean_count)
    hidden = (-3.0, min(rate, 0.0) - 3.0)
    ending = Shape(0.7, slope=(0.0, 0.5), fall=(0.2, 0.8), floor=(-5.5, 3 * _doubt(fitted)), wiggle=(1.0, 2.0))
    return [
        # Power laws, straight or bent as a log-normal population is.
        Shape(1.0),
        Shape(2.5, bend=(-3.1, 1.0)),
        Shape(1.5, slope=(-1.2, 0.45), bend=(-3.3, 0.7)),
        Shape(0.7, bend=(-1.0, 1.0), wiggle=(1.0, 3.0)),
        # Power laws that end, as Zipf's does for a finite list.
        ending,
        Shape(0.5, slope=(-1.2, 0.7), floor=(-8.5, 3.0)),
        # Rougher ones.
        Shape(0.6, bend=(-4.2, 1.0), wiggle=(0.5, 3.0)),
        Shape(0.3, slope=(-0.3, 1.2), bend=(-4.2, 1.0), wiggle=(1.5, 2.0)),
        Shape(0.1, slope=(-0.3, 1.2), wiggle=(3.0, 1.5)),
        # A gamma law of rates.
        Shape(0.04, slope=(0.5, 1.2), tilt=(0.5 + math.log(max(0.3, math.expm1(-rate))), _doubt(fitted))),
        # Equal rates in one, two or three classes.
        _of_classes(0.2, (0.0, rate)),
        _of_classes(0.02, (-0.7, rate - 0.7), (-0.7, rate + 0.8)),
        _of_classes(0.04, (-0.7, rate), (-0.7, max(rate + 2, 2.5))),
        _of_classes(0.01, (-1.0, rate - 0.7), (-1.0, rate + 1), (-1.0, max(rate + 2.5, 2.5))),
        # The shapes that end, beside a class so rare that the sample can hardly show it.
        replace(ending, weight=0.3, classes=((-1.5, hidden[1]),)),
        _of_classes(0.1, (0.0, rate), hidden),
        _of_classes(0.03, (-0.7, rate), (-0.7, max(rate + 1.5, 1.5)), hidden),
    ]
