"""The special functions of the papers as sympy functions. They evaluate at numbers."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import sympy
from sympy.printing.pretty.stringpict import prettyForm

from exactbnp import limits
from exactbnp.arithmetic.convert import exact_fraction, to_sympy
from exactbnp.arithmetic.exact import EXACT
from exactbnp.recurrences import triangle
from exactbnp.recurrences.lattice import Lattice


def _scripts(base: Any, below: Any, above: Any = None) -> Any:
    """A terminal picture with a subscript and a superscript."""
    lines = [*(str(above).splitlines() if above else []), *[""] * base.height(), *str(below).splitlines()]
    width = max(map(len, lines))
    baseline = (above.height() if above else 0) + base.baseline
    return prettyForm(*base.right(prettyForm("\n".join(line.ljust(width) for line in lines), baseline)))


def _powered(text: str, exponent: str | None) -> str:
    return text if exponent is None else rf"\left({text}\right)^{{{exponent}}}"


def polynomial_rows(n: int, alpha: Any, r: Any, low: int = 0, high: int | None = None) -> Iterator[list[Any]]:
    """`triangle.rows` on polynomials in the symbols of alpha and r."""
    ring, (step, shift) = sympy.sring([alpha, r], field=True)
    return triangle.rows(ring.one, Lattice(1, step, shift), n, low, high)


class StirlingS(sympy.Function):  # type: ignore[misc]
    """S(n, k, alpha, r), which the note writes S_{n,k}^{-1,-alpha,-r}. Zero outside 0 <= k <= n."""

    nargs = 4

    @classmethod
    def eval(cls, n: Any, k: Any, alpha: Any, r: Any) -> Any:
        if k.is_negative or n.is_negative or (n - k).is_negative:
            return sympy.S.Zero
        if n == k and n.is_nonnegative:
            return sympy.S.One
        if not (n.is_Integer and k.is_Integer):
            return None
        if alpha.is_Rational and r.is_Rational:
            return to_sympy(EXACT.stirling(int(n), int(k), exact_fraction(alpha), exact_fraction(r)).fraction())
        if n > limits.MAX_SYMBOLIC_ORDER:
            return None
        return deque(polynomial_rows(int(n), alpha, r, int(k), int(k)), maxlen=1)[0][0].as_expr()

    def _superscripts(self) -> list[Any]:
        _, _, alpha, r = self.args
        return [sympy.S.NegativeOne, -alpha, *([] if r == 0 else [-r])]

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        n, k, _, r = self.args
        above = [printer._print(x) for x in self._superscripts()]
        if r.is_Add:
            above[-1] = rf"-\left({printer._print(r)}\right)"
        return _powered(rf"S_{{{printer._print(n)},\,{printer._print(k)}}}^{{{', '.join(above)}}}", exp)

    def _pretty(self, printer: Any) -> Any:
        below, above = printer._print_seq(self.args[:2]), printer._print_seq(self._superscripts())
        return _scripts(prettyForm("S"), below, above)

    def _sympystr(self, printer: Any) -> str:
        return f"S({printer.stringify(self.args, ', ')})"


class GeneralizedRising(sympy.Function):  # type: ignore[misc]
    """x (x + step) ... (x + (n - 1) step). As for sympy's rf, n = -1 gives 1 / (x - step), and so on."""

    nargs = 3

    @classmethod
    def eval(cls, x: Any, n: Any, step: Any) -> Any:
        if n.is_Integer and n >= 0 and x.is_Rational and step.is_Rational:
            return to_sympy(EXACT.rising(exact_fraction(x), int(n), exact_fraction(step)).fraction())
        short = n.is_Integer and abs(n) <= limits.MAX_SYMBOLIC_ORDER
        if step == 1:
            return sympy.rf(x, n, evaluate=bool(short or not n.is_Integer))
        if step == 0:
            return x**n
        if n.is_Integer and n < 0:
            return 1 / cls(x + n * step, -n, step)
        return sympy.Mul(*(x + t * step for t in range(n))) if short else None

    def _eval_rewrite_as_RisingFactorial(self, x: Any, n: Any, step: Any, **hints: Any) -> Any:
        return step**n * sympy.rf(x / step, n)

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        x, n, step = (printer._print(part) for part in self.args)
        return _powered(rf"\left({x}\right)_{{{n} \uparrow {step}}}", exp)

    def _pretty(self, printer: Any) -> Any:
        x, n, step = (printer._print(part) for part in self.args)
        below = prettyForm(*n.right("\N{UPWARDS ARROW}" if printer._use_unicode else " by ", step))
        return _scripts(prettyForm(*x.parens()), below)

    def _sympystr(self, printer: Any) -> str:
        return f"grf({printer.stringify(self.args, ', ')})"


class QuadraticProduct(sympy.Function):  # type: ignore[misc]
    """The product of i^2 + b i + c over `count` integers from `first`. sympy's Product would bring in complex roots."""

    nargs = 4

    @classmethod
    def eval(cls, b: Any, c: Any, first: Any, count: Any) -> Any:
        if c == 0:
            return GeneralizedRising(first, count, 1) * GeneralizedRising(first + b, count, 1)
        if not (count.is_Integer and count >= 0):
            return None
        if b.is_Rational and c.is_Rational and first.is_Integer:
            value = EXACT.quadratic_product(exact_fraction(b), exact_fraction(c), int(first), int(count))
            return to_sympy(value.fraction())
        if count <= limits.MAX_SYMBOLIC_ORDER:
            return sympy.Mul(*((first + t) ** 2 + b * (first + t) + c for t in range(count)))
        return None

    def _eval_rewrite_as_Product(self, b: Any, c: Any, first: Any, count: Any, **hints: Any) -> Any:
        i = sympy.Dummy("i", integer=True)
        return sympy.Product(i * i + b * i + c, (i, first, first + count - 1))

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = printer._print(self._eval_rewrite_as_Product(*self.args))
        return rf"\left({text}\right)" if exp is None else _powered(text, exp)

    def _pretty(self, printer: Any) -> Any:
        return prettyForm(*printer._print(self._eval_rewrite_as_Product(*self.args)).parens())


class GibbsV(sympy.Function):  # type: ignore[misc]
    """The coefficients of an unnamed Gibbs prior, for `Gibbs(alpha, GibbsV)`. Only V(1, 1) = 1 is known."""

    nargs = 2
    is_number = False

    @classmethod
    def eval(cls, n: Any, j: Any) -> Any:
        return sympy.S.One if n == 1 and j == 1 else None

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        n, j = (printer._print(part) for part in self.args)
        return _powered(rf"V_{{{n},\,{j}}}", exp)

    def _pretty(self, printer: Any) -> Any:
        return _scripts(prettyForm("V"), printer._print_seq(self.args))

    def _sympystr(self, printer: Any) -> str:
        return f"V({printer.stringify(self.args, ', ')})"
