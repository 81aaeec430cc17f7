"""Every crossing of number types. Equal values of different libraries do not mix safely elsewhere."""

import numbers
import re
import sys
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeGuard, cast

from flint import arb, ctx, fmpq, fmpz
from gmpy2 import is_finite, mpfr, mpq, mpz, xmpz

from exactbnp import limits
from exactbnp.arithmetic.protocol import Scalar, Size
from exactbnp.arithmetic.real import Real
from exactbnp.errors import InputError, LimitError
from exactbnp.names import known_name

if TYPE_CHECKING:
    from sympy import Expr

_DECIMAL = re.compile(r"([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?", re.ASCII)
_MAX_PARAMETER = mpz(10) ** limits.MAX_PARAMETER_DIGITS


def is_a(value: object, module: str, *classes: str) -> bool:
    """An isinstance that imports nothing: whoever made such an object has loaded its module."""
    loaded = sys.modules.get(module)
    # While another thread is loading the module, its classes may not be there yet.
    return loaded is not None and isinstance(value, tuple(getattr(loaded, name, ()) for name in classes))


def is_sympy(x: object) -> "TypeGuard[Expr]":
    """Whether x is a sympy expression, without importing sympy."""
    return isinstance(x, getattr(sys.modules.get("sympy.core.basic"), "Basic", ()))


def any_symbols(*arguments: object) -> bool:
    return any(map(is_sympy, arguments))


def full_text(x: object) -> str:
    """`str`, without Python's limit on the digits of an int wherever x is itself a fraction."""
    exact = exact_fraction(x)
    try:
        return str(x if exact is None else exact)
    except ValueError:
        return f"<{type(x).__name__} with numbers too long to print>"


def describe(x: object) -> str:
    """A value as an error message shows it: short, whatever its size."""
    text = repr(x) if isinstance(x, str) else full_text(x)
    return text if len(text) <= 60 else f"{text[:25]}...{text[-25:]}"


def shortest_text(x: Scalar) -> str:
    """A parameter as a decimal where that is exact and shorter than the fraction: 0.67, but 1/2 and 2/3."""
    fraction = describe(x)
    if isinstance(x, mpq) and len(fraction) <= 40 and len(text := str(float(x))) < len(fraction):
        return text if rational(text, "x") == x else fraction
    return fraction


def exact_fraction(x: object) -> mpq | None:
    """x as an mpq if its type is an exact one, otherwise None."""
    if isinstance(x, mpq):
        return x
    if isinstance(x, bool):
        return None
    if isinstance(x, int | mpz | xmpz):
        return mpq(x)
    # The parts of a Fraction can be any kind of integer, such as numpy's, which overflows.
    if isinstance(x, Fraction):
        return coprime_fraction(int(x.numerator), int(x.denominator))
    if isinstance(x, numbers.Rational | fmpz | fmpq) and not is_a(x, "numpy", "timedelta64"):
        return mpq(*map(int, getattr(x, "_mpq_", None) or (x.numerator, x.denominator)))  # the first is mpmath's
    return None


def rational(x: object, name: str) -> mpq:
    """Any accepted kind of number as an exact fraction. A float means the decimal that it prints as."""
    value = exact_fraction(x)
    if value is None:
        value = _inexact_type(x, name)
    if abs(value.numerator) >= _MAX_PARAMETER or value.denominator >= _MAX_PARAMETER:
        raise _too_long(name)
    return value


