"""The expected unseen mass, and the search for the m that brings it down to a target."""

import math
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from flint import arb
from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls, as_ball
from exactbnp.arithmetic.certify import refine
from exactbnp.arithmetic.convert import describe, rational, to_ball
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.product import as_fraction
from exactbnp.arithmetic.protocol import Arithmetic, Number, Value
from exactbnp.arithmetic.working_precision import precision
from exactbnp.errors import InputError, LimitError
from exactbnp.formulas import discovery
from exactbnp.posterior.draws import Draws
from exactbnp.progress import busy

# Where the cost of a mean grows with m: the seconds for a step that is taken before any refusal, and for any step.
# The first is small because the count leaves out the values of V, which may cost far more.
_QUICK_STEP_SECONDS = 0.01
_STEP_SECONDS = limits.MAX_SECONDS / 30
# After so many steps along secants, every other step halves the range.
_SECANT_STEPS = 12
_STEERING_BITS = 256


def unseen_mass(ar: Arithmetic, draws: Draws) -> Value:
    """The mean of D(0), which is (4) at k = 0."""
    return draws.averaged(ar, 1, lambda sums: [discovery.new_species(sums, draws.m, 0)])[0]


class _Probe(NamedTuple):
    m: int
    reached: bool
    unseen: arb


@busy()
def least_draws(draws: Draws, target: Number) -> int:
    """The least m at which the expected coverage is `target` or more."""
    n = draws.numeric_sample("a search for m").n
    goal = rational(target, "target")
    if not 0 <= goal <= 1:
        raise InputError(f"target = {describe(target)} must be a coverage between 0 and 1")
    probes = [short := _probe(draws, 0, 1 - goal, 0)]
    if short.reached:
        return 0
    if goal == 1:
        raise InputError("no m reaches target = 1: a new species stays possible after any number of draws")
    quick, reach = _affordable(draws, _QUICK_STEP_SECONDS), _affordable(draws, _STEP_SECONDS)
    # Coverage never falls as m grows, because the unseen mass can only shrink. Secants only say where to look next.
    enough = None
    for step in count():
        if enough == short.m + 1:
            break
        guess = _along_secant(n, probes[-2], probes[-1], 1 - goal) if step else n
        is_slow = step >= _SECANT_STEPS and step % 2
        if enough is None:
            guess = max(2 * short.m, guess or limits.MAX_COUNT) if is_slow or guess is None else max(guess, short.m + 1)
            if short.m >= quick and (short.m >= reach or guess > 2 * reach):
                raise _out_of_reach(target, short)
            m = min(guess, quick if short.m < quick else reach)
        else:
            if is_slow or guess is None or not short.m <= guess <= enough:
                guess = math.isqrt((n + short.m) * (n + enough)) - n
            m = min(max(guess, short.m + 1), enough - 1)
        # The next secant is about twice as close as this one, and needs the bits to match.
        closeness = max(0, (n + m).bit_length() - abs(m - probes[-1].m).bit_length())
        bits = max(0, min(2 * closeness, (n + m).bit_length()) - 8) // 32 * 32
        probes.append(probe := _probe(draws, m, 1 - goal, bits))
        short, enough = (short, m) if probe.reached else (probe, enough)
    return short.m + 1


def _probe(draws: Draws, m: int, allowed: mpq, bits: int) -> _Probe:
    there = replace(draws, m=m)

    def in_balls(ar: Balls) -> _Probe | None:
        unseen, most = as_ball(unseen_mass(ar, there)), to_ball(allowed)
        return _Probe(m, bool(unseen <= most), unseen) if unseen <= most or unseen > most else None

    def exactly() -> _Probe:
        unseen = as_fraction(unseen_mass(EXACT, there))
        with precision(_STEERING_BITS):
            return _Probe(m, unseen <= allowed, to_ball(unseen))

    return refine(in_balls, bits, exactly)


def _affordable(draws: Draws, seconds: float) -> int:
    """About the largest m at which one mean takes so long."""
    m = limits.MAX_COUNT
    while m > 1 and replace(draws, m=m).sum_cost(Balls(128)) > seconds * 1e9:
        m = 1 << ((m - 1).bit_length() - 1)
    return m


def _along_secant(n: int, first: _Probe, second: _Probe, allowed: mpq) -> int | None:
    """Where the target is met if the odds of a new species fall as a power of n + m, as they do under Dirichlet."""
    with precision(_STEERING_BITS):
        before, now, wanted = ((x / (1 - x)).log() for x in (first.unseen.mid(), second.unseen.mid(), to_ball(allowed)))
        growth = (arb(n + second.m) / (n + first.m)).log() * (wanted - now) / (now - before)
        if not growth.is_finite():
            return None
        size = ((n + second.m) * growth.min(arb(100)).max(arb(-100)).exp()).mid().ceil().unique_fmpz()
        return None if size is None else int(size) - n


def _out_of_reach(target: Number, last: _Probe) -> LimitError:
    """The advice is the coverage at the last probe, rounded down, so the search is sure to reach it."""
    with precision(_STEERING_BITS):
        places = 3 - int(float(last.unseen.upper().log_base(10)))
        missing = int((last.unseen.upper() * 10**places).upper().ceil().upper().unique_fmpz() or 0)
    return LimitError(
        f"no m up to {last.m:,} reaches target = {describe(target)}, and that is as far as the search goes under "
        f"this prior; ask for a target of at most 0.{max(0, 10**places - missing):0{places}}"
    )
