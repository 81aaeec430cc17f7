import importlib
import os
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
from numpy.random import default_rng
from scipy.stats import poisson

import exactbnp as eb
from exactbnp.population.sampled.chains import Precision, run_until_stable
from exactbnp.population.sampled.compilation import entry_point
from exactbnp.population.sampled.diagnostics import effective_size_and_r_hat, quantile_and_error
from exactbnp.population.sampled.dp_chains import DirichletChains
from exactbnp.population.sampled.size_update import SizeTarget

COTTONTAIL = eb.datasets.load("cottontail")
SAMPLERS = ["dp-mixture", "moment"]


@pytest.fixture(scope="module")
def arviz():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)
        import arviz
    return arviz


@pytest.mark.parametrize("method", SAMPLERS)
def test_a_result_says_what_it_is_and_its_seed_repeats_it(method):
    size = eb.population_size(COTTONTAIL, method, seed=7)
    assert (size.kind, size.seed, size.mean) == ("monte-carlo", 7, None)
    assert size.ess >= 2000
    assert size.r_hat <= 1.01
    assert size.estimate == np.quantile(size.draws, 0.5, method="inverted_cdf")
    for words in ("Monte Carlo", "seed 7", f"{size.draws.size} draws", "R-hat", "upper limit comes from the prior"):
        assert words in repr(size)
    assert np.array_equal(eb.population_size(COTTONTAIL, method, seed=7).draws, size.draws)
    assert not np.array_equal(eb.population_size(COTTONTAIL, method, seed=8).draws[:, :50], size.draws[:, :50])
    assert pickle.loads(pickle.dumps(size)) == size


def test_freshly_compiled_and_cached_code_give_the_same_draws(tmp_path):
    code = "import exactbnp as eb; print(eb.population_size(eb.datasets.load('traffic'), seed=1).draws.sum())"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (subprocess.check_output([sys.executable, "-c", code], env=environment) for _ in range(2))
    assert fresh == cached


@pytest.fixture
def compiled_double(tmp_path, monkeypatch):
    """Compile a small function anew, as another process would, with its cache in tmp_path / "cache"."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "doubling.py").write_text("def double(x):\n    return 2 * x\n")
    yield lambda: entry_point(importlib.import_module("doubling").double)
    del sys.modules["doubling"]


@pytest.mark.parametrize("suffix", ["nbi", "nbc", "sha256"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data.replace(b"\x7fELF", b"oops")]
)
def test_a_damaged_cache_is_rebuilt_and_a_sound_one_is_kept(compiled_double, tmp_path, suffix, damage):
    assert compiled_double()(2) == 4
    (file,) = (tmp_path / "cache").rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert compiled_double()(3) == 6
    written = file.stat().st_mtime_ns
    assert compiled_double()(4) == 8
    assert file.stat().st_mtime_ns == written


def test_no_cache_is_needed(compiled_double, tmp_path, monkeypatch):
    """A file stands where each of numba's folders would be, which stops even root."""
    for name in ("cache", "__pycache__", "home"):
        (tmp_path / name).write_text("")
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    assert compiled_double()(2) == 4


def test_a_dear_run_settles_for_less_unless_more_is_asked_for(monkeypatch):
    monkeypatch.setattr("exactbnp.population.sampled.chains._USUAL_SECONDS", 0.01)
    assert 400 <= eb.population_size(COTTONTAIL, seed=1).ess < 2000
    size = eb.population_size(COTTONTAIL, seed=1, min_ess=2000, tolerance=0.03)
    assert size.ess >= 2000
    assert size.monte_carlo_errors[2] <= 0.03 * (size.interval[1] - 76)


def test_a_huge_sample_is_coarsened_and_says_so():
    """A billion species with Poisson(1) counts."""
    counts = default_rng(1).multinomial(10**9, poisson.pmf(range(20), 1))
    size = eb.population_size(eb.Sample.from_frequencies(dict(enumerate(counts))), seed=1, min_ess=200, tolerance=1)
    assert "coarsened" in repr(size)
    assert 0.99e9 < size.interval[0] < 1e9 < size.estimate < 1.03e9


def test_no_chain_starts_with_weight_on_the_atom_that_cannot_move():
    """With a heavy last atom, a chain kept its first base rate and sat 2,000 species above the others."""
    counts = [1685, 826, 480, 328, 268, 198, 149, 93, 104, 79, 59, 59, 47, 51, 29, 49, 38, 26, 27, 19]
    for seed in range(25):
        chains = DirichletChains(counts, 1.0, 1.0, None, 1.0, SizeTarget(5022.0, 1.0, True, np.inf), default_rng(seed))
        assert chains._weights[:, -1].max() < 1 / 5022


