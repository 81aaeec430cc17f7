"""The value of a user's Python function in one trial. Its arguments are chosen by their names."""

import inspect
import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from exactbnp.arithmetic.convert import describe, exact_fraction
from exactbnp.auditing.formula_values import coefficient
from exactbnp.auditing.trials import Trial
from exactbnp.errors import InputError
from exactbnp.proof.refutation.evaluation import Undefined

OBJECTS = ("V", "c", "prior", "sample")


class Counts(dict[int, int]):
    """c[i] and c(i) are both the number of species seen i times."""

    def __missing__(self, i: int) -> int:
        return 0

    def __call__(self, i: int) -> int:
        return self[i]


def arguments_of(function: Callable[..., Any]) -> dict[str, bool]:
    """Whether each named argument is required."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError) as error:
        raise InputError(f"the arguments of {describe(function)} have no names; wrap it in a lambda") from error
    return {p.name: p.default is p.empty for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


class FunctionValues:
    """`arguments` maps each of the function's arguments to our name for it."""

    def __init__(self, function: Callable[..., Any], arguments: Mapping[str, str]) -> None:
        self.function, self.arguments = function, arguments
        self.number: Callable[[Any], Any] = lambda x: Fraction(int(x.numerator), int(x.denominator))

    def _call(self, trial: Trial) -> Any:
        case = trial.case
        known = {name: self.number(value) for name, value in trial.values.items()} | trial.point
        known |= {"prior": case.prior, "sample": case.sample, "c": Counts(case.sample.counts)}
        known["V"] = lambda n, j: self.number(coefficient(case, int(n), int(j)))
        return self.function(**{theirs: known[ours] for theirs, ours in self.arguments.items()})

    def at(self, trial: Trial) -> Any:
        """An mpq, or a float if the function rounds. Raises Undefined."""
        try:
            value = self._call(trial)
        except (ArithmeticError, ValueError) as error:
            raise Undefined(f"it raised {type(error).__name__}: {error}") from error
        except Exception as error:
            # numpy and scipy take no fractions.
            if isinstance(error, TypeError | AttributeError) and self.number is not float:
                self.number = float
                return self.at(trial)
            place = trial.failure(None).place
            raise InputError(f"the function failed at {place}: {type(error).__name__}: {error}") from error
        if (exact := exact_fraction(value)) is not None:
            return exact
        try:
            rounded = float(value if not isinstance(value, str | bool) else None)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"the function must return a number, but it gave {describe(value)}") from None
        if not math.isfinite(rounded):
            raise Undefined(f"it gave {rounded}")
        return rounded
