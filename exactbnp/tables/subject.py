"""A quantity with its prior and sample: what a table or a file of values is about."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.ball import Balls
from exactbnp.arithmetic.convert import describe, exact_fraction, rational
from exactbnp.arithmetic.enclosure import required_bits
from exactbnp.arithmetic.exact import EXACT
from exactbnp.errors import InputError, LimitError, NotRationalError, UndecidedError
from exactbnp.priors.base import Prior
from exactbnp.priors.gibbs import Gibbs
from exactbnp.priors.mixture import Mixture
from exactbnp.priors.pitman_yor import PitmanYor
from exactbnp.sample import checked_sample
from exactbnp.tables import quantities
from exactbnp.tables.quantities import Cell, Stirling, StirlingParameters
from exactbnp.tables.rounding import Answer, nearest_double

# The values of the parameters, in the order of `Subject.parameters`.
Setting = tuple[Any, ...]

MAX_ROWS = 1_000_000
# Digits to add, in turn, for values that are still unsettled. None is exact arithmetic, which alone shows a tie.
_EXTRA_DIGITS = (0, 40, 200, None, 1000, 5000, 20_000)


class Subject:
    """`prior` is a prior, or a family such as PitmanYor whose parameters then vary by row."""

    def __init__(self, quantity: object, prior: Any, sample: Any, binary_parameters: bool = False) -> None:
        self.quantity = quantities.named(quantity)
        name = self.quantity.name
        if self.quantity.needs_sample == (sample is None):
            raise InputError(f"{name} {'needs a' if sample is None else 'takes no'} sample (DATA on the command line)")
        self.sample = None if sample is None else checked_sample(sample)
        self.binary_parameters = binary_parameters
        self.fixed: dict[str, Any] = {}
        self.make: Callable[..., Any]
        if isinstance(self.quantity, Stirling):
            if prior is not None:
                raise InputError("stirling takes alpha and r, and no prior")
            self.make, self.prior_name = StirlingParameters, ""
        elif isinstance(prior, Prior) and prior.symbolic:
            raise InputError(f"a table needs numbers, but {prior} has symbols")
        elif isinstance(prior, Prior) and any(exact_fraction(x) is None for x in prior.parameters.values()):
            self.make, self.prior_name = lambda: prior, repr(prior)
        else:
            self.fixed = prior.parameters if isinstance(prior, Prior) else {}
            self.make = type(prior) if isinstance(prior, Prior) else PitmanYor if prior is None else prior
            if not (isinstance(self.make, type) and issubclass(self.make, Prior)) or self.make in (Gibbs, Mixture):
                raise InputError(f"prior = {describe(prior)} must be a prior, or a family such as PitmanYor")
            self.prior_name = self.make.__name__
        signature = inspect.signature(self.make).parameters
        self.parameters = tuple(signature)
        self.defaults = {name: p.default for name, p in signature.items() if p.default is not p.empty}

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.parameters, *self.quantity.indices)

    def __str__(self) -> str:
        return self.quantity.name + (f" under {self.prior_name}" if self.prior_name else "")

    def given(self, keywords: Mapping[str, Any]) -> dict[str, Any]:
        """The columns that the caller or the prior gives values for."""
        keywords = {name: value for name, value in keywords.items() if value is not None}
        for name in keywords:
            if name not in self.columns:
                raise InputError(f"{name} does not apply: {self} takes {', '.join(self.columns)}")
            if name in self.fixed:
                raise InputError(f"{name} is given twice; to vary it, pass the family, prior={self.prior_name}")
        return self.fixed | keywords

    def parameter(self, value: Any, name: str) -> mpq:
        exact = rational(value, name)
        if not self.binary_parameters:
            return exact
        rounded = nearest_double(exact)
        if rounded is None or rounded - rounded != 0:
            raise InputError(f"{name} = {describe(value)} is too large for a double")
        return mpq(rounded)

    def model(self, setting: Setting) -> Any:
        made = self.make(*setting)
        return made if self.sample is None else made.given(self.sample)

    def check_cost(self, work: Iterable[tuple[Any, Sequence[Cell]]], digits: int | None) -> None:
        """Refuse, before any of it starts, work on these (model, cells) that is past the limit."""
        ar = EXACT if digits is None else Balls(required_bits(digits) + 64)
        cost = sum(self.quantity.cost(ar, model, cells) for model, cells in work)
        limits.check_work(cost, "the grid is too large, so ask for fewer or smaller sizes")

    def settle(
        self, model: Any, cells: Sequence[Cell], judge: Callable[[Cell, Any], Answer | None], digits: int
    ) -> dict[Cell, Answer]:
        """The judge's answer on each of the sorted cells, from values as precise as that answer needs."""
        answers: dict[Cell, Answer] = {}

        def consider(pairs: Iterable[tuple[Cell, Any]]) -> None:
            answers.update((cell, answer) for cell, value in pairs if (answer := judge(cell, value)) is not None)

        consider((cell, mpq(1)) for cell in cells if self.quantity.is_one(cell))
        for extra in _EXTRA_DIGITS:
            if not (cells := [cell for cell in cells if cell not in answers]):
                break
            if extra is None:
                with suppress(NotRationalError, LimitError):
                    consider(zip(cells, self.quantity.values(model, cells, None), strict=True))
            else:
                wanted = min(digits + extra, limits.MAX_DIGITS)
                consider(zip(cells, self.quantity.values(model, cells, wanted), strict=True))
        for cell in cells:
            if cell not in answers:
                where = ", ".join(f"{name} = {x}" for name, x in zip(self.quantity.indices, cell, strict=True))
                raise UndecidedError(
                    f"{self} at {where} cannot be rounded with {_EXTRA_DIGITS[-1]:,} extra digits, which is the cap"
                )
        return answers
