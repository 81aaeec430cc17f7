"""Steps worth taking before the search: closing nested sums, special Stirling numbers, reindexing, parity."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck, require
from exactbnp.proof.kernel.expression import Expr, paths, replaced
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.region import Unsettled
from exactbnp.proof.kernel.rules import Goal, Step, apply, locate
from exactbnp.proof.search.closed_form import Solver
from exactbnp.proof.search.strategy import Abandoned, Search, after
from exactbnp.proof.search.term_formulas import formula_of
from exactbnp.proof.search.textbook_form import textbook_form

Route = Callable[[Goal], Step]
_MAX_COLUMN = 6


def product_form(part: Expr) -> Expr | None:
    """S(n, k, alpha, r) at alpha = -1 (Lah numbers) and alpha = 1. Only a guess: each use is proved."""
    if not isinstance(part, ex.Call) or part.head != "S":
        return None
    n, k, alpha, r = part.args
    if alpha not in (ex.number(-1), ex.number(1)):
        return None
    base = r if alpha == ex.number(1) else ex.add(r, k)
    return ex.multiply(ex.call("binomial", n, k), ex.call("rf", base, ex.subtract(n, k)))


def _column_form(part: Expr) -> Expr | None:
    """A fixed column of the triangle, by the explicit alternating formula. Only a guess, likewise."""
    if not isinstance(part, ex.Call) or part.head != "S" or part.args[2] == ex.number(0):
        return None
    n, column, alpha, r = part.args
    if not (isinstance(column, ex.Number) and column.value in range(1, _MAX_COLUMN + 1)):
        return None
    explicit = parse("Sum((-1)^t*rf(r - t*alpha, n)/(t!*(k - t)!), (t, 0, k))/alpha^k")
    return ex.substitute(explicit, {"n": n, "k": column, "alpha": alpha, "r": r})


def _difference_form(part: Expr) -> Expr | None:
    """An alternating sum of binomial(k, t) (r - t alpha)_n as a Stirling number. Only a guess, likewise."""
    if not isinstance(part, ex.Sum) or part.lower != ex.number(0) or not _has_variable_limit(part):
        return None
    calls = [(path, node) for path, node in paths(part.body) if isinstance(node, ex.Call)]
    rising = [(p, node) for p, node in calls if node.head == "rf" and part.index in ex.free_names(node.args[0])]
    binomial = ex.call("binomial", part.upper, ex.Symbol(part.index))
    if len(rising) != 1 or binomial not in ex.walk(part.body):
        return None
    path, (base, n) = rising[0][0], rising[0][1].args
    if part.index in ex.free_names(n):
        return None
    r, second = (ex.substitute(base, {part.index: ex.number(t)}) for t in (0, 1))
    values = {"n": n, "k": part.upper, "alpha": ex.subtract(r, second), "r": r}
    beside = ex.substitute(replaced(part.body, path, ex.number(1)), {part.index: ex.number(0)})
    return ex.multiply(beside, ex.substitute(parse("alpha^k*k!*S(n, k, alpha, r)"), values))


def _guess(part: Expr) -> Expr | None:
    return product_form(part) or _column_form(part) or _difference_form(part)


def _sums(expr: Expr) -> list[ex.Sum]:
    return [node for node in ex.walk(expr) if isinstance(node, ex.Sum)]


def _entangled(expr: Expr) -> list[list[int]]:
    """The ways to the sums that stand inside a sum, a function or a power, or that multiply another sum."""
    found = []
    for path, part in paths(expr):
        bearers = [i for i, child in enumerate(ex.children(part)) if _sums(child)]
        if isinstance(part, ex.Call) and (part.head == "+" or (part.head == "*" and len(bearers) < 2)):
            continue
        for i in bearers:
            inner = paths(ex.children(part)[i], (*path, i))
            # A sum of constant length is written out by the checker.
            found += [p for p, node in inner if isinstance(node, ex.Sum) and _has_variable_limit(node)]
    return found


def _has_variable_limit(node: ex.Sum) -> bool:
    return bool(ex.free_names(node.lower) | ex.free_names(node.upper))


def routes(goal: Goal, search: Search) -> Iterator[Route]:
    """Ways to prove the goal, the likeliest first."""
    special = any(map(product_form, ex.walk(goal.expr)))
    floors = [node for node in ex.walk(goal.expr) if isinstance(node, ex.Call) and node.head == "floor"]
    variables = [name for name in goal.names if name in goal.region.ring.integers]
    if halved := [name for name in variables if any(name in ex.free_names(node) for node in floors)]:
        yield partial(_by_parity, names=halved, search=search)
    if special:
        yield partial(_by_steps, candidates=_rewrites, search=search)
    yield search.prove_or_widen
    if not special and (_entangled(goal.expr) or any(map(_guess, ex.walk(goal.expr)))):
        yield partial(_by_steps, candidates=_rewrites, search=search)
    if _entangled(goal.expr):
        yield partial(_by_steps, candidates=_collapses, search=search)
    if len(_sums(goal.expr)) > 1:
        yield partial(_by_aligning, search=search)
    if not floors and any(node == ex.number(2) for node in ex.walk(goal.expr)):
        yield from (partial(_by_parity, names=[name], search=search) for name in variables)


def by_last_factor(goal: Goal, search: Search) -> Step:
    """Show that the last factor of a product is zero by itself."""
    step: Step = {"rule": "rewrite", "path": [len(ex.children(goal.expr)) - 1], "to": "0"}
    factor, rest = apply(goal, step)
    for route in routes(factor, search):
        with suppress(Stuck, Abandoned):
            return step | {"then": [route(factor), search.prove(rest)]}
    raise Stuck("the last factor is not shown to be zero")


def _by_parity(goal: Goal, names: list[str], search: Search) -> Step:
    if not names:
        return search.prove_or_widen(goal)
    step: Step = {"rule": "change", "variable": names[0], "times": 2, "plus": "0"}
    return step | {"then": [_by_parity(case, names[1:], search) for case in apply(goal, step)]}


def _rewritings(goal: Goal) -> Iterator[tuple[list[int], Expr]]:
    for path, part in paths(goal.expr):
        if (new := _guess(part)) is not None:
            yield path, new
    for path in _entangled(goal.expr):
        inner = locate(goal, path)
        with suppress(Stuck):
            for solution in Solver().solutions(inner):
                value = textbook_form(solution.terms, inner.region)
                yield path, value
                # A factor beside the sum may be what makes the value right where the sum is empty.
                yield path[:-1], replaced(locate(goal, path[:-1]).expr, path[-1:], value)


def _rewrites(goal: Goal) -> Iterator[Step]:
    return ({"rule": "rewrite", "path": path, "to": show(new)} for path, new in _rewritings(goal))


def _collapses(goal: Goal) -> Iterator[Step]:
    """If a claim gives a nested sum up to n + c for every n, then the claim itself gives the antidifference."""
    for path, part in paths(goal.expr):
        if not isinstance(part, ex.Sum) or not _sums(part.body):
            continue
        rest, beside = replaced(goal.expr, path, ex.number(0)), _cofactor(goal.expr, path)
        for name in sorted(ex.free_names(part.upper) - ex.free_names(ex.add(part.body, part.lower))):
            gap = goal.unsolved.integer(ex.subtract(part.upper, ex.Symbol(name)))
            if beside and name not in gap.names:
                earlier = {name: ex.add(ex.Symbol(part.index), formula_of(-gap - 1))}
                term = ex.substitute(ex.divide(ex.negate(rest), beside), earlier)
                yield {"rule": "collapse", "path": path, "antidifference": show(term)}


def _cofactor(expr: Expr, path: list[int]) -> Expr | None:
    """What multiplies the part at `path`, if only sums and products lead to it."""
    factors: list[Expr] = []
    for position in path:
        if not isinstance(expr, ex.Call) or expr.head not in "+*":
            return None
        factors += [arg for i, arg in enumerate(expr.args) if i != position and expr.head == "*"]
        expr = expr.args[position]
    return ex.multiply(*factors)


def _by_cases(goal: Goal, sign: Unsettled, route: Route) -> Step:
    """Take the same route on each side of a sign that the region leaves open."""
    step: Step = {"rule": "cases", "form": show(formula_of(sign.form))}
    return step | {"then": [route(case) for case in apply(goal, step)]}


def _by_steps(goal: Goal, candidates: Callable[[Goal], Iterator[Step]], search: Search) -> Step:
    """Take each of the steps whose lemma can be proved, then search."""
    try:
        for step in candidates(goal):
            lemma, rest = apply(goal, step)
            try:
                proof = search.prove_or_widen(lemma)
            except (Stuck, Abandoned):
                continue
            return step | {"then": [proof, _by_steps(rest, candidates, search)]}
    except Unsettled as sign:
        return _by_cases(goal, sign, partial(_by_steps, candidates=candidates, search=search))
    return search.prove_or_widen(goal)


def _alignment(goal: Goal, path: list[int], total: ex.Sum) -> Step | None:
    """The change of index after which the first V, c or S that moves does so as index + parameters + a constant."""
    summand = locate(goal, [*path, 0])
    ring, calls = goal.region.ring, [node for node in ex.walk(total.body) if isinstance(node, ex.Call)]
    for argument in (arg for head in (*ex.ABSTRACT, "S") for node in calls if node.head == head for arg in node.args):
        value = summand.unsolved.rational(argument)
        value = value.substitute({name: ring.constant(0) for name in value.names.difference(ring.integers)})
        sign = value.form[ring.integers.index(total.index)] if value.form else 0
        if sign in (1, -1):
            plus = ring.symbols[total.index] - (value - value.offset) * sign
            step: Step = {"rule": "reindex", "path": path, "sign": sign, "plus": show(formula_of(plus))}
            return step if plus or sign < 0 else None
    return None


def _by_aligning(goal: Goal, search: Search, moved: bool = False) -> Step:
    """Reindex sums that differ by a reflection or a variable shift."""
    try:
        for path, part in paths(goal.expr):
            if isinstance(part, ex.Sum) and (step := _alignment(goal, path, part)):
                return step | {"then": [_by_aligning(after(goal, [step]), search, True)]}
    except Unsettled as sign:
        return _by_cases(goal, sign, partial(_by_aligning, search=search, moved=True))
    require(moved, "no sum can be reindexed")
    return search.prove_or_widen(goal)
