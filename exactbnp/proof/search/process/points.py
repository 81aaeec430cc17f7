"""A sum against binomial(0, k - l), which is how Pr(K = l) reads, has a single term."""

from functools import partial
from typing import TYPE_CHECKING

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.counts import has_counts
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.means import is_nonnegative
from exactbnp.proof.kernel.region import Unsettled
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.search.chain import Chain
from exactbnp.proof.search.cuts import telescope_step
from exactbnp.proof.search.regions import seems_true, slope_in
from exactbnp.proof.search.term_formulas import formula_of
from exactbnp.proof.search.trees import sum_at, sum_paths

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search


def with_points_picked(search: "Search", chain: Chain) -> Chain:
    for path in sum_paths(chain.goal.expr):
        total = sum_at(chain.goal.expr, path)
        factors = ex.children(total.body) if ex.is_call(total.body, "*") and not has_counts(total) else ()
        for factor in (x for x in factors if ex.is_call(x, "binomial") and ex.children(x)[0] == ex.number(0)):
            here = chain.goal.part(path)
            inner = here.with_integers([total.index])
            gap = inner.unsolved.integer(ex.children(factor)[1])
            if (slope := slope_in(gap, total.index)) in (1, -1):
                point = formula_of(inner.ring.symbols[total.index] - gap * slope)
                value = ex.substitute(ex.multiply(*(x for x in factors if x is not factor)), {total.index: point})
                within = [ex.subtract(point, total.lower), ex.subtract(total.upper, point)]
                if not seems_true(here.about(ex.subtract(total, value))):
                    value = ex.multiply(*map(is_nonnegative, within), value)
                side = partial(_by_cutting, search=search, point=point, within=within)
                return with_points_picked(
                    search, chain.then({"rule": "rewrite", "path": path, "to": show(value)}, side)
                )
    return chain


def _by_cutting(side: Goal, search: "Search", point: Expr, within: list[Expr]) -> Step:
    """On either side of the point, the binomial is zero."""
    try:
        is_within = all(side.region.decide(side.unsolved.integer(bound)) for bound in within)
    except Unsettled as sign:
        return search.by_cases(side, sign, partial(_by_cutting, search=search, point=point, within=within))
    start = side.unsolved.integer(point)
    chain = Chain(side).then(telescope_step(side, ex.number(0), start, start + 1)) if is_within else Chain(side)
    return chain.closed_by(search.prove)
