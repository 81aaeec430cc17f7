"""Statistics of the partition after m more draws: polynomials in sums over the species."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from exactbnp.arithmetic.convert import any_symbols
from exactbnp.arithmetic.protocol import Scalar, Size
from exactbnp.errors import LimitError

MAX_DEGREE = 60
MAX_MONOMIALS = 5_000


class SpeciesSum(NamedTuple):
    """The sum of share^power gain^gain_power over the species that meet the conditions.

    A species is `old` if it is in the sample and otherwise `new`, also if it is never drawn. Its share is of the whole
    population, its gain is the number of the m draws that fall in it, and its size counts the sample's draws too.
    With `minus_log`, each term is also multiplied by -log(share).
    """

    old: bool = True
    new: bool = True
    size: Size | None = None
    must_gain: bool = False
    power: int = 0
    gain_power: int = 0
    minus_log: bool = False


K = SpeciesSum(old=False, must_gain=True)
L = SpeciesSum(old=False, gain_power=1)
R = SpeciesSum(new=False, must_gain=True)
SHANNON = SpeciesSum(power=1, minus_log=True)

PLAIN = {"K": K, "L": L, "R": R}
# Shannon has only a mean, and no formula in `tagged`.
NAMED = PLAIN | {"Shannon": SHANNON}
# Each name with the least value of its index.
INDEXED: dict[str, tuple[int, Callable[[Size], SpeciesSum]]] = {
    "M": (1, lambda k: SpeciesSum(size=k)),
    "Old": (1, lambda k: SpeciesSum(new=False, size=k)),
    "New": (1, lambda k: SpeciesSum(old=False, size=k)),
    "D": (0, lambda k: SpeciesSum(size=k, power=1)),
    "OldMass": (0, lambda k: SpeciesSum(new=False, size=k, power=1)),
    "NewMass": (0, lambda k: SpeciesSum(old=False, size=k, power=1)),
    "PowerSum": (1, lambda q: SpeciesSum(power=q)),
}

# Sums with their exponents, in a fixed order.
Monomial = tuple[tuple[SpeciesSum, int], ...]


def degree(monomial: Monomial) -> int:
    return sum(exponent for _, exponent in monomial)


@dataclass(frozen=True)
class Polynomial:
    """The nonzero coefficient of each monomial."""

    terms: Mapping[Monomial, Scalar]

    @classmethod
    def of(cls, pairs: Iterable[tuple[Monomial, Scalar]]) -> "Polynomial":
        terms: dict[Monomial, Scalar] = {}
        for monomial, coefficient in pairs:
            terms[monomial] = terms[monomial] + coefficient if monomial in terms else coefficient
            if len(terms) > MAX_MONOMIALS or degree(monomial) > MAX_DEGREE:
                raise LimitError(
                    f"a statistic may have degree {MAX_DEGREE} and {MAX_MONOMIALS:,} terms when multiplied out, and "
                    "this has more (a variance doubles the degree); ask for a lower power, or for the law of one count"
                )
        return cls({monomial: coefficient for monomial, coefficient in terms.items() if coefficient != 0})

    @classmethod
    def constant(cls, value: Scalar) -> "Polynomial":
        return cls.of([((), value)])

    @classmethod
    def single(cls, total: SpeciesSum) -> "Polynomial":
        return cls({((total, 1),): 1})

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return Polynomial.of([*self.terms.items(), *other.terms.items()])

    def __mul__(self, other: "Polynomial") -> "Polynomial":
        def product(left: Monomial, right: Monomial) -> Monomial:
            return tuple(sorted((Counter(dict(left)) + Counter(dict(right))).items(), key=str))

        return Polynomial.of((product(a, b), x * y) for a, x in self.terms.items() for b, y in other.terms.items())

    @property
    def constant_term(self) -> Scalar:
        return self.terms.get((), 0)

    @property
    def random_part(self) -> "Polynomial":
        return Polynomial({monomial: x for monomial, x in self.terms.items() if monomial})

    @property
    def sums(self) -> set[SpeciesSum]:
        return {total for monomial in self.terms for total, _ in monomial}

    @property
    def symbolic(self) -> bool:
        return any_symbols(*self.terms.values(), *(total.size for total in self.sums))
