"""The integrals for l = high, high - 1, ..., each to the bits asked for. One path serves as many l as it can."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import repeat
from operator import add, mul, truediv
from typing import NamedTuple

from flint import acb, arb

from exactbnp import limits
from exactbnp.arithmetic.contour.integrand import Integrand
from exactbnp.arithmetic.contour.long_run import dropping_poles
from exactbnp.arithmetic.contour.paths import Path, around_poles
from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.protocol import Scalar
from exactbnp.arithmetic.working_precision import precision

# A path for many l is made so many nats better than one l needs, since it suits each further l less.
_MOST_SLACK = 20
_LONG_RUN = 100
_RETRIES = 8
_ADVICE = "ask for fewer digits"


def _magnitude(x: arb) -> int:
    """About log2 x."""
    mantissa, exponent = x.mid().man_exp()
    return int(mantissa.bit_length() + exponent)


def _lost_bits(alpha: Scalar, r: Scalar, m: int, l: int) -> int:
    """Those that go in taking differences of log-gammas, whose arguments are about as large as the saddle at most."""
    with precision(53):
        size = (to_ball(r) + m * (1 + abs(to_ball(alpha)))) * (1 + (l + 1) // (m - l))
        return _magnitude(size) + 12 + (0 if alpha == 0 else max(0, -_magnitude(to_ball(alpha))))


def _cancelled_nats(alpha: Scalar, r: Scalar) -> float:
    """Where the zeros all but cancel the poles, the integral is that much smaller than f."""
    with precision(53):
        return 0 if alpha <= 0 else max(0, -_magnitude(to_ball(r + abs(1 - alpha)))) * math.log(2)


def _node_cost(bits: float) -> float:
    return float(18_000 + 4 * bits**1.5 + bits**2.2 / 40)


def _served(alpha: Scalar, r: Scalar, m: int, l: int) -> float:
    """About how many l one path serves. For alpha < 0 they are few where the top pole is far above the next."""
    if alpha >= 0:
        return 4 + math.sqrt(m) / 2
    with precision(53):
        gap = -to_ball(alpha)
        next_share = (-gap * (m / (to_ball(r) + gap * (l + 1))).log1p()).exp()
        return 2 + min(math.sqrt(m) / 2, 2 * math.sqrt(l * float(next_share.mid())))


def cost(alpha: Scalar, r: Scalar, m: int, low: int, high: int, bits: int) -> float:
    """Nanoseconds for l = low..high."""
    count, nodes = high - low + 1, 10 + bits / 4 + _cancelled_nats(alpha, r)
    working = bits + nodes + _lost_bits(alpha, r, m, m // 2)
    paths = 1 + sum((count - 1) / 2 / _served(alpha, r, m, low + count // part) for part in (2, 8))
    steps = min(count, 80 * paths)
    return float((nodes + 25) * _node_cost(working) * paths + (steps * nodes + 20 * count) * (250 + working**1.5 / 30))


@lru_cache(maxsize=4)  # the components of a mixture ask for the same one in turn
def _path(alpha: Scalar, r: Scalar, m: int, fewest: int, l: int, nats: float, bits: int) -> tuple[Integrand, Path]:
    def check(nodes: float) -> None:
        limits.check_work(nodes * _node_cost(bits), _ADVICE)

    check(nats / 3)
    f = Integrand(alpha, r, m, l)
    return f, around_poles(f, fewest, nats, check)


class _Pole(NamedTuple):
    """What a further factor 1 / (z - at) needs: the integrand there, and the factor at the nodes and anchors."""

    at: arb
    value: arb
    inverses: list[acb]
    nearness: list[arb]
    caught: arb
    missed: arb


class Integrals:
    """Those of (r + z)_m / (z (z + alpha) ... (z + l alpha)) around its poles, for one l after another.

    Every bound needs the k-th zero to lie left of the k-th pole: r > 0, and r + l > l alpha.
    """

    def __init__(self, alpha: Scalar, r: Scalar, m: int, fewest: int, l: int, nats: float, bits: int) -> None:
        self.l, self._alpha, self._step = l, alpha, to_ball(alpha)
        self._f, self.path = _path(alpha, r, m, fewest, l, nats, bits)
        self.terms, self.errors = self.path.terms, self.path.errors
        self._poles: dict[Scalar, _Pole] = {}
        self._dropped: list[arb] = []

    def _offset(self) -> arb:
        """Pole l is at minus this."""
        return self._step * (self.l - self._f.l if self._step < 0 else self.l)

    def drop_pole(self) -> None:
        """Go from l to l - 1."""
        self._dropped.append(offset := self._offset())
        self.terms = list(map(mul, self.terms, map(add, self.path.nodes, repeat(acb(offset)))))
        self.errors = [error * abs(z + offset) for error, z in zip(self.errors, self.path.anchors, strict=True)]
        self.l -= 1

    def each(self, count: int) -> Iterator["Integrals"]:
        """Itself, at so many l downwards."""
        yield self
        for _ in range(count - 1):
            self.drop_pole()
            yield self

    def stirling_numbers(self, count: int) -> Iterable[arb]:
        """S(m, l), S(m, l - 1), ..., from the l that the path was made for."""
        quickly = dropping_poles(self.path, self._offset(), self._step, count) if count > _LONG_RUN else None
        return quickly or map(Integrals.stirling, self.each(count))

    def stirling(self) -> arb:
        """S(m, l, alpha, r)."""
        return _real_sum(self.terms, self.errors)

    def shares(self, b: Scalar) -> tuple[arb, arb, arb]:
        """Those of k <= l, k > l and k = l in (r + b)_m = sum_k S(m, k) b (b + alpha) ... (b + (k-1) alpha).

        b lies to the right of the poles.
        """
        if b not in self._poles:
            at = to_ball(b + self._alpha * self._f.l if self._alpha < 0 else b)
            inverses = [1 / (z - at) for z in self.path.nodes]
            nearness = [1.5 / abs(z - at) for z in self.path.anchors]
            self._poles[b] = _Pole(at, self._f.log(at).exp(), inverses, nearness, *self.path.caught(at))
        pole = self._poles[b]
        at_pole = math.prod((pole.at + offset for offset in self._dropped), start=pole.value)
        total = _real_sum(map(mul, self.terms, pole.inverses), map(mul, self.errors, pole.nearness)) / at_pole
        return pole.caught - total, pole.missed + total, self.stirling() / (at_pole * (pole.at + self._offset()))

    def share_up_to(self, b: acb) -> acb:
        """The first of the `shares` at a complex b to the right of 0, for alpha > 0 and with no pole dropped."""
        caught, distance = self.path.locate(b)
        upper, mirrored = (
            sum(map(truediv, self.terms, map(at.__rsub__, self.path.nodes)), acb(0)) for at in (b, b.conjugate())
        )
        error = arb(0, 1) * sum(self.errors, arb(0)) / distance
        return caught - ((upper + mirrored.conjugate()) / 2 + acb(error, error)) / self._f.log(b).exp()


def _real_sum(terms: Iterable[acb], errors: Iterable[arb]) -> arb:
    return sum(terms, acb(0)).real + arb(0, sum(errors, arb(0)).upper())


def descend(
    alpha: Scalar,
    r: Scalar,
    m: int,
    values: range,
    bits: int,
    read: Callable[[Integrals], tuple[arb, ...]],
    enough: int = 0,
) -> list[tuple[arb, ...]]:
    """What `read` makes of the integrals at each of the rising values, which are below m.

    The values below `enough` are left out, unless a path that is made for the others serves them too.
    """
    return _descend(alpha, r, m, values, bits, lambda integrals, count: map(read, integrals.each(count)), enough)


def stirling_numbers(alpha: Scalar, r: Scalar, m: int, values: range, bits: int) -> list[arb]:
    """S(m, l, alpha, r) at rising values below m."""
    return [x for (x,) in _descend(alpha, r, m, values, bits, lambda at, count: zip(at.stirling_numbers(count)), 0)]


def _descend(
    alpha: Scalar,
    r: Scalar,
    m: int,
    values: range,
    bits: int,
    read: Callable[[Integrals, int], Iterable[tuple[arb, ...]]],
    enough: int,
) -> list[tuple[arb, ...]]:
    """A path whose results fall short is made again with the bits that they lack. If that fails too, they stay wide."""
    found: list[tuple[arb, ...]] = []
    usual = bits * math.log(2) + 4 + _cancelled_nats(alpha, r)
    high, length, extra, retries = values.stop - 1, 64, 0.0, 0
    while high >= max(values.start, enough):
        # Longer runs would leave zeros unpaired, or too many of them, for the path's bounds to stay small.
        paired = int(high * (1 - float(alpha))) if 0 < alpha < 1 else high
        length = min(length, 5 + paired + math.isqrt(4 * m), 5 + (m - high) // 2, high + 1 - values.start)
        nats, before = usual + extra + min(length - 1, _MOST_SLACK), len(found)
        with precision(working := round(2.25 * nats) + _lost_bits(alpha, r, m, high)):
            for results in read(Integrals(alpha, r, m, high + 1 - length, high, nats, working), length):
                accuracy = min(map(arb.rel_accuracy_bits, results))
                if accuracy < bits and (len(found) > before or retries < _RETRIES):
                    break
                found.append(results)
        if served := len(found) - before:
            longer = served // 4 if served == length else served // 16
            high, length, extra, retries = high - served, served + longer + 4, extra / 2, 0
        else:
            extra, retries = extra + min(bits - accuracy, nats) + 4, retries + 1
            length = 1 + length // 4
    return found[::-1]
