"""What the posterior needs from a prior."""

from collections.abc import Callable
from random import Random
from typing import Any, Protocol

from exactbnp.arithmetic.protocol import Size, Value
from exactbnp.formulas.gibbs_sums import Coefficients, GibbsSums
from exactbnp.posterior.quantiles import LawBounds


class Model(Coefficients, Protocol):
    @property
    def symbolic(self) -> bool: ...

    @property
    def learns_from_species(self) -> bool: ...

    def average(
        self, ar: Any, n: Size, j: Size, draws: Size, quantity: Callable[[GibbsSums], list[Value]]
    ) -> list[Value]: ...

    def sum_cost(self, ar: Any, n: int, j: int, draws: int) -> float: ...

    def quick_law(self, n: int, j: int, m: int) -> LawBounds | None: ...

    def urn(self, n: int, j: int, random: Random) -> Callable[[int, int], float]: ...
