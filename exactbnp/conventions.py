"""The Stirling numbers of other authors, and how they convert to and from S(n, k, alpha, r).

Hsu and Shiue (1998):  (t | a)_n = sum_k HS(n, k; a, b, r) (t - r | b)_k, with (t | a)_n = t (t - a) ... (t - (n-1) a).
Charalambides (2005):  (s t + r | 1)_n = sum_k C(n, k; s, r) (t | 1)_k.
"""

from collections.abc import Callable
from dataclasses import dataclass

from exactbnp import limits
from exactbnp.arithmetic.convert import any_symbols, describe, parameter, size, to_sympy
from exactbnp.arithmetic.evaluate import evaluate
from exactbnp.arithmetic.protocol import Arithmetic, Number, Result, Scalar, Size, Value
from exactbnp.combinatorics import stirling_arguments
from exactbnp.errors import InputError

# base^exponent
Power = tuple[Scalar, Size]


def _stirling(ar: Arithmetic, n: Size, k: Size, alpha: Scalar, r: Scalar) -> Value:
    return ar.stirling(n, k, alpha, r)


def _hsu_shiue(ar: Arithmetic, n: Size, k: Size, a: Scalar, b: Scalar, r: Scalar) -> Value:
    if a != 0:
        return from_hsu_shiue(n, k, a, b, r).compute(ar)
    # At a = 0 the left side is t^n: Newton's expansion of it about r, which for b = 0 is the binomial theorem.
    if any_symbols(n, k) or k <= n:
        if b == 0:
            return ar.binomial(n, k) * ar.rising(r, n - k, 0)

        def term(i: Size) -> Value:
            return ar.rising(-1, k - i, 0) * ar.binomial(k, i) * ar.rising(r + i * b, n, 0)

        if not ar.symbolic:
            bits = n * ar.lattice(b, r).factor_bits(k)
            limits.check_work(k * (ar.step_cost(bits, bits) + 20_000))
        total = ar.sum(term, "i", 0, k) if ar.symbolic else ar.total(map(term, range(k + 1)))
        return total / ar.rising(b, k, b)
    return ar.number(0)


def _charalambides(ar: Arithmetic, n: Size, k: Size, s: Scalar, r: Scalar) -> Value:
    return from_charalambides(n, k, s, r).compute(ar)


_FAMILIES: dict[str, Callable[..., Value]] = {
    "stirling": _stirling,
    "hsu_shiue": _hsu_shiue,
    "charalambides": _charalambides,
}


def _evaluated(compute: Callable[[Arithmetic], Value], arguments: tuple[Scalar, ...], digits: int | None) -> Result:
    symbolic = any_symbols(*arguments)
    value = evaluate(compute, digits, symbolic)
    # For whole n and k each number is a polynomial; expanding removes the divisions on the way to it.
    return to_sympy(value).expand() if symbolic and not any_symbols(*arguments[:2]) else value


