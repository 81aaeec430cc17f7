"""Sums of V times S as users write them. Equal ones get one name, so that their products cancel."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from math import factorial

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.counts import has_counts
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.means import MAX_DEGREE, is_nonnegative
from exactbnp.proof.kernel.rational import Rational
from exactbnp.proof.kernel.region import Unsettled
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.kernel.terms import Term, normal
from exactbnp.proof.search.chain import Abandoned, Chain
from exactbnp.proof.search.process.row_sums import Multiple, RowSum, RowSums, total_of
from exactbnp.proof.search.regions import in_the_large, seems_true
from exactbnp.proof.search.term_formulas import formula_of, term_formula
from exactbnp.proof.search.trees import Path, sum_at

_MAX_LEFT_OUT = 3
# The arguments of V: a number of individuals, and a number of species.
_Place = tuple[Rational, Rational]


def with_rows_named(rows: RowSums, chain: Chain) -> Chain:
    """A sum that is not understood stays as it is."""
    for path, total in reversed(_row_sums(chain.goal.expr)):
        with suppress(Stuck, Abandoned):
            here = chain.goal.part(path)
            shift, multiples = _read(rows, here, total)
            beyond = (ex.subtract(row.N, ex.add(row.J, row.d)) for _, row, _ in multiples)
            require(all(here.region.implies(here.unsolved.integer(x)) for x in beyond), "it may run past the row of V")
            guarded = [_zero_below_its_rows(each, here) for each in multiples]
            value = ex.add(total_of(guarded), *map(ex.negate, _left_out(total, shift, guarded, here)))
            require(seems_true(here.about(ex.subtract(total, value))), "it is not the whole row")
            side = partial(_by_reindexing, rows=rows, shift=shift, multiples=guarded)
            chain = chain.then({"rule": "rewrite", "path": path, "to": show(value)}, side)
    return chain


def from_no_individual(rows: RowSums, chain: Chain) -> Chain:
    """The library starts from one individual: its S(d, l, alpha, 1 - alpha) is S(d + 1, l + 1, alpha)."""
    for path, node in list(ex.paths(chain.goal.expr)):
        with suppress(Stuck, Abandoned):
            if ex.is_call(node, "S"):
                (d, l, alpha, r), one = ex.children(node), ex.number(1)
                require(chain.goal.part(path).scope.rational(ex.add(r, alpha)).integer == 1, "it is another number")
                to = show(ex.call("S", ex.add(d, one), ex.add(l, one), alpha))
                chain = chain.then({"rule": "rewrite", "path": path, "to": to}, rows.search.prove_or_widen)
    return chain


def without_rows_times_zero(rows: RowSums, chain: Chain) -> Chain:
    """A sum that runs past the row of V has no name. In a true claim, a factor beside it is then zero."""
    for path, _ in reversed(_row_sums(chain.goal.expr)):
        with suppress(Stuck, Abandoned):
            parent = chain.goal.part(path[:-1])
            others = parent.about(ex.replaced(parent.expr, path[-1:], ex.number(1)) if path else parent.expr)
            if ex.is_call(parent.expr, "*") and not has_row_sums(others.expr) and not others.residue:
                chain = chain.then({"rule": "rewrite", "path": path[:-1], "to": "0"}, rows.search.prove)
    return chain


def with_rows_summed(rows: RowSums, goal: Goal) -> Expr:
    """A suggestion: the value of each sum that has one."""
    expr = goal.expr
    for path, total in reversed(_row_sums(expr)):
        with suppress(Stuck):
            value = total_of(_read(rows, goal.part(path), total)[1])
            if not any(ex.is_call(node, *rows.search.library.definitions) for node in ex.walk(value)):
                expr = ex.replaced(expr, path, value)
    return expr


def has_row_sums(expr: Expr) -> bool:
    return bool(_row_sums(expr))


def _row_sums(expr: Expr) -> list[tuple[Path, ex.Sum]]:
    sums = ((path, node) for path, node in ex.paths(expr) if isinstance(node, ex.Sum) and not has_counts(node))
    innermost = ((path, node) for path, node in sums if not any(isinstance(x, ex.Sum) for x in ex.walk(node.body)))
    return [(path, node) for path, node in innermost if any(ex.is_call(x, "S", "C", "lah") for x in ex.walk(node))]


def _left_out(total: ex.Sum, shift: Expr, multiples: Sequence[Multiple], here: Goal) -> Iterator[Expr]:
    """The few terms by which the sum stops short of its row, as the formula of 2012 does."""
    for _, row, _ in multiples[:1]:
        start = ex.add(row.J, shift)
        before = here.unsolved.integer(ex.subtract(total.lower, start)).integer or 0
        after = here.unsolved.integer(ex.subtract(ex.add(start, row.d), total.upper)).integer or 0
        require(max(before, after) <= _MAX_LEFT_OUT, "it is not the whole row")
        indices = [ex.add(total.lower, ex.number(-1 - i)) for i in range(before)]
        indices += [ex.add(total.upper, ex.number(1 + i)) for i in range(after)]
        yield from (ex.substitute(total.body, {total.index: index}) for index in indices)


def _zero_below_its_rows(multiple: Multiple, here: Goal) -> Multiple:
    factor, row, value = multiple
    is_safe = row.d not in value.bounds or here.region.implies(here.unsolved.integer(row.d))
    return multiple if is_safe else Multiple(ex.multiply(factor, is_nonnegative(row.d)), row, value)


def _by_reindexing(side: Goal, rows: RowSums, shift: Expr, multiples: Sequence[Multiple]) -> Step:
    """With the number of species for its index, the sum lacks only terms that are zero."""
    total = sum_at(side.expr, [0])
    try:
        is_in_order = side.region.decide(side.unsolved.integer(ex.subtract(total.upper, total.lower)) + 1)
    except Unsettled as sign:
        return rows.search.by_cases(side, sign, partial(_by_reindexing, rows=rows, shift=shift, multiples=multiples))
    step = {"rule": "reindex", "path": [0], "sign": 1, "plus": show(shift)}
    return rows.by_citing(side, [step] if is_in_order else [], multiples, [])


def _read(rows: RowSums, here: Goal, total: ex.Sum) -> tuple[Expr, list[Multiple]]:
    """The index less the number of species, and the sum in whole rows. Raises Stuck if it is none of those."""
    name, inner = total.index, here.with_integers([total.index])
    factors = ex.children(total.body) if ex.is_call(total.body, "*") else [total.body]
    outside = [factor for factor in factors if name not in ex.free_names(factor)]
    body, multiples, shift = ex.multiply(*(x for x in factors if x not in outside)), [], None
    for (size, species), term in _without_v(rows, inner, total, body):
        (number,) = (factor for factor in term.factors if factor.kind == "hsu_shiue" and name in factor.args[1].names)
        d, column, _, _, r = number.args
        fixed = (d, size, species - column, r, column - inner.ring.symbols[name])
        require(all(name not in x.names for x in fixed), "the row moves")
        others = tuple(factor for factor in term.factors if factor != number)
        for picked, coefficient in enumerate(_in_falling_factorials(term.coefficient, name, column)):
            if coefficient:
                row = RowSum(formula_of(d), formula_of(size), formula_of(species - column), formula_of(r), picked)
                factor = ex.multiply(*outside, term_formula(Term(coefficient, others)))
                multiples.append(Multiple(factor, row, rows.value(row, here)))
        shift = formula_of(inner.ring.symbols[name] - species)
    if shift is None:
        raise Stuck("the sum is zero")
    return shift, multiples


def _without_v(rows: RowSums, inner: Goal, total: ex.Sum, body: Expr) -> Iterator[tuple[_Place, Term]]:
    """Each term over the V that leaves a polynomial times S. The user may have written a family's formula for V."""
    name, index = total.index, inner.ring.symbols[total.index]

    def marked(node: Expr) -> Expr | None:
        is_moving = ex.is_call(node, "V") and name in ex.free_names(node)
        return ex.call("unknown", *ex.children(node)[:2]) if is_moving else None

    def quotients(term: Term) -> Iterator[tuple[_Place, Term]]:
        if written := [factor for factor in term.factors if factor.kind == "unknown"]:
            size, species = written[0].args
            yield (size, species), Term(term.coefficient, tuple(f for f in term.factors if f != written[0]))
            return
        m, n, j = (inner.ring.symbols[each] for each in "mnj")
        columns = [factor.args[1] for factor in term.factors if factor.kind == "hsu_shiue"]
        for column, further, new in product(columns, range(MAX_DEGREE), range(MAX_DEGREE)):
            place = (n + m + further, j + column + new)
            with suppress(Stuck, ValueError):
                (v,) = _terms(within, rows.v_at(*map(formula_of, place)))
                yield place, normal(term.times(v.inverse()))

    def is_plain(term: Term) -> bool:
        moving = [(f.kind, f.exponent) for f in term.factors if any(name in x.names for x in f.args)]
        return moving == [("hsu_shiue", 1)] and name not in inner.ring.polynomial(term.coefficient.den).names

    lower, upper = map(inner.unsolved.integer, (total.lower, total.upper))
    within = inner.about(body, inner.region.where(index - lower, upper - index))
    for term in _terms(within, ex.rewrite(body, marked)):
        # Gnedin's V at two places may differ by a polynomial, so the plainest quotient counts.
        plain = [pair for pair in quotients(term) if is_plain(pair[1])]
        require(bool(plain), "a term is not a polynomial times V and S")
        yield min(plain, key=lambda pair: max(pair[1].coefficient.coefficients([name])))


def _terms(within: Goal, expr: Expr) -> list[Term]:
    pieces = in_the_large(within, lambda goal: replace(goal.unsolved, region=goal.region).expand(expr))
    return [term for term in map(normal, pieces.get(None, [])) if term.coefficient]


def _in_falling_factorials(polynomial: Rational, name: str, column: Rational) -> Iterator[Rational]:
    """Its multiple of each ff(column, q), which is its q-th difference at column 0, over q!."""
    index, order = polynomial.ring.symbols[name], 0
    while polynomial:
        yield polynomial.substitute({name: index - column}) / polynomial.ring.constant(factorial(order))
        polynomial, order = polynomial.substitute({name: index + 1}) - polynomial, order + 1
