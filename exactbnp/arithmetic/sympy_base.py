"""What our sympy functions share: numerical values for `evalf` and `lambdify`, and text that reads back."""

from collections.abc import Callable, Sequence
from itertools import chain, count
from typing import TypeAlias

import mpmath
import sympy
from flint import acb, arb, ctx
from gmpy2 import mpq
from mpmath.libmp import from_man_exp, prec_to_dps
from sympy.printing.codeprinter import CodePrinter

from exactbnp import limits
from exactbnp.arithmetic.certify import EXTRA_BITS, certify, refine
from exactbnp.arithmetic.convert import describe, exact_fraction, is_sympy, to_ball
from exactbnp.arithmetic.numeric import Numeric
from exactbnp.arithmetic.protocol import Value
from exactbnp.errors import InputError, LimitError, UndecidedError

# An argument during numerical evaluation: a fraction where it is known exactly, and otherwise a complex ball.
Point: TypeAlias = mpq | acb

# sympy tries evalf on its own, for a sign or an order, so a value that will not settle must be given up soon.
_EXTRA_BITS = [bits for bits in EXTRA_BITS if bits <= 2**14]


class SpecialFunction(sympy.Function):  # type: ignore[misc]
    """A subclass defines `exactly` for exact values and `ball` for numerical ones.

    It prints under its class name. `sympify` looks names up in sympy's own namespace, so the class is entered there;
    otherwise its text would come back as an unknown function of the same name.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.__module__.startswith("exactbnp.") and not hasattr(sympy, cls.__name__):
            setattr(sympy, cls.__name__, cls)
            sympy.__all__.append(cls.__name__)

    @classmethod
    def exactly(cls, *args: sympy.Expr) -> sympy.Expr | None:
        """The exact value, or None to stay unevaluated."""
        raise NotImplementedError

    @classmethod
    def ball(cls, *args: Point) -> acb:
        """The value at flint's working precision. ZeroDivisionError at a pole; InputError where there is none."""
        raise NotImplementedError

    @classmethod
    def numerically(cls, *args: object, bits: int | None = None) -> mpmath.mpf | mpmath.mpc:
        """The value as an mpmath number, accurate to `bits` or else to mpmath's precision, however much cancels.

        As in sympy and mpmath, a float stands for its binary value.
        """
        wanted = bits or mpmath.mp.prec

        def attempt(_: object) -> acb | None:
            value = cls.ball(*map(_point, args))
            return value if value.is_finite() and value.rel_accuracy_bits() > wanted + 8 else None

        value = refine(attempt, wanted, extra_bits=_EXTRA_BITS)
        middles = (map(int, part.mid().man_exp()) for part in (value.real, value.imag))
        real, imaginary = (from_man_exp(*middle, wanted, "n") for middle in middles)
        return mpmath.mp.make_mpf(real) if value.imag.contains(0) else mpmath.mp.make_mpc((real, imaginary))

    @classmethod
    def eval(cls, *args: sympy.Expr) -> sympy.Expr | None:
        # sympy evaluates on its own only when every argument is a Float, which a size seldom is.
        floats = [x._prec for arg in args for x in arg.atoms(sympy.Float)] if all(x.is_number for x in args) else []
        return cls(*args, evaluate=False)._eval_evalf(max(floats)) if floats else cls.exactly(*args)

    def _eval_evalf(self, prec: int) -> sympy.Expr | None:
        if not all(arg.is_number for arg in self.args):
            return None
        try:
            return sympy.Expr._from_mpmath(self.numerically(*self.args, bits=prec), prec)
        except ZeroDivisionError:
            return sympy.zoo
        except LimitError:
            raise
        except (InputError, UndecidedError):
            return None

    def _call(self, printer: CodePrinter, template: str) -> str:
        """Code for `lambdify`. An implementation that the user passed in `modules` comes first."""
        name = type(self).__name__
        if name not in printer.known_functions:
            name = template.format(printer._module_format(f"{type(self).__module__}.{name}") + ".numerically")
        return f"{name}({printer.stringify(self.args, ', ')})"

    def _mpmathcode(self, printer: CodePrinter) -> str:
        return self._call(printer, "{}")

    def _pythoncode(self, printer: CodePrinter) -> str:
        return f"float({self._call(printer, '{}')})"

    def _numpycode(self, printer: CodePrinter) -> str:
        return self._call(printer, printer._module_format("numpy.vectorize") + "({}, otypes=[float])")


