"""Two places where sympy's numerical evaluation fails on the formulas that we give out."""

import sympy
from sympy.core.evalf import evalf, evalf_sum, evalf_table
from sympy.printing.pycode import MpmathPrinter

from exactbnp import limits

_IN_MPMATH = {"binomial": "mpmath.binomial", "RisingFactorial": "mpmath.rf", "FallingFactorial": "mpmath.ff"}


def _is_ours(total: sympy.Sum) -> bool:
    """Whether the sum has one of our functions, or an index that `sympy_base.bound` named."""
    functions = (type(part).__module__ or "" for part in total.atoms(sympy.Function))
    return any(str(i).endswith("_") for i in total.variables) or any(f.startswith("exactbnp.") for f in functions)


def _evalf_every_term(total: sympy.Sum, prec: int, options: dict[str, object]) -> object:
    """sympy's own `evalf` ends a finite sum at its first tiny term, and so gives 0 for a mean over a law's far tail."""
    if not _is_ours(total):
        return evalf_sum(total, prec, options)
    *inner, (index, *ends) = (known := total.subs(options.get("subs", {}))).limits
    if any(end.is_infinite for end in ends):
        return evalf_sum(total, prec, options)
    if len(ends) != 2 or not all(end.is_Number and (end - int(end)).is_zero for end in ends):
        raise NotImplementedError  # sympy's way to leave it unevaluated
    first, last = map(int, ends)
    if not -1 <= last - first < limits.MAX_SYMBOLIC_VALUES:
        raise NotImplementedError
    term = sympy.Sum(known.function, *inner) if inner else known.function
    return evalf(sympy.Add(*(term.subs(index, i) for i in range(first, last + 1))), prec, options)


def _call_mpmath(printer: MpmathPrinter, function: sympy.Function) -> str:
    """`lambdify` would write it with gamma functions, and meet a pole wherever a term is zero by its support."""
    name = type(function).__name__
    called = printer._module_format(printer.known_functions.get(name, _IN_MPMATH[name]))
    return f"{called}({printer.stringify(function.args, ', ')})"


def repair_evaluation() -> None:
    evalf_table[sympy.Sum] = _evalf_every_term
    for name in _IN_MPMATH:
        setattr(MpmathPrinter, f"_print_{name}", _call_mpmath)
