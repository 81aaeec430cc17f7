"""Sums whose values no recurrence in the claim's own integers reveals, each with free parameters.

Each is proved when it is first needed, as a lemma of the certificate. A summand is then written as a combination of
instances of one, which is linear algebra again.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import permutations, product
from typing import TYPE_CHECKING, NamedTuple

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.rational import INDEX, Rational
from exactbnp.proof.kernel.reduction import Reducer
from exactbnp.proof.kernel.region import Unsettled
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.kernel.terms import Term, normal
from exactbnp.proof.search import gosper
from exactbnp.proof.search.alignment import aligned, anchor_of
from exactbnp.proof.search.atoms import Interior, moves
from exactbnp.proof.search.chain import Chain
from exactbnp.proof.search.gosper import slope
from exactbnp.proof.search.relations import Relations
from exactbnp.proof.search.telescoping import Block, Relation, ratio
from exactbnp.proof.search.term_formulas import absorb, term_formula, text_of
from exactbnp.proof.search.unfolding import unfolded

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search

# The values of the names of a known sum. Its index i is plus or minus the index of the goal's sum, plus an integer.
Instance = dict[str, Rational]


def _binomials(term: Term) -> Iterator[tuple[Rational, Rational]]:
    """i and N for each way in which the term holds 1/(i! (N - i)!)."""
    below = [f.args[0] - 1 for f in absorb(term).factors if f.kind == "gamma" and f.exponent < 0 and f.args[0].form]
    for first, second in permutations(below, 2):
        if slope(first).integer in (1, -1) and not slope(first + second):
            yield first, first + second


def _at_start(value: Rational, i: Rational) -> Rational:
    """The value where i = 0."""
    return value - slope(value) * slope(i) * i


def _differences(term: Term) -> Iterator[Instance]:
    absorbed, zero = absorb(term), term.coefficient * 0
    powers = [(f.args[0], f.args[1], zero) for f in term.factors if f.kind == "power" and INDEX in f.args[0].names]
    gammas = [f for f in absorbed.factors if f.kind == "gamma" and slope(f.args[0]).integer is None]
    powers += [
        (low.args[0], high.args[0] - low.args[0], zero - 1)
        for high in gammas
        for low in gammas
        if high.exponent > 0 > low.exponent
    ]
    poles = gosper.degree(zero.ring.polynomial(term.coefficient.den))
    for (base, length, a), (i, top) in product(powers, _binomials(term)):
        if length.form and INDEX not in length.names and slope(i).integer == 1:
            for extra in range(-poles, max(gosper.degree(absorbed.coefficient), 0) + 1):
                yield {"i": i, "N": top, "M": length + extra, "a": a, "b": slope(base), "r": _at_start(base, i)}


def _abel(term: Term) -> Iterator[Instance]:
    powers = [f.args for f in term.factors if f.kind == "power" and all(INDEX in x.names for x in f.args)]
    for ((first, exponent), (second, _)), (i, top) in product(permutations(powers, 2), _binomials(term)):
        if slope(exponent) == slope(i):
            for start, end in sorted(product((0, 1, -1, 2, -2), repeat=2), key=lambda pair: sum(map(abs, pair))):
                x, y = (_at_start(base / (slope(base) * slope(i)), i - start) for base in (first, second))
                yield {"i": i - start, "N": top - start - end, "x": x, "y": -y}


def _rothe(term: Term) -> Iterator[Instance]:
    # binomial(x, i) is held as (-1)^i Gamma(i - x)/(Gamma(-x) i!).
    tops = [-f.args[0] for f in absorb(term).factors if f.kind == "gamma" and f.exponent < 0]
    rigid = [top for top in tops if slope(top).integer is None]
    for (first, second), (i, top) in product(permutations(rigid, 2), _binomials(term)):
        if not slope(first + second):
            for up, down in sorted(product(range(-1, 4), range(-1, 3)), key=lambda pair: sum(map(abs, pair))):
                x, y = _at_start(first, i) + up, _at_start(second, i) + down
                yield {"i": i, "N": top, "t": slope(first) * slope(i), "x": x, "y": y}


def _appell(term: Term) -> Iterator[Instance]:
    rate = ratio(
        Term(term.coefficient**0, tuple(f for f in term.factors if f.kind == "power")),
        gosper.along(term.coefficient.ring, 1),
    )
    numbers = [f.args for f in term.factors if f.kind == "bernoulli" and INDEX in f.args[0].names]
    for (n, x), (i, top) in product(numbers, _binomials(term)) if rate else ():
        if (gap := (n - i).integer) is not None and rate:
            for fewer in range(max(gosper.degree(absorb(term).coefficient), 0) + abs(gap) + 1):
                yield {"i": n, "N": top + gap - fewer, "x": x, "y": rate ** -(slope(i).integer or 0)}


class KnownSum(NamedTuple):
    """The sum of `summand` over i = 0..N is `value`, for `integers` >= 0. `instances` guesses them from a term."""

    summand: str
    value: str
    integers: tuple[str, ...]
    instances: Callable[[Term], Iterator[Instance]]

    @property
    def total(self) -> str:
        return f"Sum({self.summand}, (i, 0, N))"


KNOWN_SUMS = (
    # The N-th difference of a polynomial.
    KnownSum(
        "(-1)^i*binomial(N, i)*grf(r + i*b, M, -a)", "(-b)^N*N!*hsu_shiue(M, N, a, b, r)", ("M", "N"), _differences
    ),
    # Abel's binomial theorem.
    KnownSum("binomial(N, i)*(x + i)^(i - 1)*(y - i)^(N - i)", "(x + y)^N/x", ("N",), _abel),
    # Cauchy's, which is the other sum of that family to which all with higher powers reduce.
    KnownSum("binomial(N, i)*(x + i)^i*(y - i)^(N - i)", "N!*Sum((x + y)^t/t!, (t, 0, N))", ("N",), _abel),
    # The convolution of Rothe and Hagen.
    KnownSum("binomial(x + t*i, i)/(x + t*i)*binomial(y - t*i, N - i)", "binomial(x + y, N)/x", ("N",), _rothe),
    # The addition theorem of the Bernoulli polynomials.
    KnownSum("binomial(N, i)*bernoulli(i, x)*y^(N - i)", "bernoulli(N, x + y)", ("N",), _appell),
)


def _by_unfolding(lemma: Goal, search: "Search") -> Step:
    return unfolded(Chain(lemma), ["bernoulli"]).closed_by(search.prove)


def _lemma(search: "Search", goal: Goal, known: KnownSum) -> str:
    route = partial(_by_unfolding, search=search)
    return search.library.lemma(goal, known.total, known.value, known.integers, known.integers, route)


def _column(known: KnownSum, instance: Instance, term: Term, reducer: Interior) -> tuple[Term, list[Term]] | None:
    """A factor free of the index that makes the instance's summand a rational multiple of the term, and the product."""
    with suppress(Stuck, ValueError):
        (summand,) = reducer.tidy(reducer.scope.bind(instance, instance.values()).expand(parse(known.summand))[None])
        scale = Term(term.coefficient**0, normal(term.times(summand.inverse())).factors)
        is_allowed = not any(
            moves(f) or (f.exponent < 0 and f.kind in reducer.functions and f not in term.factors)
            for f in scale.factors
        )
        return (scale, [normal(summand.times(scale))]) if is_allowed else None
    return None


