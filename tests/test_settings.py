"""The caller's settings of each library neither change a result nor are changed by a call."""

import decimal
from contextlib import contextmanager

import flint
import gmpy2
import mpmath
import numpy as np
import pytest

import exactbnp as eb

SAMPLE = eb.datasets.load("cottontail")
PRIOR = eb.PitmanYor(0.37, 12.3)
CALLS = {
    "discovery": lambda: PRIOR.given(SAMPLE).discovery(10**6, 2, digits=30),
    "parameters": lambda: repr(eb.PitmanYor(decimal.Decimal("0.123456789"), np.float64(12.3456789012345))),
    "interval": lambda: PRIOR.given(SAMPLE).new_species_interval(2000),
    "Dirichlet law": lambda: list(eb.Dirichlet(3).species_law(300, digits=12)),
    "NGG": lambda: list(eb.NGG(0.31, 7).species_law(20, digits=20)),
    "simulation": lambda: [prior.simulate(300, seed=1) for prior in (PRIOR, eb.NGG(0.31, 7), eb.Gnedin(0.3))],
    "sympy": lambda: str(eb.to_sympy(PRIOR.V(9, 3, digits=30))),
    "fit": lambda: [(fit.prior, fit.standard_errors, str(fit)) for fit in eb.compare_fits(SAMPLE).fits],
    "calibration": lambda: eb.calibrate(eb.Dirichlet, 100, 20),
    "table": lambda: eb.reference_table("stirling", alpha="0.37", n=range(9), double=True).text("csv"),
    "logarithms": lambda: eb.reference_table("V", prior=PRIOR, n=9, double=True, log=True).text("csv"),
    "population": lambda: str(eb.compare_population_sizes(SAMPLE, ["chao1", "ace", "jackknife", "gnedin"])),
    "finite Gibbs": lambda: str(eb.population_size(SAMPLE, "finite-gibbs", alpha=-1)),
    "chains": lambda: eb.population_size(SAMPLE, seed=1).interval,
    "proof": lambda: eb.prove("Sum(binomial(m, l)*0.25^l, (l, 0, m))", "1.25^m").status,
}


def settings():
    return repr((flint.ctx.prec, flint.ctx.cap, mpmath.mp.prec, np.geterr(), decimal.getcontext().prec)), [
        getattr(gmpy2.get_context(), name) for name in ("precision", "round", "emax", "emin")
    ]


@contextmanager
def awkward_settings():
    with (
        flint.ctx.workprec(5),
        mpmath.workprec(5),
        gmpy2.context(precision=5, round=gmpy2.RoundUp, emax=12, emin=-12),
        decimal.localcontext(prec=2, rounding=decimal.ROUND_UP),
        np.errstate(all="raise"),
        np.printoptions(legacy="1.13", precision=2),
    ):
        yield


@pytest.mark.parametrize("name", CALLS)
def test_settings(name):
    # The awkward call comes first, so that no cache can hide a difference.
    with awkward_settings():
        before, result = settings(), CALLS[name]()
        assert settings() == before
    assert result == CALLS[name]()
