"""Exact and provable Bayesian nonparametric species sampling.

The public names are listed in __init__.pyi. Each loads on first use, so sympy and numba cost nothing until then.
"""

import lazy_loader

from exactbnp.interop import keep_exact_in_sympy
from exactbnp.notebook import abridge_fractions

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
abridge_fractions()
keep_exact_in_sympy()
