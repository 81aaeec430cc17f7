"""An evaluator that judges verdicts and lemmas. It shares no code with the prover."""

import ast
import itertools
import json
import operator
import re
from functools import cache, lru_cache
from math import ceil, comb, factorial, floor, prod
from pathlib import Path

import mpmath
from gmpy2 import mpq

CLAIMS = json.loads((Path(__file__).parent / "proof" / "claims.json").read_text())
# True identities of the kinds that papers on species sampling use, written from memory and labelled by a model.
FIELD_CLAIMS = json.loads((Path(__file__).parent / "proof" / "field_claims.json").read_text())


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


def natural(x):
    if x < 0:
        raise NoValue
    return whole(x)


@lru_cache(maxsize=100_000)
def hsu_shiue(n, k, a, b, r=0):
    """By Newton's formula for the coefficients of a polynomial, or by the triangle where the nodes coincide."""
    n, k = whole(n), whole(k)
    if not 0 <= k <= n:
        return mpq(0)
    if b:
        return sum((-1) ** (k - i) * comb(k, i) * grf(mpq(r + i * b), mpq(n), -a) for i in range(k + 1)) / (
            factorial(k) * mpq(b) ** k
        )
    return (-a) ** (n - k) * stirling(n, k, 0, -r / a) if a else comb(n, k) * mpq(r) ** (n - k)


def eulerian(n, k):
    n, k = whole(n), whole(k)
    return mpq(sum((-1) ** i * comb(n + 1, i) * (k + 1 - i) ** n for i in range(k + 1)) if 0 <= k <= n else 0)


def fibonacci(n):
    m = abs(whole(n))
    return mpq(sum(comb(m - 1 - i, i) for i in range(m)) * (-1 if n < 0 and m % 2 == 0 else 1))


@lru_cache(maxsize=100_000)
def bernoulli(n, x=1):
    n = natural(n)
    return mpq(x) ** n - sum((comb(n + 1, i) * bernoulli(mpq(i), x) for i in range(n)), mpq(0)) / (n + 1)


@lru_cache(maxsize=100_000)
def bell(n, x=1):
    return x * sum(comb(int(n) - 1, i) * bell(mpq(i), x) for i in range(int(n))) if natural(n) else mpq(1)


@lru_cache(maxsize=100_000)
def nearly(function, *args):
    with mpmath.workdps(130):
        return mpq(mpmath.nstr(function(*(mpmath.mpf(int(x.numerator)) / int(x.denominator) for x in args)), 120))


def polygamma(p, x):
    """To 120 digits on (0, 1], and from there by exact steps, so that what the recurrence gives holds exactly."""
    if x.denominator == 1 and x <= 0:
        raise NoValue
    p, start = natural(p), x - ceil(x) + 1
    steps = sum((start + i) ** (-p - 1) for i in range(ceil(x) - 1)) - sum(
        (x + i) ** (-p - 1) for i in range(1 - ceil(x))
    )
    return nearly(mpmath.psi, mpq(p), start) + (-1) ** p * factorial(p) * steps


def rgamma(x):
    """In the same way."""
    start = x - ceil(x) + 1
    return nearly(mpmath.rgamma, start) * grf(x, start - x, 1)


def gamma2(x, d):
    """Up to a factor of period 1, which is all that a lemma can depend on."""
    start = x - floor(x)
    return prod((start + i) ** 2 - d for i in range(floor(x))) / prod(
        ((x + i) ** 2 - d for i in range(-floor(x))), start=mpq(1)
    )


@lru_cache(maxsize=100_000)
def gibbs(n, j, alpha):
    """A solution of the recursion with nothing else special about it."""
    if not 1 <= whole(j) <= whole(n):
        return FUNCTIONS["unknown"](n, j)
    if j == 1:
        return (n + 1) / (n * n + 1)
    return gibbs(n - 1, j - 1, alpha) - (n - 1 - (j - 1) * alpha) * gibbs(n, j - 1, alpha)


def pitman_yor(n, j, alpha, theta):
    if not 1 <= whole(j) <= whole(n):
        return FUNCTIONS["unknown"](n, j)
    return grf(theta + alpha, j - 1, alpha) / grf(theta + 1, n - 1, 1)


