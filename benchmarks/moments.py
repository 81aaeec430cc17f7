"""Moments and laws of statistics: python -m benchmarks.moments [TABLE.csv ...]"""

import sys
from functools import cache

import exactbnp as eb
from benchmarks import baselines
from benchmarks.exact import PRIORS
from benchmarks.harness import command_time, heading, row, seconds, timed

PAIRS = [("K", "K"), ("M(1)", "M(1)"), ("M(1)", "M(2)"), ("M(5)", "D(0)"), ("PowerSum(2)", "PowerSum(2)"), ("R", "R")]


def closed_forms(samples):
    heading("Pitman-Yor, 30 digits, slowest of m = 250, 10^6, 10^12", *(f"Cov({x}, {y})" for x, y in PAIRS))
    for name, sample in samples.items():
        posterior = eb.fit(sample).prior.given(sample)

        def slowest(x, y):
            return max(timed(lambda: posterior.covariance(x, y, m, digits=30))[0] for m in (250, 10**6, 10**12))

        row(name, *(seconds(slowest(x, y)) for x, y in PAIRS))


def general_priors(m=200):
    """Both sides get the coefficients V ready-made, except that a named family computes its own."""
    heading(f"Exact, m = {m}", "exactbnp", "textbook", "ratio")
    for data in ("naegleria_aerobic", "tomato_flower"):
        sample = eb.datasets.load(data)
        for name, make in PRIORS.items():
            prior = make()
            V = cache(prior.V)
            for a, b in [(1, 1), (1, 2), (3, 3)]:
                ours, value = timed(lambda: prior.given(sample).covariance(f"M({a})", f"M({b})", m))
                theirs, expected = timed(
                    lambda: baselines.textbook_covariance(prior.alpha, V, sample.frequencies, m, a, b)
                )
                assert value == expected
                row(f"{data}, {name}, Cov(M({a}), M({b}))", seconds(ours), seconds(theirs), f"{theirs / ours:.0f}x")


def laws():
    heading("Certified law, naegleria_aerobic, m = 250", "M(1)", "M(2)", "R", "L")
    for prior in (eb.PitmanYor(0.669, 46.241), eb.NGG(0.66837, 69.03), eb.Gnedin("1/2")):
        posterior = prior.given(eb.datasets.load("naegleria_aerobic"))
        row(prior, *(seconds(timed(lambda: posterior.law(x, 250, digits=15))[0]) for x in ("M(1)", "M(2)", "R", "L")))
    whole = command_time("expect", "naegleria_aerobic", "M(1)", "-m", 250, "--variance", "--interval")
    row("`exactbnp expect`, with the fit, the variance and the interval", seconds(whole), "", "", "")


if __name__ == "__main__":
    bundled = {name: eb.datasets.load(name) for name in ("naegleria_aerobic", "tomato_flower")}
    closed_forms(bundled | {path.rpartition("/")[2]: eb.read_sample(path) for path in sys.argv[1:]})
    general_priors()
    laws()
