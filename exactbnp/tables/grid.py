"""`reference_table`: a quantity over a grid of parameters and indices."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cache
from itertools import accumulate, chain, islice, product, repeat
from operator import itemgetter, mul
from typing import Any

from gmpy2 import mpq, mpz

from exactbnp import limits
from exactbnp.arithmetic.certify import checked_digits
from exactbnp.arithmetic.convert import count, is_fraction, one_or_more
from exactbnp.arithmetic.protocol import Statistic
from exactbnp.errors import InputError, LimitError
from exactbnp.priors.base import Prior
from exactbnp.progress import track
from exactbnp.quantities.declaration import Cell, Model, Quantity, rows_of
from exactbnp.quantities.stirling import STIRLING, StirlingParameters, fills_triangle
from exactbnp.recurrences import triangle
from exactbnp.recurrences.lattice import Lattice
from exactbnp.sample import Sample
from exactbnp.tables import rounding
from exactbnp.tables.cost import check_cost
from exactbnp.tables.definition import MAX_ROWS, TableDefinition
from exactbnp.tables.numerals import double_text, parameter_text, value_text
from exactbnp.tables.table import RESULT_COLUMNS, ReferenceTable

MAX_CHARACTERS = 500_000_000
_MAX_INTEGER_BITS = 100_000  # a step on longer integers costs more than an enclosure
_PROBES = 8
_SMALL_GRID = 200


def reference_table(
    quantity: Statistic,
    *,
    prior: Prior | type[Prior] | str | None = None,
    sample: Sample | None = None,
    digits: int | None = None,
    double: bool = False,
    log: bool = False,
    binary_parameters: bool = False,
    **grid: Any,
) -> ReferenceTable:
    """True values of a quantity at every combination of some parameters and indices, for another program's tests.

    Parameters
    ----------
    quantity : str or sympy expression
        A name such as "stirling", "species-law" or "coverage", or a statement such as "Var(M(k))".
    prior : Prior, family or its name, optional
        The parameters of a family, by default PitmanYor, are given like indices.
    sample : Sample, optional
        For a quantity of the posterior.
    digits : int, optional
        Round each value correctly to so many digits.
    double : bool
        Give the nearest double.
    log : bool
        Add the natural logarithm of the absolute value. It needs `digits` or `double`.
    binary_parameters : bool
        First round each parameter to a double, as a program in floating point does.
    **grid
        Each parameter and index, as one value or several. A second index that is left out runs over all its values.

    Returns
    -------
    ReferenceTable
        Exact by default; otherwise certified, and correctly rounded.

    Raises
    ------
    InputError
        If a parameter or index is missing, unknown or out of range.
    LimitError
        If the table would be too large or take too long.

    Examples
    --------
    >>> import exactbnp as eb
    >>> table = eb.reference_table("species-law", prior=eb.Dirichlet, theta=1, n=3)
    >>> [str(row["value"]) for row in table]
    ['1/3', '1/2', '1/6']
    >>> eb.reference_table("species-law", prior=eb.Dirichlet(1), n=3, j=1, double=True)[0]["value"]
    0.3333333333333333
    """
    definition = TableDefinition(quantity, prior, sample, binary_parameters)
    if double and digits is not None:
        raise InputError("doubles and certified digits exclude each other")
    if log and not double and digits is None:
        raise InputError("a logarithm is no fraction; add digits= or double=True (--digits or --double)")
    digits = None if digits is None else checked_digits(digits)
    working = rounding.DOUBLE_DIGITS if double else digits

    given = definition.defaults | definition.given(grid)
    optional = definition.quantity.indices[1:] if definition.quantity.listed else ()
    for name in definition.columns:
        if name not in given and name not in optional:
            raise InputError(f"{name} is missing: {definition} takes {', '.join(definition.columns)}")
    axes = [_axis(given[name], name, definition.parameter) for name in definition.parameters]
    settings = math.prod(map(len, axes))
    _check_rows(settings)
    cells = _cells(definition.quantity, definition.model(tuple(axis[0] for axis in axes)), given, settings)
    models = {setting: definition.model(setting) for setting in product(*axes)}
    check_cost(definition.quantity, ((model, cells) for model in models.values()), working)
    if working is None:
        _check_fractions(definition, list(models.values()), cells)
    else:
        _check_characters(len(models) * len(cells) * working * (1 + log), "ask for fewer rows or digits")

    lines: list[tuple[str, ...]] = []
    text_of = cache(str)
    indices = [list(map(text_of, map(itemgetter(i), cells))) for i in range(len(cells[0]))]
    for setting, model in track(list(models.items()), "Parameters"):
        parameters = [repeat(parameter_text(x), len(cells)) for x in setting]
        lines += zip(*parameters, *indices, *_results(definition, model, cells, working, double, log), strict=True)
    columns = (*definition.columns, *RESULT_COLUMNS[: 1 + log])
    return ReferenceTable(_facts(definition, digits, double, log), columns, tuple(lines))


def _axis(values: Any, name: str, read: Callable[[Any, str], Any]) -> list[Any]:
    listed = list(islice(one_or_more(values), MAX_ROWS + 1))
    _check_rows(len(listed))
    if not listed:
        raise InputError(f"{name} has no values")
    return sorted({read(value, name) for value in listed})


def _cells(quantity: Quantity, model: Model, given: dict[str, Any], settings: int) -> list[Cell]:
    axes = [_axis(given[name], name, count) for name in quantity.indices if name in given]
    if len(axes) < len(quantity.indices) and quantity.listed:
        rows = {size: quantity.listed(model, size) for size in axes[0]}
        _check_rows(settings * sum(max(0, row.stop - row.start) for row in rows.values()))
        cells: list[Cell] = list(chain.from_iterable(zip(repeat(size), row) for size, row in rows.items()))
    else:
        _check_rows(settings * math.prod(map(len, axes)))
        cells = list(filter(quantity.is_defined, product(*axes)))
    if not cells:
        raise InputError(f"{quantity.name} needs {' and '.join(quantity.support)}, and no point of the grid has that")
    return cells


def _check_rows(rows: int) -> None:
    if rows > MAX_ROWS:
        raise LimitError(f"the grid is too large: it has {rows:,} rows or more, and the limit is {MAX_ROWS:,}")


def _check_characters(characters: float, advice: str) -> None:
    if characters > MAX_CHARACTERS:
        raise LimitError(
            f"the grid is too large: its values would have about {characters:.1e} digits in all, "
            f"and the limit is {MAX_CHARACTERS:.0e}; {advice}"
        )


def _check_fractions(definition: TableDefinition, models: list[Any], cells: list[Cell]) -> None:
    """Estimate the size of an exact table from a few evenly spaced rows."""
    rows = len(models) * len(cells)
    if rows > _SMALL_GRID:
        bits = 0
        for probe in range(_PROBES):
            model, cell = divmod((2 * probe + 1) * rows // (2 * _PROBES), len(cells))
            value = mpq(definition.quantity.values(models[model], [cells[cell]], None)[0])
            bits += value.numerator.bit_length() + value.denominator.bit_length()
            _check_characters(bits * math.log10(2) * rows / _PROBES, limits.USE_DIGITS)


def _results(
    definition: TableDefinition, model: Any, cells: list[Cell], digits: int | None, double: bool, log: bool
) -> Iterable[Iterable[str]]:
    """The column of values, and that of their logarithms if asked."""
    if digits is None:
        return [map(str, definition.quantity.values(model, cells, None))]
    if double and not log and definition.quantity is STIRLING and (doubles := _stirling_doubles(model, cells)):
        return [map(double_text, doubles)]

    def rounded(x: Any) -> str | None:
        number = rounding.nearest_double(x) if double else rounding.decimal(x, digits)
        return None if number is None else value_text(number)

    def decide(cell: Cell, x: Any) -> Any:
        texts = (rounded(x), rounding.of_logarithm(rounded, x, digits)) if log else (rounded(x),)
        return None if None in texts else texts

    answers = definition.decided(model, cells, decide, digits)
    return zip(*(answers[cell] for cell in cells), strict=True)


def _stirling_doubles(model: StirlingParameters, cells: list[Cell]) -> list[float] | None:
    """S(n, k) is the integer T(n, k) over scale^(n-k), so each entry of a triangle takes one division and no gcd."""
    if not is_fraction(*model):
        return None
    lattice, last = Lattice.of(*model), cells[-1][0]
    if not fills_triangle(cells) or last * lattice.factor_bits(last) > _MAX_INTEGER_BITS:
        return None
    powers = list(accumulate(repeat(lattice.scale, last), mul, initial=mpz(1)))
    wanted, found = dict(rows_of(cells)), []
    for n, row in enumerate(track(triangle.rows(mpz(1), lattice, last), "Computing", last + 1)):
        columns = wanted.get(n, [])
        inside = columns[: bisect_right(columns, n)]
        found += rounding.quotients([row[k] for k in inside], [powers[n - k] for k in inside])
        found += [0.0] * (len(columns) - len(inside))
    return found


def _facts(definition: TableDefinition, digits: int | None, double: bool, log: bool) -> dict[str, str]:
    facts = {"quantity": definition.quantity.name, "convention": definition.quantity.convention}
    if definition.prior_name:
        facts["prior"] = " ".join(definition.prior_name.split())
    if definition.sample is not None:
        facts["sample"] = " ".join(f"{frequency}:{species}" for frequency, species in definition.sample.counts)
    if double:
        facts |= {"kind": "double", "rounding": "to the nearest IEEE 754 binary64 number; ties to even"}
    elif digits is None:
        facts["kind"] = "exact"
    else:
        facts |= {"kind": "certified", "digits": str(digits)}
    if log:
        facts["log"] = "natural logarithm of the absolute true value; -Inf for zero"
    return facts
