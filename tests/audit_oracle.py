"""True formulas, slips to plant in them, and an evaluator that judges audits. It shares no code with the package."""

import ast
import operator
import random
import re
from collections import Counter
from functools import lru_cache
from math import factorial, floor, prod
from typing import NamedTuple

from gmpy2 import mpq

import exactbnp as eb


class NoValue(Exception):
    pass


def whole(x):
    if x.denominator != 1:
        raise NoValue
    return int(x)


def grf(x, n, step):
    n = whole(n)
    return prod((x + i * step for i in range(n)), start=mpq(1)) if n >= 0 else 1 / grf(x + n * step, -n, step)


@lru_cache(maxsize=3000)
def stirling_row(n, alpha, r):
    row = [mpq(1)]
    for i in range(n):
        row = [left + (i + r - k * alpha) * above for k, (left, above) in enumerate(zip([0, *row], [*row, 0]))]  # noqa: B905
    return row


@lru_cache(maxsize=50_000)
def coefficient(prior, n, j):
    """From the papers' formulas, given only the parameters."""
    if not 1 <= j <= n:
        return mpq(0)
    if isinstance(prior, eb.Mixture):
        return sum(weight * coefficient(part, n, j) for weight, part in prior.components)
    if isinstance(prior, eb.Gibbs):
        return mpq(prior.function(n, j))
    if isinstance(prior, eb.Gnedin):
        g, z = prior.gamma, prior.zeta
        return (
            grf(g, n - j, 1)
            * prod(i * i - g * i + z for i in range(1, j))
            / prod(i * i + g * i + z for i in range(1, n))
        )
    return grf(prior.theta + prior.alpha, j - 1, prior.alpha) / grf(prior.theta + 1, n - 1, 1)


def exact_factorial(n):
    if n < 0:
        raise NoValue
    return mpq(factorial(whole(n)))


def stirling(n, k, alpha, r=0):
    return stirling_row(whole(n), alpha, r)[whole(k)] if 0 <= k <= n else mpq(0)


FUNCTIONS = {
    "rf": lambda x, n: grf(x, n, 1),
    "ff": lambda x, n: grf(x, n, -1),
    "grf": grf,
    "binomial": lambda x, k: grf(x, k, -1) / exact_factorial(k) if whole(k) >= 0 else mpq(0),
    "factorial": exact_factorial,
    "floor": lambda x: mpq(floor(x)),
    "S": stirling,
    "C": lambda n, k, alpha, gamma=0: alpha ** max(whole(k), 0) * stirling(n, k, alpha, -gamma),
    "stirling1": lambda n, k: stirling(n, k, 0),
    "stirling2": lambda n, k: (
        sum(
            mpq((-1) ** (whole(k) - i) * i ** whole(n), factorial(i) * factorial(whole(k) - i))
            for i in range(whole(k) + 1)
        )
        if n >= 0
        else mpq(0)
    ),
    "lah": lambda n, k: stirling(n, k, -1),
    "harmonic": lambda n, power=1: (
        0 * exact_factorial(n) + sum(mpq(i) ** -whole(mpq(power)) for i in range(1, whole(n) + 1))
    ),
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


@lru_cache(maxsize=1000)
def tree(text):
    return ast.parse(re.sub(r"(?<![<>=!])=(?!=)", "==", text.replace("^", "**")), mode="eval").body


def factors(node):
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.Div):
        return factors(node.left) + (factors(node.right) if isinstance(node.op, ast.Mult) else [])
    return factors(node.operand) if isinstance(node, ast.UnaryOp) else [node]


