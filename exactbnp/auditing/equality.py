"""Prove two formulas equal that sum over the counts c(i), around sums that the prover must see alone.

Each is a part free of counts plus a sum over i of c(i) times a weight. Equal parts and equal weights suffice.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from exactbnp.auditing import notation
from exactbnp.auditing.linear import ONE, ZERO, collected, is_call, substituted, terms
from exactbnp.auditing.repairing import closed_form
from exactbnp.errors import InputError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import parse_relations
from exactbnp.proof.prover import prove
from exactbnp.proof.statement import counting_names

_I = ex.Symbol("i")


class NotLinear(Exception):
    """The counts do not enter as one weighted sum."""


class Weights(NamedTuple):
    """The sum of c(i) * weight over i = lower..upper."""

    weight: Expr
    lower: Expr
    upper: Expr


_NO_WEIGHTS = Weights(ZERO, ONE, ZERO)


def split(expr: Expr) -> tuple[Expr, Weights]:
    """The part free of counts, and the rest."""
    parts = ex.children(expr)
    if not notation.has_counts(expr):
        return expr, _NO_WEIGHTS
    if isinstance(expr, ex.Sum) and not notation.has_counts(ex.add(expr.lower, expr.upper)):
        return _split_sum(expr)
    if is_call(expr, "c") and not notation.has_counts(parts[0]):
        return ZERO, Weights(ONE, collected(parts[0]), collected(parts[0]))
    if is_call(expr, "+"):
        pairs = list(map(split, parts))
        weighted = [weights for _, weights in pairs if weights is not _NO_WEIGHTS]
        if len({weights[1:] for weights in weighted}) == 1:
            total = ex.add(*(weights.weight for weights in weighted))
            return ex.add(*(free for free, _ in pairs)), weighted[0]._replace(weight=total)
    if is_call(expr, "*") and len(counted := list(filter(notation.has_counts, parts))) == 1:
        free, weights = split(counted[0])
        others = [part for part in parts if part is not counted[0]]
        free = free if free == ZERO else ex.multiply(*others, free)
        return free, weights._replace(weight=ex.multiply(*others, weights.weight))
    raise NotLinear


def _split_sum(expr: ex.Sum) -> tuple[Expr, Weights]:
    # A name that the parser cannot make captures nothing.
    index = ex.Symbol(ex.fresh_name("#", ex.free_names(expr.body)))
    free, (weight, lower, upper) = split(ex.substitute(expr.body, {expr.index: index}))

    def summed(body: Expr) -> Expr:
        name = ex.fresh_name(expr.index, ex.free_names(body))
        return ex.Sum(ex.substitute(body, {index.name: ex.Symbol(name)}), name, expr.lower, expr.upper)

    free = free if free == ZERO else summed(free)
    if index.name not in ex.free_names(ex.add(lower, upper)):
        return free, Weights(summed(weight), lower, upper)
    # The count is c(slope * index + rest), so that argument can be the index instead.
    slope = terms(lower).get(index, 0)
    rest = collected(lower, ex.multiply(ex.number(-slope), index))
    if lower != upper or abs(slope) != 1 or index.name in ex.free_names(rest):
        raise NotLinear
    weight = substituted(weight, {index.name: collected(ex.multiply(ex.number(slope), ex.subtract(_I, rest)))})
    first, last = (collected(ex.multiply(ex.number(slope), end), rest) for end in (expr.lower, expr.upper))
    return free, Weights(weight, first, last) if slope > 0 else Weights(weight, last, first)


class Prover:
    """For formulas in these integers, under these hypotheses. n and j are integers only where they must be."""

    def __init__(self, integers: Sequence[str], hypotheses: Sequence[str], seconds: float) -> None:
        self.integers, self.hypotheses, self.seconds = tuple(integers), tuple(hypotheses), seconds

    def _setting(self, expr: Expr, bounds: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
        integers, hypotheses = (*self.integers, *(["i"] if bounds else [])), (*self.hypotheses, *bounds)
        assumed = ex.free_names(ex.add(*(r.difference for text in hypotheses for r in parse_relations(text))))
        if (counting_names(expr, factorials=True) | assumed) & {"n", "j"}:
            return (*integers, "n", "j"), (*hypotheses, "1 <= j <= n", *(["i <= n"] if bounds else []))
        return integers, hypotheses

    def _prove(self, left: Expr, right: Expr, bounds: Sequence[str] = ()) -> Iterator[Verdict]:
        integers, hypotheses = self._setting(ex.add(left, right), bounds)
        try:
            if not Claim("0", "0", integers, hypotheses).region.is_empty:
                yield prove(left, right, integers, hypotheses, seconds=self.seconds)
        except (InputError, Stuck) as error:
            yield Verdict("undecided", reason=str(error))

    def _prove_weights(self, ours: Weights, theirs: Weights) -> Iterator[Verdict]:
        def within(weights: Weights) -> str:
            return f"{show(weights.lower)} <= i <= {show(weights.upper)}"

        yield from self._prove(
            ours.weight, theirs.weight, list(dict.fromkeys(["i >= 1", within(ours), within(theirs)]))
        )
        for one, other in ((ours, theirs), (theirs, ours)):
            for outside in (f"i < {show(other.lower)}", f"i > {show(other.upper)}"):
                yield from self._prove(one.weight, ZERO, ["i >= 1", within(one), outside])

    def verdicts(self, formula: Expr, truth: Expr) -> list[Verdict]:
        """The formulas are equal if all of these are proved. They stop at the first that is not."""
        try:
            (free, weights), (true_free, true_weights) = split(formula), split(truth)
        except NotLinear:
            return [Verdict("undecided", reason="the counts c(i) do not enter as one weighted sum")]
        found = []
        for part in (self._prove(free, true_free), self._prove_weights(weights, true_weights)):
            for verdict in part:
                found.append(verdict)
                if not verdict:
                    return found
        return found

    def closed(self, expr: Expr, bounds: Sequence[str] = ()) -> Any:
        return closed_form(expr, *self._setting(expr, bounds), {}, self.seconds)

    def difference(self, truth: Expr, formula: Expr) -> Any:
        """truth - formula in sympy, with the sums of each part closed, or None."""
        import sympy

        from exactbnp.proof.sympy_output import to_sympy

        with suppress(NotLinear):
            (free, weights), (true_free, true_weights) = split(formula), split(truth)
            gap = 0 if free == true_free else self.closed(ex.subtract(true_free, free))
            if gap is None or weights == true_weights or all(self._prove_weights(weights, true_weights)):
                return gap if gap is None else sympy.S(gap)
            if weights[1:] == true_weights[1:]:
                bounds = ["i >= 1", f"{show(weights.lower)} <= i <= {show(weights.upper)}"]
                if (weight := self.closed(ex.subtract(true_weights.weight, weights.weight), bounds)) is not None:
                    i, count, lower, upper = map(to_sympy, (_I, notation.count(_I), *weights[1:]))
                    return gap + sympy.Sum(count * weight, (i, lower, upper))
        return None