def _inexact_type(x: Any, name: str) -> mpq:
    library = str(type(x).__module__).partition(".")[0]
    if is_a(x, "numpy", "ndarray") and x.ndim == 0 and x.dtype.kind in "iuf" and x[()] is not x:
        return rational(x[()], name)
    if isinstance(x, mpfr):
        if is_finite(x):
            mantissa, exponent = x.as_mantissa_exp()
            return _binary(mantissa, exponent, name)
    elif library == "mpmath":
        # Constants such as pi have digits too, but as many as the caller's precision asks for.
        if type(x).__name__ == "mpf":
            sign, mantissa, exponent, _ = x._mpf_
            if mantissa or not exponent:  # mpmath marks NaN and infinity by a zero mantissa with an exponent
                return _binary(-mantissa if sign else mantissa, exponent, name)
    elif isinstance(x, str | Decimal | numbers.Real) and not isinstance(x, bool) and not is_sympy(x):
        # str of a numpy float obeys the caller's print options, which can drop digits.
        text = sys.modules["numpy"].format_float_scientific(x) if is_a(x, "numpy", "floating") else str(x)
        top, slash, bottom = text.partition("/")
        numerator, denominator = _decimal(top, name), _decimal(bottom if slash else "1", name)
        if numerator is not None and denominator:
            return numerator / denominator
    raise InputError(f"{name} = {describe(x)} must be a finite rational number, such as 2, 0.67 or '67/100'")


def _binary(mantissa: int, exponent: int, name: str) -> mpq:
    if abs(exponent) > 4 * limits.MAX_PARAMETER_DIGITS:
        raise _too_long(name)
    return mpq(mantissa) * mpq(2) ** exponent


def _decimal(text: str, name: str) -> mpq | None:
    match = _DECIMAL.fullmatch(text.strip())
    if match is None:
        return None
    sign, whole, fraction, exponent = match.groups("")
    power = mpz(exponent.lstrip("+") or "0") - len(fraction)
    if len(text) > 2 * limits.MAX_PARAMETER_DIGITS or abs(power) > 2 * limits.MAX_PARAMETER_DIGITS:
        raise _too_long(name)
    return (-1 if sign == "-" else 1) * mpz(whole + fraction) * mpq(10) ** power


def _too_long(name: str) -> LimitError:
    return LimitError(f"{name} has more than {limits.MAX_PARAMETER_DIGITS:,} digits, which is the limit")


def parameter(x: object, name: str) -> Scalar:
    """An exact fraction, a Real such as 1/pi, or a sympy expression that has symbols and no Float."""
    if isinstance(x, Real):
        return x
    if is_sympy(x) and x.free_symbols:
        import sympy

        if not isinstance(x, sympy.Expr) or x.has(sympy.Float, sympy.nan, sympy.oo, -sympy.oo, sympy.zoo):
            raise InputError(f"{name} = {describe(x)} must be a finite expression with no Float in it")
        return x
    return real(x, name)


def real(x: object, name: str) -> Scalar:
    """Any accepted kind of number as an exact fraction, or a constant such as 1/pi or "sqrt(2)" as a Real."""
    try:
        return x if isinstance(x, Real) else rational(x, name)
    except LimitError:
        raise
    except InputError as error:
        if is_sympy(x) or hasattr(x, "_mpf_") or (isinstance(x, str) and re.search(r"[^\W\d]|\^|\*", x)):
            from exactbnp.arithmetic.constants import real_constant  # it loads sympy

            if (constant := real_constant(x)) is not None:
                if not isinstance(constant, Real):
                    return rational(constant, name)
                if constant.decided(lambda ball: abs(ball).log_base(10).abs_lower()) > limits.MAX_PARAMETER_DIGITS:
                    raise _too_long(name) from None
                return constant
        raise InputError(f"{error}, or a real constant such as '1/pi'") from None


def is_fraction(*scalars: object) -> bool:
    return all(isinstance(x, int | mpz | mpq) for x in scalars)


def whole_number(x: object, name: str, least: int = 0) -> int:
    """A whole number of at least `least`, of any size."""
    if type(x) is not int:
        if is_sympy(x) and x.free_symbols:
            raise InputError(f"{name} = {describe(x)} must be a whole number: this call takes no symbol there")
        try:
            value = rational(x, name)
            x = int(value) if value.denominator == 1 else x
        except LimitError:
            raise
        except InputError:
            pass
    if type(x) is not int or x < least:
        raise InputError(f"{name} = {describe(x)} must be a whole number, {least} or more")
    return x


def count(x: object, name: str, least: int = 0) -> int:
    """A whole number of at least `least`, within the limit on sizes."""
    if (whole := whole_number(x, name, least)) > limits.MAX_COUNT:
        raise LimitError(f"{name} = {describe(whole)} is past the limit of {limits.MAX_COUNT:.0e}")
    return whole


