"""A whitelist parser for formulas and hypotheses. Text is never executed. Trusted."""

import re
import unicodedata
from fractions import Fraction
from typing import NamedTuple, NoReturn

from flint import fmpz

from exactbnp.errors import InputError, LimitError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import FUNCTIONS, Expr
from exactbnp.proof.kernel.names import NAME, stray_letter

MAX_CHARACTERS = 20_000
MAX_DEPTH = 50
MAX_DIGITS = 1000

# The names under which sympy prints the same functions.
ALIASES = {
    "RisingFactorial": "rf",
    "FallingFactorial": "ff",
    "GeneralizedRising": "grf",
    "StirlingS": "S",
    "GibbsV": "V",
    "Binomial": "binomial",
}
_TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE](?P<scale>[-+]?[0-9]+))?)|(?P<name>{NAME.pattern})"
    r"|(?P<sign>\*\*|[<>=!]=|\S)"
)
_RELATIONS = ("<=", "<", ">=", ">", "==", "=", "!=")


class Relation(NamedTuple):
    """`difference` compared with zero; `sign` is ">=", ">", "==" or "!="."""

    difference: Expr
    sign: str


def parse(text: str, max_characters: int = MAX_CHARACTERS) -> Expr:
    reader = Reader(text, max_characters)
    expr = reader.expression()
    reader.finish()
    return expr


def parse_relations(text: str) -> list[Relation]:
    """Read a hypothesis such as `k <= m`, or a chain such as `1 <= k < m`."""
    reader = Reader(text, MAX_CHARACTERS)
    left, relations = reader.expression(), []
    while sign := reader.accept(*_RELATIONS):
        right = reader.expression()
        difference = ex.subtract(right, left) if "<" in sign else ex.subtract(left, right)
        relations.append(Relation(difference, "==" if sign == "=" else sign.replace("<", ">")))
        left = right
    if not relations:
        reader.fail("expected a comparison such as <=")
    reader.finish()
    return relations


class Reader:
    """Recursive descent, with Python's precedence. A subclass can add notation by overriding `function`."""

    def __init__(self, text: str, max_characters: int) -> None:
        if len(text) > max_characters:
            raise LimitError(f"the formula has {len(text):,} characters; the limit is {max_characters:,}")
        self.text, self.is_step = text, max_characters > MAX_CHARACTERS
        self.tokens = list(_TOKEN.finditer(text))
        self.words = [token[0] for token in self.tokens] + [""]
        self.at = 0
        self.depth = 0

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
        return self.sum() if name in ("Sum", "sum") else self.function(ALIASES.get(name, name))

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
        if name not in FUNCTIONS:
            self.fail(f"unknown function '{name[:40]}' (known: Sum, {', '.join(FUNCTIONS)})", start)
        args = [self.expression()]
        while self.accept(","):
            args.append(self.expression())
        self.expect(")")
        if name == "S" and len(args) == 3:
            args.append(ex.number(0))
        if len(args) != FUNCTIONS[name]:
            self.fail(f"{name} takes {FUNCTIONS[name]} arguments, not {len(args)},", start)
        return ex.call(name, *args)

    def sum(self) -> Expr:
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
            expr = ex.Sum(expr, index, lower, self.expression())
            self.expect(")")
            if not self.accept(","):
                break
        self.expect(")")
        self.depth = depth
        return expr
