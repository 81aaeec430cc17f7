"""NGG as a complex mixture of Pitman-Yor priors: one integral along a vertical line. docs/ngg.md derives the bounds.

    I = 1 / (2 pi i) * integral over Re x > 0 of f(x) dx,
    f(x) = beta^-x Gamma(species + x) (alpha x + weight)_draws / (alpha x)_size.

V(n, j) is e^beta alpha^j I, with species = j, size = n and no draws. The searches here only steer: a poor choice of
line gives a wide ball, never a wrong one.
"""

import math
from functools import cached_property, lru_cache
from operator import mul, truediv
from typing import NamedTuple

from flint import acb, arb

from exactbnp import limits
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.protocol import Scalar
from exactbnp.arithmetic.working_precision import precision

# A line is planned for e^-12 less error than is asked, so that it also serves integrands close to its own.
_MARGIN = 12
_LADDER_RATIO = 1.5
_FEW_FACTORS = 30
_MAX_NEWTON_STEPS = 200
_SIZE_BITS = limits.MAX_COUNT.bit_length() + 16


class Integrand(NamedTuple):
    """f, with j <= species <= size and j alpha <= weight, where j is the number of species in the sample."""

    alpha: Scalar
    beta: Scalar
    j: Scalar
    species: Scalar
    size: Scalar
    weight: Scalar
    draws: int = 0

    @property
    def slowest_gamma(self) -> Scalar:
        """A q such that |f(x) / Gamma(q + x)| never rises to more than 9 times its value as x leaves the real axis."""
        excess = self.weight + self.draws - self.size
        return self.species + (int(excess // 1) + 1 if excess > 0 else 0)


def _reach(x: arb, slowest_gamma: Scalar) -> arb:
    """|f(x + iy)| times this bounds 1 / pi times the integral of |f| from there upwards."""
    start = x + to_ball(slowest_gamma)
    root = start.sqrt()
    return 9 * (root + 1 / (1 / root).atan()) / arb.pi()


class Line:
    """The midpoint rule for one integrand. It gives a true ball for any other with the same alpha, beta and j too.

    It has enough nodes for the terms of a `mixture`, of which `widest` falls slowest along the line.
    """

    def __init__(self, own: Integrand, goal: int, widest: Integrand) -> None:
        self._own, self._widest = own, widest
        # A gamma function loses about as many bits as its argument has before the point.
        with precision(64):
            lost_bits = _SIZE_BITS + max(0, int(1.5 * float(to_ball(own.beta).log())))
        with precision(lost_bits + 32):
            plan = _Plan(own, goal * math.log(2) + _MARGIN, widest)
        self.left, self.centre, self.right, self.step = plan.left, plan.centre, plan.right, plan.step
        self.goal, self.bits = goal, goal + lost_bits + plan.lost_bits
        limits.check_work(5 * plan.count * gamma_cost(self.bits), "ask for fewer digits")
        with precision(self.bits):
            self.nodes = [acb(self.centre, self.step * (k + 0.5)) for k in range(plan.count)]
            # The two edges of the strip and the pole at 0 come first, and are then treated like the nodes.
            self._points = [acb(self.left), acb(self.right), acb(0), *self.nodes]
            alpha, log_beta = to_ball(own.alpha), to_ball(own.beta).log()
            self._scaled = [alpha * x for x in self._points]
            self._common = [(-log_beta * x).exp() * z.gamma() for x, z in zip(self._points, self._scaled, strict=True)]
            self._common[2] = acb(1 / alpha)
            self._residue_share = 1 / (1 + (2 * arb.pi() * self.centre / self.step).exp()) if self.left < 0 else arb(0)
        self._error_factors = lru_cache(8)(self._errors_per_modulus)
        self._without_draws = lru_cache(8)(self._first_factors)

    def _shifted(self, shift: Scalar) -> list[acb]:
        """alpha x + shift at each point."""
        return list(map(acb(to_ball(shift)).__add__, self._scaled))

    def _first_factors(self, species: Scalar, size: Scalar) -> list[acb]:
        factors = zip(self._common, self._points, self._shifted(size), strict=True)
        return [common * (x + to_ball(species)).gamma() * z.rgamma() for common, x, z in factors]

    def values(self, f: Integrand) -> list[acb]:
        """f at the left edge and the right, its residue at 0, and f at the nodes."""
        with precision(self.bits):
            rising = (z.rising(f.draws) for z in self._shifted(f.weight))
            return list(map(mul, self._without_draws(f.species, f.size), rising))

    def shortened(self, f: Integrand, known: Integrand, values: list[acb]) -> list[acb] | None:
        """`values(f)` from those of another integrand, if f only lacks a few factors at one end of its product."""
        fewer = known.draws - f.draws
        alike = (f.species, f.size) == (known.species, known.size) and f.weight - known.weight in (0, fewer)
        if not (alike and 0 < fewer <= _FEW_FACTORS and values[-1].rel_accuracy_bits() > self.goal + 16):
            return None
        with precision(self.bits):
            lowest = self._shifted(f.weight + f.draws if f.weight == known.weight else known.weight)
            return list(map(truediv, values, lowest if fewer == 1 else [z.rising(fewer) for z in lowest]))

    def integral(self, f: Integrand, values: list[acb]) -> arb:
        """I, from the values of f."""
        return self._rule(values, abs(values[-1]), f.slowest_gamma)

    def mixture(self, at_pole: acb, at_nodes: list[acb]) -> arb:
        """The integral of f p over that of f, where f is the line's own and p is given at 0 and at the nodes.

        p is a probability for real x, and f p a sum with positive weights of integrands that have no draws, the size of
        `widest`, and no more species.
        """
        with precision(self.bits):
            values, whole, last = self._own_parts
            weighted = [*values[:2], values[2] * at_pole, *map(mul, values[3:], at_nodes)]
            return self._rule(weighted, last, self._widest.slowest_gamma) / whole

    def shares(self) -> tuple[arb, list[acb], arb]:
        """A `mixture` is the real part of its values at 0 and at the nodes times these, give or take the last."""
        with precision(self.bits):
            (_, _, residue, *terms), whole, _ = self._own_parts
            # The terms may cancel, so the error of the whole is counted once, on a probability, and not on each.
            nodes = [term * self.step / arb.pi() / whole.mid() for term in terms]
            error = (abs(self.mixture(acb(0), []) * whole) + whole.rad()) / whole.mid()
            return residue.real * self._residue_share / whole.mid(), nodes, error.abs_upper()

    @cached_property
    def _own_parts(self) -> tuple[list[acb], arb, arb]:
        """The values of its own f, their integral, and a bound on the moduli of a mixture's terms at the last node."""
        values, own, widest = self.values(self._own), _LogModulus(self._own), _LogModulus(self._widest)
        centre = acb(self.centre)
        return values, self.integral(self._own, values), (own(centre) + widest(self.nodes[-1]) - widest(centre)).exp()

    def _rule(self, values: list[acb], last: arb, slowest_gamma: Scalar) -> arb:
        with precision(self.bits):
            left, right, residue, *terms = values
            errors = map(mul, (abs(left), abs(right), last), self._error_factors(slowest_gamma))
            total = sum(terms, acb(0)).real * self.step / arb.pi() + residue.real * self._residue_share
            return total + sum(errors, arb(0)) * arb(0, 1)

    def _errors_per_modulus(self, slowest_gamma: Scalar) -> list[arb]:
        """The error for each unit of |f| at the left edge, at the right edge and at the last node."""
        period = 2 * arb.pi() / self.step
        aliases = [_reach(x, slowest_gamma) / (period * abs(x - self.centre)).expm1() for x in (self.left, self.right)]
        return [*aliases, _reach(self.centre, slowest_gamma)]


def gamma_cost(bits: int) -> float:
    """Nanoseconds for one complex gamma function."""
    return 4000 + bits**2 / 12


class _LogModulus:
    """log |f(x)|. f is beta^-x times the product of Gamma(scale x + shift)^power over its `factors`."""

    def __init__(self, f: Integrand) -> None:
        alpha, self.log_beta = to_ball(f.alpha), to_ball(f.beta).log()
        self.factors = [(arb(1), to_ball(f.species), 1), (alpha, arb(0), 1), (alpha, to_ball(f.size), -1)]
        if f.draws:
            self.factors += [(alpha, to_ball(f.weight + f.draws), 1), (alpha, to_ball(f.weight), -1)]

    def __call__(self, x: acb) -> arb:
        logs = (power * (scale * x + shift).lgamma().real for scale, shift, power in self.factors)
        return sum(logs, -self.log_beta * x.real)


class _Plan:
    """The line, the strip around it, the step and the number of nodes, for an error of e^-drop times the integral."""

    def __init__(self, f: Integrand, drop: float, widest: Integrand) -> None:
        self._log_modulus, self._slowest = _LogModulus(f), widest.slowest_gamma
        saddle, width = self._saddle(f)
        self._allowed = self._log_modulus(acb(saddle)) + (width / 3).log() - drop
        # Only the pole at 0 may be crossed, and with j = 0 not even that.
        wall = (-0.875 * to_ball(f.j).min(1 / to_ball(f.alpha)) if f.j else saddle / 8).mid()
        rungs = [*reversed(self._ladder(saddle, -width, wall)), *self._ladder(saddle, width, wall)]
        rungs.insert(sum(x < saddle for x, _ in rungs), (saddle, self._excess(acb(saddle))))
        self.left, self.centre, self.right, period, excess = _cheapest(rungs, saddle, width, 1.5 * drop + 64)
        self.step = (2 * arb.pi() / period).mid()
        self.lost_bits = max(0, int(1.5 * (excess - drop)))
        self.count, falling = 1, _LogModulus(widest)
        floor = falling(acb(self.centre)) - excess
        while falling(acb(self.centre, self.step * (self.count - 0.5))) > floor:
            self.count += 1 + self.count // (2 if self.count < 24 else 8)

    def _excess(self, x: acb) -> float:
        """The logarithm of the bound on the integral from x upwards, over the error that is allowed."""
        return float(self._log_modulus(x) + _reach(x.real, self._slowest).log() - self._allowed)

    def _saddle(self, f: Integrand) -> tuple[arb, arb]:
        """About where f is least for x > 0, and the width of its peak across the axis. Newton's method in log x."""
        log_beta = self._log_modulus.log_beta
        low = -(abs(log_beta) + to_ball(f.species + 1).log() + 2).log()
        at = high = (8 * log_beta.exp() + to_ball(2 * f.size)).log()
        for _ in range(_MAX_NEWTON_STEPS):
            x, slope, curvature = at.exp().mid(), -log_beta, arb(0)
            for scale, shift, power in self._log_modulus.factors:
                z = scale * x + shift
                # The digamma function is close to log(z + 1/2) - 1 / z.
                slope += power * scale * ((z + 0.5).log() - 1 / z)
                curvature += power * scale * scale * (1 / (z + 0.5) + 1 / (z * z))
            if (slope * slope).mid() < (curvature / 4).mid():
                break
            low, high = (low, at) if slope.mid() > 0 else (at, high)
            at = (at - slope / (x * curvature)).mid()
            at = at if low < at < high else ((low + high) / 2).mid()
        return x, abs(curvature).rsqrt().mid()

    def _ladder(self, saddle: arb, step: arb, wall: arb) -> list[tuple[arb, float]]:
        """Points ever further to one side, each with its excess, for as long as they make a better edge."""
        rungs: list[tuple[arb, float]] = []
        while True:
            step *= _LADDER_RATIO
            x = (saddle + step).max(wall).mid()
            excess = self._excess(acb(x))
            # Past the pole f may fall again, so the left side goes on until it is far too large.
            worse = len(rungs) > 1 and excess > _LADDER_RATIO * (rungs[-1][1] if step > 0 else 4 * rungs[0][1])
            rungs.append((x, excess))
            if worse or x == wall or not -rungs[0][1] < excess:
                return rungs


def _cheapest(rungs: list[tuple[arb, float]], saddle: arb, unit: arb, most: float) -> tuple[arb, arb, arb, arb, float]:
    """The left edge, line and right edge that need fewest nodes; 2 pi over the step; and the excess on the line."""
    places = [float((x - saddle) / unit) for x, _ in rungs]

    def period(centre: int, edge: int) -> float:
        return max(rungs[edge][1], 1) / abs(places[edge] - places[centre])

    choices = []
    for centre, (_, excess) in enumerate(rungs[1:-1], 1):
        if excess < most or places[centre] == 0:
            left = min((period(centre, edge), edge) for edge in range(centre))
            right = min((period(centre, edge), edge) for edge in range(centre + 1, len(rungs)) if places[edge] >= 0)
            needed = max(left[0], right[0])
            choices.append((needed * math.sqrt(max(excess, 1)), left[1], centre, right[1], needed, excess))
    _, first, centre, last, needed, excess = min(choices)
    return rungs[first][0], rungs[centre][0], rungs[last][0], needed / unit, excess


@lru_cache(maxsize=8)
def line_for(f: Integrand, goal: int, widest: Integrand | None = None) -> Line:
    """A line that gives the integral of f, and mixtures as far as `widest`, to about `goal` bits."""
    return Line(f, goal, widest or f)


def integral_of(f: Integrand, goal: int) -> arb:
    """I, to about so many bits."""
    line = line_for(f, goal)
    return line.integral(f, line.values(f))