@dataclass(frozen=True, repr=False)
class Conversion:
    """The identity source(*given) = factor * target(*arguments), between two authors' numbers.

    Attributes
    ----------
    source, target : str
        Names of functions of exactbnp.
    given, arguments : tuple
        Their exact arguments.
    powers : tuple
        The factor, as pairs of a base and an exponent.

    Examples
    --------
    >>> import exactbnp as eb
    >>> conversion = eb.to_charalambides(3, 2, "1/2")
    >>> conversion.factor * eb.charalambides(*conversion.arguments) == eb.stirling(3, 2, "1/2")
    True
    """

    source: str
    given: tuple[Scalar, ...]
    target: str
    arguments: tuple[Scalar, ...]
    powers: tuple[Power, ...] = ()

    def _factor(self, ar: Arithmetic) -> Value:
        factor = ar.number(1)
        for base, exponent in self.powers:
            # For k > n both sides are zero, whatever the factor.
            if any_symbols(exponent) or exponent > 0:
                factor = factor * ar.rising(base, exponent, 0)
        return factor

    @property
    def factor(self) -> Result:
        """What the target is multiplied by: an exact fraction, or a sympy expression.

        Examples
        --------
        >>> import exactbnp as eb
        >>> print(eb.to_charalambides(3, 2, "1/2").factor)
        -4
        """
        return evaluate(self._factor, None, any_symbols(*self.given))

    def compute(self, ar: Arithmetic) -> Value:
        return self._factor(ar) * _FAMILIES[self.target](ar, *self.arguments)

    def value(self, *, digits: int | None = None) -> Result:
        """The number itself, computed from the target's side.

        Parameters
        ----------
        digits : int, optional
            Certify so many digits, in place of an exact fraction.

        Returns
        -------
        mpq, Enclosure or sympy expression
            Exact; certified with `digits`; symbolic if an argument has symbols.

        Raises
        ------
        LimitError
            If the value is past the limits on size or work.

        Examples
        --------
        >>> import exactbnp as eb
        >>> print(eb.to_charalambides(3, 2, "1/2").value())
        3/2
        """
        return _evaluated(self.compute, self.given, digits)

    def __repr__(self) -> str:
        def listed(values: tuple[Scalar, ...]) -> str:
            return ", ".join(map(describe, values))

        factor = "".join(f"({describe(base)})^({describe(exponent)}) * " for base, exponent in self.powers)
        return f"{self.source}({listed(self.given)}) = {factor}{self.target}({listed(self.arguments)})"

    def _repr_latex_(self) -> str:
        import sympy

        def written(family: str, values: tuple[Scalar, ...]) -> str:
            letter = {"stirling": "S", "hsu_shiue": r"\mathrm{HS}", "charalambides": "C"}[family]
            return rf"{letter}\left({', '.join(map(sympy.latex, to_sympy(values)))}\right)"

        factor = " ".join(sympy.latex(sympy.Pow(*to_sympy(power), evaluate=False)) for power in self.powers)
        return rf"${written(self.source, self.given)} = {factor} \, {written(self.target, self.arguments)}$"


def _arguments(n: Number, k: Number, **parameters: Number) -> tuple[Scalar, ...]:
    sizes = size(n, "n"), size(k, "k")
    values = [parameter(value, name) for name, value in parameters.items()]
    # An mpq that meets a sympy symbol can turn into a Float.
    return (*sizes, *(to_sympy(values) if any_symbols(*sizes, *values) else values))


def hsu_shiue(n: Number, k: Number, a: Number, b: Number, r: Number = 0, *, digits: int | None = None) -> Result:
    """Hsu and Shiue's Stirling number HS(n, k; a, b, r).

    It is the coefficient of (t - r | b)_k in (t | a)_n, where (t | a)_n = t (t - a) ... (t - (n-1) a).

    Parameters
    ----------
    n, k : int or sympy expression
        The row and the column.
    a, b, r : number or sympy expression
        The steps of the two products, and the shift.
    digits : int, optional
        Certify so many digits, in place of an exact fraction.

    Returns
    -------
    mpq, Enclosure or sympy expression
        Exact; certified with `digits`; symbolic if an argument has symbols.

    Raises
    ------
    InputError
        If n or k is negative or not whole.
    LimitError
        If the value is past the limits on size or work.

    Examples
    --------
    >>> import exactbnp as eb
    >>> print(eb.hsu_shiue(4, 2, 0, 1))  # of the second kind
    7
    """
    arguments = _arguments(n, k, a=a, b=b, r=r)
    return _evaluated(lambda ar: _hsu_shiue(ar, *arguments), arguments, digits)


def charalambides(n: Number, k: Number, s: Number, r: Number = 0, *, digits: int | None = None) -> Result:
    """Charalambides' generalized factorial coefficient C(n, k; s, r).

    It is the coefficient of t (t - 1) ... (t - k + 1) in (s t + r) (s t + r - 1) ... (s t + r - n + 1).

    Parameters
    ----------
    n, k : int or sympy expression
        The row and the column.
    s, r : number or sympy expression
        The scale and the shift.
    digits : int, optional
        Certify so many digits, in place of an exact fraction.

    Returns
    -------
    mpq, Enclosure or sympy expression
        Exact; certified with `digits`; symbolic if an argument has symbols.

    Raises
    ------
    InputError
        If n or k is negative or not whole.
    LimitError
        If the value is past the limits on size or work.

    Examples
    --------
    >>> import exactbnp as eb
    >>> print(eb.charalambides(2, 1, "1/2"))  # s (s - 1)
    -1/4
    """
    return from_charalambides(n, k, s, r).value(digits=digits)


