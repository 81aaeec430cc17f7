"""From what a user passes, text or sympy, to a claim."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import starmap
from numbers import Number
from typing import TYPE_CHECKING, Any, TypeAlias

from gmpy2 import mpq

from exactbnp.arithmetic.convert import describe, is_sympy, one_or_more, rational
from exactbnp.errors import InputError
from exactbnp.proof import process_statement
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.claim import Claim
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import show
from exactbnp.proof.kernel.means import PLAIN
from exactbnp.proof.kernel.names import NAME, is_name
from exactbnp.proof.kernel.parser import parse, parse_relations
from exactbnp.proof.kernel.process import NOTATION, without_operators
from exactbnp.proof.kernel.sequences import BUILT_IN
from exactbnp.proof.meaning_of_v import ImpliedPrior, MeaningOfV, meaning_of_v
from exactbnp.proof.notation import declarations, in_plain_language
from exactbnp.proof.refutation.counterexample import Refuter
from exactbnp.proof.search.trees import counting_names

if TYPE_CHECKING:
    import sympy

    from exactbnp.proof.sympy_input import SympyReader

Formula: TypeAlias = "str | sympy.Expr | Expr | Number | mpq"
# One or several names, comparisons or equations, each as text or in sympy.
Texts: TypeAlias = "str | sympy.Basic | Iterable[str | sympy.Basic]"

INFINITY = frozenset({"oo", "inf", "Inf", "infty", "infinity", "Infinity", "zoo", "nan"})


@dataclass(frozen=True)
class Statement:
    """A claim, with the user's own sympy symbol for each name that has one.

    `narrowed` are the integers that were not listed as such, and whose symbols are declared to take other values too.
    """

    claim: Claim
    symbols: dict[str, Any]
    narrowed: tuple[str, ...] = ()
    prior: MeaningOfV | None = None

    def _allows(self, name: str, value: mpq) -> bool:
        """Whether the assumptions of the user's symbol, if there is one, allow the value."""
        if name not in self.symbols:
            return True
        from exactbnp.proof.sympy_input import allows

        return allows(self.symbols[name], Fraction(int(value.numerator), int(value.denominator)))

    def admits(self, point: Mapping[str, mpq]) -> bool:
        """Whether it meets the assumptions on the symbols, and gives a prior of the kind that was named."""
        return all(starmap(self._allows, point.items())) and (self.prior is None or self.prior.admits(point))

    @property
    def whole_parameters(self) -> list[str]:
        return [n for n in self.claim.parameters if not (self._allows(n, mpq(1, 2)) or self._allows(n, mpq(-1, 2)))]

    @cached_property
    def refuter(self) -> Refuter:
        is_restricted = self.prior is not None and self.prior.declaration.cases[1:] != ()
        examples = self.prior.examples if self.prior else None
        return Refuter(self.claim, self.admits, self.whole_parameters, examples, is_restricted)


def listed(values: Any) -> list[Any]:
    if values is None:
        return []
    if isinstance(values, set | frozenset):
        return sorted(values, key=str)
    return list(one_or_more(values))


