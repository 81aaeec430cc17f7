"""The cases that a formula is tried on, each with its true value by enumeration."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from gmpy2 import mpq

from exactbnp.auditing.results import Failure
from exactbnp.oracle.cases import Case, cases, small_samples
from exactbnp.priors.base import Prior
from exactbnp.proof.kernel.parser import Relation
from exactbnp.proof.refutation.evaluation import Evaluator, NotExact, Undefined
from exactbnp.quantities.declaration import Quantity
from exactbnp.sample import Sample

SMALL_N, SMALL_M = 4, 5
# Floats are tried on small cases only, because a right formula may cancel or overflow in larger ones.
_LARGER = ((Sample.from_abundances([5, 3, 3, 1, 1]), (0, 1, 3, 7)), (Sample.from_frequencies({1: 45, 8: 2}), (2,)))
_LONG_M = 12
_COMPARE = {">=": operator.ge, ">": operator.gt, "==": operator.eq, "!=": operator.ne}


@dataclass(frozen=True)
class Trial:
    """`values` has the parameters, n, j, m and the index."""

    case: Case
    point: dict[str, int]
    values: dict[str, mpq]
    truth: mpq

    @property
    def is_small(self) -> bool:
        return self.case.sample.n <= SMALL_N and self.case.m <= SMALL_M

    def failure(self, value: Any) -> Failure:
        return Failure(self.case.prior, self.case.sample, self.point, value, self.truth)


@lru_cache(maxsize=64)
def _standard_cases(prior: Prior, longer: bool) -> list[Case]:
    found = cases([prior], small_samples(SMALL_N), range(SMALL_M + 1))
    for sample, ms in (*_LARGER, (Sample.from_abundances([2, 1]), (_LONG_M,))) if longer else ():
        found += cases([prior], [sample], ms)
    return found


def standard_cases(priors: Sequence[Prior]) -> list[Case]:
    """The smallest first. The first three priors also get some larger cases."""
    found = [case for place, prior in enumerate(priors) for case in _standard_cases(prior, place < 3)]
    return sorted(found, key=lambda case: (case.sample.n + case.m, case.m))


def trials(
    found: Iterable[Case], quantity: Quantity, names: Sequence[str], relations: list[Relation]
) -> Iterator[Trial]:
    """Those that meet the hypotheses. `names` are the parameters to take from each prior."""
    evaluator = Evaluator()
    for case in found:
        parameters = {name: mpq(getattr(case.prior, name)) for name in names}
        for cell, truth in quantity.by_enumeration(case).items():
            point = {
                "n": case.sample.n,
                "j": case.sample.j,
            } | dict(zip(quantity.indices, cell, strict=True))
            values = parameters | {name: mpq(value) for name, value in point.items()}
            with suppress(Undefined, NotExact):
                if all(_COMPARE[sign](evaluator.value(difference, values), 0) for difference, sign in relations):
                    yield Trial(case, point, values, mpq(truth))
