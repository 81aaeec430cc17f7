"""What a table can hold, and the cheapest way to many values of it at once."""

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, groupby, repeat
from operator import itemgetter, mul
from typing import Any, NamedTuple

from gmpy2 import mpz

from exactbnp.arithmetic.convert import describe
from exactbnp.arithmetic.evaluate import evaluate_all
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Result, Scalar
from exactbnp.arithmetic.rows import Index
from exactbnp.combinatorics import stirling_triangle
from exactbnp.errors import InputError
from exactbnp.progress import track
from exactbnp.recurrences import routes, triangle
from exactbnp.recurrences.lattice import Lattice
from exactbnp.sample import Sample
from exactbnp.tables.rounding import quotients

# The values of a quantity's indices, such as (n, k).
Cell = tuple[int, ...]

# A stretch is computed whole if at least this share of it is wanted.
_DENSE = 1 / 8
_MAX_TRIANGLE = 1500
_MAX_INTEGER_BITS = 100_000  # a step on longer integers costs more than an enclosure
_ENTRY_COST = 30_000
_GIBBS = "V(1,1) = 1 and V(n,j) = (n - j alpha) V(n+1,j) + V(n+1,j+1)"


class StirlingParameters(NamedTuple):
    alpha: Scalar
    r: Scalar = 0


def _is_dense(wanted: Sequence[int]) -> bool:
    return len(wanted) > max(2, _DENSE * (wanted[-1] - wanted[0]))


