"""Steps worth taking before the search: closing inner sums, special Stirling numbers, even and odd."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from exactbnp.proof import expression as ex
from exactbnp.proof.budget import Stuck
from exactbnp.proof.closed_form import Solver
from exactbnp.proof.expression import Expr
from exactbnp.proof.parser import parse
from exactbnp.proof.presentation import present
from exactbnp.proof.printer import show
from exactbnp.proof.region import Unsettled
from exactbnp.proof.rules import Goal, Step, apply, locate, replaced
from exactbnp.proof.search import Abandoned, Search
from exactbnp.proof.spelling import spell

Route = Callable[[Goal], Step]
_MAX_COLUMN = 6


def paths(expr: Expr, path: tuple[int, ...] = ()) -> Iterator[tuple[list[int], Expr]]:
    """Every part with the way to it, children first."""
    for position, child in enumerate(ex.children(expr)):
        yield from paths(child, (*path, position))
    yield list(path), expr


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
        yield partial(_by_rewriting, search=search)
    yield search.prove_or_widen
    if not special and (_entangled(goal.expr) or any(map(_column_form, ex.walk(goal.expr)))):
        yield partial(_by_rewriting, search=search)
    if not floors and any(node == ex.number(2) for node in ex.walk(goal.expr)):
        yield from (partial(_by_parity, names=[name], search=search) for name in variables)


def _by_parity(goal: Goal, names: list[str], search: Search) -> Step:
    if not names:
        return search.prove_or_widen(goal)
    step: Step = {"rule": "change", "variable": names[0], "times": 2, "plus": "0"}
    return step | {"then": [_by_parity(case, names[1:], search) for case in apply(goal, step)]}


def _rewritings(goal: Goal) -> Iterator[tuple[list[int], Expr]]:
    for path, part in paths(goal.expr):
        if (new := product_form(part) or _column_form(part)) is not None:
            yield path, new
    for path in _entangled(goal.expr):
        inner = locate(goal, path)
        with suppress(Stuck):
            for solution in Solver().solutions(inner):
                value = present(solution.terms, inner.region)
                yield path, value
                # A factor beside the sum may be what makes the value right where the sum is empty.
                yield path[:-1], replaced(locate(goal, path[:-1]).expr, path[-1:], value)


def _by_rewriting(goal: Goal, search: Search) -> Step:
    try:
        for path, new in _rewritings(goal):
            step: Step = {"rule": "rewrite", "path": path, "to": show(new)}
            lemma, rest = apply(goal, step)
            try:
                proof = search.prove_or_widen(lemma)
            except (Stuck, Abandoned):
                continue
            return step | {"then": [proof, _by_rewriting(rest, search)]}
    except Unsettled as sign:
        step = {"rule": "cases", "form": show(spell(sign.form))}
        return step | {"then": [_by_rewriting(case, search) for case in apply(goal, step)]}
    return search.prove_or_widen(goal)