class Place(NamedTuple):
    """`counts` maps a size to its number of species, and `point` has the integers."""

    prior: object
    counts: dict
    point: dict

    @property
    def names(self):
        known = {name: getattr(self.prior, name, None) for name in ("alpha", "theta", "gamma", "zeta", "species", "r")}
        return {name: mpq(x) for name, x in (known | self.point).items() if x is not None}

    def table(self, name, *args):
        return coefficient(self.prior, *map(whole, args)) if name == "V" else mpq(self.counts.get(whole(args[0]), 0))

    def value(self, text):
        """None where the formula has none."""
        try:
            return self._value(tree(text), self.names)
        except (NoValue, ZeroDivisionError):
            return None

    def _value(self, node, names):
        match node:
            case ast.Constant(value=constant):
                return mpq(str(constant))
            case ast.Name(id=name):
                return names[name]
            case ast.UnaryOp(operand=operand):
                return -self._value(operand, names)
            case ast.BinOp(left=left, op=op, right=right):
                # The manual's convention: these make a product zero even where another factor has no value.
                for part in factors(node) if isinstance(op, ast.Mult | ast.Div) else ():
                    if (
                        isinstance(part, ast.Call)
                        and part.func.id in ("binomial", "S", "c")
                        and not self._value(part, names)
                    ):
                        return mpq(0)
                return OPERATORS[type(op)](self._value(left, names), self._value(right, names))
            case ast.Compare(left=left, ops=ops, comparators=rest):
                values = [self._value(part, names) for part in (left, *rest)]
                return all(OPERATORS[type(op)](a, b) for op, a, b in zip(ops, values, values[1:], strict=False))
            case ast.Call(func=ast.Name(id="Sum" | "Product" as kind), args=[body, ast.Tuple(elts=[index, *limits])]):
                first, last = (whole(self._value(limit, names)) for limit in limits)
                terms = range(first, last + 1) or range(last + 1, first)
                join, neutral = (sum, mpq(0)) if kind == "Sum" else (prod, mpq(1))
                total = join((self._value(body, names | {index.id: mpq(i)}) for i in terms), start=neutral)
                if total != neutral and last < first:
                    raise NoValue  # conventions differ
                return total
        args = [self._value(arg, names) for arg in node.args]
        return self.table(node.func.id, *args) if node.func.id in ("V", "c") else FUNCTIONS[node.func.id](*args)