def test_a_seed_may_have_128_bits_but_not_any_number():
    assert f"seed {2**128 - 1}," in repr(eb.population_size(COTTONTAIL, seed=2**128 - 1, tolerance=1))
    with pytest.raises(eb.LimitError, match="256 bits"):
        eb.population_size(COTTONTAIL, seed=10**5000)


def test_without_a_seed_the_reported_one_repeats_the_run():
    size = eb.population_size(COTTONTAIL)
    assert eb.population_size(COTTONTAIL, seed=size.seed) == size


@pytest.mark.parametrize("method", SAMPLERS)
def test_reported_errors_match_the_spread_between_seeds(method):
    sizes = [eb.population_size(COTTONTAIL, method, seed=seed, tolerance=0.06, min_ess=500) for seed in range(20)]
    spread = np.std([size.interval[1] for size in sizes], ddof=1)
    assert 0.5 < spread / np.mean([size.monte_carlo_errors[2] for size in sizes]) < 2


@pytest.mark.parametrize("method", SAMPLERS)
@pytest.mark.parametrize(
    ("draws", "reason"), [(100, "draws are needed"), (1200, "effective sample size|Monte Carlo error")]
)
def test_a_run_that_is_cut_short_fails_with_the_reason(method, draws, reason):
    with pytest.raises(eb.UndecidedError, match=reason):
        eb.population_size(COTTONTAIL, method, seed=1, max_draws=draws)


def test_chains_that_never_meet_give_no_number():
    class Apart:
        rng, most_seconds = np.random.default_rng(0), 40

        def seconds_a_draw(self):
            return 0.001

        def tune(self, effort):
            pass

        def draw(self, count):
            return self.rng.poisson([[100], [100], [100], [108]], (4, count)).astype(float)

    wanted, needed = Precision(1, 1000, 1.01), Precision(1, 100, 1.02)
    with pytest.raises(eb.UndecidedError, match=r"did not converge"):
        run_until_stable(Apart(), [0.025, 0.5, 0.975], wanted, needed, None, SizeTarget(10, 1, True, np.inf))


@pytest.mark.parametrize("method", SAMPLERS)
def test_a_tight_bound_is_kept_and_a_hopeless_one_is_named(method):
    assert eb.population_size(COTTONTAIL, method, seed=1, max_species=105).draws.max() == 105
    with pytest.raises(eb.UndecidedError, match="max_species"):
        eb.population_size(eb.datasets.load("traffic"), method, seed=1, max_species=1700)
    assert eb.population_size(COTTONTAIL, method, max_species=76).interval == (76, 76)


@pytest.mark.parametrize("memory", [0, 0.9])
def test_diagnostics_agree_with_arviz(arviz, memory):
    draws = np.random.default_rng(1).standard_normal((4, 2000))
    for i in range(1, 2000):
        draws[:, i] += memory * draws[:, i - 1]
    draws = np.round(20 * np.exp(draws / 3 + [[0], [0], [0], [0.05]]))
    ess, r_hat = effective_size_and_r_hat(draws)
    assert ess == pytest.approx(arviz.ess(draws), rel=0.03)
    assert r_hat == pytest.approx(arviz.rhat(draws), abs=1e-6)
    assert quantile_and_error(draws, 0.975)[1] == pytest.approx(
        arviz.mcse(draws, method="quantile", prob=0.975), rel=0.3, abs=0.5
    )


def test_draws_convert_to_arviz(arviz):
    size = eb.population_size(COTTONTAIL, seed=1)
    assert np.array_equal(size.to_arviz().posterior["N"], size.draws)
    with pytest.raises(eb.InputError, match="no draws"):
        eb.population_size(COTTONTAIL, "chao1").to_arviz()


@pytest.mark.parametrize("method", SAMPLERS)
def test_a_large_sample_from_two_rates_puts_the_truth_near_the_lower_limit(method):
    rng = np.random.default_rng(1)
    sample = eb.Sample.from_abundances(rng.poisson(rng.choice([1.0, 5.0], 100_000)).tolist())
    size = eb.population_size(sample, method, seed=1, min_ess=300, tolerance=1)
    assert size.interval[0] == pytest.approx(100_000, rel=0.05)
