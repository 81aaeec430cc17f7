"""What users write beyond the checker's own language, turned into it. The verdict prints the result.

That is c_i and c[i] for the counts, sympy's call of `stirling`, and a sequence as the equations of a textbook.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from exactbnp.errors import InputError
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.expression import Expr
from exactbnp.proof.kernel.formula_text import folded, show, without_defaults
from exactbnp.proof.kernel.names import NAME
from exactbnp.proof.kernel.parser import MAX_CHARACTERS, Known, Reader, Relation, parse
from exactbnp.proof.kernel.sequences import Declaration
from exactbnp.proof.search.trees import counting_names

_COUNT = re.compile(r"c(?:_([^\W\d_])|_?([0-9]{1,9}))")
_EXAMPLE = '"T(0, 0) = 1; T(n+1, k) = T(n, k-1) + k*T(n, k)"'


class _PaperReader(Reader):
    def atom(self) -> Expr:
        if self.words[self.at : self.at + 2] != ["c", "["]:
            return super().atom()
        self.at += 2
        index = self.expression()
        self.expect("]")
        return ex.call("c", index)

    def function(self, name: str) -> Expr:
        if name != "stirling" or name in self.known:
            return super().function(name)
        n, options = self.expression(), {"kind": "2", "signed": "False"}
        self.expect(",")
        k = self.expression()
        while self.accept(","):
            if not (option := self.accept(*options)):
                self.fail("stirling(n, k) takes only kind= and signed=, as in sympy; write S(n, k, alpha, r) for ours")
            self.expect("=")
            options[option] = self.accept(*(("1", "2") if option == "kind" else ("True", "False")))
            if not options[option]:
                self.fail("kind is 1 or 2, and signed is True or False")
        self.expect(")")
        if options["signed"] == "True":
            return ex.multiply(ex.call("^", ex.number(-1), ex.subtract(n, k)), ex.call("stirling1", n, k))
        return ex.call(f"stirling{options['kind']}", n, k)


def in_plain_language(text: str, known: Known, integers: Collection[str], always_counts: bool = False) -> str:
    """The text itself, unless it has notation that the checker does not read.

    c_i is a count if i is an index or an integer. Beside a count, or with `always_counts`, so are c_n, c_1 and c1.
    """
    if not re.search(r"\bstirling\b|\bc\s*\[|\bc_?[0-9]|\bc_\w\b", text):
        return text
    reader = _PaperReader(text, MAX_CHARACTERS, known)
    expr = reader.expression()
    reader.finish()
    expr = reader.with_defaults(expr)
    spelled = {name: match for name in ex.free_names(expr) if (match := _COUNT.fullmatch(name))}
    has_counts = any(ex.is_call(node, "c") for node in ex.walk(expr))
    if always_counts or has_counts or any(match[1] in (*integers, *ex.indices(expr)) for match in spelled.values()):
        # The index of a sum is meant to capture the i of c_i.
        counts: dict[Expr, Expr] = {ex.Symbol(name): ex.call("c", parse(m[1] or m[2])) for name, m in spelled.items()}
        expr = ex.rewrite(expr, counts.get)
    elif not re.search(r"\bstirling\b", text):
        return text
    return show(without_defaults(expr, known))


class _Written(NamedTuple):
    """name(*args) = value if conditions."""

    args: tuple[Expr, ...]
    value: Expr
    conditions: list[Relation]


class _EquationReader(_PaperReader):
    """Knows the new functions only by name, so that they can be read before they are declared."""

    def __init__(self, text: str, known: Known, new: Collection[str]) -> None:
        super().__init__(text, MAX_CHARACTERS, known)
        self.new = new

    def function(self, name: str) -> Expr:
        if name not in self.new:
            return super().function(name)
        args = [self.expression()]
        while self.accept(","):
            args.append(self.expression())
        self.expect(")")
        return ex.call(name, *args)

    def equation(self) -> _Written:
        head, conditions = self.atom(), list[Relation]()
        if not self.accept("=", "=="):
            self.fail("syntax error: expected '='")
        value = self.expression()
        while self.accept("if", "for") or (conditions and self.accept("and", ",")):
            conditions += self.relations()
        self.finish()
        return _Written(ex.children(head), without_defaults(self.with_defaults(value), self.known), conditions)


def _shifted_name(arg: Expr) -> tuple[str, Expr] | None:
    """n and 1 for n + 1."""
    match arg:
        case ex.Symbol(name):
            return name, ex.number(0)
        case ex.Call("+", (ex.Symbol(name), ex.Number() as gap) | (ex.Number() as gap, ex.Symbol(name))):
            return name, gap
    return None


def _case(written: _Written, formals: Sequence[str], integers: Collection[str]) -> tuple[Expr, list[str]]:
    """The value and its conditions in the formal arguments. The equation's own names run from 0."""
    values: dict[str, Expr] = {}
    conditions, others = [], []
    for formal, arg in zip(formals, written.args, strict=True):
        if (found := _shifted_name(arg)) and found[0] not in values:
            values[found[0]] = ex.subtract(ex.Symbol(formal), found[1])
            conditions += [f"{formal} >= {show(found[1])}"] if formal in integers else []
        else:
            others.append((formal, arg))

    def in_formals(expr: Expr) -> Expr:
        return folded(ex.substitute(expr, values))

    if (
        stray := ex.free_names(ex.add(written.value, *(arg for _, arg in others)))
        .intersection(formals)
        .difference(values)
    ):
        raise InputError(f"an equation uses {min(stray)}, which is not one of its own arguments")
    conditions += [f"{formal} = {show(in_formals(arg))}" for formal, arg in others]
    conditions += [f"{show(in_formals(difference))} {sign} 0" for difference, sign in written.conditions]
    return in_formals(written.value), conditions


