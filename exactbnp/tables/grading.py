"""`grade`: how many digits of another program's values are right."""

import math
import os
import re
from collections import UserString, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from flint import arb
from gmpy2 import mpq, mpz

from exactbnp import limits
from exactbnp.arithmetic.convert import is_fraction
from exactbnp.arithmetic.enclosure import Enclosure, precision, required_bits
from exactbnp.arithmetic.protocol import Statistic
from exactbnp.errors import InputError, LimitError
from exactbnp.output.report import Report, ShownAsReport
from exactbnp.priors.base import Prior
from exactbnp.quantities.declaration import Cell
from exactbnp.sample import Sample
from exactbnp.tables import rounding
from exactbnp.tables.cost import check_cost
from exactbnp.tables.definition import Setting, TableDefinition
from exactbnp.tables.foreign import Entry, read_values
from exactbnp.tables.numerals import parameter_text, value_text

_SHOWN_DIGITS = 20
_PREVIEW_ROWS = 20


class Grade(NamedTuple):
    """One row of the file. `correct_digits` is infinite for a value that is exactly right."""

    line: int
    point: dict[str, Any]
    given: str
    true: Decimal
    correct_digits: float
    remark: str


@dataclass(frozen=True, repr=False)
class Grades(ShownAsReport, Sequence[Grade]):
    rows: tuple[Grade, ...]
    description: str
    binary_parameters: bool = False

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, place: Any) -> Any:
        return self.rows[place]

    @property
    def worst(self) -> Grade:
        return min(self.rows, key=lambda row: row.correct_digits)

    def report(self, most: int | None = None) -> Report:
        worst = self.worst
        least = _count(worst.correct_digits)
        notes = [
            self.description,
            f"Rows: {len(self):,}. Fewest correct digits: {least}, on line {worst.line}. True values are certified.",
        ]
        rows = [_printed(row, self.binary_parameters) for row in self.rows[:most]]
        return Report(rows, notes, {"description": self.description, "fewest_correct_digits": least})

    def _shown(self) -> Report:
        return self.report(_PREVIEW_ROWS)


def _printed(row: Grade, binary_parameters: bool) -> dict[str, Any]:
    """A report takes a str for text, which it escapes, and anything else for a number."""

    def parameter(x: mpq) -> UserString | str:
        if not is_fraction(x):
            return parameter_text(x)
        return UserString(value_text(float(x)) if binary_parameters else parameter_text(x))

    return {
        "line": row.line,
        **{name: x if isinstance(x, int) else parameter(x) for name, x in row.point.items()},
        "given": UserString(row.given) if re.fullmatch(r"-?[0-9./]+(e[-+]?[0-9]+)?", row.given) else row.given,
        "true": UserString(value_text(row.true)),
        "correct_digits": _count(row.correct_digits),
        "remark": row.remark,
    }


def _count(digits: float) -> int | str:
    return "all" if digits == math.inf else int(digits)