class _Texts:
    """Turns the given values into text. Loads sympy only if the user passed some of it."""

    def __init__(self, given: list[Any]) -> None:
        self.reader: SympyReader | None = None
        if in_sympy := [value for value in given if is_sympy(value)]:
            import sympy

            from exactbnp.proof import sympy_input

            words = [word for value in given if isinstance(value, str) for word in NAME.findall(value)]
            words += [name for value in given if isinstance(value, Expr) for name in ex.free_names(value)]
            words += [s.name for value in in_sympy for s in value.atoms(sympy.Symbol) if not s.is_Dummy]
            self.reader = sympy_input.SympyReader(reserved=[*words, *INFINITY])

    def _sympy(self, value: Any, wanted: str) -> "SympyReader":
        if self.reader is None or not is_sympy(value):
            raise InputError(f"expected {wanted}, as text or in sympy, not {type(value).__name__}")
        return self.reader

    def formula(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, Expr):
            return show(value)
        if is_sympy(value):
            return show(self._sympy(value, "a formula").read(value))
        if isinstance(value, float) and value - value == 0:
            return repr(float(value))
        if not isinstance(value, Number) or isinstance(value, bool):
            raise InputError(f"expected a formula, as text or in sympy, not {type(value).__name__}")
        exact = rational(value, "a side")
        if max(exact.numerator.bit_length(), exact.denominator.bit_length()) > 3000:
            raise InputError("a number has too many digits")
        return show(ex.number(Fraction(int(exact.numerator), int(exact.denominator))))

    def equation(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        if not (is_sympy(value) and getattr(value, "is_Equality", False)):
            raise InputError(f"a sequence is declared by equations, as text or sympy.Eq, not by {describe(value)}")
        from exactbnp.proof.sympy_input import SympyReader

        # The names of an equation are its own, so their assumptions say nothing of the claim.
        reader = SympyReader(self._sympy(value, "an equation").reserved, self._sympy(value, "an equation").symbols)
        return f"{show(reader.read(value.lhs))} = {show(reader.read(value.rhs))}"

    def of_prior(self, value: Any) -> Expr:
        """A prior's parameter or its V. Its symbols are the names in the claim, whatever is assumed of them."""
        if not is_sympy(value):
            return parse(self.formula(value))
        from exactbnp.proof.sympy_input import SympyReader

        known = self.reader.symbols if self.reader else {}
        return SympyReader(known={name: s for name, s in known.items() if s in value.free_symbols}).read(value)

    def names(self, value: Any) -> list[str]:
        if isinstance(value, str):
            renamed = {symbol.name: name for name, symbol in self.reader.symbols.items()} if self.reader else {}
            return [word if is_name(word) else renamed.get(word, word) for word in re.split(r"[,\s]+", value) if word]
        reader = self._sympy(value, "the name of an integer")
        if not value.is_Symbol:
            raise InputError(f"integers must be names or symbols, not {value}")
        return [reader.name(value)]

    def hypotheses(self, value: Any) -> list[str]:
        return [value.strip()] if isinstance(value, str) else self._sympy(value, "a hypothesis").relations(value)


def _refuse_negative_range(hypothesis: str, claim: Claim) -> None:
    """A proof under "m >= -3" would seem to cover values that it does not."""
    for difference, sign in parse_relations(hypothesis, claim.theory.declarations) if "-" in hypothesis else ():
        match difference:
            case ex.Call("+", (ex.Symbol(name), ex.Number(gap))) if name in claim.integers and sign in (">=", ">"):
                if gap > 1 or (gap == 1 and sign == ">="):
                    raise InputError(f"{hypothesis}: integers start at 0, so put {name} - {gap} in place of {name}")


def _refuse_other_domain(name: str, symbol: Any) -> None:
    """A symbol among the integers must be able to count."""
    if symbol.is_integer is False or symbol.is_positive is False or symbol.is_nonnegative is False:
        raise InputError(
            f"{name} stands where an integer >= 0 is needed, and the assumptions on {symbol.name} say otherwise; "
            "substitute a symbol that can be 1, 2, 3, ..."
        )


def with_own_v(formulas: list[Any], prior: Any) -> tuple[list[Any], Any]:
    """Where a prior's V stands as an integral or a series, the formulas with V for it and the prior that V then has."""
    if not any(map(is_sympy, formulas)):
        return formulas, prior
    from exactbnp.proof.sympy_priors import with_v_for_integrals

    changed, found = with_v_for_integrals(formulas, prior)
    if found is None or prior is not None:
        return changed, prior
    if any(re.search(r"\b(Gibbs)?V\s*[(\[]", str(formula)) for formula in formulas):
        raise InputError(f"the claim holds both V and the V of {found!r}; pass that as prior= if they are the same")
    return changed, ImpliedPrior(found)


def state(
    lhs: Any,
    rhs: Any,
    integers: Any = None,
    hypotheses: Any = (),
    *,
    prior: Any = None,
    sequences: Any = (),
    always_counts: bool = False,
) -> Statement:
    """Without `integers`, they are the names in limits, lengths, exponents, factorials and the indices of sequences.

    With `always_counts`, c1, c_1 and c_n are counts even where nothing else in the formula suggests it.
    """
    given_integers, given_hypotheses, equations = map(listed, (integers, hypotheses, sequences))
    texts = _Texts([lhs, rhs, *given_integers, *given_hypotheses, *equations])
    sides = [texts.formula(lhs), texts.formula(rhs)]
    assumed = [text for value in given_hypotheses for text in texts.hypotheses(value)]
    names = [name for value in given_integers for name in texts.names(value)]
    equations = list(map(texts.equation, equations))
    written = set(re.findall(rf"\b{NAME.pattern}\b(?!\s*\()", " ".join((*sides, *assumed, *equations))))
    meaning = None if prior is None else meaning_of_v(prior, written, texts.of_prior)
    meaning = meaning and process_statement.fit_to_divide_by(meaning, sides)
    declared = [meaning.declaration] if meaning else []
    assumed += [f"{name} = {show(value)}" for name, value in meaning.values.items()] if meaning else []
    declared += declarations(equations, BUILT_IN | {each.name: each for each in declared})
    known = BUILT_IN | {each.name: each for each in declared}
    if is_of_process := process_statement.is_meant(sides, known, has_prior=meaning is not None):
        known, always_counts = NOTATION | known, True
        names += [name for name in process_statement.integers(sides) if name not in names]
        assumed = [process_statement.with_counts(text, known) for text in assumed]

    def plain(sides: list[str]) -> list[str]:
        return [in_plain_language(side, known, names, always_counts) for side in sides]

    reader, inferred, (left, right) = texts.reader, [], plain(sides)
    symbols = reader.symbols if reader else {}
    if integers is None or symbols:
        both = ex.add(parse(left, known=known), parse(right, known=known))
        compared = process_statement.compared_names(both) if is_of_process else set()
        both = without_operators(both) if is_of_process else both
        counting = sorted((counting_names(both, True, known) | compared) - INFINITY - set(names))
        # A sympy symbol that was declared a nonnegative integer need not be listed again.
        counts = {name for name, symbol in symbols.items() if symbol.is_integer and symbol.is_nonnegative}
        inferred = [name for name in counting if integers is None or name in counts]
        names += inferred
    for name in names:
        if name in symbols:
            _refuse_other_domain(name, symbols[name])
    for name, sign in reader.signs().items() if reader else ():
        is_random = is_of_process and name in PLAIN and name not in ex.free_names(both)
        if not (is_random or (name in names and sign == ">= 0")):
            assumed.append(f"{name} {sign}")
    stated = (left, right, tuple(names), tuple(dict.fromkeys(assumed)), tuple(declared))
    claim = process_statement.claim(stated, meaning) if is_of_process and meaning else Claim(*stated)
    for text in claim.hypotheses:
        _refuse_negative_range(text, claim)
    if claim.region.is_empty:
        raise InputError(f"no integers >= 0 meet the hypotheses {', '.join(claim.hypotheses)}")
    if reader and reader.has_branches:
        reader.excludes = lambda text: Claim("0", "0", claim.integers, (*claim.hypotheses, text)).region.is_empty
        left, right = plain([texts.formula(lhs), texts.formula(rhs)])
        claim = replace(claim, lhs=left, rhs=right)
    # The limit of a sum counts, whatever its symbol says.
    limits = [
        ex.add(node.lower, node.upper) for side in claim.sides for node in ex.walk(side) if isinstance(node, ex.Ranged)
    ]
    inferred = [name for name in inferred if name in symbols and name not in ex.free_names(ex.add(*limits))]
    narrowed = (n for n in inferred if symbols[n].is_real and not (symbols[n].is_integer and symbols[n].is_nonnegative))
    return Statement(claim, symbols, tuple(narrowed), meaning)