def choice(x: object, name: str, options: Iterable[str]) -> str:
    """One of a few words."""
    return known_name(x, options, name)


def size(x: object, name: str, least: int = 0) -> Size:
    """A whole number, or a sympy expression that may stand for one."""
    if is_sympy(x) and x.free_symbols:
        if parameter(x, name).is_integer is False or (x - least).is_negative:
            raise InputError(f"{name} = {describe(x)} must be a whole number, {least} or more")
        return x
    return count(x, name, least)


def is_collection(x: object) -> TypeGuard[Iterable[Any]]:
    """Whether x holds several values. Text does not, nor does a numpy array of no dimensions."""
    return isinstance(x, Iterable) and not isinstance(x, str | bytes) and getattr(x, "ndim", 1) != 0


def one_or_more(items: object) -> Iterable[Any]:
    """A lone name or number stands for a list of one."""
    return items if is_collection(items) else [items]


def sizes_of(values: Iterable[object], name: str, most: int = limits.MAX_ENTRIES) -> list[Size]:
    """Several sizes. An endless or huge sequence is refused before it is listed."""
    if not is_collection(values):
        raise InputError(f"{describe(values)} must be a list or a range of values of {name}")
    if isinstance(values, range):
        limits.check_entries((values.stop - values.start) // values.step, most)
    listed = list(islice(values, most + 1))
    limits.check_entries(len(listed), most)
    return [size(value, name) for value in listed]


class _LowestTerms:
    """Carries coprime parts into Fraction, which takes a numbers.Rational as already reduced."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: int, denominator: int) -> None:
        self.numerator, self.denominator = numerator, denominator


numbers.Rational.register(_LowestTerms)


def coprime_fraction(numerator: int | mpz, denominator: int | mpz) -> mpq:
    """The mpq of coprime parts, denominator positive, in linear time: mpq(p, q) would repeat the gcd."""
    if denominator.bit_length() < 200:  # that gcd is quicker than the detour
        return mpq(numerator, denominator)
    return mpq(Fraction(cast(numbers.Rational, _LowestTerms(int(numerator), int(denominator)))))


def to_ball(x: int | mpz | mpq | Real) -> arb:
    """An int, mpz, mpq or Real at the working precision."""
    if isinstance(x, Real):
        return x.ball()
    if type(x) is int or x.denominator == 1:
        return _integer_ball(x.numerator)
    return _integer_ball(x.numerator) / _integer_ball(x.denominator)


def _integer_ball(x: int | mpz) -> arb:
    # Crossing through int is linear in the size, so drop the bits that the precision has no room for.
    if (bits := x.bit_length()) < 1000 or (spare := bits - 2 * ctx.prec) < 1000:
        return arb(int(x))
    return arb((int(x >> spare), spare), (1, spare))


def to_sympy(x: object) -> Any:
    """Any result as sympy.

    Parameters
    ----------
    x : number, Enclosure, sequence or mapping
        A result, or any number that a parameter may be. A float means the decimal that it prints as.

    Returns
    -------
    sympy expression, list or dict
        An exact value becomes a Rational, and an Enclosure a Float of its certified digits. A sequence, such as a
        law, becomes a list.

    Raises
    ------
    InputError
        If x is not a finite number.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.to_sympy(eb.stirling_row(3, "1/2"))
    [0, 3/4, 3/2, 1]
    """
    import sympy

    if is_sympy(x):
        return x
    if isinstance(x, mpq):
        return (
            sympy.Rational.from_coprime_ints(int(x.numerator), int(x.denominator))
            if x.denominator > 1
            else sympy.Integer(int(x))
        )
    if isinstance(x, Real) or (hasattr(x, "_sympy_") and hasattr(x, "radius")):
        return x._sympy_()
    if isinstance(x, Mapping):
        return {key: to_sympy(value) for key, value in x.items()}
    if is_collection(x):
        return [to_sympy(entry) for entry in x]
    exact = exact_fraction(x)
    return to_sympy(real(x, "x") if exact is None else exact)