FUNCTIONS = {
    "hsu_shiue": hsu_shiue,
    "stirling1": lambda n, k: stirling(whole(n), whole(k), 0, 0),
    "stirling2": lambda n, k: hsu_shiue(n, k, 0, 1),
    "lah": lambda n, k: hsu_shiue(n, k, -1, 1),
    "C": lambda n, k, alpha, gamma=0: (
        alpha ** whole(k) * stirling(whole(n), whole(k), alpha, -gamma) if k >= 0 else mpq(0)
    ),
    "eulerian": eulerian,
    "fibonacci": fibonacci,
    "lucas": lambda n: 2 * fibonacci(n + 1) - fibonacci(n),
    "subfactorial": lambda n: sum(mpq((-1) ** i, factorial(i)) for i in range(natural(n) + 1)) * factorial(int(n)),
    "catalan": lambda n: mpq(comb(2 * natural(n), int(n)), n + 1),
    "harmonic": lambda n, p=1: sum((mpq(i) ** -whole(mpq(p)) for i in range(1, natural(n) + 1)), mpq(0)),
    "bernoulli": bernoulli,
    "bell": bell,
    "digamma": lambda x: polygamma(mpq(0), x),
    "trigamma": lambda x: polygamma(mpq(1), x),
    "polygamma": polygamma,
    "rf": lambda x, n: grf(x, n, 1),
    "ff": lambda x, n: grf(x, n, -1),
    "grf": grf,
    "binomial": lambda x, k: grf(x - k + 1, k, 1) / exact_factorial(k) if whole(k) >= 0 else mpq(0),
    "factorial": exact_factorial,
    "rgamma": rgamma,
    "gamma": lambda x: 1 / rgamma(x),
    "gamma2": gamma2,
    "unknown": lambda n, j: (n + 3 * j + mpq(1, 7)) / (n * n + j * j + 7),
    "gibbs": gibbs,
    "floor": lambda x: mpq(floor(x)),
    "S": lambda n, k, alpha, r=0: stirling(whole(n), whole(k), alpha, r),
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
        case ast.Call(func=ast.Name(id="Sum" | "Product" as kind), args=[body, *ranges]):
            inner = compiled(body)
            for index, lower, upper in (limits.elts for limits in ranges):
                inner = ranged(sum if kind == "Sum" else prod, inner, index.id, compiled(lower), compiled(upper))
            return inner
        case ast.Call(func=ast.Name(id=name), args=args):
            parts = list(map(compiled, args))
            return lambda point: (FUNCTIONS.get(name) or point[f"{name}()"])(*[part(point) for part in parts])
    raise SyntaxError(ast.dump(node))


def ranged(combine, body, index, lower, upper):
    def total(point):
        first, last = whole(lower(point)), whole(upper(point))
        if combine(body(point | {index: mpq(i)}) for i in range(last + 1, first)) != combine([]):
            raise NoValue  # the empty-range and Karr conventions differ
        return mpq(combine(body(point | {index: mpq(i)}) for i in range(first, last + 1)))

    return total


def sequence(equations, point):
    """The function that equations such as T(n+1, k) = ... define: by the first that fits with its names >= 0, or 0."""

    @cache
    def function(*args):
        for left, right in equations:
            names = dict(point)
            for pattern, arg in zip(tree(left).args, args, strict=True):
                name = next((node.id for node in ast.walk(pattern) if isinstance(node, ast.Name)), "#")
                names[name] = arg - compiled(pattern)({name: 0})
                if names[name] < 0 or (name == "#" and names[name]):
                    break
            else:
                return formula(right)(names)
        return mpq(0)

    return function


def declared(record, point):
    """The function that a certificate declares, with cases such as `n*T(n-1) if n >= 1`."""
    arguments = re.findall(r"(\w+)(?:=(\w+))?[,)]", record["head"])
    cases = [re.sub(r"(?<![<>=!])=(?!=)", "==", case).partition(" if ") for case in record["cases"]]

    @cache
    def function(*args):
        given = [*args, *(formula(default)(point) for _, default in arguments[len(args) :])]
        names = point | {name: arg for (name, _), arg in zip(arguments, given, strict=True)}
        for text, _, conditions in cases:
            if all(formula(condition)(names) for condition in conditions.split(" and ") if condition):
                return formula(text)(names)
        return mpq(0)

    return function


def meant_v(claim, point):
    alpha = point.get("alpha", mpq(1, 3))
    if strengths := claim.get("strengths"):
        thetas = [mpq(s) if alpha >= 0 else -alpha * (11 + s) for s in strengths]
        return lambda n, j: sum(pitman_yor(n, j, alpha, theta) for theta in thetas) / len(thetas)
    if claim.get("prior") == "pitman-yor":
        return lambda n, j: pitman_yor(n, j, alpha, point.get("theta", mpq(1)))
    return (lambda n, j: gibbs(n, j, alpha)) if claim.get("prior") else FUNCTIONS["unknown"]


def with_functions(claim, point):
    point = {name: mpq(x) for name, x in point.items()}
    point["V()"] = meant_v(claim, point)
    for record in claim.get("declarations", ()):
        point[f"{record['head'].partition('(')[0]}()"] = declared(record, point)
    if claim.get("sequences"):
        equations = [line.strip().split(" = ") for line in claim["sequences"].split(";")]
        for name in dict.fromkeys(left.split("(")[0] for left, _ in equations):
            point[f"{name}()"] = sequence([pair for pair in equations if pair[0].startswith(f"{name}(")], point)
    return point


def tree(text):
    text = re.sub(r"(\w+|\([^()]*\))!(?!=)", r"factorial(\1)", text)
    return ast.parse(text.replace("^", "**"), mode="eval").body


@lru_cache(maxsize=1000)
def formula(text):
    return compiled(tree(text))


def value(text, point, claim=None):
    """None where the formula is undefined."""
    try:
        return formula(text)(with_functions(claim or {}, point))
    except (NoValue, ZeroDivisionError):
        return None


def names_in(*texts):
    return set(re.findall(r"\b[a-zA-Z]\w*\b(?!\()", " ".join(texts)))


def indices_in(*texts):
    return {limits.elts[0].id for text in texts for limits in ast.walk(tree(text)) if isinstance(limits, ast.Tuple)}


def integer_points(count, small):
    """A full grid of small points, the smallest first, and some past 40."""
    yield from sorted(itertools.product(range((1, 14, 6, 4, 3, 2)[count]), repeat=count), key=sum)
    for size in (41, 43, 46) if count and not small else ():
        yield tuple(size - 3 * i for i in range(count))
        yield from (tuple(size if i == j else size % 4 for i in range(count)) for j in range(count) if count > 1)


def parameters_of(claim):
    heads = (record["head"] for record in claim.get("declarations", ()))
    names = names_in(claim["lhs"], claim["rhs"], claim.get("sequences", ""), *claim["hypotheses"], *heads)
    names |= {"alpha", "theta"} if claim.get("prior") else set()
    return sorted(names - set(claim["integers"]))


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


def flaw(claim, small=False):
    """A point at which the claim is false, or undefined for generic parameters. None if none is found."""
    for point in generic_points(claim, small):
        left, right = (value(claim[side], point, claim) for side in ("lhs", "rhs"))
        if left is None or left != right:
            return point
    # A proof also covers special parameters, wherever both sides have a value.
    for point in points(claim, lambda i, turn: (turn + 2 * i) % 5 - 2, small):
        left, right = (value(claim[side], point, claim) for side in ("lhs", "rhs"))
        if left is not None and right is not None and left != right:
            return point
    return None


def missed_pole(claim, conditions):
    """Special parameters that meet the side conditions, though a side has no value at them. None if none are found."""
    tests = []
    for match in filter(None, (re.fullmatch(r"(.*) (!= 0|is finite)((?: for .*)?)", text) for text in conditions)):
        test = f"1/({match[1]})" if match[2] == "!= 0" else match[1]
        for index, lower, upper in re.findall(r" for (\w+) = (.*?)\.\.(.*?)(?= for |$)", match[3]):
            test = f"Sum(0*{test}, ({index}, {lower}, {upper}))"
        tests.append(test)
    for point in itertools.islice(points(claim, lambda i, turn: (turn + 2 * i) % 5 - 3, small=True), 12):
        is_undefined = None in (value(claim[side], point, claim) for side in ("lhs", "rhs"))
        if is_undefined and all(value(test, point, claim) is not None for test in tests):
            return point
    return None


def is_genuine(claim, verdict):
    """Whether the counterexample meets the hypotheses and has the two different values that are reported."""
    point = verdict.counterexample
    if strengths := re.search(r"with strengths? (.*?) \(", verdict.reason):
        claim = claim | {"strengths": list(map(int, strengths[1].split(" and ")))}
    left, right = (value(claim[side], point, claim) for side in ("lhs", "rhs"))
    admitted = all(value(h, point) for h in claim["hypotheses"]) and all(point[n] >= 0 for n in claim["integers"])
    if not admitted or left is None or right is None:
        return False
    if isinstance(verdict.lhs_value, mpq) and isinstance(verdict.rhs_value, mpq):
        return left == verdict.lhs_value != verdict.rhs_value == right
    pairs = (left, verdict.lhs_value), (right, verdict.rhs_value)
    are_near = all(abs(float(x) - float(reported)) <= 1e-9 * (1 + abs(x)) for x, reported in pairs)
    return are_near and abs(left - right) > 1e-105 * abs(left)


def false_lemma(certificate):
    """A lemma of the certificate and a point, perhaps with negative integers, at which it is false or undefined."""
    functions = {"declarations": [*certificate.get("sequences", ()), *certificate.get("definitions", ())]}
    for lemma in certificate.get("lemmas", ()):
        lhs, rhs, integers, forms = (lemma["statement"][key] for key in ("lhs", "rhs", "integers", "forms"))
        names = sorted(names_in(lhs, rhs, *(record["head"] for record in functions["declarations"])))
        generic = {name: mpq(17 + 5 * i * i, 211 + 16 * i) for i, name in enumerate(names)}
        grid = sorted(itertools.product(range(-2, 4), repeat=len(integers)), key=lambda x: sum(map(abs, x)))
        inside = (generic | dict(zip(integers, map(mpq, x), strict=True)) for x in grid)
        for point in itertools.islice((p for p in inside if all(formula(form)(p) >= 0 for form in forms)), 25):
            if (left := value(lhs, point, functions)) is None or left != value(rhs, point, functions):
                return lemma["statement"], point
    return None
