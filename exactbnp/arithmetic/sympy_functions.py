"""The special functions of the papers as sympy functions: exact at fractions, and numerical at other numbers."""

from collections import deque
from collections.abc import Iterator

import sympy
from flint import acb, ctx
from gmpy2 import is_square, isqrt, mpq
from sympy import Expr
from sympy.polys.rings import PolyElement
from sympy.printing.codeprinter import CodePrinter
from sympy.printing.pretty.stringpict import prettyForm
from sympy.printing.printer import Printer

from exactbnp import limits
from exactbnp.arithmetic.convert import exact_fraction, to_sympy
from exactbnp.arithmetic.exact import EXACT
from exactbnp.arithmetic.product import as_fraction
from exactbnp.arithmetic.sympy_base import Point, SpecialFunction, alike, as_ball, bound, formula_ball, whole
from exactbnp.errors import InputError
from exactbnp.recurrences import triangle
from exactbnp.recurrences.lattice import Lattice, integer_step_cost

_NO_PRIOR = 'GibbsV has no numerical value; say which is meant, as in lambdify(..., [{"GibbsV": prior.V}, "mpmath"])'


def _scripts(base: prettyForm, below: prettyForm, above: prettyForm | None = None) -> prettyForm:
    """A terminal picture with a subscript and a superscript."""
    lines = [*(str(above).splitlines() if above else []), *[""] * base.height(), *str(below).splitlines()]
    width = max(map(len, lines))
    baseline = (above.height() if above else 0) + base.baseline
    return prettyForm(*base.right(prettyForm("\n".join(line.ljust(width) for line in lines), baseline)))


def _powered(text: str, exponent: str | None) -> str:
    return text if exponent is None else rf"\left({text}\right)^{{{exponent}}}"


def polynomial_rows(n: int, alpha: Expr, r: Expr, low: int = 0, high: int | None = None) -> Iterator[list[PolyElement]]:
    """`triangle.rows` on polynomials in the symbols of alpha and r."""
    ring, (step, shift) = sympy.sring([alpha, r], field=True)
    return triangle.rows(ring.one, Lattice(1, step, shift), n, low, high)


class StirlingS(SpecialFunction):
    """The generalized Stirling number S(n, k, alpha, r), as a sympy function.

    S(0, 0) = 1 and S(n+1, k) = S(n, k-1) + (n + r - k alpha) S(n, k). Cerquetti's note writes it
    S_{n,k}^{-1,-alpha,-r}, and the prover's text `S(n, k, alpha, r)`.

    Parameters
    ----------
    n, k : sympy expression
        The row and the column. The value is zero outside 0 <= k <= n, and there is none unless both are whole.
    alpha, r : sympy expression
        Any numbers, complex ones too, or symbols.

    Returns
    -------
    sympy expression
        Exact at fractions; a polynomial for whole n <= 60; a Float if the arguments are numbers and one is a Float;
        otherwise unevaluated. `evalf` and `lambdify` give its numerical value.

    Raises
    ------
    LimitError
        If the value is past the limits on size or work.

    Examples
    --------
    >>> import exactbnp as eb, sympy
    >>> m, alpha = sympy.symbols("m alpha")
    >>> s = eb.StirlingS(m, 2, alpha, 0)
    >>> s.subs(m, 3)
    3 - 3*alpha
    >>> sympy.lambdify((m, alpha), s, "mpmath")(3, 0.25)
    mpf('2.25')
    """

    nargs = 4

    @classmethod
    def exactly(cls, *args: Expr) -> Expr | None:
        n, k, alpha, r = args
        if k.is_negative or n.is_negative or (n - k).is_negative:
            return sympy.S.Zero
        if n == k and n.is_nonnegative and n.is_integer is not False:
            return sympy.S.One
        if not (n.is_Integer and k.is_Integer):
            return None
        if alpha.is_Rational and r.is_Rational:
            return to_sympy(as_fraction(EXACT.stirling(int(n), int(k), exact_fraction(alpha), exact_fraction(r))))
        if n > limits.MAX_SYMBOLIC_ORDER:
            return None
        return deque(polynomial_rows(int(n), alpha, r, int(k), int(k)), maxlen=1)[0][0].as_expr()

    @classmethod
    def ball(cls, *args: Point) -> acb:
        (n, k), (alpha, r) = map(whole, args[:2]), alike(*args[2:])
        if n is None or k is None:
            raise InputError(f"StirlingS(n, k, alpha, r) needs whole n and k, not {args[0]} and {args[1]}")
        if not 0 <= k < n:
            return acb(int(0 <= k == n))
        if isinstance(alpha, mpq):
            return formula_ball(lambda ar: ar.stirling(n, k, alpha, r))
        limits.check_work((k + 1) * (n - k + 1) * (1500 + 4 * integer_step_cost(ctx.prec, ctx.prec)))
        lattice = Lattice(1, alpha, r)  # the recurrence works in any ring
        return acb(deque(triangle.rows(acb(1), lattice, n, k, k), maxlen=1)[0][0])

    def _superscripts(self) -> list[Expr]:
        _, _, alpha, r = self.args
        return [sympy.S.NegativeOne, -alpha, *([] if r == 0 else [-r])]

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        n, k, _, r = self.args
        above = [printer._print(x) for x in self._superscripts()]
        # As the note prints it, -(n - j alpha). A minus sign never opens the parenthesis.
        terms = sorted(sympy.Add.make_args(r), key=lambda term: (term.could_extract_minus_sign(), str(term)))
        if r.is_Add and not terms[0].could_extract_minus_sign():
            inside = printer._print_Add(sympy.Add(*terms, evaluate=False), order="none")
            above[-1] = rf"-\left({inside}\right)"
        return _powered(rf"S_{{{printer._print(n)},\,{printer._print(k)}}}^{{{', '.join(above)}}}", exp)

    def _pretty(self, printer: Printer) -> prettyForm:
        below, above = printer._print_seq(self.args[:2]), printer._print_seq(self._superscripts())
        return _scripts(prettyForm("S"), below, above)


