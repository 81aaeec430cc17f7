"""Sums of V(N, s) against a row of Stirling numbers. Each gets a value, or else a name, and a lemma that says so."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from math import comb
from typing import TYPE_CHECKING, NamedTuple

from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import Stuck
from exactbnp.proof.kernel.declaring import declare
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.goal import Goal
from exactbnp.proof.kernel.parser import parse
from exactbnp.proof.kernel.region import Unsettled
from exactbnp.proof.kernel.rules import Step
from exactbnp.proof.kernel.sequences import Declaration
from exactbnp.proof.search.chain import Chain, Route
from exactbnp.proof.search.library import declaration_record
from exactbnp.proof.search.process.path_weights import stirling_factor
from exactbnp.proof.search.term_formulas import formula_of
from exactbnp.proof.search.unfolding import unfolded

if TYPE_CHECKING:
    from exactbnp.proof.search.strategy import Search


class RowSum(NamedTuple):
    """The sum over s = 1..N of V(N, s) ff(s - J, picked) S(d, s - J, alpha, r)."""

    d: Expr
    N: Expr
    J: Expr
    r: Expr
    picked: int


class Value(NamedTuple):
    """What a lemma says that a sum is, wherever each of `bounds` is nonnegative. `at` are the lemma's names."""

    formula: Expr
    lemma: str
    at: dict[str, Expr]
    bounds: list[Expr]


class Multiple(NamedTuple):
    factor: Expr
    row: RowSum
    value: Value


def total_of(multiples: Sequence[Multiple]) -> Expr:
    return ex.add(*(ex.multiply(each.factor, each.value.formula) for each in multiples))


def cite(lemma: str, times: Expr, at: dict[str, Expr], over: Sequence[str] = ()) -> Step:
    use = {"times": show(times), "at": {name: show(value) for name, value in at.items()}, "over": list(over)}
    return {"rule": "cite", "lemma": lemma, "use": use}


