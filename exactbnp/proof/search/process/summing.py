"""Put a value or a name in place of each sum over the paths, and of each sum of V times S that the user wrote."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from math import factorial
from typing import TYPE_CHECKING, NamedTuple

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.counts import has_counts
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.means import is_nonnegative
from exactbnp.proof.kernel.prediction_rule import Tags, arguments_of
from exactbnp.proof.kernel.rational import Rational
from exactbnp.proof.kernel.region import Unsettled
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.kernel.terms import Term
from exactbnp.proof.search.chain import Abandoned, Chain
from exactbnp.proof.search.process import path_weights
from exactbnp.proof.search.process.row_sums import RowSum, RowSums, Value
from exactbnp.proof.search.regions import seems_true
from exactbnp.proof.search.term_formulas import formula_of, term_formula
from exactbnp.proof.search.trees import Path, at_path, sum_at

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search


class _Multiple(NamedTuple):
    factor: Expr
    value: Value


def _cite(lemma: str, times: Expr, at: dict[str, str], over: Sequence[str] = ()) -> Step:
    return {"rule": "cite", "lemma": lemma, "use": {"times": show(times), "at": at, "over": list(over)}}


def _total(multiples: Sequence[_Multiple]) -> Expr:
    return ex.add(*(ex.multiply(factor, value.formula) for factor, value in multiples))


class Summing:
    """`tags` has those of each `paths`, by its name."""

    def __init__(self, search: "Search", rows: RowSums, tags: dict[str, Tags]) -> None:
        self.search, self.rows, self.tags = search, rows, tags

    def of_paths(self, chain: Chain) -> Chain:
        # The last first, so that no step moves a part that is still to come.
        for path in reversed([path for path, node in ex.paths(chain.goal.expr) if ex.is_call(node, *self.tags)]):
            call, total = at_path(chain.goal.expr, path), at_path(chain.goal.expr, path[:-2])
            assert isinstance(call, ex.Call)
            tags = self.tags[call.head]
            at = dict(zip(arguments_of(tags), call.args, strict=True))
            weights = _cite(path_weights.lemma(self.search, chain.goal, tags), ex.number(-1), _texts(at))
            if isinstance(total, ex.Sum) and _is_over_a_row(total):
                chain = self._of_tagged(chain, path[:-2], total, tags, at, weights["lemma"])
            else:
                step = {"rule": "rewrite", "path": path, "to": show(ex.substitute(path_weights.closed_form(tags), at))}
                chain = chain.then(step, lambda side: Chain(side).then(weights).closed_by(self.search.prove))  # noqa: B023
        return chain

    def _of_tagged(self, chain: Chain, path: Path, total: ex.Sum, tags: Tags, at: dict[str, Expr], lemma: str) -> Chain:
        here, multiples = chain.goal.part(path), []
        species = ex.negate(ex.substitute(at["l"], {total.index: ex.number(0)}))
        for part in (part.at(at) for part in path_weights.parts_of(tags)):
            row = RowSum(part.row, total.upper, ex.add(species, ex.number(part.new)), part.r, part.picked)
            multiples.append(_Multiple(part.factor, self.rows.value(row, here)))
        over = (total.index, show(total.lower), show(total.upper))
        weights = _cite(lemma, ex.negate(ex.children(total.body)[0]), _texts(at), over)
        gains = [value for name, value in at.items() if name[0] == "g"]
        side = partial(self._by_citing, first=[weights], multiples=multiples, needed=gains)
        return chain.then({"rule": "rewrite", "path": path, "to": show(_total(multiples))}, side)

    def _by_citing(self, side: Goal, first: list[Step], multiples: Sequence[_Multiple], needed: list[Expr]) -> Step:
        """A lemma is cited where its bounds hold, and so do the `needed` ones."""
        try:
            steps = [
                _cite(value.lemma, ex.negate(factor), value.at)
                for factor, value in multiples
                if all(side.region.decide(side.unsolved.integer(bound)) for bound in (*needed, *value.bounds))
            ]
        except Unsettled as sign:
            return self.search.by_cases(side, sign, lambda case: self._by_citing(case, first, multiples, needed))
        chain = Chain(side)
        for step in (*first, *steps):
            chain = chain.then(step)
        return chain.closed_by(self.search.prove)

    def of_written_sums(self, chain: Chain) -> Chain:
        """So that equal sums have one name, and their products cancel. A sum that is not understood stays."""
        for path, node in reversed(list(ex.paths(chain.goal.expr))):
            if isinstance(node, ex.Sum) and _may_be_a_row_sum(node, self.tags):
                with suppress(Stuck, Abandoned, ValueError):
                    here = chain.goal.part(path)
                    shifts, multiples = zip(*self._multiples_in(here, node), strict=True)
                    require(seems_true(here.about(ex.subtract(node, _total(multiples)))), "it is not the whole row")
                    side = partial(self._by_reindexing, shift=shifts[0], multiples=multiples)
                    chain = chain.then({"rule": "rewrite", "path": path, "to": show(_total(multiples))}, side)
        return chain

    def _by_reindexing(self, side: Goal, shift: Expr, multiples: Sequence[_Multiple]) -> Step:
        """With the number of species for its index, the sum lacks only terms that are zero."""
        total = sum_at(side.expr, [0])
        try:
            is_in_order = side.region.decide(side.unsolved.integer(ex.subtract(total.upper, total.lower)) + 1)
        except Unsettled as sign:
            return self.search.by_cases(side, sign, partial(self._by_reindexing, shift=shift, multiples=multiples))
        step = {"rule": "reindex", "path": [0], "sign": 1, "plus": show(shift)}
        return self._by_citing(side, [step] if is_in_order else [], multiples, [])

    def _multiples_in(self, here: Goal, total: ex.Sum) -> Iterator[tuple[Expr, _Multiple]]:
        """Each with the index less the column of V. Raises Stuck unless each term is a polynomial times V and S."""
        name = total.index

        def marked(node: Expr) -> Expr | None:
            is_moving = ex.is_call(node, "V") and name in ex.free_names(node)
            return ex.call("unknown", *ex.children(node)[:2]) if is_moving else None

        factors = ex.children(total.body) if ex.is_call(total.body, "*") else [total.body]
        outside = [factor for factor in factors if name not in ex.free_names(factor)]
        inner = here.with_integers([name])
        body = ex.rewrite(ex.multiply(*(factor for factor in factors if factor not in outside)), marked)
        for term in inner.unsolved.expand(body).get(None, []):
            moving = sorted((f for f in term.factors if any(name in x.names for x in f.args)), key=lambda f: f.kind)
            require([(f.kind, f.exponent) for f in moving] == [("hsu_shiue", 1), ("unknown", 1)], "another sum")
            (d, column, _, _, r), (size, species) = (factor.args for factor in moving)
            fixed = (d, size, species - column, r, column - inner.ring.symbols[name])
            require(all(name not in x.names for x in fixed), "another sum")
            others = tuple(factor for factor in term.factors if factor not in moving)
            for picked, coefficient in enumerate(_in_falling_factorials(term.coefficient, name, column)):
                if coefficient:
                    factor = ex.multiply(*outside, term_formula(Term(coefficient, others)))
                    row = RowSum(formula_of(d), formula_of(size), formula_of(species - column), formula_of(r), picked)
                    value = self.rows.value(row, here)
                    if row.d in value.bounds and not here.region.implies(here.unsolved.integer(row.d)):
                        factor = ex.multiply(factor, is_nonnegative(row.d))
                    yield formula_of(inner.ring.symbols[name] - species), _Multiple(factor, value)


def _texts(values: dict[str, Expr]) -> dict[str, str]:
    return {name: show(value) for name, value in values.items()}


def _is_over_a_row(total: ex.Sum) -> bool:
    """Whether it is V(N, s) times `paths`, for s = 1..N."""
    v, *others = ex.children(total.body)
    return len(others) == 1 and ex.is_call(v, "V") and ex.children(v)[:2] == (total.upper, ex.Symbol(total.index))


def _may_be_a_row_sum(total: ex.Sum, tags: dict[str, Tags]) -> bool:
    nodes = list(ex.walk(total.body))
    is_plain = not has_counts(total) and not any(isinstance(x, ex.Sum) or ex.is_call(x, *tags) for x in nodes)
    return is_plain and any(ex.is_call(x, "V") for x in nodes) and any(ex.is_call(x, "S", "C") for x in nodes)


def _in_falling_factorials(polynomial: Rational, name: str, column: Rational) -> Iterator[Rational]:
    """Its multiple of each ff(column, q), which is its q-th difference at column 0, over q!."""
    index = polynomial.ring.symbols[name]
    require(name not in polynomial.ring.polynomial(polynomial.den).names, "the index is in a denominator")
    order = 0
    while polynomial:
        yield polynomial.substitute({name: index - column}) / polynomial.ring.constant(factorial(order))
        polynomial, order = polynomial.substitute({name: index + 1}) - polynomial, order + 1
