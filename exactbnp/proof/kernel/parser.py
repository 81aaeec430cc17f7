"""A whitelist parser for formulas and hypotheses. Text is never executed. Trusted."""

import re
import unicodedata
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple, NoReturn

from flint import fmpz

from exactbnp.errors import InputError, LimitError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.names import NAME, is_name, stray_letter
from exactbnp.proof.kernel.sequences import BUILT_IN, Declaration

MAX_CHARACTERS = 20_000
MAX_DEPTH = 50
MAX_DIGITS = 1000
_LONGEST_REMEMBERED = 2000

# Name -> number of arguments, for the functions that are not declared by others.
PRIMITIVES = {
    "rf": 2,
    "ff": 2,
    "grf": 3,
    "binomial": 2,
    "factorial": 1,
    "gamma": 1,
    "rgamma": 1,
    "gamma2": 2,
    "floor": 1,
}
_RANGED: dict[str, type[ex.Ranged]] = {"Sum": ex.Sum, "sum": ex.Sum, "Product": ex.Product, "product": ex.Product}
# The names under which sympy prints the same functions.
ALIASES = {
    "RisingFactorial": "rf",
    "FallingFactorial": "ff",
    "GeneralizedRising": "grf",
    "StirlingS": "S",
    "GibbsV": "V",
    "Binomial": "binomial",
    "HsuShiue": "hsu_shiue",
    "Stirling2": "stirling2",
    "Eulerian": "eulerian",
}
RESERVED = (*PRIMITIVES, *_RANGED, *ALIASES, "power")
Known = Mapping[str, Declaration]
_TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE](?P<scale>[-+]?[0-9]+))?)|(?P<name>{NAME.pattern})"
    r"|(?P<sign>\*\*|[<>=!]=|\S)"
)
# Its arguments are comparisons, and so nodes whose heads are signs. Only a claim about the process knows it.
CHANCE = Declaration("Pr(event)")
COMPARISONS = ("<=", "<", ">=", ">", "==", "=", "!=")


class Relation(NamedTuple):
    """`difference` compared with zero; `sign` is ">=", ">", "==" or "!="."""

    difference: Expr
    sign: str


def parse(text: str, max_characters: int = MAX_CHARACTERS, known: Known = BUILT_IN) -> Expr:
    read = _parsed if len(text) <= _LONGEST_REMEMBERED else _parsed.__wrapped__
    return read(text, max_characters, tuple(known.items()))


@lru_cache(maxsize=64)  # the search, the checker and the verdict each read the same texts
def _parsed(text: str, max_characters: int, known: tuple[tuple[str, Declaration], ...]) -> Expr:
    reader = Reader(text, max_characters, dict(known))
    expr = reader.expression()
    reader.finish()
    return reader.with_defaults(expr)


def parse_relations(text: str, known: Known = BUILT_IN) -> list[Relation]:
    """Read a hypothesis such as `k <= m`, or a chain such as `1 <= k < m`."""
    reader = Reader(text, MAX_CHARACTERS, known)
    relations = reader.relations()
    reader.finish()
    return [Relation(reader.with_defaults(difference), sign) for difference, sign in relations]


def parse_case(text: str, known: Known) -> tuple[Expr, tuple[Expr, ...]]:
    """Read `value if a <= b and c = d`: the value, and the whole numbers that its conditions make nonnegative."""
    reader, guards = Reader(text, MAX_CHARACTERS, known), list[Expr]()
    value = reader.expression()
    while reader.accept("and" if guards else "if"):
        for difference, sign in reader.relations():
            if sign == "!=":
                reader.fail("in place of !=, write one case with < and one with >")
            guards += [ex.add(difference, ex.number(-1)) if sign == ">" else difference]
            guards += [ex.negate(difference)] if sign == "==" else []
    reader.finish()
    return reader.with_defaults(value), tuple(guards)


