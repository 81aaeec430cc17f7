"""Every sequence, triangle and abbreviation of the formula language, as data. Trusted."""

import re
from typing import NamedTuple


class Declaration(NamedTuple):
    """A function such as `T(n, k, r=0)`, of which the `integers` are any whole numbers and the rest are parameters.

    Its value is that of the first of `cases` that applies, and 0 if none does. With no cases it is known only by its
    `facts`: further equations, each true wherever both of its sides are defined. It is defined where `domain` is.
    Only the built-in declarations have facts or a domain; the tests check each fact.
    """

    head: str
    integers: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    facts: tuple[str, ...] = ()
    domain: str = "0"
    has_poles: bool = False
    meaning: str = ""

    @property
    def name(self) -> str:
        return self.head.partition("(")[0].strip()

    @property
    def arguments(self) -> list[tuple[str, str]]:
        """Each name with its default, or with "" if it has none."""
        return re.findall(r"(\w+)(?:=(\w+))?[,)]", self.head)

    def __str__(self) -> str:
        if not self.cases:
            return self.meaning or f"{self.head} is any function"
        otherwise = ["0 otherwise"] if "if" in self.cases[-1] else []
        return " ".join(f"{self.head} = {'; '.join([*self.cases, *otherwise])}".split())


_N, _NK = ("n",), ("n", "k")
_DECLARATIONS = (
    Declaration("V(n, j)"),
    Declaration("c(i)"),
    Declaration("unknown(n, j)", ("n", "j"), meaning="unknown(n, j) is any number"),
    Declaration(
        "gibbs(n, j, alpha)",
        ("n", "j"),
        facts=(
            "1 if n = 1 and j = 1",
            "gibbs(n-1, j-1, alpha) - (n-1 - (j-1)*alpha)*gibbs(n, j-1, alpha) if 2 <= j <= n",
        ),
        meaning="gibbs(n, j, alpha) is any V with V(1, 1) = 1 and "
        "V(n, j) = (n - j*alpha)*V(n + 1, j) + V(n + 1, j + 1) for 1 <= j <= n",
    ),
    # The coefficient of (t - r | b)_k in (t | a)_n, where (t | a)_n = t (t - a) ... (t - (n-1) a).
    Declaration(
        "hsu_shiue(n, k, a, b, r=0)",
        _NK,
        (
            "hsu_shiue(n-1, k-1, a, b, r) + (r + k*b - (n-1)*a)*hsu_shiue(n-1, k, a, b, r) if n >= 1",
            "1 if n = 0 and k = 0",
        ),
        (
            *("0 if k < 0", "0 if k > n", "0 if n < 0", "1 if k = n and n >= 0", "grf(r, n, -a) if k = 0 and n >= 0"),
            "hsu_shiue(n, k, a, b, r-b) + (k+1)*b*hsu_shiue(n, k+1, a, b, r-b)",
            "hsu_shiue(n, k, a, b, r-a) + n*a*hsu_shiue(n-1, k, a, b, r-a)",
        ),
    ),
    Declaration("S(n, k, alpha, r=0)", _NK, ("hsu_shiue(n, k, -1, -alpha, r)",)),
    Declaration("C(n, k, alpha, gamma=0)", _NK, ("alpha^k*S(n, k, alpha, -gamma) if k >= 0",)),
    Declaration("stirling1(n, k)", _NK, ("S(n, k, 0)",)),
    Declaration("stirling2(n, k)", _NK, ("hsu_shiue(n, k, 0, 1)",)),
    Declaration("lah(n, k)", _NK, ("S(n, k, -1)",)),
    Declaration(
        "eulerian(n, k)",
        _NK,
        ("(n-k)*eulerian(n-1, k-1) + (k+1)*eulerian(n-1, k) if n >= 1", "1 if n = 0 and k = 0"),
        ("0 if k < 0", "0 if k > n", "0 if k >= n >= 1", "0 if n < 0", "1 if k = 0 and n >= 0", "1 if n = k + 1 >= 1"),
    ),
    Declaration(
        "fibonacci(n)",
        _N,
        ("fibonacci(n-1) + fibonacci(n-2) if n >= 2", "n if n >= 0", "fibonacci(n+2) - fibonacci(n+1)"),
        ("fibonacci(n-1) + fibonacci(n-2)",),
    ),
    Declaration("lucas(n)", _N, ("fibonacci(n-1) + fibonacci(n+1)",)),
    Declaration("subfactorial(n)", _N, ("n*subfactorial(n-1) + (-1)^n if n >= 1", "1"), domain="n!"),
    Declaration("harmonic(n, p=1)", ("n", "p"), ("harmonic(n-1, p) + 1/n^p if n >= 1",), domain="n!"),
    Declaration(
        "polygamma(p, x)",
        ("p",),
        facts=("polygamma(p, x-1) + (-1)^p*p!/(x-1)^(p+1)",),
        domain="p!*gamma(x)",
        has_poles=True,
    ),
    Declaration("digamma(x)", (), ("polygamma(0, x)",), has_poles=True),
    Declaration("trigamma(x)", (), ("polygamma(1, x)",), has_poles=True),
    Declaration("catalan(n)", _N, ("factorial(2*n)/(n!*(n+1)!)",)),
    Declaration("bell(n, x=1)", _N, ("Sum(stirling2(n, k)*x^k, (k, 0, n))",), domain="n!"),
    # As in sympy, bernoulli(n) is the polynomial at 1, so bernoulli(1) = 1/2.
    Declaration("bernoulli(n, x=1)", _N, ("Sum((-1)^k*k!/(k+1)*hsu_shiue(n, k, 0, 1, x), (k, 0, n))",), domain="n!"),
    Declaration("QuadraticProduct(b, c, first, n)", _N, ("Product((first+i)^2 + b*(first+i) + c, (i, 0, n-1))",)),
)
BUILT_IN = {declaration.name: declaration for declaration in _DECLARATIONS}
