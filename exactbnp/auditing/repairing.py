"""`repair`: undo one of the usual slips in a false claim, and prove the result."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import permutations
from random import Random
from typing import TYPE_CHECKING

from gmpy2 import mpq

from exactbnp.arithmetic.convert import rational
from exactbnp.arithmetic.protocol import Number
from exactbnp.auditing.formula_values import FormulaValues
from exactbnp.auditing.points import Space
from exactbnp.auditing.problem import relations_in
from exactbnp.auditing.repair_search import DEFAULT_SECONDS, SHARE, FalseClaim, Probe, Sides, find_repairs
from exactbnp.auditing.results import Diagnosis, Repair
from exactbnp.errors import InputError
from exactbnp.families import Parameter, Range
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, time_limit
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.prover import prove
from exactbnp.proof.refutation.evaluation import NotExact, Undefined
from exactbnp.proof.statement import state

if TYPE_CHECKING:
    from sympy import Basic

_PROBES = 40


def repair(
    lhs: Number,
    rhs: Number,
    integers: "str | Basic | Iterable[str | Basic] | None" = None,
    hypotheses: "str | Basic | Iterable[str | Basic]" = (),
    *,
    seconds: Number = DEFAULT_SECONDS,
) -> Diagnosis:
    """Decide lhs = rhs as `prove` does. If it is false, undo the usual slips and report each repair that is proved.

    The slips are a wrong limit, a shifted index, a sign convention, a stray term and a missing hypothesis.

    Parameters
    ----------
    lhs, rhs : str or sympy expression
        The two sides.
    integers, hypotheses : optional
        As for `prove`.
    seconds : number, optional
        After this long it reports what it has.

    Returns
    -------
    Diagnosis
        The verdict of `prove`, with the proved `repairs` and the `discrepancy`, which is rhs - lhs in sympy.

    Raises
    ------
    InputError
        If the claim is malformed or past a limit.

    Examples
    --------
    >>> import exactbnp as eb
    >>> result = eb.repair("Sum(binomial(m, l), (l, 1, m))", "2^m")
    >>> result.status, result.repairs[0].lhs, result.discrepancy
    ('refuted', 'Sum(binomial(m, l), (l, 0, m))', 1)
    """
    # Either may be an iterator, and is read twice.
    integers, hypotheses = (list(x) if isinstance(x, Iterator) else x for x in (integers, hypotheses))
    with time_limit(limit := float(rational(seconds, "seconds"))):
        result = Diagnosis(prove(lhs, rhs, integers, hypotheses, seconds=limit / 2))
        if result.status != "refuted":
            return result
        try:
            from exactbnp.auditing.closing import closed_form, shortest, shortest_form  # it imports sympy

            statement, share = state(lhs, rhs, integers, hypotheses), limit * SHARE
            left, right = statement.claim.sides
            result = replace(result, discrepancy=closed_form(statement, ex.subtract(right, left), share))
            repairs, notes = find_repairs(_FalseIdentity(statement.claim, result.verdict, share))
            result = replace(result, repairs=repairs, notes=notes)
            if repairs and repairs[0].kind != "range":
                change = shortest_form(statement, _change(statement.claim, repairs[0]), share)
                return replace(result, discrepancy=shortest([result.discrepancy, change]))
        except OutOfTime:
            return replace(result, notes=(*result.notes, f"it stopped at its limit of {limit:g} s"))
    return result


def _change(claim: Claim, made: Repair) -> ex.Expr:
    """The repaired sides are equal, so the discrepancy is the change in the side that was edited."""
    (left, right), (new_left, new_right) = claim.sides, replace(claim, lhs=made.lhs, rhs=made.rhs).sides
    return ex.subtract(new_left, left) if made.rhs == claim.rhs else ex.subtract(right, new_right)


class _FalseIdentity(FalseClaim):
    noun = "claim"

    def __init__(self, claim: Claim, verdict: Verdict, seconds: float) -> None:
        self.claim, self.integers, self.seconds = claim, claim.integers, seconds
        self.sides = dict(zip(("on the left, ", "on the right, "), claim.sides, strict=True))
        self.point = {name: mpq(value) for name, value in (verdict.counterexample or {}).items()}
        # Any values will do for V and c, as long as they are unrelated.
        self.evaluator = FormulaValues(dict.fromkeys(("V", "c"), lambda *place: mpq(Random(str(place)).random())))
        self.probes = cache(self.probes)  # type: ignore[method-assign]

    def still_fails(self, sides: Sides) -> bool:
        try:
            return self.evaluator.different((sides[0], sides[1]), self.point) is not None
        except NotExact:
            return False
        except (Undefined, InputError):
            return True

    def bounds(self) -> Iterator[str]:
        yield from (f"{name} >= {self.point[name] + 1}" for name in self.integers)
        for a, b in permutations(self.integers, 2):
            yield from [f"{a} <= {b}"] if self.point[a] > self.point[b] else []
            yield from [f"{a} < {b}"] if self.point[a] >= self.point[b] else []

    def probes(self, *bounds: str) -> list[Probe]:
        draw, parameters = Random(0), dict.fromkeys(self.claim.parameters, Parameter("", Range()))
        space = Space(self.integers, parameters, relations_in((*self.claim.hypotheses, *bounds)))
        generic = {name: mpq(draw.randrange(1, 1009), 1009) for name in parameters}
        # Both near zero and near the counterexample.
        starts = (
            generic | {name: turn % 2 * self.point[name] + mpq(draw.randrange(2 + turn // 5)) for name in self.integers}
            for turn in range(_PROBES)
        )
        points = (point for point in map(space.nearest, (self.point, *starts)) if point is not None)
        unique = {tuple(point[name] for name in self.integers): point for point in points}
        return [(self.evaluator, point) for point in unique.values()]

    def proved(self, kind: str, description: str, sides: Sides, *bounds: str) -> Repair | None:
        claim, hypotheses = self.claim, (*self.claim.hypotheses, *bounds)
        lhs = claim.lhs if sides[0] is claim.sides[0] else show(sides[0])
        rhs = claim.rhs if sides[1] is claim.sides[1] else show(sides[1])
        # An edit may take the claim past a limit.
        with suppress(InputError):
            verdict = prove(lhs, rhs, claim.integers, hypotheses, seconds=self.seconds)
            if verdict.certificate is not None:
                return Repair(kind, description, lhs, rhs, hypotheses, (verdict.certificate,), verdict.conditions)
        return None
