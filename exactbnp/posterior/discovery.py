"""The discovery probability at several k: corrected, and as it was published in 2012."""

from collections.abc import Sequence
from functools import partial

from exactbnp import limits
from exactbnp.arithmetic.protocol import Arithmetic, Size, Value
from exactbnp.formulas import discovery
from exactbnp.formulas.statistic import Polynomial, SpeciesSum
from exactbnp.posterior.by_frequency import Terms
from exactbnp.posterior.draws import Draws

_PUBLISHED_NEW = Terms(discovery.new_species_as_published, None, least_k=1, in_rows=False)
_SHORTFALL = Terms(discovery.shortfall, None, least_k=1)


def means_by_size(ar: Arithmetic, draws: Draws, total: SpeciesSum, ks: Sequence[Size]) -> list[Value]:
    """The mean of M(k), D(k) or their old or new part, at each k."""
    if ar.symbolic:
        limits.check_entries(len(ks), limits.MAX_SYMBOLIC_VALUES)
        return draws.means(ar, [Polynomial.single(total._replace(size=k)) for k in ks])
    new = partial(discovery.new_species, power=total.power) if total.new else None
    old = partial(discovery.old_species, power=total.power) if total.old else None
    return draws.at_frequencies(ar, Terms(new, old, least_k=0 if total.power else 1), ks, total.power)


def _within_m(ar: Arithmetic, draws: Draws, terms: Terms, ks: Sequence[Size], outside: Sequence[Value]) -> list[Value]:
    """A new-species term for 1 <= k <= m, and `outside` at the other k."""
    m, formula = draws.m, terms.new
    if not ar.symbolic:
        inside = draws.at_frequencies(ar, terms, ks, 1)
        return [x if 1 <= k <= m else other for k, x, other in zip(ks, inside, outside, strict=True)]

    def at(k: Size, other: Value) -> Value:
        if formula is None or ar.is_negative(k - 1) or ar.is_negative(m - k):
            return other
        return ar.if_within(k, m, draws.averaged(ar, 1, lambda sums: [formula(sums, m, k)])[0], other)

    return list(map(at, ks, outside))


def published(ar: Arithmetic, draws: Draws, ks: Sequence[Size]) -> list[Value]:
    """Remark 2 for 1 <= k <= m; elsewhere the 2012 paper agrees with (4)."""
    # Outside that range, (4) is zero but at k = 0.
    others = [k for k in ks if ar.symbolic or k == 0]
    corrected = dict(zip(others, means_by_size(ar, draws, SpeciesSum(old=False, power=1), others), strict=True))
    new = _within_m(ar, draws, _PUBLISHED_NEW, ks, [corrected.get(k, ar.number(0)) for k in ks])
    old = means_by_size(ar, draws, SpeciesSum(new=False, power=1), ks)
    return [a + b for a, b in zip(old, new, strict=True)]


def shortfall(ar: Arithmetic, draws: Draws, ks: Sequence[Size]) -> list[Value]:
    """Corrected minus published."""
    return _within_m(ar, draws, _SHORTFALL, ks, [ar.number(0)] * len(ks))