class Reader:
    """Recursive descent, with Python's precedence. A subclass can add notation by overriding `function`."""

    def __init__(self, text: str, max_characters: int, known: Known = BUILT_IN) -> None:
        if len(text) > max_characters:
            raise LimitError(f"the formula has {len(text):,} characters; the limit is {max_characters:,}")
        self.text, self.is_step = text, max_characters > MAX_CHARACTERS
        self.tokens = list(_TOKEN.finditer(text))
        self.words = [token[0] for token in self.tokens] + [""]
        self.at = 0
        self.depth = 0
        self.known, self.defaults = known, set[str]()

    def fail(self, problem: str, at: int | None = None) -> NoReturn:
        at = self.at if at is None else at
        position = self.tokens[at].start() if self.words[at] else len(self.text)
        start = max(0, position - 40)
        excerpt = "".join(c if c.isprintable() else " " for c in self.text[start : position + 30])
        raise InputError(f"{problem} at position {position + 1}:\n  {excerpt}\n  {' ' * (position - start)}^")

    def accept(self, *words: str) -> str:
        word = self.words[self.at]
        if word not in words:
            return ""
        self.at += 1
        return word

    def expect(self, word: str) -> None:
        if not self.accept(word):
            self.fail(f"syntax error: expected '{word}'")

    def finish(self) -> None:
        if self.words[self.at]:
            self.fail("syntax error: expected an operator (write products with *)")

    def with_defaults(self, expr: Expr) -> Expr:
        """A name that a function takes by default is the free name, even in a sum whose index has that name."""
        return ex.substitute(expr, {f"#{name}": ex.Symbol(name) for name in self.defaults}) if self.defaults else expr

    def relations(self) -> list[Relation]:
        left, relations = self.expression(), []
        while sign := self.accept(*COMPARISONS):
            right = self.expression()
            difference = ex.subtract(right, left) if "<" in sign else ex.subtract(left, right)
            relations.append(Relation(difference, "==" if sign == "=" else sign.replace("<", ">")))
            left = right
        if not relations:
            self.fail("expected a comparison such as <=")
        return relations

    def expression(self) -> Expr:
        terms = [self.product()]
        while sign := self.accept("+", "-"):
            terms.append(self.product() if sign == "+" else ex.negate(self.product()))
        return ex.add(*terms)

    def product(self) -> Expr:
        factors = [self.power()]
        while sign := self.accept("*", "/"):
            factors.append(self.power() if sign == "*" else ex.divide(ex.number(1), self.power()))
        return ex.multiply(*factors)

    def power(self) -> Expr:
        self.descend(1)
        if sign := self.accept("+", "-"):
            expr = self.power() if sign == "+" else ex.negate(self.power())
        else:
            expr = self.atom()
            if self.accept("!"):
                expr = ex.call("factorial", expr)
            if self.accept("^", "**"):
                expr = ex.call("^", expr, self.power())
        self.descend(-1)
        return expr

    def descend(self, levels: int) -> None:
        self.depth += levels
        if self.depth > MAX_DEPTH:
            raise LimitError(f"the formula is nested more than {MAX_DEPTH} deep")

    def atom(self) -> Expr:
        if self.accept("("):
            expr = self.expression()
            self.expect(")")
            return expr
        word = self.words[self.at]
        if word and self.tokens[self.at]["number"]:
            return self.number(word)
        name = self.name("a number, a name or '('")
        if not self.accept("("):
            return ex.Symbol(name)
        return self.ranged(_RANGED[name]) if name in _RANGED else self.function(ALIASES.get(name, name))

    def number(self, word: str) -> Expr:
        # A step of a proof has room for longer whole numbers than a claim has.
        if word.isdigit() and (len(word) <= MAX_DIGITS or self.is_step):
            value = Fraction(int(fmpz(word)))
        elif len(word) <= MAX_DIGITS and abs(int(self.tokens[self.at]["scale"] or 0)) <= MAX_DIGITS:
            value = Fraction(word)
        else:
            raise LimitError(f"a number has more than {MAX_DIGITS} digits")
        self.at += 1
        return ex.Number(value)

    def name(self, wanted: str) -> str:
        word = self.words[self.at]
        if not NAME.fullmatch(word):
            self.fail(f"syntax error: expected {wanted}")
        # To the regular expression, a superscript or a vulgar fraction is part of a name.
        if letter := stray_letter(word):
            if unicodedata.decomposition(letter).startswith(("<super>", "<fraction>")):
                self.fail("syntax error: write powers with ^ and fractions with /")
            self.fail(f"a name cannot hold U+{ord(letter):04X}, {unicodedata.name(letter, 'which has no name')},")
        self.at += 1
        return word

    def function(self, name: str) -> Expr:
        start = self.at - 2
        if name not in PRIMITIVES and name not in self.known:
            self.fail(
                f"unknown function '{name[:40]}' (known: Sum, {', '.join([*PRIMITIVES, 'Product', *self.known])})",
                start,
            )
        if self.known.get(name) is CHANCE:
            return self.event()
        args = [self.expression()]
        while self.accept(","):
            args.append(self.expression())
        self.expect(")")
        defaults = (
            [default for _, default in self.known[name].arguments] if name in self.known else [""] * PRIMITIVES[name]
        )
        if len(args) > len(defaults) or not all(missing := defaults[len(args) :]):
            self.fail(f"{name} takes {len(defaults)} arguments, not {len(args)},", start)
        self.defaults.update(filter(is_name, missing))
        return ex.call(name, *args, *(ex.Symbol(f"#{word}") if is_name(word) else parse(word) for word in missing))

    def event(self) -> Expr:
        """Pr(K = l, L <= s) is the chance that all of the comparisons hold."""
        comparisons = list[Expr]()
        while not comparisons or self.accept(",", "and"):
            left, before = self.expression(), len(comparisons)
            while sign := self.accept(*COMPARISONS):
                comparisons.append(ex.call(sign, left, left := self.expression()))
            if len(comparisons) == before:
                self.fail("Pr takes a comparison, as in Pr(K = l),")
        self.expect(")")
        return ex.call("Pr", *comparisons)

    def ranged(self, kind: type[ex.Ranged]) -> Expr:
        """Sum(body, (index, lower, upper), ...), the innermost range first, as in sympy."""
        expr, depth = self.expression(), self.depth
        self.expect(",")
        while True:
            self.descend(1)
            self.expect("(")
            index = self.name("the name of the index")
            self.expect(",")
            lower = self.expression()
            self.expect(",")
            expr = kind(expr, index, lower, self.expression())
            self.expect(")")
            if not self.accept(","):
                break
        self.expect(")")
        self.depth = depth
        return expr
