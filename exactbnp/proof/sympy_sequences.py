"""The triangles of the formula language that sympy lacks, as sympy functions."""

from typing import ClassVar

import sympy
from flint import acb
from gmpy2 import mpq
from sympy import Expr
from sympy.printing.printer import Printer

from exactbnp import conventions
from exactbnp.arithmetic.convert import exact_fraction, to_sympy
from exactbnp.arithmetic.sympy_base import Point, SpecialFunction, as_ball, whole
from exactbnp.errors import InputError
from exactbnp.proof.refutation.evaluation import Evaluator


class _Triangle(SpecialFunction):
    """Its values come from its declaration, under the name `head`."""

    head: ClassVar[str]
    brackets: ClassVar[tuple[str, str]]
    nargs = 2

    @classmethod
    def exactly(cls, *args: Expr) -> Expr | None:
        if all(arg.is_Integer for arg in args[:2]) and all(arg.is_Rational for arg in args):
            return to_sympy(Evaluator().apply(cls.head, list(map(exact_fraction, args))))
        return None

    @classmethod
    def ball(cls, *args: Point) -> acb:
        if None in map(whole, args[:2]) or not all(isinstance(arg, mpq) for arg in args):
            raise InputError(f"{cls.__name__} needs whole n and k, and real parameters")
        return as_ball(Evaluator().apply(cls.head, list(args)))

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        n, k, *parameters = (printer._print(arg) for arg in self.args)
        text = rf"\genfrac{{{self.brackets[0]}}}{{{self.brackets[1]}}}{{0pt}}{{}}{{{n}}}{{{k}}}"
        text = rf"\mathrm{{HS}}\left({n}, {k}; {', '.join(parameters)}\right)" if parameters else text
        return text if exp is None else f"{{{text}}}^{{{exp}}}"


class Stirling2(_Triangle):
    """The Stirling number of the second kind, as a sympy function. The prover's text is `stirling2(n, k)`.

    It counts the partitions of n things into k blocks. sympy's own `stirling` takes no symbols.

    Parameters
    ----------
    n, k : sympy expression
        The row and the column. The value is zero outside 0 <= k <= n.

    Returns
    -------
    sympy expression
        Exact at whole numbers, and otherwise unevaluated.

    Raises
    ------
    LimitError
        If n is past 500.

    Examples
    --------
    >>> import exactbnp as eb, sympy
    >>> n = sympy.Symbol("n")
    >>> eb.prove(eb.Stirling2(n + 1, 2), 2**n - 1).status, eb.Stirling2(4, 2)
    ('proved', 7)
    """

    head, brackets = "stirling2", (r"\{", r"\}")


class Eulerian(_Triangle):
    """The Eulerian number, as a sympy function. The prover's text is `eulerian(n, k)`.

    It counts the permutations of n things with k ascents.

    Parameters
    ----------
    n, k : sympy expression
        The row and the column. The value is zero outside 0 <= k <= n.

    Returns
    -------
    sympy expression
        Exact at whole numbers, and otherwise unevaluated.

    Raises
    ------
    LimitError
        If n is past 500.

    Examples
    --------
    >>> import exactbnp as eb
    >>> eb.Eulerian(4, 1)
    11
    """

    head, brackets = "eulerian", (r"\langle", r"\rangle")


class HsuShiue(_Triangle):
    """`hsu_shiue(n, k, a, b, r)` as a sympy function, which stays whole while n or k is a symbol.

    HS(0, 0) = 1 and HS(n+1, k) = HS(n, k-1) + (r + k b - n a) HS(n, k).

    Parameters
    ----------
    n, k : sympy expression
        The row and the column. The value is zero outside 0 <= k <= n.
    a, b, r : sympy expression
        Fractions or symbols.

    Returns
    -------
    sympy expression
        Exact, or a polynomial, at whole n and k; otherwise unevaluated.

    Raises
    ------
    LimitError
        If the value is past the limits on size or work.

    Examples
    --------
    >>> import exactbnp as eb, sympy
    >>> eb.HsuShiue(2, 1, 0, 1, sympy.Symbol("r"))
    2*r + 1
    """

    head, brackets = "hsu_shiue", ("", "")
    nargs = 5

    @classmethod
    def exactly(cls, *args: Expr) -> Expr | None:
        n, k = args[:2]
        if not (n.is_Integer and k.is_Integer):
            return None
        return to_sympy(conventions.hsu_shiue(*args)) if 0 <= k <= n else sympy.S.Zero
