"""A worked value for each entry. All use one small sample, so that a reader can compare them."""

from typing import NamedTuple

import sympy
from gmpy2 import mpq

from exactbnp.arithmetic.convert import rational, to_sympy
from exactbnp.arithmetic.sympy_functions import GibbsV
from exactbnp.priors.base import Prior
from exactbnp.priors.gnedin import Gnedin
from exactbnp.priors.pitman_yor import Dirichlet, PitmanYor
from exactbnp.proof.kernel import expression as ex
from exactbnp.proof.kernel.claim import Claim
from exactbnp.proof.kernel.process import ProcessClaim
from exactbnp.sample import Sample

_SAMPLE = Sample.from_abundances([2, 1, 1])
_VALUES = {"n": _SAMPLE.n, "j": _SAMPLE.j, "m": 5, "k": 2, "l": 2, "s": 3, "q": 3, "r": 2, "x": 3}
_VALUES |= {"theta": 2, "zeta": 0}
_POINT = {name: mpq(value) for name, value in _VALUES.items()} | {"alpha": mpq(1, 3), "gamma": mpq(1, 2)}
_PRIORS: dict[str | None, Prior] = {
    **dict.fromkeys(("gibbs", "pitman-yor"), PitmanYor(_POINT["alpha"], _POINT["theta"])),
    "dirichlet": Dirichlet(_POINT["theta"]),
    "gnedin": Gnedin(_POINT["gamma"], _POINT["zeta"]),
}


class Example(NamedTuple):
    """`prior` and `sample` are None where the entry has none."""

    value: mpq
    point: dict[str, mpq]
    prior: Prior | None
    sample: Sample | None


def worked(equation: sympy.Eq, claim: Claim, prior_name: str | None) -> Example:
    zeros = {name: mpq(0) for name in "nmj" if f"{name} = 0" in claim.hypotheses}
    point, prior = _POINT | zeros, _PRIORS.get(prior_name)
    sample = _SAMPLE if isinstance(claim, ProcessClaim) and claim.has_sample else None
    value = equation.rhs.subs({sympy.Symbol(name): to_sympy(x) for name, x in point.items()}).doit()
    if prior is not None:
        posterior = prior.given(_SAMPLE)
        value = value.replace(GibbsV, lambda n, j: to_sympy(prior.V(n, j)))
        value = value.replace(sympy.Function("c"), lambda i: sympy.Integer(_SAMPLE.frequencies.get(int(i), 0)))
        value = value.replace(sympy.Function("E"), lambda x: to_sympy(posterior.expect(x, point["m"])))
    used = ex.free_names(ex.add(*claim.sides)).union(claim.integers)
    return Example(
        rational(value, "a worked value"), {name: point[name] for name in point if name in used}, prior, sample
    )
