"""The value of a formula with E, Var, Cov, Pr and c(i), from labelled paths. It shares no code with the prover."""

import ast
import itertools
import re
from collections import Counter
from functools import cache, reduce
from math import factorial
from operator import mul

import proof_oracle as oracle
from gmpy2 import mpq
from process_oracle import Process

COUNTS, MASSES = ("M", "Old", "New"), ("D", "OldMass", "NewMass", "PowerSum")


class InMasses:
    """A polynomial in the masses, which a state does not fix: a coefficient for each tuple of their names."""

    def __init__(self, terms):
        self.terms = Counter()
        for names, factor in terms:
            self.terms[tuple(sorted(names))] += factor

    def __add__(self, other):
        return InMasses([*self.terms.items(), *terms_of(other)])

    def __mul__(self, other):
        return InMasses((a + b, x * y) for a, x in self.terms.items() for b, y in terms_of(other))

    def __sub__(self, other):
        return self + other * -1

    def __rsub__(self, other):
        return self * -1 + other

    def __truediv__(self, number):
        return self * (1 / number)

    def __pow__(self, power):
        return reduce(mul, [self] * power)

    __radd__, __rmul__ = __add__, __mul__


def terms_of(x):
    return x.terms.items() if isinstance(x, InMasses) else [((), x)]


@cache
def tree(text):
    return oracle.tree(re.sub(r"(?<![<>=!])=(?!=)", "==", text))


def factors(node):
    """Those of the numerator of a product."""
    match node:
        case ast.BinOp(left=left, op=ast.Mult(), right=right):
            return [*factors(left), *factors(right)]
        case ast.BinOp(left=part, op=ast.Div() | ast.Pow()) | ast.UnaryOp(operand=part):
            return factors(part)
    return [node]


def quadratic_product(b, c, first, length):
    return reduce(mul, ((first + i) ** 2 + b * (first + i) + c for i in range(oracle.natural(length))), mpq(1))


class Judge:
    """One prior, as alpha and V, and one sample."""

    def __init__(self, alpha, V, sizes):
        self.process, self.sizes, self.own_v = Process(mpq(alpha), V, sizes), tuple(sizes), V
        self.states, self.chance = cache(self.process.states), cache(self.process.chance)
        self.functions = oracle.FUNCTIONS | {"V": self.v, "c": lambda i: mpq(self.sizes.count(oracle.whole(i)))}
        self.functions["QuadraticProduct"] = quadratic_product

    def v(self, n, j):
        return mpq(self.own_v(int(n), int(j))) if 1 <= j <= n else oracle.FUNCTIONS["unknown"](n, j)

    def value(self, text, point):
        """None where the formula is undefined."""
        point = {name: mpq(x) for name, x in {**point, "n": sum(self.sizes), "j": len(self.sizes)}.items()}
        try:
            return self._value(tree(text), point, None)
        except (oracle.NoValue, ZeroDivisionError):
            return None

    def _mean(self, nodes, point):
        """Of a product."""
        total = mpq(0)
        for state, p in self.states(oracle.natural(point["m"])).items():
            values = (self._value(node, point, state) for node in nodes)
            for masses, factor in terms_of(reduce(mul, values)) if p else ():
                total += factor and factor * mpq(p * self.chance(masses, state, state))
        return total

    def _is_absent(self, node, point, state):
        """Whether it is a count c(i) that makes its term zero, whatever else that holds."""
        if not (isinstance(node, ast.Call) and node.func.id == "c"):
            return False
        return not 1 <= self._value(node.args[0], point, state) <= sum(self.sizes) - len(self.sizes) + 1

    def _value(self, node, point, state):
        def value(part):
            return self._value(part, point, state)

        match node:
            case ast.Constant(value=number):
                return mpq(number)
            case ast.Name(id="K" | "L" | "R" as name) if state is not None:
                return mpq(self.process.count(name, state))
            case ast.Name(id=name):
                return point[name]
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return value(operand) * -1
            case ast.BinOp(op=ast.Mult() | ast.Div()) if any(self._is_absent(x, point, state) for x in factors(node)):
                return mpq(0)
            case ast.BinOp(left=left, op=op, right=right):
                return oracle.OPERATORS[type(op)](value(left), value(right))
            case ast.Compare(left=left, ops=ops, comparators=rest):
                links = zip(ops, itertools.pairwise(map(value, [left, *rest])), strict=True)
                return mpq(all(oracle.OPERATORS[type(op)](a, b) for op, (a, b) in links))
            case ast.Call(func=ast.Name(id="E" | "Pr"), args=args):
                return self._mean(args, point)
            case ast.Call(func=ast.Name(id="Var" | "Cov"), args=args):
                x, y = args[0], args[-1]
                return self._mean([x, y], point) - self._mean([x], point) * self._mean([y], point)
            case ast.Call(func=ast.Name(id="Sum" | "Product" as kind), args=[*inner, ast.Tuple(elts=[index, a, b])]):
                body = ast.Call(node.func, inner) if len(inner) > 1 else inner[0]
                first, last, neutral = oracle.whole(value(a)), oracle.whole(value(b)), mpq(kind == "Product")
                span = range(min(first, last + 1), max(first, last + 1))
                terms = (self._value(body, point | {index.id: mpq(i)}, state) for i in span)
                total = reduce(oracle.OPERATORS[ast.Mult if neutral else ast.Add], terms, neutral)
                if last + 1 < first and total != neutral:
                    raise oracle.NoValue
                return total
            case ast.Call(func=ast.Name(id=name), args=[index]) if name in (*COUNTS, *MASSES):
                k = oracle.whole(value(index))
                if name == "PowerSum" and k < 1:
                    raise oracle.NoValue
                if name in MASSES:
                    return InMasses([((f"{name}_{k}",), 1)])
                return mpq(self.process.count(f"{name}_{k}", state))
            case ast.Call(func=ast.Name(id=name), args=args):
                first, *others = map(value, args)
                if isinstance(first, InMasses):
                    steps = (first + (t if name == "rf" else -t) for t in range(int(others[0])))
                    return reduce(mul, steps) * mpq(1, factorial(int(others[0])) if name == "binomial" else 1)
                return self.functions[name](first, *others)
        raise SyntaxError(ast.dump(node))