class GeneralizedRising(SpecialFunction):
    """The product x (x + step) ... (x + (n - 1) step), as a sympy function. The prover's text is `grf(x, n, step)`.

    Parameters
    ----------
    x, step : sympy expression
        The first factor, and the difference between factors.
    n : sympy expression
        The number of factors. For any other n the value is step^n Gamma(x/step + n) / Gamma(x/step), as for sympy's
        `rf`, so n = -1 gives 1 / (x - step).

    Returns
    -------
    sympy expression
        Exact at fractions and whole n; written out for n <= 60; a Float if the arguments are numbers and one is a
        Float; otherwise unevaluated. `evalf` and `lambdify` give its numerical value.

    Raises
    ------
    LimitError
        If the exact value is past the limit on size.

    Examples
    --------
    >>> import exactbnp as eb, sympy
    >>> eb.GeneralizedRising(sympy.Symbol("x"), 3, 2)
    x*(x + 2)*(x + 4)
    >>> eb.GeneralizedRising(1, sympy.S.Half, 4).evalf(10)
    0.6759782401
    """

    nargs = 3

    @classmethod
    def exactly(cls, *args: Expr) -> Expr | None:
        x, n, step = args
        if n.is_Integer and n >= 0 and x.is_Rational and step.is_Rational:
            return to_sympy(as_fraction(EXACT.rising(exact_fraction(x), int(n), exact_fraction(step))))
        short = n.is_Integer and abs(n) <= limits.MAX_SYMBOLIC_ORDER
        if step == 1 and (short or not n.is_Integer):  # sympy's rf would write out a long product
            return sympy.rf(x, n)
        if step == 0:
            return x**n
        if n.is_Integer and n < 0:
            return 1 / cls(x + n * step, -n, step)
        return sympy.Mul(*(x + t * step for t in range(n))) if short else None

    @classmethod
    def ball(cls, *args: Point) -> acb:
        n, (x, step) = args[1], alike(args[0], args[2])
        if (length := whole(n)) is not None and isinstance(x, mpq):
            if length >= 0:
                return formula_ball(lambda ar: ar.rising(x, length, step))
            if not (divisor := cls.ball(x + n * step, -n, step)).is_zero():
                return 1 / divisor
            raise ZeroDivisionError("GeneralizedRising has a pole here")
        if step == 0:
            return as_ball(x) ** as_ball(n)
        start = x / step
        if isinstance(start, mpq) and isinstance(n, mpq) and (end := whole(start + n)) is not None and end <= 0:
            raise ZeroDivisionError("GeneralizedRising has a pole here")
        return as_ball(step) ** as_ball(n) * as_ball(start).rising(as_ball(n))

    def _eval_rewrite_as_RisingFactorial(self, x: Expr, n: Expr, step: Expr, **hints: object) -> Expr:
        return step**n * sympy.rf(x / step, n)

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        x, n, step = (printer._print(part) for part in self.args)
        return _powered(rf"\left({x}\right)_{{{n} \uparrow {step}}}", exp)

    def _pretty(self, printer: Printer) -> prettyForm:
        x, n, step = (printer._print(part) for part in self.args)
        below = prettyForm(*n.right("\N{UPWARDS ARROW}" if printer._use_unicode else " by ", step))
        return _scripts(prettyForm(*x.parens()), below)


class Binomial(SpecialFunction):
    """binomial(x, k) for a k that will be whole. sympy's own is infinite at x = -2 while k is a plain symbol."""

    nargs = 2

    @classmethod
    def exactly(cls, *args: Expr) -> Expr | None:
        x, k = args
        return sympy.binomial(x, k) if k.is_integer or x.is_nonnegative else None

    @classmethod
    def ball(cls, *args: Point) -> acb:
        if (k := whole(args[1])) is None:
            raise InputError(f"Binomial(x, k) needs a whole k, not {args[1]}")
        return GeneralizedRising.ball(*args, mpq(-1)) * acb(k + 1).rgamma() if k >= 0 else acb(0)

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        return str(printer._print_binomial(self, exp))

    def _pretty(self, printer: Printer) -> prettyForm:
        return printer._print_binomial(self)


