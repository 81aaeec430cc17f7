"""A log-likelihood as a function of named parameters: its maximum, curvature and short decimals."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache

from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.convert import describe
from exactbnp.families import Family, Point, Range
from exactbnp.fitting.likelihood import Likelihood
from exactbnp.fitting.search import descent_through_zero, free_parameters, roundings, scale_at, value_at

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

    @classmethod
    def of(cls, family: Family, held: Point, likelihood: Likelihood) -> "Surface":
        """Under the parameters that suit a search, unless some of the family's own are held."""
        return cls(family if held else family.fitted_as or family, likelihood)

    def height(self, point: Point) -> mpq:
        return self.likelihood(self.family.make(**point))

    def range(self, point: Point, name: str) -> Range:
        return self.family.parameters[name].given(point)

    def any_point(self, known: Point) -> Point:
        """Some values for the other parameters, none of which is a whole number."""
        for name in free_parameters(self.family, known):
            known = {**known, name: value_at(self.range(known, name), 0)}
        return known

    def admits_sample(self, known: Point) -> bool:
        sample = self.likelihood.sample
        return self.family.make(**self.any_point(known)).admits(sample.n, sample.j)

    def maximum(self, known: Point) -> Point:
        """The best values of the other parameters: for each value of the first, the best of the rest."""
        free = free_parameters(self.family, known)
        if whole := [name for name in free if self.family.parameters[name].whole]:
            return self._maximum_over_whole(known, whole[0])
        if not free:
            return known
        name, allowed = free[0], self.range(known, free[0])
        profile: dict[mpq, Point] = {}

        def slope(value: mpq) -> float:
            # At the best of the other parameters, the partial derivative is the slope of the profile.
            point = profile[value] = self.maximum({**known, name: value})
            ahead = {**point, name: value + _SLOPE_STEP * scale_at(allowed, value)}
            rate = float((self.height(ahead) - self.height(point)) / _SLOPE_STEP)
            return rate if abs(rate) > _FLAT and not is_on_a_ridge(value, rate) else 0.0

        def is_on_a_ridge(value: mpq, rate: float) -> bool:
            """Where the parameters leave the family together, the error of the others would soon swamp the slope."""
            scale, height = scale_at(allowed, value), self.height(profile[value])
            far = (point for other, point in profile.items() if not scale / 2 < scale_at(allowed, other) < 2 * scale)
            return len(free) > 1 and abs(rate) < 1e-4 and any(abs(self.height(x) - height) < NEGLIGIBLE for x in far)

        if allowed.closed and slope(allowed.low) <= 0:
            return profile[allowed.low]
        start, step = self._starts.get(name, (0.0, 1.0))
        position = descent_through_zero(lambda x: slope(value_at(allowed, x)), start, step)
        # The next search for this parameter starts here, unless that is so near an end that all may be level.
        self._starts[name] = max(position, _LOWEST_START), min(1.0, max(abs(position - start), 1e-9))
        return profile[value_at(allowed, position)]

    def _maximum_over_whole(self, known: Point, name: str) -> Point:
        """The least value past which the profile stops rising, by doubling and then bisection."""

        @cache
        def best(value: int) -> Point:
            return self.maximum({**known, name: mpq(value)})

        def gain(value: int, further: int) -> mpq:
            return self.height(best(further)) - self.height(best(value))

        def stops(value: int) -> bool:
            return self.admits_sample({**known, name: mpq(value)}) and gain(value, value + 1) <= 0

        low = value = max(1, math.ceil(self.range(known, name).low or 0))
        while not self.admits_sample({**known, name: mpq(value)}):
            low, value = value + 1, 2 * value
        while gain(value, 4 * value) > NEGLIGIBLE / 2 and 4 * value < limits.MAX_COUNT / 2**21:
            low, value = value, 4 * value
        if abs(gain(value, 4 * value)) <= NEGLIGIBLE / 2:
            return best(value)
        return best(low + bisect_left(range(low, 4 * value), True, key=stops))

    def edge(self, point: Point, name: str, held: Point, together: bool = False) -> str | None:
        """Why this parameter is at an end of its range, if the likelihood there is as good as at the point.

        With `together`, the other free parameters follow it.
        """
        allowed, value, title = self.range(point, name), point[name], self.family.make.__name__
        if self.family.parameters[name].whole:
            if value - 1 not in allowed or not self.admits_sample({**point, name: value - 1}):
                return f"the maximum is on the boundary {name} = {value}, the least that the sample allows"
            # Far out it matters only together with the other parameters.
            ends = {"infinity": self.maximum({**held, name: 2**20 * value})}
        else:
            ends = {}
            for end, direction in ((allowed.low, -1), (allowed.high, 1)):
                far = value + direction * 2**20 * scale_at(allowed, value)
                label = describe(end) if end is not None else "infinity" if direction > 0 else "-infinity"
                ends[label] = {**point, name: far if end is None else end + (value - end) / 2**20}
        for label, moved in ends.items():
            near = self.maximum({**held, name: moved[name]}) if together else moved
            if self.height(near) >= self.height(point) - NEGLIGIBLE:
                return (
                    f"the likelihood is as high at the boundary {name} = {label}, which {title} excludes, "
                    f"so {name} is only a value near it"
                )
        return None

    def shortened(self, point: Point, names: Sequence[str]) -> Point:
        """The point with each of these parameters as the shortest decimal that costs next to nothing."""
        for name in names:
            if not self.family.parameters[name].whole:
                floor = self.height(point) - NEGLIGIBLE
                candidates = ({**point, name: value} for value in roundings(self.range(point, name), point[name]))
                point = next(candidate for candidate in candidates if self.height(candidate) >= floor)
        return point

    def _step(self, point: Point, name: str) -> mpq:
        step = _CURVATURE_STEP * scale_at(self.range(point, name), point[name])
        return mpq(math.ceil(step)) if self.family.parameters[name].whole else step

    def standard_errors(self, point: Point, names: Sequence[str]) -> dict[str, float]:
        """From the inverse of the observed information, for one or two parameters. Empty if it is not positive."""
        steps = [self._step(point, name) for name in names]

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
