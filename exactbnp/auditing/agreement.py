"""Compare a formula's values with the truth, trial by trial."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from flint import arb
from gmpy2 import mpq

from exactbnp.arithmetic.convert import to_ball
from exactbnp.arithmetic.enclosure import Enclosure, precision
from exactbnp.auditing.formula_values import BITS
from exactbnp.auditing.function_values import FunctionValues
from exactbnp.auditing.points import NO_VALUE
from exactbnp.auditing.results import Failure
from exactbnp.auditing.trials import Trial, plainer_trials
from exactbnp.errors import InputError, LimitError, UndecidedError
from exactbnp.proof.kernel.budget import OutOfTime, tick, time_limit
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.refutation.evaluation import NotExact, Undefined

# An error of a float, over |truth| + FLOOR: up to ROUNDING it agrees, and past WRONG it fails.
ROUNDING, WRONG, FLOOR = 1e-9, 1e-3, mpq(1, 100)
BALL_DIGITS = 20
_SECONDS_TO_CONFIRM = 2.0


def _is_rounded(value: mpq | float) -> bool:
    """Whether it is a float, or a float that was turned into a fraction."""
    return isinstance(value, float) or (
        2**30 < value.denominator < 2**1000 and abs(value) < 2**53 and mpq(float(value)) == value
    )


def _scaled_error(value: mpq | float, truth: mpq | Enclosure) -> mpq:
    near = truth.lower if isinstance(truth, Enclosure) else truth
    return abs(mpq(value) - near) / (abs(near) + FLOOR)


def _ball(x: mpq | arb | Enclosure) -> arb:
    return x if isinstance(x, arb) else x.ball() if isinstance(x, Enclosure) else to_ball(x)


def difference_shown(value: mpq | arb, truth: mpq | Enclosure) -> mpq | Enclosure | None:
    """The value, with digits that show it, if it certainly differs from the truth. Raises NotExact if it may."""
    if isinstance(value, mpq) and isinstance(truth, mpq):
        return None if value == truth else value
    with precision(BITS):
        gap, scale = abs(_ball(value) - _ball(truth)), abs(_ball(truth))
        if gap.contains(0) and gap < (arb(1) if scale.is_zero() else scale) * arb(10) ** -BALL_DIGITS:
            return None
        for digits in (15, 30, 45, 100, 280) if gap > 0 else ():
            shown = Enclosure.from_ball(value, digits) if isinstance(value, arb) else value
            if shown is not None and gap > scale * arb(10) ** (2 - digits):
                return shown
    raise NotExact("too few of its digits are certain")


@dataclass
class Agreement:
    """How a formula has fared so far."""

    formula: Expr | FunctionValues
    agreed: list[Trial] = field(default_factory=list)
    failed: Trial | None = None
    failure: Failure | None = None
    # Why the formula can be neither passed nor failed, if that is so.
    doubt: str = ""
    # Why only a proof can pass it.
    unfinished: str = ""
    # The largest scaled error of a float, if any value was one.
    rounding: float | None = None
    used_balls: bool = False
    poles: list[str] = field(default_factory=list)
    left_out: list[Trial] = field(default_factory=list)
    # Why a trial had no true value: the quantity has none there, or the prior's own table of V ends.
    refusal: InputError | None = None

    def value_at(self, trial: Trial) -> mpq | arb | float:
        return self.formula(trial) if isinstance(self.formula, FunctionValues) else trial.value(self.formula)

    def extend(self, trials: Iterable[Trial], seconds: float) -> bool:
        """Try them in turn, up to the first failure. False if time ran out first."""
        finished = False
        with suppress(OutOfTime), time_limit(seconds):
            for trial in trials:
                self.left_out.append(trial)
                tick()
                try:
                    self._try(trial)
                except (LimitError, UndecidedError):
                    if trial.enumerated is not None:
                        raise
                    continue
                self.left_out.pop()
                if self.failed is not None:
                    break
            finished = True
        if self.failed is None:
            tick()
        elif self.failed.enumerated is None:
            self._shrink(self.failed)
            self._confirm(self.failed)
        return finished

    def require(self, trials: Iterable[Trial]) -> None:
        """Note the first of these that was not reached."""
        reached = {id(trial) for trial in self.agreed}
        for trial in trials if self.left_out else ():
            if trial.size >= self.left_out[0].size and id(trial) not in reached:
                self.unfinished = f"it may change at {trial.failure().place}, which is too large to try"
                return

    def _try(self, trial: Trial) -> None:
        if self.rounding is not None and not trial.is_small and self.agreed[0].is_small:
            self._try_large_floats(trial)
            return
        try:
            truth = trial.truth
        except InputError as error:
            if isinstance(error, LimitError):
                raise
            self.refusal = self.refusal or error
            return
        try:
            value = self.value_at(trial)
            shown = self._float_shown(trial, value) if self._rounds(value, truth) else difference_shown(value, truth)
        except NotExact as problem:
            self.doubt = self.doubt or f"its value is not known at {trial.failure().place}: {problem}"
        except Undefined as problem:
            self._note_pole(trial, f"{trial.failure().place}: {problem}")
        else:
            if shown is None:
                self.used_balls |= isinstance(value, arb) or isinstance(truth, Enclosure)
                self.agreed.append(trial)
            else:
                self.failed, self.failure = trial, trial.failure(shown, truth)

    def _try_large_floats(self, trial: Trial) -> None:
        """A right formula may cancel or overflow here, so only a gross error that is also steady counts."""
        if isinstance(function := self.formula, FunctionValues) and not self.doubt:
            with suppress(*NO_VALUE):
                value = function(trial)
                error = _scaled_error(value, trial.truth)
                if error > WRONG and value and _scaled_error(function.nudged()(trial), mpq(value)) < ROUNDING:
                    self.doubt = f"rounding does not seem to explain {trial.failure(value, trial.truth)}"

    def _rounds(self, value: mpq | arb | float, truth: mpq | Enclosure) -> bool:
        is_right = isinstance(value, mpq) and isinstance(truth, mpq) and value == truth
        return isinstance(self.formula, FunctionValues) and not is_right and _is_rounded(value)

    def _float_shown(self, trial: Trial, value: mpq | float) -> mpq | float | None:
        error = _scaled_error(value, trial.truth)
        if error > WRONG and trial.is_small:
            return value
        if error > ROUNDING:
            self.doubt = self.doubt or f"rounding may or may not explain {trial.failure(value, trial.truth)}"
        self.rounding = max(float(min(error, 1)), self.rounding or 0)
        return None

    def _note_pole(self, trial: Trial, text: str) -> None:
        """A pole at special parameters, such as 1/alpha at alpha = 0, is a condition. Any other is a defect."""
        others = () if trial.problem.models.listed or self.doubt else map(trial.under, trial.problem.every_model)
        for other in others:
            with suppress(*NO_VALUE):
                self.value_at(other)
                self.poles.append(text)
                return
        self.doubt = self.doubt or f"it has no value at {text}; a hypothesis can exclude such cases"

    def _shrink(self, trial: Trial) -> None:
        """Move a large failure to plainer trials, for as long as it stays one."""
        with suppress(OutOfTime, InputError, UndecidedError), time_limit(_SECONDS_TO_CONFIRM):
            trials = plainer_trials(trial)
            while (plainer := next(trials, None)) is not None:
                (other := replace(self, agreed=self.agreed[:1], failed=None, poles=[]))._try(plainer)
                if other.failed is not None:
                    self.failed, self.failure, trials = plainer, other.failure, plainer_trials(plainer)

    def _confirm(self, trial: Trial) -> None:
        """Where enumeration reaches a failure, it has the last word."""
        with suppress(OutOfTime, InputError), time_limit(_SECONDS_TO_CONFIRM):
            confirmed = trial.confirmed()
            if confirmed.enumerated is not None and self.failure is not None:
                self.failure = confirmed.failure(self.failure.value, confirmed.enumerated)
                if confirmed.enumerated != trial.truth:
                    self.doubt = f"at {self.failure.place}, the prior's formula for V and its predictive rule disagree"
                    self.failed = self.failure = None

    def notes(self) -> Iterator[str]:
        if self.rounding is not None:
            small = ", so only small cases count" if self.agreed[0].is_small else ""
            yield f"it returns floats{small}; its largest scaled error was {self.rounding:.1e}"
        elif self.used_balls:
            yield f"some values are not fractions, and were compared to at least {BALL_DIGITS} certified digits"
        if self.agreed and all(trial.enumerated is None for trial in self.agreed):
            yield "no case could be enumerated, so the true values are the library's"
        if self.left_out:
            yield f"some cases were too slow or too large to try, the first at {self.left_out[0].failure().place}"
        if self.poles:
            yield f"it has no value in {len(self.poles):,} other cases, the first at {self.poles[0]}"
