"""NGG coefficients and laws against the direct sum of incomplete gamma functions, and its means at any m."""

from fractions import Fraction

from flint import arb, ctx

import exactbnp as eb
from benchmarks.any_m import against_the_finite_sum, between_0_and_1, sweep
from benchmarks.harness import command_time, heading, peak_mib, row, seconds, timed

CASES = [(0.2, 0.5, 950, 50), (0.67, 70.0, 959, 473), (0.83, 1.2, 1040, 311)]


def direct_ngg(alpha, beta, n, j):
    """The method of GibbsTypePriors.jl, which takes doubles: an alternating sum in Arb at 5,000 bits."""
    with ctx.workprec(5000):
        a, b = arb(alpha), arb(beta)
        total, term, step = arb(0), arb(1), b ** (1 / a)
        for i in range(n):
            total += term * b.gamma_upper(j - i / a)
            term = term * step * (i + 1 - n) / (i + 1)
        return b.exp() * a ** (j - 1) / arb(n).gamma() * total


def against_direct():
    heading("NGG, 15 digits", "exactbnp", "one direct coefficient", "ratio", "target", "peak MiB")
    for alpha, beta, n, j in CASES:
        # The same binary numbers on both sides.
        prior = eb.NGG(Fraction(alpha), Fraction(beta))
        theirs, expected = timed(lambda: direct_ngg(alpha, beta, n, j))
        for name, target, function in [(f"V({n}, {j})", 200, coefficient), (f"law of K_{n}", 1, law)]:
            ours, value = timed(lambda: function(prior, n, j))
            if function is coefficient:
                assert expected.rel_accuracy_bits() > 50
                assert value.ball().overlaps(expected)
            cells = seconds(ours), seconds(theirs), f"{theirs / ours:.0f}x", f"{target}x"
            row(f"{name}, NGG({alpha}, {beta})", *cells, f"{peak_mib(function, prior, n, j):.0f}")


def coefficient(prior, n, j):
    return prior.V(n, j, digits=15)


def law(prior, n, j):
    return prior.species_law(n, digits=15)


def at_any_m():
    aerobic = eb.datasets.load("naegleria_aerobic")
    posterior = eb.NGG(0.66837, 69.03).given(aerobic)
    against_the_finite_sum("NGG, Naegleria aerobic", posterior, 10**4)
    sweep("NGG", random_ngg, {"means": "200 ms", "interval": "10 s"})


def random_ngg(random, sample):
    """Half of them have the beta that suits the sample, and the others any."""
    alpha = between_0_and_1(random)
    suited = sample.j / sample.n ** float(alpha)
    return eb.NGG(alpha, random.choice([suited, 10.0 ** random.randint(-30, 30)]))


def alone():
    posterior = eb.NGG(0.66837, 69.03).given(eb.datasets.load("naegleria_aerobic"))
    heading("NGG", "exactbnp")
    for name, function in {
        "V(2.3e9, 6e8), NGG(0.68, 1.6e7)": lambda: coefficient(eb.NGG(0.68, 1.6e7), 23 * 10**8, 6 * 10**8),
        "V(1000, 2), NGG(1e-12, 1)": lambda: coefficient(eb.NGG(1e-12, 1), 1000, 2),
        "V(950, 50), NGG(0.2, 0.5), 300 digits": lambda: eb.NGG(0.2, 0.5).V(950, 50, digits=300),
        "Naegleria aerobic, every k at m = 1000": lambda: posterior.discovery_profile(1000, digits=15),
        "Naegleria aerobic, interval at m = 10^6 (target 10 s)": lambda: posterior.new_species_interval(10**6),
        "Naegleria aerobic, 100,000 simulated draws": lambda: posterior.simulate(100_000, seed=1),
    }.items():
        row(name, seconds(timed(function)[0]))
    arguments = "discover", "naegleria_aerobic", "--prior", "ngg", "-m", "1000", "-k", "0..4"
    row(f"`exactbnp {' '.join(arguments)}`", seconds(command_time(*arguments)))


if __name__ == "__main__":
    against_direct()
    at_any_m()
    alone()
