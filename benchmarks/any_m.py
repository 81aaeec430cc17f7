"""What the benchmarks of NGG and of Gnedin's model share: the finite sum as a baseline, and a random sweep."""

from collections import defaultdict
from contextlib import suppress
from fractions import Fraction
from random import Random

import exactbnp as eb
from benchmarks.harness import heading, peak_mib, row, seconds, timed
from exactbnp.arithmetic.certify import certify
from exactbnp.formulas.gibbs_sums import GibbsSums


def finite_mean(posterior, m):
    """The mean of K from every l = 0..m, by the package's best route to a whole Stirling row."""
    prior, n, j = posterior.prior, posterior.sample.n, posterior.sample.j
    return certify(lambda ar: [GibbsSums(prior, ar, n, j, m).whole_sum(m, n - j * prior.alpha, 0, 1)], 15)[0]


def against_the_finite_sum(name, posterior, m):
    heading(f"{name}, 15 digits", "exactbnp", "the sum over every l", "ratio")
    theirs, expected = timed(lambda: finite_mean(posterior, m))
    ours, value = timed(lambda: posterior.expected_new_species(m, digits=15))
    assert str(value) == str(expected)
    row(f"mean of K, m = {m:,}", seconds(ours), seconds(theirs), f"{theirs / ours:.0f}x")


def between_0_and_1(random):
    edge = Fraction(1, 10 ** random.randint(2, 12))
    return random.choice([Fraction(random.randint(1, 999), 1000)] * 2 + [edge, 1 - edge])


def _random_sample(random):
    """From one individual to billions, and from one species to all singletons."""
    n = int(10 ** random.choice([0, random.uniform(0, 3), random.uniform(3, 10)]))
    singletons = random.choice([0, n // 2, n])
    sizes = {1: singletons, 2: (n - singletons) // 4, 5: (n - singletons) // 10}
    return eb.Sample.from_frequencies({i: c for i, c in sizes.items() if c} or {n: 1})


def _coverage_search(posterior):
    with suppress(eb.LimitError):
        posterior.draws_for_coverage(0.99)


QUESTIONS = {
    "mean": lambda posterior, m, k: posterior.expected_new_species(m, digits=15),
    "variance": lambda posterior, m, k: posterior.new_species_variance(m, digits=15),
    "coverage": lambda posterior, m, k: posterior.coverage(m, digits=15),
    "discovery": lambda posterior, m, k: posterior.discovery(m, k, digits=15),
    "equal-tail interval": lambda posterior, m, k: posterior.new_species_interval(m),
    "hpd interval": lambda posterior, m, k: posterior.new_species_interval(m, kind="hpd"),
    "discovery interval": lambda posterior, m, k: posterior.discovery_interval(m, digits=15),
    "m for a coverage of 0.99, or a refusal": lambda posterior, m, k: _coverage_search(posterior),
}


def ask(question, *case):
    return QUESTIONS[question](*case)


def sweep(name, random_prior, targets, cases=60):
    """Each question on random samples, parameters, m up to 10^12 and k up to m."""
    random, times = Random(1), defaultdict(list)
    for _ in range(cases):
        sample, m = _random_sample(random), int(10 ** random.uniform(0, 12))
        case = random_prior(random, sample).given(sample), m, int(m ** random.random())
        for question in QUESTIONS:
            times[question].append((timed(lambda: ask(question, *case), most=1)[0], case))
    heading(f"{name}, {cases} random cases", "median", "9 in 10", "slowest", "target", "peak MiB of the slowest")
    for question, runs in times.items():
        runs.sort(key=lambda run: run[0])
        target = "5 s" if "refusal" in question else targets["interval" if "interval" in question else "means"]
        cells = (seconds(runs[at][0]) for at in (cases // 2, cases * 9 // 10, -1))
        row(question, *cells, target, f"{peak_mib(ask, question, *runs[-1][1]):.0f}")
