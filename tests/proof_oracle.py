"""Random claims, and an evaluator that judges verdicts on them. It shares no code with the prover."""

import ast
import itertools
import json
import operator
import random
import re
from functools import lru_cache
from math import factorial, floor, prod
from pathlib import Path

from gmpy2 import mpq

CLAIMS = json.loads((Path(__file__).parent / "proof" / "claims.json").read_text())
INTEGERS = "mkpqs"
INDICES = {"l", "t"}


class NoValue(Exception):
    pass


def whole(x):
    if x.denominator != 1:
        raise NoValue
    return int(x)


@lru_cache(maxsize=100_000)
def grf(x, n, step):
    n = whole(n)
    if n < 0:
        return 1 / prod(x - i * step for i in range(1, 1 - n))
    return (
        grf(x, mpq(n - 1), step) * (x + (n - 1) * step)
        if 0 < n < 200
        else prod((x + i * step for i in range(n)), start=mpq(1))
    )


@lru_cache(maxsize=100_000)
def stirling(n, k, alpha, r):
    if not 0 <= k <= n:
        return mpq(0)
    return stirling(n - 1, k - 1, alpha, r) + (n - 1 + r - k * alpha) * stirling(n - 1, k, alpha, r) if n else mpq(1)


def exact_factorial(n):
    if n < 0:
        raise NoValue
    return mpq(factorial(whole(n)))


FUNCTIONS = {
    "rf": lambda x, n: grf(x, n, 1),
    "ff": lambda x, n: grf(x, n, -1),
    "grf": grf,
    "binomial": lambda x, k: grf(x - k + 1, k, 1) / exact_factorial(k) if whole(k) >= 0 else mpq(0),
    "factorial": exact_factorial,
    "rgamma": lambda x: 1 / exact_factorial(x - 1) if whole(x) > 0 else mpq(0),
    "floor": lambda x: mpq(floor(x)),
    "S": lambda n, k, alpha, r: stirling(whole(n), whole(k), alpha, r),
}
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: lambda x, n: x ** whole(n),
    ast.LtE: operator.le,
    ast.Lt: operator.lt,
    ast.GtE: operator.ge,
    ast.Gt: operator.gt,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def compiled(node):
    """A function of the point."""
    match node:
        case ast.Constant(value=constant):
            number = mpq(constant)
            return lambda point: number
        case ast.Name(id=name):
            return operator.itemgetter(name)
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            inner = compiled(operand)
            return lambda point: -inner(point)
        case ast.BinOp(left=left, op=op, right=right):
            function, first, second = OPERATORS[type(op)], compiled(left), compiled(right)
            return lambda point: function(first(point), second(point))
        case ast.Compare(left=left, ops=ops, comparators=rest):
            links = list(zip(ops, itertools.pairwise(map(compiled, [left, *rest])), strict=True))
            return lambda point: all(OPERATORS[type(op)](a(point), b(point)) for op, (a, b) in links)
        case ast.Call(func=ast.Name(id="Sum"), args=[body, ast.Tuple(elts=[index, lower, upper])]):
            return summation(compiled(body), index.id, compiled(lower), compiled(upper))
        case ast.Call(func=ast.Name(id=name), args=args):
            function, parts = FUNCTIONS[name], list(map(compiled, args))
            return lambda point: function(*[part(point) for part in parts])
    raise SyntaxError(ast.dump(node))


def summation(body, index, lower, upper):
    def total(point):
        first, last = whole(lower(point)), whole(upper(point))
        if sum(body(point | {index: mpq(i)}) for i in range(last + 1, first)):
            raise NoValue  # the empty-sum and Karr conventions differ
        return sum((body(point | {index: mpq(i)}) for i in range(first, last + 1)), mpq(0))

    return total


def tree(text):
    return ast.parse(text.replace("^", "**"), mode="eval").body


@lru_cache(maxsize=100)
def formula(text):
    return compiled(tree(text))


def value(text, point):
    """None where the formula is undefined."""
    try:
        return formula(text)({name: mpq(x) for name, x in point.items()})
    except (NoValue, ZeroDivisionError):
        return None


def names_in(*texts):
    return set(re.findall(r"\b[a-z]\w*\b(?!\()", " ".join(texts)))


def integer_points(count, small):
    """A full grid of small points, the smallest first, and some past 40."""
    yield from sorted(itertools.product(range((1, 14, 6, 4, 3, 2)[count]), repeat=count), key=sum)
    for size in (41, 43, 46) if count and not small else ():
        yield tuple(size - 3 * i for i in range(count))
        yield from (tuple(size if i == j else size % 4 for i in range(count)) for j in range(count) if count > 1)


