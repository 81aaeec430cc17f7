"""`repair`: undo one of the usual slips in a false claim, and prove the result."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import permutations
from random import Random
from typing import TYPE_CHECKING, SupportsFloat

from gmpy2 import mpq

from exactbnp.auditing.formula_values import FormulaValues
from exactbnp.auditing.like_terms import collected
from exactbnp.auditing.models import has_large_numbers
from exactbnp.auditing.points import NO_VALUE, Point, Space
from exactbnp.auditing.problem import calls, relations_in
from exactbnp.auditing.repair_search import (
    DEFAULT_SECONDS,
    SHARE,
    FalseClaim,
    Probe,
    Sides,
    find_repairs,
    verdict_within,
)
from exactbnp.auditing.results import Diagnosis, Repair
from exactbnp.errors import InputError
from exactbnp.families import Parameter, Range
from exactbnp.proof import process_statement
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, tick, time_limit
from exactbnp.proof.kernel.claim import Claim, Verdict
from exactbnp.proof.kernel.formula_text import show, without_defaults
from exactbnp.proof.kernel.means import OPERATORS
from exactbnp.proof.kernel.process import NOTATION, ProcessClaim, without_operators
from exactbnp.proof.prover import in_seconds
from exactbnp.proof.refutation.balls import BallEvaluator
from exactbnp.proof.refutation.evaluation import Arbitrary, NotExact, Undefined
from exactbnp.proof.statement import Formula, Statement, Texts, state, with_own_v
from exactbnp.theorems.prove import prove

if TYPE_CHECKING:
    from exactbnp.priors.base import Prior

_PROBES = 40
_ENUMERATED_STEPS = 4


def repair(
    lhs: Formula,
    rhs: Formula,
    integers: "Texts | None" = None,
    hypotheses: Texts = (),
    *,
    prior: "str | type[Prior] | Prior | None" = None,
    sequences: Texts = (),
    seconds: SupportsFloat = DEFAULT_SECONDS,
) -> Diagnosis:
    """Decide lhs = rhs as `prove` does. If it is false, undo the usual slips and report each repair that is proved.

    The slips are a wrong limit, a shifted index, a sign convention, a stray term and a missing hypothesis.

    Parameters
    ----------
    lhs, rhs : str or sympy expression
        The two sides. Under a `prior` they may speak of the process, as E(D(k)) does.
    integers, hypotheses, prior, sequences : optional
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
    # Each is read twice, and may be an iterator.
    integers, hypotheses, sequences = (
        list(x) if isinstance(x, Iterator) else x for x in (integers, hypotheses, sequences)
    )
    with time_limit(limit := in_seconds(seconds)):
        result = Diagnosis(prove(lhs, rhs, integers, hypotheses, prior=prior, sequences=sequences, seconds=limit / 2))
        if result.status != "refuted":
            return result
        from exactbnp.auditing.discrepancy import Change, gap_between_sides  # it imports sympy

        def under(prior: object) -> Statement:
            sides, meant = with_own_v([lhs, rhs], prior)
            return state(sides[0], sides[1], integers, hypotheses, prior=meant, sequences=sequences)

        try:
            statement, share = under(prior), limit * SHARE
            claim, ways = statement.claim, [under(type(prior)), statement] if has_large_numbers(prior) else [statement]
            kind = _FalseStatement if isinstance(claim, ProcessClaim) else _FalseIdentity
            with time_limit(limit * (1 - 2 * SHARE)):
                repairs, notes = find_repairs(kind(ways, result.verdict, share))
            result = replace(result, repairs=repairs, notes=notes)
            changes = (Change(change, made.certificates) for made in repairs if (change := _change(claim, made)))
            swapped = [replace(way, claim=replace(way.claim, lhs=claim.rhs, rhs=claim.lhs)) for way in ways]
            if gap := gap_between_sides([swapped], next(changes, None), statement.symbols, share):
                return replace(result, discrepancy=gap.formula, discrepancy_certificates=gap.certificates)
            tick()
        except OutOfTime:
            return replace(result, notes=(*result.notes, f"it stopped at its limit of {limit:g} s"))
    return result


def _change(claim: Claim, made: Repair) -> ex.Expr | None:
    """The repaired sides are equal, so the discrepancy is the change in the edited side. One in a mean says little."""
    (left, right), (new_left, new_right) = claim.sides, replace(claim, lhs=made.lhs, rhs=made.rhs).sides
    change = collected(ex.subtract(new_left, left) if made.rhs == claim.rhs else ex.subtract(right, new_right))
    return None if made.kind == "range" or (isinstance(claim, ProcessClaim) and calls(change, *OPERATORS)) else change


