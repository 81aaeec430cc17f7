"""`reference_table`: a quantity over a grid of parameters and indices."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain, islice, product, repeat
from operator import itemgetter
from typing import Any

from exactbnp import limits
from exactbnp.arithmetic.certify import checked_digits
from exactbnp.arithmetic.convert import count, one_or_more
from exactbnp.errors import InputError, LimitError
from exactbnp.progress import track
from exactbnp.tables import rounding
from exactbnp.tables.numerals import double_text, parameter_text, value_text
from exactbnp.tables.quantities import Cell
from exactbnp.tables.subject import MAX_ROWS, Subject
from exactbnp.tables.table import RESULT_COLUMNS, ReferenceTable

MAX_CHARACTERS = 500_000_000
_PROBES = 8
_SMALL_GRID = 200


def reference_table(
    quantity: str,
    *,
    prior: Any = None,
    sample: Any = None,
    digits: int | None = None,
    double: bool = False,
    log: bool = False,
    binary_parameters: bool = False,
    **grid: Any,
) -> ReferenceTable:
    """A quantity at every combination of the values in `grid`: exact, to `digits` digits, or as the nearest `double`.

    The quantities are "stirling" (alpha, r, n, k), "V" and "species-law" (n, j), "expected-species" (n), and with a
    `sample`, "discovery" (m, k), "new-species-law" (m, l) and "expected-new-species" (m). A second index that is left
    out runs over all its values. `prior` is a prior, or a family (by default PitmanYor) with parameters in the grid.
    `log` adds log |value|. `binary_parameters` first rounds each parameter to a double, as other programs do.
    """
    subject = Subject(quantity, prior, sample, binary_parameters)
    if double and digits is not None:
        raise InputError("doubles and certified digits exclude each other")
    if log and not double and digits is None:
        raise InputError("a logarithm is no fraction; add digits= or double=True (--digits or --double)")
    digits = None if digits is None else checked_digits(digits)
    working = rounding.DOUBLE_DIGITS if double else digits

    given = subject.defaults | subject.given(grid)
    for name in (*subject.parameters, subject.quantity.indices[0]):
        if name not in given:
            raise InputError(f"{name} is missing: {subject} takes {', '.join(subject.columns)}")
    axes = [_axis(given[name], name, subject.parameter) for name in subject.parameters]
    cells = _cells(subject, given, math.prod(map(len, axes)))
    models = {setting: subject.model(setting) for setting in product(*axes)}
    subject.check_cost(((model, cells) for model in models.values()), working)
    if working is None:
        _check_fractions(subject, list(models.values()), cells)
    else:
        _check_characters(len(models) * len(cells) * working * (1 + log), "ask for fewer rows or digits")

    lines: list[tuple[str, ...]] = []
    text_of = cache(str)
    indices = [list(map(text_of, map(itemgetter(i), cells))) for i in range(len(cells[0]))]
    for setting, model in track(list(models.items()), "Parameters"):
        parameters = [repeat(parameter_text(x), len(cells)) for x in setting]
        lines += zip(*parameters, *indices, *_results(subject, model, cells, working, double, log), strict=True)
    columns = (*subject.columns, *RESULT_COLUMNS[: 1 + log])
    return ReferenceTable(_facts(subject, digits, double, log), columns, tuple(lines))


def _axis(values: Any, name: str, read: Callable[[Any, str], Any]) -> list[Any]:
    listed = list(islice(one_or_more(values), MAX_ROWS + 1))
    _check_rows(len(listed))
    if not listed:
        raise InputError(f"{name} has no values")
    return sorted({read(value, name) for value in listed})


def _cells(subject: Subject, given: dict[str, Any], settings: int) -> list[Cell]:
    quantity = subject.quantity
    sizes, *named = (_axis(given[name], name, count) for name in quantity.indices if name in given)
    if len(quantity.indices) == 1:
        _check_rows(settings * len(sizes))
        return [(size,) for size in sizes]
    supports = [] if named else [quantity.support(size, subject.sample) for size in sizes]
    _check_rows(settings * (len(sizes) * len(named[0]) if named else sum(s.stop - s.start for s in supports)))
    rows: list[Sequence[int]] = [named[0]] * len(sizes) if named else [*supports]
    points = chain.from_iterable(zip(repeat(size), row) for size, row in zip(sizes, rows, strict=True))
    cells: list[Cell] = list(filter(quantity.is_defined, points) if named else points)
    if not cells:
        raise InputError(f"{quantity.name} needs 1 <= j <= n, and no point of the grid has that")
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


def _check_fractions(subject: Subject, models: list[Any], cells: list[Cell]) -> None:
    """Estimate the size of an exact table from a few evenly spaced rows."""
    rows = len(models) * len(cells)
    if rows > _SMALL_GRID:
        bits = 0
        for probe in range(_PROBES):
            model, cell = divmod((2 * probe + 1) * rows // (2 * _PROBES), len(cells))
            (value,) = subject.quantity.values(models[model], [cells[cell]], None)
            bits += value.numerator.bit_length() + value.denominator.bit_length()
            _check_characters(bits * math.log10(2) * rows / _PROBES, limits.USE_DIGITS)


def _results(
    subject: Subject, model: Any, cells: list[Cell], digits: int | None, double: bool, log: bool
) -> Iterable[Iterable[str]]:
    """The column of values, and that of their logarithms if asked."""
    if digits is None:
        return [map(str, subject.quantity.values(model, cells, None))]
    if double and not log and (doubles := subject.quantity.doubles(model, cells)) is not None:
        return [map(double_text, doubles)]

    def rounded(x: Any) -> str | None:
        number = rounding.nearest_double(x) if double else rounding.decimal(x, digits)
        return None if number is None else value_text(number)

    def judge(cell: Cell, x: Any) -> Any:
        texts = (rounded(x), rounding.of_logarithm(rounded, x, digits)) if log else (rounded(x),)
        return None if None in texts else texts

    answers = subject.settle(model, cells, judge, digits)
    return zip(*(answers[cell] for cell in cells), strict=True)


def _facts(subject: Subject, digits: int | None, double: bool, log: bool) -> dict[str, str]:
    facts = {"quantity": subject.quantity.name, "convention": subject.quantity.definition}
    if subject.prior_name:
        facts["prior"] = " ".join(subject.prior_name.split())
    if subject.sample is not None:
        facts["sample"] = " ".join(f"{frequency}:{species}" for frequency, species in subject.sample.counts)
    if double:
        facts |= {"kind": "double", "rounding": "to the nearest IEEE 754 binary64 number; ties to even"}
    elif digits is None:
        facts["kind"] = "exact"
    else:
        facts |= {"kind": "certified", "digits": str(digits)}
    if log:
        facts["log"] = "natural logarithm of the absolute true value; -Inf for zero"
    return facts
