"""The value of a user's Python function in one trial. Its arguments are chosen by their names."""

import inspect
import math
from collections.abc import Callable, Mapping
from copy import copy
from fractions import Fraction
from typing import Any

from gmpy2 import mpq

from exactbnp.arithmetic.convert import describe, exact_fraction, is_fraction
from exactbnp.auditing.interrupting import interruptible
from exactbnp.auditing.trials import Trial
from exactbnp.errors import InputError, LimitError
from exactbnp.proof.kernel.budget import OutOfTime
from exactbnp.proof.refutation.evaluation import Undefined

_LARGEST_CONSTANT = 1000


class _Counts(dict[int, int]):
    """c[i] and c(i) are both the number of species seen i times."""

    def __missing__(self, i: int) -> int:
        return 0

    def __call__(self, i: int) -> int:
        return self[i]


def arguments_of(function: Callable[..., object]) -> dict[str, bool]:
    """Whether each named argument is required."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError) as error:
        raise InputError(f"the arguments of {describe(function)} have no names; wrap it in a lambda") from error
    return {p.name: p.default is p.empty for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


def constants_of(function: Callable[..., object]) -> set[int]:
    """The sizes that its own code names, where it may switch to another method."""
    constants = getattr(getattr(function, "__code__", None), "co_consts", ())
    return {x for x in constants if type(x) is int and 4 < x <= _LARGEST_CONSTANT}


class FunctionValues:
    """`arguments` maps each of the function's arguments to our name for it."""

    def __init__(self, function: Callable[..., object], arguments: Mapping[str, str]) -> None:
        self.function, self.arguments = function, arguments
        self.takes_fractions, self.nudge = True, Fraction(0)

    def _number(self, x: mpq) -> Fraction | float:
        is_exact = self.takes_fractions and is_fraction(x)
        value = Fraction(int(x.numerator), int(x.denominator)) if is_exact else float(x)
        return value + (value or 1) * self.nudge if self.nudge else value

    def nudged(self) -> "FunctionValues":
        """With the parameters and V changed in their last digits. That changes a value which is mere rounding error."""
        other = copy(self)
        other.nudge = Fraction(1, 2**43)
        return other

    def _call(self, trial: Trial) -> Any:
        known: dict[str, object] = {
            "prior": trial.model,
            "V": lambda n, j: self._number(trial.V(mpq(int(n)), mpq(int(j)))),
        }
        if trial.sample is not None:
            known |= {"sample": trial.sample, "c": _Counts(trial.sample.counts)}
        known |= {name: self._number(value) for name, value in trial.values.items()} | trial.point
        with interruptible():
            return self.function(**{theirs: known[ours] for theirs, ours in self.arguments.items()})

    def __call__(self, trial: Trial) -> mpq | float:
        """A fraction, or a float if the function rounds. Raises Undefined."""
        try:
            value = self._call(trial)
        except (OutOfTime, LimitError):
            raise
        except (ArithmeticError, ValueError) as error:
            raise Undefined(f"it raised {type(error).__name__}: {error}") from error
        except Exception as error:
            # numpy and scipy take no fractions.
            if isinstance(error, TypeError | AttributeError) and self.takes_fractions:
                self.takes_fractions = False
                return self(trial)
            # Past the small cases, it may only have run out of table or of stack.
            refusal = InputError if trial.is_small else LimitError
            raise refusal(f"the function failed at {trial.failure().place}: {type(error).__name__}: {error}") from error
        if (exact := exact_fraction(value)) is not None:
            return exact
        try:
            rounded = float(value if not isinstance(value, str | bool) else None)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"the function must return a number, but it gave {describe(value)}") from None
        if not math.isfinite(rounded):
            raise Undefined(f"it gave {rounded}")
        return rounded