def _unrelated(*place: mpq) -> mpq:
    """A value for a function of which nothing is known."""
    return mpq(Random(str(place)).random())


def _differ(sides: Sides, evaluator: BallEvaluator, point: Point) -> bool:
    try:
        return evaluator.different((sides[0], sides[1]), point) is not None
    except (Undefined, Arbitrary, InputError):
        return True
    except NotExact:
        return False


class _FalseIdentity(FalseClaim):
    """The last of the `ways` is the claim as given. Any before it is wider, and may be easier to prove."""

    noun = "claim"

    def __init__(self, ways: list[Statement], verdict: Verdict, seconds: float) -> None:
        statement = ways[-1]
        self.ways, self.claim, self.seconds = ways, statement.claim, seconds
        self.integers, self.known = self.claim.integers, self.claim.theory.declarations
        self.sides = dict(zip(("on the left, ", "on the right, "), self.claim.sides, strict=True))
        self.point = {name: mpq(value) for name, value in (verdict.counterexample or {}).items()}
        given: dict[str, Callable[..., mpq]] = dict.fromkeys(("c", "unknown" if statement.prior else "V"), _unrelated)
        if statement.prior and statement.prior.examples:
            given["gibbs"] = statement.prior.examples[0].value
        self.evaluator = FormulaValues(self.claim.theory, given)
        self.probes = cache(self.probes)  # type: ignore[method-assign]

    def still_fails(self, sides: Sides) -> bool:
        return _differ(sides, self.evaluator, self.point)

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

    def _restated(self, way: Statement, lhs: str, rhs: str, hypotheses: tuple[str, ...]) -> Statement | None:
        return replace(way, claim=replace(way.claim, lhs=lhs, rhs=rhs, hypotheses=hypotheses))

    def proved(self, kind: str, description: str, sides: Sides, *bounds: str) -> Repair | None:
        claim, hypotheses = self.claim, (*self.claim.hypotheses, *bounds)
        texts = zip((claim.lhs, claim.rhs), claim.sides, sides, strict=True)
        lhs, rhs = (text if new == old else show(without_defaults(new, self.known)) for text, old, new in texts)
        for way in self.ways:
            with suppress(InputError):
                repaired = self._restated(way, lhs, rhs, (*way.claim.hypotheses, *bounds))
                if repaired and (verdict := verdict_within(repaired, self.seconds)).certificate:
                    return Repair(kind, description, lhs, rhs, hypotheses, (verdict.certificate,), verdict.conditions)
        return None


class _FalseStatement(_FalseIdentity):
    """One about the process. Its values come from the enumeration that refuted it."""

    def __init__(self, ways: list[Statement], verdict: Verdict, seconds: float) -> None:
        from exactbnp.theorems.counterexamples import with_enumeration  # it loads every prior

        super().__init__(ways, verdict, seconds)
        self.known, self.refuter = {**self.known, **NOTATION}, with_enumeration(ways[-1]).refuter
        self.point = {name: self.point[name] for name in (*self.integers, *self.claim.parameters)}

    def still_fails(self, sides: Sides) -> bool:
        """A proof is dear, so every probe is tried."""
        # An edit may bring K out of its mean.
        if not ex.free_names(without_operators(ex.add(*sides))) <= self.point.keys():
            return True
        return any(_differ(sides, *probe) for probe in self.probes())

    def bounds(self) -> Iterator[str]:
        return (b for b in super().bounds() if not any(_differ(self.claim.sides, *each) for each in self.probes(b)))

    def probes(self, *bounds: str) -> list[Probe]:
        """Under the counterexample's prior, and small enough to enumerate."""
        parameters, found = {name: self.point[name] for name in self.claim.parameters}, list[Probe]()
        for _, point in super().probes(*bounds):
            if all(point[name] <= self.point[name] + _ENUMERATED_STEPS for name in self.integers):
                with suppress(*NO_VALUE):
                    # This leaves the refuter at a sample that fails, if any does.
                    self.refuter.compare_at(point | parameters)
                    found.append((self.refuter.models[0][1], point | parameters))
        return found

    def _restated(self, way: Statement, lhs: str, rhs: str, hypotheses: tuple[str, ...]) -> Statement | None:
        """None if an edit needs a hypothesis of its own, as M(k - 1) does."""
        assert way.prior is not None
        claim = process_statement.claim((lhs, rhs, way.claim.integers, hypotheses, way.claim.sequences), way.prior)
        return replace(way, claim=claim) if claim.hypotheses == hypotheses else None
