"""`audit`: compare a formula with the truth, then prove it or repair it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import SupportsFloat

from exactbnp.arithmetic.protocol import Statistic
from exactbnp.auditing import turning_points
from exactbnp.auditing.agreement import Agreement, difference_shown
from exactbnp.auditing.function_values import FunctionValues, constants_of
from exactbnp.auditing.models import Priors
from exactbnp.auditing.points import NO_VALUE
from exactbnp.auditing.posing import posed
from exactbnp.auditing.problem import Problem, relations_in
from exactbnp.auditing.repair_search import DEFAULT_SECONDS, SHARE, FalseClaim, Probe, Sides, find_repairs
from exactbnp.auditing.results import Audit, Repair
from exactbnp.auditing.trials import Trial, distinct, enumerated_trials, scattered_trials
from exactbnp.errors import InputError
from exactbnp.progress import busy
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, Stuck, time_limit
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show, without_defaults
from exactbnp.proof.prover import in_seconds
from exactbnp.proof.statement import Formula, Texts
from exactbnp.quantities.catalogue import quantity_named

_SCREENING_TRIALS = 50


def audit(
    formula: "Formula | Callable[..., object]",
    quantity: Statistic,
    hypotheses: Texts = (),
    *,
    prior: Priors = None,
    sequences: Texts = (),
    seconds: SupportsFloat = DEFAULT_SECONDS,
) -> Audit:
    """Compare a formula with the true values. If it agrees, try to prove it; if not, try to repair it.

    Parameters
    ----------
    formula : str, sympy expression or function
        In the prior's parameters and V, the sample's n, j and counts c(i), and the quantity's indices, such as m and k.
    quantity : str or sympy expression
        Any name that `compute` takes, such as "discovery", or a statement such as "Cov(M(1), M(2))" or "Pr(R = l)".
        A statement is about n individuals before any data if the formula and hypotheses have n, but no m, j or c.
    hypotheses : str, sympy relation, or a list of them, optional
        Such as "1 <= k <= m" or "alpha = 2/5".
    prior : str, class, Prior or list of priors, optional
        A family, "gibbs" for every Gibbs prior, or particular priors. By default, the family whose parameters the
        formula names, and "gibbs" if it names only alpha.
    sequences : equations, optional
        Sequences of your own, as for `prove`.
    seconds : number, optional
        After this long it reports what it has.

    Returns
    -------
    Audit
        Its `status` is "proved", "checked", "approximate", "refuted" or "undecided". A proof is from the prediction
        rule; only V, the Stirling numbers and the probability of a partition are compared with the library's formula.

    Raises
    ------
    InputError
        If a name has no meaning, the formula is malformed, or no case is found that meets the hypotheses.

    Examples
    --------
    >>> import exactbnp as eb
    >>> result = eb.audit("Sum(theta/(theta + i), (i, 1, n - 1))", "expected-species", prior="dirichlet")
    >>> result.status, result.failure.point, result.repairs[0].description
    ('refuted', {'n': 1}, 'the sum over i should run from 0 to n - 1, not from 1 to n - 1')
    """
    result = Audit("undecided", quantity_named(quantity).meaning, 0)
    with time_limit(limit := in_seconds(seconds)), busy("Auditing"):
        try:
            for stage in _stages(*posed(formula, quantity, hypotheses, prior, sequences), limit * SHARE):
                result = stage
        except OutOfTime:
            result = replace(result, notes=(*result.notes, f"the audit stopped at its limit of {limit:g} s"))
        except Stuck as failure:
            result = replace(result, notes=(*result.notes, str(failure)))
    return result


def _stages(problem: Problem, formula: Expr | FunctionValues, seconds: float) -> Iterator[Audit]:
    """Each result says more than the one before, and stands if time runs out."""
    yield Audit("undecided", str(problem), 0, conditions=problem.hypotheses)
    found = _compared(problem, formula, seconds)
    yield (result := _result(problem, found))
    if isinstance(formula, FunctionValues):
        return
    from exactbnp.auditing import proof_step  # it imports sympy

    if found.failed is None and not found.doubt:
        if proof := proof_step.proof(problem, formula, 3 * seconds):
            result = replace(result, certificates=proof.certificates, conditions=proof.conditions)
            yield replace(result, status="proved", notes=tuple(found.notes()))
            return
        hinted = distinct(trial for hint in proof.hints for trial in turning_points.at_counterexample(problem, hint))
        found.extend(hinted, seconds)
        found.require(hinted)
        result = _result(problem, found)
        why = "no proof was found" + (f": {proof.reason}" if proof.reason else "")
        yield result if found.failed else replace(result, notes=(*result.notes, why))
    if found.failed is not None:
        repairs, notes = find_repairs(_FalseFormula(problem, formula, found.failed, seconds))
        yield (result := replace(result, repairs=repairs, notes=notes))
        if gap := proof_step.discrepancy(problem, formula, next(iter(repairs), None), seconds):
            yield replace(result, discrepancy=gap.formula, discrepancy_certificates=gap.certificates)


def _compared(problem: Problem, formula: Expr | FunctionValues, seconds: float) -> Agreement:
    """On the small cases, and then on the large."""
    found = Agreement(formula)
    if not found.extend(enumerated_trials(problem), 4 * seconds):
        found.unfinished = "time ran out in the small cases; give it more seconds"
    if found.failed is not None:
        return found
    if isinstance(formula, FunctionValues):
        needed, others = [], turning_points.at_numbers(problem, constants_of(formula.function))
    else:
        turning = turning_points.TurningPoints(problem, formula, found.agreed)
        needed, others = turning.needed, [*turning.combined(), *turning_points.at_numbers(problem, problem.constants)]
    large = distinct([*scattered_trials(problem), *others, *needed])
    if not (large or found.agreed or found.doubt or found.unfinished):
        raise InputError(f"no case was found that meets the hypotheses of {problem}")
    found.extend(large, 2 * seconds)
    if found.refusal and not (found.agreed or found.failed or found.doubt or found.left_out):
        raise found.refusal
    found.require(distinct(needed))
    return found


def _result(problem: Problem, found: Agreement) -> Audit:
    result = Audit("undecided", str(problem), len(found.agreed), found.failure, conditions=problem.hypotheses)
    if found.failure is not None:
        return replace(result, status="refuted")
    if not (found.agreed or found.doubt or found.poles):
        return replace(result, notes=("no case could be tried within the limits on time and size",))
    if found.doubt or found.unfinished or not found.agreed:
        return replace(result, notes=(found.doubt or found.unfinished or f"it has no value at {found.poles[0]}",))
    is_exact = found.rounding is None and not found.used_balls
    return replace(result, status="checked" if is_exact else "approximate", notes=tuple(found.notes()))


class _FalseFormula(FalseClaim):
    noun = "formula"

    def __init__(self, problem: Problem, formula: Expr, failed: Trial, seconds: float) -> None:
        self.problem, self.failed, self.seconds = problem, failed, seconds
        self.sides, self.integers, self.known = {"": formula}, problem.quantity.indices, problem.theory.declarations
        self._trials = cache(self._trials)  # type: ignore[method-assign]

    def _trials(self, *bounds: str) -> list[Trial]:
        """A spread of those that meet the bounds, the largest first."""
        problem, trials = self.problem.narrowed(*bounds), list[Trial]()
        with suppress(OutOfTime), time_limit(self.seconds):
            trials.extend(enumerated_trials(problem))
        trials = trials[:: -(len(trials) // _SCREENING_TRIALS + 1)] or distinct(scattered_trials(problem))[:20]
        return [*trials, *([self.failed] if self.failed.meets(problem.relations) else [])]

    def still_fails(self, sides: Sides) -> bool:
        with suppress(*NO_VALUE):
            return difference_shown(self.failed.value(sides[0]), self.failed.truth) is not None
        return True

    def bounds(self) -> Iterator[str]:
        """The formula may also be right for a special case that leaves no trace of a name."""
        indices, formula, point = self.integers, self.sides[""], self.failed.point
        bounds = [f"{name} >= {point[name] + 1}" for name in indices if point[name] < 3]
        bounds += [f"{name} <= {indices[0]}" for name in indices[1:]]
        unused = {*self.problem.models.parameters, *indices} - ex.free_names(formula)
        for bound in [*bounds, *(f"{name} = 0" for name in sorted(unused))]:
            relations = relations_in([bound])
            left = [trial for trial in self._trials() if trial.meets(relations)]
            if not self.failed.meets(relations) and self._agrees(formula, left):
                with suppress(*NO_VALUE):
                    # Where the quantity is constant, the case is trivial.
                    yield from [bound] if len({str(trial.truth) for trial in self._trials(bound)}) > 2 else []

    def probes(self, *bounds: str) -> list[Probe]:
        return [(trial.evaluator, trial.values) for trial in self._trials(*bounds)]

    def _agrees(self, formula: Expr, trials: list[Trial]) -> bool:
        found = Agreement(formula)
        with suppress(InputError):
            found.extend(trials, self.seconds)
            return found.failed is None and not found.doubt
        return False

    def proved(self, kind: str, description: str, sides: Sides, *bounds: str) -> Repair | None:
        from exactbnp.auditing.proof_step import proof, truth_of

        problem, (formula,) = self.problem.narrowed(*bounds), sides
        found = self._agrees(formula, self._trials(*bounds)) and proof(problem, formula, 2 * self.seconds)
        if not found:
            return None
        lhs, rhs = show(without_defaults(formula, self.known)), truth_of(problem)
        return Repair(kind, description, lhs, rhs, problem.hypotheses, found.certificates, found.conditions)
