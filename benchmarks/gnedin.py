"""Gnedin's model at any m: python -m benchmarks.gnedin TABLE.csv ..."""

import sys
from fractions import Fraction
from pathlib import Path

import exactbnp as eb
from benchmarks.any_m import QUESTIONS, against_the_finite_sum, ask, between_0_and_1, sweep
from benchmarks.harness import heading, row, seconds, timed


def random_gnedin(random, sample):
    """Half of them have zeta = 0, and the others any gamma, with a zeta near its limit or far above it."""
    if random.random() < 0.5:
        return eb.Gnedin(between_0_and_1(random))
    gamma = between_0_and_1(random) + int(10 ** random.uniform(-1, 4))
    i = max(1, (gamma + 1) // 2)
    return eb.Gnedin(gamma, i * (gamma - i) + Fraction(10) ** random.randint(-9, 12))


def main(paths):
    posteriors = {path.stem: eb.Gnedin("1/2").given(eb.read_sample(path)) for path in paths}
    for name, posterior in posteriors.items():
        if 10**6 < posterior.sample.n < 2 * 10**6:
            against_the_finite_sum(f"Gnedin, {name}", posterior, posterior.sample.n)
    heading("Gnedin(1/2), m = n, k = 1; target 100 ms", *QUESTIONS)
    for name, posterior in posteriors.items():
        row(name, *(seconds(timed(lambda: ask(each, posterior, posterior.sample.n, 1))[0]) for each in QUESTIONS))
    sweep("Gnedin", random_gnedin, dict.fromkeys(["means", "interval"], "100 ms if narrow"))


if __name__ == "__main__":
    main(list(map(Path, sys.argv[1:])))
