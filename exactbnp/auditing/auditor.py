"""`audit`: compare a formula with enumeration, then prove it or repair it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from exactbnp.arithmetic.convert import is_sympy
from exactbnp.auditing import notation, slips, targets
from exactbnp.auditing.comparison import Comparison, compare
from exactbnp.auditing.formula_values import FormulaValues
from exactbnp.auditing.function_values import OBJECTS, FunctionValues, arguments_of
from exactbnp.auditing.problem import Problem, own_priors
from exactbnp.auditing.repairing import DEFAULT_SECONDS, SHARE, gathered, in_symbols
from exactbnp.auditing.results import Audit, Repair
from exactbnp.auditing.trials import SMALL_M, SMALL_N, Trial
from exactbnp.errors import InputError, LimitError
from exactbnp.families import all_families
from exactbnp.oracle.cases import cases
from exactbnp.progress import busy
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.budget import OutOfTime, tick, time_limit
from exactbnp.proof.kernel.claim import Verdict
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import parse_relations
from exactbnp.proof.refutation.evaluation import NotExact, Undefined
from exactbnp.quantities.catalogue import quantity_named
from exactbnp.quantities.declaration import Needs, Quantity
from exactbnp.sample import Sample

_SCREENING_TRIALS = 50
MAX_FAR_M = 64


def audit(
    formula: Any, quantity: str, hypotheses: Any = (), *, prior: Any = None, seconds: float = DEFAULT_SECONDS
) -> Audit:
    """Compare a formula with enumeration. If it agrees, try to prove it; if not, try to repair it.

    `formula` is text, a sympy expression or a Python function, in n, j, m, the counts c(i) and the quantity's index.
    `quantity` is "discovery", "discovery-new" or "discovery-old" (index k), or for the number of new species "law"
    (index l), "mean", "variance", "moment" or "factorial-moment" (order s). `hypotheses` are such as "1 <= k <= m".
    A formula in theta is for Pitman-Yor, one in gamma for Gnedin, and any other, in alpha and V, for all Gibbs priors.
    `prior` overrides that: "pitman-yor", "dirichlet", "gnedin", "gibbs", or a list of priors.
    """
    target = quantity_named(quantity)
    if target.needs is not Needs.POSTERIOR or not target.indices:
        raise InputError(f"an audit takes a quantity of the next m draws, and {target.name} is none")
    result = Audit("undecided", target.meaning, 0)
    with time_limit(seconds), busy("Auditing"):
        try:
            for stage in _stages(formula, target, hypotheses, prior, seconds * SHARE):
                result = stage
        except OutOfTime:
            result = replace(result, notes=(*result.notes, f"the audit stopped at its limit of {seconds:g} s"))
    return result


def _stages(formula: Any, target: Quantity, hypotheses: Any, prior: Any, seconds: float) -> Iterator[Audit]:
    """Each result says more than the one before, and stands if time runs out."""
    is_function = callable(formula) and not is_sympy(formula)
    written = notation.read("0" if is_function else formula, target.indices, hypotheses)
    arguments = arguments_of(formula) if is_function else {}
    relations = [relation for text in written.hypotheses for relation in parse_relations(text)]
    in_text = ex.free_names(ex.add(written.expr, *(difference for difference, _ in relations)))
    renaming = _renaming(in_text | arguments.keys(), target)
    ours = {name: renaming.get(name, name) for name in in_text | arguments.keys()}
    written = written.renamed(renaming)
    problem = Problem(target, targets.family_for(prior, ours.values()), written.hypotheses, own_priors(prior))
    passed = {name: ours[name] for name in arguments if ours[name] in (*problem.names, *OBJECTS)}
    # An argument with a default that we do not know, such as digits=None, is left alone.
    unknown = [name for name in in_text if ours[name] not in problem.names]
    unknown += [name for name, required in arguments.items() if required and name not in passed]
    if unknown:
        raise InputError(
            f"{min(unknown)} has no meaning in {problem}; the names are {', '.join(problem.names)}, V and c"
        )
    if not problem.trials:
        raise InputError(
            f"no case meets the hypotheses of {problem}; "
            f"an audit needs some with n <= {SMALL_N}, m <= {SMALL_M} and s <= 4"
        )
    if is_function:
        yield _result(problem, compare(FunctionValues(formula, passed).at, problem.trials))
    else:
        yield from _written_stages(problem, written, seconds)


def _renaming(used: set[str], quantity: Quantity) -> dict[str, str]:
    """Our name for each of the user's names that stands in for one."""
    aliases = {alias: name for family in all_families() for alias, name in family.aliases.items()}
    theirs = {
        ours: alias for alias, ours in reversed((aliases | dict(quantity.index_aliases)).items()) if alias in used
    }
    return {alias: ours for ours, alias in theirs.items() if ours not in used}


def _result(problem: Problem, found: Comparison) -> Audit:
    if found.failure is not None:
        return Audit("refuted", str(problem), found.agreed, found.failure)
    if found.doubt:
        return Audit("undecided", str(problem), found.agreed, notes=(found.doubt,))
    if found.rounding is not None:
        note = f"it returns floats, and its largest scaled error was {found.rounding:.1e}"
        return Audit("approximate", str(problem), found.agreed, notes=(note, *found.notes))
    return Audit("checked", str(problem), found.agreed, notes=tuple(found.notes))


def _values(expr: Expr) -> Callable[[Trial], Any]:
    return partial(FormulaValues().at, expr)


