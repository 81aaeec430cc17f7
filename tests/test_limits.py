"""Absurd sizes end in an answer or a refusal: no abort, no hang. Each batch runs in a process capped at 4 GiB."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from exactbnp import limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")

START = """
import contextlib, io, resource, shlex, sys
resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
import exactbnp as eb
from exactbnp.cli.app import run
sample = eb.datasets.load("cottontail")
def attempt(call, *arguments, **options):
    print(getattr(call, "__name__", call), str(arguments)[:200], options, file=sys.__stdout__, flush=True)
    with contextlib.suppress(eb.ExactBNPError):
        call(*arguments, **options)
"""

POSTERIORS = """
py = eb.PitmanYor(0.67, 46.3)
priors = [py, eb.Dirichlet(5), eb.SymmetricDirichlet(-1, 10**20), eb.Gnedin(0.3, 1), eb.NGG(0.5, 3)]
priors += [eb.Mixture([(0.5, py), (0.5, eb.PitmanYor(0.67, 1))]), eb.Gibbs(0.67, py.V)]
for prior in priors:
    post = prior.given(sample)
    for m in (10**10, 10**29, 10**31):
        for digits in (None, 15):
            attempt(prior.V, m, m // 3, digits=digits)
            for call in (
                prior.species_law, prior.expected_species, post.discovery_profile, post.new_species_law, post.coverage,
                post.expected_new_species, post.new_species_variance, post.discovery_interval,
            ):
                attempt(call, m, digits=digits)
            for call in (
                post.discovery, post.flp_discovery, post.flp_discrepancy, post.new_species_probability,
                post.rare_species_probability, post.expected_species_seen, post.expected_species_seen_at_least,
            ):
                attempt(call, m, m // 3, digits=digits)
            attempt(post.discoveries, 5, range(m), digits=digits)
            attempt(post.accumulation_curve, range(m), digits=digits)
        attempt(post.new_species_interval, m)
        attempt(post.simulate, m, seed=1)
        attempt(post.discovery, 5, 0, digits=m)
        attempt(eb.verify, prior, sample, m)
"""

NUMBERS = """
for n in (10**10, 10**29, 10**31):
    for digits in (None, 15):
        for alpha in (0, -1, 0.67, "1e-9000"):
            attempt(eb.stirling_row, n, alpha, digits=digits)
            attempt(eb.stirling_triangle, n, alpha, digits=digits)
            attempt(eb.rising_factorial, alpha, n, digits=digits)
            for call in (eb.stirling, eb.generalized_factorial_coefficient, eb.charalambides):
                attempt(call, n, n // 3, alpha, digits=digits)
        huge = [eb.Sample.from_frequencies({1: 5, min(n, 10**29): 2}), eb.Sample.from_frequencies({1: 10**29, 2: 9})]
        for big in huge:
            attempt(eb.PitmanYor(0.67, 46.3).eppf, big, digits=digits)
            for call in (eb.good_turing, eb.good_toulmin, eb.good_toulmin_discovery, eb.rarefaction):
                attempt(call, big, n // 3, digits=digits)
            attempt(eb.fit, big)
    attempt(eb.calibrate, eb.Dirichlet, n, 5)
    attempt(eb.prove, f"Sum(l**{n}, (l, 0, m))", f"factorial({n})")
    attempt(eb.derive, f"Sum(binomial({n}*m, l), (l, 0, {n}))")
    attempt(eb.plots.triangle, n, 0.5)
"""

PARAMETERS = """
tiny, huge = "1e-400", "1e400"
priors = [eb.PitmanYor(tiny, huge), eb.PitmanYor(0.5, tiny), eb.Dirichlet(huge), eb.Dirichlet(tiny), eb.Gnedin(tiny)]
priors += [eb.Gnedin(huge, "1e900"), eb.SymmetricDirichlet("-" + huge, 99), eb.SymmetricDirichlet("-" + tiny, 99)]
for prior in [*priors, eb.NGG(tiny, 1), eb.NGG(0.5, huge), eb.NGG(0.5, tiny)]:
    post = prior.given(sample)
    for digits in (None, 15):
        for call in (prior.species_law, post.discovery_profile, post.new_species_variance, post.discovery_interval):
            attempt(call, 17, digits=digits)
        attempt(post.flp_comparison, 17, [2], digits=digits)
    attempt(post.simulate, 17, seed=1)
"""

COMMANDS = """
for n in ("1e10", "1e29", "1e999999"):
    for line in (
        f"stirling {n}", f"stirling {n} --triangle --digits 5", f"stirling 5 --digits {n}", f"verify -m {n}",
        f"discover cottontail -m {n} --exact", f"discover cottontail -m 0..{n}", f"discover cottontail -m {n} -k all",
        f"discover cottontail -m {n} --prior ngg --alpha 0.5 --beta 3", f"predict cottontail -m {n}",
        f"discover cottontail --alpha 0.5 --theta {n}", f"fit cottontail --theta {n}",
        f"table stirling -n 0..{n} --alpha 0.5", f"table stirling -n {n} --alpha 0.5",
    ):
        print(line, flush=True)
        with contextlib.redirect_stdout(io.StringIO()):
            assert run(shlex.split(line)) in (0, 2)
"""


@pytest.mark.parametrize(
    "batch", [POSTERIORS, NUMBERS, PARAMETERS, COMMANDS], ids=["sizes", "numbers", "parameters", "commands"]
)
def test_absurd_sizes_are_answered_or_refused(batch):
    result = subprocess.run([sys.executable, "-c", START + batch], capture_output=True, text=True, timeout=200)
    assert result.returncode == 0, f"{result.stdout[-300:]}\n{result.stderr[-2000:]}"


def test_the_manual_states_the_limit_on_work():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text("utf-8")
    assert set(re.findall(r"^\| (?:The work|Work on) [^|]*\| (\d+) s", page, re.MULTILINE)) == {str(limits.MAX_SECONDS)}
