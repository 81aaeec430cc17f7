"""The search for repairs, which `audit` and `repair` share: undo each usual slip, and keep what is proved."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from math import prod

from gmpy2 import mpq

from exactbnp.auditing import slips
from exactbnp.auditing.formula_values import value_at
from exactbnp.auditing.like_terms import ZERO, collected, substituted
from exactbnp.auditing.points import NO_VALUE, Point
from exactbnp.auditing.results import Repair
from exactbnp.errors import InputError, UndecidedError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, Stuck, tick, time_limit
from exactbnp.proof.kernel.claim import Verdict
from exactbnp.proof.kernel.expression import Expr, is_call
from exactbnp.proof.kernel.formula_text import show, without_defaults
from exactbnp.proof.kernel.parser import MAX_CHARACTERS, parse
from exactbnp.proof.kernel.sequences import Declaration
from exactbnp.proof.refutation.balls import BallEvaluator
from exactbnp.proof.statement import Statement
from exactbnp.theorems.prove import verdict_on

DEFAULT_SECONDS = 20.0
MAX_REPAIRS = 10
# One proof, or one search for a closed form, gets this share of the time.
SHARE = 0.15
REFUSALS = (InputError, UndecidedError, Stuck)

Sides = Sequence[Expr]
Probe = tuple[BallEvaluator, Point]


def verdict_within(statement: Statement, seconds: float) -> Verdict:
    """An edit may take a claim past a limit, or leave it no points. Then it is undecided."""
    try:
        with time_limit(seconds):
            return Verdict("undecided") if statement.claim.region.is_empty else verdict_on(statement, seconds)
    except (*REFUSALS, OutOfTime) as failure:
        tick()
        return Verdict("undecided", reason=str(failure))


class FalseClaim(ABC):
    """`sides` are what may be edited, each under the words that begin the description of an edit."""

    noun: str
    sides: Mapping[str, Expr]
    integers: Sequence[str]
    known: Mapping[str, Declaration]

    @abstractmethod
    def still_fails(self, sides: Sides) -> bool:
        """Whether these sides are seen to fail at the known counterexample, as most edits do."""

    @abstractmethod
    def bounds(self) -> Iterator[str]:
        """Hypotheses that may be missing."""

    @abstractmethod
    def probes(self, *bounds: str) -> list[Probe]:
        """Some typical points that meet the hypotheses and the bounds."""

    @abstractmethod
    def proved(self, kind: str, description: str, sides: Sides, *bounds: str) -> Repair | None: ...


def find_repairs(claim: FalseClaim) -> tuple[tuple[Repair, ...], tuple[str, ...]]:
    """Those found in time, and notes. Almost any formula holds in some special case, so bounds are the last resort."""
    repairs: list[Repair] = []
    try:
        for source in (_edited, _restricted):
            for found in source(claim):
                repairs.append(found)
                if len(repairs) == MAX_REPAIRS:
                    return tuple(repairs), (f"the search stopped at {MAX_REPAIRS} repairs",)
            if repairs:
                return tuple(repairs), ()
        tick()
    except OutOfTime:
        return tuple(repairs), ("the search for repairs ran out of time",)
    return (), ("no repair of a single usual slip could be proved",)


def _edited(claim: FalseClaim) -> Iterator[Repair]:
    for opening, side in claim.sides.items():
        # The parameters that V or a user's sequence takes unseen are not there to edit.
        written = without_defaults(side, claim.known)
        seen, made = {substituted(written, {})}, list[slips.Edit]()
        for edit in slips.edits(written, claim.integers, claim.known):
            tick()
            edited = edit.expr if written == side else parse(show(edit.expr), 2 * MAX_CHARACTERS, claim.known)
            sides = list({**claim.sides, opening: edited}.values())
            if any(map(edit.repeats, made)) or claim.still_fails(sides):
                continue
            if (plain := substituted(edit.expr, {})) not in seen:
                seen.add(plain)
                found = claim.proved(edit.kind, opening + edit.description, sides)
                if found and not _is_vacuous(claim, sides):
                    made.append(edit)
                    yield found


def _restricted(claim: FalseClaim) -> Iterator[Repair]:
    sides, made = list(claim.sides.values()), list[str]()
    for bound in claim.bounds():
        tick()
        if bound.replace("<", "<=") not in made:
            found = claim.proved("range", f"the {claim.noun} holds for {bound}", sides, bound)
            if found and not _is_vacuous(claim, sides, bound):
                made.append(bound)
                yield found


def _is_vacuous(claim: FalseClaim, sides: Sides, *bounds: str) -> bool:
    """Whether a repair would be true only because it leaves little to say.

    It may bring in no power of zero, no terms that cancel as written and no term that is zero everywhere. It may not
    cut a long sum down to one term, or a claim to a few points.
    """
    before, probes = list(claim.sides.values()), claim.probes(*bounds)
    if _zeros_as_written(sides) > _zeros_as_written(before) or (bounds and len(probes) < 4):
        return True
    (dead, lengths), (dead_before, lengths_before) = _life(sides, probes), _life(before, claim.probes())
    return dead > dead_before or sum(x < 2 for x in lengths) > sum(x < 3 for x in lengths_before)


def _zeros_as_written(sides: Sides) -> int:
    whole = substituted(ex.subtract(sides[0], ex.add(*sides[1:])), {})
    powers = (ex.children(node)[0] for node in ex.walk(whole) if is_call(node, "^"))
    return sum(collected(part) == ZERO for part in (whole, *powers, *(substituted(side, {}) for side in sides)))


def _life(sides: Sides, probes: list[Probe]) -> tuple[int, list[int]]:
    """How many terms and sums are zero at every probe; and the most nonzero terms of each sum, counted up to 3."""
    terms = [term for side in sides for term in (ex.children(side) if is_call(side, "+") else [side])]
    sums = [node for side in sides for node in ex.walk(side) if isinstance(node, ex.Sum)]
    most = Counter[Expr]()

    def live(expr: Expr, evaluator: BallEvaluator, point: Point) -> int:
        """The number of terms that are not zero, if it were multiplied out."""
        if isinstance(expr, ex.Sum):
            first, last = (evaluator.whole(value_at(evaluator, end, point)) for end in (expr.lower, expr.upper))
            counts = [live(expr.body, evaluator, point | {expr.index: mpq(i)}) for i in range(first, last + 1)]
            most[expr] = max(most[expr], sum(map(bool, counts)))
            return sum(counts)
        if is_call(expr, "+", "*") and any(isinstance(node, ex.Sum) for node in ex.walk(expr)):
            return (sum if is_call(expr, "+") else prod)([live(part, evaluator, point) for part in ex.children(expr)])
        return int(value_at(evaluator, expr, point) != 0)

    waiting = set(terms)
    for evaluator, point in probes:
        for term in terms:
            if term in waiting or any(most[each] < 3 for each in sums):
                with suppress(*NO_VALUE):
                    waiting -= {term} if live(term, evaluator, point) else set()
    lengths = [most[each] for each in sums]
    return sum(term in waiting for term in terms) + lengths.count(0), lengths