def _is_defined(goal: Goal, known: KnownSum, instance: Instance) -> bool:
    scope = Interior(goal, None).scope.bind(instance, instance.values())
    with suppress(Stuck):
        scope.require_defined(parse(known.value))
        return all(scope.region.implies(instance[name]) or INDEX in instance[name].names for name in known.integers)
    return False


def cited(search: "Search", relations: Relations) -> Chain | None:
    """Subtract instances of known sums, after which the terms of one kind telescope."""
    goal = relations.goal
    for span, terms in (piece for group in relations.groups() for piece in group.pieces.items()):
        reducer = relations.reducers[span]
        if not span or not (anchor := anchor_of(terms[0], reducer)) or anchor.triangle:
            continue
        terms, found = aligned({0: terms}, defaultdict(list), reducer, 0)[0] or terms, []
        for known in (known for known in KNOWN_SUMS if not any(known.total in key for key in search.library.open)):
            for instance in known.instances(terms[0]):
                ends = (_at_start(goal.ring.symbols[INDEX], instance["i"] - end) for end in (0, instance["N"]))
                fits = all(any((end - limit).integer is not None for limit in span) for end in ends)
                if (
                    fits
                    and _is_defined(goal, known, instance)
                    and (column := _column(known, instance, terms[0], reducer))
                ):
                    found.append((known, instance, *column))
        if found and (relation := Relation([Block([*(column for *_, column in found), terms], reducer)])).exists:
            try:
                chain = Chain(goal)
                for c, (known, instance, scale, _) in zip(relation.multipliers, found, strict=True):
                    chain = (
                        _cite(chain, _lemma(search, goal, known), known, instance, scale.times(Term(c))) if c else chain
                    )
                if chain.steps and chain.goal.residue is not None:
                    return chain
            except Unsettled:
                raise
            except Stuck:
                continue
    return None


def _cite(chain: Chain, lemma: str, known: KnownSum, instance: Instance, times: Term) -> Chain:
    for name in known.integers:
        if not chain.goal.region.decide(instance[name]):
            raise Stuck("the known sum does not apply")
    at = {name: text_of(value) for name, value in instance.items() if name != "i"}
    chain = chain.then(
        {"rule": "cite", "lemma": lemma, "use": {"times": show(term_formula(normal(times))), "at": at, "over": []}}
    )
    # The lemma's own sum is the first in the last term. Its index is made that of the goal's sum.
    path = min(path for path, node in ex.paths(ex.children(chain.goal.expr)[-1]) if isinstance(node, ex.Sum))
    i = instance["i"]
    return chain.then(
        {"rule": "reindex", "path": [1, *path], "sign": slope(i).integer, "plus": text_of(i.substitute({INDEX: i * 0}))}
    )


def with_equations(search: "Search", goal: Goal) -> Chain | None:
    """Prove the difference equation of the Bernoulli polynomials, once two of them differ by a whole step."""
    atoms = [
        atom
        for atom in Reducer(goal.scope).atoms(t for ts in goal.residue.values() for t in ts)
        if atom.kind == "bernoulli"
    ]
    is_needed = any(a.args[0] == b.args[0] and (a.args[1] - b.args[1]).integer for a, b in permutations(atoms, 2))
    if is_needed and "bernoulli" not in search.library.equations:
        with suppress(Stuck):
            value = "bernoulli(n, x - 1) + n*(x - 1)^(n - 1)"
            route = partial(_by_unfolding, search=search)
            search.library.equations["bernoulli"] = [
                search.library.lemma(goal, "bernoulli(n, x)", value, ["n"], ["n - 1"], route)
            ]
            return search.library.with_equations(goal)
    return None
