import csv
import io
import json
import math
import subprocess
import sys

import numpy as np
import pytest

import exactbnp as eb
from exactbnp.population.methods import METHODS

COTTONTAIL = eb.datasets.load("cottontail")
# Each awkward table, with the methods that refuse it and words from their reasons.
AWKWARD = {
    "one individual": ({1: 1}, {"moment": "3 times", "pitman-yor": "only", "finite-gibbs": "once", "ace": "coverage"}),
    "one species": ({7: 1}, {"pitman-yor": "one species"}),
    "all singletons": ({1: 40}, {"moment": "3 times", "pitman-yor": "once", "finite-gibbs": "once", "ace": "coverage"}),
    "no singletons": ({2: 9, 3: 5, 6: 1}, {}),
    "no doubletons": ({1: 9, 3: 5, 6: 1}, {}),
    "billions": ({1: 30, 2: 9, 3: 4, 4 * 10**9: 2}, {}),
    "only billions": ({4 * 10**9: 3}, {"moment": "there are none"}),
}  # fmt: skip


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_get_a_sound_answer_or_a_cause(name):
    frequencies, refusals = AWKWARD[name]
    sample = eb.Sample.from_frequencies(frequencies)
    sizes = eb.compare_population_sizes(sample, seed=1, alpha=-1)
    assert sizes.failures.keys() == refusals.keys()
    assert all(words in sizes.failures[method] for method, words in refusals.items())
    for size in sizes.values():
        low, high = size.interval or size.heuristic_range
        assert sample.j <= low < math.inf
        assert high < math.inf or name == "all singletons"
        assert low <= size.estimate <= high


def test_without_its_rare_counts_a_table_gets_only_a_lower_bound(cli, tmp_path):
    filtered = eb.Sample(eb.datasets.load("tomato_flower").counts[1:])
    sizes = eb.compare_population_sizes(filtered)
    assert list(sizes) == list(METHODS)
    for size in sizes.values():
        assert (size.kind, size.interval) == ("lower-bound", (filtered.j, math.inf))
        assert "no singletons" in repr(size)
    path = tmp_path / "denoised.csv"
    path.write_text("frequency,count\n" + "".join(f"{k},{species}\n" for k, species in filtered.counts))
    for form in ("table", "json", "csv", "latex"):
        out = cli("population", path, "--format", form, "--plot", tmp_path / "n.svg").out
        assert "no singletons" in out
        assert "inf" in out
    assert "frequentist" in cli("population", path, "--method", "chao1", "--unfiltered").out


def test_a_saturated_sample_gets_its_narrow_interval():
    sample = eb.Sample.from_abundances(np.random.default_rng(1).poisson(15, 300))
    for size in eb.compare_population_sizes(sample, ["dp-mixture", "chao1", "ace", "jackknife"], seed=1).values():
        assert 300 == size.interval[0] <= size.interval[1] < 305


@pytest.mark.parametrize("repeats", [2, 3])
def test_one_repeated_species_among_many_singletons_gives_wide_intervals(repeats):
    """With equal abundances the number of repeats is Poisson with mean n^2 / (2 N), and one event hardly fixes that."""
    methods = [name for name in METHODS if name not in ("moment", "pitman-yor")]
    sizes = eb.compare_population_sizes(eb.Sample.from_frequencies({1: 100_000, repeats: 1}), methods, seed=1, alpha=-1)
    intervals = [size.interval for size in sizes.values()]
    assert len(intervals) == 7
    assert all(high > 5 * low and high > 100_002**2 / 2 for low, high in intervals)


@pytest.mark.parametrize(
    ("method", "options", "words"),
    [
        ("dp-mixture", {"max_species": 75}, "below the 76 species"),
        ("moment", {"max_species": 75}, "below the 76 species"),
        ("finite-gibbs", {"max_species": 75}, "below the 76 species"),
        ("dp-mixture", {"prior": "uniform"}, "improper"),
        ("dp-mixture", {"prior": "flat"}, "rissanen"),
        ("dp-mixture", {"seed": -1}, "seed"),
        ("dp-mixture", {"mass": 0}, "mass"),
        ("dp-mixture", {"tolerance": float("nan")}, "tolerance"),
        ("moment", {"cutoff": 2}, "cutoff"),
        ("moment", {"normalise_jeffreys": "no"}, "True or False"),
        ("finite-gibbs", {"alpha": 0.5}, "negative"),
        ("gnedin", {"gamma": 2}, "gamma"),
        ("gnedin", {"max_species": 500}, "not an option"),
        ("gnedin", {"digits": 0}, "digits"),
        ("chao1", {"level": 95}, "0.95"),
        ("chao2", {}, "must be one of"),
    ],
)
def test_bad_options_are_named(method, options, words):
    with pytest.raises(eb.InputError, match=words):
        eb.population_size(COTTONTAIL, method, **options)