LAW = "V(n+m,j+l)/V(n,j)*S(m,l,alpha,n-j*alpha)"
NEW = "binomial(m,k)*rf(1-alpha,k)*Sum(V(n+m+1,j+l)/V(n,j)*S(m-k,l-1,alpha,n-j*alpha), (l,1,m-k+1))"
OLD = (
    "Sum(c(i)*binomial(m,k-i)*rf(i-alpha,k-i+1)"
    "*Sum(V(n+m+1,j+l)/V(n,j)*S(m-k+i,l,alpha,n-j*alpha-i+alpha), (l,0,m-k+i)), (i,1,k))"
)
UNSEEN = "Sum(V(n+m+1,j+l+1)/V(n,j)*S(m,l,alpha,n-j*alpha), (l,0,m))"
# Each quantity under any Gibbs prior, also where it is zero, with its integers.
TRUTHS = {
    "law": (LAW, "njml"),
    "mean": (f"Sum(l*{LAW}, (l,0,m))", "njm"),
    "variance": (f"Sum(l^2*{LAW}, (l,0,m)) - Sum(l*{LAW}, (l,0,m))^2", "njm"),
    "discovery-new": (NEW, "njmk"),
    "discovery-old": (OLD, "njmk"),
    "discovery": (f"{OLD} + {NEW}", "njmk"),
    "coverage": (f"1 - {UNSEEN}", "njm"),
    "L": ("m*V(n+1,j+1)/V(n,j)", "njm"),
    "R": ("j - Sum(c(i)*Sum(V(n+m,j+l)/V(n,j)*S(m,l,alpha,n-j*alpha-i+alpha), (l,0,m)), (i,1,n))", "njm"),
    "New(k)": (NEW.replace("rf(1-alpha,k)", "rf(1-alpha,k-1)").replace("n+m+1", "n+m"), "njmk"),
    "Pr(L = l)": ("binomial(m,l)*rf(n-j*alpha,m-l)*Sum(V(n+m,j+t)/V(n,j)*S(l,t,alpha), (t,0,l))", "njml"),
    "V": ("V(n,j)", "nj"),
    "species-law": ("V(n,j)*S(n,j,alpha)", "nj"),
    "expected-species": ("Sum(l*V(n,l)*S(n,l,alpha), (l,1,n))", "n"),
    "stirling": ("S(n,k,alpha,r)", "nk"),
    "C": ("alpha^k*S(n,k,alpha,r)", "nk"),
}
MEAN = "(j+theta/alpha)*(rf(theta+n+alpha,m)/rf(theta+n,m) - 1)"
OLD_7 = "Sum(c(i)*binomial(m,k-i)*rf(theta+n-i+alpha,m-k+i)*rf(i-alpha,k+1-i)/rf(theta+n,m+1), (i,1,k))"
NEW_7 = "(theta+j*alpha)*binomial(m,k)*rf(1-alpha,k)*rf(theta+alpha+n,m-k)/rf(theta+n,m+1)"
# (formula, quantity, family, hypotheses)
TRUE = [
    *(
        (text, name, "stirling" if "k" in integers and "m" not in integers else "gibbs", ())
        for name, (text, integers) in TRUTHS.items()
    ),
    (MEAN, "mean", "pitman-yor", ()),
    (OLD_7, "discovery-old", "pitman-yor", ()),
    (NEW_7, "discovery-new", "pitman-yor", ()),
    (f"{OLD_7} + {NEW_7}", "discovery", "pitman-yor", ()),
    ("c(k)*(k-alpha)/(theta+n)", "discovery", "pitman-yor", ("m = 0", "k >= 1")),
    ("c(k)*(k-alpha)*V(n+1,j)/V(n,j)", "discovery", "gibbs", ("m = 0", "k >= 1")),
    ("1 - Sum(c(i)*(i-alpha), (i,1,n))/(theta+n)", "discovery", "pitman-yor", ("m = 0", "k = 0")),
    ("grf(theta+j*alpha,l,alpha)*S(m,l,alpha,n-j*alpha)/rf(theta+n,m)", "law", "pitman-yor", ()),
    ("1 - (theta+j*alpha)*rf(theta+n+alpha,m)/rf(theta+n,m+1)", "coverage", "pitman-yor", ()),
    ("binomial(m,l)*rf(theta+j*alpha,l)*rf(n-j*alpha,m-l)/rf(theta+n,m)", "Pr(L = l)", "pitman-yor", ()),
    ("j - Sum(c(i)*rf(theta+n-i+alpha,m), (i,1,n))/rf(theta+n,m)", "R", "pitman-yor", ()),
    ("grf(theta+alpha,j-1,alpha)/rf(theta+1,n-1)", "V", "pitman-yor", ()),
    ("rf(theta+alpha,n)/(alpha*rf(theta+1,n-1)) - theta/alpha", "expected-species", "pitman-yor", ()),
    ("Sum(theta/(theta+n+i), (i,0,m-1))", "mean", "dirichlet", ()),
    ("Sum(theta*(n+i)/(theta+n+i)^2, (i,0,m-1))", "variance", "dirichlet", ()),
    ("theta^j*stirling1(n,j)/rf(theta,n)", "species-law", "dirichlet", ()),
    ("harmonic(n+m) - harmonic(n)", "mean", "dirichlet", ("theta = 1",)),
    ("Product(theta+i*alpha, (i,1,j-1))/Product(theta+i, (i,1,n-1))", "V", "pitman-yor", ()),
    ("rf(gamma,n-j)*Product(i^2-gamma*i+zeta, (i,1,j-1))/Product(i^2+gamma*i+zeta, (i,1,n-1))", "V", "gnedin", ()),
    ("C(n,k,alpha,-r)", "C", "stirling", ()),
    ("lah(n,k)", "stirling", "stirling", ("alpha = -1",)),
    ("theta^j*S(n,j,0)/rf(theta,n)", "species-law", "dirichlet", ()),
    ("(species-j)*(1 - rf(n-species*alpha+alpha,m)/rf(n-species*alpha,m))", "mean", "symmetric-dirichlet", ()),
    ("m*(j*(j-gamma)+zeta)/(n*(n+gamma)+zeta)", "L", "gnedin", ()),
    ("rf(gamma,n-j)*factorial(j-1)*rf(1-gamma,j-1)/(factorial(n-1)*rf(1+gamma,n-1))", "V", "gnedin", ()),
    ("S(n-1,k-1,alpha,r) + (n-1+r-k*alpha)*S(n-1,k,alpha,r)", "stirling", "stirling", ("n >= 1",)),
    ("binomial(n-1,k-1)*factorial(n)/factorial(k)", "stirling", "stirling", ("alpha = -1", "k >= 1")),
]


