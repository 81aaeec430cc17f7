"""The rule for the sample's counts: a polynomial in them is zero if each of its coefficients is. Trusted.

The rule knows two facts: the c(i) add up to j, and the i c(i) to n. So c(i) is 0 unless 1 <= i <= n - j + 1.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, pairwise, permutations, product
from typing import NamedTuple

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import require, tick
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.region import Region, Unsettled, integer_form
from exactbnp.proof.kernel.rules import Step, apply, fields, formula

MAX_DEGREE = 6
MAX_TERMS = 5000
_ONE, _N, _J = ex.number(1), ex.Symbol("n"), ex.Symbol("j")


class CountTerm(NamedTuple):
    """`weight` times c at each of the `sizes`, where all `guards` are nonnegative, summed over the `running` names.

    In a finished term the sizes are the first few of `size_names`, and only they run.
    """

    weight: Expr
    sizes: tuple[Expr, ...] = ()
    guards: tuple[Expr, ...] = ()
    running: tuple[str, ...] = ()

    def substituted(self, values: Mapping[str, Expr]) -> "CountTerm":
        weight, sizes, guards = (
            tuple(ex.substitute(part, values) for part in parts) for parts in ([self.weight], self.sizes, self.guards)
        )
        return CountTerm(weight[0], sizes, guards, self.running)


def size_names(goal: Goal, degree: int) -> list[str]:
    return [ex.fresh_name(f"size{place + 1}", set(goal.ring.names)) for place in range(degree)]


def has_counts(expr: Expr) -> bool:
    return any(ex.is_call(node, "c") for node in ex.walk(expr))


def _multiplied_out(goal: Goal, serial: Iterator[int]) -> list[CountTerm]:
    expr, parts = goal.expr, ex.children(goal.expr)
    if not has_counts(expr):
        return [CountTerm(expr)]
    if ex.is_call(expr, "c") and not has_counts(parts[0]):
        return [CountTerm(_ONE, parts)]
    if ex.is_call(expr, "+"):
        return [term for part in parts for term in _multiplied_out(goal.about(part), serial)]
    if isinstance(expr, ex.Sum):
        # No formula can have this name, and `part` makes sure that the limits are not reversed.
        name, terms = f"@{next(serial)}", []
        within = (ex.subtract(ex.Symbol(name), expr.lower), ex.subtract(expr.upper, ex.Symbol(name)))
        for inner in _multiplied_out(goal.part([0]), serial):
            term = inner.substituted({expr.index: ex.Symbol(name)})
            terms.append(term._replace(guards=term.guards + within, running=(*term.running, name)))
        # What multiplies an empty sum must be defined too.
        length = goal.scope.integer(ex.subtract(expr.upper, expr.lower)) + 1
        return terms if goal.region.implies(length - 1) else [*terms, CountTerm(ex.number(0))]
    if isinstance(expr, ex.Call) and expr.head in ("^", "rf", "ff", "binomial") and isinstance(parts[1], ex.Number):
        require(parts[1].value in range(1, MAX_DEGREE + 1), "the counts c(i) do not enter as a small polynomial")
        step, scale = {"^": 0, "rf": 1}.get(expr.head, -1), ex.divide(_ONE, ex.call("factorial", parts[1]))
        factors = (ex.add(parts[0], ex.number(step * t)) for t in range(int(parts[1].value)))
        parts = (*factors, scale if expr.head == "binomial" else _ONE)
    else:
        require(ex.is_call(expr, "*"), "the counts c(i) do not enter as a polynomial")
    terms = [CountTerm(_ONE)]
    for others in (_multiplied_out(goal.about(part), serial) for part in parts):
        require(len(terms) * len(others) <= MAX_TERMS, "the counts multiply out to too many terms")
        terms = [
            CountTerm(ex.multiply(a.weight, b.weight), a.sizes + b.sizes, a.guards + b.guards, a.running + b.running)
            for a in terms
            for b in others
        ]
        require(all(len(t.sizes) <= MAX_DEGREE for t in terms), "the counts c(i) do not enter as a small polynomial")
    return terms


def _finished(term: CountTerm, goal: Goal) -> list[CountTerm]:
    """Change the running names so that the sizes are among them, and sum over the others."""
    sizes = size_names(goal, len(term.sizes))
    wide = goal.with_integers((*sizes, *term.running))

    def solved(form: Expr, name: str) -> tuple[int, Expr]:
        """The slope of an affine form in the name; and if that is 1 or -1, the value at which the form is zero."""
        slope = integer_form(wide.unsolved.integer(form))[wide.ring.integers.index(name)]
        return slope, ex.multiply(ex.number(-slope), ex.substitute(form, {name: ex.number(0)}))

    for place, size in enumerate(sizes):
        gap = ex.subtract(ex.Symbol(size), term.sizes[place])
        if name := next((name for name in term.running if solved(gap, name)[0] in (1, -1)), None):
            others = tuple(other for other in term.running if other != name)
            term = term.substituted({name: solved(gap, name)[1]})._replace(running=others)
        else:
            term = term._replace(guards=(*term.guards, gap, ex.negate(gap)))
    terms = [term._replace(sizes=tuple(map(ex.Symbol, sizes)), running=())]
    for name in term.running:
        terms = [new for each in terms for new in _summed(each, name, [solved(form, name) for form in each.guards])]
    return terms


def _summed(term: CountTerm, name: str, bounds: list[tuple[int, Expr]]) -> Iterator[CountTerm]:
    """One term for each lower limit that can be the first greatest, and each upper one that can be the first least."""
    require(all(abs(slope) <= 1 for slope, _ in bounds), "the limits of a sum over counts have a slope above 1")
    lows, highs = ([end for slope, end in bounds if slope == sign] for sign in (1, -1))
    require(bool(lows and highs), "a sum over counts has no end")
    free = [
        ex.substitute(form, {name: _ONE}) for form, (slope, _) in zip(term.guards, bounds, strict=True) if not slope
    ]
    index = ex.fresh_name("u", ex.free_names(ex.call("+", term.weight, *term.guards)))
    for (a, low), (b, high) in product(enumerate(lows), enumerate(highs)):
        tick()
        guards = [ex.add(ex.subtract(low, other), ex.number(-(i < a))) for i, other in enumerate(lows)]
        guards += [ex.add(ex.subtract(other, high), ex.number(-(i < b))) for i, other in enumerate(highs)]
        total = ex.Sum(ex.substitute(term.weight, {name: ex.Symbol(index)}), index, low, high)
        yield CountTerm(total, term.sizes, (*free, *guards, ex.subtract(high, low)))


def terms_of(goal: Goal) -> list[CountTerm]:
    return [finished for term in _multiplied_out(goal, count()) for finished in _finished(term, goal)]


def zero_terms(goal: Goal, record: object) -> list[CountTerm]:
    """The sum of (plus + times i) c(i) over the last size is plus j + times n. Here is the difference."""
    degree, texts, *slopes = fields(record, degree=int, guards=list, plus=str, times=str)
    require(1 <= degree <= MAX_DEGREE, "no such degree")
    plus, times, *guards = (formula(text, goal.theory) for text in (*slopes, *texts))
    *others, last = map(ex.Symbol, size_names(goal, degree))
    parts = ex.call("+", plus, times, *guards)
    require(not has_counts(parts), "a multiple of a total holds a count")
    require(ex.free_names(parts) <= {*goal.ring.names, *size_names(goal, degree - 1)}, "a multiple depends on the size")
    return [
        CountTerm(ex.negate(ex.add(plus, ex.multiply(times, last))), (*others, last), tuple(guards)),
        CountTerm(ex.add(ex.multiply(plus, _J), ex.multiply(times, _N)), tuple(others), tuple(guards)),
    ]


def with_sizes(goal: Goal, degree: int) -> Goal:
    """On the sizes that a sample can have."""
    sizes = size_names(goal, degree)
    wide = goal.with_integers(sizes)
    n, j, *each = (wide.ring.symbols[name] for name in ("n", "j", *sizes))
    return wide.about(goal.expr, wide.region.where(*(bound for i in each for bound in (i - 1, n - j + 1 - i, n - i))))


def _coefficients(goal: Goal, region: Region, terms: Sequence[CountTerm], kept: list[Expr]) -> Iterator[Goal]:
    """The sum of the weights, in each case that the guards make."""
    for place, term in enumerate(terms):
        tick()
        forms = list(map(goal.unsolved.integer, term.guards))
        try:
            kept = (
                [*kept, term.weight] if not region.where(*forms).is_empty and all(map(region.decide, forms)) else kept
            )
        except Unsettled as sign:
            for side in (-sign.form - 1, sign.form):
                yield from _coefficients(goal, region.where(side), terms[place:], kept)
            return
    if kept and not region.is_empty:
        yield goal.about(ex.add(*kept), region)


def _by_counts(goal: Goal, step: Step) -> list[Goal]:
    """For each degree, the coefficient of c(i1) c(i2) ... with i1 <= i2 <= ..., from all orders of the sizes."""
    (totals,) = fields({name: x for name, x in step.items() if name not in ("rule", "then")}, totals=list)
    terms, goals = [*terms_of(goal), *(term for record in totals for term in zero_terms(goal, record))], list[Goal]()
    for degree in sorted({len(term.sizes) for term in terms}):
        wide, sizes = with_sizes(goal, degree), size_names(goal, degree)
        rising = (wide.ring.symbols[b] - wide.ring.symbols[a] for a, b in pairwise(sizes))
        orders = [dict(zip(sizes, map(ex.Symbol, order), strict=True)) for order in permutations(sizes)]
        alike = [term.substituted(order) for term in terms if len(term.sizes) == degree for order in orders]
        goals += _coefficients(wide, wide.region.where(*rising), alike, [])
    return goals


def apply_to_sample(goal: Goal, step: Step) -> list[tuple[Goal, bool]]:
    """`apply` where c is the sample's. With each new goal, whether that is still so; if not, c may be anything.

    No other rule is allowed here, since one that moves n or j would leave the sample behind.
    """
    if step.get("rule") == "counts":
        return [(coefficient, False) for coefficient in _by_counts(goal, step)]
    require(step.get("rule") in ("cases", "rewrite"), "a claim about the process must come to the rule for counts")
    first, second = apply(goal, step)
    require(step["rule"] == "cases" or not has_counts(first.expr), "a part with counts cannot be rewritten")
    return [(first, step["rule"] == "cases"), (second, True)]
