"""What a formula is said to be: the quantity, the priors and the hypotheses."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from gmpy2 import mpq

from exactbnp.arithmetic.convert import is_fraction
from exactbnp.auditing.models import Model, Models
from exactbnp.auditing.points import Point, Space
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.claim import Claim
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.parser import Relation, parse_relations
from exactbnp.proof.kernel.sequences import BUILT_IN
from exactbnp.proof.kernel.theory import Theory
from exactbnp.quantities.declaration import Needs, Quantity

if TYPE_CHECKING:
    from sympy import Basic, Symbol

IN_A_SAMPLE = "1 <= j <= n"


def relations_in(hypotheses: Iterable[str]) -> list[Relation]:
    return [relation for text in hypotheses for relation in parse_relations(text)]


def calls(expr: Expr, *heads: str) -> bool:
    return any(ex.is_call(node, *heads) for node in ex.walk(expr))


def follows(bound: str, integers: Sequence[str], hypotheses: Sequence[str]) -> bool:
    """Whether the hypotheses are seen to imply a comparison with <= or >=."""
    denials = (f"{show(difference)} < 0" for difference, _ in parse_relations(bound))
    return all(Claim("0", "0", tuple(integers), (*hypotheses, denial)).region.is_empty for denial in denials)


@dataclass(frozen=True)
class Problem:
    """`hypotheses` has every restriction, the user's or not. `symbols` has the user's sympy symbol for a name.

    `equations` declare the user's sequences, and `theory` has those and the built-in ones.
    """

    quantity: Quantity
    models: Models
    hypotheses: tuple[str, ...]
    symbols: Mapping[str, "Symbol"] = field(default_factory=dict)
    equations: tuple["str | Basic", ...] = ()
    theory: Theory = field(default_factory=Theory)

    def __str__(self) -> str:
        before_data = self.quantity.needs is Needs.PRIOR and self.quantity.meaning == self.quantity.statistic
        return "".join(
            [
                self.quantity.meaning,
                " among n individuals, before any data," if before_data else "",
                "" if self.quantity.needs is Needs.ALPHA_AND_R else f" under {self.models}",
                f", for {', '.join(self.hypotheses)}" if self.hypotheses else "",
            ]
        )

    def narrowed(self, *hypotheses: str) -> "Problem":
        return replace(self, hypotheses=(*self.hypotheses, *hypotheses)) if hypotheses else self

    @property
    def has_sample(self) -> bool:
        return self.quantity.needs is Needs.POSTERIOR

    @property
    def integers(self) -> tuple[str, ...]:
        return ("n", "j", *self.quantity.indices) if self.has_sample else self.quantity.indices

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.models.names, *self.integers)

    @property
    def constants(self) -> set[int]:
        """The sizes that the user's sequences name, where their rule may change."""
        declared = (str(each) for name, each in self.theory.declarations.items() if name not in BUILT_IN)
        return {int(word) for word in re.findall(r"\b[0-9]{1,3}\b", " ".join(declared)) if int(word) > 4}

    @cached_property
    def relations(self) -> list[Relation]:
        return relations_in((*self.hypotheses, IN_A_SAMPLE) if self.has_sample else self.hypotheses)

    @cached_property
    def space(self) -> Space:
        """A hypothesis on V or c is left out here, and only sifts the trials."""
        plain = [each for each in self.relations if not calls(each.difference, "V", "c")]
        return Space(self.integers, self.models.parameters, plain)

    def _admitted(self, models: Iterable[Model]) -> list[Model]:
        """Each model, or one near it that meets the hypotheses on the parameters."""
        relations = [each for each in self.space.relations if ex.free_names(each.difference).isdisjoint(self.integers)]
        space, found = Space((), self.models.parameters, relations), []
        for model in models:
            start = self.models.values(model)
            # Whole values are for symbols that were declared integers.
            whole = start | {name: mpq(start[name] // 1 + 1) for name in self.models.parameters if self._is_whole(name)}
            if (point := space.nearest(whole)) is not None and self.allows(point):
                found.append(self.models.moved(model, point))
        return list(dict.fromkeys(found))

    def _is_whole(self, name: str) -> bool:
        return name in self.symbols and bool(self.symbols[name].is_integer)

    @cached_property
    def examples(self) -> list[Model]:
        return self._admitted(self.models.examples)

    @cached_property
    def every_model(self) -> list[Model]:
        """An unremarkable one first, and the extreme ones last."""
        return list(dict.fromkeys([*self.examples[1:2], *self.examples, *self._admitted(self.models.extremes)]))

    def allows(self, point: Point) -> bool:
        """Whether the assumptions of the user's symbols allow these values."""
        if not self.symbols:
            return True
        from exactbnp.proof.sympy_input import allows

        values = {name: Fraction(int(x.numerator), int(x.denominator)) for name, x in point.items() if is_fraction(x)}
        return all(allows(symbol, values[name]) for name, symbol in self.symbols.items() if name in values)