def _declared(name: str, equations: list[_Written], known: Known) -> Declaration:
    if len({len(written.args) for written in equations}) > 1:
        raise InputError(f"the equations for {name} differ in their number of arguments")
    formals: list[str] = []
    for place, args in enumerate(zip(*(written.args for written in reversed(equations)), strict=True)):
        names = (found[0] for arg in args if (found := _shifted_name(arg)) and found[0] not in formals)
        formals.append(next(names, ex.fresh_name(f"n{place + 1}", set(formals))))
    integers = set()
    for written in equations:
        as_names = ex.rewrite(
            written.value, lambda node: ex.call("+", *ex.children(node)) if ex.is_call(node, name) else None
        )
        counting = counting_names(parse(show(as_names), known=known), True, known)
        counting |= ex.free_names(ex.add(*(difference for difference, _ in written.conditions)))
        for formal, arg in zip(formals, written.args, strict=True):
            if not isinstance(arg, ex.Symbol) or arg.name in counting or written.args.count(arg) > 1:
                integers.add(formal)
    cases = [_case(written, formals, integers) for written in equations]
    texts = tuple(
        f"{show(value)} if {' and '.join(conditions)}" if conditions else show(value) for value, conditions in cases
    )
    called = {word for text in texts for word in NAME.findall(text) if word in known}
    others = ex.free_names(ex.add(*(value for value, _ in cases)))
    others |= {default for word in called for _, default in known[word].arguments if NAME.fullmatch(default)}
    arguments = [*formals, *(f"{other}={other}" for other in sorted(others.difference(formals)))]
    return Declaration(f"{name}({', '.join(arguments)})", tuple(f for f in formals if f in integers), texts)


def declarations(texts: Sequence[str], known: Mapping[str, Declaration]) -> list[Declaration]:
    """From equations, which a semicolon or a new line may part. A name that is no argument becomes a parameter."""
    lines: dict[str, list[str]] = {}
    for line in (line.strip() for text in texts for line in re.split("[;\n]", text) if line.strip()):
        if not (head := re.match(rf"({NAME.pattern})\s*\(", line)):
            raise InputError(f"a sequence is declared by equations such as {_EXAMPLE}, not by {line[:60]!r}")
        lines.setdefault(head[1], []).append(line)
    found: list[Declaration] = []
    for name, equations in lines.items():
        known = {**known, **{declared.name: declared for declared in found}}
        found.append(_declared(name, [_EquationReader(line, known, [name]).equation() for line in equations], known))
    return found