class RowSums:
    """Under one prior: `v` is a call of its V, and `alpha` its discount.

    A sum that has no value gets a name; or with `writes_out`, the form in which a paper prints it.
    """

    def __init__(self, search: "Search", goal: Goal, v: Expr, alpha: Expr, writes_out: bool = False) -> None:
        self.search, self.goal, self.v, self.alpha, self.writes_out = search, goal, v, alpha, writes_out
        self._given = sorted(ex.free_names(ex.call("+", alpha, *ex.children(v)[2:])))
        self._names = {name: ex.fresh_name(name, set(self._given)) for name in ("d", "N", "J", "r", "s", "x")}
        self._functions: dict[tuple[int, bool], str] = {}

    def _formula(self, text: str, **values: Expr) -> Expr:
        """From text in d, N, J, r, s, x and alpha, and in the V of two arguments."""
        names = {name: ex.Symbol(own) for name, own in self._names.items()}
        tree = ex.substitute(parse(text), names | {"alpha": self.alpha} | values)
        return ex.rewrite(tree, lambda node: self.v_at(*ex.children(node)) if ex.is_call(node, "V") else None)

    def v_at(self, n: Expr, j: Expr) -> Expr:
        return ex.call("V", n, j, *ex.children(self.v)[2:])

    def _total(self, picked: int, r: str = "r") -> Expr:
        row = stirling_factor(parse("d"), parse("s - J"), picked, parse("alpha"), parse(r))
        return ex.Sum(self._formula(f"V(N, s)*{show(row)}"), self._names["s"], ex.number(1), self._formula("N"))

    @cached_property
    def theta(self) -> Expr | None:
        """The strength, if V is that of the Pitman-Yor family."""
        with suppress(Stuck):
            theta = formula_of(self.goal.scope.rational(self._formula("V(2, 2)/V(2, 1) - alpha")))
            rows = (f"V({n}, {j}) - {self._two_parameter(f'{n}', f'{j}')}" for n, j in ((3, 2), (4, 2), (5, 3)))
            if not any(self.goal.scope.rational(self._formula(row, theta=theta)) for row in rows):
                return theta
        return None

    @staticmethod
    def _two_parameter(n: str, j: str) -> str:
        return f"grf(theta + alpha, {j} - 1, alpha)/rf(theta + 1, {n} - 1)"

    def _connection(self, picked: int) -> Expr:
        """The sum of ff(l, picked) grf(x + picked alpha, l - picked, alpha) S(d, l, alpha, r) over l.

        It is (5), or its difference of that order in x, which at alpha = 0 is a derivative.
        """
        if self.goal.scope.rational(self.alpha) or not picked:
            terms = (f"{(-1) ** (picked - i) * comb(picked, i)}*rf(x + r + {i}*alpha, d)" for i in range(picked + 1))
            return self._formula(f"({' + '.join(terms)})" + (f"/alpha^{picked}" if picked else ""))
        # Each derivative of the rising factorial, over itself, from the earlier ones.
        slopes = ["1"]
        for order in range(picked):
            logs = (f"(polygamma({i}, x + r + d) - polygamma({i}, x + r))" for i in range(order + 1))
            slopes.append(" + ".join(f"{comb(order, i)}*({slopes[-1 - i]})*{log}" for i, log in enumerate(logs)))
        return self._formula(f"rf(x + r, d)*({slopes[-1]})")

    def _scale_and_x(self, picked: int) -> tuple[Expr, Expr]:
        """V(N, J + l) is the scale times grf(x + picked alpha, l - picked, alpha)."""
        assert self.theta is not None
        scale = self._two_parameter("N", f"J + {picked}")
        return self._formula(scale, theta=self.theta), self._formula("theta + J*alpha", theta=self.theta)

    def _closed(self, picked: int) -> Expr:
        scale, x = self._scale_and_x(picked)
        return ex.multiply(scale, ex.substitute(self._connection(picked), {self._names["x"]: x}))

    def _by_connection(self, lemma: Goal, picked: int) -> Step:
        summand = f"ff(s, {picked})*grf(x + {picked}*alpha, s - {picked}, alpha)*S(d, s, alpha, r)"
        ends = ex.number(picked), self._formula(f"d + {picked}")
        sides = ex.Sum(self._formula(summand), self._names["s"], *ends), self._connection(picked)
        name = self.search.library.lemma(lemma, show(sides[0]), show(sides[1]), [self._names["d"]], [self._names["d"]])
        scale, x = self._scale_and_x(picked)
        return (
            self._shifted(lemma).then(cite(name, ex.negate(scale), {self._names["x"]: x})).closed_by(self.search.prove)
        )

    def _named(self, picked: int, is_closed: bool) -> Expr:
        """A call of a function that the certificate defines."""
        own = [self._names[name] for name in ("d", "N", "J", "r")]
        if (picked, is_closed) not in self._functions:
            name = ex.fresh_name(f"row_sum{picked}", set(self.goal.theory.functions))
            case = f"{show(self._closed(picked))} if {own[0]} >= 0" if is_closed else show(self._total(picked))
            declaration = Declaration(f"{name}({', '.join([*own, *self._given])})", tuple(own[:3]), (case,))
            declare(declaration, self.goal.theory, self.goal.ring)
            self.search.library.definitions[name] = declaration_record(declaration)
            self._functions[picked, is_closed] = name
        return ex.call(self._functions[picked, is_closed], *map(ex.Symbol, (*own, *self._given)))

    def _from_column_0(self, picked: int) -> Expr:
        row = stirling_factor(parse("d"), parse("s"), picked, parse("alpha"), parse("r"))
        return ex.Sum(self._formula(f"V(N, J + s)*{show(row)}"), self._names["s"], ex.number(0), self._formula("d"))

    def _by_shifting(self, lemma: Goal) -> Step:
        return self._shifted(lemma).closed_by(self.search.prove)

    def _shifted(self, lemma: Goal) -> Chain:
        """With the column of S for the index of the lemma's first sum."""
        return Chain(lemma).then({"rule": "reindex", "path": [0], "sign": 1, "plus": self._names["J"]})

    def _by_unfolding(self, lemma: Goal, name: str) -> Step:
        return unfolded(Chain(lemma), [name]).closed_by(self.search.prove)

    def value(self, total: RowSum, here: Goal) -> Value:
        """The sum stands in `here`. Where the value's bounds fail, a factor beside the sum is expected to be zero."""
        picked, r = total.picked, "r"
        route: Route | None = None
        gap = self._formula("N - d - J*alpha - r", d=total.d, N=total.N, J=total.J, r=total.r)
        if self.theta is not None:
            # With numbers for parameters, a rising factorial of negative length may be infinite.
            is_generic = not ex.free_names(self.theta).isdisjoint(here.ring.parameters)
            value = self._closed(picked) if is_generic else self._named(picked, is_closed=True)
            bounds = ["d", "J", f"J + {picked} - 1", "N - J - d", "N - 1"]
            route = partial(self._by_connection, picked=picked)
        elif not picked and not here.scope.rational(gap):
            # Here the sum runs over all ways to go on from N - d individuals in J species.
            r, value, bounds = "N - d - J*alpha", self._formula("V(N - d, J)"), ["d", "J - 1", "N - J - d"]
            if not here.scope.rational(ex.add(total.J, total.N, ex.negate(total.d))):
                value, bounds = ex.number(1), ["d - 1", "J", "-J", "N - d", "d - N"]
        elif self.writes_out:
            value, bounds, route = (
                self._from_column_0(picked),
                ["d", "J", f"J + {picked} - 1", "N - J - d"],
                self._by_shifting,
            )
        else:
            value, bounds = self._named(picked, is_closed=False), ["N"]
            assert isinstance(value, ex.Call)
            route = partial(self._by_unfolding, name=value.head)
        integers, forms = [self._names[name] for name in ("d", "N", "J")], list(map(self._formula, bounds))
        lhs = show(self._total(picked, r))
        lemma = self.search.library.lemma(
            self.goal, lhs, show(value), integers, list(map(show, forms)), route, is_a_guess=False
        )
        at = dict(zip(integers, total[:3], strict=True)) | ({self._names["r"]: total.r} if r == "r" else {})
        return Value(ex.substitute(value, at), lemma, at, [ex.substitute(form, at) for form in forms])

    def by_citing(self, side: Goal, first: list[Step], multiples: Sequence[Multiple], needed: list[Expr]) -> Step:
        """After the `first` steps, each lemma is cited where its bounds hold and so do the `needed` ones."""
        try:
            steps = [
                cite(value.lemma, ex.negate(factor), value.at)
                for factor, _, value in multiples
                if all(side.region.decide(side.unsolved.integer(bound)) for bound in (*needed, *value.bounds))
            ]
        except Unsettled as sign:
            return self.search.by_cases(side, sign, lambda case: self.by_citing(case, first, multiples, needed))
        chain = Chain(side)
        for step in (*first, *steps):
            chain = chain.then(step)
        return chain.closed_by(self.search.prove)
