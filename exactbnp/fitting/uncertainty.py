"""The error of fitted parameters, as equally plausible posteriors.

The signed root of the likelihood ratio is close to a standard normal variable, however the parameters are written, and
even where the likelihood is lopsided or ends at a boundary. So parameters are found at a few of its values, each
parameter within each value of the one before, and the posteriors between them are interpolated.
"""

import math
from functools import cache

import numpy as np
from gmpy2 import mpq
from scipy.special import ndtri

from exactbnp.arithmetic.certify import certify
from exactbnp.arithmetic.protocol import Arithmetic, Value
from exactbnp.families import Point
from exactbnp.fitting.search import descent_through_zero, free_parameters, scale_at
from exactbnp.fitting.surface import Surface
from exactbnp.forecasting.logarithms import Floats
from exactbnp.forecasting.populations import GibbsPopulations
from exactbnp.limits import MAX_COUNT
from exactbnp.priors.base import Prior
from exactbnp.sample import Sample

_ROOTS = (-3.5, -1.75, 0.0, 1.75, 3.5)
_POSTERIORS = 1000
# A lower alpha predicts the same, and would only cost digits.
_EQUAL_RATES = -1e6
# A parameter is moved to within e^-30 of an end, or e^30 times as far out, and to within 2% of a root.
_FURTHEST, _CLOSE = 30.0, 0.02
# Multiples of these, modulo 1, spread each free parameter evenly, and apart from the others.
_STEPS = (1 / _POSTERIORS, 2**0.5, 3**0.5, 7**0.5)


def plausible_posteriors(surface: Surface, best: Point, held: Point) -> GibbsPopulations:
    """The posteriors of a family whose likelihood is highest at `best`."""
    sample = surface.likelihood.sample
    log_shape, log_singletons, dispersion = _summaries(surface, best, held, _STEPS).T
    alpha = np.maximum(-np.expm1(log_shape), _EQUAL_RATES)
    mass = (np.maximum(np.expm1(log_singletons), 1e-100)) / sample.n * (sample.n - sample.j * alpha)
    return GibbsPopulations(sample, alpha, mass, np.maximum(dispersion * (1 - alpha), -mass))


def _summaries(surface: Surface, best: Point, known: Point, steps: tuple[float, ...]) -> Floats:
    """A row for each posterior, with the parameters in `known` held."""
    if not (free := free_parameters(surface.family, known)):
        return np.tile(_summary(surface.family.make(**best), surface.likelihood.sample), (_POSTERIORS, 1))
    name = max(free, key=lambda each: surface.family.parameters[each].whole)  # as in the search for the maximum
    nodes = dict(_at_root(surface, best, known, name, root) for root in _ROOTS)
    rows = {root: _summaries(surface, point, {**known, name: point[name]}, steps[1:]) for root, point in nodes.items()}
    lowest, highest = min(nodes), max(nodes)
    if nodes[lowest][name] == surface.range(known, name).low and highest > lowest > _ROOTS[0]:
        # The truth may lie on this boundary, so an interval that stopped there would miss too often. Go on straight.
        rows[_ROOTS[0]] = rows[lowest] - (rows[highest] - rows[lowest]) * (lowest - _ROOTS[0]) / (highest - lowest)
    roots, normal = sorted(rows), ndtri((np.arange(_POSTERIORS) + 0.5) * steps[0] % 1)
    weights = [np.interp(normal, roots, unit)[:, None] for unit in np.eye(len(roots))]
    return np.asarray(sum(weight * rows[root] for weight, root in zip(weights, roots, strict=True)))


def _at_root(surface: Surface, best: Point, known: Point, name: str, root: float) -> tuple[float, Point]:
    """The signed root of this parameter's profile, as near to `root` as its range allows, and the point there."""
    allowed, start = surface.range(known, name), best[name]
    end = allowed.high if root > 0 else allowed.low
    if not root or end == start:
        return 0.0, best
    found = [(0.0, best)]

    @cache
    def root_at(value: mpq) -> float:
        if not surface.admits_sample({**known, name: value}):
            return 1e3
        point = surface.maximum({**known, name: value})
        found.append((math.sqrt(max(2 * float(surface.height(best) - surface.height(point)), 1e-30)), point))
        return found[-1][0]

    def shortfall(position: float) -> float:
        distance = min(math.exp(position), _FURTHEST)
        if end is None:
            value = start + scale_at(allowed, start) * mpq(math.copysign(math.expm1(distance), root))
        else:
            value = end + (start - end) * mpq(math.exp(-distance))
        if surface.family.parameters[name].whole:
            value = mpq(min(round(value), MAX_COUNT))
        gap = math.log(abs(root) / root_at(value))
        return 0.0 if abs(gap) < _CLOSE or (gap > 0 and distance == _FURTHEST) else gap

    descent_through_zero(shortfall, math.log(abs(root)) - math.log(surface.likelihood.sample.j) / 2)
    reached, point = min(found, key=lambda each: abs(each[0] - abs(root)))
    return math.copysign(reached, root), point


def _summary(prior: Prior, sample: Sample) -> Floats:
    """What GibbsPopulations needs of a posterior, on scales that interpolate well.

    The unseen mass is x(n, j) = V(n+1, j+1) / V(n+1, j), and one more species raises it by its dispersion.
    """
    n, j = sample.n, sample.j

    def masses(ar: Arithmetic) -> list[Value]:
        same, one_more = (prior.coefficient(ar, n + 2, j + l) for l in (0, 1))
        two_more = prior.coefficient(ar, n + 2, j + 2) if prior.admits(n + 2, j + 2) else ar.number(0)
        # Row n + 1 follows by the recursion of V.
        old = ar.number(n + 1 - j * prior.alpha) * same + one_more
        new = ar.number(n + 1 - (j + 1) * prior.alpha) * one_more + two_more
        return [new / old, one_more / same, two_more / one_more]

    mass, before, after = (x.lower for x in certify(masses, 20)) if prior.admits(n + 1, j + 1) else (0, 0, 0)
    shape, odds_of_new = 1 - prior.alpha, mass / (n - j * prior.alpha)
    return np.array([math.log(shape), math.log1p(n * odds_of_new), float((after - before) / shape)])
