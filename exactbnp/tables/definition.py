"""What a table, or a file of values to grade, is a table of: a quantity, a prior and perhaps a sample."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from gmpy2 import mpq

from exactbnp import limits
from exactbnp.arithmetic.certify import enclose, escalate
from exactbnp.arithmetic.convert import describe, real
from exactbnp.arithmetic.protocol import Result
from exactbnp.arithmetic.real import Real
from exactbnp.errors import InputError
from exactbnp.families import DEFAULT_FAMILY, Family, declared_by, family_named
from exactbnp.posterior.posterior import Posterior
from exactbnp.priors.base import Prior
from exactbnp.quantities.catalogue import quantity_named
from exactbnp.quantities.declaration import Cell, Model, Needs
from exactbnp.quantities.stirling import STIRLING_PARAMETERS
from exactbnp.sample import Sample, checked_sample
from exactbnp.tables.rounding import Answer, nearest_double

# The values of the parameters, in the order of `TableDefinition.parameters`.
Setting = tuple[mpq, ...]

MAX_ROWS = 1_000_000
_EXTRA_DIGITS = (0, 40, 200, 1000, 5000, 20_000)


class TableDefinition:
    """`prior` is a prior, or a family such as PitmanYor whose parameters then vary by row."""

    def __init__(self, quantity: object, prior: object, sample: Sample | None, binary_parameters: bool = False) -> None:
        self.quantity = quantity_named(quantity, sample is not None)
        name = self.quantity.name
        if (self.quantity.needs is Needs.POSTERIOR) == (sample is None):
            raise InputError(f"{name} {'needs a' if sample is None else 'takes no'} sample (DATA on the command line)")
        self.sample = None if sample is None else checked_sample(sample)
        self.binary_parameters = binary_parameters
        self.fixed: dict[str, Any] = {}
        if self.quantity.needs is Needs.ALPHA_AND_R:
            if prior is not None:
                raise InputError(f"{name} takes alpha and r, and no prior")
            self.family, self.prior_name = STIRLING_PARAMETERS, ""
        elif not isinstance(prior, Prior):
            self.family = family_named(DEFAULT_FAMILY if prior is None else prior, "prior")
            self.prior_name = self.family.make.__name__
        elif prior.symbolic:
            raise InputError(f"a table needs numbers, but {prior} has symbols")
        elif declared := declared_by(type(prior)):
            self.family, self.prior_name, self.fixed = declared, type(prior).__name__, prior.parameters
        else:
            # A mixture, or a user's own V, is a family of one.
            self.family, self.prior_name = Family("", "", lambda: prior, {}), repr(prior)
        self.parameters, self.defaults = tuple(self.family.parameters), self.family.defaults

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.parameters, *self.quantity.indices)

    @property
    def aliases(self) -> dict[str, str]:
        """Other names for the columns."""
        return self.family.aliases | dict(self.quantity.index_aliases)

    def __str__(self) -> str:
        return self.quantity.name + (f" under {self.prior_name}" if self.prior_name else "")

    def given(self, keywords: Mapping[str, Any]) -> dict[str, Any]:
        """The columns that the caller or the prior gives values for."""
        given = dict(self.fixed)
        for written, value in keywords.items():
            name = self.aliases.get(written, written)
            if value is None:
                continue
            if name not in self.columns:
                raise InputError(f"{name} does not apply: {self} takes {', '.join(self.columns)}")
            if name in given:
                advice = f"; to vary it, pass the family, prior={self.prior_name}" if name in self.fixed else ""
                raise InputError(f"{name} is given twice{advice}")
            given[name] = value
        return given

    def parameter(self, value: Any, name: str) -> mpq:
        exact = real(value, name)
        if not self.binary_parameters:
            return exact
        rounded = nearest_double(enclose(exact, 60) if isinstance(exact, Real) else exact)
        if rounded is None or rounded - rounded != 0:
            raise InputError(f"{name} = {describe(value)} is too large for a double")
        return mpq(rounded)

    def model(self, setting: Setting) -> Model:
        made = self.family.make(*setting)
        if self.sample is None:
            return made
        # A partition that the prior rules out still has a probability, but leaves no posterior.
        return made.given(self.sample) if self.quantity.indices else Posterior(made, self.sample)

    def decided(
        self, model: Model, cells: Sequence[Cell], decide: Callable[[Cell, Result], Answer | None], digits: int
    ) -> dict[Cell, Answer]:
        """What `decide` makes of each of the sorted cells, from values as precise as it needs."""
        answers: dict[Cell, Answer] = {}

        def left() -> list[Cell]:
            return [cell for cell in cells if cell not in answers]

        def attempt(wanted: int | None) -> dict[Cell, Answer] | None:
            pairs: Iterable[tuple[Cell, Result]] = zip(left(), self.quantity.values(model, left(), wanted), strict=True)
            answers.update((cell, answer) for cell, value in pairs if (answer := decide(cell, value)) is not None)
            return answers if len(answers) == len(cells) else None

        def first_left() -> str:
            where = ", ".join(f"{name} = {x}" for name, x in zip(self.quantity.indices, left()[0], strict=True))
            return f"the rounding of {self} at {where}"

        return escalate(
            lambda extra: attempt(min(digits + extra, limits.MAX_DIGITS)),
            _EXTRA_DIGITS,
            unit="digits",
            what=first_left,
            exactly=lambda: attempt(None),
            tries_before_exact=3,
        )
