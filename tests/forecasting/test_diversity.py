import json
import math
from collections import Counter
from itertools import combinations
from statistics import fmean

import numpy as np
import pytest

import exactbnp as eb

RABBITS = eb.datasets.load("cottontail")


def values(result):
    return [result.richness.estimate, result.shannon.estimate, result.simpson.estimate]


@pytest.mark.parametrize("size", [1, 2, 5, 8, 9])
def test_rarefaction_is_the_mean_over_all_subsamples(size):
    labels = "aaaabbbcd"
    shares = [[count / size for count in Counter(part).values()] for part in combinations(labels, size)]
    expected = [
        fmean(map(len, shares)),
        math.exp(fmean(-sum(p * math.log(p) for p in each) for each in shares)),
        1 / fmean(sum(p * p for p in each) for each in shares),
    ]
    assert values(eb.diversity(eb.Sample.from_labels(labels), size).results[0]) == pytest.approx(expected, rel=1e-12)


def test_rarefaction_keeps_its_digits_among_billions():
    sample = eb.Sample.from_frequencies({1: 10**9, 7: 10**8, 3 * 10**8: 2})
    for size in (2, 10**5, 2 * 10**9):
        found = eb.forecast(sample).hill_number(0, size).estimate
        assert found == pytest.approx(float(eb.rarefaction(sample, size, digits=15)), rel=1e-11)


def test_equal_coverage_agrees_with_inext():
    # iNEXT 3.0.2: estimateD(rep(c(1, 2, 3, 4, 6, 7), c(43, 16, 8, 6, 2, 1)), base = "coverage", level = 0.6)
    result = eb.diversity(RABBITS, coverage=0.6).results[0]
    assert [result.size, *values(result)] == pytest.approx([94.994580, 59.691721, 51.313365, 43.328645], rel=1e-6)


@pytest.mark.parametrize("q", range(3))
def test_the_forecast_continues_rarefaction_without_a_kink(q):
    forecast = eb.forecast(eb.datasets.load("naegleria_aerobic"))
    before, at, after = (forecast.hill_number(q, 959 + step).estimate for step in (-5, 0, 5))
    assert after - at == pytest.approx(at - before, rel=0.1)


def test_the_intervals_cover_the_values_of_the_population():
    random, hits = np.random.default_rng(3), []
    shares = random.lognormal(0, 1, 200)
    shares /= shares.sum()
    for _ in range(20):
        forecast = eb.forecast(eb.Sample.from_abundances(random.multinomial(300, shares)))
        for size in (150, 900):
            fresh = random.multinomial(size, shares, 300) / size
            entropy = -np.sum(fresh * np.log(np.maximum(fresh, 1e-9)), axis=1).mean()
            truths = np.sum(1 - (1 - shares) ** size), np.exp(entropy), size / (1 + (size - 1) * shares @ shares)
            intervals = [forecast.hill_number(q, size).interval for q in range(3)]
            hits += [
                lower < truth < upper < 1.8 * lower for (lower, upper), truth in zip(intervals, truths, strict=True)
            ]
    assert np.mean(hits) > 0.85


def test_the_command_takes_each_site_to_the_coverage(cli, tmp_path):
    (path := tmp_path / "sites.csv").write_text("species,deep,thin\nu,200,3\nv,90,2\nw,30,1\nx,4,1\ny,1,1\n")
    outcome = cli("diversity", path, "--coverage", "0.9", "--format", "json", "--plot", tmp_path / "sites.svg")
    rows = json.loads(outcome.out)["rows"]
    assert [(row["site"], row["method"]) for row in rows[::3]] == [("deep", "rarefied"), ("thin", "forecast")]
    assert all(float(row["lower"]) <= float(row["value"]) <= float(row["upper"]) for row in rows)
    assert (tmp_path / "sites.svg").exists()
    assert {row["size"] for row in json.loads(cli("diversity", path, "--format", "json").out)["rows"]} == {16}


@pytest.mark.parametrize("arguments", [["--size", "5", "--coverage", "0.5"], ["--size", "0"], ["--coverage", "90"]])
def test_the_command_refuses_bad_targets(cli, arguments):
    outcome = cli("diversity", "cottontail", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
