"""The choice between searching a law and listing it, for a quantile or an interval, and the precision of either."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.certify import refine
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Value
from exactbnp.arithmetic.rows import Index, as_row
from exactbnp.arithmetic.working_precision import precision
from exactbnp.errors import LimitError, NotRationalError, UndecidedError
from exactbnp.posterior.law_bounds import Folded, LawBounds, Reflected, Window
from exactbnp.posterior.listed_law import ListedLaw, increasing_order
from exactbnp.posterior.quantiles import Rule

if TYPE_CHECKING:
    from exactbnp.posterior.counts import Count

# These extra bits tell apart all but exact ties.
_EXTRA_BITS = (64, 160, 512)
_TIED = (
    "a probability agrees with the level to over 100 digits, and exact values are out of reach here; "
    "change the level slightly"
)
_TOO_LONG = "ask for a smaller m"


def decide(count: "Count", rule: Rule, by_discovery: bool) -> tuple[int, ...]:
    """Apply a rule to the law, ordered by its values or, for K, by the probability of a new species after them."""
    bits = count.draws.m.bit_length()
    with precision(bits + _EXTRA_BITS[0]):
        first = count.bounds(Balls(bits + _EXTRA_BITS[0])) if count.is_long or by_discovery else None
        question = _Question(count, rule, 1 if not by_discovery else 0 if first is None else first.discovery_trend)
        if first is None or not count.is_long:
            return refine(question.in_list, 32, partial(question.in_list, EXACT))
        if not isinstance(first, Window):
            bits = rule.bits_needed(first) + Balls.SPARE_BITS - _EXTRA_BITS[0]
        if isinstance(first, Window) or not question.order:
            # A list has one error for all of its values, which must be small beside the least tail.
            bits += max(int(1 / min(level, 1 - level)).bit_length() for level in rule.levels)
    with suppress(UndecidedError):
        return refine(question.in_bounds, bits, extra_bits=_EXTRA_BITS)
    with suppress(LimitError, NotRationalError):
        if (found := question.in_list(EXACT)) is not None:
            return found
    with suppress(UndecidedError):
        return refine(partial(question.in_bounds, ties=True), bits, extra_bits=_EXTRA_BITS[-1:])
    raise UndecidedError(_TIED)


@dataclass(frozen=True)
class _Question:
    """The values are taken upwards if `order` is 1, downwards if it is -1, and if it is 0 they must be sorted."""

    count: "Count"
    rule: Rule
    order: int

    def in_bounds(self, ar: Balls, ties: bool = False) -> tuple[int, ...] | None:
        law = self.count.bounds(ar)
        assert law is not None
        if self.order > 0:
            return self.rule.search(ar, law, ties)
        if self.order < 0:
            found = self.rule.search(ar, Reflected(law), ties)
            return None if found is None else tuple(law.last - l for l in found)
        if law.discovery_valley is not None:
            # A folded law zigzags. Where that is too much for the search, it may still be short enough to sort.
            with suppress(LimitError):
                found = self.rule.search(ar, folded := Folded(law, law.discovery_valley), ties)
                return None if found is None else tuple(map(folded.value, found))
        # Only the bulk needs its probabilities, but every value counts towards the length of an interval.
        bulk = _bulk(law, ar.aim // 4 + 4)
        masses = {l: p for run in bulk for l, p in zip(run, self.count.masses(ar, run), strict=True)}
        return self._read(ar, [range(law.last + 1)] if self.rule.shortest else bulk, masses)

    def in_list(self, ar: Numeric) -> tuple[int, ...] | None:
        values = self.count.values()
        limits.check_entries(values.stop - values.start, advice=_TOO_LONG)
        masses = dict(zip(values, self.count.masses(ar, values), strict=True))
        if self.order <= 0:
            # An impossible value has no probability of a new species after it.
            values = range(1 + max(l for l, p in masses.items() if not ar.is_zero(p)))
        return self._read(ar, [values], masses)

    def _read(self, ar: Numeric, runs: Sequence[range], masses: dict[int, Value]) -> tuple[int, ...] | None:
        if self.order:
            order: Sequence[int] | None = runs[0][:: self.order]
        else:
            advice = "ask for equal tails" if self.rule.shortest else _TOO_LONG
            limits.check_entries(sum(run.stop - run.start for run in runs), limits.MAX_ENTRIES // 5, advice)
            order = increasing_order(ar, {l: new for run in runs for l, new in self._chances_of_new(ar, run).items()})
        if order is None:
            return None
        zero = ar.number(0)
        listed = ListedLaw.of(ar, order, [masses.get(x, zero) for x in order])
        return None if listed is None else self.rule.read(listed)

    def _chances_of_new(self, ar: Numeric, run: range) -> dict[int, Value]:
        draws, index = self.count.draws, Index(run.start, 1, len(run))
        now = draws.averaged(ar, 0, lambda sums: as_row(sums.weight(index)).values())
        then = draws.averaged(ar, 1, lambda sums: as_row(sums.weight(index + 1)).values())
        return {l: after / before for l, before, after in zip(run, now, then, strict=True) if not ar.is_zero(before)}


def _bulk(law: LawBounds, spreads: int) -> list[range]:
    """Runs that hold nearly all of the law. `ListedLaw` counts what they miss as error."""
    runs = [
        range(max(0, centre - spreads * (spread + 1)), min(law.last, centre + spreads * (spread + 1)) + 1)
        for _, centre, spread in law.bells()
    ]
    limits.check_entries(sum(run.stop - run.start for run in runs), limits.MAX_ENTRIES // 5, _TOO_LONG)
    values = sorted(set().union(*runs))
    joined = ([l for _, l in run] for _, run in groupby(enumerate(values), lambda pair: pair[1] - pair[0]))
    return [range(run[0], run[-1] + 1) for run in joined]
