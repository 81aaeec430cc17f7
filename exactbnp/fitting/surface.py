"""A log-likelihood as a function of named parameters: its maximum, curvature and short decimals."""

import math
from collections.abc import Sequence

from gmpy2 import mpq

from exactbnp.fitting.families import Family, Point
from exactbnp.fitting.likelihood import Likelihood
from exactbnp.fitting.search import Range, descent_through_zero

# What rounding one parameter may cost in log-likelihood. It moves the parameter by under 1/2000 of a standard error.
NEGLIGIBLE = mpq(1, 10**7)
_SLOPE_STEP = mpq(1, 2**40)
_CURVATURE_STEP = mpq(1, 2**24)
# A search stops on a slope that the error in the log-likelihood could explain.
_FLAT = 2.0**-48
_LOWEST_START = -12.0


class Surface:
    def __init__(self, family: Family, likelihood: Likelihood) -> None:
        self.family, self.likelihood = family, likelihood
        self._starts: dict[str, tuple[float, float]] = {}

    def height(self, point: Point) -> mpq:
        return self.likelihood(self.family.make(**point))

    def summit(self, known: Point) -> Point:
        """The best values of the other parameters: for each value of the first, the best of the rest."""
        free = self.family.free(known)
        if not free:
            return known
        name, allowed = free[0], self.family.ranges[free[0]](known)
        profile: dict[mpq, Point] = {}

        def slope(value: mpq) -> float:
            # At the best of the other parameters, the partial derivative is the slope of the profile.
            point = profile[value] = self.summit({**known, name: value})
            ahead = {**point, name: value + _SLOPE_STEP * allowed.scale(value)}
            rate = float((self.height(ahead) - self.height(point)) / _SLOPE_STEP)
            return rate if abs(rate) > _FLAT else 0.0

        if allowed.closed and slope(allowed.low) <= 0:
            return profile[allowed.low]
        start, step = self._starts.get(name, (0.0, 1.0))
        position = descent_through_zero(lambda x: slope(allowed.at(x)), start, step)
        # The next search for this parameter starts here, unless that is so near an end that all may be level.
        self._starts[name] = max(position, _LOWEST_START), min(1.0, max(abs(position - start), 1e-9))
        return profile[allowed.at(position)]

    def range(self, point: Point, name: str) -> Range:
        return self.family.ranges[name](point)

    def edge(self, point: Point, name: str) -> mpq | None:
        """The end of this parameter's range, if the likelihood there is as good as at the point."""
        allowed, value = self.range(point, name), point[name]
        end = allowed.low if allowed.high is None or 2 * value < allowed.low + allowed.high else allowed.high
        near = end + (value - end) / 2**20
        return end if self.height({**point, name: near}) >= self.height(point) - NEGLIGIBLE else None

    def shortened(self, point: Point, names: Sequence[str]) -> Point:
        """The point with each of these parameters as the shortest decimal that costs next to nothing."""
        for name in names:
            floor = self.height(point) - NEGLIGIBLE
            candidates = ({**point, name: value} for value in self.range(point, name).roundings(point[name]))
            point = next(candidate for candidate in candidates if self.height(candidate) >= floor)
        return point

    def standard_errors(self, point: Point, names: Sequence[str]) -> dict[str, float]:
        """From the inverse of the observed information, for one or two parameters. Empty if it is not positive."""
        steps = [_CURVATURE_STEP * self.range(point, name).scale(point[name]) for name in names]

        def fall(*direction: int) -> mpq:
            moves = list(zip(names, steps, direction, strict=True))
            sides = ({**point, **{name: point[name] + s * d * step for name, step, d in moves}} for s in (1, -1))
            return 2 * self.height(point) - sum(map(self.height, sides))

        if len(names) == 2:
            first, second = fall(1, 0), fall(0, 1)
            cross = (fall(1, 1) - first - second) / 2
            if min(first, second) <= 0:
                return {}
            information = [first - cross * cross / second, second - cross * cross / first]
        else:
            information = [fall(1) for _ in names]
        if any(entry <= 0 for entry in information):
            return {}
        return {name: float(h) / math.sqrt(entry) for name, h, entry in zip(names, steps, information, strict=True)}