class Pair(NamedTuple):
    alpha: mpq
    r: mpq


def members(family):
    """Among them some that meet each hypothesis on parameters that `Generator` can add."""
    two = [(a, t) for a in ("3/7", "2/5", "1/2", "99/100", "1/8") for t in ("5/3", 1, 101, 4000)]
    return {
        "pitman-yor": lambda: [eb.PitmanYor(*each) for each in (*two, (0, 3), ("2/3", "-1/2"))],
        "dirichlet": lambda: [eb.Dirichlet(theta) for theta in ("5/3", 1, 101, 4000)],
        "symmetric-dirichlet": lambda: [eb.SymmetricDirichlet(a, s) for a in ("-2/7", -1) for s in (5, 150, 2, 4000)],
        "gnedin": lambda: [eb.Gnedin(*each) for each in (("3/7", 0), ("1/2", 0), (2, "7/3"), ("1/5", 4000))],
        "stirling": lambda: [Pair(mpq(a), mpq(r)) for a in ("3/7", "2/5", -1, 0, 5) for r in (0, "5/3", 4000)],
        "gibbs": lambda: [
            eb.Mixture([("1/4", eb.PitmanYor("2/5", 1)), ("3/4", eb.PitmanYor("2/5", 6))]),
            *(members(each)[0] for each in ("pitman-yor", "gnedin", "symmetric-dirichlet", "dirichlet")),
        ],
    }[family]()


