"""A quantity at many k at once, from its new-species and old-species terms, within their supports."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from exactbnp import limits
from exactbnp.arithmetic.ball import as_ball
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Size, Sizes, Value
from exactbnp.arithmetic.rows import Index, Row, as_row, overlay
from exactbnp.formulas.gibbs_sums import DirectSums, GibbsSums
from exactbnp.sample import Sample

# A term evaluated alone costs about as much as this many terms of a row.
_ROW_ADVANTAGE = 12
TERM_COST = 30_000

OldTerm = Callable[[GibbsSums, Size, Size, Sizes], Value]


@dataclass(frozen=True)
class Terms:
    """new(sums, m, k) lives on least_k <= k <= m, and old(sums, m, i, k - i) on 0 <= k - i <= m."""

    new: Callable[[GibbsSums, Size, Sizes], Value] | None
    old: OldTerm | None
    least_k: int = 0
    in_rows: bool = True


def support(sample: Sample, m: int, least: int, most: int) -> list[int]:
    """The k in least..most that some species can reach within m draws."""
    stretches: list[range] = []
    for start in (0, *sample.frequencies):
        stretches.append(range(max(start, least), min(start + m, most) + 1))
        least = max(least, start + m + 1)
    limits.check_entries(sum(max(0, stretch.stop - stretch.start) for stretch in stretches))
    return [k for stretch in stretches for k in stretch]


def at(terms: Terms, ar: Numeric, sums: GibbsSums, sample: Sample, m: int, ks: Sequence[int]) -> list[Value]:
    """The quantity at each k."""
    wanted = sorted(set(ks))

    def between(low: int, high: int) -> range:
        return range(bisect_left(wanted, low), bisect_right(wanted, high))

    # The largest frequency comes first, which is the order in which the sums share their work.
    old = [(i, c, hit) for i, c in reversed(sample.counts) if terms.old and (hit := between(i, i + m))]
    new = between(terms.least_k, m) if terms.new else range(0)
    term_count = sum(len(hit) for _, _, hit in old) + len(new)
    totals = dict.fromkeys(wanted, ar.number(0))
    # Each term's row covers the k that are wanted of it, and those between them.
    spans = [(i, c, _span(wanted, hit) - i) for i, c, hit in old]
    new_span = _span(wanted, new) if new else None
    row_count = sum(span.length for _, _, span in spans) + (new_span.length if new_span else 0)
    is_dense = terms.in_rows and (term_count - len(old) - bool(new)) * _ROW_ADVANTAGE > row_count > 8
    shared = sum(max(0, span.length - (above - i)) for (above, _, _), (i, _, span) in pairwise(spans))
    if sums.prepare(term_count, row_count - shared if is_dense else None) and is_dense:
        # In balls each of a term's half a dozen factors costs a step. In integers the one long product is the work.
        limits.check_work(row_count * (1 if ar.exact else 6) * ar.step_cost(16 * m, 16 * m), ar.advice)
        positions, row = overlay(ar, _rows(terms, sums, m, spans, new_span))
        totals.update(zip(positions, row.values(), strict=True))
        return [totals[k] for k in ks]
    limits.check_work(term_count * TERM_COST, "ask for fewer k")
    if terms.old:
        for i, c, hit in old:
            for k in wanted[hit.start : hit.stop]:
                bound = _if_negligible(terms.old, sums, m, i, k, totals[k])
                totals[k] += ar.number(c) * (terms.old(sums, m, i, k - i) if bound is None else bound)
    if terms.new:
        for k in wanted[new.start : new.stop]:
            totals[k] += terms.new(sums, m, k)
    return [totals[k] for k in ks]


def _if_negligible(term: OldTerm, sums: GibbsSums, m: int, i: int, k: int, total: Value) -> Value | None:
    """A rough ball around a term that is too small to matter beside the total, however many species have it."""
    if not isinstance(sums, DirectSums) or not sums.from_above.known:
        return None
    rough = as_ball(term(sums.from_above, m, i, k - i))
    return rough if rough * (sums.j << sums.goal) < as_ball(total) else None


def _span(wanted: Sequence[int], places: range) -> Index:
    return Index(wanted[places[0]], 1, wanted[places[-1]] - wanted[places[0]] + 1)


def _rows(
    terms: Terms, sums: GibbsSums, m: int, old: list[tuple[int, int, Index]], new: Index | None
) -> Iterator[tuple[int, Row]]:
    if terms.old:
        for i, c, gains in old:
            yield i + gains.start, as_row(terms.old(sums, m, i, gains) * sums.ar.number(c))
    if terms.new and new:
        yield new.start, as_row(terms.new(sums, m, new))