class Quantity(ABC):
    """A `model` is a prior, a posterior if `needs_sample`, or StirlingParameters. Cells come sorted."""

    name: str
    definition: str
    indices: tuple[str, ...]
    needs_sample = False

    def support(self, size: int, sample: Sample | None) -> range:
        """The values of the second index that are listed when none are named."""
        return range(size + 1)

    def is_defined(self, cell: Cell) -> bool:
        return True

    def is_one(self, cell: Cell) -> bool:
        """Whether the value is 1 under every prior. No ball around an irrational quotient could show it."""
        return False

    @abstractmethod
    def row(self, model: Any, size: int, wanted: list[int], digits: int | None) -> list[Result]: ...

    @abstractmethod
    def row_cost(self, ar: Numeric, model: Any, size: int, wanted: list[int]) -> float:
        """Nanoseconds, by the engine's fixed model."""

    def values(self, model: Any, cells: Sequence[Cell], digits: int | None) -> list[Result]:
        rows = track(_rows(cells), f"Computing {self.name}")
        return [value for size, wanted in rows for value in self.row(model, size, wanted, digits)]

    def doubles(self, model: Any, cells: Sequence[Cell]) -> list[float] | None:
        """The nearest doubles, where there is a quicker way to them than through enclosures."""
        return None

    def cost(self, ar: Numeric, model: Any, cells: Sequence[Cell]) -> float:
        """Estimated from a few evenly spaced rows."""
        rows = _rows(cells)
        probes = rows[:: -(len(rows) // 20 + 1)]
        return sum(self.row_cost(ar, model, *row) for row in probes) * len(rows) / len(probes)


def _rows(cells: Sequence[Cell]) -> list[tuple[int, list[int]]]:
    return [(size, [cell[-1] for cell in row]) for size, row in groupby(cells, itemgetter(0))]


class _Triangular(Quantity):
    """A quantity that is zero outside its support, and whose formula takes an Index there."""

    @abstractmethod
    def formula(self, ar: Any, model: Any, size: int, index: int | Index) -> Any: ...

    @abstractmethod
    def stirling_row(self, model: Any, size: int) -> tuple[int, Scalar, Scalar]:
        """The (n, alpha, r) of the Stirling numbers in the formula."""

    def _inside(self, size: int, wanted: list[int]) -> list[int]:
        support = self.support(size, None)
        return [index for index in wanted if index in support]

    def row(self, model: Any, size: int, wanted: list[int], digits: int | None) -> list[Result]:
        inside = self._inside(size, wanted)

        def compute(ar: Any) -> list[Any]:
            if inside and _is_dense(inside):
                stretch = range(inside[0], inside[-1] + 1)
                values = self.formula(ar, model, size, Index(stretch[0], 1, len(stretch))).values()
                found = dict(zip(stretch, values, strict=True))
            else:
                found = {index: self.formula(ar, model, size, index) for index in inside}
            zero = ar.number(0)
            return [found.get(index, zero) for index in wanted]

        return evaluate_all(compute, digits, False)

    def row_cost(self, ar: Numeric, model: Any, size: int, wanted: list[int]) -> float:
        n, alpha, r = self.stirling_row(model, size)
        inside = [min(index, n) for index in self._inside(size, wanted)]
        if not inside or not n:
            return 0
        lattice = Lattice.of(alpha, r)
        if _is_dense(inside):
            return routes.cheapest(ar, lattice, n, inside[0], inside[-1]).cost
        middle = inside[len(inside) // 2]
        return len(inside) * routes.cheapest(ar, lattice, n, middle, middle).cost if middle else 0


class Stirling(_Triangular):
    name, indices = "stirling", ("n", "k")
    definition = "S(0,0) = 1 and S(n+1,k) = S(n,k-1) + (n + r - k alpha) S(n,k)"

    def formula(self, ar: Any, model: Any, size: int, index: int | Index) -> Any:
        return ar.stirling(size, index, *model)

    def stirling_row(self, model: Any, size: int) -> tuple[int, Scalar, Scalar]:
        return size, model.alpha, model.r

    def values(self, model: Any, cells: Sequence[Cell], digits: int | None) -> list[Result]:
        if not _fills_triangle(cells):
            return super().values(model, cells, digits)
        rows = stirling_triangle(cells[-1][0], *model, digits=digits)
        (zero,) = self.row(model, 0, [1], digits)
        return [rows[n][k] if k <= n else zero for n, k in cells]

    def doubles(self, model: Any, cells: Sequence[Cell]) -> list[float] | None:
        """S(n, k) is the integer T(n, k) over scale^(n-k), so each entry takes one division and no gcd."""
        lattice, last = Lattice.of(*model), cells[-1][0]
        if not _fills_triangle(cells) or last * lattice.factor_bits(last) > _MAX_INTEGER_BITS:
            return None
        powers = list(accumulate(repeat(lattice.scale, last), mul, initial=mpz(1)))
        wanted, found = dict(_rows(cells)), []
        for n, row in enumerate(track(triangle.rows(mpz(1), lattice, last), f"Computing {self.name}", last + 1)):
            columns = wanted.get(n, [])
            inside = columns[: bisect_right(columns, n)]
            found += quotients([row[k] for k in inside], [powers[n - k] for k in inside])
            found += [0.0] * (len(columns) - len(inside))
        return found


def _fills_triangle(cells: Sequence[Cell]) -> bool:
    last = cells[-1][0]
    return last <= _MAX_TRIANGLE and len(cells) >= last * last / 4


class NewSpeciesLaw(_Triangular):
    name, indices, needs_sample = "new-species-law", ("m", "l"), True
    definition = "the probability of l new species in m draws after the sample"

    def is_one(self, cell: Cell) -> bool:
        return cell == (0, 0)

    def formula(self, ar: Any, model: Any, size: int, index: int | Index) -> Any:
        return _law(ar, model.prior, model.sample.n, model.sample.j, size, index)

    def stirling_row(self, model: Any, size: int) -> tuple[int, Scalar, Scalar]:
        return size, model.prior.alpha, model.sample.n - model.sample.j * model.prior.alpha


class SpeciesLaw(_Triangular):
    name, indices = "species-law", ("n", "j")
    definition = "the prior probability of j species among n individuals"

    def support(self, size: int, sample: Sample | None) -> range:
        return range(min(1, size), size + 1)

    def is_one(self, cell: Cell) -> bool:
        return cell in ((0, 0), (1, 1))

    def formula(self, ar: Any, model: Any, size: int, index: int | Index) -> Any:
        # The first individual is always a new species.
        return _law(ar, model, 1, 1, size - 1, index - 1) if size else ar.number(1)

    def stirling_row(self, model: Any, size: int) -> tuple[int, Scalar, Scalar]:
        return size, model.alpha, 0


def _law(ar: Any, prior: Any, n: int, j: int, m: int, l: int | Index) -> Any:
    return prior.sums(ar, n, j, m).law(l)


class Coefficients(_Triangular):
    name, indices = "V", ("n", "j")
    definition = f"a partition has probability V(n,j) prod_i (1 - alpha)_(n_i - 1); {_GIBBS}"

    def support(self, size: int, sample: Sample | None) -> range:
        return range(1, size + 1)

    def is_defined(self, cell: Cell) -> bool:
        return 1 <= cell[1] <= cell[0]

    def is_one(self, cell: Cell) -> bool:
        return cell == (1, 1)

    def formula(self, ar: Any, model: Any, size: int, index: int | Index) -> Any:
        if isinstance(index, Index):
            return model.ratio(ar, 1, 1, size - 1, index - 1)
        return model.coefficient(ar, size, index)

    def stirling_row(self, model: Any, size: int) -> tuple[int, Scalar, Scalar]:
        return 0, 0, 0


class Discovery(Quantity):
    name, indices, needs_sample = "discovery", ("m", "k"), True
    definition = "the probability that draw n+m+1 is of a species seen k times by then; k = 0 is a new species"

    def support(self, size: int, sample: Sample | None) -> range:
        assert sample is not None
        return range(max(sample.frequencies) + size + 1)

    def row(self, model: Any, size: int, wanted: list[int], digits: int | None) -> list[Result]:
        values: list[Result] = model.discoveries(size, wanted, digits=digits)
        return values

    def row_cost(self, ar: Numeric, model: Any, size: int, wanted: list[int]) -> float:
        one_sum: float = model.prior.sum_cost(ar, model.sample.n, model.sample.j, size + 1)
        return one_sum + _ENTRY_COST * len(wanted)


class ExpectedNewSpecies(Quantity):
    name, indices, needs_sample = "expected-new-species", ("m",), True
    definition = "the expected number of new species in m draws after the sample"

    def row(self, model: Any, size: int, wanted: list[int], digits: int | None) -> list[Result]:
        return [model.expected_new_species(size, digits=digits)]

    def row_cost(self, ar: Numeric, model: Any, size: int, wanted: list[int]) -> float:
        return float(model.prior.sum_cost(ar, model.sample.n, model.sample.j, size + 1))


class ExpectedSpecies(Quantity):
    name, indices = "expected-species", ("n",)
    definition = "the prior expected number of species among n individuals"

    def is_one(self, cell: Cell) -> bool:
        return cell == (1,)

    def row(self, model: Any, size: int, wanted: list[int], digits: int | None) -> list[Result]:
        return [model.expected_species(size, digits=digits)]

    def row_cost(self, ar: Numeric, model: Any, size: int, wanted: list[int]) -> float:
        return float(model.sum_cost(ar, 1, 1, size + 1))


_QUANTITIES = (
    Stirling(),
    Coefficients(),
    SpeciesLaw(),
    ExpectedSpecies(),
    NewSpeciesLaw(),
    ExpectedNewSpecies(),
    Discovery(),
)


def named(name: object) -> Quantity:
    for quantity in _QUANTITIES:
        if str(name).lower().replace("_", "-") == quantity.name.lower():
            return quantity
    raise InputError(f"quantity = {describe(name)} must be one of {', '.join(q.name for q in _QUANTITIES)}")
