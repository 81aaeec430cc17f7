"""The priors that are sums or integrals, and the intervals of true masses: python -m benchmarks.priors"""

import exactbnp as eb
from benchmarks.any_m import ask
from benchmarks.harness import heading, row, seconds, timed

MFM = eb.MixtureOfFiniteMixtures
MIXING = {
    "MFM, Poisson": MFM("1/2", "poisson(900)"),
    "MFM, geometric": MFM(1, "geometric(1/1000)"),
    "MFM, beta-negative-binomial": MFM(1, "beta-negative-binomial(1, 4, 3)"),
    "MFM, uniform": MFM("1/3", "uniform(5000)"),
    "Aldous-Pitman": eb.AldousPitman(10),
    "Stirling-gamma": eb.StirlingGamma(3, 1, 50),
}
OTHERS = {"Pitman-Yor": eb.PitmanYor("2/3", 46), "Gnedin": eb.Gnedin("1/2"), "NGG": eb.NGG("2/3", 70)}
AT_ANY_M = ("mean", "variance", "discovery", "equal-tail interval", "m for a coverage of 0.99, or a refusal")


def once(compute):
    """A second run would find the sums of the first."""
    return seconds(timed(compute, most=1)[0])


def main():
    sample = eb.datasets.load("naegleria_aerobic")
    heading("naegleria_aerobic, m = 10^6, k = 2; target for the coverage 5 s", *AT_ANY_M)
    for name, prior in MIXING.items():
        row(name, *(once(lambda: ask(question, prior.given(sample), 10**6, 2)) for question in AT_ANY_M))
    heading("naegleria_aerobic, m = 0, 10 digits", "interval of D(0)", "interval of D(1)", "mean of Shannon")
    for name, prior in (OTHERS | MIXING).items():
        post = prior.given(sample)
        intervals = (once(lambda: post.interval(mass)) for mass in ("D(0)", "D(1)"))
        row(name, *intervals, once(lambda: post.expect("Shannon", digits=10)))


if __name__ == "__main__":
    main()