class QuadraticProduct(SpecialFunction):
    """The product of i^2 + b i + c over `count` integers from `first`, as a sympy function. Gnedin's V has two.

    sympy's own Product would bring in complex roots.

    Parameters
    ----------
    b, c : sympy expression
        The coefficients.
    first, count : sympy expression
        The first i, and the number of factors. For any other count the value is rf(first - u, count) times
        rf(first - v, count), where u and v are the roots.

    Returns
    -------
    sympy expression
        Exact at fractions and whole counts; written out for count <= 60; a Float if the arguments are numbers and one
        is a Float; otherwise unevaluated. `evalf` and `lambdify` give its numerical value.

    Raises
    ------
    LimitError
        If the exact value is past the limit on size.

    Examples
    --------
    >>> import exactbnp as eb, sympy
    >>> eb.QuadraticProduct(0, 1, 1, 3)  # 2 * 5 * 10
    100
    >>> eb.QuadraticProduct(0, sympy.pi, 1, 100).evalf(5)
    1.9859e+317
    """

    nargs = 4

    @classmethod
    def exactly(cls, *args: Expr) -> Expr | None:
        b, c, first, count = args
        if c == 0:
            return GeneralizedRising(first, count, 1) * GeneralizedRising(first + b, count, 1)
        if not (count.is_Integer and count >= 0):
            return None
        if b.is_Rational and c.is_Rational and first.is_Integer:
            value = EXACT.quadratic_product(exact_fraction(b), exact_fraction(c), int(first), int(count))
            return to_sympy(as_fraction(value))
        if count <= limits.MAX_SYMBOLIC_ORDER:
            return sympy.Mul(*((first + t) ** 2 + b * (first + t) + c for t in range(count)))
        return None

    @classmethod
    def ball(cls, *args: Point) -> acb:
        (b, c, first), count = alike(*args[:3]), args[3]
        centre, square = first + b / 2, b * b / 4 - c
        if isinstance(square, mpq) and is_square(square.numerator) and is_square(square.denominator):
            root = mpq(isqrt(square.numerator), isqrt(square.denominator))  # so that a zero factor is exactly zero
        else:
            # Either root will do, so keep away from the branch cut.
            centre, square = as_ball(centre), as_ball(square)
            root = (-square).sqrt() * 1j if square.real < 0 else square.sqrt()
        first_half, second_half = (GeneralizedRising.ball(x, count, mpq(1)) for x in (centre - root, centre + root))
        return first_half * second_half

    def _eval_rewrite_as_Product(self, b: Expr, c: Expr, first: Expr, count: Expr, **hints: object) -> Expr:
        return bound(sympy.Product, lambda i: i * i + b * i + c, "i", first, first + count - 1)

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        text = printer._print(self._eval_rewrite_as_Product(*self.args))
        return rf"\left({text}\right)" if exp is None else _powered(text, exp)

    def _pretty(self, printer: Printer) -> prettyForm:
        return prettyForm(*printer._print(self._eval_rewrite_as_Product(*self.args)).parens())


class GibbsV(SpecialFunction):
    """The coefficients V(n, j) of an unnamed Gibbs prior, as a sympy function. The prover's text is `V(n, j)`.

    Parameters
    ----------
    n, j : sympy expression
        The numbers of individuals and of species.

    Returns
    -------
    sympy expression
        Unevaluated, except for V(1, 1) = 1. It has no numerical value until you say which prior is meant:
        use `expr.replace(eb.GibbsV, prior.V)`, or pass `[{"GibbsV": prior.V}, "mpmath"]` to `lambdify`.

    Raises
    ------
    InputError
        From `lambdify`, if it is not told which V is meant.

    Examples
    --------
    >>> import exactbnp as eb, sympy
    >>> mean = eb.Gibbs(sympy.Symbol("alpha"), eb.GibbsV).expected_species(2)
    >>> mean.replace(eb.GibbsV, eb.Dirichlet(1).V).subs("alpha", 0)
    3/2
    """

    nargs = 2
    is_number = False

    @classmethod
    def exactly(cls, *args: Expr) -> Expr | None:
        n, j = args
        return sympy.S.One if n == 1 and j == 1 else None

    @classmethod
    def ball(cls, *args: Point) -> acb:
        if args == (1, 1):
            return acb(1)
        raise InputError(_NO_PRIOR)

    def _call(self, printer: CodePrinter, template: str) -> str:
        if "GibbsV" not in printer.known_functions:
            raise InputError(_NO_PRIOR)
        return super()._call(printer, template)

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        n, j = (printer._print(part) for part in self.args)
        return _powered(rf"V_{{{n},\,{j}}}", exp)

    def _pretty(self, printer: Printer) -> prettyForm:
        return _scripts(prettyForm("V"), printer._print_seq(self.args))
