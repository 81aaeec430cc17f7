"""Where the distribution function of a mass reaches a level. Midpoints steer, and two certain comparisons decide."""

from collections.abc import Callable

from flint import arb, ctx

from exactbnp.arithmetic.betas import Beta
from exactbnp.posterior.mass_laws import MassLaw


def quantile(law: MassLaw, level: arb, tolerance: arb) -> arb | None:
    """A ball around the t with this probability below it, or None if the law is not known well enough."""
    floor = level.min(1 - level) * tolerance

    def log_odds(t: arb) -> arb:
        below = law.at_most(t).mid()
        return (below.max(floor) * (1 - level) / ((1 - below).max(floor) * level)).log()

    found = _crossing(log_odds, law.guess(float(level)), tolerance)
    return _certain(lambda t: law.at_most(t) - level, found, tolerance)


def shortest(law: MassLaw, beta: Beta, level: arb, tolerance: arb) -> tuple[arb, arb] | None:
    """The ends of the shortest interval under a Beta law with 1 < a <= b, at which its density in y is the same."""

    def upper_end(t: arb) -> arb | None:
        wanted = law.at_most(t) + level
        return quantile(law, wanted, tolerance * tolerance) if wanted < 1 else None

    def log_density(t: arb) -> arb:
        return -(beta.a - 1) * (-t).exp().log1p() - (beta.b - 1) * t.exp().log1p()

    def excess(t: arb) -> arb:
        """Negative to the left of the best lower end, and positive to the right, since the density has one peak."""
        if law.at_most(t) + level > 1:
            return arb.pos_inf()
        return arb.nan() if (end := upper_end(t)) is None else log_density(t) - log_density(end)

    low = _certain(excess, _crossing(lambda t: x if (x := excess(t)) < 1e6 else arb(1e6), beta, tolerance), tolerance)
    ends = [None] if low is None else [upper_end(low.lower()), upper_end(low.upper())]
    return None if low is None or ends[0] is None or ends[1] is None else (low, ends[0].union(ends[1]))


def _certain(rising: Callable[[arb], arb], guess: arb, tolerance: arb) -> arb | None:
    low, high = (guess - tolerance).mid(), (guess + tolerance).mid()
    return low.union(high) if rising(low) < 0 < rising(high) else None


def _crossing(rising: Callable[[arb], arb], near: Beta | None, tolerance: arb) -> arb:
    """About where the function passes zero: ever longer steps, and then secants for as long as they close in."""
    t, step = (arb(0), arb(1)) if near is None else (near.mode, near.width.min(1).mid())
    value = rising(t).mid()
    step *= -1 if value > 0 else 1
    while ((further := rising(ahead := (t + step).mid()).mid()) > 0) == (value > 0):
        if abs(step).log_base(2) > ctx.prec:
            return t
        t, value, step = ahead, further, (step * (abs(step) / 8).max(2)).mid()
    (low, high), steps = sorted((t, ahead)), [2 * abs(step)] * 2
    before, now = (t, value), (ahead, further)
    while high - low > tolerance / 4:
        t = (now[0] - now[1] * (now[0] - before[0]) / (now[1] - before[1])).mid()
        if low <= t <= high and abs(t - now[0]) < tolerance / 8:
            return t
        if not (low < t < high and abs(t - now[0]) < steps[-2] / 2):
            t = _middle(low, high)
            if not low < t < high:
                break
        steps.append(abs(t - now[0]))
        before, now = now, (t, rising(t).mid())
        low, high = (low, t) if now[1] > 0 else (t, high)
    return low


def _middle(low: arb, high: arb) -> arb:
    """Halfway, but on a scale of powers if they are far apart."""
    return ((low.asinh() + high.asinh()) / 2).sinh().mid() if high - low > 16 else ((low + high) / 2).mid()
