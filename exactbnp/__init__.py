"""Exact and provable Bayesian nonparametric species sampling.

Results are exact fractions by default, certified decimals with `digits=`, and sympy expressions when an argument has
symbols. Where no answer can be guaranteed, a call raises an `ExactBNPError`.

Where to start
--------------
Sample, read_sample, datasets
    Data: how many species were seen how often.
PitmanYor, Dirichlet, Gnedin, NGG, Mixture, Gibbs, fit
    Priors. `prior.given(sample)` is a Posterior, which predicts further draws.
population_size
    How many species there are in all.
stirling, reference_table, grade
    Stirling numbers, and reference values for another package's tests.
prove, derive, check, audit
    Proofs of sum identities, and tests of your own formula.

Examples
--------
>>> import exactbnp as eb
>>> post = eb.PitmanYor("1/2", 1).given(eb.Sample.from_abundances([3, 1, 1]))
>>> print(post.discovery(0, 0))  # the chance that the next draw is a new species
5/12
>>> print(post.discovery(10**6, 0, digits=5))
0.0010421
"""

from collections.abc import Callable
from functools import cache

from exactbnp.forking import free_locks_after_fork
from exactbnp.interop import introduce_our_numbers
from exactbnp.notebook import abridge_fractions


@cache
def _public_names() -> tuple[Callable[[str], object], Callable[[], list[str]], list[str]]:
    """Each name in __init__.pyi loads on first use, so sympy and numba cost nothing until then."""
    # Not at the top: the command can report a broken installation only once this file has loaded.
    import lazy_loader

    return lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    load, _, names = _public_names()
    return names if name == "__all__" else load(name)


def __dir__() -> list[str]:
    return _public_names()[1]()


abridge_fractions()
free_locks_after_fork()
introduce_our_numbers()