def grade(
    path: str | os.PathLike[str],
    quantity: Statistic,
    *,
    prior: Prior | type[Prior] | str | None = None,
    sample: Sample | None = None,
    column: str | None = None,
    header: str | Sequence[str] | None = None,
    log: bool = False,
    binary_parameters: bool = False,
    **fixed: Any,
) -> Grades:
    """Count the correct digits of each value in another program's file.

    A value has d correct digits if its error is at most half a unit in the d-th significant digit of the true value.

    Parameters
    ----------
    path : str or path
        A table with a column of values, and one for each parameter and index that is not `fixed`.
    quantity : str or sympy expression
        A name such as "stirling", "species-law" or "coverage", or a statement such as "Var(M(k))".
    prior : Prior, family or its name, optional
        The parameters of a family, by default PitmanYor, are given like indices.
    sample : Sample, optional
        For a quantity of the posterior.
    column : str, optional
        The column of values; by default the one named "value", or the only other one.
    header : str or list of str, optional
        The names of the columns, for a file that has none.
    log : bool
        The values are natural logarithms. A column's name, such as "log", can say so too.
    binary_parameters : bool
        First round each parameter to a double, as a program in floating point does.
    **fixed
        The parameters and indices that are the same in every row.

    Returns
    -------
    sequence
        For each row its `line`, `point`, `given`, `true`, `correct_digits` and `remark`. The counts are certified.
        `.worst` is the row with the fewest.

    Raises
    ------
    InputError
        If the file cannot be read, or a parameter or index is missing or out of range.
    LimitError
        If the file is too large, or its true values would take too long.

    Examples
    --------
    >>> import exactbnp as eb
    >>> with open("mine.csv", "w") as file:
    ...     print("n,j,value", "3,1,0.3333", "3,3,0.1669", sep="\\n", file=file)
    >>> [row.correct_digits for row in eb.grade("mine.csv", "species-law", prior=eb.Dirichlet(1))]
    [4, 3]
    """
    definition = TableDefinition(quantity, prior, sample, binary_parameters)
    values = read_values(path, definition, definition.given(fixed), column, header, log)
    log = log or values.named_as_logarithms
    groups: dict[Setting, dict[Cell, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    models = {}
    for entry in values.entries:
        groups[entry.setting][entry.cell].append(entry)
        try:
            if entry.setting not in models:
                models[entry.setting] = definition.model(entry.setting)
        except InputError as error:
            raise InputError(f"{path}, line {entry.line}: {error}") from error
    longest = max(len(e.number.as_tuple().digits) if isinstance(e.number, Decimal) else 0 for e in values.entries)
    if longest > limits.MAX_DIGITS:
        raise LimitError(f"{path} has a value of {longest:,} digits, and the limit is {limits.MAX_DIGITS:,}")
    digits = max(_SHOWN_DIGITS, longest)
    check_cost(definition.quantity, ((models[setting], sorted(cells)) for setting, cells in groups.items()), digits)
    grades = [
        row for setting, cells in groups.items() for row in _graded(definition, models[setting], cells, digits, log)
    ]
    what = f"the natural logarithm of {definition}" if log else str(definition)
    description = f"Column {values.column!r} as {what}: {definition.quantity.convention}."
    description += " Each parameter is a double." if binary_parameters else ""
    return Grades(tuple(sorted(grades, key=lambda row: row.line)), description, binary_parameters)


def _graded(
    definition: TableDefinition, model: Any, entries: dict[Cell, list[Entry]], digits: int, log: bool
) -> list[Grade]:
    def decide(cell: Cell, x: Any) -> list[Grade] | None:
        def against(true: Any) -> list[Grade] | None:
            counts = [correct_digits(entry.number, true) for entry in entries[cell]]
            if None in counts or (double := rounding.nearest_double(true)) is None:
                return None
            shown = rounding.decimal(true, _SHOWN_DIGITS)
            return [
                Grade(
                    entry.line,
                    dict(zip(definition.columns, (*entry.setting, *cell), strict=True)),
                    entry.text,
                    shown,
                    right or 0,
                    _remark(entry.number, right or 0, shown, double),
                )
                for entry, right in zip(entries[cell], counts, strict=True)
            ]

        return rounding.of_logarithm(against, x, digits) if log else against(x)

    return [row for rows in definition.decided(model, sorted(entries), decide, digits).values() for row in rows]


def _leading_power(x: mpq) -> int:
    """floor(log10 x) for x > 0. GMP's count of digits may be one too many."""
    power = int(x.numerator.num_digits(10) - x.denominator.num_digits(10)) + 1
    while mpq(10) ** power > x:
        power -= 1
    return power


def correct_digits(given: Any, true: Any) -> float | None:
    """For a Decimal or mpq against an Enclosure, an mpq or -inf. None if the enclosure is too wide to tell."""
    if isinstance(given, Decimal) and not given.is_finite():
        return math.inf if isinstance(true, float) and given.is_infinite() and given < 0 else 0
    if isinstance(true, float) or not true or not given:
        return 0 if true or given else math.inf
    # Both are divided by the given value's power of ten, so that 1e-1000000000 costs no more than 1.
    power = given.adjusted() if isinstance(given, Decimal) else _leading_power(abs(given))
    if isinstance(true, Enclosure):
        size = (true.middle.bit_length() + true.exponent) * math.log10(2)
    else:
        size = _leading_power(abs(true))
    if abs(size - power) > 5 + abs(power) * 1e-14:
        return 0
    ends = _scaled_ends(true, power)
    if isinstance(given, Decimal):
        sign, figures, _ = given.as_tuple()
        scaled = (-1) ** sign * mpq(mpz("".join(map(str, figures))), mpz(10) ** (len(figures) - 1))
    else:
        scaled = given / mpq(10) ** power
    if ends[0] <= scaled <= ends[1]:
        return math.inf if ends[0] == ends[1] else None
    # |error| <= 10^(leading - d + 1) / 2, solved for d.
    answers = {
        (leading := _leading_power(abs(end)), _leading_power(5 * mpq(10) ** leading / abs(scaled - end)))
        for end in ends
    }
    counts = {max(0, digits) for _, digits in answers}
    return counts.pop() if len(answers) == 1 or counts == {0} else None


def _scaled_ends(true: Any, power: int) -> tuple[mpq, mpq]:
    if not isinstance(true, Enclosure):
        return (true / mpq(10) ** power,) * 2
    if abs(power) > 1000 + true.digits:
        with precision(required_bits(true.digits) + abs(power).bit_length() + 128):
            scaled = Enclosure.from_ball(true.ball() / arb(10) ** power, max(1, true.digits - 1))
        assert scaled is not None
        return scaled.lower, scaled.upper
    return true.lower / mpq(10) ** power, true.upper / mpq(10) ** power


def _remark(given: Any, right: float, true: Decimal, double: float) -> str:
    if right == math.inf:
        return "exact"
    if not isinstance(given, Decimal):
        return ""
    if given.is_nan():
        return "not a number"
    if given.is_infinite() or not given:
        if float(given) != double:
            return "infinite" if given else "zero"
        return "overflow: no double is this large" if given else "underflow: no double is this small"
    if true and given.is_signed() != true.is_signed():
        return "wrong sign"
    if float(given) == double and double and math.isfinite(double):
        return "nearest double"
    down_to_the_last = true.adjusted() - int(given.as_tuple().exponent) + 1
    return "every digit given is right" if right >= max(1, down_to_the_last) else ""
