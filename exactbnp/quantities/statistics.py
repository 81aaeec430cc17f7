"""A quantity from a statement about the process: E(x), Var(x), Cov(x, y), Pr(x = l), or a statistic for its mean."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, product

from gmpy2 import mpq

from exactbnp.arithmetic.convert import describe, size
from exactbnp.arithmetic.protocol import Result, Size
from exactbnp.errors import InputError
from exactbnp.formulas.statistic import INDEXED, Polynomial
from exactbnp.oracle import statistics as enumerated
from exactbnp.oracle.cases import Case
from exactbnp.posterior.counts import Count
from exactbnp.posterior.draws import Draws
from exactbnp.posterior.statistic_reader import StatisticReader, parse_statistic
from exactbnp.progress import track
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import MAX_CHARACTERS
from exactbnp.quantities.declaration import Cell, Model, Needs, Quantity

# The names that may be left free in a statement. Each becomes an index.
INDEX_NAMES = ("k", "s", "l")
# What stands between the two parts, for those that have two.
_OPERATORS = {"E": "", "Var": "", "Cov": ",", "Pr": "="}
_ENUMERATED = {"k": range(7), "s": range(5)}


@dataclass(frozen=True)
class _Statement:
    operator: str
    parts: tuple[str, ...]
    needs: Needs
    indices: tuple[str, ...]

    def _draws(self, model: Model, size: Size) -> Draws:
        return Draws.before_data(model, size) if self.needs is Needs.PRIOR else Draws(model.prior, model.sample, size)

    def _read(self, draws: Draws, cell: Cell, for_mean: bool = False) -> list[Polynomial]:
        indices = dict(zip(self.indices[1:], cell[1:], strict=False))
        return [draws.read(part, indices, for_mean) for part in self.parts]

    def _value_asked(self, polynomial: Polynomial) -> Size:
        if polynomial.sums:
            raise InputError(f"in Pr(x = l), l must be a fixed number, and {describe(self.parts[1])} is random")
        return size(polynomial.constant_term, "the value in Pr(x = l)")

    def values(self, model: Model, cells: Sequence[Cell], digits: int | None) -> list[Result]:
        found = []
        # The probabilities of one count share their work.
        for _, row in groupby(track(cells, "Computing"), lambda cell: cell[:-1] if self.is_law else cell):
            first, *others = row
            draws = self._draws(model, first[0])
            x, *y = self._read(draws, first, self.operator == "E")
            if self.operator == "Pr":
                values = [self._value_asked(y[0]), *(cell[-1] for cell in others)]
                found += Count.of(draws, x).probabilities(values, digits)
            elif self.operator == "E":
                found.append(draws.expect(x, digits))
            else:
                found.append(draws.covariance(x, y[0] if y else x, digits))
        return found

    @property
    def is_law(self) -> bool:
        """Whether the last index is the value of a count that does not depend on it."""
        return self.operator == "Pr" and self.parts[1] == self.indices[-1] not in _free_names(self.parts[0])

    def listed(self, model: Model, size: int) -> range:
        draws = self._draws(model, size)
        count = Count.of(draws, self.parts[0])
        return range(count.start + count.values().start, count.start + count.values().stop)

    def by_enumeration(self, case: Case) -> Mapping[Cell, mpq]:
        size = case.m + 1 if self.needs is Needs.PRIOR else case.m
        draws = self._draws(case.prior if self.needs is Needs.PRIOR else case.posterior, size)
        ranges = [_ENUMERATED.get(name, range(case.sample.n + case.m + 1)) for name in self.indices[1:]]
        read = {}
        for cell in product([size], *ranges):
            with suppress(InputError):  # such as M(k) at k = 0
                read[cell] = self._read(draws, cell)
        found = {cell: self._enumerated(case, *polynomials) for cell, polynomials in read.items()}
        return {cell: value for cell, value in found.items() if value is not None}

    def _enumerated(self, case: Case, x: Polynomial, y: Polynomial | None = None) -> mpq | None:
        if self.operator == "E":
            return enumerated.mean(case.outcomes, x)
        y = x if y is None else y
        if self.operator == "Pr":
            law = enumerated.law(case.outcomes, x + y * Polynomial.constant(-1))
            return None if law is None else law.get(0, mpq(0))
        both, mean_x, mean_y = (enumerated.mean(case.outcomes, each) for each in (x * y, x, y))
        return None if both is None or mean_x is None or mean_y is None else both - mean_x * mean_y


def _free_names(text: str) -> set[str]:
    return ex.free_names(StatisticReader(text, MAX_CHARACTERS).expression())


def _support(parts: Sequence[str], indices: Sequence[str]) -> tuple[str, ...]:
    """Where each count in the statement has an index that it can take, as M(k) has for k >= 1."""
    nodes = (node for part in parts for node in ex.walk(parse_statistic(part)))
    least = (
        (node.args[0], INDEXED[node.head][0]) for node in nodes if isinstance(node, ex.Call) and node.head in INDEXED
    )
    bounds = (f"{show(index)} >= {low}" for index, low in least if set() < ex.free_names(index) <= {*indices, "n", "j"})
    return tuple(dict.fromkeys([*bounds, *(["n >= 1"] if "n" in indices else [])]))


def _parts(reader: StatisticReader, operator: str) -> Iterator[str]:
    yield show(reader.expression())
    if separator := _OPERATORS[operator]:
        if not (separator == "=" and reader.accept("==")):
            reader.expect(separator)
        yield show(reader.expression())


def of_statement(text: str, needs: Needs, **declared: object) -> Quantity:
    """`declared` replaces any of the fields that the statement gives."""
    reader = StatisticReader(text, MAX_CHARACTERS)
    if written := reader.accept(*_OPERATORS):
        reader.expect("(")
    operator = written or "E"
    parts = tuple(_parts(reader, operator))
    if written:
        reader.expect(")")
    reader.finish()
    free = set().union(*map(_free_names, parts))
    size = "n" if needs is Needs.PRIOR else "m"
    statement = _Statement(operator, parts, needs, (size, *(name for name in INDEX_NAMES if name in free)))
    name = f"{operator}({(', ' if operator == 'Cov' else ' = ').join(parts)})"
    when = "for n individuals, before any data" if needs is Needs.PRIOR else "after m draws that follow the sample"
    # A draw adds at most one to each of these.
    is_bounded = statement.is_law and parts[0] in ("K", "L", "R")
    fields = {
        "name": name,
        "meaning": name,
        "convention": f"{name} {when}",
        "statistic": name,
        "needs": needs,
        "indices": statement.indices,
        "support": _support(parts, statement.indices) + ((f"{parts[1]} <= {size}",) if is_bounded else ()),
        "values": statement.values,
        "by_enumeration": statement.by_enumeration,
        "listed": statement.listed if statement.is_law and len(statement.indices) == 2 else None,
    }
    return Quantity(**fields | declared)  # type: ignore[arg-type]