def _point(x: sympy.Expr | mpmath.mpf | mpmath.mpc) -> Point:
    if is_sympy(x) and not x.is_Rational and not x.is_Float:
        return _approximated(x)
    if (exact := exact_fraction(x)) is not None:
        return exact
    try:
        number = mpmath.mpmathify(x) if not is_sympy(x) else mpmath.mp.make_mpf(x._mpf_)
    except (TypeError, ValueError, AttributeError):
        number = mpmath.nan
    if not mpmath.isfinite(number):
        raise InputError(f"{describe(x)} is not a finite number")
    real, imaginary = _binary(number.real), _binary(number.imag)
    if number.imag or abs(number.real.exp) > limits.MAX_PARAMETER_DIGITS:
        return acb(real, imaginary)
    mantissa, exponent = map(int, real.man_exp())
    return mantissa * mpq(2) ** exponent


def _binary(x: mpmath.mpf) -> arb:
    negative, mantissa, exponent, _ = x._mpf_
    return arb((int(-mantissa if negative else mantissa), exponent))


def _approximated(x: sympy.Expr) -> acb:
    """A constant such as pi. Its error bound is sympy's word, with three digits to spare."""
    try:
        parts = sympy.core.evalf.pure_complex(x.evalf(prec_to_dps(ctx.prec) + 3, strict=True), or_real=True)
    except sympy.PrecisionExhausted:
        parts = None
    if parts is None:
        raise InputError(f"{describe(x)} has no numerical value")
    real, imaginary = (as_ball(_point(part)).real for part in parts)
    error = abs(acb(real, imaginary)) * arb(0, (1, -ctx.prec))
    return acb(real + error, imaginary + error if parts[1] else 0)


def as_ball(x: Point | int) -> acb:
    return x if isinstance(x, acb) else acb(to_ball(x))


def alike(*points: Point) -> Sequence[Point]:
    """The points in one type, so that they can be combined: fractions if all are, and otherwise balls."""
    return [as_ball(x) for x in points] if any(isinstance(x, acb) for x in points) else points


def whole(x: Point) -> int | None:
    return int(x) if isinstance(x, mpq) and x.denominator == 1 else None


def formula_ball(formula: Callable[[Numeric], Value]) -> acb:
    """One of the library's own formulas at the working precision, by its fast routes and with its exact zeros."""
    return acb(certify(lambda ar: [formula(ar)], prec_to_dps(ctx.prec))[0].ball())


def bound(
    operator: Callable[..., sympy.Expr],
    term: Callable[[sympy.Expr], sympy.Expr],
    name: str,
    first: sympy.Expr,
    last: sympy.Expr,
    **assumptions: bool,
) -> sympy.Expr:
    """A Sum, Product or Integral of the term, over a variable that is named apart from every other in it.

    A Dummy would not do: two of one name print alike, so their text means something else, and none reads back equal.
    The name ends in an underscore, which LaTeX hides, so that it cannot capture an `l` that is substituted later.
    """
    dummy = sympy.Dummy(name, **assumptions)
    body = sympy.sympify(term(dummy), strict=True)
    taken = {symbol.name for symbol in sympy.Tuple(body, first, last).atoms(sympy.Symbol)}
    names = (f"{name}{suffix}_" for suffix in chain([""], count(1)))
    variable = sympy.Symbol(next(candidate for candidate in names if candidate not in taken))
    return operator(body.xreplace({dummy: variable}), (variable, first, last))
