"""Compare a formula's values with the truth, trial by trial."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from gmpy2 import mpq

from exactbnp.auditing.results import Failure
from exactbnp.auditing.trials import Trial
from exactbnp.proof.refutation.evaluation import NotExact, Undefined

# An error of a float, over |truth| + FLOOR: up to ROUNDING it agrees, and past WRONG it fails.
ROUNDING, WRONG, FLOOR = 1e-9, 1e-3, 1e-2


@dataclass
class Comparison:
    agreed: int = 0
    failure: Failure | None = None
    failed: Trial | None = None
    # The largest scaled error of a float, if any value was one.
    rounding: float | None = None
    doubt: str = ""
    notes: list[str] = field(default_factory=list)


def _is_rounded(value: Any) -> bool:
    """Whether it is a float, or a float that was turned into a fraction."""
    return isinstance(value, float) or (
        2**30 < value.denominator < 2**1000 and abs(value) < 2**53 and mpq(float(value)) == value
    )


def compare(value_at: Callable[[Trial], Any], trials: Iterable[Trial], exact: bool = False) -> Comparison:
    """Stops at the first failure. With `exact`, no value is taken for a rounded one."""
    result = Comparison()
    # At each size and index, the priors with a value minus those without.
    balance: Counter[Any] = Counter()
    gaps: list[tuple[Any, str]] = []
    for trial in trials:
        if result.rounding is not None and not trial.is_small:
            continue
        where = (trial.case.sample, *trial.point.values())
        try:
            value = value_at(trial)
        except NotExact as problem:
            result.doubt = result.doubt or f"it is no fraction at {trial.failure(None).place}: {problem}"
            continue
        except Undefined as problem:
            balance[where] -= 1
            gaps.append((where, f"{trial.failure(None).place}: {problem}"))
            continue
        balance[where] += 1
        if isinstance(value, float) or value != trial.truth:
            error = (
                float(abs(mpq(value) - trial.truth) / (abs(trial.truth) + mpq(FLOOR)))
                if not exact and _is_rounded(value)
                else None
            )
            if error is None or error > WRONG:
                result.failure, result.failed = trial.failure(value), trial
                return result
            if error > ROUNDING:
                result.doubt = result.doubt or f"rounding may or may not explain {trial.failure(value)}"
            result.rounding = max(error, result.rounding or 0)
        result.agreed += 1
    # A pole at special parameters, such as 1/alpha at alpha = 0, is a condition. One under most priors is a defect.
    if common := next((text for where, text in gaps if balance[where] <= 0), None):
        result.doubt = result.doubt or f"it has no value at {common}; a hypothesis can exclude such cases"
    elif gaps:
        result.notes.append(f"it has no value in {len(gaps):,} other cases, the first at {gaps[0][1]}")
    return result
