"""Ways into a proof that differ from the start: residues of an integer, special Stirling numbers, reindexing."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from math import lcm

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.region import Unsettled
from exactbnp.proof.kernel.rules import MAX_MODULUS, Step, apply
from exactbnp.proof.search.chain import Abandoned, Chain, Route
from exactbnp.proof.search.divisors import dividing_calls, without_dividing_calls
from exactbnp.proof.search.edges import learn_zeros
from exactbnp.proof.search.regions import shadow
from exactbnp.proof.search.strategy import Search
from exactbnp.proof.search.term_formulas import text_of
from exactbnp.proof.search.trees import at_path, counting_names, sum_paths

# S(n, k, alpha, r) is a product at these alpha.
_PRODUCT_FORMS = {-1: parse("binomial(n, k)*rf(r + k, n - k)"), 1: parse("binomial(n, k)*rf(r, n - k)")}


def product_form(part: Expr) -> Expr | None:
    """Only a guess: each use is proved."""
    if ex.is_call(part, "lah"):
        part = ex.call("S", *ex.children(part), ex.number(-1), ex.number(0))
    if not ex.is_call(part, "S"):
        return None
    n, k, alpha, r = ex.children(part)
    form = (
        _PRODUCT_FORMS.get(int(alpha.value)) if isinstance(alpha, ex.Number) and alpha.value.denominator == 1 else None
    )
    return form and ex.substitute(form, {"n": n, "k": k, "r": r})


def routes(goal: Goal, search: Search) -> Iterator[Route]:
    """Ways to prove the goal, the likeliest first."""
    learn_zeros(search, goal)
    if dividing_calls(goal):
        yield partial(without_dividing_calls, search=search)
    moduli = _moduli(goal)
    if moduli:
        yield partial(_by_residues, moduli=moduli, search=search)
    if any(map(product_form, ex.walk(goal.expr))):
        yield partial(_by_product_forms, search=search)
    if loose := _needlessly_whole(goal):
        yield partial(_by_generalising, names=loose, search=search)
    yield search.prove_or_widen
    if not moduli and any(node == ex.number(2) for node in ex.walk(goal.expr)):
        yield from (partial(_by_residues, moduli={name: 2}, search=search) for name in goal.ring.variables)


def by_last_factor(goal: Goal, search: Search) -> Step:
    """Show that the last factor of a product is zero by itself."""
    step: Step = {"rule": "rewrite", "path": [len(ex.children(goal.expr)) - 1], "to": "0"}
    factor, rest = apply(goal, step)
    for route in routes(factor, search):
        with suppress(Stuck, Abandoned):
            return step | {"then": [route(factor), search.prove(rest)]}
    raise Stuck("the last factor is not shown to be zero")


def _moduli(goal: Goal) -> dict[str, int]:
    """For each integer under a floor, the modulus whose residues make every floor affine."""
    moduli: dict[str, int] = {}
    for node in (node for node in ex.walk(goal.expr) if ex.is_call(node, "floor")):
        with suppress(Stuck):
            value = goal.unsolved.rational(ex.children(node)[0])
            for name in value.names.intersection(goal.ring.variables):
                step = value.substitute({name: goal.ring.symbols[name] + 1}) - value
                moduli[name] = lcm(moduli.get(name, 1), step.affine[1] if step.affine else 1)
    return {name: modulus for name, modulus in sorted(moduli.items()) if 1 < modulus <= MAX_MODULUS}


def _by_residues(goal: Goal, moduli: dict[str, int], search: Search) -> Step:
    if not moduli:
        return search.prove_or_widen(goal)
    (name, modulus), *others = moduli.items()
    step: Step = {"rule": "change", "variable": name, "times": modulus, "plus": "0"}
    return step | {"then": [_by_residues(case, dict(others), search) for case in apply(goal, step)]}


def _by_the_general_form(side: Goal, search: Search) -> Step:
    """For S(n, k, alpha, r) less its product form. With n and k free, the induction is the triangle's own."""
    number = ex.children(side.expr)[0]
    with suppress(Stuck, Abandoned):
        n, k, alpha, r = (
            ex.children(number) if ex.is_call(number, "S") else (*ex.children(number), ex.number(-1), ex.number(0))
        )
        general = ex.call("S", ex.Symbol("n"), ex.Symbol("k"), alpha, ex.Symbol("r"))
        lemma = search.library.lemma(side, show(general), show(product_form(general) or general), ["n", "k"], ["n"])
        use = {"times": "-1", "at": {"n": show(n), "k": show(k), "r": show(r)}, "over": []}
        return Chain(side).then({"rule": "cite", "lemma": lemma, "use": use}).closed_by(search.prove)
    return search.prove_or_widen(side)


def _by_product_forms(goal: Goal, search: Search) -> Step:
    try:
        for path, part in ex.paths(goal.expr):
            if (new := product_form(part)) is not None:
                chain = Chain(goal).then(
                    {"rule": "rewrite", "path": path, "to": show(new)}, partial(_by_the_general_form, search=search)
                )
                return chain.closed_by(partial(_by_product_forms, search=search))
    except Unsettled as sign:
        return search.by_cases(goal, sign, partial(_by_product_forms, search=search))
    return search.prove_or_widen(goal)


def _needlessly_whole(goal: Goal) -> set[str]:
    """The integers of a sum that could as well be parameters."""
    counting = counting_names(goal.expr, True, goal.theory.declarations)
    in_sums = [ex.free_names(at_path(goal.expr, path)) for path in sum_paths(goal.expr)]
    return set().union(*in_sums).intersection(goal.ring.variables) - counting


def _by_generalising(goal: Goal, names: set[str], search: Search) -> Step:
    """Prove the goal with parameters in place of some integers. That spares the cases in which a factor vanishes."""
    kept = [name for name in goal.ring.variables if name not in names]
    lemma = search.library.lemma(goal, show(goal.expr), "0", kept, list(map(text_of, shadow(goal.region, kept))))
    return (
        Chain(goal)
        .then({"rule": "cite", "lemma": lemma, "use": {"times": "-1", "at": {}, "over": []}})
        .closed_by(search.prove)
    )