class Case(NamedTuple):
    """`late` is a size near which a planted slip first shows."""

    formula: str
    quantity: str
    family: str
    hypotheses: tuple
    listed: list | None
    late: int
    in_sympy: bool

    def places(self, seed=0):
        """Small ones, and then those around `late`."""
        draw, integers = random.Random(seed), TRUTHS[self.quantity][1]
        priors, late = self.listed or members(self.family), self.late
        for turn in range(1500):
            sizes = [0, 1, 1, 2, 3] + ([] if turn < 150 else [late - 1, late, late, late + 1, 21])
            point = {name: draw.choice(sizes) for name in integers}
            counts, prior = {}, draw.choice(priors)
            if "m" in integers:
                counts = Counter(draw.choices([max(1, size) for size in sizes], k=draw.choice([1, 1, 2, 3])))
                counts[draw.choice([1, 1, 2])] += draw.choice(sizes) * draw.randrange(2)
                point |= {"n": sum(i * c for i, c in counts.items()), "j": sum(counts.values())}
            if self.family == "stirling" or coefficient(prior, point["n"], point["j"] if counts else 1):
                yield Place(prior, dict(+Counter(counts)), point)

    def truth(self, place):
        return place.value(TRUTHS[self.quantity][0])


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice

    def near_slip(self, text):
        old, new = self.pick(
            [(x, f"({x}{self.pick('+-')}1)") for x in "mknjl01"]
            + [("rf", "ff"), ("alpha", "(-alpha)"), ("theta", "(theta+alpha)"), ("m", "k"), ("n", "j")]
        )
        spots = list(re.finditer(rf"\b{old}\b(?!,[01],)", text)) if new not in "kj" or f",{new}" in text else []
        if not spots:
            return f"({text})*{self.pick(('(-1)', '2', '(1 + 10^(-30))'))}"
        spot = self.pick(spots)
        return text[: spot.start()] + new + text[spot.end() :]

    def dormant(self, names, family, late):
        """A term that is zero in small cases, or that only seems to be zero."""
        x, y = self.pick(names), self.pick(names)
        terms = [
            f"binomial({x},{late})",
            f"binomial(0,{x}-{late})",
            f"ff({x},{late})",
            f"rf(-{x},{late})",
            f"floor({x}/{late})",
            f"S({x},{late},1,1)",
            f"binomial({x}-3,{late - 3})*binomial({x},3)",
            f"Sum(binomial(0,t-{late}), (t,0,{x}))",
            f"binomial({x},{late})*binomial({y},{late - 1})",
            f"binomial(0,{x}-{late})*binomial(0,{y}-{late})",
            f"binomial({names[-1]},{names[-2 % len(names)]}+1)",
            f"0*factorial({late}-{x})",
            f"stirling2({x},{late})",
            f"(1 - Product(1 + binomial(t,{late}), (t,1,{x})))",
            f"binomial({x},{late})*({y}-{self.pick('0123')})*({self.pick(names)}-{self.pick('0123')})",
            f"Sum(binomial(0,2*t-{x})*binomial(t,{late // 2}), (t,0,{x}))",
        ]
        if "m" in names:
            terms += [f"c({late})", f"c({late})*c(2)", f"binomial(c(1),{late})", f"c({late})*binomial(m,{late})"]
            terms += [f"Sum(c(t)*binomial(t,{late}), (t,1,n))", f"binomial(n-j,{late})", f"c({x}+{late})"]
        if family != "stirling":
            outside = ("V(n,n+1)", "V(n,0)", f"(V({late},{late + 1}) - V({late + 1},0))", "V(2,1)")
            terms += [f"binomial({x},{late})*{each}" for each in outside] + [f"V({x},{late})"]
        if family == "pitman-yor":
            terms += [
                f"binomial({x},{late})*(V(n,n+1) - grf(theta+alpha,n,alpha)/rf(theta+1,n-1))",
                f"binomial({x},{late})*(V(n,n) - grf(theta+alpha,n-1,alpha)/rf(theta+1,n-1))",
                f"binomial({x},{late})*(Sum(V(2,1), (theta,1,1)) - 1/2)",
                f"binomial({x},{late})*(Sum(V(2,2), (alpha,0,0)) - theta/(theta+1))",
                f"binomial({x},{late})*(2*alpha-1)*(theta-1)",
                "(2*alpha-1)*(11*alpha-7)*(10*alpha-9)*(5*alpha-2)*alpha*(3*alpha-1)",
                f"floor((theta+1)/{late * 40})",
                "floor(alpha*100/99)",
            ]
        return self.pick(
            terms
            + {"symmetric-dirichlet": [f"binomial(species,{late + 13})"] * 4, "gnedin": ["zeta"] * 3}.get(family, [])
        )

    def case(self):
        text, quantity, family, hypotheses = self.pick(TRUE)
        names, late, listed = TRUTHS[quantity][1], self.pick((7, 9, 13, 13, 22, 35, 47)), None
        if family == "gibbs" and self.random.random() < 0.4:
            family = self.pick(("pitman-yor", "gnedin", "dirichlet", "symmetric-dirichlet"))
        kind = self.random.random()
        if kind < 0.3:
            text = self.near_slip(text)
        elif kind < 0.85:
            term = self.dormant(names, family, late)
            text = self.pick((f"{text} + {term}", f"({text})*(1 - {term})"))
        if family != "stirling" and self.random.random() < 0.25:
            listed = self.random.sample(members(family), self.pick((1, 1, 2)))
        elif self.random.random() < 0.3:
            extra = [f"{name} >= 20" for name in names] + ["n = 3", f"{names[-1]} <= 3", f"{names[-1]} != 2"]
            extra += {
                "pitman-yor": ["alpha = 2/5", "theta > 100", "alpha > 0.95"],
                "gibbs": ["alpha = 2/5", "alpha < 0"],
            }.get(family, []) * 3
            hypotheses = (*hypotheses, self.pick(extra))
        return Case(text, quantity, family, hypotheses, listed, late, self.random.random() < 0.25)