def _written_stages(problem: Problem, written: notation.Written, seconds: float) -> Iterator[Audit]:
    expr = written.expr
    found = compare(_values(expr), problem.trials, exact=True)
    yield (result := _result(problem, found))
    if result.status == "checked":
        verdicts = problem.verdicts(expr, 2 * seconds)
        if all(verdicts):
            yield replace(result, status="proved", **_evidence(verdicts))
            return
        yield _unproved(problem, expr, result, verdicts[-1])
        found = _at_counterexample(problem, expr, verdicts[-1])
        result = replace(result, status="refuted", failure=found.failure)
    if found.failed is not None:
        # Almost any formula holds in some special case, so those are the last resort.
        repairs, notes = gathered(_edited(problem, expr, found.failed, seconds), _restricted(problem, expr, seconds))
        yield (result := replace(result, repairs=repairs, notes=notes))
        if (gap := _discrepancy(problem, expr, repairs, seconds)) is not None:
            yield replace(result, discrepancy=in_symbols(gap, written.symbols))


def _evidence(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    """The certificates, and the conditions on the parameters. The range of a part is no condition of the whole."""
    conditions = [text for verdict in verdicts for text in verdict.conditions if not _states_range(text, verdict)]
    return {"certificates": tuple(v.certificate for v in verdicts), "conditions": tuple(dict.fromkeys(conditions))}


def _states_range(condition: str, verdict: Verdict) -> bool:
    hypotheses = verdict.claim.hypotheses if verdict.claim else ()
    return condition.endswith(("integer >= 0", "integers >= 0")) or condition.split() in map(str.split, hypotheses)


def _at_counterexample(problem: Problem, expr: Expr, verdict: Verdict) -> Comparison:
    """Enumerate where the prover saw a difference. Its point alone may belong to no prior or sample."""
    point = verdict.counterexample or {}
    if point and point["m"] <= MAX_FAR_M and not problem.own_priors:
        samples = [Sample.from_abundances([max(1, min(int(point.get(name, 1)), 1000))]) for name in ("", "i", "n")]
        with suppress(LimitError):
            for prior in problem.priors[:2]:
                far = cases([prior], list(dict.fromkeys(samples)), [point["m"]])
                if (found := compare(_values(expr), problem.trials_in(far), exact=True)).failure is not None:
                    return found
    return Comparison()


def _unproved(problem: Problem, expr: Expr, result: Audit, verdict: Verdict) -> Audit:
    if verdict.counterexample is None:
        return replace(result, notes=(*result.notes, f"no proof: {verdict.reason}"))
    point = ", ".join(f"{name} = {value}" for name, value in verdict.counterexample.items())
    # The counts obey equations, such as sum c(i) = j, that a proof part by part does not use.
    if problem.own_priors or notation.has_counts(expr):
        return replace(result, notes=(*result.notes, f"no proof: a part differs from the library's at {point}"))
    note = f"it agrees on {result.cases:,} cases, but the library's formula differs at {point}, which is not enumerated"
    return replace(result, status="undecided", notes=(note,))


def _proved(problem: Problem, kind: str, description: str, expr: Expr, seconds: float) -> Repair | None:
    screening = problem.trials[:: len(problem.trials) // _SCREENING_TRIALS + 1]
    with suppress(LimitError):
        found = compare(_values(expr), screening, exact=True)
        if found.agreed and found.failure is None and all(verdicts := problem.verdicts(expr, seconds)):
            return Repair(
                kind, description, show(expr), show(problem.reference), problem.hypotheses, **_evidence(verdicts)
            )
    return None


def _edited(problem: Problem, expr: Expr, failed: Trial, seconds: float) -> Iterator[Repair]:
    values = FormulaValues()

    def attempt(edit: slips.Edit) -> Repair | None:
        with suppress(Undefined, NotExact, LimitError):
            if values.at(edit.expr, failed) == failed.truth:
                return _proved(problem, edit.kind, edit.description, edit.expr, seconds)
        return None

    return slips.repaired(expr, problem.integers, attempt)


def _restricted(problem: Problem, expr: Expr, seconds: float) -> Iterator[Repair]:
    """The formula may be right for a special case, such as one that leaves no trace of a name."""
    bounds = [f"{name} >= 1" for name in problem.integers] + (["k <= m"] if "k" in problem.integers else [])
    bounds += [f"{name} = 0" for name in ("alpha", *problem.integers) if name not in ex.free_names(expr)]
    for bound in bounds:
        tick()
        narrower = replace(problem, hypotheses=(*problem.hypotheses, bound))
        is_trivial = not any(trial.truth for trial in narrower.trials)
        if not is_trivial and (found := _proved(narrower, "range", f"the formula holds for {bound}", expr, seconds)):
            yield found


def _discrepancy(problem: Problem, expr: Expr, repairs: tuple[Repair, ...], seconds: float) -> Any:
    """The shortest closed form; failing that, a repaired formula minus the given one."""
    from exactbnp.proof.sympy_output import to_sympy

    repaired = [notation.read(found.lhs, (), ()).expr for found in repairs[:1] if found.kind != "range"]
    prover, formula = problem.prover(seconds), problem.specialised(expr)
    truths = (*map(problem.specialised, repaired), problem.reference)
    gaps = [gap for truth in truths if (gap := prover.difference(truth, formula)) is not None]
    if not gaps and repaired:
        change = ex.subtract(repaired[0], expr)
        return to_sympy(change) if (gap := prover.closed(problem.specialised(change))) is None else gap
    return min(gaps, key=lambda gap: gap.count_ops(), default=None)