def parameters_of(claim):
    return sorted(names_in(claim["lhs"], claim["rhs"], *claim["hypotheses"]) - set(claim["integers"]))


def with_equations(claim, point):
    equations = [h.split(" == ") for h in claim["hypotheses"] if h.split(" == ")[0] in parameters_of(claim)]
    return point | {name: value(text, point) for name, text in equations}


def points(claim, setting, small=False):
    """Those that meet the hypotheses. `setting` gives the value of parameter i at each turn."""
    for turn, integers in enumerate(integer_points(len(claim["integers"]), small)):
        point = dict(zip(claim["integers"], integers, strict=True))
        point = with_equations(claim, point | {name: setting(i, turn) for i, name in enumerate(parameters_of(claim))})
        if all(value(hypothesis, point) for hypothesis in claim["hypotheses"]):
            yield point


def generic_points(claim, small=False):
    return points(claim, lambda i, turn: mpq(17 + 5 * i * i, 211 + 16 * i), small)


def flaw(claim):
    """A point at which the claim is false, or undefined for generic parameters. None if none is found."""
    for point in generic_points(claim):
        left, right = (value(claim[side], point) for side in ("lhs", "rhs"))
        if left is None or left != right:
            return point
    # A proof also covers special parameters, wherever both sides have a value.
    for point in points(claim, lambda i, turn: (turn + 2 * i) % 5 - 2):
        left, right = (value(claim[side], point) for side in ("lhs", "rhs"))
        if left is not None and right is not None and left != right:
            return point
    return None


def is_genuine(claim, verdict):
    """Whether the counterexample meets the hypotheses and has the two different values that are reported."""
    point = verdict.counterexample
    left, right = (value(claim[side], point) for side in ("lhs", "rhs"))
    admitted = all(value(h, point) for h in claim["hypotheses"]) and all(point[n] >= 0 for n in claim["integers"])
    return admitted and left == verdict.lhs_value != verdict.rhs_value == right


def put(text, values):
    return re.sub(r"\b[a-z]\b", lambda name: f"({values[name[0]]})" if name[0] in values else name[0], text)


