"""Stirling rows and exact discovery probabilities against the baselines. PARI/GP is used if `gp` is installed."""

import shutil
from functools import cache

from gmpy2 import mpq

import exactbnp as eb
from benchmarks import baselines
from benchmarks.harness import command_time, heading, peak_mib, row, seconds, timed

PRIORS = {
    "mixture of two Pitman-Yor": lambda: eb.Mixture([(0.3, eb.PitmanYor(0.67, 46.3)), (0.7, eb.PitmanYor(0.67, 20))]),
    "the same as a user's table of V": lambda: eb.Gibbs(0.67, cache(PRIORS["mixture of two Pitman-Yor"]().V)),
    "Gnedin(0.37)": lambda: eb.Gnedin(0.37),
}


def stirling_rows():
    heading("Stirling row", "exactbnp", "baseline", "ratio", "peak MiB")
    for n, alpha, r in [(1000, "0.67", 0), (1000, "0.93", "642.09"), (1100, "-0.41", 3)]:
        ours, values = timed(lambda: eb.stirling_row(n, alpha, r))
        theirs, expected = timed(lambda: baselines.textbook_row(n, mpq(alpha), mpq(r)))
        assert values == expected
        rivals = {"textbook": theirs}
        if shutil.which("gp"):
            rivals["PARI/GP"], entry = baselines.pari_row(n, mpq(alpha), mpq(r))
            assert entry == values[n // 2]
        stirling_line(n, alpha, r, ours, rivals)
    for n, alpha, r in [
        *((4000, "0.67", 0), (3900, "0.99", 0), (4100, "0.23", "17.5")),
        *((4000, "1/2", 0), (3900, "8/9", 0), (4100, "5/7", "13/7"), (4000, "-4/3", 2)),
    ]:
        ours, values = timed(lambda: eb.stirling_row(n, alpha, r))
        theirs, expected = timed(lambda: baselines.scaled_row(n, mpq(alpha), mpq(r)))
        assert values == expected
        stirling_line(n, alpha, r, ours, {"scaled loop": theirs})


def stirling_line(n, alpha, r, ours, rivals):
    times = ", ".join(f"{name} {seconds(time)}" for name, time in rivals.items())
    ratios = ", ".join(f"{time / ours:.3g}x" for time in rivals.values())
    row(
        f"n = {n}, alpha = {alpha}, r = {r}", seconds(ours), times, ratios, f"{peak_mib(stirling_row, n, alpha, r):.0f}"
    )


def stirling_row(*arguments):
    return eb.stirling_row(*arguments)


def profile(name, data, m):
    return PRIORS[name]().given(eb.datasets.load(data)).discovery_profile(m)


def profiles():
    """Both sides get the coefficients V ready-made, except that a named family computes its own."""
    heading("All k, exact", "exactbnp", "textbook", "ratio", "peak MiB")
    for data, m in [("naegleria_aerobic", 200), ("tomato_flower", 190), ("naegleria_aerobic", 1000)]:
        sample = eb.datasets.load(data)
        for name, make in PRIORS.items():
            prior = make()
            prior.given(sample).discovery_profile(m)
            ours, values = timed(lambda: prior.given(sample).discovery_profile(m))
            assert sum(values) == 1
            comparison = ["", ""]
            if m < 1000:
                V = cache(prior.V)
                for l in range(m + 2):
                    V(sample.n + m + 1, sample.j + l)
                theirs, expected = timed(lambda: baselines.textbook_profile(prior.alpha, V, sample.frequencies, m))
                assert values == expected
                comparison = [seconds(theirs), f"{theirs / ours:.0f}x"]
            row(f"{data}, m = {m}, {name}", seconds(ours), *comparison, f"{peak_mib(profile, name, data, m):.0f}")


def single_value(data, alpha, theta, k):
    return eb.PitmanYor(alpha, theta).given(eb.datasets.load(data)).discovery(100_000, k)


def single_values():
    heading("Other exact work", "exactbnp", "peak MiB")
    for case in [
        ("naegleria_aerobic", "0.67", "46.3", 0),
        ("naegleria_aerobic", "0.67", "46.3", 50_000),
        ("tomato_flower", "0.61191", "741.333", 30),
    ]:
        label = "Pitman-Yor, m = 100,000: {}, alpha = {}, theta = {}, k = {}".format(*case)
        row(label, seconds(timed(lambda: single_value(*case))[0]), f"{peak_mib(single_value, *case):.0f}")
    row("`exactbnp verify`, whole process", seconds(command_time("verify")), f"{peak_mib(verify):.0f}")


def verify():
    return eb.verify()


if __name__ == "__main__":
    stirling_rows()
    profiles()
    single_values()