def to_hsu_shiue(n: Number, k: Number, alpha: Number, r: Number = 0) -> Conversion:
    """Write S(n, k, alpha, r) as HS(n, k; -1, -alpha, r). The note's third superscript is -r, and theirs is +r.

    Parameters
    ----------
    n, k : int or sympy expression
        The row and the column.
    alpha, r : number or sympy expression
        As in `stirling`.

    Returns
    -------
    Conversion
        The identity, with its exact `factor`, its `arguments` and its `value()`.

    Raises
    ------
    InputError
        If n or k is negative or not whole.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.to_hsu_shiue(4, 2, "1/2", 3)
    stirling(4, 2, 1/2, 3) = hsu_shiue(4, 2, -1, -1/2, 3)
    """
    n, k, alpha, r = given = stirling_arguments(n, k, alpha, r)
    return Conversion("stirling", given, "hsu_shiue", _arguments(n, k, a=-1, b=-alpha, r=r))


def from_hsu_shiue(n: Number, k: Number, a: Number, b: Number, r: Number = 0) -> Conversion:
    """Write HS(n, k; a, b, r) as (-a)^(n-k) S(n, k, b/a, -r/a).

    Parameters
    ----------
    n, k : int or sympy expression
        The row and the column.
    a, b, r : number or sympy expression
        The steps of the two products, and the shift.

    Returns
    -------
    Conversion
        The identity, with its exact `factor`, its `arguments` and its `value()`.

    Raises
    ------
    InputError
        If n or k is negative or not whole, or a = 0.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.from_hsu_shiue(4, 2, 2, 1, 6)
    hsu_shiue(4, 2, 2, 1, 6) = (-2)^(2) * stirling(4, 2, 1/2, -3)
    """
    n, k, a, b, r = given = _arguments(n, k, a=a, b=b, r=r)
    if a == 0:
        raise InputError("a = 0 gives numbers of the second kind, which are no multiple of an S; use hsu_shiue")
    return Conversion("hsu_shiue", given, "stirling", (n, k, b / a, -r / a), ((-a, n - k),))


def to_charalambides(n: Number, k: Number, alpha: Number, r: Number = 0) -> Conversion:
    """Write S(n, k, alpha, r) as (-1)^(n-k) C(n, k; alpha, -r) / alpha^k.

    Parameters
    ----------
    n, k : int or sympy expression
        The row and the column.
    alpha, r : number or sympy expression
        As in `stirling`.

    Returns
    -------
    Conversion
        The identity, with its exact `factor`, its `arguments` and its `value()`.

    Raises
    ------
    InputError
        If n or k is negative or not whole, or alpha = 0.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.to_charalambides(3, 2, "1/2")
    stirling(3, 2, 1/2, 0) = (-1)^(1) * (2)^(2) * charalambides(3, 2, 1/2, 0)
    """
    n, k, alpha, r = given = _arguments(n, k, alpha=alpha, r=r)
    if alpha == 0:
        raise InputError("alpha = 0 has no conversion: C(n, k; 0, r) is zero for k > 0, and S = C / alpha^k is 0/0")
    return Conversion("stirling", given, "charalambides", (n, k, alpha, -r), ((-1, n - k), (1 / alpha, k)))


def from_charalambides(n: Number, k: Number, s: Number, r: Number = 0) -> Conversion:
    """Write C(n, k; s, r) as (-1)^(n-k) s^k S(n, k, s, -r).

    Parameters
    ----------
    n, k : int or sympy expression
        The row and the column.
    s, r : number or sympy expression
        The scale and the shift.

    Returns
    -------
    Conversion
        The identity, with its exact `factor`, its `arguments` and its `value()`.

    Raises
    ------
    InputError
        If n or k is negative or not whole.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.from_charalambides(3, 2, "1/2", 1)
    charalambides(3, 2, 1/2, 1) = (-1)^(1) * (1/2)^(2) * stirling(3, 2, 1/2, -1)
    """
    n, k, s, r = given = _arguments(n, k, s=s, r=r)
    return Conversion("charalambides", given, "stirling", (n, k, s, -r), ((-1, n - k), (s, k)))
