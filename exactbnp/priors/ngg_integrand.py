"""The integrand of the NGG coefficients, and bounds on it. docs/ngg.md derives them.

With theta = alpha beta, V(n, j) is theta^j / Gamma(n) times the integral of exp(psi(t)) over the real line, where
psi(t) = n t - (n - j alpha) log(1 + e^t) - beta (y - 1) and y = (1 + e^t)^alpha. psi is concave.
"""

from functools import cached_property

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.convert import to_ball

_ZERO = arb(0)


def _softplus(t: arb) -> tuple[arb, arb]:
    """log(1 + e^t) and log(1 + e^-t), each without cancellation."""
    if t > 0:
        small = (-t).exp().log1p()
        return t + small, small
    small = t.exp().log1p()
    return small, small - t


def _clamp(x: arb, low: arb, high: arb) -> arb:
    """For exact balls only."""
    return low if x < low else high if x > high else x


class Integrand:
    """psi for one n and j, at the working precision. The searches here only steer; no bound relies on them."""

    def __init__(self, alpha: mpq, beta: mpq, n: int, j: int) -> None:
        self.alpha, self.beta, self.theta = to_ball(alpha), to_ball(beta), to_ball(alpha * beta)
        self.n, self.new_weight, self.old_weight = arb(n), to_ball(j * alpha), to_ball(n - j * alpha)
        self._tangents: dict[arb, tuple[arb, arb]] = {}

    def psi_and_growth(self, t: arb) -> tuple[arb, arb]:
        """psi(t) and y - 1. One more species multiplies the integrand by y."""
        up, down = _softplus(t)
        growth = (self.alpha * up).expm1()
        return self.new_weight * up - self.n * down - self.beta * growth, growth

    def psi(self, t: arb) -> arb:
        return self.psi_and_growth(t)[0]

    def slope(self, t: arb) -> arb:
        up, down = _softplus(t)
        return self.n * (-up).exp() + (-down).exp() * (self.new_weight - self.theta * (self.alpha * up).exp())

    @cached_property
    def summit(self) -> tuple[arb, arb]:
        """Two points around the maximum, between which psi is nearly level."""
        direction = 1 if self.slope(_ZERO).mid() > 0 else -1
        near, far = _ZERO, arb(direction)
        while direction * self.slope(far).mid() > 0:
            near, far = far, 2 * far
        low, high = (near, far) if direction > 0 else (far, near)
        rise, fall = self.slope(low).mid(), self.slope(high).mid()
        while (rise - fall) * (high - low) > 0.5 and low < (middle := ((low + high) / 2).mid()) < high:
            if (slope := self.slope(middle).mid()) > 0:
                low, rise = middle, slope
            else:
                high, fall = middle, slope
        return low, high

    @cached_property
    def peak(self) -> arb:
        """About the largest value of psi."""
        return self.psi(self.summit[0]).mid()

    def window(self, drop: float) -> tuple[arb, arb]:
        """Points on either side at which psi is at least `drop` below its peak, and not far past that."""
        low, high = self.summit
        floor = self.peak - drop

        def reach(start: arb, step: arb) -> arb:
            while self.psi(start + step).mid() > floor:
                step *= 2
            for _ in range(4):
                if self.psi(start + (shorter := step * 0.875)).mid() > floor:
                    break
                step = shorter
            return (start + step).mid()

        return reach(low, (low - high).mid()), reach(high, (high - low).mid())

    def tails(self, left: arb, right: arb) -> arb:
        """A bound on the integral outside [left, right]: psi lies under its tangents."""
        rise, fall = self.slope(left), -self.slope(right)
        if not (rise > 0 and fall > 0):
            return arb.pos_inf()
        return self.psi(left).exp() / rise + self.psi(right).exp() / fall

    def highest(self, left: arb, right: arb) -> arb:
        """A bound on psi over [left, right], whose ends are exact, from the tangents at two points in it."""
        low, high = (_clamp(point, left, right) for point in self.summit)
        value, rise = self._tangent(low)
        gain = (-rise).max(_ZERO) * (low - left) + rise.max(_ZERO) * (high - low)
        return (value + gain + self._tangent(high)[1].max(_ZERO) * (right - high)).upper()

    def _tangent(self, t: arb) -> tuple[arb, arb]:
        if t not in self._tangents:
            self._tangents[t] = self.psi(t), self.slope(t)
        return self._tangents[t]

    def highest_off_axis(self, left: arb, right: arb, height: arb) -> arb:
        """A bound on Re psi over left <= Re t <= right, |Im t| <= height. It is finite only if psi is analytic there.

        At t = x + i b, |1 + e^t| >= kappa (1 + e^x). So |psi''(t)| <= |psi''(x)| / kappa^2, and since i b psi'(x) is
        imaginary, Re psi(t) <= psi(x) + b^2 |psi''(x)| / (2 kappa^2).
        """
        inner = abs(_clamp(_ZERO, left, right)) / 2
        kappa = inner.tanh().max((height / 2).cos()) if height < 3 else inner.tanh()
        if not kappa > 0:
            return arb.pos_inf()
        # With p = 1 / (1 + e^-x), |psi''(x)| = (n - j alpha + theta y) p (1 - p) + alpha theta y p^2.
        up, down = _softplus(right)
        rate, decay = self.theta * (self.alpha * up).exp(), (-2 * inner).exp()
        spread = decay / ((1 + decay) * (1 + decay))
        curvature = (self.old_weight + rate) * spread + self.alpha * rate * (-2 * down).exp()
        return self.highest(left, right) + (height * height * curvature / (2 * kappa * kappa)).upper()
