"""The search for a proof. It takes each step through the checker's own rules, and needs no trust."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, product
from math import inf

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.checker import MAX_PROOF_DEPTH
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.rational import Rational
from exactbnp.proof.kernel.region import Region, Unsettled, integer_form
from exactbnp.proof.kernel.rules import Goal, Step, apply
from exactbnp.proof.kernel.terms import INDEX, Factor, Span, Term, at_edges, inside, normal
from exactbnp.proof.search.telescoping import Relation, Shift, ratio
from exactbnp.proof.search.term_formulas import formula_of, term_formula

MAX_ORDER = 5
MAX_GOALS = 1500
# Inductions and telescopings along one branch.
MAX_MOVES = 7
# While sums remain, each induction makes the goal much larger.
MAX_MOVES_BEFORE_INDUCTION = 2
THIN, WIDE = 3, 128

# How far each variable steps back.
Back = dict[str, int]
Operator = list[tuple[Rational, Back]]


class Abandoned(Exception):
    """No other route can help: the goal fails at a single point, or too many goals were tried."""


def free_variables(goal: Goal) -> list[str]:
    """The integers that are not fixed by the others, those in the limits of sums first."""
    names = [n for n in goal.names if n in goal.region.ring.integers and n not in goal.region.solved]
    uppers = {name for span in goal.residue if span for name in span[1].names}
    lengths = [integer_form(span[1] - span[0]) for span in goal.residue if span]
    slopes = dict(zip(goal.region.ring.integers, zip(*lengths, strict=True), strict=False))

    def rank(name: str) -> tuple[bool, ...]:
        # In a sum up to m - k, it is m that makes the sum grow.
        return not any(slopes.get(name, ())), max(slopes.get(name, (0,))) <= 0, name not in uppers

    return sorted(names, key=rank)


def shift_of(goal: Goal, back: Back) -> Shift:
    return {name: goal.region.ring.symbols[name] - distance for name, distance in back.items()}


def sums_of(goal: Goal) -> dict[tuple[Rational, Rational], list[Term]]:
    return {span: terms for span, terms in goal.residue.items() if span}


def _lengths(goal: Goal) -> Iterator[Rational]:
    """upper - lower for each outer sum of variable length."""
    for node in ex.walk(goal.expr):
        with suppress(Stuck):
            if isinstance(node, ex.Sum):
                length = goal.unsolved.integer(ex.subtract(node.upper, node.lower))
                yield from [length] if length.names else []


def _detours(goal: Goal) -> Iterator[list[Step]]:
    """Widen the region; or first make the length of a sum a variable of its own, as in m = k + d."""
    if step := widening(goal):
        yield [step]
    rows = list(map(goal.region.ring.from_form, goal.region.rows))
    for node in (node for node in ex.walk(goal.expr) if isinstance(node, ex.Call) and node.head == "S"):
        with suppress(Stuck):
            # An induction on k in S(n, k + 1) must start from column 0.
            column = goal.unsolved.integer(node.args[1])
            lowered = [column if ((column - row).integer or 0) > 0 else row for row in rows]
            if lowered != rows:
                yield [{"rule": "widen", "forms": [show(formula_of(row)) for row in lowered]}]
                break
    for length in dict.fromkeys(_lengths(goal)):
        for name in (name for name in reversed(goal.names) if name in length.names and len(length.names) > 1):
            plus = goal.region.ring.symbols[name] - length + length.offset
            if name not in plus.names:
                change: Step = {"rule": "change", "variable": name, "times": 1, "plus": show(formula_of(plus))}
                yield [step for step in (change, widening(after(goal, [change]))) if step]


def after(goal: Goal, steps: list[Step]) -> Goal:
    """The goal that is left by steps that each leave one."""
    for step in steps:
        (goal,) = apply(goal, step)
    return goal


def _chained(steps: list[Step], proof: Step) -> Step:
    for step in reversed(steps):
        proof = step | {"then": [proof]}
    return proof


def widening(goal: Goal) -> Step | None:
    """Drop the hypotheses that tie variables together, if any: an induction may need to start beyond them."""
    region, ring = goal.region, goal.region.ring
    rows = [row for row in map(ring.from_form, region.rows) if row.names]
    forms = [row for row in rows if len(row.names) == 1 and row.num.leading_coefficient() > 0]
    forms += [form for length in _lengths(goal) for form in (length, length + 1) if region.implies(form)]
    wider = Region(ring).where(*forms)
    if all(map(wider.implies, rows)):
        return None
    return {"rule": "widen", "forms": [show(formula_of(ring.from_form(row))) for row in wider.rows]}


class Search:
    """`failures` lists the regions on which nothing worked: likely places for a counterexample."""

    def __init__(self) -> None:
        self.failures: list[Region] = []
        self.goals = 0
        self._relations: dict[object, Relation] = {}

    def prove(self, goal: Goal, moves: int = 0, depth: int = 0) -> Step:
        """A proof tree. Raises Stuck, with the reason, if none is found."""
        self.goals += 1
        if self.goals > MAX_GOALS or depth >= MAX_PROOF_DEPTH - 10:
            raise Abandoned("the search met too many cases")
        try:
            return self._attempt(goal, moves, depth)
        except Unsettled as sign:
            form = sign.form.substitute(goal.region.solved)
        except Stuck:
            self.failures.append(goal.region)
            raise
        require(INDEX not in form.names, "a sign changes inside a sum")
        step: Step = {"rule": "cases", "form": show(formula_of(form))}
        # The low side first: it is cheap, and it is where a false claim usually fails.
        low, high = (self.prove(case, moves, depth + 1) for case in reversed(apply(goal, step)))
        return step | {"then": [high, low]}

    def prove_or_widen(self, goal: Goal) -> Step:
        try:
            return self.prove(goal)
        except (Stuck, Abandoned):
            for steps in _detours(goal):
                with suppress(Stuck, Abandoned):
                    return _chained(steps, self.prove(after(goal, steps)))
            raise

    def _attempt(self, goal: Goal, moves: int, depth: int) -> Step:
        if not goal.residue:
            return {"rule": "zero", "then": []}
        if not free_variables(goal) and not sums_of(goal):
            self.failures.append(goal.region)
            raise Abandoned("the two sides could not be matched at a single point")
        _bisect(goal.region, THIN)
        reason = "no recurrence was found for the sum" if sums_of(goal) else "the terms do not cancel"
        for steps in self._moves(goal, moves) if moves < MAX_MOVES else ():
            rest = after(goal, steps)
            try:
                return _chained(steps, self.prove(rest, moves + 1, depth + len(steps)))
            except Stuck as failure:
                reason = str(failure)
        _bisect(goal.region, WIDE)
        raise Stuck(reason)

    def _moves(self, goal: Goal, moves: int) -> Iterator[list[Step]]:
        if not sums_of(goal):
            _split_at_edges(goal)
        elif steps := clippings(goal) or self.telescopings(goal):
            yield steps
            return
        elif moves > MAX_MOVES_BEFORE_INDUCTION:
            return
        for operator in self._operators(goal):
            if step := _induction(goal, operator):
                yield [step]

    def relation(self, goal: Goal, backs: list[Back]) -> Relation | None:
        summands = list(sums_of(goal).values())
        has_stirling = any(f.kind == "S" for terms in summands for term in terms for f in term.factors)
        for lift in (0, 1) if has_stirling and not backs else (0,):
            key = (tuple(map(tuple, summands)), repr(backs), lift)
            if key not in self._relations:
                self._relations[key] = Relation(summands, [shift_of(goal, back) for back in backs], lift)
            if self._relations[key].exists:
                return self._relations[key]
        return None

    def telescopings(self, goal: Goal) -> list[Step]:
        """Steps that remove every sum, or none."""
        relation = self.relation(goal, [])
        if relation is None:
            return []
        steps = [_telescoping(goal, *pair) for pair in zip(sums_of(goal), relation.antidifferences(), strict=True)]
        return steps if all(steps) else []

    def recurrences(self, goal: Goal, orders: range) -> Iterator[Operator]:
        """For each variable, the shortest recurrence that leaves of the sums only terms."""
        variables = free_variables(goal)
        for order in orders:
            for name in list(variables):
                backs = [{name: distance} for distance in range(1, order + 1)]
                if relation := self.relation(goal, backs):
                    variables.remove(name)
                    yield list(zip(relation.multipliers, backs, strict=True))

    def _operators(self, goal: Goal) -> Iterator[Operator]:
        terms = goal.residue.get(None, [])
        if sums_of(goal):
            short = False
            for operator in self.recurrences(goal, range(1, 3)):
                short = True
                yield operator
            yield from _stirling_operators(goal, terms)
            for first, second in combinations(free_variables(goal), 2):
                backs = [{first: 1}, {second: 1}, {first: 1, second: 1}]
                if not short and (relation := self.relation(goal, backs)):
                    yield list(zip(relation.multipliers, backs, strict=True))
            if not short:
                yield from self.recurrences(goal, range(3, MAX_ORDER + 1))
        elif any(factor.kind == "S" for term in terms for factor in term.factors):
            yield from _stirling_operators(goal, terms)
        elif len(terms) > 1:
            yield from _term_operators(goal, terms)


def _bisect(region: Region, width: int) -> None:
    """Ask for two cases if the region is at most `width` wide in some direction."""
    for row in map(region.ring.from_form, region.rows):
        low, high = region.minimum(row), -region.minimum(-row)
        if 0 < high - low <= width:
            region.decide(row - int(low + high + 1) // 2)


def _split_at_edges(goal: Goal) -> None:
    """Ask for cases where a term that did not cancel may vanish, or meet an edge of its triangle."""
    region, left = goal.region, {f.args for term in goal.residue[None] for f in term.factors}
    for term in goal.stretches[None]:
        for kind, args, exponent in term.factors:
            if kind == "gamma" and exponent < 0 and args[0].form and (args[0] - args[0].offset + 1,) in left:
                region.decide(args[0] - 1)
    for term in goal.residue[None]:
        for n, k, *_ in (factor.args for factor in term.factors if factor.kind == "S"):
            for form in (k, n - k, k - 1, n - k - 1):
                region.decide(form)


def _supports(term: Term) -> Iterator[Rational]:
    """Forms that must be nonnegative for the term to be nonzero."""
    for kind, args, exponent in term.factors:
        if kind == "gamma" and exponent < 0 and args[0].form:
            yield args[0] - 1
        if kind == "S":
            yield from (args[1], args[0] - args[1])


def clippings(goal: Goal) -> list[Step]:
    """Cut a sum where a long stretch of zeros starts. Telescoping with G = 0 does nothing but cut."""
    region, index = goal.region, goal.region.ring.symbols[INDEX]
    for start, stop in sums_of(goal):
        within, supports = inside(region, (start, stop)), []
        for term in (edge for raw in goal.stretches[start, stop] for edge in at_edges(raw, within)):
            supports.append({form - form.offset: form.offset for form in _supports(term)})
        for linear in dict.fromkeys(linear for support in supports for linear in support):
            form = linear + max(support[linear] for support in supports if linear in support)
            cut, end = (index - form, start) if INDEX not in (index - form).names else (index + form + 1, stop)
            if INDEX in cut.names or (cut - end).integer is not None:
                continue
            short = (cut - start).integer is not None or (stop - cut).integer is not None
            if not short and not all(linear in support for support in supports):
                continue
            test = region.decide if short else region.implies
            if test(cut - start) and test(stop - cut):
                long = (cut, stop) if (cut - start).integer is not None else (start, cut)
                return [_telescope_step(goal, ex.number(0), *long)]
    return []


def _telescope_step(goal: Goal, term: ex.Expr, start: Rational, stop: Rational) -> Step:
    limits = {"lower": show(formula_of(start)), "upper": show(formula_of(stop - 1))}
    return {"rule": "telescope", "index": index_name(goal), **limits, "antidifference": show(term)}


def index_name(goal: Goal) -> str:
    return ex.fresh_name("l", set(goal.names))


def _induction(goal: Goal, operator: Operator) -> Step | None:
    """The step, if the earlier points belong to the claim and the multipliers have no pole."""
    region, uses = goal.region, []
    for multiplier, back in reversed([use for use in operator if use[0]]):
        shift = shift_of(goal, back)
        tied = {name: (value - value.substitute(shift)).integer or 0 for name, value in region.solved.items()}
        back = back | {name: distance for name, distance in tied.items() if distance}
        if min(back.values()) < 0 or any(goal.whole.minimum(region.ring.symbols[n]) == -inf for n in back):
            return None
        rows = [region.ring.from_form(row).substitute(shift_of(goal, back)) for row in goal.whole.rows]
        if any(region.implies(-row - 1) for row in rows) or not all(map(region.decide, rows)):
            return None
        if not region.is_nonzero(region.ring.polynomial(multiplier.den)):
            return None
        uses.append({"times": show(formula_of(multiplier)), "back": back})
    return {"rule": "induct", "uses": uses[::-1]} if uses else None


def _telescoping(goal: Goal, span: Span, antidifference: list[Term]) -> Step:
    """Telescope over as much of the span as is free of poles. The rest is written out."""
    assert span is not None
    index = index_name(goal)
    term = ex.add(*(term_formula(term, index) for term in antidifference))
    for low, high in sorted(product(range(4), repeat=2), key=sum):
        start, stop = span[0] + low, span[1] - high
        try:
            goal.scope.expand(ex.Sum(term, index, formula_of(start), formula_of(stop)))
        except Unsettled:
            raise
        except Stuck:
            continue
        if goal.region.decide(stop - start):
            return _telescope_step(goal, term, start, stop)
    return {}


def _term_operators(goal: Goal, terms: list[Term]) -> Iterator[Operator]:
    """A first-order recurrence of one term. It finds what the normal form misses, such as duplication."""
    term = max(terms, key=lambda term: len(term.factors))
    used = {name for factor in term.factors for arg in factor.args for name in arg.names}
    for name in free_variables(goal):
        if name in used and (quotient := ratio(term, shift_of(goal, {name: 1}))):
            yield [(-(quotient**-1), {name: 1})]


def _stirling_operators(goal: Goal, terms: list[Term]) -> Iterator[Operator]:
    """The recurrence of a Stirling number outside the sums, carried over to the whole goal."""
    bare = [(term, f) for term in terms for f in term.factors if f.kind == "S" and f.exponent == 1]
    # One number for each triangle: the one that is furthest from an edge.
    bare.sort(key=lambda pair: _distance_from_edge(pair[1]))
    chosen = reversed({pair[1].args[2:]: pair for pair in bare}.values())
    # A triangle with a single number goes first, since its recurrence removes it.
    counts = Counter(number.args[2:] for _, number in bare)
    for term, number in sorted(chosen, key=lambda pair: counts[pair[1].args[2:]] > 1):
        yield _stirling_operator(goal, term, number)


def _stirling_operator(goal: Goal, term: Term, number: Factor) -> Operator:
    n, k, alpha, r = number.args
    cofactor = normal(Term(term.coefficient, tuple(f for f in term.factors if f != number)))
    names = [name for name in free_variables(goal) if name in n.names | k.names][:4]
    operator = []
    for column, weight in ((k - 1, n.ring.constant(1)), (k, n - 1 + r - k * alpha)):
        for distances in sorted(product(range(3), repeat=len(names)), key=sum):
            back = {name: distance for name, distance in zip(names, distances, strict=True) if distance}
            shift = shift_of(goal, back)
            if tuple(arg.substitute(shift) for arg in number.args) == (n - 1, column, alpha, r):
                if quotient := ratio(cofactor, shift):
                    operator.append((-weight / quotient, back))
                break
    return operator


def _distance_from_edge(number: Factor) -> int:
    n, k = number.args[:2]
    return k.integer or (n - k).integer or 0