def test_a_comparison_refuses_a_bad_bound_outright_and_passes_options_on():
    with pytest.raises(eb.InputError, match="below the 76"):
        eb.compare_population_sizes(COTTONTAIL, max_species=10)
    sizes = eb.compare_population_sizes(COTTONTAIL, seed=3, level=0.8, alpha=-2)
    assert list(sizes) == list(METHODS)
    assert sizes["moment"] == eb.population_size(COTTONTAIL, "moment", seed=3, level=0.8)
    assert "80% interval" in repr(sizes)
    assert sizes._repr_html_().count("<tr>") == 10


def test_sizes_past_the_limit_are_refused_by_the_methods_that_have_one():
    sizes = eb.compare_population_sizes(eb.Sample.from_frequencies({1: 10**25, 2: 10**24, 3: 10**23}))
    assert list(sizes) == ["chao1", "chao1-bc", "ace", "jackknife"]
    assert all("limit" in reason for reason in sizes.failures.values())


def test_a_sum_that_would_take_too_long_is_refused_at_once(monkeypatch):
    monkeypatch.setattr("exactbnp.limits.MAX_SECONDS", 1)
    with pytest.raises(eb.LimitError, match="certify=False"):
        eb.population_size(COTTONTAIL, "finite-gibbs", digits=30)


def test_arguments_of_the_wrong_type_are_named():
    sizes = eb.compare_population_sizes(COTTONTAIL, "ace")
    for call, words in [
        (lambda: eb.compare_population_sizes(COTTONTAIL, 5), "must be one of"),
        (lambda: eb.plots.posterior_of_size(sizes), "from population_size"),
        (lambda: eb.plots.size_intervals(sizes["ace"]), "from compare_population_sizes"),
        (lambda: eb.plots.size_intervals(sizes, truth="many"), "truth"),
    ]:
        with pytest.raises(eb.InputError, match=words):
            call()


def test_a_classical_estimate_loads_no_numerical_library():
    arguments = ["population", "traffic", "--method", "chao1,chao1-bc,ace,jackknife"]
    code = f"import sys; from exactbnp.cli.app import run; assert run({arguments}) == 0; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "scipy", "numba", "arviz"} & set(loaded)


def test_the_command_gives_what_the_library_does(cli):
    outcome = cli("population", "cottontail", "--seed", 1, "--format", "json")
    (row,), size = json.loads(outcome.out)["rows"], eb.population_size(COTTONTAIL, seed=1)
    assert [row[name] for name in ("lower", "estimate", "upper")] == [
        str(size.interval[0]),
        str(size.estimate),
        str(size.interval[1]),
    ]
    assert (row["kind"], row["seed"], row["draws"], row["ess"]) == ("monte-carlo", 1, size.draws.size, size.ess)
    assert "upper limit comes from the prior" in cli("population", "cottontail").out
    assert "4281/32" in cli("population", "cottontail", "--method", "chao1", "--exact").out  # 76 + 43^2 / (2 * 16)


def test_the_command_compares_methods_for_each_site(cli, tmp_path):
    path = tmp_path / "birds.csv"
    path.write_text("species,north,south\nwren,1,1\nrook,1,0\njay,2,1\nowl,5,1\n")
    outcome = cli("population", path, "--method", "chao1,ace,pitman-yor", "--format", "csv")
    rows = {(row["site"], row["method"]): row for row in csv.DictReader(io.StringIO(outcome.out))}
    assert outcome.status == 0
    assert (rows["north", "chao1"]["estimate"], rows["south", "ace"]["kind"]) == ("6", "no answer")
    assert rows["north", "pitman-yor"]["lower"] == rows["north", "pitman-yor"]["level"] == ""


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--max-species", 5], 2, "below the 76"),
        (["--max-draws", 900], 3, "did not converge"),
        (["--method", "dp-mixture,moment", "--max-draws", 900], 3, "no method"),
        (["--option", "mass"], 2, "NAME=VALUE"),
        (["--option", "colour=red"], 2, "not an option"),
    ],
)
def test_the_commands_exit_status(cli, arguments, status, words):
    outcome = cli("population", "cottontail", *arguments)
    assert outcome.status == status
    assert words in outcome.err


@pytest.mark.parametrize("method", ["dp-mixture", "gnedin"])
def test_the_drawn_posterior_has_most_of_the_mass(method):
    from matplotlib.figure import Figure

    ax = eb.plots.posterior_of_size(eb.population_size(COTTONTAIL, method, seed=1), Figure().subplots())
    if method == "gnedin":
        mass = ax.lines[0].get_ydata().sum()
    else:
        heights, edges, _ = ax.patches[0].get_data()
        mass = heights.sum() * (edges[1] - edges[0])
    assert 0.97 < mass <= 1


def test_the_command_draws_a_comparison(cli, tmp_path):
    assert cli("population", "cottontail", "--method", "chao1,pitman-yor", "--plot", tmp_path / "n.svg").status == 0
    assert "pitman-yor (heuristic)" in (tmp_path / "n.svg").read_text()