class Generator:
    """Claims that are true, or true but for an edge case, a pole or a small slip."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def affine(self, *names):
        slopes = [self.pick((0, 0, 1, 1, 1, -1, 2)) for _ in names]
        terms = [f"{slope}*{name}" for slope, name in zip(slopes, names, strict=True) if slope]
        return "(" + "+".join([*terms, str(self.pick((0, 0, 0, 1, 1, 2, -1, -2, 3)))]) + ")"

    def base(self, *names):
        return self.pick(("a", "0", "0", "0", "1/2", "-1/2", f"{names[-1]}*a", "-a")) + "+" + self.affine(*names)

    def atom(self, *names):
        x, n = self.base(*names), self.affine(*names)
        return self.pick(
            (
                f"rf({x},{n})",
                f"ff({x},{n})",
                f"binomial({x},{n})",
                f"binomial({self.affine(*names)},{n})",
                f"grf({x},{n},{self.pick(('2', 'h', '0', '-1', names[0]))})",
                f"factorial({n})",
                f"({self.pick(('-1', '2', 'a', '0', '1/3', names[0]))})^{n}",
                f"({x})",
                f"S({n},{self.affine(*names)},{self.pick(('h', '0', '-1'))},{self.pick(('c', '0', '-2'))})",
            )
        )

    def term(self, *names):
        return self.atom(*names) + "".join(
            self.pick("***/") + self.atom(*names) for _ in range(self.pick((0, 1, 1, 2)))
        )

    def classical(self):
        """A known identity, with special values for some of its names."""
        claim = self.pick(CLAIMS)
        values = {}
        for name in sorted(names_in(claim["lhs"], claim["rhs"]) - INDICES):
            if self.random.random() < 0.35:
                integer = (f"{name}+1", f"{name}-1", f"2*{name}", "m+k", "m-k", "3", "0", "m")
                parameter = ("0", "1", "-1", "-3", "2", "1/2", "-1/2", "k", "-k", "k+1", f"k*{name}", f"-{name}", "m")
                values[name] = self.pick(integer if name in claim["integers"] else parameter)
        return put(claim["lhs"], values), put(claim["rhs"], values), [put(h, values) for h in claim["hypotheses"]]

    def telescoping(self):
        names = self.pick((("l",), ("l", "m"), ("l", "k")))
        term, lower, upper = self.term(*names), self.pick(("0", "0", "1", "2", "k", "-m")), self.affine("m") + "+m"
        body = f"{put(term, {'l': 'l+1'})}-{term}"
        return f"Sum({body},(l,{lower},{upper}))", f"{put(term, {'l': upper + '+1'})}-{put(term, {'l': lower})}", []

    def rearranged(self):
        """A sum reflected, shifted, or summed again."""
        term, lower, upper = self.term("l"), self.pick(("0", "0", "1", "k")), f"(m+{self.pick((0, 0, 1, -1))})"
        total = f"Sum({term},(l,{lower},{upper}))"
        partial = f"Sum(Sum({put(term, {'l': 't'})},(t,{lower},l)),(l,{lower},{upper}))"
        return self.pick(
            (
                (total, f"Sum({put(term, {'l': 'm-l'})},(l,m-{upper},m-{lower}))", []),
                (total, f"Sum({put(term, {'l': 'l-k'})},(l,{lower}+k,{upper}+k))", []),
                (partial, f"({upper}+1)*{total}-Sum(l*{term},(l,{lower},{upper}))", []),
            )
        )

    def rule_of_thumb(self):
        """A law that holds for generic arguments, at arguments that may not be generic."""
        lhs, rhs = self.pick(
            (
                ("rf(x,n+w)", "rf(x,n)*rf(x+n,w)"),
                ("rf(x,n)", "(-1)^n*rf(1-x-n,n)"),
                ("rf(x,n)*rf(x+n,-n)", "1"),
                ("x*rf(x+1,n)", "rf(x,n)*(x+n)"),
                ("rf(x+1,n)/rf(x,n)", "(x+n)/x"),
                ("rf(w,n)", "factorial(w+n-1)/factorial(w-1)"),
                ("binomial(w,n)", "binomial(w,w-n)"),
                ("binomial(w,n)", "factorial(w)*rgamma(n+1)*rgamma(w-n+1)"),
                ("binomial(x,n)", "(-1)^n*binomial(n-x-1,n)"),
                ("binomial(x,n)", "binomial(x-1,n)+binomial(x-1,n-1)"),
                ("binomial(x,n)*binomial(n,w)", "binomial(x,w)*binomial(x-w,n-w)"),
                ("rf(x,2*n)", "4^n*rf(x/2,n)*rf((x+1)/2,n)"),
                ("grf(x*w,n,w)", "w^n*rf(x,n)"),
                ("x^(n+w)", "x^n*x^w"),
                ("S(w+1,n,h,x)", "S(w,n-1,h,x)+(w+x-n*h)*S(w,n,h,x)"),
                ("S(w,0,h,x)+S(n,n,h,x)", "rf(x,w)+1"),
                ("Sum(x,(l,n,w))", "x*(w-n+1)"),
                ("floor(n/2)+floor((n+1)/2)", "n"),
            )
        )
        names = self.pick((("m",), ("m", "k")))
        values = {"x": self.base(*names), "n": self.affine(*names), "w": self.affine(*names)}
        return put(lhs, values), put(rhs, values), []

    def slipped(self, lhs, rhs):
        late = self.pick((7, 12, 41, 43, 46))
        spots = list(re.finditer(r"(?<=[,(+-])(?:[0-9]|m|k)(?=[,)+-])", lhs))
        if spots and self.random.random() < 0.5:
            spot = self.pick(spots)
            return f"{lhs[: spot.start()]}({spot[0]}{self.pick('+-')}1){lhs[spot.end() :]}", rhs
        return lhs, self.pick(
            (
                f"({rhs})*(1-binomial(m,{late}))",
                f"{rhs}+binomial(0,m-{late})",
                f"{rhs}+rf({late}-m,m)*rf(m-{late},m)*0^(m-{late})",
                f"({rhs})*(m-{late})/(m-{late})",
                f"{rhs}+0*factorial({late - 1}-m)",
                f"({rhs})*(-1)^m",
                f"{rhs}+S(m,{late},1,1)",
            )
        )

    def claim(self):
        family = self.pick((self.classical, self.classical, self.telescoping, self.rearranged, self.rule_of_thumb))
        lhs, rhs, hypotheses = family()
        if self.random.random() < 0.3:
            lhs, rhs = self.slipped(lhs, rhs)
        if self.random.random() < 0.3:
            hypotheses.append(self.pick(("m >= 1", "m >= 3", "k <= m", "m < k", "m <= 6", "m != 0", "m == 2*k")))
        if self.random.random() < 0.15:
            hypotheses.append(self.pick(("m != 2", "m != 7", "m != k", "a == 1", "a == -m", "h == 0", "a == 1-h")))
        integers = sorted(names_in(lhs, rhs, *hypotheses).intersection(INTEGERS))
        return {"lhs": lhs, "rhs": rhs, "integers": integers, "hypotheses": hypotheses}
